//===- Memory.h - Moving registers to and from memory -----------*- C++ -*-===//

#ifndef TILE_LIB_CONVERSION_TILEGPUTONVVM_MEMORY_H
#define TILE_LIB_CONVERSION_TILEGPUTONVVM_MEMORY_H

#include "Emitter.h"
#include "tile/Dialect/TileGPU/Layout/Exchange.h"

#include <map>

namespace mlir::tile::tilegpu {

/// Joins neighbouring elements into one scalar or vector, as they lie in
/// memory.
Value pack(Emitter &emitter, ValueRange elements);

/// The elements of a vector; a scalar as it is.
Values split(Emitter &emitter, Value packed);

/// Replaces `registers[indices]` by the neighbours at `address`, in global or
/// shared memory, where `predicate` holds. They must fit one aligned
/// instruction.
void loadVector(Emitter &emitter, Value address, Value predicate,
                Values &registers, ArrayRef<int64_t> indices,
                bool isInvariant = false);

/// The reverse of `loadVector`.
void storeVector(Emitter &emitter, Value address, Value predicate,
                 ValueRange registers, ArrayRef<int64_t> indices,
                 bool isRelaxed = false);

/// The word from `row` and `depth` of a product's left operand in registers.
Value getOperandWord(Emitter &emitter, const Registers &registers,
                     ValueRange operand, int64_t row, int64_t depth);

/// A run-time number, and the bits that may be set in it.
struct Position {
  Int value;
  uint64_t bits;
};

/// A place in a buffer: a byte offset in shared memory, and a row and a column.
struct BufferPlace {
  BufferType type;
  Int start;
  std::array<Position, 2> corner;

  static BufferPlace atStart(Emitter &emitter, BufferType type, Value start);
};

/// As `BufferLayout::getPlainOffset`, at run time.
Int getPlainOffset(const BufferLayout &buffer, Int row, Int column);

/// The bits that may be set in a thread's offset along `axis` of a matrix.
uint64_t getThreadBits(const Layout &layout, int64_t axis);

/// The addresses of a thread's elements in a buffer. Steps of whole atoms and
/// panels are constants, so a few run-time offsets serve all of them.
class BufferAddresses {
public:
  BufferAddresses(Emitter &emitter, const BufferPlace &place, const Seat &seat);

  /// Of the element at `offset` from the thread's first.
  Value get(ArrayRef<int64_t> offset);

private:
  Int locate(Int atRow, Int atColumn) const;
  Int locateNear(int64_t rows, int64_t columns) const;

  Emitter &emitter;
  BufferLayout buffer;
  Int start;
  Position row, column;
  Int first;
  std::map<std::pair<int64_t, int64_t>, Value> nearby;
};

/// Writes a thread's part of a matrix from `place`, whose column must suit the
/// widest vector that the layout allows.
void writeBuffer(Emitter &emitter, const BufferPlace &place,
                 const Layout &layout, ArrayRef<int64_t> shape,
                 ValueRange registers);

/// The reverse of `writeBuffer`.
Values readBuffer(Emitter &emitter, const BufferPlace &place,
                  const Layout &layout, ArrayRef<int64_t> shape);

/// Starts this thread's part of a copy by cp.async, from the matrix at `corner`
/// of `view` into the buffer at `start`.
void copyByThreads(Emitter &emitter, int64_t warps, const ViewMatrix &matrix,
                   const ViewAccess &access, ValueRange view, Values corner,
                   BufferType type, Int start);

/// A run-time number of elements that is added to a reader's base, and its
/// bounds.
struct Shift {
  Int elements;
  int64_t least = 0, most = 0;
};

/// Sends the registers of each of the writers through the scratch of `op`, and
/// returns the reader's.
Values exchange(Emitter &emitter, Operation *op, const Exchange &plan,
                ArrayRef<ValueRange> written, std::optional<Shift> shift = {});

/// As `exchange` with one writer, but reads the element at each of `offsets`
/// from the reader's first.
Values exchangeAt(Emitter &emitter, Operation *op, const Exchange &plan,
                  ValueRange written, ArrayRef<Coordinate> offsets);

/// As `exchange`, but reads the element at each of `positions`, which are `i32`
/// and lie inside the shared tile.
Values lookUp(Emitter &emitter, Operation *op, const Exchange &plan,
              ValueRange written, ArrayRef<Int> positions);

} // namespace mlir::tile::tilegpu

#endif // TILE_LIB_CONVERSION_TILEGPUTONVVM_MEMORY_H
