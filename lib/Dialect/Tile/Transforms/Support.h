//===- Support.h - What several of the shared passes need -------*- C++ -*-===//

#ifndef TILE_LIB_DIALECT_TILE_TRANSFORMS_SUPPORT_H
#define TILE_LIB_DIALECT_TILE_TRANSFORMS_SUPPORT_H

#include "mlir/IR/Builders.h"
#include "mlir/IR/BuiltinOps.h"

namespace mlir::tile {

/// Checks that every call reaches a helper of `module`, that none recurses, and
/// that inlining them all stays within the limits on size and depth.
LogicalResult checkInlinedSize(ModuleOp module);

/// Checks the rules on barriers and critical sections that span functions. No
/// helper may recurse.
LogicalResult checkWaits(ModuleOp module);

/// Whether every element of `mask`, a tile or a scalar, is true.
Value reduceAll(ImplicitLocOpBuilder &builder, Value mask);

/// The scalars that stand for a value of `type` once views are flattened.
SmallVector<Type> getSlotTypes(Type type);

} // namespace mlir::tile

#endif // TILE_LIB_DIALECT_TILE_TRANSFORMS_SUPPORT_H
