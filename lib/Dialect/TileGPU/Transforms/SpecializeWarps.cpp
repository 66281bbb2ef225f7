//===- SpecializeWarps.cpp - Give the filling of rings to its own warp ----===//

#include "ProducerSlice.h"
#include "tile/Dialect/TileGPU/Transforms/Passes.h"
#include "tile/Dialect/TileGPU/Utils/Architecture.h"

namespace mlir::tile::tilegpu {
#define GEN_PASS_DEF_SPECIALIZEWARPSPASS
#include "tile/Dialect/TileGPU/Transforms/Passes.h.inc"
} // namespace mlir::tile::tilegpu

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::tilegpu;

namespace {
struct Budget {
  int64_t producerWarps = 1;
  std::optional<int64_t> producerRegisters, consumerRegisters;
};
} // namespace

static Budget shareRegisters(int64_t consumerWarps, bool usesCpAsync,
                             bool holdsOperands) {
  // Only whole warpgroups can hand registers over, and one has all it can use.
  int64_t groups = consumerWarps / kWarpgroupWarps;
  if (groups < 2 || consumerWarps % kWarpgroupWarps != 0)
    return {usesCpAsync ? kWarpgroupWarps : 1, {}, {}};
  constexpr int64_t kGranule = 8;
  // Consumers that hold operands need every register, even if the producer
  // spills.
  int64_t leastForProducer = usesCpAsync ? 56 : holdsOperands ? 24 : 32;
  int64_t total =
      (groups + 1) * getRegistersAtLaunch(consumerWarps + kWarpgroupWarps);
  int64_t consumer =
      llvm::alignDown((total - leastForProducer) / groups, kGranule);
  return {kWarpgroupWarps, total - groups * consumer, consumer};
}

namespace {
struct SpecializeWarps
    : tilegpu::impl::SpecializeWarpsPassBase<SpecializeWarps> {
  using Base::Base;

  void runOnOperation() override {
    KernelOp kernel = getOperation();
    FailureOr<Architecture> architecture =
        Architecture::lookup(arch, kernel.getLoc());
    if (failed(architecture))
      return signalPassFailure();
    int64_t warps = getTeam(kernel).warps;
    // Before Hopper, a producer would keep as many registers as a consumer.
    if (!architecture->hasHopperInstructions || warps == 0 ||
        warps + kWarpgroupWarps > kMaxWarps || !kernel.getOps<RoleOp>().empty())
      return;
    ProducerSlice slice;
    SmallVector<RingFillOp> fills;
    WalkResult walked = kernel.walk([&](RingFillOp fill) -> WalkResult {
      fills.push_back(fill);
      return slice.add(fill);
    });
    if (fills.empty() || walked.wasInterrupted())
      return;

    Block &body = kernel.front();
    auto rings = llvm::to_vector(kernel.getOps<RingOp>());
    for (RingOp ring : llvm::reverse(rings))
      if (ring != &body.front())
        ring->moveBefore(&body.front());
    Block::iterator first = llvm::find_if_not(body, llvm::IsaPred<RingOp>);

    bool usesCpAsync =
        llvm::any_of(rings, [](RingOp ring) { return ring.getCpAsync(); });
    Budget budget = shareRegisters(warps, usesCpAsync, holdsAnyOperand(kernel));
    auto builder = OpBuilder::atBlockTerminator(&body);
    auto consumer = RoleOp::create(builder, kernel.getLoc(), warps,
                                   budget.consumerRegisters, /*single=*/false);
    auto producer =
        RoleOp::create(builder, kernel.getLoc(), budget.producerWarps,
                       budget.producerRegisters, /*single=*/!usesCpAsync);
    builder.setInsertionPointToStart(producer.getBody());
    IRMapping mapping;
    slice.clone({first, consumer->getIterator()}, builder, mapping);

    consumer.getBody()->getOperations().splice(consumer.getBody()->end(),
                                               body.getOperations(), first,
                                               consumer->getIterator());
    for (RingFillOp fill : fills)
      fill.erase();
    kernel->removeDiscardableAttr(WarpsAttr(&getContext()).getName());
  }
};
} // namespace
