//===- Shapes.cpp - Making and rearranging tiles --------------------------===//

#include "Importer.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::frontend;
using namespace mlir::tile::tileir;

/// Over all the constants of a kernel that are not one number throughout.
static constexpr int64_t kMaxConstantElements = 1 << 24;

TypedAttr Importer::makeNumber(const Element &element, uint64_t bits) {
  Type type = state.getType(element.dtype);
  APInt number(type.getIntOrFloatBitWidth(),
               bits & llvm::maxUIntN(element.bits));
  if (auto real = dyn_cast<FloatType>(type))
    return FloatAttr::get(type, APFloat(real.getFloatSemantics(), number));
  return IntegerAttr::get(type, number);
}

Tile Importer::importConstant(const Instruction &op) {
  const TypeInfo &type = getResultType(op);
  if (type.kind != TypeKind::Tile || holdsPointers(type))
    typeError("expected a tile of numbers");
  const Element &element = getElement(type);
  ArrayRef<uint8_t> bytes = llvm::arrayRefFromStringRef(op.text);
  size_t size = element.getConstantBytes(), count = computeProduct(type.shape);
  auto getNumber = [&](size_t index) {
    if (element.bits == 1)
      return makeNumber(element, bytes[index / 8] >> index % 8);
    uint64_t bits = 0;
    for (uint8_t byte : llvm::reverse(bytes.slice(index * size, size)))
      bits = bits << 8 | byte;
    return makeNumber(element, bits);
  };

  // Truths are packed eight to a byte, so only two bytes mean "all alike".
  if (bytes.size() == size &&
      (element.bits > 1 || count == 1 || bytes[0] == 0 || bytes[0] == 0xFF))
    return broadcastTo(
        b, state.make<arith::ConstantOp>(element.dtype, getNumber(0)),
        type.shape);
  size_t expected =
      element.bits == 1 ? llvm::divideCeil(count, 8) : count * size;
  if (bytes.size() != expected)
    valueError("expected {0} bytes, got {1}", expected, bytes.size());
  constantElements += int64_t(count);
  if (constantElements > kMaxConstantElements)
    valueError("expected at most {0} elements in all of a kernel's constants",
               kMaxConstantElements);
  SmallVector<Attribute> numbers;
  for (size_t index : llvm::seq(count))
    numbers.push_back(getNumber(index));
  auto tile = cast<ShapedType>(state.getType(element.dtype, type.shape));
  return state.make<arith::ConstantOp>(element.dtype,
                                       DenseElementsAttr::get(tile, numbers));
}

Tile Importer::getContent(const Item &item) {
  if (!holdsPointers(*item.type))
    return getNumbers(item);
  getArray(item);
  return item.tile ? *item.tile : astype(b, false, DType::Int64);
}

Item Importer::withContent(const Item &model, const Tile &content) {
  if (!model.array || !content.shape.empty())
    return {.tile = content, .array = model.array, .group = model.group};
  Value base =
      state.ir.createOrFold<OffsetOp>(getBase(model), state.get(content));
  return {.array = makeArray(base, model.array->dtype), .group = model.group};
}

/// Pointers are one base and many distances.
static void checkSameBase(State &state, const Item &first, const Item &second) {
  if (first.array.has_value() != second.array.has_value())
    typeError("expected two tiles of one kind");
  if (first.array && second.array &&
      state.get(first.array->handle) != state.get(second.array->handle))
    fail(frontend::Error::Kind::Unsupported,
         "a tile's pointers must all come from one pointer");
}

Item Importer::importRearrangement(const Instruction &op) {
  const Shape &shape = getResultType(op).shape;
  const Item &source = getOperand(op, 0);
  Tile x = getContent(source);
  Items variadic = getOperands(op, 0);
  auto getIndices = [&](size_t first) {
    Operands indices;
    for (const Item &index : llvm::drop_begin(variadic, first))
      indices.emplace_back(getNumbers(index));
    return indices;
  };
  switch (op.opcode) {
  case Opcode::Broadcast:
    return withContent(source, broadcastTo(b, x, shape));
  case Opcode::Reshape:
    return withContent(source, reshape(b, x, shape));
  case Opcode::Permute:
    return withContent(source, permute(b, x, op.list));
  case Opcode::Extract:
    return withContent(source, extract(b, x, getIndices(1), shape));
  case Opcode::Cat:
    checkSameBase(state, source, getOperand(op, 1));
    return withContent(source,
                       concatenate(b, {x, getContent(getOperand(op, 1))},
                                   getChoice(op, 0, x.shape.size())));
  default:
    if (variadic.size() < 2)
      valueError("expected a tile to insert into");
    checkSameBase(state, source, variadic[1]);
    return withContent(source,
                       insert(b, getContent(variadic[1]), getIndices(2), x));
  }
}

Item Importer::importSelect(const Instruction &op) {
  const TypeInfo &type = getResultType(op);
  Tile condition = getNumbers(op, 0);
  Item first = conform(getOperand(op, 1), type),
       second = conform(getOperand(op, 2), type);
  if (condition.dtype != DType::Bool || condition.shape != type.shape)
    typeError("expected a condition of the result's shape");
  auto select = [&](Value then, Value otherwise) -> Value {
    return arith::SelectOp::create(state.ir, state.get(condition), then,
                                   otherwise);
  };
  if (holdsPointers(type) && type.shape.empty())
    return {.array = makeArray(select(getBase(first), getBase(second)),
                               getElement(type).dtype),
            .group = unite(first.group, second.group)};
  checkSameBase(state, first, second);
  Tile x = getContent(first), y = getContent(second);
  return withContent(first,
                     state.wrap(select(state.get(x), state.get(y)), x.dtype));
}

/// The first of two elements of 4 bits is in the low half of their byte.
Tile Importer::importPack(const Instruction &op) {
  Tile x = getNumbers(op, 0);
  if (getElement(*getOperand(op, 0).type).bits != 4)
    return packToBytes(b, x);
  Tile pairs = reshape(b, x, {-1, 2});
  auto getHalves = [&](int64_t half) {
    return subscript(b, pairs, {Interval(), Operand(half)});
  };
  return binary(b, Binary::Or, getHalves(0),
                binary(b, Binary::ShiftLeft, getHalves(1), int64_t(4)));
}

Tile Importer::importUnpack(const Instruction &op) {
  const Element &element = getElement(getResultType(op));
  Tile bytes = withSign(b, getNumbers(op, 0), false);
  if (element.bits != 4)
    return unpackFromBytes(b, bytes, element.dtype);
  Tile shifts = arange(b, 2, DType::UInt8, int64_t(0), int64_t(4));
  Tile halves =
      binary(b, Binary::ShiftRight, reshape(b, bytes, {-1, 1}), shifts);
  return reshape(b, binary(b, Binary::And, halves, int64_t(15)), {-1});
}
