//===- EstimateWork.cpp - How much work a block is ------------------------===//

#include "Expressions.h"
#include "Layout.h"
#include "PanelKeys.h"
#include "tile/Analysis/Families.h"
#include "tile/Dialect/TileCPU/Transforms/Passes.h"
#include "tile/Dialect/TileCPU/Utils/Emitter.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/IRMapping.h"

namespace mlir::tile::cpu {
#define GEN_PASS_DEF_ESTIMATEWORKPASS
#include "tile/Dialect/TileCPU/Transforms/Passes.h.inc"
} // namespace mlir::tile::cpu

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::cpu;

/// Work is counted no further, so that a product of two counts cannot overflow.
static constexpr int64_t kMuchWork = 1 << 30;
/// A scalar instruction takes as long as one on this many lanes.
static constexpr int64_t kScalarWork = 8;

static int64_t getOwnWork(Operation *op) {
  int64_t elements = kScalarWork;
  for (TypeRange types :
       {TypeRange(op->getOperandTypes()), TypeRange(op->getResultTypes())})
    for (Type type : types)
      if (auto tile = dyn_cast<RankedTensorType>(type))
        elements = std::max(elements, tile.getNumElements());
  if (auto dot = dyn_cast<DotOp>(op))
    return elements + dot.getLhs().getType().getNumElements() *
                          dot.getType().getShape().back();
  return elements * getOwnCost(op);
}

/// The trips of `loop`, computed at the top of its kernel; null if they cannot
/// be.
static Value hoistTripCount(Emitter &emitter, scf::ForOp loop) {
  Value trips = loop.getUpperBound();
  std::optional<SetVector<Operation *>> slice = getRepeatableSlice(trips);
  if (!isZeroInteger(loop.getLowerBound()) || !isOneInteger(loop.getStep()) ||
      !slice || !isLaunchInvariant(trips) ||
      llvm::any_of(*slice,
                   [](Operation *op) { return isTile(op->getResult(0)); }))
    return {};
  IRMapping mapping;
  for (Operation *op : *slice)
    emitter.clone(*op, mapping);
  return mapping.lookupOrDefault(trips);
}

/// The work in the regions of `scope`, or null if that is not known.
static Index estimate(Emitter &emitter, Operation *scope) {
  int64_t fixed = 0;
  Index work = emitter.index(0);
  for (Region &region : scope->getRegions())
    for (Operation &op : region.getOps()) {
      if (isa<scf::WhileOp, AtomicAccess>(op))
        return {};
      if (!isa<RegionBranchOpInterface>(op)) {
        fixed = std::min(fixed + getOwnWork(&op), kMuchWork);
        continue;
      }
      Index nested = estimate(emitter, &op);
      if (!nested)
        return {};
      work = work + nested;
    }
  work = (work + fixed).min(kMuchWork);
  auto loop = dyn_cast<scf::ForOp>(scope);
  if (!loop)
    return work;
  Value trips = hoistTripCount(emitter, loop);
  if (!trips)
    return {};
  return (emitter.toIndex(trips).max(0).min(kMuchWork) * work).min(kMuchWork);
}

namespace {
struct EstimateWork : cpu::impl::EstimateWorkPassBase<EstimateWork> {
  void runOnOperation() override {
    for (KernelOp kernel : getOperation().getOps<KernelOp>()) {
      if (isInFamily(kernel) || findBarrier(kernel))
        continue;
      // What is built is kept aside, so that it is not counted too.
      Block aside;
      Emitter emitter(kernel);
      emitter.setInsertionPointToEnd(&aside);
      Index work = estimate(emitter, kernel);
      if (!work)
        continue;
      WorkOp::create(emitter, work);
      kernel.front().getOperations().splice(kernel.front().begin(),
                                            aside.getOperations());
    }
  }
};
} // namespace
