//===- Tiles.cpp - The meaning of shape operations, dots and reductions ---===//

#include "tile/Interpreter/Operations.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::interpreter;

/// A tile of `shape` whose element at position p is element
/// `start + dot(p, steps)` of `source`.
static Datum pick(const Datum &source, ArrayRef<int64_t> shape, int64_t start,
                  ArrayRef<int64_t> steps) {
  Datum result;
  forEachPosition(shape, [&](ArrayRef<int64_t> position) {
    result.append(source, std::inner_product(position.begin(), position.end(),
                                             steps.begin(), start));
  });
  return result;
}

static Datum evaluate(IotaOp op, const Data &) {
  Datum result;
  llvm::append_range(result.bits, llvm::seq(op.getType().getNumElements()));
  return result;
}

static Datum evaluate(BroadcastOp op, const Data &operands) {
  ArrayRef<int64_t> from = getTileShape(op.getSource().getType());
  ArrayRef<int64_t> to = op.getType().getShape();
  SmallVector<int64_t> steps(to.size() - from.size(), 0);
  for (auto [extent, stride] : llvm::zip(from, computeStrides(from)))
    steps.push_back(extent == 1 ? 0 : stride);
  return pick(*operands[0], to, 0, steps);
}

static Datum evaluate(PermuteOp op, const Data &operands) {
  SmallVector<int64_t> strides =
      computeStrides(op.getSource().getType().getShape());
  return pick(*operands[0], op.getType().getShape(), 0,
              applyPermutation(strides, op.getOrder()));
}

static Datum evaluate(SliceOp op, const Data &operands) {
  ArrayRef<int64_t> from = op.getSource().getType().getShape();
  ArrayRef<int64_t> to = op.getType().getShape();
  SmallVector<int64_t> steps = computeStrides(from);
  int64_t start = 0;
  size_t nextOperand = 1;
  for (size_t axis : llvm::seq(from.size())) {
    int64_t offset = op.getStaticOffsets()[axis];
    if (ShapedType::isDynamic(offset))
      offset = (*operands[nextOperand++])[0];
    int64_t step = to[axis] == 1 ? 0 : op.getStep(axis);
    int64_t reach = (to[axis] - 1) * step;
    offset = std::clamp(offset, std::max<int64_t>(-reach, 0),
                        from[axis] - 1 - std::max<int64_t>(reach, 0));
    start += offset * steps[axis];
    steps[axis] *= step;
  }
  Datum result = pick(*operands[0], to, start, steps);
  for (const DatumRef &offset : llvm::drop_begin(operands))
    for (size_t i : llvm::seq(result.size()))
      result.taint(i, offset->getTaint(0));
  return result;
}

static Datum evaluate(TakeOp op, const Data &operands) {
  const Datum &source = *operands[0], &positions = *operands[1];
  Format format(op.getPositions().getType());
  Datum result;
  for (auto [i, position] : llvm::enumerate(positions.bits)) {
    result.append(source, std::clamp<int64_t>(format.toSigned(position), 0,
                                              std::ssize(source) - 1));
    result.taint(i, positions.getTaint(i));
  }
  return result;
}

static Datum evaluate(ConcatOp op, const Data &parts) {
  size_t runs = ShapedType::getNumElements(
      op.getType().getShape().take_front(op.getAxis()));
  Datum result;
  for (size_t run : llvm::seq(runs))
    for (const DatumRef &part : parts) {
      size_t length = part->size() / runs;
      for (size_t i : llvm::seq(length))
        result.append(*part, run * length + i);
    }
  return result;
}

static Datum evaluate(OffsetOp op, const Data &operands) {
  Format format(op.getDistances().getType());
  uint64_t bytes =
      getStorageBytes(getElementTypeOrSelf(getPointeeType(op.getType())));
  Datum result = *operands[0];
  for (auto [address, distance] : llvm::zip(result.bits, operands[1]->bits))
    address += format.toSigned(distance) * bytes;
  for (size_t i : llvm::seq(result.size()))
    result.taint(i, operands[1]->getTaint(i));
  return result;
}

/// A sum depends on its accumulator, a row of `lhs` and a column of `rhs`.
static void taintSums(DotOp op, const Data &operands, Datum &sums) {
  SmallVector<Operation *> rows(op.getM()), columns(op.getN());
  for (auto [i, load] : llvm::enumerate(operands[0]->taints))
    if (load)
      rows[i / op.getK()] = load;
  for (auto [i, load] : llvm::enumerate(operands[1]->taints))
    if (load)
      columns[i % columns.size()] = load;
  for (size_t i : llvm::seq(sums.size()))
    for (Operation *load :
         {operands[2]->getTaint(i), columns[i % columns.size()],
          rows[i / columns.size()]})
      sums.taint(i, load);
}

