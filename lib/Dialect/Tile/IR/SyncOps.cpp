//===- SyncOps.cpp - Barriers and locks -----------------------------------===//

#include "tile/Dialect/Tile/IR/Tile.h"

using namespace mlir;
using namespace mlir::tile;

bool tile::isBarrier(Operation *op) {
  return isa<GridBarrierOp, ClusterBarrierOp>(op);
}

Operation *tile::findBarrier(Operation *scope) {
  Operation *found = nullptr;
  scope->walk([&](Operation *op) {
    found = isBarrier(op) ? op : nullptr;
    return found ? WalkResult::interrupt() : WalkResult::advance();
  });
  return found;
}

bool tile::isGate(Operation *op) { return isa<EnterGateOp, LeaveGateOp>(op); }

bool tile::hasGate(Operation *scope) {
  return scope
      ->walk([](Operation *op) -> WalkResult { return failure(isGate(op)); })
      .wasInterrupted();
}

/// Whether `op` is the loop that waits for a lock.
static bool takesLock(Operation *op) {
  return op->getNumRegions() == 2 &&
         llvm::any_of(op->getRegion(0).getOps(), [](Operation &access) {
           return access.hasAttr(kLocksAttrName);
         });
}

bool tile::runsUnderLock(Operation *op) {
  for (; op->getBlock(); op = op->getParentOp())
    for (Operation *earlier = op; (earlier = earlier->getPrevNode());)
      if (earlier->hasAttr(kUnlocksAttrName) || takesLock(earlier))
        return takesLock(earlier);
  return false;
}

LogicalResult CriticalOp::verifyRegions() {
  // critical C1
  if (getScope() == MemoryScope::Block)
    return emitOpError("expected the scope device or system, got block");
  // critical C2
  TypeRange given = getBody()->getTerminator()->getOperandTypes();
  if (given != getResultTypes())
    return emitOpError("expected 'tile.unlock' to give (")
           << getResultTypes() << "), got (" << given << ")";
  // critical C3
  WalkResult walked = getRegion().walk([&](Operation *op) -> WalkResult {
    if (!isBarrier(op) && !isa<CriticalOp>(op))
      return success();
    InFlightDiagnostic error =
        op->emitOpError("could deadlock inside a critical section");
    error.attachNote(getLoc()) << "the lock is taken here";
    return error;
  });
  return failure(walked.wasInterrupted());
}
