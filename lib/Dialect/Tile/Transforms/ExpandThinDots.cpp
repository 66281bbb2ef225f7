//===- ExpandThinDots.cpp - Multiply a few vectors by a matrix ------------===//

#include "tile/Dialect/Tile/IR/Tile.h"
#include "tile/Dialect/Tile/Transforms/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

namespace mlir::tile {
#define GEN_PASS_DEF_EXPANDTHINDOTSPASS
#include "tile/Dialect/Tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

/// A shorter sum costs more to finish than its operands would to pack.
static constexpr int64_t kMinDepth = 256;

static SmallVector<int64_t> getLongAxes(Value tile) {
  ArrayRef<int64_t> shape = getTileShape(tile.getType());
  return llvm::filter_to_vector(llvm::seq<int64_t>(shape.size()),
                                [&](int64_t axis) { return shape[axis] > 1; });
}

static SmallVector<int64_t> getLongExtents(Value tile) {
  return llvm::filter_to_vector(getTileShape(tile.getType()),
                                [](int64_t extent) { return extent > 1; });
}

/// Whether `tile` comes from memory that is contiguous along its long `axis`.
static bool isLoadedAlong(Value tile, int64_t axis) {
  while (Operation *op = tile.getDefiningOp()) {
    if (auto load = dyn_cast<LoadOp>(op)) {
      auto view = load.getView().getDefiningOp<MakeViewOp>();
      return view && isConstantIntValue(view.getStrides()[axis], 1);
    }
    if (auto permute = dyn_cast<PermuteOp>(op)) {
      axis = permute.getOrder()[axis];
    } else if (auto reshape = dyn_cast<ReshapeOp>(op)) {
      if (getLongExtents(reshape.getSource()) != getLongExtents(tile))
        return false;
      SmallVector<int64_t> axes = getLongAxes(tile);
      axis = getLongAxes(
          reshape.getSource())[llvm::find(axes, axis) - axes.begin()];
    } else if (!isa<arith::ExtFOp, arith::TruncFOp>(op)) {
      return false;
    }
    tile = op->getOperand(0);
  }
  return false;
}

static Value transpose(ImplicitLocOpBuilder &builder, Value matrix) {
  auto type = cast<RankedTensorType>(matrix.getType());
  return builder.createOrFold<PermuteOp>(
      type.clone({type.getDimSize(1), type.getDimSize(0)}), matrix,
      ArrayRef<int64_t>{1, 0});
}

/// `matrix` times the transpose of `vectors`. All the uses of one of its rows
/// come together, while that is in the cache.
static Value multiplyRows(ImplicitLocOpBuilder &builder, Value matrix,
                          Value vectors, Type element) {
  ArrayRef<int64_t> shape = getTileShape(matrix.getType());
  auto type = RankedTensorType::get(
      {shape[0], getTileShape(vectors.getType())[0], shape[1]}, element);
  auto spread = [&](Value tile) {
    if (getElementTypeOrSelf(tile) != element)
      tile = arith::ExtFOp::create(
          builder, withElementType(tile.getType(), element), tile);
    return builder.createOrFold<BroadcastOp>(type, tile);
  };
  Value rows = spread(ReshapeOp::create(
      builder,
      cast<RankedTensorType>(matrix.getType()).clone({shape[0], 1, shape[1]}),
      matrix));
  Value products = arith::MulFOp::create(builder, rows, spread(vectors));

  auto sum = ReduceOp::create(
      builder, Type(type.clone(type.getShape().drop_back())), products,
      /*axis=*/2, builder.getArrayAttr(builder.getZeroAttr(element)));
  OpBuilder::InsertionGuard guard(builder);
  Block *body = builder.createBlock(&sum.getCombiner(), {}, {element, element},
                                    {sum.getLoc(), sum.getLoc()});
  YieldOp::create(builder,
                  Value(arith::AddFOp::create(builder, body->getArgument(0),
                                              body->getArgument(1))));
  return sum.getResult(0);
}

static void expand(DotOp dot, int64_t maxVectors) {
  Type element = dot.getType().getElementType();
  bool isMatrixOnLeft = dot.getM() > dot.getN();
  if (!(element.isF32() || element.isF64()) ||
      isStorageFloat(dot.getLhs().getType().getElementType()) ||
      std::min(dot.getM(), dot.getN()) > maxVectors || dot.getK() < kMinDepth ||
      !isLoadedAlong(dot.getLhs(), 1) || !isLoadedAlong(dot.getRhs(), 0))
    return;

  ImplicitLocOpBuilder builder(dot.getLoc(), dot);
  Value left = dot.getLhs(), right = transpose(builder, dot.getRhs());
  Value product =
      isMatrixOnLeft
          ? multiplyRows(builder, left, right, element)
          : transpose(builder, multiplyRows(builder, right, left, element));
  dot.replaceAllUsesWith(
      Value(arith::AddFOp::create(builder, dot.getAcc(), product)));
  dot.erase();
}

namespace {
struct ExpandThinDots : tile::impl::ExpandThinDotsPassBase<ExpandThinDots> {
  using Base::Base;

  void runOnOperation() override {
    getOperation().walk([&](DotOp dot) { expand(dot, maxVectors); });
  }
};
} // namespace
