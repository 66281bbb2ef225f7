add_tile_library(TileForkDialect IR/Fork.cpp)

add_tile_library(TileForkTransforms
  Transforms/Calls.cpp
  Transforms/CheckRecursion.cpp
  Transforms/CountReferences.cpp
  Transforms/Flow.cpp
  Transforms/InlineShortCalls.cpp
  Transforms/LookAhead.cpp
  Transforms/LookAheadSlice.cpp
  Transforms/LoopTailCalls.cpp
  Transforms/Ownership.cpp
  Transforms/Pipeline.cpp
  Transforms/ReuseNodes.cpp
  Transforms/Simplify.cpp
  Transforms/SpawnCalls.cpp
  Transforms/SplitBranches.cpp
  Transforms/Steps.cpp

  LINK TileForkDialect
)
