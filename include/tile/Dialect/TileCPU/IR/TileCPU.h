//===- TileCPU.h - The tilecpu dialect --------------------------*- C++ -*-===//

#ifndef TILE_DIALECT_TILECPU_IR_TILECPU_H
#define TILE_DIALECT_TILECPU_IR_TILECPU_H

#include "tile/Dialect/Tile/IR/Tile.h"

#include "tile/Dialect/TileCPU/IR/TileCPUDialect.h.inc"
#include "tile/Dialect/TileCPU/IR/TileCPUEnums.h.inc"

namespace mlir::tile::cpu {

inline constexpr int64_t kCacheLineBytes = 64;

/// The rows of an AMX tile, and the 32-bit words in each.
inline constexpr int64_t kAmxTileSide = 16;
/// What makes a signed byte unsigned, in the rhs of the unit `quads`.
inline constexpr int64_t kQuadBias = 128;

/// `!tile.ptr<i8>`.
PointerType getScratchType(MLIRContext *context);

/// `type`, a scalar or a vector, with its elements replaced by `element`.
Type withLaneType(Type type, Type element);

} // namespace mlir::tile::cpu

#define GET_OP_CLASSES
#include "tile/Dialect/TileCPU/IR/TileCPUOps.h.inc"

#endif // TILE_DIALECT_TILECPU_IR_TILECPU_H
