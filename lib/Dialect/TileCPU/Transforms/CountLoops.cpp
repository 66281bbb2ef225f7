//===- CountLoops.cpp - Make loops count their trips from zero ------------===//

#include "tile/Dialect/TileCPU/Transforms/Passes.h"
#include "tile/Dialect/TileCPU/Utils/Emitter.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

namespace mlir::tile::cpu {
#define GEN_PASS_DEF_COUNTLOOPSPASS
#include "tile/Dialect/TileCPU/Transforms/Passes.h.inc"
} // namespace mlir::tile::cpu

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::cpu;

static WalkResult countTrips(scf::ForOp loop) {
  Value counter = loop.getInductionVar();
  if (!counter.getType().isIndex() || loop.getUnsignedCmp())
    return loop.emitOpError("needs tile-normalize-loops to run first");
  Emitter emitter(loop);
  Index begin = emitter.index(loop.getLowerBound());
  Index end = emitter.index(loop.getUpperBound());
  Index step = emitter.index(loop.getStep());

  // The span may pass 2^63, and the division takes it as unsigned.
  Index trips = (end - begin - 1) / step + 1;
  loop.setUpperBound(emitter.select(begin.isLess(end), trips, 0));
  loop.setLowerBound(emitter.index(0));
  loop.setStep(emitter.index(1));

  auto uses = llvm::to_vector(llvm::make_pointer_range(counter.getUses()));
  emitter.setInsertionPointToStart(loop.getBody());
  Value original = emitter.index(counter) * step + begin;
  for (OpOperand *use : uses)
    use->set(original);
  return WalkResult::advance();
}

namespace {
struct CountLoops : cpu::impl::CountLoopsPassBase<CountLoops> {
  void runOnOperation() override {
    if (getOperation().walk(countTrips).wasInterrupted())
      signalPassFailure();
  }
};
} // namespace
