//===- IndexRepairs.cpp - Head off faulty rewrites of index arithmetic ----===//
//
// A few of arith's canonicalizations are wrong for `index`. These outrank them,
// and restate the operation in `i64`, where they are right.
//
//===----------------------------------------------------------------------===//

#include "tile/Dialect/Tile/IR/Tile.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/PatternMatch.h"

using namespace mlir;
using namespace mlir::tile;

/// Upstream's patterns have a benefit of one for each operation they match.
static constexpr unsigned kAheadOfUpstream = 16;

template <typename CastOp>
static Value castToI64(OpBuilder &builder, Location loc, Value indices) {
  Type wide = builder.getI64Type();
  if (auto shaped = dyn_cast<ShapedType>(indices.getType()))
    wide = shaped.clone(wide);
  return CastOp::create(builder, loc, wide, indices);
}

namespace {
/// Upstream folds a cast from `index` and back to nothing, even through a type
/// that drops bits.
template <typename CastOp>
struct KeepIndexTruncation : OpRewritePattern<CastOp> {
  using OpRewritePattern<CastOp>::OpRewritePattern;

  LogicalResult matchAndRewrite(CastOp back,
                                PatternRewriter &rewriter) const override {
    auto out = back.getIn().template getDefiningOp<CastOp>();
    auto narrow = dyn_cast<IntegerType>(getElementTypeOrSelf(back.getIn()));
    if (!out || !narrow || narrow.getWidth() >= 64 ||
        isa<BaseMemRefType>(out.getType()))
      return failure();
    rewriter.setInsertionPoint(out);
    rewriter.replaceOpWithNewOp<arith::TruncIOp>(
        out, out.getType(),
        castToI64<CastOp>(rewriter, out.getLoc(), out.getIn()));
    return success();
  }
};

/// Upstream turns a product with 1 into an `arith.extsi`, which cannot give an
/// `index`.
struct MultiplyIndicesAsI64 : OpRewritePattern<arith::MulSIExtendedOp> {
  using OpRewritePattern::OpRewritePattern;

  LogicalResult matchAndRewrite(arith::MulSIExtendedOp op,
                                PatternRewriter &rewriter) const override {
    Type type = op.getLhs().getType();
    if (!getElementTypeOrSelf(type).isIndex())
      return failure();
    Location loc = op.getLoc();
    Value lhs = castToI64<arith::IndexCastOp>(rewriter, loc, op.getLhs());
    Value rhs = castToI64<arith::IndexCastOp>(rewriter, loc, op.getRhs());
    auto product = arith::MulSIExtendedOp::create(rewriter, loc, lhs, rhs);
    SmallVector<Value> halves;
    for (Value half : product.getResults())
      halves.push_back(arith::IndexCastOp::create(rewriter, loc, type, half));
    rewriter.replaceOp(op, halves);
    return success();
  }
};
} // namespace

void TileDialect::getCanonicalizationPatterns(
    RewritePatternSet &patterns) const {
  patterns.add<KeepIndexTruncation<arith::IndexCastOp>,
               KeepIndexTruncation<arith::IndexCastUIOp>, MultiplyIndicesAsI64>(
      getContext(), kAheadOfUpstream);
}
