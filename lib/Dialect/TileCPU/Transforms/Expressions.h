//===- Expressions.h - Tile expressions and their roots ---------*- C++ -*-===//

#ifndef TILE_LIB_DIALECT_TILECPU_TRANSFORMS_EXPRESSIONS_H
#define TILE_LIB_DIALECT_TILECPU_TRANSFORMS_EXPRESSIONS_H

#include "mlir/IR/Operation.h"
#include "llvm/ADT/SetVector.h"

namespace mlir::tile::cpu {

/// Costs are roughly vector instructions for each element. This is that of a
/// division, a gather, a scan or a function.
inline constexpr int64_t kSlowOpCost = 16;

/// Whether `op` only changes how its operand is indexed.
bool isRearrangement(Operation *op);

/// Whether `op` is not fused into the loops of its users.
bool isRoot(Operation *op);

/// `root` and the operations that are fused into its loops.
SetVector<Operation *> getExpression(Operation *root);

/// The operations, free of effects and regions, that compute `values`, with
/// each after its inputs. None if they are too many to be worth repeating.
std::optional<SetVector<Operation *>> getRepeatableSlice(ValueRange values);

int64_t getOwnCost(Operation *op);
int64_t getExpressionCost(Operation *root);

} // namespace mlir::tile::cpu

#endif // TILE_LIB_DIALECT_TILECPU_TRANSFORMS_EXPRESSIONS_H
