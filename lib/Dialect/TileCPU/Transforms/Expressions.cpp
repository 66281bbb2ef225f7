//===- Expressions.cpp - Tile expressions and their roots -----------------===//

#include "Expressions.h"
#include "Layout.h"

#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace mlir::tile;

bool cpu::isRearrangement(Operation *op) {
  return isa<BroadcastOp, PermuteOp, ReshapeOp, SliceOp>(op);
}

bool cpu::isRoot(Operation *op) {
  return isa<ReduceOp, ScanOp>(op) ||
         llvm::none_of(op->getResults(),
                       [](Value result) { return isTile(result); });
}

SetVector<Operation *> cpu::getExpression(Operation *root) {
  SetVector<Operation *> ops;
  ops.insert(root);
  for (size_t i = 0; i < ops.size(); ++i)
    for (Value operand : ops[i]->getOperands())
      if (Operation *op = operand.getDefiningOp(); op && !isRoot(op))
        ops.insert(op);
  return ops;
}

static bool addToSlice(ValueRange values, SetVector<Operation *> &slice,
                       int64_t &budget) {
  for (Value value : values) {
    Operation *op = value.getDefiningOp();
    if (!op || op->getNumRegions() || !isMemoryEffectFree(op) ||
        slice.contains(op))
      continue;
    if (--budget < 0 || !addToSlice(op->getOperands(), slice, budget))
      return false;
    slice.insert(op);
  }
  return true;
}

std::optional<SetVector<Operation *>>
cpu::getRepeatableSlice(ValueRange values) {
  SetVector<Operation *> slice;
  int64_t budget = 256;
  if (!addToSlice(values, slice, budget))
    return std::nullopt;
  return slice;
}

int64_t cpu::getOwnCost(Operation *op) {
  if (isa<math::AbsFOp, math::AbsIOp, math::CopySignOp, math::FmaOp>(op))
    return 1;
  if (isa_and_present<math::MathDialect>(op->getDialect()) ||
      isa<GatherOp, ScanOp, arith::DivFOp, arith::RemFOp, arith::DivSIOp,
          arith::DivUIOp, arith::RemSIOp, arith::RemUIOp, arith::CeilDivSIOp,
          arith::CeilDivUIOp, arith::FloorDivSIOp>(op))
    return kSlowOpCost;
  return isRearrangement(op) || isa<arith::ConstantOp>(op) ? 0 : 1;
}

int64_t cpu::getExpressionCost(Operation *root) {
  int64_t cost = 0;
  for (Operation *op : getExpression(root))
    cost += getOwnCost(op);
  return cost;
}
