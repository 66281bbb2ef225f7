//===- TileGPUOps.td - All operations of tilegpu -----------*- tablegen -*-===//

#ifndef TILEGPU_OPS_TD
#define TILEGPU_OPS_TD

include "tile/Dialect/TileGPU/IR/AsyncCopyOps.td"
include "tile/Dialect/TileGPU/IR/BufferOps.td"
include "tile/Dialect/TileGPU/IR/ProductOps.td"
include "tile/Dialect/TileGPU/IR/ThreadOps.td"

#endif // TILEGPU_OPS_TD
