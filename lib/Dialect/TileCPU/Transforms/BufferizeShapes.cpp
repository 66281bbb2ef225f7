//===- BufferizeShapes.cpp - Rearrangements that take memory --------------===//

#include "BufferizeShapes.h"
#include "Layout.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::cpu;

/// Bounds the code of one loop nest.
static constexpr size_t kMaxPartsTogether = 64;

/// Whether `concat` is written straight into the buffer of another.
static bool isNested(ConcatOp concat) {
  return concat && concat->hasOneUse() &&
         isa<ConcatOp>(*concat->user_begin()) &&
         concat->user_begin()->getBlock() == concat->getBlock();
}

/// Adds the innermost parts of `concat`, which starts `offset` elements into a
/// buffer of `strides`, and where each starts.
static void listParts(ConcatOp concat, ArrayRef<int64_t> strides,
                      int64_t offset, Values &parts,
                      SmallVectorImpl<int64_t> &offsets) {
  int64_t axis = concat.getAxis();
  for (Value part : concat.getParts()) {
    if (auto inner = part.getDefiningOp<ConcatOp>(); isNested(inner)) {
      listParts(inner, strides, offset, parts, offsets);
    } else {
      parts.push_back(part);
      offsets.push_back(offset);
    }
    offset += getTileShape(part.getType())[axis] * strides[axis];
  }
}

/// Parts that need transposing are better off in nests of their own.
static bool canWriteTogether(ValueRange parts) {
  int64_t axis = getLastLongAxis(getTileShape(parts.front().getType()));
  return parts.size() > 1 && parts.size() <= kMaxPartsTogether &&
         llvm::all_equal(parts.getTypes()) &&
         llvm::all_of(parts, [&](Value part) {
           return getSourceAxis(part).value_or(axis) == axis;
         });
}

static Value bufferize(ConcatOp concat) {
  if (isNested(concat))
    return {};
  RankedTensorType type = concat.getType();
  SmallVector<int64_t> strides = computeStrides(type.getShape()), offsets;
  Values parts;
  listParts(concat, strides, 0, parts, offsets);

  Emitter emitter(concat);
  Value buffer = emitter.alloc(getDenseBytes(type));
  int64_t bytes = getStorageBytes(type.getElementType());
  if (canWriteTogether(parts))
    WriteEachOp::create(emitter, parts, buffer, offsets, strides);
  else
    for (auto [part, offset] : llvm::zip_equal(parts, offsets))
      WriteOp::create(emitter, part, emitter.advance(buffer, offset * bytes),
                      strides);
  return readDensely(emitter, type, buffer);
}

static Value bufferize(ReshapeOp reshape) {
  Value source = reshape.getSource();
  ArrayRef<int64_t> shape = getTileShape(source.getType());
  if (differInUnitAxes(shape, getTileShape(reshape.getType())))
    return {};
  auto read = source.getDefiningOp<ReadOp>();
  bool isDense = read && llvm::equal(read.getStrides(), computeStrides(shape));
  // The buffer may have changed by the time of the reshape.
  Emitter emitter(isDense ? read.getOperation() : reshape);
  return readDensely(emitter, reshape.getType(),
                     isDense ? read.getBuffer()
                             : writeDensely(emitter, source));
}

static Value bufferize(arith::ConstantOp constant) {
  auto elements = dyn_cast<DenseElementsAttr>(constant.getValue());
  if (!elements || elements.isSplat())
    return {};
  Emitter emitter(constant);
  return readDensely(emitter, constant.getType(),
                     TableOp::create(emitter, elements));
}

static void eraseWithNested(Operation *op) {
  auto nested = llvm::filter_to_vector(
      llvm::map_range(op->getOperands(),
                      [](Value v) { return v.getDefiningOp<ConcatOp>(); }),
      isNested);
  op->erase();
  llvm::for_each(nested, eraseWithNested);
}

void cpu::bufferizeShapes(KernelOp kernel) {
  kernel.walk([](Operation *op) {
    Value read = TypeSwitch<Operation *, Value>(op)
                     .Case<ConcatOp, ReshapeOp, arith::ConstantOp>(
                         [](auto shaped) { return bufferize(shaped); })
                     .Default(Value());
    if (!read)
      return;
    op->getResult(0).replaceAllUsesWith(read);
    eraseWithNested(op);
  });
}
