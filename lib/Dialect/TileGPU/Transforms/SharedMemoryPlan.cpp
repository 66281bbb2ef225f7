//===- SharedMemoryPlan.cpp - Where everything lies -----------------------===//

#include "SharedMemoryPlan.h"
#include "tile/Dialect/TileGPU/Utils/Rearrangement.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::tilegpu;

/// An exchange up to this size takes one round. More would cost occupancy.
static constexpr int64_t kUsualScratchBytes = 36 << 10;
/// Each round may add code for every register, so a large exchange takes few.
static constexpr int64_t kUsualRounds = 4;
static constexpr int64_t kLeastScratchBytes = 1 << 10;
/// Past this, a ring hides no more latency.
static constexpr int64_t kMostSlots = 6, kMostCpAsyncSlots = 4;
static constexpr int64_t kAtomAlignment =
    BufferLayout::kAtomRows * BufferLayout::kMaxPanelBytes;

static int64_t getScratchBytes(Operation *op) {
  if (!isa<AtomicAccess>(op) &&
      (op->getNumOperands() == 0 || !hasLayout(op->getOperand(0).getType())))
    return 0;
  int64_t bytes = 0;
  for (const Exchange &exchange : getExchanges(op))
    bytes = std::max(bytes, exchange.getBytes());
  int64_t rounds =
      std::min(llvm::divideCeilSigned(bytes, kUsualScratchBytes), kUsualRounds);
  return bytes ? llvm::alignTo(llvm::divideCeil(bytes, rounds), kVectorBytes)
               : 0;
}

static void setSlots(Reservation &reservation, int64_t slots) {
  RingType ring = cast<RingOp>(reservation.owner).getType();
  reservation.bytes = ring.getBytes(slots);
  reservation.lastingBytes = reservation.bytes - slots * ring.getSlotBytes();
}

SharedMemoryPlan::SharedMemoryPlan(KernelOp kernel) {
  // An operation's position comes after those of all that it holds.
  DenseMap<Operation *, int64_t> positions;
  kernel.walk(
      [&](Operation *op) { positions.try_emplace(op, positions.size()); });
  int64_t last = positions.size();
  auto findLastUse = [&](Operation *op) {
    int64_t end = positions[op];
    for (Operation *user : op->getUsers())
      end = std::max(end,
                     positions[op->getBlock()->findAncestorOpInBlock(*user)]);
    return end;
  };

  DenseSet<Operation *> teamsWithStaging;
  kernel.walk([&](Operation *op) {
    int64_t position = positions[op];
    if (auto ring = dyn_cast<RingOp>(op)) {
      // What TMA wrote could not be overwritten without a proxy fence.
      reservations.push_back({op, 0, ring.getType().getAlignment(), 0,
                              ring.getCpAsync() ? findLastUse(op) : last});
      setSlots(reservations.back(), ring.getLeastSlots());
    } else if (isa<AsyncStoreOp>(op)) {
      // A team's stores take turns in the staging of the first.
      int64_t warps = getTeam(op).warps;
      if (teamsWithStaging.insert(op->getParentOfType<RoleOp>()).second)
        reservations.push_back(
            {op, warps * AsyncStoreOp::getStagingBytesPerWarp(warps),
             kAtomAlignment, 0, last});
    } else if (auto alloc = dyn_cast<AllocOp>(op)) {
      BufferLayout layout = alloc.getType().getLayout();
      reservations.push_back({op, layout.getBytes(), layout.getAtomBytes(),
                              position, findLastUse(op)});
    } else if (int64_t scratch = getScratchBytes(op)) {
      reservations.push_back({op, scratch, kVectorBytes, position, position});
    }
  });
  place();
}

static bool interfere(const Reservation &a, const Reservation &b) {
  return (a.start <= b.end && b.start <= a.end) ||
         a.owner->getParentOfType<RoleOp>() !=
             b.owner->getParentOfType<RoleOp>();
}

/// First fit, from the longest lived, so that what comes and goes leaves no
/// holes between what stays.
void SharedMemoryPlan::place() {
  auto order = llvm::to_vector(llvm::make_pointer_range(reservations));
  llvm::sort(order, [](const Reservation *a, const Reservation *b) {
    return std::tuple(b->lastingBytes > 0, b->end - b->start, b->alignment, a) <
           std::tuple(a->lastingBytes > 0, a->end - a->start, a->alignment, b);
  });
  bytes = 0;
  SmallVector<Reservation *> placed;
  for (Reservation *next : order) {
    next->offset = 0;
    for (Reservation *other : placed) {
      int64_t end = other->offset + other->bytes;
      int64_t taken =
          interfere(*next, *other) ? other->bytes : other->lastingBytes;
      if (taken > 0 && next->offset < end &&
          end - taken < next->offset + next->bytes)
        next->offset = llvm::alignTo(end, next->alignment);
    }
    placed.insert(llvm::upper_bound(placed, next,
                                    [](Reservation *a, Reservation *b) {
                                      return a->offset < b->offset;
                                    }),
                  next);
    bytes = std::max(bytes, next->offset + next->bytes);
  }
}

void SharedMemoryPlan::drop(Operation *owner) {
  llvm::erase_if(reservations, [&](const Reservation &reservation) {
    return reservation.owner == owner;
  });
  place();
}

LogicalResult SharedMemoryPlan::fitIn(int64_t limit) {
  for (int64_t most = llvm::bit_floor<uint64_t>(limit);
       bytes > limit && most >= kLeastScratchBytes; most /= 2) {
    for (Reservation &reservation : reservations)
      if (!isa<RingOp, AsyncStoreOp, AllocOp>(reservation.owner))
        reservation.bytes = std::min(reservation.bytes, most);
    place();
  }
  return success(bytes <= limit);
}

void SharedMemoryPlan::growRings(int64_t limit) {
  auto growTo = [&](int64_t slots, bool filledInLoop) {
    for (Reservation &reservation : reservations) {
      auto ring = dyn_cast<RingOp>(reservation.owner);
      if (!ring || ring.getSlots() || ring.isFilledInLoop() != filledInLoop ||
          (ring.getCpAsync() && slots > kMostCpAsyncSlots))
        continue;
      // So few warps need a second CUDA block beside them to hide their waits.
      bool sharesSm = getTeam(ring).warps <= kWarpgroupWarps;
      Reservation before = reservation;
      setSlots(reservation, slots);
      place();
      if (bytes > (sharesSm ? limit / 2 : limit)) {
        reservation = before;
        place();
      }
    }
  };
  // Without a second slot, each point of the grid would start with a wait.
  growTo(2, /*filledInLoop=*/false);
  for (int64_t slots = 3; slots <= kMostSlots; ++slots)
    growTo(slots, /*filledInLoop=*/true);
}
