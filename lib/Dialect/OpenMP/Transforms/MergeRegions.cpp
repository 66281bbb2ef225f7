//===- MergeRegions.cpp - One team for adjacent parallel regions ----------===//

#include "tile/Dialect/OpenMP/Transforms/Passes.h"
#include "tile/Dialect/OpenMP/Transforms/Utils.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/OpenMP/OpenMPDialect.h"
#include "mlir/IR/Matchers.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/TargetParser/Triple.h"

namespace mlir::tile::openmp {
#define GEN_PASS_DEF_MERGEREGIONSPASS
#include "tile/Dialect/OpenMP/Transforms/Passes.h.inc"
} // namespace mlir::tile::openmp

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::openmp;

static bool areEqual(Value first, Value second) {
  Attribute left, right;
  return first == second ||
         (first && second && matchPattern(first, m_Constant(&left)) &&
          matchPattern(second, m_Constant(&right)) && left == right);
}

static bool hasOnlyTeamClauses(omp::ParallelOp op) {
  return op.getPrivateVars().empty() && op.getReductionVars().empty() &&
         op.getAllocateVars().empty() && !op.getRegion().empty();
}

/// Settings such as the number of threads last to the end of a region.
static bool mayChangeSettings(Operation *code,
                              SmallPtrSetImpl<Operation *> &seen) {
  static const llvm::TargetLibraryInfoImpl library{llvm::Triple()};
  auto check = [&](LLVM::CallOp call) {
    auto callee = call.getCallee()
                      ? SymbolTable::lookupNearestSymbolFrom<LLVM::LLVMFuncOp>(
                            call, call.getCalleeAttr())
                      : nullptr;
    llvm::LibFunc known;
    bool isHarmless =
        callee &&
        (callee.isExternal()
             ? callee.getName().starts_with("omp_get_") ||
                   library.getLibFunc(callee.getName(), known)
             : !seen.insert(callee).second || !mayChangeSettings(callee, seen));
    return isHarmless ? WalkResult::advance() : WalkResult::interrupt();
  };
  return code->walk(check).wasInterrupted();
}

/// Merged regions have one frame, which must not outgrow a thread's stack.
static bool hasLargeFrame(omp::ParallelOp op) {
  constexpr uint64_t kSmallFrameBytes = 512;
  DataLayout layout = DataLayout::closest(op);
  uint64_t bytes = 0;
  WalkResult search = op.walk([&](LLVM::AllocaOp variable) {
    bytes += layout.getTypeSize(variable.getElemType());
    return matchPattern(variable.getArraySize(), m_One())
               ? WalkResult::advance()
               : WalkResult::interrupt();
  });
  return search.wasInterrupted() || bytes > kSmallFrameBytes;
}

/// The region after `first`, if one team can run both.
static omp::ParallelOp findPartner(omp::ParallelOp first) {
  Operation *next = first->getNextNode();
  while (next && next->getNumRegions() == 0 && isPure(next))
    next = next->getNextNode();
  auto second = dyn_cast_or_null<omp::ParallelOp>(next);
  SmallPtrSet<Operation *, 8> seen;
  if (second && hasOnlyTeamClauses(first) && hasOnlyTeamClauses(second) &&
      areEqual(first.getIfExpr(), second.getIfExpr()) &&
      areEqual(first.getNumThreads(), second.getNumThreads()) &&
      first.getProcBindKind() == second.getProcBindKind() &&
      !(hasLargeFrame(first) && hasLargeFrame(second)) &&
      !mayChangeSettings(first, seen))
    return second;
  return nullptr;
}

/// Puts the body of `first` at the start of `second`.
static void merge(omp::ParallelOp first, omp::ParallelOp second) {
  Region &before = first.getRegion(), &after = second.getRegion();
  Block *entry = &after.front();
  hoistAllocations(*entry, before.front());
  auto builder = OpBuilder::atBlockBegin(entry);
  omp::BarrierOp::create(builder, second.getLoc());
  IRRewriter rewriter(builder);
  auto exits = llvm::to_vector(before.getOps<omp::TerminatorOp>());
  rewriter.inlineRegionBefore(before, entry);
  first.erase();
  if (exits.size() == 1) {
    // Barriers are compared only within a block.
    rewriter.inlineBlockBefore(entry, exits.front());
    return exits.front().erase();
  }
  for (omp::TerminatorOp exit : exits) {
    rewriter.setInsertionPoint(exit);
    rewriter.replaceOpWithNewOp<LLVM::BrOp>(exit, entry);
  }
}

namespace {
struct MergeRegions : openmp::impl::MergeRegionsPassBase<MergeRegions> {
  void runOnOperation() override {
    SmallVector<omp::ParallelOp> regions;
    getOperation().walk([&](omp::ParallelOp op) { regions.push_back(op); });
    for (omp::ParallelOp first : regions)
      if (omp::ParallelOp second = findPartner(first))
        merge(first, second);
  }
};
} // namespace
