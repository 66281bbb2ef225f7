//===- Evaluator.cpp - Control code, one operation at a time --------------===//

#include "Evaluator.h"
#include "tile/Compiler/Compiler.h"
#include "tile/Dialect/Nest/IR/Nest.h"
#include "tile/Interpreter/Operations.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::nest;
using interpreter::Data;
using interpreter::Datum;
using interpreter::Format;
using interpreter::makeScalar;

int64_t nest::getIndex(const Item &item, int64_t ifUnknown) {
  return getDatum(item) ? static_cast<int64_t>((*getDatum(item))[0])
                        : ifUnknown;
}

Items nest::toItems(TypeRange types, ArrayRef<Argument> arguments) {
  Items items;
  for (auto [view, type, argument] :
       llvm::zip(wrapArguments(types, arguments), types, arguments))
    items.push_back(
        view ? Item(*view)
             : makeScalar(Format(type).fromStored(argument.slots.front())));
  return items;
}

std::vector<frontend::SourcePosition> nest::getPositions(Location location) {
  return toMessage(Diagnostic(location, DiagnosticSeverity::Error)).positions;
}

Items Evaluator::run(Region &region, ArrayRef<Item> arguments) {
  if (region.empty())
    return {};
  for (auto [value, item] : llvm::zip_equal(region.getArguments(), arguments))
    values[value] = item;
  for (Operation *op = &region.front().front();; op = op->getNextNode()) {
    Items operands;
    for (Value operand : op->getOperands())
      operands.push_back(values.at(operand));
    if (!op->getNextNode()) {
      afterOperation(op);
      return operands;
    }
    try {
      Items results = execute(op, operands);
      for (auto [value, item] : llvm::zip_equal(op->getResults(), results))
        values[value] = std::move(item);
    } catch (Error &error) {
      if (error.positions.empty() || isa<LaunchOp>(op))
        llvm::append_range(error.positions, getPositions(op->getLoc()));
      throw;
    }
    afterOperation(op);
  }
}

DatumRef Evaluator::Range::getIndex(uint64_t trip) const {
  return makeScalar(format.fromInteger(first + trip * step));
}

Evaluator::Range Evaluator::getRange(scf::ForOp loop, const Items &operands) {
  Format format(loop.getStep().getType());
  auto widen = [&](const Item &control) -> __int128 {
    uint64_t bits = (*getDatum(control))[0];
    return loop.getUnsignedCmp() ? __int128(bits) : format.toSigned(bits);
  };
  __int128 first = widen(operands[0]), end = widen(operands[1]),
           step = widen(operands[2]);
  // As in compiled code, a loop that would not advance is skipped.
  __int128 trips =
      step > 0 && end > first ? (end - first + step - 1) / step : 0;
  return {format, static_cast<uint64_t>(first), static_cast<uint64_t>(step),
          static_cast<uint64_t>(trips)};
}

Items Evaluator::runTrip(scf::ForOp loop, DatumRef index, Items carried) {
  carried.insert(carried.begin(), std::move(index));
  return run(loop.getRegion(), carried);
}

Items Evaluator::runLoop(scf::WhileOp loop, Items carried) {
  for (;;) {
    Items tested = run(loop.getBefore(), carried);
    ArrayRef<Item> forwarded = ArrayRef(tested).drop_front();
    if (!getIndex(tested.front()))
      return Items(forwarded);
    carried = run(loop.getAfter(), forwarded);
  }
}

/// An extent that is not known is taken to be that of the view that it is cut
/// from.
static View makeView(MakeViewOp op, const Items &operands) {
  const View *base = std::get_if<View>(&operands.front());
  size_t rank = op.getType().getRank();
  View view = base ? *base
                   : View::allocate(/*device=*/nullptr,
                                    op.getType().getElementType(), {});
  view.extents.resize(rank, 1);
  view.strides.resize(rank, 1);
  for (size_t axis = 0; axis < rank; ++axis) {
    view.extents[axis] =
        std::max<int64_t>(getIndex(operands[1 + axis], view.extents[axis]), 0);
    view.strides[axis] =
        getIndex(operands[1 + rank + axis], view.strides[axis]);
  }
  return view;
}

static View movePointer(OffsetOp op, View pointer, const DatumRef &distance) {
  if (distance)
    pointer.offset = static_cast<int64_t>(
        static_cast<uint64_t>(pointer.offset) +
        static_cast<uint64_t>(
            Format(op.getDistances().getType()).toSigned((*distance)[0])) *
            getStorageBytes(pointer.element));
  return pointer;
}

Items Evaluator::execute(Operation *op, const Items &operands) {
  return TypeSwitch<Operation *, Items>(op)
      .Case([&](scf::IfOp) {
        return run(op->getRegion(getIndex(operands[0]) ? 0 : 1), {});
      })
      .Case([&](scf::WhileOp loop) { return runLoop(loop, operands); })
      .Case([&](scf::ForOp loop) {
        Range range = getRange(loop, operands);
        Items carried(
            ArrayRef(operands).drop_front(loop.getNumControlOperands()));
        for (uint64_t trip = 0; trip < range.trips; ++trip)
          carried = runTrip(loop, range.getIndex(trip), std::move(carried));
        return carried;
      })
      .Case<AssumeOp, BaseOp>([&](Operation *) { return operands; })
      .Case([&](MakeViewOp made) { return Items{makeView(made, operands)}; })
      .Case([&](ExtentOp extent) {
        return Items{
            makeScalar(getView(operands[0]).extents[extent.getAxis()])};
      })
      .Case([&](StrideOp stride) {
        return Items{
            makeScalar(getView(operands[0]).strides[stride.getAxis()])};
      })
      .Default([&](Operation *) { return compute(op, operands); });
}

