//===- ProducerSlice.h - What a producer warp has to run --------*- C++ -*-===//

#ifndef TILE_LIB_DIALECT_TILEGPU_TRANSFORMS_PRODUCERSLICE_H
#define TILE_LIB_DIALECT_TILEGPU_TRANSFORMS_PRODUCERSLICE_H

#include "mlir/IR/Builders.h"
#include "mlir/IR/IRMapping.h"

namespace mlir::tile::tilegpu {

/// Some operations of a kernel, with the scalars and the control flow that they
/// depend on.
class ProducerSlice {
public:
  /// Fails if `op` depends on something that a lone thread cannot repeat while
  /// running ahead of the rest: a tile, a while loop, or memory that changes.
  LogicalResult add(Operation *op);

  /// The same for a scalar.
  LogicalResult addScalar(Value value);
  /// The same for the loops and branches around `op`.
  LogicalResult addControlOf(Operation *op);

  bool usesBlockId(int64_t axis) const;
  bool readsMemory() const;

  /// Copies the slice's part of `ops`. Loops carry only what it needs.
  void clone(llvm::iterator_range<Block::iterator> ops, OpBuilder &builder,
             IRMapping &mapping) const;

private:
  LogicalResult finish();
  LogicalResult visit(Operation *op);
  LogicalResult visit(Value value);

  SmallVector<Value> selectMapped(ValueRange results, ValueRange from,
                                  IRMapping &mapping) const;
  void cloneBody(Block &from, Block &to, OpBuilder &builder,
                 IRMapping &mapping) const;
  void cloneControlFlow(Operation *op, OpBuilder &builder,
                        IRMapping &mapping) const;

  DenseSet<Operation *> operations;
  DenseSet<Value> values;
  SmallVector<llvm::PointerUnion<Operation *, Value>> worklist;
};

} // namespace mlir::tile::tilegpu

#endif // TILE_LIB_DIALECT_TILEGPU_TRANSFORMS_PRODUCERSLICE_H
