//===- AllocateShared.cpp - Place things in shared memory -----------------===//

#include "SharedMemoryPlan.h"
#include "tile/Dialect/TileGPU/Transforms/Passes.h"
#include "tile/Dialect/TileGPU/Utils/Architecture.h"
#include "tile/Dialect/TileGPU/Utils/Rearrangement.h"

namespace mlir::tile::tilegpu {
#define GEN_PASS_DEF_ALLOCATESHAREDPASS
#include "tile/Dialect/TileGPU/Transforms/Passes.h.inc"
} // namespace mlir::tile::tilegpu

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::tilegpu;

static void reportTooLarge(KernelOp kernel, const SharedMemoryPlan &plan,
                           const Architecture &architecture) {
  const Reservation &largest = *llvm::max_element(
      plan.getReservations(), [](const Reservation &a, const Reservation &b) {
        return a.bytes < b.bytes;
      });
  emitError(largest.owner->getLoc(), "expected to need at most ")
      << architecture.sharedBytes << " bytes of shared memory on "
      << architecture.name << ", but @" << kernel.getSymName() << " needs "
      << plan.getBytes() << ", " << largest.bytes
      << " of them here; use smaller tiles";
}

static void apply(const Reservation &reservation) {
  Operation *op = reservation.owner;
  setNumber<OffsetAttr>(op, reservation.offset);
  if (auto ring = dyn_cast<RingOp>(op)) {
    ring.setSlots(reservation.bytes / ring.getType().getBytes(1));
  } else if (isa<AsyncStoreOp>(op)) {
    Operation *team = op->getParentOfType<RoleOp>();
    (team ? team : op->getParentOfType<KernelOp>())
        ->walk([&](AsyncStoreOp store) {
          setNumber<OffsetAttr>(store, reservation.offset);
        });
  } else if (!isa<AllocOp>(op)) {
    setNumber<ScratchBytesAttr>(op, reservation.bytes);
  }
}

namespace {
struct AllocateShared : tilegpu::impl::AllocateSharedPassBase<AllocateShared> {
  using Base::Base;

  void runOnOperation() override {
    KernelOp kernel = getOperation();
    FailureOr<Architecture> architecture = Architecture::lookup(arch, kernel);
    if (failed(architecture) || failed(verifyLayouts(kernel)))
      return signalPassFailure();

    SharedMemoryPlan plan(kernel);
    if (failed(plan.fitIn(architecture->sharedBytes))) {
      reportTooLarge(kernel, plan, *architecture);
      return signalPassFailure();
    }
    plan.growRings(architecture->sharedBytes);
    llvm::for_each(plan.getReservations(), apply);
    setNumber<SharedBytesAttr>(kernel, plan.getBytes());
  }
};
} // namespace
