//===- RemoveBarriers.cpp - Barriers that order nothing -------------------===//

#include "tile/Dialect/OpenMP/Transforms/Passes.h"
#include "tile/Dialect/OpenMP/Transforms/Utils.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/OpenMP/OpenMPDialect.h"

namespace mlir::tile::openmp {
#define GEN_PASS_DEF_REMOVEBARRIERSPASS
#include "tile/Dialect/OpenMP/Transforms/Passes.h.inc"
} // namespace mlir::tile::openmp

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::openmp;

/// Whether only the thread that runs `owner` can reach what `address` points
/// to.
static bool isConfined(Value address, Operation *owner) {
  return llvm::all_of(address.getUsers(), [&](Operation *user) {
    if (getFrameOwner(user) != owner)
      return false;
    if (auto store = dyn_cast<LLVM::StoreOp>(user))
      return store.getValue() != address;
    if (auto element = dyn_cast<LLVM::GEPOp>(user))
      return isConfined(element, owner);
    return isa<LLVM::LoadOp, LLVM::LifetimeStartOp, LLVM::LifetimeEndOp>(user);
  });
}

/// Whether no other thread can tell on which side of a barrier `op` ran.
static bool isUnobservable(Operation *op) {
  if (isa<LLVM::AllocaOp>(op) || (op->getNumRegions() == 0 && isPure(op)))
    return true;
  Value address;
  if (auto load = dyn_cast<LLVM::LoadOp>(op))
    address = load.getAddr();
  else if (auto store = dyn_cast<LLVM::StoreOp>(op))
    address = store.getAddr();
  else if (isa<LLVM::LifetimeStartOp, LLVM::LifetimeEndOp>(op))
    address = op->getOperand(0);
  auto variable = address ? address.getDefiningOp<LLVM::AllocaOp>() : nullptr;
  return variable && isConfined(variable, getFrameOwner(variable));
}

/// Null at the start of the block.
static Operation *findObservableBefore(Operation *op) {
  do
    op = op->getPrevNode();
  while (op && isUnobservable(op));
  return op;
}

static bool endsInBarrier(Operation *op) {
  if (auto loop = dyn_cast<omp::WsloopOp>(op))
    return !loop.getNowait();
  if (auto single = dyn_cast<omp::SingleOp>(op))
    return !single.getNowait() && single.getCopyprivateVars().empty();
  return isa<omp::BarrierOp>(op);
}

static void dropBarrier(Operation *op) {
  if (auto loop = dyn_cast<omp::WsloopOp>(op))
    loop.setNowait(true);
  else if (auto single = dyn_cast<omp::SingleOp>(op))
    single.setNowait(true);
  else
    op->erase();
}

/// Data clauses run code of their own at each end of the region.
static bool hasDataClauses(omp::ParallelOp op) {
  return !op.getPrivateVars().empty() || !op.getReductionVars().empty();
}

static bool followsBarrier(omp::BarrierOp barrier) {
  if (Operation *before = findObservableBefore(barrier))
    return endsInBarrier(before);
  auto parallel = dyn_cast<omp::ParallelOp>(barrier->getParentOp());
  return parallel && barrier->getBlock()->isEntryBlock() &&
         !hasDataClauses(parallel);
}

/// A thread's frame is gone by the time that it waits at the region's end.
static bool isFrameShared(omp::ParallelOp parallel) {
  WalkResult search = parallel.walk([&](Operation *op) {
    SmallVector<Value> variables;
    if (isa<LLVM::AllocaOp>(op))
      variables = op->getResults();
    else if (isa<omp::WsloopOp, omp::SingleOp>(op))
      llvm::append_range(variables, op->getRegion(0).getArguments());
    for (Value variable : variables)
      if (getFrameOwner(op) == parallel && !isConfined(variable, parallel))
        return WalkResult::interrupt();
    return WalkResult::advance();
  });
  return search.wasInterrupted();
}

namespace {
struct RemoveBarriers : openmp::impl::RemoveBarriersPassBase<RemoveBarriers> {
  void runOnOperation() override {
    getOperation().walk([](omp::BarrierOp barrier) {
      if (followsBarrier(barrier))
        barrier.erase();
    });
    getOperation().walk([](omp::ParallelOp parallel) {
      if (hasDataClauses(parallel) || isFrameShared(parallel))
        return;
      for (auto exit : parallel.getRegion().getOps<omp::TerminatorOp>())
        if (Operation *last = findObservableBefore(exit))
          if (endsInBarrier(last))
            dropBarrier(last);
    });
  }
};
} // namespace
