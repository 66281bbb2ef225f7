//===- LoopTailCalls.cpp - Turn tail calls into loops ---------------------===//

#include "tile/Dialect/Fork/Transforms/Calls.h"
#include "tile/Dialect/Fork/Transforms/Flow.h"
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
    if (failed(checkStage(getOperation(), Stage::Written)))
      return signalPassFailure();
    func::FuncOp function = getOperation();
    SmallVector<func::CallOp> calls;
    function.walk([&](func::CallOp call) {
      if (isTailCall(call) && call.getCallee() == function.getSymName())
        calls.push_back(call);
    });
    if (calls.empty())
      return;

    Block *loop = addEntryBlock(function);
    OpBuilder builder(function);
    for (func::CallOp call : calls) {
      call->getNextNode()->erase();
      builder.setInsertionPointAfter(call);
      cf::BranchOp::create(builder, call.getLoc(), loop, call.getOperands());
      call.erase();
    }
  }
};
} // namespace
