add_tile_library(TileAnalysis
  Contiguity.cpp
  Families.cpp
  Interface.cpp
  Provenance.cpp
  ScalarFacts.cpp

  LINK TileDialect TileLaunchDescription
)
