//===- Memory.cpp - Pointers, views and their accesses --------------------===//

#include "Importer.h"

#include <cmath>

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::frontend;
using namespace mlir::tile::tileir;

Array Importer::makeArray(Value base, DType dtype, ValueRange extents,
                          ValueRange strides) {
  Shape shape(extents.size(), Array::kDynamic);
  checkShape(Shape(shape.size(), 1));
  Value view = MakeViewOp::create(state.ir, state.getViewType(dtype, shape),
                                  base, extents, strides);
  return {state.wrap(view, dtype).handle, dtype, shape, DType::Int64,
          Strides(shape.size())};
}

const Array &Importer::getArray(const Item &item) const {
  if (!item.array)
    typeError("expected a pointer or a view of an array");
  return *item.array;
}

Value Importer::getBase(const Item &pointer) {
  return state.ir.createOrFold<BaseOp>(state.get(getArray(pointer).handle));
}

/// Only what is said of scalars is kept.
Item Importer::importAssumption(const Instruction &op) {
  Item item = getOperand(op, 0);
  const AttributeInfo &fact = op.attributes.front();
  if (item.type->kind != TypeKind::Tile || !item.type->shape.empty())
    return item;
  int64_t divisor = 1;
  if (fact.kind == AttributeInfo::DivisibleBy && fact.bits != 0)
    divisor = int64_t(1) << std::min(llvm::countr_zero(fact.bits), 30);
  if (item.array) {
    Array array =
        makeArray(state.ir.createOrFold<AssumeOp>(getBase(item), divisor,
                                                  IntegerAttr(), IntegerAttr()),
                  item.array->dtype);
    item.array->handle = array.handle;
    return item;
  }
  if (!item.tile || !isInteger(item.tile->dtype))
    return item;

  // A launch sees the signs of a view's strides, which here may be negative.
  // Those in a list are not told from other numbers.
  bool isBounded = fact.kind == AttributeInfo::Bounded && !hasLists &&
                   !(item.parameter && isPartOfView[*item.parameter]);
  if (isBounded && fact.least && fact.most && *fact.least > *fact.most)
    valueError("expected a lower bound that is at most the upper one");
  auto toAttribute = [&](std::optional<int64_t> bound) {
    bool isUseful = isBounded && bound &&
                    llvm::isIntN(getBitWidth(item.tile->dtype), *bound);
    return isUseful ? state.ir.getI64IntegerAttr(*bound) : IntegerAttr();
  };
  Value value = state.get(*item.tile), index = state.indices.lookup(value);
  Value known = state.ir.createOrFold<AssumeOp>(index ? index : value, divisor,
                                                toAttribute(fact.least),
                                                toAttribute(fact.most));
  item.tile = index ? state.fromIndex(known, item.tile->dtype)
                    : state.wrap(known, item.tile->dtype);
  return item;
}

Item Importer::importOffset(const Instruction &op) {
  const Item &pointers = getOperand(op, 0);
  Tile distances = getNumbers(op, 1);
  if (!holdsPointers(*pointers.type) || !isInteger(distances.dtype))
    typeError("expected pointers and integers");
  return withContent(pointers, binary(b, Binary::Add, getContent(pointers),
                                      resize(distances, DType::Int64)));
}

Item Importer::makeTensorView(const Instruction &op) {
  const TypeInfo &type = getResultType(op);
  const Item &base = getOperand(op, 0);
  if (type.kind != TypeKind::TensorView ||
      type.shape.size() != type.strides.size() || !holdsPointers(*base.type) ||
      base.tile)
    typeError("expected a pointer, and a view with a stride for each axis");
  if (base.table)
    return base;
  if (getElement(type).bits == 4)
    fail(frontend::Error::Kind::Unsupported,
         "an array of {0} is not supported; load bytes, and unpack them",
         getElement(type).name);

  auto fillIn = [&](const Shape &known, unsigned field) {
    Items given = getOperands(op, field);
    if (std::ssize(given) != llvm::count(known, TypeInfo::kDynamic))
      valueError("expected an operand for each extent and stride that the type "
                 "leaves open");
    ArrayRef<Item> rest = given;
    return llvm::map_to_vector(known, [&](int64_t number) {
      return number == TypeInfo::kDynamic
                 ? state.toIndex(getNumbers(rest.consume_front()),
                                 "an extent or a stride")
                 : state.index(number);
    });
  };
  noteStrides(base, type.strides);
  SmallVector<Value> extents = fillIn(type.shape, 1),
                     strides = fillIn(type.strides, 2);
  return {.array =
              makeArray(getBase(base), getArray(base).dtype, extents, strides),
          .group = base.group};
}

