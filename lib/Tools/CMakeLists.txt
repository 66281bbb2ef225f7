add_tile_library(TileTools
  OptMain.cpp

  LINK TileCompiler
)
