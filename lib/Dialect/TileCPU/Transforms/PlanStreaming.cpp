//===- PlanStreaming.cpp - Choose the stores that pass the caches by ------===//

#include "Machine.h"
#include "tile/Analysis/Families.h"
#include "tile/Analysis/Provenance.h"
#include "tile/Dialect/TileCPU/IR/Marks.h"
#include "tile/Dialect/TileCPU/IR/TileCPU.h"
#include "tile/Dialect/TileCPU/Transforms/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

namespace mlir::tile::cpu {
#define GEN_PASS_DEF_PLANSTREAMINGPASS
#include "tile/Dialect/TileCPU/Transforms/Passes.h.inc"
} // namespace mlir::tile::cpu

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::cpu;

/// The views that `kernel` stores to, and whose memory nothing reads before the
/// launch ends.
static SetVector<MakeViewOp> findOutputs(KernelOp kernel) {
  SetVector<MakeViewOp> views;
  SetVector<Value> read;
  bool isWatched = isInFamily(kernel);
  kernel.walk([&](Operation *op) {
    isWatched |= isa<AtomicAccess>(op) || isBarrier(op);
    if (isa<LoadOp, GatherOp>(op))
      read.insert_range(getRootArguments(op->getOperand(0)));
    if (auto store = dyn_cast<StoreOp>(op))
      if (auto view = store.getView().getDefiningOp<MakeViewOp>())
        views.insert(view);
  });
  views.remove_if([&](MakeViewOp view) {
    return isWatched || llvm::any_of(read, [&](Value source) {
             return mayAlias(source, view);
           });
  });
  return views;
}

namespace {
struct PlanStreaming : cpu::impl::PlanStreamingPassBase<PlanStreaming> {
  using Base::Base;

  void runOnOperation() override {
    if (!Machine(features).hasStreamingStores)
      return markAllAnalysesPreserved();
    Attribute bytes = Builder(&getContext()).getI64IntegerAttr(streamBytes);
    for (KernelOp kernel : getOperation().getOps<KernelOp>())
      for (MakeViewOp view : findOutputs(kernel))
        view->setDiscardableAttr(kStreamBytesAttrName, bytes);
  }
};
} // namespace
