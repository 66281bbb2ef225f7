//===- Payloads.cpp - A linalg operation's body, on tiles -----------------===//

#include "Payloads.h"
#include "tile/Dialect/Tile/IR/Tile.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::from_linalg;

/// For each axis of a tile, the loop that it lies along, or `kNoLoop`.
using Loops = SmallVector<int64_t>;
static constexpr int64_t kNoLoop = -1;

static Loops getLoops(linalg::LinalgOp op, unsigned operand) {
  return llvm::map_to_vector(
      op.getMatchingIndexingMap(&op->getOpOperand(operand)).getResults(),
      [](AffineExpr index) -> int64_t {
        auto loop = dyn_cast<AffineDimExpr>(index);
        return loop ? int64_t(loop.getPosition()) : kNoLoop;
      });
}

static Type withShape(Value value, ArrayRef<int64_t> shape) {
  return getTileOrScalarType(shape, getElementTypeOrSelf(value));
}

Value from_linalg::broadcastTo(ImplicitLocOpBuilder &builder, Value value,
                               ArrayRef<int64_t> shape) {
  return shape.empty() ? value
                       : builder.createOrFold<BroadcastOp>(
                             withShape(value, shape), value);
}

static Value reshape(ImplicitLocOpBuilder &builder, Value value,
                     ArrayRef<int64_t> shape) {
  return getTileShape(value.getType()) == shape
             ? value
             : builder.createOrFold<ReshapeOp>(withShape(value, shape), value);
}

/// Turns a tile along the loops `from` into one along the loops `to`. An axis
/// that only one of them has holds one element.
static Value rearrange(ImplicitLocOpBuilder &builder, Value tile,
                       ArrayRef<int64_t> from, ArrayRef<int64_t> to) {
  SmallVector<int64_t> kept, keptShape;
  for (auto [loop, extent] :
       llvm::zip_equal(from, getTileShape(tile.getType()))) {
    if (extent == 1)
      continue;
    kept.push_back(loop);
    keptShape.push_back(extent);
  }
  SmallVector<int64_t> order, shape;
  for (int64_t loop : to) {
    const int64_t *found = llvm::find(kept, loop);
    if (found != kept.end())
      order.push_back(found - kept.begin());
    shape.push_back(found == kept.end() ? 1 : keptShape[order.back()]);
  }
  if (!isIdentityPermutation(order))
    tile = builder.createOrFold<PermuteOp>(
        withShape(tile, applyPermutation(keptShape, order)),
        reshape(builder, tile, keptShape), order);
  return reshape(builder, tile, shape);
}

/// Puts `neutral` where `tile` lies past the end of a loop that reduces.
static Value mask(ImplicitLocOpBuilder &builder, const Step &step, Value tile,
                  ArrayRef<int64_t> loops, TypedAttr neutral) {
  ArrayRef<int64_t> shape = getTileShape(tile.getType());
  Type i32 = builder.getI32Type();
  for (auto [loop, extent] : llvm::zip_equal(loops, shape)) {
    if (!step.remaining[loop] || extent == 1)
      continue;
    Value count =
        arith::MinSIOp::create(builder, step.remaining[loop],
                               arith::ConstantIndexOp::create(builder, extent));
    Value isInside = arith::CmpIOp::create(
        builder, arith::CmpIPredicate::slt,
        IotaOp::create(builder, getTileOrScalarType(extent, i32)),
        broadcastTo(builder, arith::IndexCastOp::create(builder, i32, count),
                    extent));
    tile = arith::SelectOp::create(
        builder,
        broadcastTo(builder, rearrange(builder, isInside, loop, loops), shape),
        tile,
        broadcastTo(builder, arith::ConstantOp::create(builder, neutral),
                    shape));
  }
  return tile;
}

std::optional<Product> from_linalg::matchProduct(linalg::LinalgOp op,
                                                 ArrayRef<int64_t> shape) {
  std::optional<Product> product = matchProduct(op);
  if (product)
    for (auto [loop, extent] : llvm::enumerate(shape))
      if (extent != 1 && loop != product->m && loop != product->n &&
          loop != product->k)
        return std::nullopt;
  return product;
}

static bool isPaddedWithZeros(Value tile) {
  while (isa_and_present<PermuteOp, ReshapeOp>(tile.getDefiningOp()))
    tile = tile.getDefiningOp()->getOperand(0);
  return tile.getDefiningOp<LoadOp>();
}

