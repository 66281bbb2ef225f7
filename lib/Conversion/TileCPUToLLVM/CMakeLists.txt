add_tile_library(TileCPUToLLVM
  AddEntryPoints.cpp
  TileCPUToLLVM.cpp

  LINK TileAnalysis TileCPUDialect TileCPUTarget
)
