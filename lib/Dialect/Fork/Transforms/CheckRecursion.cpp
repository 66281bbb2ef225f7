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

static bool isScalar(Type type) {
  return isa<Float32Type, Float64Type>(type) ||
         (type.isSignlessInteger() && type.getIntOrFloatBitWidth() <= 64);
}

static bool isAllowed(Operation *op, Stage stage) {
  if (isa<ModuleOp>(op->getParentOp()))
    return isa<ConstructorOp>(op) ||
           (isa<func::FuncOp>(op) && !op->getRegion(0).empty());
  if (isa<JoinOp, SpawnOp>(op))
    return stage >= Stage::Spawned;
  if (isa<FreeOp, ReleaseOp, RemakeOp, RetainOp, VacateOp>(op))
    return stage >= Stage::Counted;
  if (isa_and_present<arith::ArithDialect, math::MathDialect>(op->getDialect()))
    return llvm::all_of(op->getResultTypes(), isScalar);
  return isa<cf::BranchOp, cf::CondBranchOp, func::CallOp, func::ReturnOp,
             FailOp, IsOp, MakeOp, OpenOp, ReadOp, WantedOp>(op);
}

static LogicalResult checkFunction(func::FuncOp function, Stage stage) {
  for (Block &block : function)
    for (Type type : block.getArgumentTypes())
      if (!isScalar(type) && !isa<RefType>(type))
        return function.emitOpError("expected scalars and references, got ")
               << type;
  for (unsigned index = 0; index < function.getNumArguments(); ++index)
    if (stage < Stage::Counted && function.getArgAttr(index, kBorrowedAttrName))
      return function.emitOpError(
          "expected its references not to be counted yet");
  return success();
}

LogicalResult tile::fork::checkStage(Operation *root, Stage stage) {
  WalkResult search = root->walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (op == root && isa<ModuleOp>(op))
      return WalkResult::advance();
    if (!isAllowed(op, stage))
      return WalkResult(
          op->emitOpError("cannot be used in a recursive program"));
    auto function = dyn_cast<func::FuncOp>(op);
    return WalkResult(function ? checkFunction(function, stage) : success());
  });
  return failure(search.wasInterrupted());
}

namespace {
struct CheckRecursion
    : tile::fork::impl::CheckRecursionPassBase<CheckRecursion> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    markAllAnalysesPreserved();
    if (failed(checkStage(module, Stage::Written)))
      return signalPassFailure();
    for (func::FuncOp function : module.getOps<func::FuncOp>())
      if (!llvm::all_of(function.getArgumentTypes(), isWordType) ||
          !llvm::all_of(function.getResultTypes(), isWordType)) {
        function.emitOpError(
            "expected arguments and results of i1, i64, f64 or references");
        return signalPassFailure();
      }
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
