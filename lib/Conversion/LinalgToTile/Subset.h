//===- Subset.h - The linalg that can become a kernel -----------*- C++ -*-===//

#ifndef TILE_LIB_CONVERSION_LINALGTOTILE_SUBSET_H
#define TILE_LIB_CONVERSION_LINALGTOTILE_SUBSET_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/LinalgInterfaces.h"

namespace mlir::tile::from_linalg {

/// Reports the first thing in `function` that cannot be converted.
LogicalResult checkFunction(func::FuncOp function);

/// The operation of a reduction's body that takes the running result; null
/// unless it is the only one, and has a neutral element.
Operation *findCombiner(linalg::LinalgOp op);

/// The loops of a matrix product. Any others are its batch.
struct Product {
  unsigned m, n, k;
};

/// Matches what `tile.dot` computes, for each point of the batch.
std::optional<Product> matchProduct(linalg::LinalgOp op);

} // namespace mlir::tile::from_linalg

#endif // TILE_LIB_CONVERSION_LINALGTOTILE_SUBSET_H
