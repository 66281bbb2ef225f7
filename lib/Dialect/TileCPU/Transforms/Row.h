//===- Row.h - The innermost loop of a nest ---------------------*- C++ -*-===//
//
// A row is a line of elements along one axis of a tile, walked in *chunks* of
// vector lanes. Each access to a view is in bounds over an interval of the row,
// which splits it into zones. For 100 elements, chunks of 16, and one load that
// is in bounds over [5, 60):
//
//   0      16            48     64            96     100
//   | edge |   inside    | edge |   outside   | edge |
//
// Inside, nothing is masked. Outside, every load is its padding. The edges are
// one masked loop, which also takes the whole row if a stride that was hoped to
// be 1 is not. So an expression is emitted three times at most.
//
// A row that is streamed to memory has its chunks shifted onto cache lines, so
// that the first edge may start before position 0.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_DIALECT_TILECPU_TRANSFORMS_ROW_H
#define TILE_LIB_DIALECT_TILECPU_TRANSFORMS_ROW_H

#include "tile/Dialect/TileCPU/Utils/Emitter.h"

namespace mlir::tile::cpu {

/// An index along one axis of a tile: `first + step * position` in the row.
struct Coordinate {
  Index first;
  int64_t step = 0;
};
/// At most one has a step.
using Coordinates = SmallVector<Coordinate, 4>;

enum class Zone { Inside, Edge, Outside };

struct Chunk {
  Zone zone;
  Index position;
  int64_t width;
  /// The lanes that lie within the row; null if all do.
  Value mask{};
  /// What has been computed for this chunk, by whoever computed it.
  DenseMap<const void *, Value> computed{};
};

class Row {
public:
  using Body = function_ref<Values(Chunk &, ValueRange)>;

  /// Edges are walked `edgeWidth` lanes at a time.
  Row(Emitter &emitter, int64_t length, int64_t edgeWidth);

  /// Leaves the inside empty unless `condition` holds.
  void requireInside(Value condition);
  /// Notes a load that is in bounds over [begin, end).
  void addLoad(Index begin, Index end);
  /// Notes that nothing need be done off [begin, end).
  void clip(Index begin, Index end);

  /// Makes the inside's chunks start `offset` past a multiple of `granule`, a
  /// power of two. The first edge may then begin before the row does.
  void shift(Index offset, int64_t granule);

  /// Prefetches a row of `view` on the way, if that is contiguous and will not
  /// be streamed to.
  void addPrefetch(MakeViewOp view, ValueRange offsets,
                   const Coordinates &coordinates);
  /// Prefetches what an access of `shape` will reach about a page later.
  void addLookahead(MakeViewOp view, ValueRange offsets,
                    ArrayRef<int64_t> shape, Coordinates coordinates);

  /// Runs `body` on the inside and the outside, in chunks of `width`, which is
  /// a multiple of the edge width.
  Values runBulk(int64_t width, ValueRange initial, Body body);
  /// Runs `body` on all that `runBulk` left.
  Values runEdges(ValueRange initial, Body body);
  void run(int64_t bulkWidth, function_ref<void(Chunk &)> body);
  /// Does a chunk's share of the prefetches, as the three above do.
  void prefetch(const Chunk &chunk);

  Emitter &emitter;
  const int64_t length;
  const int64_t edgeWidth;

private:
  /// Where each row to be prefetched starts, and whether it is wanted.
  SmallVector<std::pair<Value, Value>> prefetched;
  /// What `shift` was given.
  Index phase;
  int64_t phaseGranule = 1;
  Index begin, end, insideBegin, insideEnd, lastLoadEnd;
  Value insideCondition;
  bool isClipped = false;
  /// The ranges that `runBulk` covered, in order.
  SmallVector<std::pair<Index, Index>, 2> covered;
};

/// The type in which a lane of `element` is computed: pointers are addresses.
Type getLaneType(Type element);

/// Scalar or vector lanes as they lie in memory, and back: `i1` takes a byte.
Value toStored(Emitter &emitter, Value lanes);
Value loadLanes(Emitter &emitter, Type type, Value pointer, Term offset,
                Value mask, Value fallback);
Value gatherLanes(Emitter &emitter, Type type, Value addresses, Value mask,
                  Value fallback);
void scatterLanes(Emitter &emitter, Value lanes, Value addresses, Value mask);

/// The path of a row through strided memory.
class Access {
public:
  enum class Kind { Load, Store };

  /// Through scratch memory, where all is in bounds.
  Access(Row &row, Type element, Value buffer, ArrayRef<int64_t> strides,
         const Coordinates &coordinates);
  /// Through a view. Tells `row` where it is in bounds.
  Access(Row &row, Kind kind, MakeViewOp view, ValueRange offsets,
         const Coordinates &coordinates);

  /// Whether the whole row is at one element.
  bool isUniform() const { return along.step == 0; }
  /// `padding` is a scalar, or null for zero.
  Value loadUniform(Value padding = {}) const;
  void storeUniform(Value scalar) const;
  Value load(const Chunk &chunk, Value padding = {}) const;
  /// Has a store stream its whole chunks, which have `width` in the row's
  /// inside, if its view asks for that.
  void prepareStreaming(Row &row, int64_t width, int64_t vectorBytes);
  void store(const Chunk &chunk, Value lanes) const;
  /// Stores to scratch memory as many vectors as the stride, each one element
  /// further on than the last.
  void storeInterleaved(const Chunk &chunk, ValueRange vectors) const;

private:
  bool isContiguous(const Chunk &chunk) const;
  Value getMask(const Chunk &chunk) const;
  Value getAddresses(const Chunk &chunk) const;
  Value loadSpaced(const Chunk &chunk, int64_t spacing) const;
  void stream(const Chunk &chunk, Value stored) const;

  Emitter &emitter;
  Type laneType;
  Value pointer;
  /// In elements: from `pointer` to the row, and from one lane to the next.
  Index offset, stride;
  /// The index along the axis that the row walks, and a view's extent there.
  Coordinate along;
  Index extent;
  /// Whether the other axes are in bounds.
  Value isValid;
  /// The positions that are in bounds, for a view walked in steps of 1.
  Index begin, end;
  /// Whether to stream, or null for never; and how many bytes at a time.
  Value isStreamed;
  int64_t streamBytes = 0;
};

} // namespace mlir::tile::cpu

#endif // TILE_LIB_DIALECT_TILECPU_TRANSFORMS_ROW_H
