//===- Lowering.h - The steps of lowering a recursive program ---*- C++ -*-===//

#ifndef TILE_LIB_CONVERSION_FORKTOLLVM_LOWERING_H
#define TILE_LIB_CONVERSION_FORKTOLLVM_LOWERING_H

#include "CodeBuilder.h"
#include "tile/Dialect/Fork/Transforms/Calls.h"

namespace mlir::tile::fork {

/// A place where a function may leave a frame, and later go on from it.
struct Point {
  TileFrameKind kind;
  /// The call or the join; for a pause, the branch that follows it.
  Operation *op;
  /// What the frame waits for, and what else is needed afterwards.
  SmallVector<Value> results, saved = {};
  bool startsFunction = false;
};

/// Gives each call and join a block that ends with it, and each pause one of
/// its own. A spawn becomes a call, whose results its join also stands for.
/// Each join follows its spawn in the list. The first point is the pause on
/// entry, which saves all the arguments.
SmallVector<Point> findPoints(func::FuncOp function);

/// What the scheduler must know of the frames.
struct FrameLayout {
  uint64_t entry;
  uint32_t mostWords;
};

/// Moves the blocks of all functions into the builder's. With `inLockstep`,
/// each call goes back to the scheduler.
FailureOr<FrameLayout> lowerFrames(ModuleOp module, CodeBuilder &builder,
                                   bool inLockstep);

/// What the scheduler must know of the nodes.
struct NodeLayout {
  uint32_t mostFields, constants;
};

/// Lowers what is left of the dialect in the builder's function. If it
/// `prefetches`, opening a node asks for those that it refers to.
NodeLayout lowerNodes(ModuleOp module, CodeBuilder &builder, bool prefetches);

} // namespace mlir::tile::fork

#endif // TILE_LIB_CONVERSION_FORKTOLLVM_LOWERING_H
