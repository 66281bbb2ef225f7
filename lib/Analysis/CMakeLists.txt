add_tile_library(TileAnalysis
  Contiguity.cpp
  Interface.cpp
  Provenance.cpp
  ScalarFacts.cpp

  LINK TileDialect TileLaunchDescription
)
