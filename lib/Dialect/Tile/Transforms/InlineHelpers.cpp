//===- InlineHelpers.cpp - Inline every helper function -------------------===//
//
// Upstream's inliner pass is a heuristic that may leave calls behind. The back
// ends need a guarantee, so this drives upstream's utility directly.
//
//===----------------------------------------------------------------------===//

#include "Support.h"
#include "tile/Dialect/Tile/IR/Tile.h"
#include "tile/Dialect/Tile/Transforms/Passes.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Transforms/Inliner.h"
#include "mlir/Transforms/InliningUtils.h"

namespace mlir::tile {
#define GEN_PASS_DEF_INLINEHELPERSPASS
#include "tile/Dialect/Tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

namespace {
struct InlineHelpers : tile::impl::InlineHelpersPassBase<InlineHelpers> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    if (failed(checkInlinedSize(module)))
      return signalPassFailure();
    SymbolTable symbols(module);
    for (KernelOp kernel : module.getOps<KernelOp>())
      if (failed(inlineCallsIn(kernel, symbols)))
        return signalPassFailure();
    for (auto helper :
         llvm::make_early_inc_range(module.getOps<func::FuncOp>()))
      helper.erase();
  }

  /// Works from the leaves up, so that each helper is flattened once.
  LogicalResult inlineCallsIn(Operation *function, SymbolTable &symbols) {
    SmallVector<func::CallOp> calls;
    function->walk([&](func::CallOp call) { calls.push_back(call); });

    InlinerInterface inliner(&getContext());
    for (func::CallOp call : calls) {
      auto helper = symbols.lookup<func::FuncOp>(call.getCallee());
      if (!helper.getBody().hasOneBlock())
        return helper.emitOpError("expected a body of one block");
      if (failed(inlineCallsIn(helper, symbols)))
        return failure();
      call.setNoInline(false);
      helper.setNoInline(false);
      if (failed(inlineCall(inliner, InlinerConfig().getCloneCallback(), call,
                            helper, &helper.getBody())))
        return call.emitOpError("cannot be inlined");
      call.erase();
    }
    return success();
  }
};
} // namespace
