//===- OverlapProducts.cpp - Keep a wgmma running across iterations -------===//
//
//   for k {                            for k {
//     a, b = ring_wait                   a, b = ring_wait
//     acc = wgmma a, b, acc              acc = wgmma a, b, acc
//     acc = wgmma_wait pending 0   =>    acc = wgmma_wait pending 1
//     ring_release                       if not first: ring_release
//   }                                  }
//                                      acc = wgmma_wait pending 0
//                                      if the loop ran: ring_release
//
//===----------------------------------------------------------------------===//

#include "tile/Dialect/TileGPU/Transforms/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

namespace mlir::tile::tilegpu {
#define GEN_PASS_DEF_OVERLAPPRODUCTSPASS
#include "tile/Dialect/TileGPU/Transforms/Passes.h.inc"
} // namespace mlir::tile::tilegpu

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::tilegpu;

/// Whether the loop only hands the result of `wait` to the products that made
/// it. Adds those to `products`.
static bool isOnlyCarried(scf::ForOp loop, WgmmaWaitOp wait,
                          SmallVectorImpl<WgmmaOp> &products) {
  Value sum = wait.getAcc();
  for (; auto product = sum.getDefiningOp<WgmmaOp>(); sum = product.getAcc()) {
    if (!product->hasOneUse() || product->getBlock() != loop.getBody())
      return false;
    products.push_back(product);
  }
  auto carried = dyn_cast<BlockArgument>(sum);
  return carried && carried.getOwner() == loop.getBody() &&
         carried.hasOneUse() && wait->hasOneUse() &&
         loop.getTiedLoopYieldedValue(carried)->get() == wait;
}

/// Whether `operand` stays as it is for one more iteration, if `releases` are
/// put off until then.
static bool lasts(Value operand, scf::ForOp loop,
                  ArrayRef<RingReleaseOp> releases) {
  if (!isa<BufferType>(operand.getType()))
    return false;
  if (loop.isDefinedOutsideOfLoop(operand))
    return llvm::none_of(operand.getUsers(), [&](Operation *user) {
      return isa<WriteOp>(user) && loop->isAncestor(user);
    });
  auto slot = operand.getDefiningOp<RingWaitOp>();
  return slot && llvm::any_of(releases, [&](RingReleaseOp release) {
           return release.getRing() == slot.getRing();
         });
}

static bool canPutOff(RingReleaseOp release) {
  auto ring = release.getRing().getDefiningOp<RingOp>();
  return ring && ring.getLeastSlots() >= 2 &&
         llvm::count_if(ring->getUsers(),
                        llvm::IsaPred<RingWaitOp, RingReleaseOp>) == 2;
}

static void releaseIf(ImplicitLocOpBuilder &builder, Value ring,
                      arith::CmpIPredicate predicate, Value lhs, Value rhs) {
  scf::IfOp::create(builder,
                    arith::CmpIOp::create(builder, predicate, lhs, rhs),
                    [&](OpBuilder &nested, Location loc) {
                      RingReleaseOp::create(nested, loc, ring);
                      scf::YieldOp::create(nested, loc);
                    });
}

static void overlap(scf::ForOp loop) {
  SmallVector<WgmmaWaitOp> waits;
  SmallVector<RingReleaseOp> releases;
  for (Operation &op : llvm::reverse(loop.getBody()->without_terminator())) {
    if (auto wait = dyn_cast<WgmmaWaitOp>(op))
      waits.push_back(wait);
    else if (auto release = dyn_cast<RingReleaseOp>(op))
      releases.push_back(release);
    else if (!isMemoryEffectFree(&op))
      break;
  }
  SmallVector<WgmmaOp> products;
  if (waits.empty() || waits.front().getPending() != 0 ||
      !llvm::all_of(releases, canPutOff) ||
      !llvm::all_of(waits, [&](WgmmaWaitOp wait) {
        return isOnlyCarried(loop, wait, products);
      }))
    return;
  // Products finish in order, so waiting for any other would end the overlap.
  int64_t count = 0;
  loop.walk([&](WgmmaOp) { ++count; });
  if (count != std::ssize(products) || count > WgmmaWaitOp::kMostPending)
    return;
  SmallVector<Value> outerBuffers;
  for (WgmmaOp product : products)
    for (Value operand : product->getOperands().take_front(2)) {
      if (product.getInParts() || !lasts(operand, loop, releases) ||
          product.getOperandElementType() !=
              products.front().getOperandElementType())
        return;
      if (loop.isDefinedOutsideOfLoop(operand))
        outerBuffers.push_back(operand);
    }

  ImplicitLocOpBuilder after(waits.front().getLoc(), loop->getNextNode());
  for (WgmmaWaitOp wait : waits) {
    wait.setPending(count);
    wait.getBuffersMutable().clear();
    Value running = loop.getResult(wait->use_begin()->getOperandNumber());
    auto last =
        WgmmaWaitOp::create(after, running, /*pending=*/0, outerBuffers);
    running.replaceAllUsesExcept(last, last);
  }
  ImplicitLocOpBuilder inside(after.getLoc(), loop.getBody()->getTerminator());
  for (RingReleaseOp release : llvm::reverse(releases)) {
    releaseIf(inside, release.getRing(), arith::CmpIPredicate::ne,
              loop.getInductionVar(), loop.getLowerBound());
    releaseIf(after, release.getRing(),
              loop.getUnsignedCmp() ? arith::CmpIPredicate::ult
                                    : arith::CmpIPredicate::slt,
              loop.getLowerBound(), loop.getUpperBound());
    release.erase();
  }
}

namespace {
struct OverlapProducts
    : tilegpu::impl::OverlapProductsPassBase<OverlapProducts> {
  void runOnOperation() override {
    SmallVector<scf::ForOp> loops;
    getOperation().walk([&](scf::ForOp loop) { loops.push_back(loop); });
    llvm::for_each(loops, overlap);
  }
};
} // namespace
