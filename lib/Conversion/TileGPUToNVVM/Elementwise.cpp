//===- Elementwise.cpp - What each thread computes by itself --------------===//

#include "Lowerings.h"
#include "Memory.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::tilegpu;

namespace {
/// Repeats an operation of `arith` or `math` for each register.
struct RepeatForRegisters final
    : OpTraitConversionPattern<OpTrait::Elementwise> {
  using OpTraitConversionPattern::OpTraitConversionPattern;

  LogicalResult
  matchAndRewrite(Operation *op, ArrayRef<ValueRange> operands,
                  ConversionPatternRewriter &rewriter) const override {
    if (isa<OffsetOp, arith::TruncFOp>(op) || makesHalvesOfBytes(op))
      return failure();
    Type first = op->getResult(0).getType();
    int64_t count = hasLayout(first) ? getRegisters(first).size() : 1;
    SmallVector<Values> results(op->getNumResults());
    for (int64_t index : llvm::seq(count)) {
      Operation *copy = op->clone();
      // The condition of a select may be a scalar.
      for (auto [use, held] : llvm::zip_equal(copy->getOpOperands(), operands))
        use.set(held[held.size() == 1 ? 0 : index]);
      for (auto [result, held] : llvm::zip_equal(copy->getResults(), results)) {
        result.setType(getRegisterType(result.getType()));
        held.push_back(result);
      }
      rewriter.insert(copy);
    }
    rewriter.replaceOpWithMultiple(op, std::move(results));
    return success();
  }
};
} // namespace

/// One instruction narrows two numbers, but LLVM finds it only if they are used
/// in the same basic block.
static Values lowerTruncF(arith::TruncFOp op,
                          Operands<arith::TruncFOp> operands,
                          Emitter &emitter) {
  Type element = getRegisterType(op.getType());
  size_t together = getElementTypeOrSelf(op.getIn()).isF32() ? 2 : 1;
  Values narrowed;
  for (ValueRange rest = operands.getIn(); !rest.empty();) {
    ValueRange group = rest.take_front(together);
    rest = rest.drop_front(group.size());
    Type type =
        group.size() == 1 ? element : VectorType::get(group.size(), element);
    narrowed.append(split(
        emitter, arith::TruncFOp::create(emitter, type, pack(emitter, group),
                                         op.getRoundingmodeAttr(),
                                         op.getFastmathAttr())));
  }
  return narrowed;
}

static std::string getStoredBytes(DenseElementsAttr elements) {
  std::string bytes;
  int64_t size = getStorageBytes(elements.getElementType());
  auto append = [&](const APInt &bits) {
    for (int64_t byte : llvm::seq(size))
      bytes.push_back(static_cast<char>(bits.getZExtValue() >> 8 * byte));
  };
  if (isa<FloatType>(elements.getElementType()))
    for (const APFloat &element : elements.getValues<APFloat>())
      append(element.bitcastToAPInt());
  else
    llvm::for_each(elements.getValues<APInt>(), append);
  return bytes;
}

static Values lowerConstant(arith::ConstantOp op, Operands<arith::ConstantOp>,
                            Emitter &emitter) {
  auto elements = cast<DenseElementsAttr>(op.getValue());
  int64_t count = getRegisters(op.getType()).size();
  if (elements.isSplat())
    return Values(count, arith::ConstantOp::create(
                             emitter, elements.getSplatValue<TypedAttr>()));

  int64_t elementBytes = getStorageBytes(elements.getElementType());
  Value table = LLVM::AddressOfOp::create(
      emitter, addConstantGlobal(*emitter.frame.symbols, op.getLoc(),
                                 "tile_table", getStoredBytes(elements),
                                 LLVM::Linkage::Private, elementBytes));
  Seat seat(emitter, op.getType());
  SmallVector<int64_t> strides = computeSuffixProduct(seat.getShape());
  Int first = seat.getLinearOrigin(strides);
  Values registers(count, emitter.zero(elements.getElementType()));
  for (int64_t index : llvm::seq(count)) {
    Coordinate offset = seat.getRegisters().getOffset(index);
    Int position = first + linearize(offset, strides);
    loadVector(emitter, emitter.advance(table, position * elementBytes),
               seat.holds(offset), registers, index, /*isInvariant=*/true);
  }
  return registers;
}

