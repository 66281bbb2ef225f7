//===- ChooseWarps.cpp - Decide how many warps hold the tiles -------------===//

#include "tile/Analysis/Families.h"
#include "tile/Dialect/TileGPU/Layout/Choices.h"
#include "tile/Dialect/TileGPU/Transforms/Passes.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace mlir::tile::tilegpu {
#define GEN_PASS_DEF_CHOOSEWARPSPASS
#define GEN_PASS_DEF_SHAREWARPSPASS
#include "tile/Dialect/TileGPU/Transforms/Passes.h.inc"
} // namespace mlir::tile::tilegpu

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::tilegpu;

/// Leaves room for a producer, and each thread about a hundred registers.
static constexpr int64_t kMaxProductWarps = 16;

/// The fewest warpgroups among which the accumulator fits in registers, but two
/// if it can be split, so that one can issue while the other waits.
/// With `byRows`, they share a row only if they must.
static int64_t chooseForWgmma(ArrayRef<int64_t> shape, bool byRows) {
  // What a thread needs beside its accumulators, or gives up to a producer.
  constexpr int64_t kOtherRegisters = 32;
  int64_t best = kWarpgroupWarps;
  for (int64_t warps = 2 * kWarpgroupWarps; warps <= kMaxProductWarps;
       warps += kWarpgroupWarps) {
    int64_t held = getWgmmaLayout(shape, best).countRegisters(shape);
    bool needsMore = held + 2 * kOtherRegisters > getRegistersAtLaunch(best) ||
                     (best == kWarpgroupWarps && shape[0] > kWgmmaRows);
    Layout layout = getWgmmaLayout(shape, warps);
    bool cutsRows = byRows && layout.getWarps().back().axis == 1 &&
                    shape[1] <= kMaxWgmmaColumns;
    if (needsMore && !layout.hasCopies() && !cutsRows)
      best = warps;
  }
  return best;
}

/// One warp for each tensor core, and more where the two largest accumulators,
/// which may be live together, would not fit in registers.
static int64_t chooseForMma(MutableArrayRef<int64_t> accumulators) {
  constexpr int64_t kTensorCores = 4, kPerWarp = 128 * kWarpSize;
  llvm::sort(accumulators, std::greater());
  // Twice as many again would have only half the registers each.
  if (accumulators.front() > 2 * kTensorCores * kPerWarp)
    return kMaxProductWarps;
  return llvm::sum_of(accumulators.take_front(2)) > kTensorCores * kPerWarp
             ? 2 * kTensorCores
             : kTensorCores;
}

/// More warps cost occupancy and longer reductions, so each doubling has to be
/// justified by a larger share for each thread.
static int64_t chooseForElements(int64_t elements, bool hasProduct,
                                 bool hasReduction) {
  static constexpr std::pair<int64_t, int64_t> kMostPerThread[] = {
      {1, 4}, {2, 4}, {4, 16}, {8, 32}, {16, 64}};
  constexpr int64_t kAccumulatorsPerThread = 64, kReducedPerThread = 40;
  for (auto [warps, most] : kMostPerThread) {
    if (hasReduction && !hasProduct && warps >= 4)
      most = std::max(most, kReducedPerThread);
    if (hasProduct && warps >= 8)
      most = kAccumulatorsPerThread;
    if (elements <= warps * kWarpSize * most)
      return warps;
  }
  return hasProduct ? kMaxProductWarps : kMaxWarps;
}

static int64_t choose(KernelOp kernel) {
  ArrayRef<int64_t> accumulator;
  SmallVector<int64_t> mmaAccumulators;
  constexpr int64_t kMostHeldPerThread = 256;
  int64_t elements = 1, largestHeld = 1;
  bool hasProduct = false, hasReduction = false;
  kernel.walk([&](Operation *op) {
    hasProduct |= isa<FmaOp, RingOp>(op);
    hasReduction |= isa<ReduceOp>(op);
    for (Type type : op->getResultTypes()) {
      ArrayRef<int64_t> shape = getTileShape(type);
      int64_t size = computeProduct(shape);
      elements = std::max(elements, size);
      // What only passes through to a buffer is not in registers for long.
      bool passes = llvm::all_of(op->getUsers(), llvm::IsaPred<WriteOp>);
      largestHeld = std::max(largestHeld, passes ? size / 4 : size);
      if (isa<WgmmaOp>(op) && size > computeProduct(accumulator))
        accumulator = shape;
      if (isa<MmaOp>(op))
        mmaAccumulators.push_back(size);
    }
  });
  if (accumulator.empty() && mmaAccumulators.empty())
    return chooseForElements(elements, hasProduct, hasReduction);
  // Warps that only repeat a small product may still be needed to hold tiles.
  int64_t warps = accumulator.empty()
                      ? chooseForMma(mmaAccumulators)
                      : chooseForWgmma(accumulator, holdsAnyOperand(kernel));
  while (warps < kMaxProductWarps &&
         largestHeld > warps * kWarpSize * kMostHeldPerThread)
    warps = std::min(2 * warps, kMaxProductWarps);
  return warps;
}

namespace {
struct ChooseWarps : tilegpu::impl::ChooseWarpsPassBase<ChooseWarps> {
  void runOnOperation() override {
    KernelOp kernel = getOperation();
    if (getTeam(kernel).warps == 0)
      setNumber<WarpsAttr>(kernel, choose(kernel));
  }
};

struct ShareWarps : tilegpu::impl::ShareWarpsPassBase<ShareWarps> {
  void runOnOperation() override {
    FailureOr<SmallVector<Family>> families = findFamilies(getOperation());
    if (failed(families))
      return signalPassFailure();
    for (const Family &family : *families) {
      int64_t most = 1;
      for (KernelOp member : family.members)
        most = std::max(most, getTeam(member).warps);
      for (KernelOp member : family.members)
        if (getNumber<WarpsAttr>(member))
          setNumber<WarpsAttr>(member, most);
    }
  }
};
} // namespace
