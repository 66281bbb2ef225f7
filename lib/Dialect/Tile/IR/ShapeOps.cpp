//===- ShapeOps.cpp - Making and rearranging tiles ------------------------===//

#include "Verification.h"
#include "tile/Dialect/Tile/IR/Tile.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/Builders.h"

using namespace mlir;
using namespace mlir::tile;

/// Rearranging a constant whose elements are all alike gives another.
static OpFoldResult foldUniformConstant(Attribute source, Type resultType) {
  if (auto splat = dyn_cast_if_present<SplatElementsAttr>(source))
    source = splat.getSplatValue<Attribute>();
  if (!isa_and_present<IntegerAttr, FloatAttr>(source))
    return {};
  if (auto tile = dyn_cast<RankedTensorType>(resultType))
    return DenseElementsAttr::get(tile, source);
  return source;
}

/// The folds of an operation for which doing it twice is doing it once.
template <typename OpT>
static OpFoldResult foldTransitive(OpT op, Attribute source) {
  if (op.getSource().getType() == op.getType())
    return op.getSource();
  if (auto producer = op.getSource().template getDefiningOp<OpT>()) {
    op.getSourceMutable().assign(producer.getSource());
    return op.getResult();
  }
  return foldUniformConstant(source, op.getType());
}

//===----------------------------------------------------------------------===//
// IotaOp
//===----------------------------------------------------------------------===//

LogicalResult IotaOp::verify() {
  // iota C1
  if (getType().getRank() != 1)
    return emitOpError("expected a tile of rank 1, got ") << getType();
  // iota C2
  Type element = getType().getElementType();
  int64_t last = getType().getNumElements() - 1;
  if (!element.isIndex() &&
      !llvm::isIntN(element.getIntOrFloatBitWidth(), last))
    return emitOpError("expected the last value to fit in ")
           << element << ", got " << last;
  return success();
}

OpFoldResult IotaOp::fold(FoldAdaptor) {
  if (getType().getNumElements() != 1)
    return {};
  return Builder(getContext()).getZeroAttr(getType());
}

//===----------------------------------------------------------------------===//
// BroadcastOp
//===----------------------------------------------------------------------===//

LogicalResult BroadcastOp::verify() {
  ArrayRef<int64_t> from = getTileShape(getSource().getType());
  ArrayRef<int64_t> to = getType().getShape();
  // broadcast C1
  if (from.size() > to.size())
    return emitOpError("expected a source of rank at most ")
           << to.size() << ", got " << from.size();
  // broadcast C2
  for (auto [axis, have, want] :
       llvm::enumerate(from, to.take_back(from.size())))
    if (have != 1 && have != want)
      return emitOpError("expected extent 1 or ")
             << want << " on axis " << axis << " of the source, got " << have;
  return success();
}

OpFoldResult BroadcastOp::fold(FoldAdaptor adaptor) {
  return foldTransitive(*this, adaptor.getSource());
}

//===----------------------------------------------------------------------===//
// ReshapeOp
//===----------------------------------------------------------------------===//

LogicalResult ReshapeOp::verify() {
  // reshape C1
  int64_t from = llvm::product_of(getTileShape(getSource().getType()));
  int64_t to = llvm::product_of(getTileShape(getType()));
  if (from != to)
    return emitOpError("expected ")
           << from << " elements in the result to match the source, got " << to;
  return success();
}

OpFoldResult ReshapeOp::fold(FoldAdaptor adaptor) {
  return foldTransitive(*this, adaptor.getSource());
}

//===----------------------------------------------------------------------===//
// PermuteOp
//===----------------------------------------------------------------------===//

LogicalResult PermuteOp::verify() {
  // permute C1
  RankedTensorType source = getSource().getType();
  SmallVector<int64_t> sorted(getOrder());
  llvm::sort(sorted);
  if (!llvm::equal(sorted, llvm::seq(source.getRank())))
    return emitOpError("expected each of ")
           << source.getRank() << " axes once, got [" << getOrder() << "]";
  // permute C2
  SmallVector<int64_t> shape = applyPermutation(source.getShape(), getOrder());
  if (getType().getShape() != ArrayRef(shape))
    return emitOpError("expected a result of shape [")
           << shape << "], got [" << getType().getShape() << "]";
  return success();
}

OpFoldResult PermuteOp::fold(FoldAdaptor adaptor) {
  if (isIdentityPermutation(getOrder()) && getSource().getType() == getType())
    return getSource();
  if (auto producer = getSource().getDefiningOp<PermuteOp>()) {
    setOrder(applyPermutation(producer.getOrder(), getOrder()));
    getSourceMutable().assign(producer.getSource());
    return getResult();
  }
  return foldUniformConstant(adaptor.getSource(), getType());
}

//===----------------------------------------------------------------------===//
// SliceOp
//===----------------------------------------------------------------------===//

SmallVector<OpFoldResult> SliceOp::getMixedOffsets() {
  return getMixedValues(getStaticOffsets(), getDynamicOffsets(), getContext());
}

std::pair<int64_t, int64_t> SliceOp::getOffsetRange(int64_t axis) {
  int64_t last = getSource().getType().getDimSize(axis) - 1;
  int64_t reach = (getType().getDimSize(axis) - 1) * getStep(axis);
  return reach < 0 ? std::pair(-reach, last)
                   : std::pair(int64_t(0), last - reach);
}

