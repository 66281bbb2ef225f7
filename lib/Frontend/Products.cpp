//===- Products.cpp - Matrix products -------------------------------------===//

#include "State.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::frontend;

/// A longer batch becomes a loop.
static constexpr int64_t kMaxUnrolledBatch = 8;

static bool canAccumulate(DType element, DType sum) {
  if (element == DType::Bool || isRestricted(sum) ||
      isFloat(element) != isFloat(sum))
    return false;
  if (element == DType::TFloat32)
    return sum == DType::Float32;
  return sum == element || getBitWidth(sum) > getBitWidth(element);
}

/// The IR widens integers as signed numbers.
static Tile makeSigned(KernelBuilder &b, const Tile &x, DType sum) {
  if (!isUnsigned(x.dtype) || getBitWidth(x.dtype) == getBitWidth(sum))
    return x;
  return astype(b, x, x.dtype == DType::UInt8 ? DType::Int16 : sum);
}

static Tile dot(KernelBuilder &b, const Tile &x, const Tile &y, const Tile &acc,
                bool fastSum) {
  State &state = b.getState();
  return state.make<DotOp>(
      acc.dtype, state.get(x), state.get(y), state.get(acc),
      fastSum && getBitWidth(x.dtype) == 8 && isFloat(x.dtype));
}

/// The operands have rank 3, and a batch of the accumulator's length or of one.
static Tile dotEach(KernelBuilder &b, const Tile &x, const Tile &y,
                    const Tile &acc, bool fastSum) {
  auto multiply = [&](const Operand &number) {
    auto take = [&](const Tile &matrices) {
      return subscript(b, matrices,
                       {matrices.shape[0] == 1 ? Operand(int64_t(0)) : number});
    };
    Tile left = take(x), right = take(y);
    return expandDims(b, dot(b, left, right, take(acc), fastSum), 0);
  };
  int64_t batch = acc.shape[0];
  if (batch <= kMaxUnrolledBatch) {
    std::vector<Tile> results;
    for (int64_t number : llvm::seq(batch))
      results.push_back(multiply(number));
    return concatenate(b, results, 0);
  }
  Variables carried = b.beginFor(int64_t(0), batch, int64_t(1), {acc});
  const Tile &number = std::get<Tile>(carried[0]);
  Tile next = update(b, std::get<Tile>(carried[1]), {Span{number, 1}},
                     multiply(number));
  return std::get<Tile>(b.endFor({next}, std::nullopt).front());
}

static Shape getBatch(const Tile &x) {
  return {x.shape.begin(), x.shape.end() - 2};
}

static Shape getProductShape(const Tile &x, const Tile &y) {
  if (x.shape.size() < 2 || y.shape.size() < 2 ||
      x.shape.back() != y.shape.end()[-2])
    typeError("cannot multiply matrices of shapes {0} and {1}", x.shape,
              y.shape);
  Shape shape = getCommonShape(getBatch(x), getBatch(y));
  shape.insert(shape.end(), {x.shape.end()[-2], y.shape.back()});
  checkShape(shape);
  return shape;
}

Tile frontend::mma(KernelBuilder &b, const Tile &left, const Tile &right,
                   const Tile &acc, bool fastSum) {
  Shape shape = getProductShape(left, right);
  if (acc.shape != shape)
    typeError("expected an accumulator of shape {0}, got {1}", shape,
              acc.shape);
  bool areBytes = isInteger(left.dtype) && isInteger(right.dtype) &&
                  getBitWidth(left.dtype) == 8 && getBitWidth(right.dtype) == 8;
  if (left.dtype != right.dtype && !areBytes)
    typeError("expected matrices of one type, got {0} and {1}", left.dtype,
              right.dtype);
  if (!canAccumulate(left.dtype, acc.dtype) ||
      !canAccumulate(right.dtype, acc.dtype))
    typeError("cannot sum products of {0} in {1}", left.dtype, acc.dtype);

  Tile x = makeSigned(b, left, acc.dtype), y = makeSigned(b, right, acc.dtype);
  DType element =
      getBitWidth(x.dtype) < getBitWidth(y.dtype) ? y.dtype : x.dtype;
  x = astype(b, x, element);
  y = astype(b, y, element);
  if (shape.size() == 2)
    return dot(b, x, y, acc, fastSum);

  auto stack = [&](const Tile &matrices) {
    Shape whole = computeProduct(getBatch(matrices)) == 1 ? getBatch(matrices)
                                                          : getBatch(acc);
    whole.insert(whole.end(), matrices.shape.end() - 2, matrices.shape.end());
    return reshape(b, broadcastTo(b, matrices, whole),
                   {-1, whole.end()[-2], whole.back()});
  };
  x = stack(x);
  y = stack(y);
  return reshape(b, dotEach(b, x, y, stack(acc), fastSum), shape);
}

Tile frontend::matmul(KernelBuilder &b, const Tile &left, const Tile &right) {
  DType dtype = promote(left.dtype, right.dtype);
  // As in NumPy, a vector is a matrix whose extra axis the result drops.
  Tile x =
      astype(b, left.shape.size() == 1 ? expandDims(b, left, 0) : left, dtype);
  Tile y = astype(b, right.shape.size() == 1 ? expandDims(b, right, 1) : right,
                  dtype);
  Shape shape = getProductShape(x, y);
  DType sum = isFloat(dtype)
                  ? (dtype == DType::Float64 ? dtype : DType::Float32)
              : getBitWidth(dtype) < 32 ? DType::Int32
                                        : dtype;
  // The result wraps to the operands' width, so their signedness does not
  // matter.
  if (isUnsigned(dtype) && getBitWidth(dtype) < 32) {
    DType same = dtype == DType::UInt8 ? DType::Int8 : DType::Int16;
    x = astype(b, x, same);
    y = astype(b, y, same);
  }
  Tile product = mma(b, x, y, full(b, shape, false, sum));
  if (left.shape.size() == 1)
    shape.erase(shape.end() - 2);
  if (right.shape.size() == 1)
    shape.pop_back();
  return reshape(b, astype(b, product, dtype), shape);
}
