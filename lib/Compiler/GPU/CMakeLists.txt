add_tile_library(TileGPUBackend
  Backend.cpp

  LINK TileGPUToNVVM TileGPUTransforms TileMathToArith TileNVPTXTarget TilePreparePipeline
)
