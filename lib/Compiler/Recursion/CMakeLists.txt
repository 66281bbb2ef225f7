add_tile_library(TileRecursionBackend
  Backend.cpp
  Header.cpp

  LINK TileCPUBackend TileForkToLLVM TileGPUBackend
)
