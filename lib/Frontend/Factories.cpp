//===- Factories.cpp - Tiles and scalars from nothing ---------------------===//

#include "State.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::frontend;

static Tile castScalar(KernelBuilder &b, const Operand &x, DType dtype,
                       StringRef what) {
  if (!getShape(x).empty())
    typeError("expected {0} to be a scalar, got shape {1}", what, getShape(x));
  // A loose integer may have either signedness, but must not lose bits.
  if (!asTile(x) && isInteger(getDType(x)) && isInteger(dtype))
    if (const auto *number = std::get_if<int64_t>(&x);
        getBitWidth(dtype) < 64 &&
        !(number && (llvm::isIntN(getBitWidth(dtype), *number) ||
                     llvm::isUIntN(getBitWidth(dtype), *number))))
      return castImplicitly(b, x, dtype);
  return astype(b, x, dtype);
}

Tile frontend::full(KernelBuilder &b, const Shape &shape, const Operand &value,
                    DType dtype) {
  return broadcastTo(b, castScalar(b, value, dtype, "the fill value"), shape);
}

Tile frontend::arange(KernelBuilder &b, int64_t size, DType dtype,
                      const Operand &start, const Operand &step) {
  checkShape({size});
  if (dtype == DType::Bool)
    typeError("expected a range of numbers, got {0}", dtype);
  State &state = b.getState();
  // A narrow float would round the positions themselves.
  DType working =
      isFloat(dtype) && dtype != DType::Float64 ? DType::Float32 : dtype;
  Tile positions = astype(
      b, state.make<IotaOp>(DType::Int32, state.getType(DType::Int32, size)),
      working);
  positions = binary(b, Binary::Mul, positions,
                     castScalar(b, step, working, "the step"));
  positions = binary(b, Binary::Add, positions,
                     castScalar(b, start, working, "the start"));
  return astype(b, positions, dtype);
}

Tile frontend::getPositions(KernelBuilder &b, const Shape &shape, size_t axis,
                            DType dtype) {
  Shape line(shape.size() - axis, 1);
  line.front() = shape[axis];
  return reshape(b, arange(b, shape[axis], dtype, int64_t(0), int64_t(1)),
                 line);
}

Tile frontend::fromElements(KernelBuilder &b, const Shape &shape,
                            const Operands &elements, DType dtype) {
  checkShape(shape);
  if (std::ssize(elements) != computeProduct(shape))
    valueError("expected {0} elements, got {1}", computeProduct(shape),
               elements.size());
  if (shape.empty())
    return castScalar(b, elements.front(), dtype, "an element");

  State &state = b.getState();
  SmallVector<Attribute> constants;
  SmallVector<std::pair<int64_t, Tile>> computed;
  for (auto [position, element] : llvm::enumerate(elements)) {
    Tile scalar = castScalar(b, element, dtype, "an element");
    Attribute &constant =
        constants.emplace_back(state.ir.getZeroAttr(state.getType(dtype)));
    if (!matchPattern(state.get(scalar), m_Constant(&constant)))
      computed.emplace_back(position, scalar);
  }
  auto type = cast<ShapedType>(state.getType(dtype, std::ssize(elements)));
  Tile row = state.wrap(arith::ConstantOp::create(
                            state.ir, DenseElementsAttr::get(type, constants)),
                        dtype);
  for (const auto &[position, scalar] : computed)
    row = update(b, row, {Operand(position)}, scalar);
  return reshape(b, row, shape);
}

static int64_t checkGridAxis(int64_t axis) {
  if (axis < 0 || axis > 2)
    valueError("expected an axis of the grid to be 0, 1 or 2, got {0}", axis);
  return axis;
}

Tile frontend::blockId(KernelBuilder &b, int64_t axis) {
  State &state = b.getState();
  return state.fromIndex(BlockIdOp::create(state.ir, checkGridAxis(axis)),
                         DType::Int32);
}

Tile frontend::numBlocks(KernelBuilder &b, int64_t axis) {
  State &state = b.getState();
  return state.fromIndex(NumBlocksOp::create(state.ir, checkGridAxis(axis)),
                         DType::Int32);
}

Tile frontend::assumeDivisible(KernelBuilder &b, const Operand &x,
                               int64_t divisor) {
  if (!isInteger(getDType(x)) || !getShape(x).empty())
    typeError("expected an integer scalar, got {0} of shape {1}", getDType(x),
              getShape(x));
  if (divisor < 1)
    valueError("expected a positive divisor, got {0}", divisor);
  // Only the factors of two are of use.
  State &state = b.getState();
  return state.make<AssumeOp>(getDType(x), state.get(toTile(b, x)),
                              divisor & -divisor, IntegerAttr(), IntegerAttr());
}
