//===- MemoryOps.cpp - Views, pointers and their accesses -----------------===//

#include "Verification.h"
#include "tile/Dialect/Tile/IR/Tile.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/PatternMatch.h"

using namespace mlir;
using namespace mlir::tile;

//===----------------------------------------------------------------------===//
// Views
//===----------------------------------------------------------------------===//

LogicalResult MakeViewOp::verify() {
  // make_view C1
  int64_t rank = getType().getRank();
  if (std::ssize(getExtents()) != rank || std::ssize(getStrides()) != rank)
    return emitOpError("expected ")
           << rank << " extents and " << rank << " strides for " << getType()
           << ", got " << getExtents().size() << " and " << getStrides().size();
  return success();
}

/// Whether `values` are what `AxisOp` gives for each axis of `view`, in order.
template <typename AxisOp>
static bool areAxesOf(Value view, ValueRange values) {
  return llvm::all_of(llvm::enumerate(values), [&](auto entry) {
    auto op = entry.value().template getDefiningOp<AxisOp>();
    return op && op.getView() == view &&
           std::cmp_equal(op.getAxis(), entry.index());
  });
}

OpFoldResult MakeViewOp::fold(FoldAdaptor) {
  auto base = getBase().getDefiningOp<BaseOp>();
  if (base && base.getView().getType() == getType() &&
      areAxesOf<ExtentOp>(base.getView(), getExtents()) &&
      areAxesOf<StrideOp>(base.getView(), getStrides()))
    return base.getView();
  return {};
}

OpFoldResult BaseOp::fold(FoldAdaptor) {
  auto made = getView().getDefiningOp<MakeViewOp>();
  return made ? made.getBase() : OpFoldResult();
}

LogicalResult ExtentOp::verify() {
  // extent C1
  return verifyAxis(*this, getAxis(), getView().getType().getRank());
}

OpFoldResult ExtentOp::fold(FoldAdaptor) {
  int64_t fixed = getView().getType().getShape()[getAxis()];
  if (ShapedType::isStatic(fixed))
    return IntegerAttr::get(getType(), fixed);
  auto made = getView().getDefiningOp<MakeViewOp>();
  return made ? made.getExtents()[getAxis()] : OpFoldResult();
}

LogicalResult StrideOp::verify() {
  // stride C1
  return verifyAxis(*this, getAxis(), getView().getType().getRank());
}

OpFoldResult StrideOp::fold(FoldAdaptor) {
  auto made = getView().getDefiningOp<MakeViewOp>();
  return made ? made.getStrides()[getAxis()] : OpFoldResult();
}

//===----------------------------------------------------------------------===//
// LoadOp and StoreOp
//===----------------------------------------------------------------------===//

static LogicalResult verifyViewAccess(Operation *op, ViewType view,
                                      int64_t numOffsets, Type tile) {
  // load C1, store C1
  if (numOffsets != view.getRank())
    return op->emitOpError("expected ") << view.getRank() << " offsets into "
                                        << view << ", got " << numOffsets;
  // load C2, store C2
  if (std::ssize(getTileShape(tile)) != view.getRank())
    return op->emitOpError("expected a tile of rank ")
           << view.getRank() << " to match the view, got " << tile;
  // load C3, store C3
  if (getElementTypeOrSelf(tile) != view.getElementType())
    return op->emitOpError("expected elements of ")
           << view.getElementType() << " to match the view, got "
           << getElementTypeOrSelf(tile);
  return success();
}

/// Whether a `tile` at `offsets` is known to share no element with `view`.
static bool missesView(ViewType view, ValueRange offsets, Type tile) {
  for (auto [extent, offset, length] :
       llvm::zip(view.getShape(), offsets, getTileShape(tile))) {
    std::optional<int64_t> start = getConstantIntValue(offset);
    if (extent == 0 || (start && *start <= -length) ||
        (start && ShapedType::isStatic(extent) && *start >= extent))
      return true;
  }
  return false;
}

LogicalResult LoadOp::verify() {
  // load C4
  if (getPadding() && getUndefinedPadding())
    return emitOpError("expected no padding beside undefined_padding");
  return verifyViewAccess(*this, getView().getType(), getOffsets().size(),
                          getType());
}

OpFoldResult LoadOp::fold(FoldAdaptor) {
  if (!getPadding() || !(matchPattern(getPadding(), m_Zero()) ||
                         matchPattern(getPadding(), m_PosZeroFloat())))
    return {};
  getPaddingMutable().clear();
  return getResult();
}

LogicalResult LoadOp::canonicalize(LoadOp op, PatternRewriter &rewriter) {
  if (!missesView(op.getView().getType(), op.getOffsets(), op.getType()))
    return failure();
  if (Value padding = op.getPadding())
    rewriter.replaceOpWithNewOp<BroadcastOp>(op, op.getType(), padding);
  else
    rewriter.replaceOpWithNewOp<arith::ConstantOp>(
        op, rewriter.getZeroAttr(op.getType()));
  return success();
}

LogicalResult StoreOp::verify() {
  return verifyViewAccess(*this, getView().getType(), getOffsets().size(),
                          getValue().getType());
}

LogicalResult StoreOp::canonicalize(StoreOp op, PatternRewriter &rewriter) {
  if (!missesView(op.getView().getType(), op.getOffsets(),
                  op.getValue().getType()))
    return failure();
  rewriter.eraseOp(op);
  return success();
}

//===----------------------------------------------------------------------===//
// Pointers
//===----------------------------------------------------------------------===//

LogicalResult OffsetOp::verify() {
  // offset C1
  Type distances = getDistances().getType();
  if (getTileShape(distances) != getTileShape(getType()))
    return emitOpError("expected distances in the shape of ")
           << getType() << ", got " << distances;
  // offset C2
  if (getElementTypeOrSelf(distances).isInteger(1))
    return emitOpError("expected distances of 8 bits or more, got i1");
  return success();
}

OpFoldResult OffsetOp::fold(FoldAdaptor) {
  return matchPattern(getDistances(), m_Zero()) ? getPointers()
                                                : OpFoldResult();
}

LogicalResult GatherOp::verify() {
  // gather C3
  if (getFallback() && !getMask())
    return emitOpError("expected a mask beside the fallback");
  return success();
}

OpFoldResult GatherOp::fold(FoldAdaptor) {
  if (!getMask())
    return {};
  if (matchPattern(getMask(), m_Zero()))
    return getFallback() ? OpFoldResult(getFallback())
                         : Builder(getContext()).getZeroAttr(getType());
  if (!matchPattern(getMask(), m_One()))
    return {};
  getFallbackMutable().clear();
  getMaskMutable().clear();
  return getResult();
}

LogicalResult ScatterOp::canonicalize(ScatterOp op, PatternRewriter &rewriter) {
  if (!op.getMask())
    return failure();
  if (matchPattern(op.getMask(), m_Zero())) {
    rewriter.eraseOp(op);
    return success();
  }
  if (!matchPattern(op.getMask(), m_One()))
    return failure();
  rewriter.modifyOpInPlace(op, [&] { op.getMaskMutable().clear(); });
  return success();
}
