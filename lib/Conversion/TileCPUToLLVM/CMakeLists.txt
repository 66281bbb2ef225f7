add_tile_library(TileCPUToLLVM
  AddEntryPoints.cpp
  Phases.cpp
  TileCPUToLLVM.cpp

  LINK TileAnalysis TileCPUDialect TileCPUTarget TileTasks
)
