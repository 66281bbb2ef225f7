add_tile_library(TileLinalgToTile
  Fusion.cpp
  LinalgToTile.cpp
  Payloads.cpp
  Subset.cpp

  LINK TileDialect
)