static Value multiply(ImplicitLocOpBuilder &builder, const Step &step,
                      Product product) {
  auto getMatrix = [&](unsigned operand, const Loops &loops) {
    Value matrix = rearrange(builder, step.operands[operand],
                             getLoops(step.op, operand), loops);
    if (isPaddedWithZeros(matrix))
      return matrix;
    return mask(builder, step, matrix, loops,
                builder.getZeroAttr(getElementTypeOrSelf(matrix)));
  };
  Value left = getMatrix(0, {product.m, product.k}),
        right = getMatrix(1, {product.k, product.n});
  Loops loops = {product.m, product.n};
  Value sum = DotOp::create(builder, left, right, getMatrix(2, loops));
  return rearrange(builder, sum, loops, getLoops(step.op, 2));
}

/// A copy of the elementwise `op` for `operands` of any one shape.
static Operation *applyTo(OpBuilder &builder, Operation *op,
                          ValueRange operands) {
  auto types = llvm::map_to_vector(op->getResultTypes(), [&](Type type) {
    return withElementType(operands.front().getType(), type);
  });
  Operation *copy = builder.clone(*op);
  copy->setOperands(operands);
  for (auto [result, type] : llvm::zip_equal(copy->getResults(), types))
    result.setType(type);
  return copy;
}

/// The tile of `value`, a scalar of the body, over the whole step.
static Value evaluateBody(ImplicitLocOpBuilder &builder, const Step &step,
                          Value value, Operation *skipped = nullptr) {
  linalg::LinalgOp op = step.op;
  Loops all = llvm::to_vector(llvm::seq<int64_t>(step.shape.size()));
  IRMapping tiles;
  for (auto [number, argument] : llvm::enumerate(op.getBlock()->getArguments()))
    if (Value tile = step.operands[number];
        tile && !(skipped && op.isDpsInit(&op->getOpOperand(number))))
      tiles.map(argument, rearrange(builder, tile, getLoops(op, number), all));
  auto getTile = [&](Value scalar) {
    return broadcastTo(builder, tiles.lookupOrDefault(scalar), step.shape);
  };
  for (Operation &inner : op.getBlock()->without_terminator()) {
    if (isa<arith::ConstantOp>(inner))
      builder.clone(inner, tiles);
    else if (&inner != skipped)
      tiles.map(inner.getResults(),
                applyTo(builder, &inner,
                        llvm::map_to_vector(inner.getOperands(), getTile))
                    ->getResults());
  }
  return getTile(value);
}

/// The combiner meets neutral elements, and terms in another order, of which
/// its flags promise nothing.
static Value combine(OpBuilder &builder, Operation *combiner, ValueRange pair) {
  return builder
      .create(combiner->getLoc(), combiner->getName().getIdentifier(), pair,
              pair.front().getType())
      ->getResult(0);
}

static Value reduce(ImplicitLocOpBuilder &builder, Value tile, unsigned axis,
                    Operation *combiner, TypedAttr neutral) {
  SmallVector<int64_t> shape(getTileShape(tile.getType()));
  shape.erase(shape.begin() + axis);
  auto op = ReduceOp::create(builder, withShape(tile, shape), tile, axis,
                             builder.getArrayAttr(neutral));
  OpBuilder::InsertionGuard guard(builder);
  Block *body =
      builder.createBlock(&op.getCombiner(), {}, combiner->getOperandTypes(),
                          {op.getLoc(), op.getLoc()});
  YieldOp::create(builder, combine(builder, combiner, body->getArguments()));
  return op.getResult(0);
}

Value from_linalg::computeStep(ImplicitLocOpBuilder &builder, const Step &step,
                               unsigned result) {
  linalg::LinalgOp op = step.op;
  if (std::optional<Product> product = matchProduct(op, step.shape))
    return multiply(builder, step, *product);
  Loops loops = llvm::to_vector(llvm::seq<int64_t>(step.shape.size()));
  unsigned init = op.getNumDpsInputs() + result;
  if (op.getNumReductionLoops() == 0) {
    Value tile = evaluateBody(
        builder, step, op.getBlock()->getTerminator()->getOperand(result));
    return rearrange(builder, tile, loops, getLoops(op, init));
  }

  Operation *combiner = findCombiner(op);
  TypedAttr neutral = *arith::getNeutralElement(combiner);
  Value term = combiner->getOperand(combiner->getOperand(0) ==
                                    op.getRegionOutputArgs().front());
  Value tile = mask(builder, step, evaluateBody(builder, step, term, combiner),
                    loops, neutral);
  for (size_t loop : llvm::reverse(llvm::seq(loops.size()))) {
    if (!step.remaining[loop])
      continue;
    tile = reduce(builder, tile, loop, combiner, neutral);
    loops.erase(loops.begin() + loop);
  }
  return combine(builder, combiner,
                 {step.operands[init],
                  rearrange(builder, tile, loops, getLoops(op, init))});
}
