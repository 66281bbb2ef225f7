//===- Steps.h - Code that runs in one sequence -----------------*- C++ -*-===//

#ifndef TILE_LIB_DIALECT_FORK_TRANSFORMS_STEPS_H
#define TILE_LIB_DIALECT_FORK_TRANSFORMS_STEPS_H

#include "tile/Dialect/Fork/Transforms/Calls.h"
#include "tile/Dialect/Fork/Transforms/Flow.h"

namespace mlir::tile::fork {

/// One operation, or a branch with all that lies before its paths meet.
struct Step {
  SmallVector<Value> listOperands() const;
  SmallVector<Value> listValues() const;

  Operation *op;
  SetVector<Block *> between = {};
  Block *meeting = nullptr;
  /// Whether it holds a loop or a lengthy call.
  bool isLengthy = false;
};

/// Steps that run one after the other. The last is a tail call, or a terminator
/// whose paths do not meet; it is given no blocks, and is not called lengthy.
using Sequence = SmallVector<Step>;

/// It lasts only as long as the function's blocks and branches stay as they
/// are.
class StepLister {
public:
  StepLister(func::FuncOp function, const Calls &calls);

  /// From the start of `block`, and into none of the `excluded`.
  Sequence list(Block *block, const DenseSet<Block *> &excluded = {}) const;

private:
  bool isLengthyCall(Operation &op) const;

  const Calls &calls;
  Meetings meetings;
  DenseSet<Block *> latches;
};

} // namespace mlir::tile::fork

#endif // TILE_LIB_DIALECT_FORK_TRANSFORMS_STEPS_H
