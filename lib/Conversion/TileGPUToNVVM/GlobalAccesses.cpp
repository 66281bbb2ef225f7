//===- GlobalAccesses.cpp - Loads, stores, gathers and scatters -----------===//

#include "Lowerings.h"
#include "Memory.h"
#include "Window.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::tilegpu;

template <typename Op>
static Window openWindow(Op op, Operands<Op> operands, Emitter &emitter) {
  Type tile = getAccessedTile(op).getType();
  return {emitter,
          Seat(emitter, tile),
          getStorageBytes(getElementTypeOrSelf(tile)),
          emitter.frame.accesses.at(op),
          operands.getView(),
          getScalars(operands.getOffsets())};
}

using Visitor = function_ref<void(
    Value address, Value inside, ArrayRef<int64_t> indices, Values &registers)>;

/// Visits the thread's elements in the widest vectors that the view's edge does
/// not cut. Returns `registers` as the visits leave them.
static Values forEachVector(Emitter &emitter, const Window &window,
                            const Values &registers, Visitor visit) {
  const Seat &seat = window.seat;
  const ViewAccess &access = window.access;
  auto visitAll = [&](int64_t width, bool isInterior) {
    Values updated = registers;
    seat.getRegisters().forEachVector(
        access.minorAxis, width,
        [&](const Coordinate &offset, ArrayRef<int64_t> indices) {
          Value address = window.getAddress(offset);
          visit(address,
                isInterior ? seat.holds(offset) : window.contains(offset),
                indices, updated);
        });
    return updated;
  };

  int64_t axis = access.minorAxis;
  int64_t width = access.width == 1
                      ? 1
                      : seat.getLayout().getVectorWidth(
                            axis, seat.getShape()[axis], access.width);
  if (width <= access.edgeMultiple)
    return visitAll(width, /*isInterior=*/false);

  auto branch = scf::IfOp::create(emitter, ValueRange(registers).getTypes(),
                                  window.isInterior(), /*addThenBlock=*/true,
                                  /*addElseBlock=*/true);
  OpBuilder::InsertionGuard guard(emitter);
  emitter.setInsertionPointToStart(branch.thenBlock());
  scf::YieldOp::create(emitter, visitAll(width, /*isInterior=*/true));
  emitter.setInsertionPointToStart(branch.elseBlock());
  scf::YieldOp::create(emitter,
                       visitAll(access.edgeMultiple, /*isInterior=*/false));
  return branch.getResults();
}

static Values lowerLoad(LoadOp op, Operands<LoadOp> operands,
                        Emitter &emitter) {
  Window window = openWindow(op, operands, emitter);
  Value padding = op.getPadding() ? operands.getPadding().front()
                                  : emitter.zero(getRegisterType(op.getType()));
  return forEachVector(
      emitter, window, Values(window.seat.getRegisters().size(), padding),
      [&](Value address, Value inside, ArrayRef<int64_t> indices,
          Values &registers) {
        loadVector(emitter, address, inside, registers, indices,
                   emitter.frame.invariantReads.contains(op));
      });
}

static void lowerStore(StoreOp op, Operands<StoreOp> operands,
                       Emitter &emitter) {
  Window window = openWindow(op, operands, emitter);
  forEachVector(
      emitter, window, {},
      [&](Value address, Value inside, ArrayRef<int64_t> indices, Values &) {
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

/// Visits the runs of registers whose pointers reach one vector.
static void forEachRun(Operation *op, const Seat &seat, const Frame &frame,
                       function_ref<void(ArrayRef<int64_t> indices)> visit) {
  const ViewAccess &access = frame.accesses.at(op);
  int64_t axis = access.minorAxis;
  seat.getRegisters().forEachVector(
      axis,
      access.width == 1 ? 1
                        : seat.getLayout().getVectorWidth(
                              axis, seat.getShape()[axis], access.width),
      [&](const Coordinate &, ArrayRef<int64_t> indices) { visit(indices); });
}

static Values lowerGather(GatherOp op, Operands<GatherOp> operands,
                          Emitter &emitter) {
  Seat seat(emitter, op.getType());
  Values registers = operands.getFallback();
  if (registers.empty())
    registers.assign(seat.getRegisters().size(),
                     emitter.zero(getRegisterType(op.getType())));
  forEachRun(op, seat, emitter.frame, [&](ArrayRef<int64_t> indices) {
    loadVector(emitter, operands.getPointers()[indices[0]],
               isActive(emitter, seat, operands.getMask(), indices[0]),
               registers, indices, emitter.frame.invariantReads.contains(op));
  });
  return registers;
}

static void lowerScatter(ScatterOp op, Operands<ScatterOp> operands,
                         Emitter &emitter) {
  Seat seat(emitter, op.getValues().getType());
  // Pointers may repeat, which is a race unless the stores are relaxed.
  forEachRun(op, seat, emitter.frame, [&](ArrayRef<int64_t> indices) {
    storeVector(
        emitter, operands.getPointers()[indices[0]],
        emitter.both(isActive(emitter, seat, operands.getMask(), indices[0]),
                     seat.isFirstCopy()),
        operands.getValues(), indices, /*isRelaxed=*/true);
  });
}

static Values lowerMakeView(MakeViewOp, Operands<MakeViewOp> operands,
                            Emitter &) {
  return getScalars(operands.getOperands());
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
