//===- ProducerSlice.cpp - What a producer warp has to run ----------------===//

#include "ProducerSlice.h"
#include "tile/Analysis/Provenance.h"
#include "tile/Dialect/TileGPU/IR/TileGPU.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::tilegpu;

LogicalResult ProducerSlice::add(Operation *root) {
  // The root's own result may be a tile, and its effects are the caller's
  // concern.
  operations.insert(root);
  worklist.assign({root->getParentOp()});
  llvm::append_range(worklist, root->getOperands());
  return finish();
}

LogicalResult ProducerSlice::addScalar(Value value) {
  worklist.assign({value});
  return finish();
}

LogicalResult ProducerSlice::addControlOf(Operation *op) {
  worklist.assign({op->getParentOp()});
  return finish();
}

bool ProducerSlice::usesBlockId(int64_t axis) const {
  return llvm::any_of(operations, [&](Operation *op) {
    auto id = dyn_cast<BlockIdOp>(op);
    return id && id.getAxis() == axis;
  });
}

bool ProducerSlice::readsMemory() const {
  return llvm::any_of(operations, llvm::IsaPred<LoadOp, GatherOp>);
}

LogicalResult ProducerSlice::finish() {
  while (!worklist.empty()) {
    auto next = worklist.pop_back_val();
    if (failed(isa<Value>(next) ? visit(cast<Value>(next))
                                : visit(cast<Operation *>(next))))
      return failure();
  }
  return success();
}

LogicalResult ProducerSlice::visit(Operation *op) {
  if (isa<KernelOp>(op) || !operations.insert(op).second)
    return success();
  worklist.push_back(op->getParentOp());
  if (auto loop = dyn_cast<scf::ForOp>(op)) {
    worklist.append(
        {loop.getLowerBound(), loop.getUpperBound(), loop.getStep()});
    return success();
  }
  llvm::append_range(worklist, op->getOperands());
  if (isa<LoadOp, GatherOp>(op))
    return failure(
        mayBeWrittenIn(op->getParentOfType<KernelOp>(), op->getOperand(0)));
  return success(isa<scf::IfOp, GridLoopOp, RingOp>(op) ||
                 (op->getNumRegions() == 0 && isMemoryEffectFree(op)));
}

LogicalResult ProducerSlice::visit(Value value) {
  if (hasTileShape(value.getType()))
    return failure();
  if (!values.insert(value).second)
    return success();
  auto argument = dyn_cast<BlockArgument>(value);
  Operation *owner =
      argument ? argument.getOwner()->getParentOp() : value.getDefiningOp();
  worklist.push_back(owner);

  if (auto loop = dyn_cast<scf::ForOp>(owner);
      loop && value != loop.getInductionVar()) {
    OpOperand *init = argument ? loop.getTiedLoopInit(argument)
                               : loop.getTiedLoopInit(cast<OpResult>(value));
    worklist.append(
        {init->get(), loop.getTiedLoopResult(init),
         loop.getTiedLoopYieldedValue(loop.getTiedLoopRegionIterArg(init))
             ->get()});
  } else if (auto branch = dyn_cast<scf::IfOp>(owner)) {
    unsigned index = cast<OpResult>(value).getResultNumber();
    worklist.append({branch.thenYield().getOperand(index),
                     branch.elseYield().getOperand(index)});
  }
  return success();
}

/// The copies of those of `from` that stand for `results` in the slice.
SmallVector<Value> ProducerSlice::selectMapped(ValueRange results,
                                               ValueRange from,
                                               IRMapping &mapping) const {
  SmallVector<Value> selected;
  for (auto [result, value] : llvm::zip_equal(results, from))
    if (values.contains(result))
      selected.push_back(mapping.lookupOrDefault(value));
  return selected;
}

void ProducerSlice::cloneBody(Block &from, Block &to, OpBuilder &builder,
                              IRMapping &mapping) const {
  OpBuilder::InsertionGuard guard(builder);
  to.clear();
  builder.setInsertionPointToEnd(&to);
  clone({from.begin(), from.end()}, builder, mapping);
  if (auto yield = dyn_cast<scf::YieldOp>(from.back()))
    scf::YieldOp::create(builder, yield.getLoc(),
                         selectMapped(from.getParentOp()->getResults(),
                                      yield.getOperands(), mapping));
}

void ProducerSlice::cloneControlFlow(Operation *op, OpBuilder &builder,
                                     IRMapping &mapping) const {
  auto map = [&](Value value) { return mapping.lookupOrDefault(value); };
  SmallVector<Value> results =
      selectMapped(op->getResults(), op->getResults(), mapping);
  Operation *copy;
  if (auto loop = dyn_cast<scf::ForOp>(op)) {
    auto newLoop = scf::ForOp::create(
        builder, op->getLoc(), map(loop.getLowerBound()),
        map(loop.getUpperBound()), map(loop.getStep()),
        selectMapped(loop.getResults(), loop.getInits(), mapping),
        /*bodyBuilder=*/nullptr, loop.getUnsignedCmp());
    mapping.map(loop.getInductionVar(), newLoop.getInductionVar());
    mapping.map(
        selectMapped(loop.getResults(), loop.getRegionIterArgs(), mapping),
        newLoop.getRegionIterArgs());
    copy = newLoop;
  } else if (auto branch = dyn_cast<scf::IfOp>(op)) {
    copy = scf::IfOp::create(
        builder, op->getLoc(), ValueRange(results).getTypes(),
        map(branch.getCondition()), !branch.getElseRegion().empty());
  } else {
    auto newLoop = GridLoopOp::create(builder, op->getLoc());
    mapping.map(cast<GridLoopOp>(op).getPoint(), newLoop.getPoint());
    copy = newLoop;
  }
  for (auto [from, to] : llvm::zip_equal(op->getRegions(), copy->getRegions()))
    if (!from.empty())
      cloneBody(from.front(), to.front(), builder, mapping);
  mapping.map(results, copy->getResults());
}

void ProducerSlice::clone(llvm::iterator_range<Block::iterator> ops,
                          OpBuilder &builder, IRMapping &mapping) const {
  for (Operation &op : ops) {
    if (!operations.contains(&op))
      continue;
    if (op.getNumRegions() == 0)
      builder.clone(op, mapping);
    else
      cloneControlFlow(&op, builder, mapping);
  }
}
