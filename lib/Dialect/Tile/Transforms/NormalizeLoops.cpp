//===- NormalizeLoops.cpp - Signed index loops with positive steps --------===//

#include "tile/Dialect/Tile/IR/Tile.h"
#include "tile/Dialect/Tile/Transforms/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

namespace mlir::tile {
#define GEN_PASS_DEF_NORMALIZELOOPSPASS
#include "tile/Dialect/Tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;
using arith::CmpIPredicate;

/// Makes `loop` count in `index` values, which `ExtendOp` gives.
template <typename ExtendOp>
static void widenIndex(scf::ForOp loop) {
  ImplicitLocOpBuilder builder(loop.getLoc(), loop);
  Type wide = builder.getIndexType();
  for (OpOperand &control :
       loop->getOpOperands().take_front(loop.getNumControlOperands()))
    control.set(builder.createOrFold<ExtendOp>(wide, control.get()));

  Value index = loop.getInductionVar();
  Type narrow = index.getType();
  index.setType(wide);
  builder.setInsertionPointToStart(loop.getBody());
  auto narrowed = arith::IndexCastOp::create(builder, narrow, index);
  index.replaceAllUsesExcept(narrowed, narrowed);
  // Offsets stay plain functions of the index, for the back ends to analyse.
  for (Operation *user : llvm::make_early_inc_range(narrowed->getUsers()))
    if (isa<ExtendOp>(user)) {
      user->getResult(0).replaceAllUsesWith(index);
      user->erase();
    }
}

/// Makes an unsigned loop over all 64 bits count its trips instead.
static void countTrips(scf::ForOp loop) {
  ImplicitLocOpBuilder builder(loop.getLoc(), loop);
  Value first = loop.getLowerBound(), end = loop.getUpperBound();
  Value step = loop.getStep();
  Value zero = arith::ConstantIndexOp::create(builder, 0);
  Value one = arith::ConstantIndexOp::create(builder, 1);
  Value runs = arith::AndIOp::create(
      builder, arith::CmpIOp::create(builder, CmpIPredicate::ult, first, end),
      arith::CmpIOp::create(builder, CmpIPredicate::ne, step, zero));
  Value trips = arith::CeilDivUIOp::create(
      builder, arith::SubIOp::create(builder, end, first),
      arith::MaxUIOp::create(builder, step, one));
  loop.setLowerBound(zero);
  loop.setUpperBound(arith::SelectOp::create(builder, runs, trips, zero));
  loop.setStep(one);

  Value trip = loop.getInductionVar();
  builder.setInsertionPointToStart(loop.getBody());
  auto distance = arith::MulIOp::create(builder, trip, step);
  trip.replaceAllUsesExcept(arith::AddIOp::create(builder, first, distance),
                            distance);
}

/// Whether `value` is in [1, 2^31], so that the product of two is positive.
static bool isSmallAndPositive(Value value) {
  std::optional<int64_t> constant = getConstantIntValue(value);
  return constant ? *constant > 0 && llvm::isInt<32>(*constant)
                  : value.getDefiningOp<NumBlocksOp>() != nullptr;
}

static bool isPositive(Value step) {
  if (auto product = step.getDefiningOp<arith::MulIOp>())
    return llvm::all_of(product->getOperands(), isSmallAndPositive);
  if (auto promise = step.getDefiningOp<AssumeOp>())
    return promise.getLowerBound() > 0;
  return isSmallAndPositive(step) || getConstantIntValue(step).value_or(0) > 0;
}

/// Skips `loop` unless its step is positive. A branch, unlike a `select` of the
/// bound or the step, hides neither from analyses.
static void guardStep(scf::ForOp loop) {
  ImplicitLocOpBuilder builder(loop.getLoc(), loop);
  Value advances =
      arith::CmpIOp::create(builder, CmpIPredicate::sgt, loop.getStep(),
                            arith::ConstantIndexOp::create(builder, 0));
  auto branch = scf::IfOp::create(builder, loop.getResultTypes(), advances,
                                  /*addThenBlock=*/true, /*addElseBlock=*/true);
  loop.replaceAllUsesWith(branch.getResults());
  builder.setInsertionPointToEnd(branch.thenBlock());
  loop->moveBefore(scf::YieldOp::create(builder, loop.getResults()));
  builder.setInsertionPointToEnd(branch.elseBlock());
  scf::YieldOp::create(builder, loop.getInitArgs());
}

static void normalize(scf::ForOp loop) {
  Type type = loop.getInductionVar().getType();
  bool isUnsigned = loop.getUnsignedCmp();
  loop.setUnsignedCmp(false);
  if (!type.isIndex())
    (isUnsigned ? widenIndex<arith::IndexCastUIOp>
                : widenIndex<arith::IndexCastOp>)(loop);
  if (isUnsigned && (type.isIndex() || type.isInteger(64)))
    countTrips(loop);
  if (!isPositive(loop.getStep()))
    guardStep(loop);
}

namespace {
struct NormalizeLoops : tile::impl::NormalizeLoopsPassBase<NormalizeLoops> {
  void runOnOperation() override { getOperation().walk(normalize); }
};
} // namespace
