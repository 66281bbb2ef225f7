add_tile_library(TileCPUBackend
  Backend.cpp

  LINK TileCPUToLLVM TileCPUTransforms TileLineTables TileMathToArith TileOpenMPToRuntime
       TilePreparePipeline
)
