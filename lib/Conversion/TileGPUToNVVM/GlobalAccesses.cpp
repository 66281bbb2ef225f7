//===- GlobalAccesses.cpp - Loads, stores, gathers and scatters -----------===//

#include "Lowerings.h"
#include "Memory.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::tilegpu;

namespace {
/// Where a tile lies in a view, as one thread sees it.
class Window {
public:
  Window(Emitter &emitter, Operation *op, ValueRange view,
         ArrayRef<ValueRange> offsets);

  using Visitor =
      function_ref<void(Value address, Value inside, ArrayRef<int64_t> indices,
                        Values &registers)>;

  /// Visits the thread's elements in the widest vectors that the view's edge
  /// does not cut. Returns `registers` as the visits leave them.
  Values forEachVector(const Values &registers, Visitor visit);

  const Seat seat;

private:
  Values forEachVector(int64_t width, bool isInterior, Values registers,
                       Visitor visit);
  /// The predicate that the whole tile is inside the view.
  Value isInterior() const;

  Emitter &emitter;
  const ViewAccess &access;
  /// The address of the thread's first element.
  Value first;
  SmallVector<Int> strideBytes;
  /// Along each axis, the part of the tile that is inside the view.
  SmallVector<Int> begins, ends;
};
} // namespace

Window::Window(Emitter &emitter, Operation *op, ValueRange view,
               ArrayRef<ValueRange> offsets)
    : seat(emitter, getAccessedTile(op).getType()), emitter(emitter),
      access(emitter.frame.accesses.at(op)), first(view.front()) {
  int64_t elementBytes =
      getStorageBytes(getElementTypeOrSelf(getAccessedTile(op)));
  ValueRange extents = view.slice(1, offsets.size()),
             strides = view.take_back(offsets.size());
  for (auto [axis, length] : llvm::enumerate(seat.getShape())) {
    Int offset = emitter.wrap(offsets[axis].front()).to(64);
    auto locateInTile = [&](Value edge) {
      Value distance = LLVM::SSubSat::create(emitter, edge, offset);
      return emitter.wrap(distance).clamp(0, length).to(32);
    };
    begins.push_back(locateInTile(emitter.zero(emitter.getI64Type())));
    ends.push_back(locateInTile(emitter.wrap(extents[axis]).to(64)));
    strideBytes.push_back(emitter.wrap(strides[axis]).to(64) * elementBytes);
    first = emitter.advance(first, (offset + seat.getOrigin()[axis].to(64)) *
                                       strideBytes.back());
  }
}

Value Window::isInterior() const {
  Value inside;
  for (auto [axis, length] : llvm::enumerate(seat.getShape())) {
    inside = emitter.both(inside, ends[axis].equals(length));
    if (access.mayUnderrun[axis])
      inside = emitter.both(inside, begins[axis].equals(0));
  }
  return inside;
}

Values Window::forEachVector(int64_t width, bool isInterior, Values registers,
                             Visitor visit) {
  seat.getRegisters().forEachVector(
      access.minorAxis, width,
      [&](const Coordinate &offset, ArrayRef<int64_t> indices) {
        Value address = first,
              inside = isInterior ? seat.holds(offset) : nullptr;
        for (auto [axis, origin] : llvm::enumerate(seat.getOrigin())) {
          if (offset[axis] != 0)
            address =
                emitter.advance(address, strideBytes[axis] * offset[axis]);
          if (isInterior)
            continue;
          inside = emitter.both(inside, ends[axis] - origin > offset[axis]);
          if (access.mayUnderrun[axis])
            inside =
                emitter.both(inside, begins[axis] - origin <= offset[axis]);
        }
        visit(address, inside, indices, registers);
      });
  return registers;
}

