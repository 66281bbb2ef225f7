//===- SinkWaits.cpp - Wait for a wgmma where its result is needed --------===//

#include "tile/Dialect/TileGPU/Transforms/Passes.h"

#include "mlir/Interfaces/SideEffectInterfaces.h"
#include "llvm/ADT/SetVector.h"

namespace mlir::tile::tilegpu {
#define GEN_PASS_DEF_SINKWAITSPASS
#include "tile/Dialect/TileGPU/Transforms/Passes.h.inc"
} // namespace mlir::tile::tilegpu

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::tilegpu;

namespace {
/// A product that is still running, and what waits for it.
struct Flight {
  WgmmaWaitOp wait;
  SmallVector<RingReleaseOp> releases;
  /// How many products of the block had started by then, with this one.
  int64_t started;
};

class Sinker {
public:
  void run(Block &block);

private:
  size_t countNeeded(Operation *op);
  void land(size_t count, Block &block, Block::iterator before);
  SmallVector<RingReleaseOp> chain(WgmmaOp product, WgmmaWaitOp wait);

  /// From the oldest. They finish in order.
  SmallVector<Flight> flights;
  int64_t started = 0;
};
} // namespace

static WgmmaWaitOp getImmediateWait(WgmmaOp product) {
  auto wait = dyn_cast_if_present<WgmmaWaitOp>(product->getNextNode());
  return wait && wait.getAcc() == product && product->hasOneUse() &&
                 wait.getPending() == 0
             ? wait
             : nullptr;
}

/// Whether `use` can take a result that is still being computed.
static bool continues(OpOperand &use) {
  auto next = dyn_cast<WgmmaOp>(use.getOwner());
  if (!next || &use != &next.getAccMutable() || !use.get().hasOneUse())
    return false;
  auto first =
      use.get().getDefiningOp<WgmmaWaitOp>().getAcc().getDefiningOp<WgmmaOp>();
  return first.getOperandElementType() == next.getOperandElementType();
}

/// Whether `op` may run while products do, unless it uses their results.
static bool mayOverlap(Operation *op) {
  if (auto product = dyn_cast<WgmmaOp>(op))
    return !product.getInParts();
  return !op->hasTrait<OpTrait::IsTerminator>() &&
         (isa<RingFillOp, RingWaitOp, LoadOp, GatherOp>(op) ||
          isMemoryEffectFree(op));
}

/// How many flights must end before `op`.
size_t Sinker::countNeeded(Operation *op) {
  if (!mayOverlap(op))
    return flights.size();
  size_t count = 0;
  for (auto [index, flight] : llvm::enumerate(flights)) {
    bool usesResult = llvm::any_of(flight.wait->getUses(), [&](OpOperand &use) {
      return op->isAncestor(use.getOwner()) && !continues(use);
    });
    bool needsSlot = llvm::any_of(flight.releases, [&](RingReleaseOp release) {
      return llvm::is_contained(op->getOperands(), release.getRing());
    });
    if (usesResult || needsSlot ||
        started - flight.started == WgmmaWaitOp::kMostPending)
      count = index + 1;
  }
  return count;
}

void Sinker::land(size_t count, Block &block, Block::iterator before) {
  for (Flight &flight : MutableArrayRef(flights).take_front(count)) {
    flight.wait->moveBefore(&block, before);
    flight.wait.setPending(started - flight.started);
    for (RingReleaseOp release : flight.releases)
      release->moveBefore(&block, before);
  }
  flights.erase(flights.begin(), flights.begin() + count);
}

/// If `product` adds to a running one, `wait` stands in for that one's. Returns
/// the releases that it takes over.
SmallVector<RingReleaseOp> Sinker::chain(WgmmaOp product, WgmmaWaitOp wait) {
  Flight *earlier = llvm::find_if(
      flights, [&](Flight &flight) { return product.getAcc() == flight.wait; });
  if (earlier == flights.end())
    return {};
  product.getAccMutable().set(earlier->wait.getAcc());
  wait.getBuffersMutable().append(earlier->wait.getBuffers());
  earlier->wait.erase();
  SmallVector<RingReleaseOp> releases = earlier->releases;
  flights.erase(earlier);
  return releases;
}

void Sinker::run(Block &block) {
  for (Operation *op = block.empty() ? nullptr : &block.front(); op;
       op = op->getNextNode()) {
    land(countNeeded(op), block, op->getIterator());
    auto product = dyn_cast<WgmmaOp>(op);
    if (!product || product.getInParts())
      continue;
    WgmmaWaitOp wait = getImmediateWait(product);
    Flight flight = {wait, chain(product, wait), ++started};
    for (op = wait; isa_and_present<RingReleaseOp>(op->getNextNode());) {
      op = op->getNextNode();
      flight.releases.push_back(cast<RingReleaseOp>(op));
    }
    flights.push_back(flight);
  }
  land(flights.size(), block, block.end());
}

namespace {
struct SinkWaits : tilegpu::impl::SinkWaitsPassBase<SinkWaits> {
  void runOnOperation() override {
    llvm::SetVector<Block *> blocks;
    WalkResult walked = getOperation().walk([&](WgmmaOp product) -> WalkResult {
      blocks.insert(product->getBlock());
      return success(getImmediateWait(product));
    });
    if (!walked.wasInterrupted())
      for (Block *block : blocks)
        Sinker().run(*block);
  }
};
} // namespace