LogicalResult SliceOp::verify() {
  // slice C1
  RankedTensorType source = getSource().getType();
  int64_t rank = source.getRank();
  if (getType().getRank() != rank)
    return emitOpError("expected a result of rank ")
           << rank << ", got " << getType();
  if (std::ssize(getStaticOffsets()) != rank)
    return emitOpError("expected ")
           << rank << " offsets, got " << getStaticOffsets().size();
  int64_t dynamic = llvm::count_if(getStaticOffsets(), ShapedType::isDynamic);
  if (dynamic != std::ssize(getDynamicOffsets()))
    return emitOpError("expected a run-time offset for each of ")
           << dynamic << " that are -2^63, got " << getDynamicOffsets().size();
  if (getSteps() && std::ssize(*getSteps()) != rank)
    return emitOpError("expected ")
           << rank << " steps, got " << getSteps()->size();

  for (auto [axis, offset] : llvm::enumerate(getStaticOffsets())) {
    // slice C2
    int64_t step = getStep(axis);
    if (step == 0)
      return emitOpError("expected a step other than 0 on axis ") << axis;
    // slice C3
    int64_t count = getType().getDimSize(axis), reach;
    int64_t extent = source.getDimSize(axis);
    if (llvm::MulOverflow(count - 1, step, reach) || reach >= extent ||
        reach <= -extent)
      return emitOpError("expected ")
             << count << " elements at step " << step << " to fit on axis "
             << axis << ", whose extent is " << extent;
    auto [least, greatest] = getOffsetRange(axis);
    if (ShapedType::isStatic(offset) && (offset < least || offset > greatest))
      return emitOpError("expected an offset in [")
             << least << ", " << greatest << "] on axis " << axis << ", got "
             << offset;
  }
  return success();
}

OpFoldResult SliceOp::fold(FoldAdaptor adaptor) {
  auto isForward = [&](int64_t axis) { return getStep(axis) > 0; };
  if (getSource().getType() == getType() &&
      llvm::all_of(llvm::seq(getType().getRank()), isForward))
    return getSource();
  if (OpFoldResult uniform =
          foldUniformConstant(adaptor.getSource(), getType()))
    return uniform;

  SmallVector<int64_t> staticOffsets;
  SmallVector<Value> dynamicOffsets;
  for (auto [axis, offset] : llvm::enumerate(getMixedOffsets())) {
    auto [least, greatest] = getOffsetRange(axis);
    std::optional<int64_t> known = getConstantIntValue(offset);
    if (known || least == greatest)
      staticOffsets.push_back(std::clamp(known.value_or(0), least, greatest));
    else
      dispatchIndexOpFoldResult(offset, dynamicOffsets, staticOffsets);
  }
  if (dynamicOffsets.size() == getDynamicOffsets().size())
    return {};
  setStaticOffsets(staticOffsets);
  getDynamicOffsetsMutable().assign(dynamicOffsets);
  return getResult();
}

//===----------------------------------------------------------------------===//
// ConcatOp
//===----------------------------------------------------------------------===//

LogicalResult ConcatOp::verify() {
  // concat C1
  int64_t axis = getAxis();
  if (failed(verifyAxis(*this, axis, getType().getRank())))
    return failure();

  uint64_t total = 0;
  for (Type part : getParts().getTypes()) {
    // concat C2
    SmallVector<int64_t> shape(getTileShape(part));
    if (std::ssize(shape) == getType().getRank())
      total = llvm::SaturatingAdd<uint64_t>(
          total, std::exchange(shape[axis], getType().getDimSize(axis)));
    if (ArrayRef(shape) != getType().getShape())
      return emitOpError("expected each part to match ")
             << getType() << " off axis " << axis << ", got " << part;
  }
  // concat C3
  if (std::cmp_not_equal(total, getType().getDimSize(axis)))
    return emitOpError("expected extent ")
           << total << " on axis " << axis << " of the result, got "
           << getType().getDimSize(axis);
  return success();
}

OpFoldResult ConcatOp::fold(FoldAdaptor adaptor) {
  if (getParts().size() == 1 && getParts().front().getType() == getType())
    return getParts().front();
  auto spread = [&](Attribute part) {
    return foldUniformConstant(part, getType());
  };
  if (llvm::all_equal(llvm::map_to_vector(adaptor.getParts(), spread)))
    return spread(adaptor.getParts().front());
  return {};
}

//===----------------------------------------------------------------------===//
// TakeOp
//===----------------------------------------------------------------------===//

LogicalResult TakeOp::verify() {
  // take C1
  if (getSource().getType().getRank() != 1)
    return emitOpError("expected a source of rank 1, got ")
           << getSource().getType();
  // take C4
  if (getPositions().getType().getElementType().isInteger(1))
    return emitOpError("expected positions of 8 bits or more, got i1");
  return success();
}

OpFoldResult TakeOp::fold(FoldAdaptor adaptor) {
  auto uniform = dyn_cast_if_present<SplatElementsAttr>(adaptor.getSource());
  return uniform ? uniform.resizeSplat(getType()) : OpFoldResult();
}
