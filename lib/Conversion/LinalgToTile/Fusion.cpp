//===- Fusion.cpp - Computing one tile of a tensor ------------------------===//

#include "Fusion.h"
#include "tile/Dialect/Tile/IR/Tile.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Interfaces/TilingInterface.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::from_linalg;

/// The elements in one step of a reduction that is no matrix product.
static constexpr int64_t kStepElements = 4096;

/// Moves `builder` before the loops that `offsets` do not depend on. A tile
/// made there is computed once, and is visible to all that can ask for it.
static void leaveLoops(OpBuilder &builder, ArrayRef<OpFoldResult> offsets) {
  while (auto loop = dyn_cast<scf::ForOp>(builder.getBlock()->getParentOp())) {
    if (llvm::any_of(offsets, [&](OpFoldResult offset) {
          auto value = dyn_cast<Value>(offset);
          return value && !loop.isDefinedOutsideOfLoop(value);
        }))
      return;
    builder.setInsertionPoint(loop);
  }
}

Value Fuser::getTile(Value tensor, ArrayRef<OpFoldResult> offsets,
                     ArrayRef<int64_t> shape) {
  Type element = getElementTypeOrSelf(tensor);
  Type type = getTileOrScalarType(shape, element);
  for (const KnownTile &entry : known)
    if (entry.tensor == tensor && entry.offsets == offsets &&
        entry.tile.getType() == type)
      return entry.tile;

  OpBuilder::InsertionGuard guard(builder);
  leaveLoops(builder, offsets);
  Operation *producer = tensor.getDefiningOp();
  Value tile;
  if (auto op = dyn_cast<linalg::LinalgOp>(producer)) {
    Location outer = builder.getLoc();
    builder.setLoc(op.getLoc());
    tile = computeResult(op, cast<OpResult>(tensor).getResultNumber(), offsets,
                         shape);
    builder.setLoc(outer);
  } else if (isa<UnrealizedConversionCastOp>(producer)) {
    tile = LoadOp::create(
        builder, type, producer->getOperand(0),
        getValueOrCreateConstantIndexOp(builder, builder.getLoc(), offsets),
        /*padding=*/nullptr);
  } else {
    // Any value will do for tensor.empty.
    SplatElementsAttr splat;
    TypedAttr number = matchPattern(tensor, m_Constant(&splat))
                           ? splat.getSplatValue<TypedAttr>()
                           : builder.getZeroAttr(element);
    tile =
        broadcastTo(builder, arith::ConstantOp::create(builder, number), shape);
  }
  known.push_back({tensor, SmallVector<OpFoldResult>(offsets), tile});
  return tile;
}

void Fuser::fetchOperands(Step &step, ArrayRef<OpFoldResult> offsets) {
  FailureOr<TilingResult> tiled =
      cast<TilingInterface>(*step.op).getTiledImplementation(
          builder, offsets,
          getAsIndexOpFoldResult(builder.getContext(), step.shape));
  for (auto [argument, operand, tile] :
       llvm::zip(step.op.getBlock()->getArguments(),
                 tiled->tiledOps.front()->getOperands(), step.operands)) {
    if (tile || argument.use_empty())
      continue;
    auto type = dyn_cast<RankedTensorType>(operand.getType());
    if (!type)
      tile = operand;
    else if (auto slice = operand.getDefiningOp<tensor::ExtractSliceOp>())
      tile =
          getTile(slice.getSource(), slice.getMixedOffsets(), type.getShape());
    else
      tile = getTile(
          operand,
          SmallVector<OpFoldResult>(type.getRank(), builder.getIndexAttr(0)),
          type.getShape());
  }
}

/// Sets the extents of `step` along the loops that reduce, whose `trips` may be
/// known.
static void chooseDepths(Step &step, ArrayRef<unsigned> reductions,
                         ArrayRef<OpFoldResult> trips, int64_t productDepth) {
  int64_t room = matchProduct(step.op, step.shape)
                     ? productDepth
                     : kStepElements / computeProduct(step.shape);
  for (unsigned loop : llvm::reverse(reductions)) {
    step.shape[loop] = std::max<int64_t>(
        std::min(room, getConstantIntValue(trips[loop]).value_or(room)), 1);
    room /= step.shape[loop];
  }
}

Value Fuser::computeResult(linalg::LinalgOp op, unsigned result,
                           ArrayRef<OpFoldResult> offsets,
                           ArrayRef<int64_t> shape) {
  SmallVector<OpFoldResult> starts, trips;
  (void)cast<TilingInterface>(*op).getIterationDomainTileFromResultTile(
      builder, result, offsets,
      getAsIndexOpFoldResult(builder.getContext(), shape), starts, trips);
  SmallVector<unsigned> reductions;
  op.getReductionDims(reductions);
  Step step = {op,
               {},
               SmallVector<Value>(trips.size()),
               SmallVector<Value>(op->getNumOperands())};
  for (auto [loop, size] : llvm::enumerate(trips))
    step.shape.push_back(
        llvm::is_contained(reductions, loop) ? 1 : *getConstantIntValue(size));
  if (reductions.empty()) {
    fetchOperands(step, starts);
    return computeStep(builder, step, result);
  }

  chooseDepths(step, reductions, trips, productDepth);
  Location loc = builder.getLoc();
  SmallVector<Value> zeros, bounds, depths;
  for (unsigned loop : reductions) {
    zeros.push_back(arith::ConstantIndexOp::create(builder, 0));
    bounds.push_back(
        getValueOrCreateConstantIndexOp(builder, loc, trips[loop]));
    depths.push_back(arith::ConstantIndexOp::create(builder, step.shape[loop]));
  }
  Value initial = getTile(op.getDpsInits().front(), offsets, shape);
  // The nest is built with `builder` itself.
  scf::LoopNest nest = scf::buildLoopNest(
      builder, loc, zeros, bounds, depths, initial,
      [&](OpBuilder &, Location, ValueRange counters, ValueRange running) {
        for (auto [loop, counter, bound] :
             llvm::zip_equal(reductions, counters, bounds)) {
          starts[loop] = counter;
          step.remaining[loop] = arith::SubIOp::create(builder, bound, counter);
        }
        step.operands.back() = running.front();
        fetchOperands(step, starts);
        return scf::ValueVector{computeStep(builder, step, result)};
      });
  return nest.results.front();
}
