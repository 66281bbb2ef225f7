//===- TileCPU.cpp - The tilecpu dialect ----------------------------------===//

#include "tile/Dialect/TileCPU/IR/TileCPU.h"

#include "mlir/Dialect/AMX/AMXDialect.h"
#include "mlir/IR/Builders.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::cpu;

#include "tile/Dialect/TileCPU/IR/TileCPUDialect.cpp.inc"
#include "tile/Dialect/TileCPU/IR/TileCPUEnums.cpp.inc"

#define GET_OP_CLASSES
#include "tile/Dialect/TileCPU/IR/TileCPUOps.cpp.inc"

void TileCPUDialect::initialize() {
  addOperations<
#define GET_OP_LIST
#include "tile/Dialect/TileCPU/IR/TileCPUOps.cpp.inc"
      >();
}

PointerType cpu::getScratchType(MLIRContext *context) {
  return PointerType::get(IntegerType::get(context, 8));
}

Type cpu::withLaneType(Type type, Type element) {
  auto vector = dyn_cast<VectorType>(type);
  return vector ? vector.clone(element) : element;
}

LogicalResult AllocOp::verify() {
  // alloc C1
  if (getZeroed() && !getKept())
    return emitOpError("expected zeroed memory to be kept");
  return success();
}

LogicalResult ArenaOp::verify() {
  // arena C1
  if (getZeroed() > getBytes() || getZeroed() % kCacheLineBytes != 0)
    return emitOpError("expected whole cache lines of its ")
           << getBytes() << " bytes to be zeroed, got " << getZeroed();
  return success();
}

static LogicalResult verifyStrides(Operation *op, RankedTensorType tile,
                                   ArrayRef<int64_t> strides) {
  if (std::ssize(strides) != tile.getRank())
    return op->emitOpError("expected ")
           << tile.getRank() << " strides, got " << strides.size();
  return success();
}

LogicalResult ReadOp::verify() {
  // read C1
  return verifyStrides(*this, getType(), getStrides());
}

LogicalResult WriteOp::verify() {
  // write C1
  if (failed(verifyStrides(*this, getValue().getType(), getStrides())))
    return failure();
  // write C2
  if (std::optional<ArrayRef<int64_t>> strips = getStrips())
    if (strips->size() != 2 || !llvm::isPowerOf2_64(strips->front()) ||
        getStrides().back() != 1)
      return emitOpError("expected strips of contiguous elements, given as a "
                         "power of two and a stride, got ")
             << getStripsAttr();
  return success();
}

LogicalResult WriteEachOp::verify() {
  // write_each C1
  if (getTiles().empty() || getTiles().size() != getOffsets().size())
    return emitOpError("expected tiles, and an offset for each, got ")
           << getTiles().size() << " and " << getOffsets().size();
  // write_each C2
  if (!llvm::all_equal(getTiles().getTypes()))
    return emitOpError("expected tiles of one type, got ")
           << getTiles().getTypes();
  return verifyStrides(*this,
                       cast<RankedTensorType>(getTiles().front().getType()),
                       getStrides());
}

LogicalResult ExpectOp::verify() {
  // expect C1
  size_t rank = getView().getType().getRank();
  if (getOffsets().size() != rank || getShape().size() != rank)
    return emitOpError("expected ")
           << rank << " offsets and extents, got " << getOffsets().size()
           << " and " << getShape().size();
  return success();
}

LogicalResult AccumulateOp::verify() {
  // accumulate C1
  RankedTensorType lhs = getLhs().getType(), rhs = getRhs().getType();
  if (lhs.getRank() != 2 || rhs.getRank() != 2 ||
      lhs.getElementType() != rhs.getElementType() ||
      lhs.getDimSize(1) != rhs.getDimSize(0))
    return emitOpError("expected matrices that can be multiplied, got ")
           << lhs << " and " << rhs;
  // accumulate C2
  if (!isNumberType(getSumType()) || getStorageBytes(getSumType()) < 4 ||
      isa<FloatType>(getSumType()) != isa<FloatType>(lhs.getElementType()))
    return emitOpError("expected a sum of 32 or 64 bits to suit ")
           << lhs.getElementType() << ", got " << getSumType();
  return success();
}

LogicalResult FindPanelOp::verify() {
  // find_panel C1
  for (int64_t axis : getAxes())
    if (axis < 0 || axis > 2)
      return emitOpError("expected axes 0, 1 or 2, got ") << axis;
  return success();
}

static bool canMultiply(Unit unit, Type operand, Type sum) {
  if (unit == Unit::Fma)
    return operand == sum && isNumberType(sum) && getStorageBytes(sum) >= 4;
  return (operand.isBF16() && sum.isF32() && unit != Unit::Quads) ||
         (operand.isInteger(unit == Unit::Pairs ? 16 : 8) && sum.isInteger(32));
}

LogicalResult MultiplyOp::verify() {
  // multiply C1
  if (!canMultiply(getUnit(), getOperandType(), getSumType()))
    return emitOpError("cannot sum products of ")
           << getOperandType() << " in " << getSumType() << " on unit "
           << stringifyUnit(getUnit());
  // multiply C2
  if (!llvm::isPowerOf2_64(getStripWidth()))
    return emitOpError("expected a strip width that is a power of two, got ")
           << getStripWidth();
  if (getUnit() == Unit::Amx && (getStripWidth() != 2 * kAmxTileSide ||
                                 getDepthGranule() % kAmxTileSide != 0))
    return emitOpError("expected strips of 32 and a granule of 16 or a "
                       "multiple, got ")
           << getStripWidth() << " and " << getDepthGranule();
  // multiply C3
  size_t count = getAhead().size();
  for (ArrayRef<int64_t> sizes : {getAheadRows(), getAheadBytes()})
    if (sizes.size() != count || getAheadPitches().size() != count ||
        llvm::any_of(sizes, [](int64_t size) { return size <= 0; }))
      return emitOpError("expected a pitch and positive rows and bytes for "
                         "each address ahead");
  return success();
}

LogicalResult PairDotOp::verify() {
  // pair_dot C1
  if (getLhs().getType().getShape() != getType().getShape())
    return emitOpError("expected as many lanes in ")
           << getLhs().getType() << " as in " << getType();
  return success();
}

OpFoldResult CastOp::fold(FoldAdaptor) {
  if (getSource().getType() == getType())
    return getSource();
  if (auto earlier = getSource().getDefiningOp<CastOp>())
    if (earlier.getSource().getType() == getType())
      return earlier.getSource();
  return {};
}
