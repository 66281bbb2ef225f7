//===- Rearrangements.cpp - Shape operations ------------------------------===//
//
// Where the layouts agree, these only rename registers.
//
//===----------------------------------------------------------------------===//

#include "Lowerings.h"
#include "Memory.h"
#include "tile/Dialect/TileGPU/Utils/Rearrangement.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::tilegpu;

/// The registers of the result of `op`, each being the one of its first operand
/// at the offset that `findSource` gives.
static Values rename(Operation *op, ValueRange source,
                     function_ref<Coordinate(Coordinate)> findSource) {
  Type from = op->getOperand(0).getType(), to = op->getResult(0).getType();
  if (!hasLayout(to))
    return source;
  Registers results = getRegisters(to);
  if (!hasLayout(from))
    return Values(results.size(), source.front());
  Registers sources = getRegisters(from);
  Values renamed;
  for (int64_t index : llvm::seq(results.size()))
    renamed.push_back(
        source[sources.getIndex(findSource(results.getOffset(index)))]);
  return renamed;
}

static std::optional<Exchange> findExchange(Operation *op) {
  SmallVector<Exchange, 1> plans = getExchanges(op);
  return plans.empty() ? std::nullopt : std::optional(plans.front());
}

static Values lowerConvertLayout(ConvertLayoutOp op,
                                 Operands<ConvertLayoutOp> operands,
                                 Emitter &emitter) {
  if (std::optional<Exchange> plan = findExchange(op))
    return exchange(emitter, op, *plan, operands.getSource());
  return operands.getSource();
}

static Values lowerBroadcast(BroadcastOp op, Operands<BroadcastOp> operands,
                             Emitter &) {
  ArrayRef<int64_t> shape = getTileShape(op.getSource().getType());
  return rename(op, operands.getSource(), [&](Coordinate offset) {
    offset.erase(offset.begin(), offset.end() - shape.size());
    for (auto [position, extent] : llvm::zip_equal(offset, shape))
      position %= extent;
    return offset;
  });
}

static Values lowerPermute(PermuteOp op, Operands<PermuteOp> operands,
                           Emitter &) {
  SmallVector<int64_t> inverse = invertPermutationVector(op.getOrder());
  return rename(op, operands.getSource(), [&](const Coordinate &offset) {
    return Coordinate(applyPermutation(ArrayRef(offset), inverse));
  });
}

static Values lowerReshape(ReshapeOp op, Operands<ReshapeOp> operands,
                           Emitter &emitter) {
  if (std::optional<Exchange> plan = findExchange(op))
    return exchange(emitter, op, *plan, operands.getSource());
  // Registers are in row-major order, which a reshape keeps.
  return operands.getSource();
}

static Values lowerSlice(SliceOp op, Operands<SliceOp> operands,
                         Emitter &emitter) {
  std::optional<Exchange> plan = findExchange(op);
  if (!plan)
    return rename(op, operands.getSource(), [&](Coordinate offset) {
      for (auto [axis, start] : llvm::enumerate(op.getStaticOffsets()))
        offset[axis] = start + offset[axis] * op.getStep(axis);
      return offset;
    });

  Shift shift = {emitter.i32(0)};
  const ValueRange *dynamic = operands.getDynamicOffsets().begin();
  for (auto [axis, start] : llvm::enumerate(op.getStaticOffsets())) {
    if (ShapedType::isStatic(start))
      continue;
    auto [least, most] = op.getOffsetRange(axis);
    Int clamped = emitter.wrap(dynamic++->front()).clamp(least, most).to(32);
    int64_t stride = plan->strides[axis];
    shift = {shift.elements + clamped * stride, shift.least + least * stride,
             shift.most + most * stride};
  }
  return exchange(emitter, op, *plan, operands.getSource(), shift);
}

/// The registers of a tile that is padded to `shape`.
static Values pad(Type tile, ValueRange held, ArrayRef<int64_t> shape) {
  Registers own = getRegisters(tile), all(getLayout(tile), shape);
  return llvm::map_to_vector<6>(llvm::seq(all.size()), [&](int64_t index) {
    return held[own.find(all.getOffset(index)).value_or(0)];
  });
}

static SmallVector<Values> lowerSlices(SlicesOp op, Operands<SlicesOp> operands,
                                       Emitter &emitter) {
  Type from = op.getSource().getType(), to = op.getSliceType();
  Registers sources = getRegisters(from), wanted = getRegisters(to);
  SmallVector<Values> results(op.getNumResults(), Values(wanted.size()));
  SmallVector<Coordinate> elsewhere;
  SmallVector<Value *> missing;
  for (auto [number, result] : llvm::enumerate(results))
    for (auto [index, value] : llvm::enumerate(result)) {
      Coordinate offset = wanted.getOffset(index);
      for (auto [position, start] : llvm::zip(offset, op.getStart(number)))
        position += start;
      std::optional<int64_t> own = sources.find(offset);
      if (own && getLayout(from) == getLayout(to)) {
        value = operands.getSource()[*own];
      } else {
        elsewhere.push_back(offset);
        missing.push_back(&value);
      }
    }
  std::optional<Exchange> plan = findExchange(op);
  if (!plan)
    return results;

  Values written = pad(from, operands.getSource(), plan->reader.shape);
  for (auto [value, read] : llvm::zip_equal(
           missing, exchangeAt(emitter, op, *plan, written, elsewhere)))
    *value = read;
  return results;
}

static Values lowerConcat(ConcatOp op, Operands<ConcatOp> operands,
                          Emitter &emitter) {
  if (std::optional<Exchange> plan = findExchange(op))
    return exchange(emitter, op, *plan, operands.getParts());

  Registers results = getRegisters(op.getType());
  Values joined(results.size());
  int64_t start = 0;
  for (auto [type, values] :
       llvm::zip_equal(op.getParts().getTypes(), operands.getParts())) {
    Registers part = getRegisters(type);
    for (auto [index, value] : llvm::enumerate(values)) {
      Coordinate offset = part.getOffset(index);
      offset[op.getAxis()] += start;
      joined[results.getIndex(offset)] = value;
    }
    start += getTileShape(type)[op.getAxis()];
  }
  return joined;
}

static Values lowerTake(TakeOp op, Operands<TakeOp> operands,
                        Emitter &emitter) {
  Seat seat(emitter, op.getType());
  int64_t last = op.getSource().getType().getDimSize(0) - 1;
  SmallVector<Int> positions;
  for (auto [index, position] : llvm::enumerate(operands.getPositions())) {
    Value clamped = emitter.wrap(position).to(64).clamp(0, last).to(32);
    positions.push_back(emitter.wrap(
        emitter.select(seat.holds(seat.getRegisters().getOffset(index)),
                       clamped, emitter.i32(0))));
  }
  return lookUp(emitter, op, getExchanges(op).front(), operands.getSource(),
                positions);
}

void tilegpu::addRearrangementLowerings(Lowerings &lowerings) {
  lowerings.add(lowerConvertLayout);
  lowerings.add(lowerBroadcast);
  lowerings.add(lowerPermute);
  lowerings.add(lowerReshape);
  lowerings.add(lowerSlice);
  lowerings.add(lowerSlices);
  lowerings.add(lowerConcat);
  lowerings.add(lowerTake);
}
