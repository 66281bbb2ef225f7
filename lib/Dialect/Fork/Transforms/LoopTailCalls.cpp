//===- LoopTailCalls.cpp - Turn tail calls into loops ---------------------===//

#include "tile/Dialect/Fork/IR/Fork.h"
#include "tile/Dialect/Fork/Transforms/Passes.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"

namespace mlir::tile::fork {
#define GEN_PASS_DEF_LOOPTAILCALLSPASS
#include "tile/Dialect/Fork/Transforms/Passes.h.inc"
} // namespace mlir::tile::fork

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::fork;

namespace {
struct LoopTailCalls : tile::fork::impl::LoopTailCallsPassBase<LoopTailCalls> {
  void runOnOperation() override {
    func::FuncOp function = getOperation();
    SmallVector<func::CallOp> calls;
    function.walk([&](func::CallOp call) {
      auto next = dyn_cast<func::ReturnOp>(call->getNextNode());
      if (next && call.getCallee() == function.getSymName() &&
          llvm::equal(next.getOperands(), call.getResults()))
        calls.push_back(call);
    });
    if (calls.empty())
      return;

    // An entry block cannot be branched to.
    Block *loop = &function.front();
    OpBuilder builder(function);
    Block *entry = builder.createBlock(
        loop, function.getArgumentTypes(),
        SmallVector<Location>(loop->getNumArguments(), function.getLoc()));
    cf::BranchOp::create(builder, function.getLoc(), loop,
                         entry->getArguments());
    for (func::CallOp call : calls) {
      call->getNextNode()->erase();
      builder.setInsertionPointAfter(call);
      cf::BranchOp::create(builder, call.getLoc(), loop, call.getOperands());
      call.erase();
    }
  }
};
} // namespace
