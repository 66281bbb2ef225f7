//===- PanelKeys.cpp - When two packed panels are the same ----------------===//

#include "PanelKeys.h"
#include "Layout.h"
#include "tile/Analysis/Families.h"
#include "tile/Analysis/Provenance.h"

#include "mlir/Analysis/SliceWalk.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::cpu;

bool cpu::isLaunchInvariant(Value value) {
  WalkContinuation walked = walkSlice(value, [](Value input) {
    Operation *op = input.getDefiningOp();
    if (!op)
      return isa<KernelOp>(input.getParentBlock()->getParentOp())
                 ? WalkContinuation::skip()
                 : WalkContinuation::interrupt();
    if (isa<BlockIdOp>(op) || op->getNumRegions() || !isMemoryEffectFree(op))
      return WalkContinuation::interrupt();
    return WalkContinuation::advanceTo(op->getOperands());
  });
  return !walked.wasInterrupted();
}

static GridAxes getUsedAxes(KernelOp kernel) {
  GridAxes axes;
  kernel.walk([&](BlockIdOp id) { axes.set(id.getAxis()); });
  return axes;
}

/// Fills in what guides only speed, and so may be rough.
static void estimateSharing(PanelKeys &keys, Operation *site) {
  GridAxes used = getUsedAxes(site->getParentOfType<KernelOp>());
  DenseSet<Operation *> loops;
  (void)walkSlice(keys.scalars.getArrayRef(), [&](Value value) {
    Operation *op = value.getDefiningOp();
    if (!op) {
      op = value.getParentBlock()->getParentOp();
      loops.insert(op);
      // Loops count from zero, so they start alike however far they go.
      if (auto loop = dyn_cast<scf::ForOp>(op);
          loop && value == loop.getInductionVar())
        return WalkContinuation::skip();
    } else if (auto id = dyn_cast<BlockIdOp>(op)) {
      keys.axes.set(id.getAxis());
    } else if (isa<arith::DivSIOp, arith::DivUIOp, arith::FloorDivSIOp,
                   arith::RemSIOp, arith::RemUIOp, arith::ShRSIOp,
                   arith::ShRUIOp, arith::AndIOp>(op)) {
      // This is how a kernel folds one axis of the grid into two.
      keys.recurs |= !isLaunchInvariant(value);
    }
    return WalkContinuation::advanceTo(op->getOperands());
  });
  keys.sharers = used & ~keys.axes;
  while ((site = site->getParentOfType<LoopLikeOpInterface>()))
    keys.recurs |= !loops.contains(site);
}

PanelKeys cpu::findPanelKeys(Value operand, Operation *user, scf::ForOp loop) {
  auto kernel = user->getParentOfType<KernelOp>();
  PanelKeys keys;
  auto stop = [&](const char *obstacle) {
    keys.obstacle = obstacle;
    return WalkContinuation::interrupt();
  };
  bool keepsArena = !isInFamily(kernel) && !findBarrier(kernel);
  (void)walkSlice(operand, [&](Value value) {
    if (!keepsArena)
      return stop("the kernel spawns, is spawned or has barriers");
    if (loop && value == loop.getInductionVar())
      return WalkContinuation::skip();
    if (!isTile(value) && !isa<ViewType>(value.getType()) &&
        (!loop || loop.isDefinedOutsideOfLoop(value))) {
      if (!isLaunchInvariant(value))
        keys.scalars.insert(value);
      return WalkContinuation::skip();
    }

    Operation *op = value.getDefiningOp();
    if (!op || op->getNumRegions())
      return stop("it depends on a reduction or on control flow");
    if (auto id = dyn_cast<BlockIdOp>(op))
      keys.scalars.insert(id);
    if (auto read = dyn_cast<ReadOp>(op))
      return read.getBuffer().getDefiningOp<TableOp>()
                 ? WalkContinuation::skip()
                 : stop("it is read from a buffered tile");
    if (isa<LoadOp, GatherOp>(op) && mayBeWrittenIn(kernel, op->getOperand(0)))
      return stop("the kernel may write the memory that it comes from");
    return WalkContinuation::advanceTo(op->getOperands());
  });
  estimateSharing(keys, loop ? loop : user);
  return keys;
}
