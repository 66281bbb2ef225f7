//===- Arrays.cpp - Arrays, and whole tiles of them -----------------------===//

#include "State.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::frontend;

Operand frontend::getExtent(KernelBuilder &b, const Array &array,
                            int64_t axis) {
  axis = normalizeAxis(axis, array.shape.size());
  if (array.shape[axis] != Array::kDynamic)
    return array.shape[axis];
  State &state = b.getState();
  return state.fromIndex(
      ExtentOp::create(state.ir, state.get(array.handle), axis),
      array.indexType);
}

Operand frontend::getStride(KernelBuilder &b, const Array &array,
                            int64_t axis) {
  axis = normalizeAxis(axis, array.shape.size());
  if (std::optional<int64_t> known = array.strides[axis])
    return *known;
  State &state = b.getState();
  return state.fromIndex(
      StrideOp::create(state.ir, state.get(array.handle), axis),
      array.indexType);
}

static Array makeArray(State &state, const Array &model, Value base,
                       ValueRange extents, ValueRange strides) {
  Value view =
      MakeViewOp::create(state.ir, state.getViewType(model.dtype, model.shape),
                         base, extents, strides);
  return std::get<Array>(state.wrapLike(view, model));
}

Array frontend::sliceArray(KernelBuilder &b, const Array &array, int64_t axis,
                           const Operand &start, const Operand &stop) {
  axis = normalizeAxis(axis, array.shape.size());
  State &state = b.getState();
  ImplicitLocOpBuilder &ir = state.ir;
  Value view = state.get(array.handle);
  SmallVector<Value> extents, strides;
  for (int64_t each : llvm::seq(std::ssize(array.shape))) {
    extents.push_back(ir.createOrFold<ExtentOp>(view, each));
    strides.push_back(ir.createOrFold<StrideOp>(view, each));
  }
  auto clamp = [&](Value bound, Value least) {
    return ir.createOrFold<arith::MaxSIOp>(
        ir.createOrFold<arith::MinSIOp>(bound, extents[axis]), least);
  };
  Value first = state.toIndex(start, "the start of a slice");
  first = clamp(first, state.index(0));
  Value last = clamp(state.toIndex(stop, "the stop of a slice"), first);
  extents[axis] = ir.createOrFold<arith::SubIOp>(last, first);
  Value base = BaseOp::create(ir, view);
  base = OffsetOp::create(ir, base,
                          arith::MulIOp::create(ir, first, strides[axis]));

  Array result = array;
  result.shape[axis] =
      array.shape[axis] == Array::kDynamic
          ? Array::kDynamic
          : getConstantIntValue(extents[axis]).value_or(Array::kDynamic);
  return makeArray(state, result, base, extents, strides);
}

Array frontend::makeStandIn(KernelBuilder &b, const Array &model) {
  State &state = b.getState();
  if (model.handle.builder != state.serial)
    valueError("this array belongs to another kernel");
  if (state.programHasPeers)
    return std::get<Array>(state.wrapLike(state.makeEmptyLike(model), model));
  SmallVector<Value> extents;
  for (int64_t extent : model.shape)
    extents.push_back(state.index(std::max<int64_t>(extent, 0)));
  Value base = BaseOp::create(state.ir, state.kernel.getArgument(model.origin));
  return makeArray(state, model, base, extents,
                   SmallVector<Value>(extents.size(), state.index(1)));
}

static Shape getOrder(const Array &array, const Shape &order) {
  if (!order.empty())
    return normalizePermutation(order, array.shape.size());
  Shape same(array.shape.size());
  std::iota(same.begin(), same.end(), 0);
  return same;
}

/// The shape of a tile with an axis for each of the array's.
static Shape getFullShape(const Array &array, const Shape &shape) {
  checkShape(shape);
  if (!shape.empty() && shape.size() != array.shape.size())
    typeError("expected a tile of the array's rank, {0}, got shape {1}",
              array.shape.size(), shape);
  return shape.empty() ? Shape(array.shape.size(), 1) : shape;
}

namespace {
/// Where a tile lies, along the array's own axes.
struct Window {
  Window(KernelBuilder &b, const TileAccess &access, const Shape &tileShape);

