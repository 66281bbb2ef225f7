add_tile_library(TileGPUBackend
  Backend.cpp

  LINK TileGPUToNVVM TileGPUTransforms TileLineTables TileMathToArith TileNVPTXTarget
       TilePreparePipeline
)
