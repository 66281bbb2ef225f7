add_tile_library(TileTransforms
  CheckProgram.cpp
  EmulateStorageFloats.cpp
  ExpandThinDots.cpp
  FlattenViews.cpp
  GuardMasks.cpp
  InlineHelpers.cpp
  InlinedSize.cpp
  MakeVariants.cpp
  NormalizeLoops.cpp
  ScalarizeDebugging.cpp
  ScalarizeLoads.cpp

  LINK TileAnalysis TileDialect
)
