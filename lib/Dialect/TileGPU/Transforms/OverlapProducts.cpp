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

/// The release of the slot that holds both operands, if `wait` is all that
/// stands between it and the product, and the loop uses the ring for nothing
/// else.
static RingReleaseOp findRelease(scf::ForOp loop, WgmmaOp product,
                                 WgmmaWaitOp wait) {
  auto slot = product.getLhs().getDefiningOp<RingWaitOp>();
  auto release = dyn_cast<RingReleaseOp>(wait->getNextNode());
  if (!slot || product.getRhs().getDefiningOp() != slot || !release ||
      slot->getBlock() != loop.getBody() || release.getRing() != slot.getRing())
    return nullptr;
  auto ring = slot.getRing().getDefiningOp<RingOp>();
  if (!ring || ring.getLeastSlots() < 2 ||
      llvm::count_if(ring->getUsers(),
                     llvm::IsaPred<RingWaitOp, RingReleaseOp>) != 2)
    return nullptr;
  return release;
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

static void overlap(WgmmaWaitOp wait) {
  auto loop = dyn_cast<scf::ForOp>(wait->getParentOp());
  auto product = wait.getAcc().getDefiningOp<WgmmaOp>();
  if (!loop || !product || wait.getPending() != 0 || !product->hasOneUse() ||
      !wait->hasOneUse())
    return;
  auto carried = dyn_cast<BlockArgument>(product.getAcc());
  if (!carried || carried.getOwner() != loop.getBody() ||
      !carried.hasOneUse() ||
      loop.getTiedLoopYieldedValue(carried)->get() != wait)
    return;
  // Products finish in order, so waiting for any other would end the overlap.
  bool isAlone = true;
  loop.walk([&](WgmmaOp other) { isAlone &= other == product; });
  RingReleaseOp release = findRelease(loop, product, wait);
  if (!isAlone || !release)
    return;

  wait.setPending(1);
  wait.getBuffersMutable().clear();
  ImplicitLocOpBuilder builder(release.getLoc(), release);
  releaseIf(builder, release.getRing(), arith::CmpIPredicate::ne,
            loop.getInductionVar(), loop.getLowerBound());

  builder.setInsertionPointAfter(loop);
  Value running = loop.getTiedLoopResult(carried);
  auto last = WgmmaWaitOp::create(builder, wait.getLoc(), running,
                                  /*pending=*/0, ValueRange());
  running.replaceAllUsesExcept(last, last);
  releaseIf(builder, release.getRing(),
            loop.getUnsignedCmp() ? arith::CmpIPredicate::ult
                                  : arith::CmpIPredicate::slt,
            loop.getLowerBound(), loop.getUpperBound());
  release.erase();
}

namespace {
struct OverlapProducts
    : tilegpu::impl::OverlapProductsPassBase<OverlapProducts> {
  void runOnOperation() override {
    SmallVector<WgmmaWaitOp> waits;
    getOperation().walk([&](WgmmaWaitOp wait) { waits.push_back(wait); });
    llvm::for_each(waits, overlap);
  }
};
} // namespace
