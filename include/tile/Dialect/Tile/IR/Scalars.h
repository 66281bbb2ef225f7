//===- Scalars.h - Working on tiles element by element ----------*- C++ -*-===//

#ifndef TILE_DIALECT_TILE_IR_SCALARS_H
#define TILE_DIALECT_TILE_IR_SCALARS_H

#include "tile/Dialect/Tile/IR/Tile.h"

namespace mlir::tile {

/// Marks a `tile.print` that goes on from the one before, with nothing between.
inline constexpr StringLiteral kContinuesAttrName = "tile.continues";
/// Marks a `tile.print` that the next one goes on from.
inline constexpr StringLiteral kContinuedAttrName = "tile.continued";

/// The element of `tile` at `indices`; a scalar as it is.
Value extractElement(ImplicitLocOpBuilder &builder, Value tile,
                     ValueRange indices);

/// What an atomic `add`, `min` or `max` of floats leaves in memory.
Value combineFloats(ImplicitLocOpBuilder &builder, AtomicKind kind, Value old,
                    Value value);

/// Checks that `op` is no print or assertion that `tile-scalarize-debugging`
/// would change.
LogicalResult checkIsScalarized(Operation *op);

/// The format of `op` for C's `printf`, with integers as `long long`.
std::string getPrintfFormat(PrintOp op);

} // namespace mlir::tile

#endif // TILE_DIALECT_TILE_IR_SCALARS_H
