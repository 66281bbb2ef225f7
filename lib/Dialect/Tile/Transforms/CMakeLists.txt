add_tile_library(TileTransforms
  CheckProgram.cpp
  FlattenViews.cpp
  InlineHelpers.cpp
  InlinedSize.cpp
  MakeVariants.cpp
  NormalizeLoops.cpp

  LINK TileAnalysis TileDialect
)
