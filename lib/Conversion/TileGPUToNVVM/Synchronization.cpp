//===- Synchronization.cpp - Barriers among blocks ------------------------===//

#include "Lowerings.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::tilegpu;

static void lowerGridBarrier(GridBarrierOp, Operands<GridBarrierOp>,
                             Emitter &emitter) {
  emitter.callLibrary("tileAwaitGrid", /*result=*/nullptr,
                      emitter.frame.context);
}

static void lowerClusterBarrier(ClusterBarrierOp, Operands<ClusterBarrierOp>,
                                Emitter &emitter) {
  emitter.syncCluster();
}

static Values lowerEnterGate(EnterGateOp op, Operands<EnterGateOp>,
                             Emitter &emitter) {
  emitter.callLibrary("tileEnterGate", /*result=*/nullptr,
                      Values{emitter.i32(op.getAdmitted())});
  return {emitter.i32(0)};
}

static void lowerLeaveGate(LeaveGateOp, Operands<LeaveGateOp>,
                           Emitter &emitter) {
  emitter.callLibrary("tileLeaveGate", /*result=*/nullptr, {});
}

void tilegpu::leaveBarriers(const Frame &frame) {
  Operation *barrier = findBarrier(frame.kernel);
  if (!barrier)
    return;
  Emitter emitter = Emitter::atEndOf(frame, frame.kernel);
  // A cluster does not wait for threads that have ended, but only an arrival
  // releases their writes.
  if (isa<ClusterBarrierOp>(barrier))
    NVVM::ClusterArriveOp::create(emitter, /*aligned=*/UnitAttr());
  else
    emitter.callLibrary("tileLeaveGrid", /*result=*/nullptr, frame.context);
}

void tilegpu::addSynchronizationLowerings(Lowerings &lowerings) {
  lowerings.add(lowerGridBarrier);
  lowerings.add(lowerClusterBarrier);
  lowerings.add(lowerEnterGate);
  lowerings.add(lowerLeaveGate);
}
