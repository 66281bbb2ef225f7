//===- Buffers.cpp - Writing and reading matrices in shared memory --------===//

#include "Lowerings.h"
#include "Memory.h"
#include "tile/Dialect/TileGPU/Layout/Choices.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::tilegpu;

BufferPlace BufferPlace::atStart(Emitter &emitter, BufferType type,
                                 Value start) {
  Position zero = {emitter.i32(0), 0};
  return {type, emitter.wrap(start), {zero, zero}};
}

uint64_t tilegpu::getThreadBits(const Layout &layout, int64_t axis) {
  uint64_t bits = 0;
  for (int64_t thread : llvm::seq(layout.getNumWarps() * kWarpSize))
    bits |= layout.getThreadOffset(thread, /*rank=*/2)[axis];
  return bits;
}

static Position add(const Position &a, const Position &b) {
  uint64_t bits = a.bits | b.bits;
  // A carry may reach any bit above the lowest that they share.
  if (uint64_t shared = a.bits & b.bits)
    bits |= -(shared & -shared);
  return {a.value + b.value, bits};
}

BufferAddresses::BufferAddresses(Emitter &emitter, const BufferPlace &place,
                                 const Seat &seat)
    : emitter(emitter), buffer(place.type.getLayout()), start(place.start),
      row(add(place.corner[0],
              {seat.getOrigin()[0], getThreadBits(seat.getLayout(), 0)})),
      column(add(place.corner[1],
                 {seat.getOrigin()[1], getThreadBits(seat.getLayout(), 1)})),
      first(locate(row.value, column.value)) {}

Value BufferAddresses::get(ArrayRef<int64_t> offset) {
  int64_t nearRow = offset[0] % BufferLayout::kAtomRows;
  int64_t nearColumn = offset[1] % buffer.getPanelColumns();
  Value &near = nearby[{nearRow, nearColumn}];
  if (!near)
    near = emitter.getSharedAddress(start + locateNear(nearRow, nearColumn));
  return emitter.advance(
      near, emitter.i32(buffer.getPlainOffset(offset[0] - nearRow,
                                              offset[1] - nearColumn)));
}

Int BufferAddresses::locate(Int atRow, Int atColumn) const {
  Int plain = getPlainOffset(buffer, atRow, atColumn);
  return plain ^
         (plain >> BufferLayout::kSwizzleShift & buffer.getSwizzleMask());
}

Int BufferAddresses::locateNear(int64_t rows, int64_t columns) const {
  // Without carries a sum is an XOR, through which the swizzle distributes.
  if ((row.bits & rows) == 0 && (column.bits & columns) == 0)
    return first ^ buffer.swizzle(buffer.getPlainOffset(rows, columns));
  return locate(row.value + rows, column.value + columns);
}

static int64_t getVectorWidth(const BufferPlace &place, const Seat &seat) {
  return seat.getLayout().getVectorWidth(
      /*axis=*/1, seat.getShape()[1],
      kVectorBytes / place.type.getLayout().getElementBytes());
}

/// Writes 16 x 16 blocks of a tensor-core accumulator with stmatrix.
static void writeFragments(Emitter &emitter, const BufferPlace &place,
                           const Layout &layout, ArrayRef<int64_t> shape,
                           ValueRange values) {
  // Each lane gives the address of one row of one of the block's quarters.
  Layout rowStarts({{kFragmentRows, 0, 1}, {2, 1, 8}}, layout.getWarps());
  BufferAddresses addresses(emitter, place, Seat(emitter, rowStarts, shape));
  Registers registers(layout, shape);
  forEachBlock(registers, kFragmentRows, [&](int64_t row, int64_t column) {
    Values words;
    for (int64_t left : {column, column + 8})
      for (int64_t top : {row, row + 8})
        words.push_back(emitter.reinterpret(
            pack(emitter, values.slice(registers.getIndex({top, left}), 2)),
            emitter.getI32Type()));
    NVVM::StMatrixOp::create(emitter, addresses.get({row, column}), words,
                             NVVM::MMALayout::row,
                             emitter.getAttr<NVVM::LdStMatrixShapeAttr>(8, 8),
                             NVVM::LdStMatrixEltType::B16);
  });
}

