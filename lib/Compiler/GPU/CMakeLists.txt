add_tile_library(TileGPUBackend
  Backend.cpp

  LINK TileMathToArith TilePreparePipeline
)
