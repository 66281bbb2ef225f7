//===- CountReferences.cpp - Free each node at its last use ---------------===//

#include "tile/Dialect/Fork/IR/Fork.h"
#include "tile/Dialect/Fork/Transforms/Passes.h"

#include "mlir/Analysis/Liveness.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"

namespace mlir::tile::fork {
#define GEN_PASS_DEF_COUNTREFERENCESPASS
#include "tile/Dialect/Fork/Transforms/Passes.h.inc"
} // namespace mlir::tile::fork

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::fork;

static bool isReference(Value value) { return isa<RefType>(value.getType()); }

/// Gives each side of a conditional branch a block of its own, with no
/// arguments.
static void splitEdges(func::FuncOp function) {
  function.walk([](cf::CondBranchOp branch) {
    OpBuilder builder(branch);
    for (unsigned side : {0, 1}) {
      SuccessorOperands passed = branch.getSuccessorOperands(side);
      Block *target = branch->getSuccessor(side),
            *edge = builder.createBlock(target);
      cf::BranchOp::create(builder, branch.getLoc(), target,
                           passed.getForwardedOperands());
      passed.erase(0, passed.size());
      branch->setSuccessor(edge, side);
    }
  });
}

/// `live` has the references that are used after `op`, and gets those used from
/// it on.
static void count(Operation *op, DenseSet<Value> &live) {
  OpBuilder before(op), after(op->getBlock(), std::next(op->getIterator()));
  auto open = dyn_cast<OpenOp>(op);
  bool lends = open && live.contains(open.getNode());
  if (open && !lends)
    open.setLast(true);
  for (Value result : llvm::make_filter_range(op->getResults(), isReference)) {
    bool isUsed = live.erase(result);
    if (lends && isUsed)
      RetainOp::create(after, op->getLoc(), result);
    else if (!lends && !isUsed)
      ReleaseOp::create(after, op->getLoc(), result);
  }
  for (Value operand :
       llvm::make_filter_range(op->getOperands(), isReference)) {
    bool isLastUse = live.insert(operand).second;
    if (isa<IsOp>(op) && isLastUse)
      ReleaseOp::create(after, op->getLoc(), operand);
    else if (!isa<IsOp, OpenOp>(op) && !isLastUse)
      RetainOp::create(before, op->getLoc(), operand);
  }
}

namespace {
struct CountReferences
    : tile::fork::impl::CountReferencesPassBase<CountReferences> {
  void runOnOperation() override {
    func::FuncOp function = getOperation();
    splitEdges(function);
    Liveness liveness(function);
    // The order of releases must not depend on addresses.
    DenseMap<Value, size_t> order;
    function.walk([&](Operation *op) {
      for (Value operand : op->getOperands())
        order.try_emplace(operand, order.size());
    });

    for (Block &block : function) {
      const Liveness::ValueSetT &out = liveness.getLiveOut(&block);
      DenseSet<Value> live(out.begin(), out.end());
      for (Operation *op :
           llvm::to_vector(llvm::make_pointer_range(llvm::reverse(block))))
        count(op, live);

      SmallVector<Value> owned;
      if (Block *from = block.getSinglePredecessor())
        llvm::append_range(owned, liveness.getLiveOut(from));
      llvm::sort(owned, [&](Value a, Value b) {
        return order.lookup(a) < order.lookup(b);
      });
      llvm::append_range(owned, block.getArguments());
      // A failure drops the whole heap.
      OpBuilder builder = OpBuilder::atBlockBegin(&block);
      for (Value value : owned)
        if (isReference(value) && !live.contains(value) &&
            !isa<FailOp>(block.getTerminator()))
          ReleaseOp::create(builder, value.getLoc(), value);
    }
  }
};
} // namespace
