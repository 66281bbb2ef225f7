add_tile_library(TileTransforms
  CheckProgram.cpp
  FlattenViews.cpp
  InlineHelpers.cpp
  MakeVariants.cpp

  LINK TileAnalysis TileDialect
)
