add_tile_library(TileGPULayout
  Layout/Choices.cpp
  Layout/Exchange.cpp
  Layout/Layout.cpp
)

add_tile_library(TileGPUDialect
  IR/AsyncCopyOps.cpp
  IR/BufferOps.cpp
  IR/ProductOps.cpp
  IR/ThreadOps.cpp
  IR/TileGPUDialect.cpp
  IR/TileGPUOps.cpp

  LINK TileDialect TileGPULayout
)

add_tile_library(TileGPUUtils
  Utils/Access.cpp
  Utils/Architecture.cpp
  Utils/Rearrangement.cpp
  Utils/VerifyLayouts.cpp

  LINK TileAnalysis TileGPUDialect
)

add_tile_library(TileGPUTransforms
  Transforms/AllocateShared.cpp
  Transforms/AssignLayouts.cpp
  Transforms/ChooseWarps.cpp
  Transforms/FormRings.cpp
  Transforms/GroupSlices.cpp
  Transforms/InsertBarriers.cpp
  Transforms/OverlapProducts.cpp
  Transforms/PairBlocks.cpp
  Transforms/PipelineRings.cpp
  Transforms/ProducerSlice.cpp
  Transforms/RotateLoops.cpp
  Transforms/ScheduleGrid.cpp
  Transforms/SelectAccesses.cpp
  Transforms/SelectDots.cpp
  Transforms/SharedMemoryPlan.cpp
  Transforms/ShrinkBuffers.cpp
  Transforms/SinkWaits.cpp
  Transforms/SpecializeWarps.cpp
  Transforms/StreamWrites.cpp

  LINK TileGPUUtils
)
