add_tile_library(TileForkDialect IR/Fork.cpp)

add_tile_library(TileForkTransforms
  Transforms/Calls.cpp
  Transforms/CheckRecursion.cpp
  Transforms/CountReferences.cpp
  Transforms/LookAhead.cpp
  Transforms/LoopTailCalls.cpp
  Transforms/LowerRecursion.cpp

  LINK TileForkDialect TileTasks
)
