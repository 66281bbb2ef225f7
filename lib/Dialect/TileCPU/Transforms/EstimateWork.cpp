//===- EstimateWork.cpp - How much work a block is ------------------------===//

#include "Expressions.h"
#include "tile/Dialect/TileCPU/IR/Marks.h"
#include "tile/Dialect/TileCPU/IR/TileCPU.h"
#include "tile/Dialect/TileCPU/Transforms/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

namespace mlir::tile::cpu {
#define GEN_PASS_DEF_ESTIMATEWORKPASS
#include "tile/Dialect/TileCPU/Transforms/Passes.h.inc"
} // namespace mlir::tile::cpu

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::cpu;

static constexpr double kUnbounded = std::numeric_limits<double>::infinity();
/// A scalar instruction takes as long as one on this many lanes.
static constexpr double kScalarWork = 8;

static double estimate(Operation *op) {
  if (isa<scf::WhileOp, AtomicAccess>(op))
    return kUnbounded;
  double work = kScalarWork;
  auto widen = [&](TypeRange types) {
    for (Type type : types)
      if (auto tile = dyn_cast<RankedTensorType>(type))
        work = std::max<double>(work, tile.getNumElements());
  };
  widen(op->getOperandTypes());
  widen(op->getResultTypes());
  if (auto dot = dyn_cast<DotOp>(op))
    return work + double(dot.getLhs().getType().getNumElements()) *
                      double(dot.getType().getShape().back());
  if (!isa<KernelOp, RegionBranchOpInterface>(op))
    return work * double(getOwnCost(op));

  work = 0;
  for (Region &region : op->getRegions())
    for (Operation &nested : region.getOps())
      work += estimate(&nested);
  auto loop = dyn_cast<scf::ForOp>(op);
  if (!loop)
    return work;
  std::optional<int64_t> trips = getConstantIntValue(loop.getUpperBound());
  return trips ? work * double(std::max<int64_t>(*trips, 1)) : kUnbounded;
}

namespace {
struct EstimateWork : cpu::impl::EstimateWorkPassBase<EstimateWork> {
  void runOnOperation() override {
    Builder builder(&getContext());
    for (KernelOp kernel : getOperation().getOps<KernelOp>())
      if (double work = estimate(kernel); work <= INT32_MAX)
        kernel->setDiscardableAttr(kWorkAttrName,
                                   builder.getI64IntegerAttr(int64_t(work)));
  }
};
} // namespace
