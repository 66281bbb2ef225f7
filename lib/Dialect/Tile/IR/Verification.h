//===- Verification.h - Checks that several verifiers share -----*- C++ -*-===//

#ifndef TILE_LIB_DIALECT_TILE_IR_VERIFICATION_H
#define TILE_LIB_DIALECT_TILE_IR_VERIFICATION_H

#include "mlir/IR/Operation.h"

namespace mlir::tile {

/// Checks that `axis` is one of `rank` axes.
inline LogicalResult verifyAxis(Operation *op, int64_t axis, int64_t rank) {
  if (axis >= 0 && axis < rank)
    return success();
  return op->emitOpError("expected an axis in [0, ")
         << rank << "), got " << axis;
}

} // namespace mlir::tile

#endif // TILE_LIB_DIALECT_TILE_IR_VERIFICATION_H
