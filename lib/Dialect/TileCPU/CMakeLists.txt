add_tile_library(TileCPUDialect
  IR/TileCPU.cpp
  Utils/Emitter.cpp

  LINK TileDialect
)

add_tile_library(TileCPUTransforms
  Transforms/AllocateArena.cpp
  Transforms/Bufferize.cpp
  Transforms/BufferizeShapes.cpp
  Transforms/CountLoops.cpp
  Transforms/DistributeGrid.cpp
  Transforms/EstimateWork.cpp
  Transforms/Expressions.cpp
  Transforms/Launchers.cpp
  Transforms/Layout.cpp
  Transforms/LimitFusion.cpp
  Transforms/LowerEffects.cpp
  Transforms/LowerMultiply.cpp
  Transforms/LowerPanelCaches.cpp
  Transforms/NestAccesses.cpp
  Transforms/NestCombiners.cpp
  Transforms/PackPanels.cpp
  Transforms/PanelKeys.cpp
  Transforms/PanelSources.cpp
  Transforms/PlanPrefetches.cpp
  Transforms/PlanStreaming.cpp
  Transforms/Row.cpp
  Transforms/RowBinder.cpp
  Transforms/TaskLaunchers.cpp
  Transforms/Vectorize.cpp

  LINK TileAnalysis TileCPUDialect
)