/// Sums in `Number`, and narrows to the accumulator's type once, at the end.
template <typename Number>
static Datum multiply(DotOp op, const Data &operands,
                      Number (*widen)(const Format &, uint64_t),
                      uint64_t (*narrow)(const Format &, Number)) {
  std::vector<Number> matrices[3];
  for (unsigned operand : llvm::seq(3)) {
    Format format(op->getOperand(operand).getType());
    for (uint64_t bits : operands[operand]->bits)
      matrices[operand].push_back(widen(format, bits));
  }
  auto &[lhs, rhs, sums] = matrices;
  int64_t rows = op.getM(), columns = op.getN(), depth = op.getK();
  for (int64_t i = 0; i < rows; ++i)
    for (int64_t k = 0; k < depth; ++k)
      for (int64_t j = 0; j < columns; ++j)
        sums[i * columns + j] += lhs[i * depth + k] * rhs[k * columns + j];

  Format format(op.getType());
  Datum result;
  for (Number sum : sums)
    result.bits.push_back(narrow(format, sum));
  taintSums(op, operands, result);
  return result;
}

static Datum evaluate(DotOp op, const Data &operands) {
  if (Format(op.getType()).isFloat())
    return multiply<double>(
        op, operands,
        [](const Format &format, uint64_t bits) {
          return format.toDouble(bits);
        },
        [](const Format &format, double sum) {
          return format.fromDouble(sum);
        });
  return multiply<uint64_t>(
      op, operands,
      [](const Format &format, uint64_t bits) -> uint64_t {
        return format.toSigned(bits);
      },
      [](const Format &format, uint64_t sum) {
        return format.fromInteger(sum);
      });
}

DatumRef interpreter::evaluateTileOp(Operation *op, const Data &operands) {
  return TypeSwitch<Operation *, DatumRef>(op)
      .Case([&](ReshapeOp) { return operands[0]; })
      .Case<BroadcastOp, ConcatOp, DotOp, IotaOp, OffsetOp, PermuteOp, SliceOp,
            TakeOp>(
          [&](auto known) { return share(evaluate(known, operands)); })
      .Default(nullptr);
}

/// Combines neighbours along the axis, halving it until one element is left.
/// An odd element out is paired with the identity.
Data interpreter::evaluateReduce(ReduceOp op, const Data &inputs,
                                 function_ref<Data(const Data &)> combine) {
  ArrayRef<int64_t> shape = op.getInputShape();
  int64_t outer = ShapedType::getNumElements(shape.take_front(op.getAxis()));
  int64_t inner =
      ShapedType::getNumElements(shape.drop_front(op.getAxis() + 1));
  Data partial = inputs;
  for (int64_t length = shape[op.getAxis()]; length > 1;
       length = (length + 1) / 2) {
    Data halves;
    for (int64_t parity : {0, 1})
      for (auto [tile, attribute] : llvm::zip(partial, op.getIdentities())) {
        Datum identity = readAttribute(attribute);
        Datum half;
        forEachPosition(
            {outer, (length + 1) / 2, inner}, [&](ArrayRef<int64_t> at) {
              int64_t i = 2 * at[1] + parity;
              if (i < length)
                half.append(*tile, (at[0] * length + i) * inner + at[2]);
              else
                half.append(identity, 0);
            });
        halves.push_back(share(std::move(half)));
      }
    partial = combine(halves);
  }
  // The combiner may have yielded one scalar for all.
  for (DatumRef &tile : partial)
    tile = share(pick(*tile, {outer * inner}, 0, {1}));
  return partial;
}

/// Walks the axis one element at a time, in all its lines at once.
Data interpreter::evaluateScan(ScanOp op, const Data &inputs,
                               function_ref<Data(const Data &)> combine) {
  ArrayRef<int64_t> shape = op.getInputShape();
  int64_t length = shape[op.getAxis()];
  int64_t outer = ShapedType::getNumElements(shape.take_front(op.getAxis()));
  int64_t inner =
      ShapedType::getNumElements(shape.drop_front(op.getAxis() + 1));
  std::vector<Data> steps(length);
  Data running;
  for (int64_t count : llvm::seq(length)) {
    int64_t i = op.getReverse() ? length - 1 - count : count;
    for (const DatumRef &input : inputs)
      running.push_back(
          share(pick(*input, {outer, inner}, i * inner, {length * inner, 1})));
    if (count > 0)
      running = combine(running);
    steps[i] = running;
  }
  Data results;
  for (size_t number : llvm::seq(inputs.size())) {
    Datum result;
    forEachPosition({outer, length, inner}, [&](ArrayRef<int64_t> at) {
      result.append(*steps[at[1]][number], at[0] * inner + at[2]);
    });
    results.push_back(share(std::move(result)));
  }
  return results;
}