  Shape order, shape;
  SmallVector<Value> offsets;
};
} // namespace

Window::Window(KernelBuilder &b, const TileAccess &access,
               const Shape &tileShape)
    : order(getOrder(access.array, access.order)), shape(order.size()),
      offsets(order.size()) {
  Shape lengths = getFullShape(access.array, tileShape);
  const Shape &steps = access.steps.empty() ? lengths : access.steps;
  if (access.index.size() != order.size())
    typeError("expected an index for each of the array's {0} axes, got {1}",
              order.size(), access.index.size());
  if (steps.size() != order.size() ||
      llvm::any_of(steps, [](int64_t step) { return step < 1; }))
    valueError("expected {0} positive steps, got {1}", order.size(), steps);
  State &state = b.getState();
  for (auto [axis, position, length, step] :
       llvm::zip_equal(order, access.index, lengths, steps)) {
    offsets[axis] = state.scaleIndex(position, step, "an index");
    shape[axis] = length;
  }
}

ElementAccess frontend::getElements(KernelBuilder &b, const TileAccess &access,
                                    const Shape &shape) {
  Window window(b, access, shape);
  State &state = b.getState();
  Operands indices;
  for (Value offset : window.offsets)
    indices.emplace_back(state.fromIndex(offset, DType::Int64));
  for (size_t along : llvm::seq(shape.size())) {
    Operand &index = indices[window.order[along]];
    index = binary(b, Binary::Add, index,
                   getPositions(b, shape, along, DType::Int64));
  }
  return {.array = access.array,
          .indices = indices,
          .checkBounds = access.checkBounds,
          .ordering = access.ordering};
}

template <typename Op>
static void addHints(Op op, const TileAccess &access) {
  op.setInBounds(!access.checkBounds);
  if (!access.allowTma)
    op->setDiscardableAttr("tilegpu.no_tma", UnitAttr::get(op.getContext()));
}

Tile frontend::load(KernelBuilder &b, const TileAccess &access,
                    const Shape &shape, const std::optional<Operand> &padding) {
  if (access.ordering.order != Order::Weak)
    return gather(b, getElements(b, access, shape), padding.value_or(false));
  Window window(b, access, shape);
  State &state = b.getState();
  DType dtype = access.array.dtype;
  Value filler = padding ? state.get(conform(b, *padding, dtype, {})) : nullptr;
  auto op =
      LoadOp::create(state.ir, state.getType(dtype, window.shape),
                     state.get(access.array.handle), window.offsets, filler);
  op.setUndefinedPadding(!padding);
  addHints(op, access);
  return reshape(b, permute(b, state.wrap(op, dtype), window.order), shape);
}

void frontend::store(KernelBuilder &b, const TileAccess &access,
                     const Operand &value) {
  if (access.ordering.order != Order::Weak)
    return scatter(b, getElements(b, access, getShape(value)), value);
  Window window(b, access, getShape(value));
  Tile tile = conform(b, value, access.array.dtype,
                      getFullShape(access.array, getShape(value)));
  SmallVector<int64_t> inverse = invertPermutationVector(window.order);
  tile = permute(b, tile, {inverse.begin(), inverse.end()});
  State &state = b.getState();
  addHints(StoreOp::create(state.ir, state.get(tile),
                           state.get(access.array.handle), window.offsets),
           access);
}

Tile frontend::countTiles(KernelBuilder &b, const Array &array, int64_t axis,
                          const Shape &shape, const Shape &order) {
  axis = normalizeAxis(axis, array.shape.size());
  int64_t length = getFullShape(array, shape)[axis];
  State &state = b.getState();
  ImplicitLocOpBuilder &ir = state.ir;
  Value extent = ir.createOrFold<ExtentOp>(state.get(array.handle),
                                           getOrder(array, order)[axis]);
  Value padded =
      ir.createOrFold<arith::AddIOp>(extent, state.index(length - 1));
  return state.fromIndex(
      ir.createOrFold<arith::DivUIOp>(padded, state.index(length)),
      array.indexType);
}