/// Folding leaves these where a value is unspecified.
static Values lowerPoison(ub::PoisonOp op, Operands<ub::PoisonOp>,
                          Emitter &emitter) {
  Type type = op.getType();
  return Values(hasLayout(type) ? getRegisters(type).size() : 1,
                emitter.zero(getRegisterType(type)));
}

static Values lowerIota(IotaOp op, Operands<IotaOp>, Emitter &emitter) {
  Seat seat(emitter, op.getType());
  return llvm::map_to_vector<6>(
      seat.getRegisters().getOffsets(0), [&](int64_t offset) -> Value {
        return (seat.getOrigin()[0] + offset).to(op.getType().getElementType());
      });
}

static Values lowerOffset(OffsetOp op, Operands<OffsetOp> operands,
                          Emitter &emitter) {
  int64_t elementBytes =
      getStorageBytes(getElementTypeOrSelf(getPointeeType(op.getType())));
  Values pointers;
  for (auto [pointer, distance] :
       llvm::zip_equal(operands.getPointers(), operands.getDistances()))
    pointers.push_back(
        emitter.advance(pointer, emitter.wrap(distance).to(64) * elementBytes));
  return pointers;
}

static Values lowerPointerAt(PointerAtOp op, Operands<PointerAtOp> operands,
                             Emitter &emitter) {
  return {emitter.fromStorage(operands.getAddress().front(),
                              getRegisterType(op.getType()))};
}

/// Bounds let LLVM do without 64-bit arithmetic.
static Values lowerAssume(AssumeOp op, Operands<AssumeOp> operands,
                          Emitter &emitter) {
  Value value = operands.getValue().front();
  if (value.getType().isIndex()) {
    if (op.getMin())
      LLVM::AssumeOp::create(emitter,
                             emitter.wrap(value) >= op.getLowerBound());
    if (op.getMax())
      LLVM::AssumeOp::create(emitter,
                             emitter.wrap(value) <= op.getUpperBound());
  }
  return {value};
}

static Values lowerNumBlocks(NumBlocksOp op, Operands<NumBlocksOp>,
                             Emitter &emitter) {
  return {arith::IndexCastUIOp::create(emitter, op.getType(),
                                       emitter.frame.grid[op.getAxis()])};
}

static Values lowerBlockId(gpu::BlockIdOp op, Operands<gpu::BlockIdOp>,
                           Emitter &emitter) {
  if (op.getDimension() != gpu::Dimension::x)
    return {emitter.zero(op.getType())};
  return {
      arith::IndexCastUIOp::create(emitter, op.getType(), emitter.getBlock())};
}

static Values lowerGridDim(gpu::GridDimOp op, Operands<gpu::GridDimOp>,
                           Emitter &emitter) {
  if (op.getDimension() != gpu::Dimension::x)
    return {emitter.i32(1).to(op.getType())};
  return {emitter.countBlocks().to(op.getType())};
}

void tilegpu::addElementwiseLowerings(Lowerings &lowerings) {
  lowerings.patterns.add<RepeatForRegisters>(lowerings.converter,
                                             lowerings.patterns.getContext());
  lowerings.add(lowerTruncF);
  lowerings.add(lowerConstant);
  lowerings.add(lowerPoison);
  lowerings.add(lowerIota);
  lowerings.add(lowerOffset);
  lowerings.add(lowerPointerAt);
  lowerings.add(lowerAssume);
  lowerings.add(lowerNumBlocks);
  lowerings.add(lowerBlockId);
  lowerings.add(lowerGridDim);
}
