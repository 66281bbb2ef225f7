//===- Reductions.cpp - Combining across registers, lanes and warps -------===//

#include "Lowerings.h"
#include "Memory.h"
#include "tile/Dialect/TileGPU/Utils/Rearrangement.h"

#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::tilegpu;

namespace {
/// One element of each of a reduction's tiles.
using Tuple = Values;

class Reducer {
public:
  Reducer(ReduceOp op, Emitter &emitter) : op(op), emitter(emitter) {}

  /// Combines each thread's registers along the axis.
  SmallVector<Tuple> combineRegisters(const Registers &registers,
                                      ArrayRef<Values> tiles) const;
  /// With `mustAgree`, all the lanes get the same bits.
  Tuple combineLanes(Tuple tuple, bool mustAgree) const;

private:
  Tuple combine(const Tuple &first, const Tuple &second) const {
    return tilegpu::combine(emitter, op.getCombiner(), first, second);
  }
  Tuple combineAll(ArrayRef<Tuple> tuples) const;
  Tuple shuffle(Tuple tuple, NVVM::ShflKind kind, Value lane) const;
  bool isExactlySymmetric() const;
  Type getInputType() const { return op.getInputs().front().getType(); }

  mutable ReduceOp op;
  Emitter &emitter;
};
} // namespace

Values tilegpu::combine(Emitter &emitter, Region &region, ValueRange first,
                        ValueRange second) {
  Block &combiner = region.front();
  IRMapping mapping;
  mapping.map(combiner.getArguments().take_front(first.size()), first);
  mapping.map(combiner.getArguments().drop_front(first.size()), second);
  for (Operation &step : combiner.without_terminator())
    emitter.clone(step, mapping);
  return llvm::map_to_vector<6>(
      combiner.getTerminator()->getOperands(),
      [&](Value result) { return mapping.lookupOrDefault(result); });
}

/// A tree has the shortest chain of dependences, and the least rounding error.
Tuple Reducer::combineAll(ArrayRef<Tuple> tuples) const {
  if (tuples.size() == 1)
    return tuples.front();
  Tuple first = combineAll(tuples.take_front(tuples.size() / 2));
  return combine(first, combineAll(tuples.drop_front(tuples.size() / 2)));
}

void tilegpu::maskPadding(Emitter &emitter, Type type, int64_t axis,
                          ArrayAttr identities, MutableArrayRef<Values> tiles) {
  Seat seat(emitter, type);
  for (auto [tile, identity] : llvm::zip_equal(tiles, identities)) {
    Value neutral =
        arith::ConstantOp::create(emitter, cast<TypedAttr>(identity));
    for (auto [index, value] : llvm::enumerate(tile))
      value = emitter.select(
          seat.holds(axis, seat.getRegisters().getOffset(index)[axis]), value,
          neutral);
  }
}

SmallVector<Tuple> Reducer::combineRegisters(const Registers &registers,
                                             ArrayRef<Values> tiles) const {
  SmallVector<Tuple> results;
  for (int64_t first : llvm::seq(registers.size())) {
    Coordinate offset = registers.getOffset(first);
    if (offset[op.getAxis()] != 0)
      continue;
    SmallVector<Tuple> line;
    for (int64_t position : registers.getOffsets(op.getAxis())) {
      offset[op.getAxis()] = position;
      int64_t index = registers.getIndex(offset);
      line.push_back(llvm::map_to_vector<6>(
          tiles, [&](const Values &tile) { return tile[index]; }));
    }
    results.push_back(combineAll(line));
  }
  return results;
}

Tuple Reducer::shuffle(Tuple tuple, NVVM::ShflKind kind, Value lane) const {
  for (Value &value : tuple)
    value = emitter.shuffle(value, kind, lane);
  return tuple;
}

/// Whether swapping the combiner's arguments cannot change even a rounding.
bool Reducer::isExactlySymmetric() const {
  Block &combiner = op.getCombiner().front();
  Operation &step = combiner.front();
  return llvm::hasSingleElement(combiner.without_terminator()) &&
         combiner.getNumArguments() == 2 &&
         step.hasTrait<OpTrait::IsCommutative>();
}

Tuple Reducer::combineLanes(Tuple tuple, bool mustAgree) const {
  int64_t weight = 1, crossed = 0;
  for (Digit digit : getLayout(getInputType()).getLanes())
    for (int64_t end = weight * digit.size; weight < end; weight *= 2)
      if (digit.axis == op.getAxis()) {
        tuple = combine(
            tuple, shuffle(tuple, NVVM::ShflKind::bfly, emitter.i32(weight)));
        crossed |= weight;
      }
  // Copies that differed in one bit could send the threads down different
  // branches.
  if (mustAgree && crossed != 0 && !isExactlySymmetric())
    return shuffle(tuple, NVVM::ShflKind::idx,
                   emitter.getThread() & (kWarpSize - 1 - crossed));
  return tuple;
}

static SmallVector<Values> transpose(ArrayRef<Values> rows) {
  SmallVector<Values> columns(rows.front().size());
  for (const Values &row : rows)
    for (auto [column, value] : llvm::zip_equal(columns, row))
      column.push_back(value);
  return columns;
}

static SmallVector<Values> lowerReduce(ReduceOp op, Operands<ReduceOp> operands,
                                       Emitter &emitter) {
  Reducer reducer(op, emitter);
  SmallVector<Exchange, 1> plans = getExchanges(op);
  auto tiles = llvm::to_vector_of<Values>(operands.getInputs());
  maskPadding(emitter, op.getInputs().front().getType(), op.getAxis(),
              op.getIdentities(), tiles);
  SmallVector<Tuple> partial = reducer.combineRegisters(
      getRegisters(op.getInputs().front().getType()), tiles);
  for (Tuple &tuple : partial)
    tuple = reducer.combineLanes(tuple, /*mustAgree=*/plans.empty());
  tiles = transpose(partial);
  if (plans.empty())
    return tiles;

  // Every thread combines all the warps' results, in the same order.
  for (auto [index, plan, tile] : llvm::enumerate(plans, tiles)) {
    if (index > 0)
      emitter.syncTeam();
    tile = exchange(emitter, op, plan, ValueRange(tile));
  }
  const Placement &gathered = plans.front().reader;
  return transpose(reducer.combineRegisters(
      Registers(gathered.layout, gathered.shape), tiles));
}

void tilegpu::addReductionLowerings(Lowerings &lowerings) {
  lowerings.add(lowerReduce);
}
