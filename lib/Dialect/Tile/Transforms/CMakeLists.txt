add_tile_library(TileTransforms
  CheckProgram.cpp
  CheckWaits.cpp
  Desynchronize.cpp
  EmulateStorageFloats.cpp
  ExpandCritical.cpp
  ExpandThinDots.cpp
  FlattenViews.cpp
  FormFamilies.cpp
  GuardMasks.cpp
  InferSpawnFacts.cpp
  InlineHelpers.cpp
  InlinedSize.cpp
  MakeVariants.cpp
  NormalizeLoops.cpp
  ScalarizeDebugging.cpp
  ScalarizeLoads.cpp

  LINK TileAnalysis TileDialect
)
