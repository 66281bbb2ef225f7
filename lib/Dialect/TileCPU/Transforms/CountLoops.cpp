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

static void countTrips(scf::ForOp loop) {
  Emitter emitter(loop);
  bool isUnsigned = loop.getUnsignedCmp();
  auto widen = [&](Value bound) {
    if (!isUnsigned || bound.getType().isIndex())
      return emitter.toIndex(bound);
    return emitter.index(emitter.createOrFold<arith::IndexCastUIOp>(
        emitter.getIndexType(), bound));
  };
  Index begin = widen(loop.getLowerBound()), end = widen(loop.getUpperBound());
  Index step = widen(loop.getStep());
  Value runs = isUnsigned ? begin.isBelow(end) : begin.isLess(end);

  // The span may pass 2^63, and the division takes it as unsigned.
  loop.setUpperBound(emitter.select(runs, (end - begin - 1) / step + 1, 0));
  loop.setLowerBound(emitter.index(0));
  loop.setStep(emitter.index(1));
  loop.setUnsignedCmp(false);

  Value counter = loop.getInductionVar();
  Type type = counter.getType();
  auto uses = llvm::to_vector(llvm::make_pointer_range(counter.getUses()));
  counter.setType(emitter.getIndexType());
  emitter.setInsertionPointToStart(loop.getBody());
  Value original = emitter.resize(emitter.index(counter) * step + begin, type);
  for (OpOperand *use : uses)
    use->set(original);
}

namespace {
struct CountLoops : cpu::impl::CountLoopsPassBase<CountLoops> {
  void runOnOperation() override { getOperation().walk(countTrips); }
};
} // namespace
