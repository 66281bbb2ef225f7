//===- CheckRecursion.cpp - Reject what is not a recursive program --------===//

#include "tile/Dialect/Fork/IR/Fork.h"
#include "tile/Dialect/Fork/Transforms/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Math/IR/Math.h"

namespace mlir::tile::fork {
#define GEN_PASS_DEF_CHECKRECURSIONPASS
#include "tile/Dialect/Fork/Transforms/Passes.h.inc"
} // namespace mlir::tile::fork

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::fork;

func::FuncOp tile::fork::getEntry(ModuleOp module) {
  return *llvm::find_if(module.getOps<func::FuncOp>(),
                        std::mem_fn(&func::FuncOp::isPublic));
}

static LogicalResult checkOperation(Operation *op) {
  bool isTopLevel = isa<ModuleOp>(op->getParentOp());
  auto function = dyn_cast<func::FuncOp>(op);
  bool isKnown =
      isTopLevel
          ? isa<ConstructorOp>(op) || (function && !function.isExternal())
          : isa<cf::BranchOp, cf::CondBranchOp, func::CallOp, func::ReturnOp,
                FailOp, IsOp, MakeOp, OpenOp, ReadOp, WantedOp>(op) ||
                (isa_and_present<arith::ArithDialect, math::MathDialect>(
                     op->getDialect()) &&
                 llvm::all_of(op->getResultTypes(), [](Type type) {
                   return isa<Float32Type, Float64Type>(type) ||
                          (type.isSignlessInteger() &&
                           type.getIntOrFloatBitWidth() <= 64);
                 }));
  if (!isKnown)
    return op->emitOpError("cannot be used in a recursive program");
  if (function && !(llvm::all_of(function.getArgumentTypes(), isWordType) &&
                    llvm::all_of(function.getResultTypes(), isWordType)))
    return op->emitOpError(
        "expected arguments and results of i1, i64, f64 or references");
  for (unsigned index = 0; function && index < function.getNumArguments();
       ++index)
    if (function.getArgAttr(index, kBorrowedAttrName))
      return op->emitOpError("expected its references not to be counted yet");
  return success();
}

namespace {
struct CheckRecursion
    : tile::fork::impl::CheckRecursionPassBase<CheckRecursion> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    markAllAnalysesPreserved();
    if (module.getBody()
            ->walk(
                [](Operation *op) -> WalkResult { return checkOperation(op); })
            .wasInterrupted())
      return signalPassFailure();
    if (llvm::count_if(module.getOps<func::FuncOp>(),
                       std::mem_fn(&func::FuncOp::isPublic)) != 1 ||
        getHeaders(module).size() > UINT16_MAX + 1) {
      emitError(module.getLoc(),
                "expected one public function, and at most 65536 constructors");
      signalPassFailure();
    }
  }
};
} // namespace
