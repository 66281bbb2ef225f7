//===- Payloads.h - A linalg operation's body, on tiles ---------*- C++ -*-===//

#ifndef TILE_LIB_CONVERSION_LINALGTOTILE_PAYLOADS_H
#define TILE_LIB_CONVERSION_LINALGTOTILE_PAYLOADS_H

#include "Subset.h"

namespace mlir::tile::from_linalg {

/// One tile of an operation's iteration space.
struct Step {
  linalg::LinalgOp op;
  /// The tile's extent along each loop.
  SmallVector<int64_t> shape;
  /// For each loop that reduces: how many of its trips remain. Otherwise null.
  SmallVector<Value> remaining;
  /// The tile of each operand; null if the body does not read it.
  SmallVector<Value> operands;
};

/// The product of `op`, if a tile of `shape` holds only one of its batch.
std::optional<Product> matchProduct(linalg::LinalgOp op,
                                    ArrayRef<int64_t> shape);

/// Returns the tile of result number `result` after `step`.
Value computeStep(ImplicitLocOpBuilder &builder, const Step &step,
                  unsigned result);

/// `value` repeated to fill `shape`.
Value broadcastTo(ImplicitLocOpBuilder &builder, Value value,
                  ArrayRef<int64_t> shape);

} // namespace mlir::tile::from_linalg

#endif // TILE_LIB_CONVERSION_LINALGTOTILE_PAYLOADS_H
