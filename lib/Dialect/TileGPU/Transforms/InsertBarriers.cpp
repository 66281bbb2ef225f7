//===- InsertBarriers.cpp - Keep memory effects in program order ----------===//

#include "tile/Analysis/Provenance.h"
#include "tile/Dialect/TileGPU/Transforms/Passes.h"

#include "llvm/ADT/SetVector.h"

namespace mlir::tile::tilegpu {
#define GEN_PASS_DEF_INSERTBARRIERSPASS
#include "tile/Dialect/TileGPU/Transforms/Passes.h.inc"
} // namespace mlir::tile::tilegpu

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::tilegpu;

namespace {
/// Bytes `begin` to `end` of shared memory, or, given a `root`, the global
/// memory that this kernel argument reaches.
struct Access {
  Value root;
  int64_t begin = 0, end = 0;
  bool isWrite = false;
  /// Keeps its order with every access to global memory.
  bool isFence = false;

  bool operator==(const Access &) const = default;
  bool conflictsWith(const Access &other) const {
    if ((isFence && other.root) || (other.isFence && root))
      return true;
    if (!isWrite && !other.isWrite)
      return false;
    if (root && other.root)
      return mayAlias(root, other.root);
    return begin < other.end && other.begin < end;
  }
};

/// What some thread may have done since the last barrier.
class Pending {
public:
  void add(ArrayRef<Access> more) {
    for (const Access &access : more)
      if (!llvm::is_contained(accesses, access))
        accesses.push_back(access);
  }
  void add(const Pending &other) { add(other.accesses); }
  bool conflictsWith(ArrayRef<Access> next) const {
    return llvm::any_of(next, [&](const Access &access) {
      return llvm::any_of(accesses, [&](const Access &earlier) {
        return earlier.conflictsWith(access);
      });
    });
  }

private:
  SmallVector<Access> accesses;
};
} // namespace

static std::optional<Access> getScratch(Operation *op, bool isWrite) {
  std::optional<int64_t> bytes = getNumber<ScratchBytesAttr>(op);
  if (!bytes)
    return std::nullopt;
  int64_t offset = getNumber<OffsetAttr>(op).value_or(0);
  return Access{nullptr, offset, offset + *bytes, isWrite};
}

/// What `op` itself accesses. Rings and asynchronous stores keep their own
/// order.
static SmallVector<Access> getAccesses(Operation *op) {
  SmallVector<Access> accesses;
  if (isa<RingFillOp, AsyncStoreOp>(op))
    return accesses;
  forEachAccess(op, [&](Value reference, bool isWrite) {
    for (Value root : getRootArguments(reference))
      accesses.push_back({.root = root, .isWrite = isWrite});
  });
  if (ordersAllAccesses(op))
    accesses.push_back({.root = nullptr, .isFence = true});
  for (Value operand : op->getOperands())
    if (auto buffer = operand.getDefiningOp<AllocOp>()) {
      int64_t offset = getNumber<OffsetAttr>(buffer).value_or(0);
      accesses.push_back({nullptr, offset,
                          offset + buffer.getType().getLayout().getBytes(),
                          isa<WriteOp>(op)});
    }
  // Something else may take a ring's slots after its last use.
  if (auto release = dyn_cast<RingReleaseOp>(op))
    if (auto ring = release.getRing().getDefiningOp<RingOp>()) {
      int64_t offset = getNumber<OffsetAttr>(ring).value_or(0);
      accesses.push_back(
          {nullptr, offset,
           offset + ring.getType().getBytes(ring.getLeastSlots())});
    }
  if (std::optional<Access> scratch = getScratch(op, /*isWrite=*/true))
    accesses.push_back(*scratch);
  return accesses;
}

static void order(Region &region, Pending &pending);

static void orderRegionsOf(Operation *op, Pending &pending) {
  // An iteration may follow anything that the one before did. Points of the
  // grid share only their shared memory.
  if (isa<LoopLikeOpInterface, GridLoopOp>(op))
    op->walk([&](Operation *nested) {
      SmallVector<Access> accesses = getAccesses(nested);
      if (isa<GridLoopOp>(op))
        llvm::erase_if(accesses,
                       [](const Access &access) { return !!access.root; });
      pending.add(accesses);
    });

  Pending before = pending;
  for (Region &region : op->getRegions()) {
    Pending after = before;
    order(region, after);
    pending.add(after);
  }
}

static void order(Region &region, Pending &pending) {
  for (Operation &op : region.getOps()) {
    // A barrier among blocks is one among their threads too.
    if (isa<BarrierOp>(op) || isBarrier(&op)) {
      pending = {};
      continue;
    }
    SmallVector<Access> accesses = getAccesses(&op);
    if (pending.conflictsWith(accesses)) {
      OpBuilder builder(&op);
      BarrierOp::create(builder, op.getLoc());
      pending = {};
    }
    // An exchange has a barrier of its own, and only reads after it.
    if (std::optional<Access> scratch = getScratch(&op, /*isWrite=*/false)) {
      pending = {};
      accesses = {*scratch};
    }
    pending.add(accesses);
    if (op.getNumRegions() > 0 && !isa<RoleOp>(op))
      orderRegionsOf(&op, pending);
  }
}

static void fenceForWgmma(WriteOp write) {
  if (llvm::none_of(write.getBuffer().getUsers(), llvm::IsaPred<WgmmaOp>) ||
      isa_and_present<AsyncFenceOp>(write->getNextNode()))
    return;
  OpBuilder builder(write.getContext());
  builder.setInsertionPointAfter(write);
  AsyncFenceOp::create(builder, write.getLoc());
}

/// Each role starts after whatever came before the roles.
static void orderRoles(KernelOp kernel, const Pending &pending) {
  auto roles = kernel.getOps<RoleOp>();
  bool conflicts = false;
  for (RoleOp role : roles) {
    role.walk([&](Operation *op) {
      conflicts = conflicts || pending.conflictsWith(getAccesses(op));
    });
    Pending own;
    if (!role.getSingle())
      order(role.getRegion(), own);
  }
  if (conflicts) {
    OpBuilder builder(*roles.begin());
    BarrierOp::create(builder, kernel.getLoc());
  }
}

namespace {
struct InsertBarriers : tilegpu::impl::InsertBarriersPassBase<InsertBarriers> {
  void runOnOperation() override {
    KernelOp kernel = getOperation();
    if (!getNumber<SharedBytesAttr>(kernel)) {
      kernel.emitOpError("expected its shared memory to be allocated");
      return signalPassFailure();
    }
    kernel.walk(fenceForWgmma);
    Pending pending;
    order(kernel.getBody(), pending);
    orderRoles(kernel, pending);
  }
};
} // namespace
