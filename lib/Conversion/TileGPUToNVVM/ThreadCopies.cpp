//===- ThreadCopies.cpp - Copies into a buffer by cp.async ----------------===//

#include "Memory.h"
#include "Window.h"
#include "tile/Dialect/TileGPU/Layout/Choices.h"
#include "tile/Dialect/TileGPU/Utils/Loops.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::tilegpu;

/// More would fill the registers with their addresses.
static constexpr int64_t kMostUnrolledCopies = 8;

static void copyRows(Emitter &emitter, int64_t warps, const ViewMatrix &matrix,
                     const ViewAccess &access, ValueRange view,
                     ValueRange corner, const BufferPlace &target,
                     int64_t rows) {
  int64_t elementBytes = target.type.getLayout().getElementBytes();
  int64_t width = access.width, bytes = width * elementBytes;
  Coordinate shape = {rows, target.type.getColumns()};
  Layout layout = chooseCoalescedLayout({rows, shape[1] / width},
                                        /*minorAxis=*/1, /*width=*/1, warps)
                      .map([&](Digit digit) {
                        digit.stride *= digit.axis == 1 ? width : 1;
                        return digit;
                      });
  Layout layoutInView = layout.map([&](Digit digit) {
    digit.axis = digit.axis == 0 ? matrix.rowAxis : matrix.columnAxis;
    return digit;
  });
  Seat seat(emitter, layout, shape);
  BufferAddresses addresses(emitter, target, seat);
  Window window(emitter,
                Seat(emitter, layoutInView, matrix.getShapeInView(shape)),
                elementBytes, access, view, corner);

  seat.getRegisters().forEachVector(
      /*axis=*/1, width, [&](const Coordinate &offset, ArrayRef<int64_t>) {
        Coordinate inView(corner.size());
        inView[matrix.rowAxis] = offset[0];
        inView[matrix.columnAxis] = offset[1];
        // What is not read is filled with zeros.
        Value read =
            width <= access.edgeMultiple
                ? emitter.i32(bytes)
                : window.countInside(inView).clamp(0, width) * elementBytes;
        read = emitter.select(window.contains(inView), read, emitter.i32(0));
        Value from = window.getAddress(inView), to = addresses.get(offset);
        // Only whole vectors can pass the L1 cache by.
        auto caching = bytes == kVectorBytes ? NVVM::LoadCacheModifierKind::CG
                                             : NVVM::LoadCacheModifierKind::CA;
        emitter.when(emitter.both(seat.holds(offset), seat.isFirstCopy()), [&] {
          NVVM::CpAsyncOp::create(emitter, to, from, bytes, caching, read);
        });
      });
}

void tilegpu::copyByThreads(Emitter &emitter, int64_t warps,
                            const ViewMatrix &matrix, const ViewAccess &access,
                            ValueRange view, Values corner, BufferType type,
                            Int start) {
  BufferLayout buffer = type.getLayout();
  int64_t rows = buffer.getPieceRows(warps * kWarpSize * kMostUnrolledCopies *
                                     access.width / type.getColumns());
  OpBuilder::InsertionGuard guard(emitter);
  if (rows != type.getRows()) {
    Value first = emitter.i32(0), end = emitter.i32(type.getRows());
    auto loop = scf::ForOp::create(emitter, first, end, emitter.i32(rows));
    keepRolled(loop);
    emitter.setInsertionPointToStart(loop.getBody());
    Int row = emitter.wrap(loop.getInductionVar());
    start = start + row * buffer.getPanelBytes();
    Value &offset = corner[matrix.rowAxis];
    offset = emitter.wrap(offset) + row.to(offset.getType());
  }
  copyRows(emitter, warps, matrix, access, view, corner,
           BufferPlace::atStart(emitter, type, start), rows);
}
