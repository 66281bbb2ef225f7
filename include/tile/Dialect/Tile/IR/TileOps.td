//===- TileOps.td - All operations of the tile dialect -----*- tablegen -*-===//
//
// Each description gives the meaning, numbered constraints, what is unspecified
// and an example. Verifiers and tests cite the numbers, and a test parses the
// examples.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_OPS_TD
#define TILE_OPS_TD

include "tile/Dialect/Tile/IR/TileAttrs.td"
include "tile/Dialect/Tile/IR/KernelOps.td"
include "tile/Dialect/Tile/IR/MemoryOps.td"
include "tile/Dialect/Tile/IR/ShapeOps.td"
include "tile/Dialect/Tile/IR/ComputeOps.td"
include "tile/Dialect/Tile/IR/AtomicOps.td"
include "tile/Dialect/Tile/IR/SpawnOps.td"
include "tile/Dialect/Tile/IR/SyncOps.td"
include "tile/Dialect/Tile/IR/DebugOps.td"

#endif // TILE_OPS_TD
