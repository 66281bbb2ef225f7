//===- InlineShortCalls.cpp - Inline what is not worth a frame ------------===//

#include "tile/Dialect/Fork/IR/Fork.h"
#include "tile/Dialect/Fork/Transforms/Calls.h"
#include "tile/Dialect/Fork/Transforms/Passes.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/IR/IRMapping.h"

namespace mlir::tile::fork {
#define GEN_PASS_DEF_INLINESHORTCALLSPASS
#include "tile/Dialect/Fork/Transforms/Passes.h.inc"
} // namespace mlir::tile::fork

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::fork;

static constexpr size_t kMostOpsToCopy = 200;

static size_t countOps(func::FuncOp function) {
  return llvm::range_size(function.getOps());
}

static void inlineBody(func::CallOp call, func::FuncOp callee) {
  Block *head = call->getBlock(), *rest = head->splitBlock(call);
  for (Value result : call.getResults())
    result.replaceAllUsesWith(
        rest->addArgument(result.getType(), call.getLoc()));
  IRMapping copies;
  callee.getBody().cloneInto(head->getParent(), rest->getIterator(), copies);
  OpBuilder builder = OpBuilder::atBlockEnd(head);
  cf::BranchOp::create(builder, call.getLoc(), copies.lookup(&callee.front()),
                       call.getOperands());
  call.erase();
  for (func::ReturnOp end : callee.getOps<func::ReturnOp>()) {
    Operation *copy = copies.lookup(end.getOperation());
    builder.setInsertionPoint(copy);
    cf::BranchOp::create(builder, end.getLoc(), rest, copy->getOperands());
    copy->erase();
  }
}

namespace {
struct InlineShortCalls
    : tile::fork::impl::InlineShortCallsPassBase<InlineShortCalls> {
  void runOnOperation() override {
    if (failed(checkStage(getOperation(), Stage::Written)))
      return signalPassFailure();
    Calls calls(getOperation());
    DenseMap<func::FuncOp, SmallVector<func::CallOp>> callers;
    getOperation().walk([&](func::CallOp call) {
      callers[calls.getCallee(call)].push_back(call);
    });
    // A function's own calls are settled before it is copied.
    for (func::FuncOp function : calls.getFunctions()) {
      ArrayRef<func::CallOp> sites = callers[function];
      if (function.isPublic() || calls.isLengthy(function) ||
          (sites.size() > 1 && countOps(function) > kMostOpsToCopy))
        continue;
      for (func::CallOp call : sites)
        inlineBody(call, function);
      function.erase();
    }
  }
};
} // namespace
