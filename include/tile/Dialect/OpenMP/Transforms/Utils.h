//===- Utils.h - Building code around OpenMP constructs ---------*- C++ -*-===//

#ifndef TILE_DIALECT_OPENMP_TRANSFORMS_UTILS_H
#define TILE_DIALECT_OPENMP_TRANSFORMS_UTILS_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/ImplicitLocOpBuilder.h"

namespace mlir::tile::openmp {

/// The critical section in which threads combine their parts of a reduction.
inline constexpr StringLiteral kReductionLock = "tile.reduction";

/// May start the symbol of a critical section, to keep it apart from a function
/// of that name. It is no part of the name.
inline constexpr StringLiteral kCriticalPrefix = "critical.";

/// The nearest parallel region, task or function around `op`: what runs it on a
/// stack frame of its own.
Operation *getFrameOwner(Operation *op);

Value makeConstant(ImplicitLocOpBuilder &builder, Type type, int64_t value);

/// A variable in the stack frame that the builder's code runs on.
Value allocate(ImplicitLocOpBuilder &builder, Type type,
               unsigned alignment = 0);

/// Moves the allocations of constant size to the start of `to`. Only those in a
/// function's first block are part of its frame.
void hoistAllocations(Block &from, Block &to);

/// Moves what follows the insertion point to a new block, which is returned.
Block *splitAtInsertionPoint(OpBuilder &builder);

/// Builds a copy of `region`, and returns what it yields.
SmallVector<Value> inlineCopy(ImplicitLocOpBuilder &builder, Region &region,
                              ValueRange arguments);

/// Does the work of `tile-omp-expand-sharing`.
LogicalResult expandSharing(ModuleOp module);

/// Removes the private clause of an `omp.task`. Returns the variables that hold
/// the first values, of which the task must take a copy when it is made.
FailureOr<SmallVector<Value>> expandTaskSharing(Operation *task);

} // namespace mlir::tile::openmp

#endif // TILE_DIALECT_OPENMP_TRANSFORMS_UTILS_H
