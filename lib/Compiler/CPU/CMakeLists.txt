add_tile_library(TileCPUBackend
  Backend.cpp

  LINK TileMathToArith TilePreparePipeline
)
