//===- LookAheadSlice.h - What leads a loop to its calls --------*- C++ -*-===//

#ifndef TILE_LIB_DIALECT_FORK_TRANSFORMS_LOOKAHEADSLICE_H
#define TILE_LIB_DIALECT_FORK_TRANSFORMS_LOOKAHEADSLICE_H

#include "tile/Dialect/Fork/Transforms/Calls.h"

#include "mlir/Analysis/CFGLoopInfo.h"

namespace mlir::tile::fork {

/// Tells the failures that Python would raise, whose order must be kept, from
/// those that cannot happen or that only come of an integer's 64 bits.
class Failures {
public:
  explicit Failures(const Calls &calls);

  /// Whether the block is never reached, or only reports such an overflow.
  bool isNegligible(Block *block) const { return negligible.contains(block); }

  /// Whether a function that is not lengthy has any other failure.
  bool canFail(func::FuncOp function) const {
    return failing.contains(function);
  }

private:
  DenseSet<Block *> negligible;
  DenseSet<func::FuncOp> failing;
};

/// A loop's lengthy calls, with all that decides whether they are made, with
/// which arguments, and whether the loop ends or fails first. By itself it
/// makes the same calls as the loop, in the same order. Constants are left out.
class LoopSlice {
public:
  /// Nothing unless the slice can run by itself, and has a call whose results
  /// it does not need.
  static std::optional<LoopSlice> find(const CFGLoop &loop, const Calls &calls,
                                       const Failures &failures);

  const CFGLoop &getLoop() const { return *loop; }

  /// Each comes after those that can precede it in an iteration.
  ArrayRef<func::CallOp> getLengthyCalls() const { return lengthyCalls; }

  bool contains(Operation *op) const { return ops.contains(op); }

  /// Those of the block's arguments that are in the slice.
  SmallVector<Value> getArguments(Block *block) const;

  /// What the edge gives to those arguments.
  SmallVector<Value> getPassedValues(BlockOperand &edge) const;

  /// An edge that stays in the loop. Unless the block's branch is in the slice,
  /// it is as good as any other.
  BlockOperand &getOnwardEdge(Block *block) const;

  /// Follows an edge up to the header, an exit, or a part of the slice.
  BlockOperand &skipToSlice(BlockOperand &edge) const;

  /// What the slice needs to go on from just before `first` to the loop's end.
  SmallVector<Value> getState(Operation *first) const;

private:
  explicit LoopSlice(const CFGLoop &loop) : loop(&loop) {}

  void add(Operation *root);
  void addDecidingBranches();
  void addIfComputable(Operation *check);
  SetVector<Value> getIterationInputs(Operation *first) const;

  const CFGLoop *loop;
  SmallVector<func::CallOp> lengthyCalls;
  DenseSet<Operation *> ops;
  DenseSet<Value> values;
  /// Those with an operation or an argument in the slice.
  DenseSet<Block *> blocks;
};

} // namespace mlir::tile::fork

#endif // TILE_LIB_DIALECT_FORK_TRANSFORMS_LOOKAHEADSLICE_H