static void checkIsTiled(const TypeInfo &type) {
  if (!llvm::is_contained({TypeKind::PartitionView, TypeKind::StridedView,
                           TypeKind::GatherScatterView},
                          type.kind))
    typeError("expected a view that is cut into tiles");
}

Item Importer::makeTiledView(const Instruction &op) {
  const TypeInfo &type = getResultType(op);
  checkIsTiled(type);
  checkShape(type.shape);
  if (getOperand(op, 0).type->kind != TypeKind::TensorView)
    typeError("expected a tensor view");
  return getOperand(op, 0);
}

Items Importer::importViewShape(const Instruction &op) {
  const Item &view = getOperand(op, 0);
  const TypeInfo &type = *view.type;
  const Array &array = getArray(view);
  bool isTiled = op.opcode == Opcode::GetIndexSpaceShape;
  if (isTiled)
    checkIsTiled(type);
  if (op.results.size() != array.shape.size() ||
      type.strides.size() != array.shape.size())
    valueError("expected a result for each axis");
  Items extents;
  for (auto [axis, result] : llvm::enumerate(op.results)) {
    Shape steps(array.shape.size(), 1);
    if (isTiled && type.kind != TypeKind::GatherScatterView)
      steps[axis] = type.strides[axis];
    Tile count = countTiles(b, array, axis, steps, type.order);
    DType dtype = getElement(*result).dtype;
    if (dtype != DType::Int32 && dtype != DType::Int64)
      extents.push_back({.tile = astype(b, count, dtype)});
    else
      extents.push_back(
          {.tile = state.fromIndex(state.toIndex(count, "an extent"), dtype)});
  }
  return extents;
}

/// The token after `op`, which reaches `memory` and whose last field has the
/// tokens before it.
Item Importer::makeToken(const Item &memory, const Instruction &op) {
  Item token = {.group = memory.group};
  for (const Item &earlier : getOperands(op, op.operands.size() - 1))
    token.group = unite(token.group, earlier.group);
  return token;
}

Ordering Importer::getOrdering(const Instruction &op) {
  static constexpr Scope kScopes[] = {Scope::Block, Scope::Device,
                                      Scope::System};
  return {static_cast<Order>(getChoice(op, 0, 5)),
          op.numbers[1] ? kScopes[getChoice(op, 1, 3)] : Scope::None};
}

TileAccess Importer::getTileAccess(const Item &view, const Instruction &op,
                                   unsigned indexField) {
  checkIsTiled(*view.type);
  Operands index;
  // They are unsigned. A wide one is outside the view if it looks negative.
  for (const Item &position : getOperands(op, indexField)) {
    Tile number = getNumbers(position);
    bool isNarrow = isInteger(number.dtype) && getBitWidth(number.dtype) < 32;
    index.emplace_back(isNarrow
                           ? astype(b, withSign(b, number, false), DType::Int32)
                           : number);
  }
  return {.array = getArray(view),
          .index = index,
          .order = view.type->order,
          .steps = view.type->strides,
          .checkBounds = op.list.empty() || llvm::is_contained(op.list, 0),
          .ordering = getOrdering(op)};
}

/// One axis has a tile of positions, and each of the others a first position.
ElementAccess Importer::getRowsAccess(const Item &view, const Instruction &op,
                                      unsigned indexField) {
  TileAccess access = getTileAccess(view, op, indexField);
  const Shape &shape = view.type->shape;
  if (access.index.size() != shape.size())
    valueError("expected an index for each axis");
  Operands indices;
  for (auto [axis, index] : llvm::enumerate(access.index)) {
    Shape line(shape.size(), 1);
    line[axis] = shape[axis];
    indices.emplace_back(
        axis == view.type->sparseAxis
            ? reshape(b, index, line)
            : binary(b, Binary::Add, astype(b, index, DType::Int64),
                     getPositions(b, shape, axis, DType::Int64)));
  }
  return {.array = access.array,
          .indices = indices,
          .checkBounds = access.checkBounds,
          .ordering = access.ordering};
}

ElementAccess Importer::getPointerAccess(const Instruction &op,
                                         unsigned maskField) {
  const Item &pointers = getOperand(op, 0);
  if (!holdsPointers(*pointers.type) || getElement(*pointers.type).bits == 4)
    typeError("expected pointers to elements of at least a byte");
  ElementAccess access = {.array = getArray(pointers),
                          .indices = {getContent(pointers)},
                          .isRaw = true,
                          .ordering = getOrdering(op)};
  if (!op.operands[maskField].empty())
    access.mask = getNumbers(op, maskField);
  return access;
}

