//===- OpenMPToRuntime.cpp - Lowering OpenMP by rules ---------------------===//

#include "Expander.h"
#include "tile/Conversion/OpenMPToRuntime/Passes.h"
#include "tile/Dialect/OpenMP/Transforms/Passes.h"
#include "tile/Dialect/OpenMP/Transforms/Utils.h"

namespace mlir::tile::openmp {
#define GEN_PASS_DEF_CONVERTTORUNTIMEPASS
#include "tile/Conversion/OpenMPToRuntime/Passes.h.inc"
} // namespace mlir::tile::openmp

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::openmp;

static constexpr StringLiteral kUpstream = "upstream";

static bool isDeclaration(Operation *op) {
  return isa<omp::PrivateClauseOp, omp::DeclareReductionOp,
             omp::CriticalDeclareOp>(op);
}

/// Whether `op` is lowered with the construct around it.
static bool isPartOfConstruct(Operation *op) {
  return isa<omp::TerminatorOp, omp::YieldOp, omp::LoopNestOp>(op) ||
         isa<omp::AtomicCaptureOp>(op->getParentOp());
}

/// From the outside in, so that each lies directly in a function by its turn.
static LogicalResult lowerConstructs(ModuleOp module, const RuleSet &rules,
                                     Symbols &symbols) {
  SmallVector<Operation *> constructs;
  module.walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (isDeclaration(op))
      return WalkResult::skip();
    if (isa_and_nonnull<omp::OpenMPDialect>(op->getDialect()) &&
        !isPartOfConstruct(op))
      constructs.push_back(op);
    return WalkResult::advance();
  });
  for (Operation *op : constructs) {
    if (!isa<LLVM::LLVMFuncOp>(op->getParentOp()) ||
        op->getParentOp()->getParentOp() != module)
      return emitError(op->getLoc(), "expected '")
             << op->getName() << "' to lie in an llvm.func of the module, got '"
             << op->getParentOp()->getName() << "'";
    if (failed(Expander(rules, symbols, op).lowerConstruct()))
      return failure();
  }
  return success();
}

static LogicalResult lower(ModuleOp module, const RuleSet &rules) {
  if (failed(expandSharing(module)))
    return failure();
  // Only the program's own calls are replaced, and not those of rules.
  SmallVector<std::pair<LLVM::CallOp, const Definition *>> calls;
  module.walk([&](LLVM::CallOp call) {
    auto found = rules.replacements.find(call.getCallee().value_or("").str());
    if (found == rules.replacements.end())
      return;
    auto callee = module.lookupSymbol<LLVM::LLVMFuncOp>(found->first);
    if (callee && callee.isExternal() && getFrameOwner(call) &&
        !call->getParentOfType<omp::AtomicUpdateOp>())
      calls.emplace_back(call, &found->second);
  });
  Symbols symbols(module);
  if (failed(lowerConstructs(module, rules, symbols)))
    return failure();
  for (auto [call, replacement] : calls)
    if (failed(Expander(rules, symbols, call).replaceCall(*replacement)))
      return failure();
  for (Operation &op : llvm::make_early_inc_range(module))
    if (isDeclaration(&op))
      op.erase();
  return success();
}

namespace {
struct ConvertToRuntime
    : openmp::impl::ConvertToRuntimePassBase<ConvertToRuntime> {
  using Base::Base;

  void runOnOperation() override {
    FailureOr<RuleSet> rules = loadRules(runtime, &getContext());
    if (failed(rules) || failed(lower(getOperation(), *rules)))
      signalPassFailure();
  }
};
} // namespace

void openmp::buildLoweringPipeline(OpPassManager &pm, StringRef runtime) {
  if (runtime == kUpstream)
    return;
  pm.addPass(createExpandSharingPass());
  pm.addPass(createMergeRegionsPass());
  pm.addPass(createRemoveBarriersPass());
  pm.addPass(createForwardScalarsPass());
  pm.addPass(runtime.empty() ? createConvertToRuntimePass()
                             : createConvertToRuntimePass({runtime.str()}));
}

FailureOr<SmallVector<std::string>>
openmp::getLinkerFlags(StringRef runtime, MLIRContext *context) {
  FailureOr<RuleSet> rules = loadRules(
      runtime.empty() || runtime == kUpstream ? "libomp" : runtime, context);
  if (failed(rules))
    return failure();
  return rules->linkerFlags;
}
