//===- TileCPUOps.td - All operations of tilecpu -----------*- tablegen -*-===//

#ifndef TILE_CPU_OPS_TD
#define TILE_CPU_OPS_TD

include "tile/Dialect/TileCPU/IR/BufferOps.td"
include "tile/Dialect/TileCPU/IR/DotOps.td"
include "tile/Dialect/TileCPU/IR/LaneOps.td"

#endif // TILE_CPU_OPS_TD
