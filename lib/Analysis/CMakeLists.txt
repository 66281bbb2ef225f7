add_tile_library(TileAnalysis
  Interface.cpp
  Provenance.cpp

  LINK TileDialect TileLaunchDescription
)