/// Padding that is left open is zero, which programs come to rely on.
Tile Importer::getPadding(const TypeInfo &view) {
  static constexpr double kValues[] = {0.0, -0.0, NAN, HUGE_VAL, -HUGE_VAL};
  const Element &element = getElement(view);
  Padding padding = view.padding.value_or(Padding::Zero);
  if (padding == Padding::Zero)
    return astype(b, false, element.dtype);
  if (!element.isFloat)
    typeError("expected integers to be padded with zero");
  double value = kValues[llvm::to_underlying(padding)];
  return element.isEmulated()
             ? encodeFloat(b, toTile(b, value), element, Rounding::Zero)
             : astype(b, value, element.dtype);
}

Tile Importer::loadView(const Instruction &op) {
  const Item &view = getOperand(op, 0);
  const TypeInfo &type = *view.type;
  checkIsTiled(type);
  if (view.table) {
    Tile row = expandDims(
        b, subscript(b, *view.table, {Operand(getNumbers(op, 1))}), 0);
    int64_t spare =
        type.shape.empty() ? 0 : type.shape.back() - row.shape.back();
    return spare > 0
               ? concatenate(b, {row, full(b, {1, spare}, false, row.dtype)}, 1)
               : row;
  }
  if (type.kind == TypeKind::GatherScatterView)
    return gather(b, getRowsAccess(view, op, 1), getPadding(type));
  return load(b, getTileAccess(view, op, 1), type.shape, getPadding(type));
}

void Importer::storeView(const Instruction &op) {
  const Item &view = getOperand(op, 1);
  Tile tile = getNumbers(op, 0);
  if (tile.shape != view.type->shape || tile.dtype != getArray(view).dtype)
    typeError("expected a tile of the view's shape and type");
  if (view.type->kind == TypeKind::GatherScatterView)
    return scatter(b, getRowsAccess(view, op, 2), tile);
  store(b, getTileAccess(view, op, 2), tile);
}

Tile Importer::update(const Instruction &op, ElementAccess access,
                      const Tile &value) {
  using enum Atomic;
  static constexpr Atomic kKinds[] = {And, Or,  Xor, Add, Add,
                                      Max, Min, Max, Min, Exchange};
  constexpr unsigned kUnsignedMax = 7, kUnsignedMin = 8;
  unsigned mode = getChoice(op, 2, std::size(kKinds));
  if (value.dtype != access.array.dtype)
    typeError("expected {0}, got {1}", access.array.dtype, value.dtype);
  Tile operand =
      withSign(b, value, mode != kUnsignedMax && mode != kUnsignedMin);
  access.array.dtype = operand.dtype;
  return atomic(b, kKinds[mode], access, operand);
}

Items Importer::importAccess(const Instruction &op) {
  const Item &memory = getOperand(op, op.opcode == Opcode::StoreView ? 1 : 0);
  Item token = makeToken(memory, op);
  auto give = [&](const Tile &tile) { return Items{{.tile = tile}, token}; };
  // Our prints do not interleave, so the lock is always as its taker expects.
  if (memory.isPrintLock &&
      (op.opcode == Opcode::AtomicCas || op.opcode == Opcode::AtomicRmw))
    return give(getNumbers(op, 1));

  switch (op.opcode) {
  case Opcode::LoadView:
    return give(loadView(op));
  case Opcode::StoreView:
    storeView(op);
    return {token};
  case Opcode::AtomicRedView:
    update(op, getElements(b, getTileAccess(memory, op, 1), memory.type->shape),
           getNumbers(op, 2));
    return {token};
  case Opcode::LoadPtr:
    return give(gather(b, getPointerAccess(op, 1),
                       op.operands[2].empty()
                           ? astype(b, false, getArray(memory).dtype)
                           : getNumbers(op, 2)));
  case Opcode::StorePtr:
    scatter(b, getPointerAccess(op, 2), getNumbers(op, 1));
    return {token};
  case Opcode::AtomicRmw:
    return give(update(op, getPointerAccess(op, 2), getNumbers(op, 1)));
  default:
    return give(compareAndSwap(b, getPointerAccess(op, 3), getNumbers(op, 1),
                               getNumbers(op, 2)));
  }
}
