//===- Flow.h - The blocks of a recursive program ---------------*- C++ -*-===//

#ifndef TILE_DIALECT_FORK_TRANSFORMS_FLOW_H
#define TILE_DIALECT_FORK_TRANSFORMS_FLOW_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/Dominance.h"
#include "llvm/ADT/SetVector.h"

namespace mlir::tile::fork {

/// Whether the block ends in `fork.fail`.
bool isFailing(Block *block);

/// Starts a new block with `op`, which the old one then branches to.
Block *splitBefore(Operation *op);

/// Puts a new block on the edge, which passes the edge's arguments on.
Block *splitEdge(BlockOperand &edge);

/// Returns the old entry block, which can then be branched to.
Block *addEntryBlock(func::FuncOp function);

/// The branches to a block argument pass it these.
SmallVector<Value> getIncoming(BlockArgument argument);

/// Finds where the paths from a block come together. It lasts only as long as
/// the function's blocks and branches stay as they are.
class Meetings {
public:
  explicit Meetings(func::FuncOp function);

  /// The first block that each path from `start` passes once, unless it fails
  /// or never ends, and that no other path leads to; or null. `between` gets
  /// the blocks on the way, which likewise have no other way in.
  Block *find(Block *start, SetVector<Block *> &between) const;

private:
  DominanceInfo dominance;
  /// Lower for a block in more loops, and else for an earlier one.
  DenseMap<Block *, std::pair<int, size_t>> ranks;
};

} // namespace mlir::tile::fork

#endif // TILE_DIALECT_FORK_TRANSFORMS_FLOW_H