Values Window::forEachVector(const Values &registers, Visitor visit) {
  int64_t axis = access.minorAxis;
  int64_t width = access.width == 1
                      ? 1
                      : seat.getLayout().getVectorWidth(
                            axis, seat.getShape()[axis], access.width);
  if (width <= access.edgeMultiple)
    return forEachVector(width, /*isInterior=*/false, registers, visit);

  auto branch =
      scf::IfOp::create(emitter, ValueRange(registers).getTypes(), isInterior(),
                        /*addThenBlock=*/true, /*addElseBlock=*/true);
  OpBuilder::InsertionGuard guard(emitter);
  emitter.setInsertionPointToStart(branch.thenBlock());
  scf::YieldOp::create(
      emitter, forEachVector(width, /*isInterior=*/true, registers, visit));
  emitter.setInsertionPointToStart(branch.elseBlock());
  scf::YieldOp::create(emitter,
                       forEachVector(access.edgeMultiple, /*isInterior=*/false,
                                     registers, visit));
  return branch.getResults();
}

static Values lowerLoad(LoadOp op, Operands<LoadOp> operands,
                        Emitter &emitter) {
  Window window(emitter, op, operands.getView(), operands.getOffsets());
  Value padding = op.getPadding() ? operands.getPadding().front()
                                  : emitter.zero(getRegisterType(op.getType()));
  return window.forEachVector(
      Values(window.seat.getRegisters().size(), padding),
      [&](Value address, Value inside, ArrayRef<int64_t> indices,
          Values &registers) {
        loadVector(emitter, address, inside, registers, indices,
                   emitter.frame.invariantReads.contains(op));
      });
}

static void lowerStore(StoreOp op, Operands<StoreOp> operands,
                       Emitter &emitter) {
  Window window(emitter, op, operands.getView(), operands.getOffsets());
  window.forEachVector({}, [&](Value address, Value inside,
                               ArrayRef<int64_t> indices, Values &) {
    storeVector(emitter, address,
                emitter.both(inside, window.seat.isFirstCopy()),
                operands.getValue(), indices);
  });
}

/// The predicate that register `index` takes part in a gather or a scatter.
static Value isActive(Emitter &emitter, const Seat &seat, ValueRange mask,
                      int64_t index) {
  return emitter.both(seat.holds(seat.getRegisters().getOffset(index)),
                      mask.empty() ? nullptr : mask[index]);
}

static Values lowerGather(GatherOp op, Operands<GatherOp> operands,
                          Emitter &emitter) {
  Seat seat(emitter, op.getType());
  Values registers = operands.getFallback();
  if (registers.empty())
    registers.assign(seat.getRegisters().size(),
                     emitter.zero(getRegisterType(op.getType())));
  for (auto [index, pointer] : llvm::enumerate(operands.getPointers()))
    loadVector(emitter, pointer,
               isActive(emitter, seat, operands.getMask(), index), registers,
               index, emitter.frame.invariantReads.contains(op));
  return registers;
}

static void lowerScatter(ScatterOp op, Operands<ScatterOp> operands,
                         Emitter &emitter) {
  Seat seat(emitter, op.getValues().getType());
  // Pointers may repeat, which is a race unless the stores are relaxed.
  for (auto [index, pointer] : llvm::enumerate(operands.getPointers()))
    storeVector(emitter, pointer,
                emitter.both(isActive(emitter, seat, operands.getMask(), index),
                             seat.isFirstCopy()),
                operands.getValues(), index, /*isRelaxed=*/true);
}

static Values lowerMakeView(MakeViewOp, Operands<MakeViewOp> operands,
                            Emitter &) {
  Values parts;
  for (ValueRange part : operands.getOperands())
    parts.push_back(part.front());
  return parts;
}

static Values lowerBase(BaseOp, Operands<BaseOp> operands, Emitter &) {
  return {operands.getView().front()};
}

static Values lowerExtent(ExtentOp op, Operands<ExtentOp> operands, Emitter &) {
  return {operands.getView()[1 + op.getAxis()]};
}

static Values lowerStride(StrideOp op, Operands<StrideOp> operands, Emitter &) {
  return {
      operands.getView()[1 + op.getView().getType().getRank() + op.getAxis()]};
}

void tilegpu::addGlobalAccessLowerings(Lowerings &lowerings) {
  lowerings.add(lowerLoad);
  lowerings.add(lowerStore);
  lowerings.add(lowerGather);
  lowerings.add(lowerScatter);
  lowerings.add(lowerMakeView);
  lowerings.add(lowerBase);
  lowerings.add(lowerExtent);
  lowerings.add(lowerStride);
}
