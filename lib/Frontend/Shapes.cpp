//===- Shapes.cpp - Rearranging whole tiles -------------------------------===//

#include "State.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::frontend;

Tile frontend::reshape(KernelBuilder &b, const Operand &operand, Shape shape) {
  Tile x = toTile(b, operand);
  Shape given = shape;
  auto open = llvm::find(shape, -1);
  if (open != shape.end())
    *open = 1;
  checkShape(shape);
  int64_t elements = computeProduct(x.shape);
  if (open != shape.end())
    *open = elements / computeProduct(shape);
  if (computeProduct(shape) != elements)
    typeError("cannot reshape a tile of shape {0} to {1}", x.shape, given);
  State &state = b.getState();
  return state.make<ReshapeOp>(x.dtype, state.getType(x.dtype, shape),
                               state.get(x));
}

Tile frontend::expandDims(KernelBuilder &b, const Operand &x, int64_t axis) {
  Shape shape = getShape(x);
  shape.insert(shape.begin() + normalizeAxis(axis, shape.size() + 1), 1);
  return reshape(b, x, shape);
}

Tile frontend::broadcastTo(KernelBuilder &b, const Operand &operand,
                           const Shape &shape) {
  Tile x = toTile(b, operand);
  if (x.shape == shape)
    return x;
  checkShape(shape);
  if (x.shape.size() > shape.size() ||
      !llvm::all_of(llvm::zip(llvm::reverse(x.shape), llvm::reverse(shape)),
                    [](auto extents) {
                      auto [from, to] = extents;
                      return from == 1 || from == to;
                    }))
    typeError("cannot broadcast a tile of shape {0} to {1}", x.shape, shape);
  State &state = b.getState();
  return state.make<BroadcastOp>(x.dtype, state.getType(x.dtype, shape),
                                 state.get(x));
}

Tile frontend::permute(KernelBuilder &b, const Operand &operand, Shape axes) {
  Tile x = toTile(b, operand);
  axes = normalizePermutation(std::move(axes), x.shape.size());
  if (axes.empty())
    return x;
  State &state = b.getState();
  return state.make<PermuteOp>(
      x.dtype,
      state.getType(x.dtype, applyPermutation(ArrayRef(x.shape), axes)),
      state.get(x), axes);
}

Tile frontend::swapAxes(KernelBuilder &b, const Tile &x, int64_t first,
                        int64_t second) {
  Shape axes(x.shape.size());
  std::iota(axes.begin(), axes.end(), 0);
  std::swap(axes[normalizeAxis(first, axes.size())],
            axes[normalizeAxis(second, axes.size())]);
  return permute(b, x, axes);
}

Tile frontend::concatenate(KernelBuilder &b, const std::vector<Tile> &parts,
                           int64_t axis) {
  if (parts.empty())
    valueError("expected at least one tile to concatenate");
  DType dtype = parts.front().dtype;
  Shape shape = parts.front().shape;
  axis = normalizeAxis(axis, shape.size());
  int64_t length = 0;
  for (const Tile &part : parts) {
    if (part.shape.size() == shape.size())
      shape[axis] = part.shape[axis];
    if (part.shape != shape)
      typeError(
          "expected shapes that differ only along axis {0}, got {1} and {2}",
          axis, parts.front().shape, part.shape);
    length += shape[axis];
    dtype = promote(dtype, part.dtype);
  }
  shape[axis] = length;
  checkShape(shape);
  State &state = b.getState();
  auto values = llvm::map_to_vector(parts, [&](const Tile &part) {
    return state.get(astype(b, part, dtype));
  });
  return state.make<ConcatOp>(dtype, state.getType(dtype, shape), values, axis);
}

static Tile sliceAlong(KernelBuilder &b, const Tile &x, int64_t axis,
                       const Span &span) {
  Subscripts subscripts(axis, Interval());
  subscripts.emplace_back(span);
  return subscript(b, x, subscripts);
}

Tile frontend::roll(KernelBuilder &b, const Tile &x, const Operand &distance,
                    int64_t axis, const std::optional<Operand> &fill) {
  axis = normalizeAxis(axis, x.shape.size());
  State &state = b.getState();
  int64_t length = x.shape[axis];
  Tile amount =
      state.make<arith::IndexCastOp>(DType::Int64, state.getType(DType::Int64),
                                     state.toIndex(distance, "the distance"));
  Operand whole = getDType(distance) == DType::UInt64 ? distance : amount;
  Tile start =
      binary(b, Binary::Sub, length,
             astype(b, binary(b, Binary::Mod, whole, length), DType::Int64));
  Tile rolled = x;
  if (std::optional<int64_t> known = getKnownInteger(b, start); !known)
    rolled = sliceAlong(b, concatenate(b, {x, x}, axis), axis, {start, length});
  else if (*known != length)
    rolled = concatenate(b,
                         {sliceAlong(b, x, axis, {*known, length - *known}),
                          sliceAlong(b, x, axis, {int64_t(0), *known})},
                         axis);
  if (!fill)
    return rolled;

  amount = binary(b, Binary::Maximum,
                  binary(b, Binary::Minimum, amount, length), -length);
  Tile source =
      binary(b, Binary::Sub, getPositions(b, x.shape, axis, DType::Int32),
             astype(b, amount, DType::Int32));
  return where(
      b, compare(b, Comparison::Less, astype(b, source, DType::UInt32), length),
      rolled, conform(b, *fill, x.dtype, x.shape));
}

static Subscripts locatePart(KernelBuilder &b, const Tile &x,
                             const Operands &index, Shape shape) {
  if (shape.empty())
    shape.assign(x.shape.size(), 1);
  checkShape(shape);
  if (index.size() != x.shape.size() || shape.size() != x.shape.size())
    typeError("expected an index and a shape of {0} axes, got {1} and {2}",
              x.shape.size(), index.size(), shape.size());
  Subscripts spans;
  for (auto [position, length, whole] :
       llvm::zip_equal(index, shape, x.shape)) {
    if (whole % length != 0)
      typeError("expected shape {0} to divide {1}", shape, x.shape);
    State &state = b.getState();
    Value start = state.scaleIndex(position, length, "an index");
    spans.emplace_back(
        Span{state.make<arith::IndexCastOp>(DType::Int64,
                                            state.getType(DType::Int64), start),
             length});
  }
  return spans;
}

Tile frontend::extract(KernelBuilder &b, const Tile &x, const Operands &index,
                       const Shape &shape) {
  return reshape(b, subscript(b, x, locatePart(b, x, index, shape)), shape);
}

Tile frontend::insert(KernelBuilder &b, const Tile &x, const Operands &index,
                      const Operand &value) {
  return update(b, x, locatePart(b, x, index, getShape(value)), value);
}