Items Evaluator::compute(Operation *op, const Items &operands) {
  if (!operands.empty() && !std::holds_alternative<DatumRef>(operands.back()) &&
      isa<arith::SelectOp>(op))
    return {operands[getIndex(operands[0], 1) ? 1 : 2]};
  Data data;
  for (const Item &operand : operands) {
    if (const View *pointer = std::get_if<View>(&operand))
      return {
          isa<OffsetOp>(op) && !hasTileShape(op->getOperand(1).getType())
              ? movePointer(cast<OffsetOp>(op), *pointer, getDatum(operands[1]))
              : *pointer};
    data.push_back(getDatum(operand));
  }
  if (llvm::is_contained(data, nullptr))
    return Items(op->getNumResults());

  auto combine = [&](const Data &halves) {
    return llvm::map_to_vector<3>(
        run(op->getRegion(0), Items(halves.begin(), halves.end())), getDatum);
  };
  Data results;
  if (auto reduce = dyn_cast<ReduceOp>(op))
    results = interpreter::evaluateReduce(reduce, data, combine);
  else if (auto scan = dyn_cast<ScanOp>(op))
    results = interpreter::evaluateScan(scan, data, combine);
  else if (isa<TileDialect>(op->getDialect()))
    results = {interpreter::evaluateTileOp(op, data)};
  else
    results = interpreter::evaluateElementwise(op, data);
  results.resize(op->getNumResults());
  return Items(results.begin(), results.end());
}

namespace {
/// The part of a tile that lies inside a view.
struct Window {
  Window(const View &view, ArrayRef<Item> offsets, Type type)
      : inArray(view), inTile(View::allocate(&Device::getHost(), view.element,
                                             getTileShape(type))),
        tile(inTile) {
    int64_t bytes = getStorageBytes(view.element);
    for (auto [axis, offset] : llvm::enumerate(offsets)) {
      int64_t start =
          std::clamp(getIndex(offset), -tile.extents[axis], view.extents[axis]);
      int64_t first = std::max<int64_t>(start, 0);
      inArray.extents[axis] = inTile.extents[axis] =
          std::min(start + tile.extents[axis], view.extents[axis]) - first;
      inArray.offset += first * view.strides[axis] * bytes;
      inTile.offset += (first - start) * tile.strides[axis] * bytes;
    }
  }

  View inArray, inTile, tile;
};
} // namespace

static void fill(const View &dense, const Datum &datum) {
  int64_t bytes = getStorageBytes(dense.element);
  Format format(dense.element);
  for (int64_t index : llvm::seq(dense.countBytes() / bytes)) {
    uint64_t stored = format.toStored(datum[index]);
    std::memcpy(reinterpret_cast<void *>(dense.getAddress() + index * bytes),
                &stored, bytes);
  }
}

static DatumRef toDatum(const View &dense) {
  int64_t bytes = getStorageBytes(dense.element);
  Format format(dense.element);
  Datum datum;
  for (int64_t index : llvm::seq(dense.countBytes() / bytes)) {
    uint64_t stored = 0;
    std::memcpy(&stored,
                reinterpret_cast<void *>(dense.getAddress() + index * bytes),
                bytes);
    datum.bits.push_back(format.getWidth() == 1 ? stored != 0
                                                : format.fromStored(stored));
  }
  return interpreter::share(std::move(datum));
}

DatumRef nest::evaluateLoad(LoadOp load, const Items &operands) {
  Window window(getView(operands[0]),
                ArrayRef(operands).slice(1, load.getOffsets().size()),
                load.getType());
  fill(window.tile,
       load.getPadding() ? *getDatum(operands.back()) : Datum{{0}, {}});
  copy(window.inArray, window.inTile);
  return toDatum(window.tile);
}

void nest::evaluateStore(StoreOp store, const Items &operands) {
  Window window(getView(operands[1]), ArrayRef(operands).drop_front(2),
                store.getValue().getType());
  fill(window.tile, *getDatum(operands[0]));
  copy(window.inTile, window.inArray);
}

std::optional<std::vector<double>> nest::readList(const Item &list, Type type) {
  const View *view = std::get_if<View>(&list);
  if (view ? view->isShadow() : !getDatum(list))
    return std::nullopt;
  DatumRef datum =
      view ? toDatum(view->getDense(Device::getHost())) : getDatum(list);
  Format format(getListElementType(type));
  std::vector<double> numbers;
  for (uint64_t bits : datum->bits)
    numbers.push_back(format.isFloat() ? format.toDouble(bits)
                      : format.getWidth() == 1
                          ? static_cast<double>(bits)
                          : static_cast<double>(format.toSigned(bits)));
  return numbers;
}
