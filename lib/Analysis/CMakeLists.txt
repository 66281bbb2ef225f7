add_tile_library(TileAnalysis
  Interface.cpp
  Provenance.cpp
  ScalarFacts.cpp

  LINK TileDialect TileLaunchDescription
)