void tilegpu::writeBuffer(Emitter &emitter, const BufferPlace &place,
                          const Layout &layout, ArrayRef<int64_t> shape,
                          ValueRange registers) {
  if (emitter.frame.architecture.hasHopperInstructions &&
      place.type.getLayout().getElementBytes() == 2 &&
      holdsFragments(layout, shape, kFragmentRows))
    return writeFragments(emitter, place, layout, shape, registers);

  Seat seat(emitter, layout, shape);
  BufferAddresses addresses(emitter, place, seat);
  seat.getRegisters().forEachVector(
      /*axis=*/1, getVectorWidth(place, seat),
      [&](const Coordinate &offset, ArrayRef<int64_t> indices) {
        Value address = addresses.get(offset);
        storeVector(emitter, address,
                    emitter.both(seat.holds(offset), seat.isFirstCopy()),
                    registers, indices);
      });
}

Values tilegpu::readBuffer(Emitter &emitter, const BufferPlace &place,
                           const Layout &layout, ArrayRef<int64_t> shape) {
  Seat seat(emitter, layout, shape);
  BufferAddresses addresses(emitter, place, seat);
  Values registers(seat.getRegisters().size(),
                   emitter.zero(place.type.getElementType()));
  seat.getRegisters().forEachVector(
      /*axis=*/1, getVectorWidth(place, seat),
      [&](const Coordinate &offset, ArrayRef<int64_t> indices) {
        Value address = addresses.get(offset);
        loadVector(emitter, address, seat.holds(offset), registers, indices);
      });
  return registers;
}

static Values lowerAlloc(AllocOp op, Operands<AllocOp>, Emitter &emitter) {
  return {emitter.i32(*getNumber<OffsetAttr>(op))};
}

static void lowerWrite(WriteOp op, Operands<WriteOp> operands,
                       Emitter &emitter) {
  auto place = BufferPlace::atStart(emitter, op.getBuffer().getType(),
                                    operands.getBuffer().front());
  if (op.getRow())
    place.start = place.start + emitter.wrap(operands.getRow().front()).to(32) *
                                    place.type.getLayout().getPanelBytes();
  RankedTensorType tile = op.getValue().getType();
  Values registers = operands.getValue();
  if (op.getRounded())
    for (Value &value : registers)
      value = emitter.roundToTf32(value);
  writeBuffer(emitter, place, getLayout(tile), tile.getShape(), registers);
}

static Values lowerRead(ReadOp op, Operands<ReadOp> operands,
                        Emitter &emitter) {
  return readBuffer(emitter,
                    BufferPlace::atStart(emitter, op.getBuffer().getType(),
                                         operands.getBuffer().front()),
                    getLayout(op.getType()), op.getType().getShape());
}

static void lowerAsyncFence(AsyncFenceOp, Operands<AsyncFenceOp>,
                            Emitter &emitter) {
  emitter.fenceAsync();
}

static void lowerBarrier(BarrierOp, Operands<BarrierOp>, Emitter &emitter) {
  emitter.syncTeam();
}

void tilegpu::addBufferLowerings(Lowerings &lowerings) {
  lowerings.add(lowerAlloc);
  lowerings.add(lowerWrite);
  lowerings.add(lowerRead);
  lowerings.add(lowerAsyncFence);
  lowerings.add(lowerBarrier);
}

Int tilegpu::getPlainOffset(const BufferLayout &buffer, Int row, Int column) {
  int64_t columns = buffer.getPanelColumns();
  return column / columns * buffer.getPanelStride() +
         row * buffer.getPanelBytes() +
         column % columns * buffer.getElementBytes();
}
