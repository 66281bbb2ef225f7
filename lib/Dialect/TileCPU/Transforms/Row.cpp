//===- Row.cpp - The innermost loop of a nest -----------------------------===//

#include "Row.h"
#include "Layout.h"
#include "tile/Dialect/TileCPU/IR/Marks.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::cpu;
using arith::CmpIPredicate;

/// A shorter row has too little outside to be worth a third loop.
static constexpr int64_t kMinChunksForOutside = 8;

/// How far ahead to prefetch: enough to keep memory busy over its latency.
static constexpr int64_t kLookaheadBytes = 4096;

/// Compares each lane's position with `bound`. A tile's positions fit 32 bits.
static Value comparePositions(Emitter &emitter, const Chunk &chunk,
                              CmpIPredicate predicate, Index bound) {
  Type i32 = emitter.getI32Type();
  Value lanes = emitter.count(emitter.constant(i32, 0), chunk.width);
  Value limit = emitter.resize(bound - chunk.position, i32);
  return emitter.createOrFold<arith::CmpIOp>(predicate, lanes,
                                             emitter.splat(limit, chunk.width));
}

/// Whether `view` is large enough to be streamed to; null if it never is.
static Value isStreamedTo(Emitter &emitter, MakeViewOp view) {
  auto least = view->getAttrOfType<IntegerAttr>(kStreamBytesAttrName);
  if (!least)
    return {};
  Index bytes = emitter.index(getStorageBytes(view.getType().getElementType()));
  for (Value extent : view.getExtents())
    bytes = bytes * extent;
  return bytes.isAtLeast(least.getInt());
}

Row::Row(Emitter &emitter, int64_t length, int64_t edgeWidth)
    : emitter(emitter), length(length), edgeWidth(edgeWidth),
      begin(emitter.index(0)), end(emitter.index(length)), insideBegin(begin),
      insideEnd(end) {}

void Row::requireInside(Value condition) {
  insideCondition = emitter.both(insideCondition, condition);
}

void Row::addLoad(Index first, Index limit) {
  insideBegin = insideBegin.max(first);
  insideEnd = insideEnd.min(limit);
  lastLoadEnd = lastLoadEnd ? lastLoadEnd.max(limit) : limit;
}

void Row::clip(Index first, Index limit) {
  insideBegin = insideBegin.max(first);
  insideEnd = insideEnd.min(limit);
  begin = first / edgeWidth * edgeWidth;
  end = limit;
  isClipped = true;
}

void Row::shift(Index offset, int64_t granule) {
  phase = offset;
  phaseGranule = std::max(granule, edgeWidth);
  begin = begin - (begin - phase) % edgeWidth;
}

void Row::addPrefetch(MakeViewOp view, ValueRange offsets,
                      const Coordinates &coordinates) {
  const Coordinate *along =
      llvm::find_if(coordinates, [](Coordinate c) { return c.step != 0; });
  int64_t axis = along - coordinates.begin();
  if (along == coordinates.end() || along->step != 1 ||
      getConstantIntValue(view.getStrides()[axis]) != 1)
    return;
  Index offset = emitter.index(0);
  for (auto [coordinate, first, stride] :
       llvm::zip_equal(coordinates, offsets, view.getStrides()))
    offset = offset + (coordinate.first + first) * stride;
  Value start = emitter.advance(view.getBase(), offset);
  Value isStreamed = isStreamedTo(emitter, view);
  prefetched.emplace_back(start,
                          isStreamed ? emitter.negate(isStreamed) : Value());
  if (!isStreamed)
    return;

  // A cache line that the row only partly fills is still read.
  Index bytes = emitter.index(getStorageBytes(view.getType().getElementType()));
  Index used =
      (emitter.index(view.getExtents()[axis]) - offsets[axis]).min(length);
  for (Index limit : {emitter.index(0), used * bytes}) {
    Index excess = (emitter.getAddress(start) + limit) % kCacheLineBytes;
    emitter.ifThen(emitter.both(isStreamed, excess.isAtLeast(1)),
                   [&] { PrefetchOp::create(emitter, start, limit); });
  }
}

void Row::addLookahead(MakeViewOp view, ValueRange offsets,
                       ArrayRef<int64_t> shape, Coordinates coordinates) {
  int64_t rowBytes = length * getStorageBytes(view.getType().getElementType());
  if (rowBytes >= kLookaheadBytes) {
    // The processor's own prefetching stops at the end of each page.
    for (Coordinate &coordinate : coordinates)
      coordinate.first = coordinate.first +
                         coordinate.step * length * kLookaheadBytes / rowBytes;
    return addPrefetch(view, offsets, coordinates);
  }
  for (int64_t axis : llvm::reverse(llvm::seq<int64_t>(shape.size()))) {
    // An index that is fixed for the whole nest has no later rows.
    Coordinate &coordinate = coordinates[axis];
    if (coordinate.step != 0 || coordinate.first.getConstant())
      continue;
    // Rows past the tile's end may be fetched in vain.
    int64_t rows = std::min(kLookaheadBytes / rowBytes, shape[axis] / 8);
    coordinate.first = coordinate.first + rows;
    if (rows > 0)
      addPrefetch(view, offsets, coordinates);
    return;
  }
}

void Row::prefetch(const Chunk &chunk) {
  for (auto [start, isWanted] : prefetched)
    emitter.ifThen(isWanted, [&] {
      int64_t bytes = getStorageBytes(getPointeeType(start.getType()));
      for (int64_t line = 0; line < chunk.width * bytes;
           line += kCacheLineBytes)
        PrefetchOp::create(emitter, start, chunk.position * bytes + line);
    });
}

Values Row::runBulk(int64_t width, ValueRange initial, Body body) {
  Values carried = initial;
  if (length < width)
    return carried;
  auto runZone = [&](Zone zone, Index from, Index limit) {
    Index first =
        phase ? from + (phase - from) % phaseGranule : from.roundUp(edgeWidth);
    Index last = first + (limit - first).max(0) / width * width;
    covered.emplace_back(first, last);
    carried = emitter.loop(first, last, width, carried,
                           [&](Index position, ValueRange values) {
                             Chunk chunk{zone, position, width};
                             if (zone == Zone::Inside)
                               prefetch(chunk);
                             return body(chunk, values);
                           });
  };
  runZone(Zone::Inside, insideBegin,
          emitter.select(insideCondition, insideEnd, 0));
  if (lastLoadEnd && !isClipped && length >= kMinChunksForOutside * edgeWidth)
    runZone(Zone::Outside, lastLoadEnd, end);
  return carried;
}

Values Row::runEdges(ValueRange initial, Body body) {
  auto runChunk = [&](Index position, ValueRange values) {
    Chunk chunk{Zone::Edge, position, edgeWidth};
    if (length % edgeWidth != 0 || phase)
      chunk.mask = comparePositions(emitter, chunk, CmpIPredicate::slt,
                                    emitter.index(length));
    if (phase)
      chunk.mask = emitter.both(chunk.mask, comparePositions(emitter, chunk,
                                                             CmpIPredicate::sge,
                                                             emitter.index(0)));
    prefetch(chunk);
    return body(chunk, values);
  };
  auto skipCovered = [&](Index position) {
    for (auto [first, last] : covered)
      position = emitter.select(position.equals(first), last, position);
    return position;
  };
  if (covered.empty() || (!lastLoadEnd && !isClipped))
    return emitter.loop(skipCovered(begin), end, edgeWidth, initial, runChunk);

  Values state = initial;
  state.push_back(begin);
  state = emitter.loopWhile(
      state,
      [&](Values &values) {
        Index position = skipCovered(emitter.index(values.back()));
        values.back() = position;
        return position.isLess(end);
      },
      [&](ValueRange values) {
        Index position = emitter.index(values.back());
        Values next = runChunk(position, values.drop_back());
        next.push_back(position + edgeWidth);
        return next;
      });
  state.pop_back();
  return state;
}

void Row::run(int64_t bulkWidth, function_ref<void(Chunk &)> body) {
  auto carryNothing = [&](Chunk &chunk, ValueRange) {
    body(chunk);
    return Values();
  };
  runBulk(bulkWidth, {}, carryNothing);
  runEdges({}, carryNothing);
}

Type cpu::getLaneType(Type element) {
  return isa<PointerType>(element) ? IndexType::get(element.getContext())
                                   : element;
}

static Type getStoredType(Type type) {
  if (!getElementTypeOrSelf(type).isInteger(1))
    return type;
  return withLaneType(type, IntegerType::get(type.getContext(), 8));
}

Value cpu::toStored(Emitter &emitter, Value lanes) {
  if (!lanes || getStoredType(lanes.getType()) == lanes.getType())
    return lanes;
  return emitter.createOrFold<arith::ExtUIOp>(getStoredType(lanes.getType()),
                                              lanes);
}

static Value fromStored(Emitter &emitter, Type type, Value stored) {
  if (stored.getType() == type)
    return stored;
  return arith::CmpIOp::create(emitter, CmpIPredicate::ne, stored,
                               emitter.constant(stored.getType(), 0));
}

Value cpu::loadLanes(Emitter &emitter, Type type, Value pointer, Term offset,
                     Value mask, Value fallback) {
  return fromStored(emitter, type,
                    emitter.load(getStoredType(type), pointer, offset, mask,
                                 toStored(emitter, fallback)));
}

static Value orAllLanes(Emitter &emitter, Value mask, Type type) {
  return mask ? mask
              : emitter.constant(withLaneType(type, emitter.getI1Type()), 1);
}

Value cpu::gatherLanes(Emitter &emitter, Type type, Value addresses, Value mask,
                       Value fallback) {
  mask = orAllLanes(emitter, mask, type);
  fallback = toStored(emitter, fallback ? fallback : emitter.constant(type, 0));
  return fromStored(emitter, type,
                    GatherLanesOp::create(emitter, addresses, mask, fallback));
}

void cpu::scatterLanes(Emitter &emitter, Value lanes, Value addresses,
                       Value mask) {
  mask = orAllLanes(emitter, mask, lanes.getType());
  ScatterLanesOp::create(emitter, toStored(emitter, lanes), addresses, mask);
}

Access::Access(Row &row, Type element, Value buffer, ArrayRef<int64_t> strides,
               const Coordinates &coordinates)
    : emitter(row.emitter), laneType(getLaneType(element)), pointer(buffer),
      offset(emitter.index(0)) {
  for (auto [coordinate, axisStride] : llvm::zip_equal(coordinates, strides)) {
    offset = offset + coordinate.first * axisStride;
    if (coordinate.step != 0) {
      along = coordinate;
      stride = emitter.index(coordinate.step * axisStride);
    }
  }
}

Access::Access(Row &row, Kind kind, MakeViewOp view, ValueRange offsets,
               const Coordinates &coordinates)
    : emitter(row.emitter), laneType(view.getType().getElementType()),
      pointer(view.getBase()), offset(emitter.index(0)) {
  for (auto [coordinate, start, axisExtent, axisStride] : llvm::zip_equal(
           coordinates, offsets, view.getExtents(), view.getStrides())) {
    Index first = coordinate.first + start;
    Index limit = emitter.index(axisExtent).max(0);
    offset = offset + first * axisStride;
    if (coordinate.step == 0) {
      isValid = emitter.both(isValid, first.isBelow(limit));
      continue;
    }
    along = {first, coordinate.step};
    extent = limit;
    stride = emitter.index(axisStride) * coordinate.step;
  }
  if (along.step != 1)
    return;

  // Clamped first, and compared as unsigned, so that nothing overflows.
  Index first = along.first.max(-row.length).min(extent);
  Index left = emitter.index(emitter.createOrFold<arith::MinUIOp>(
      extent - first, emitter.index(row.length)));
  begin = (emitter.index(0) - first).max(0);
  end = emitter.select(isValid, left, 0);
  if (kind == Kind::Load)
    row.addLoad(begin, end);
  else
    row.clip(begin, end);
  if (kind == Kind::Store)
    isStreamed = isStreamedTo(emitter, view);
  if (!stride.getConstant())
    row.requireInside(stride.equals(1));
}

bool Access::isContiguous(const Chunk &chunk) const {
  if (std::optional<int64_t> known = stride.getConstant())
    return known == 1;
  return begin && chunk.zone == Zone::Inside;
}

Value Access::getMask(const Chunk &chunk) const {
  if (!extent)
    return chunk.mask;
  if (begin && chunk.zone == Zone::Inside)
    return {};
  if (begin) {
    Value after = comparePositions(emitter, chunk, CmpIPredicate::sge, begin);
    return emitter.both(
        after, comparePositions(emitter, chunk, CmpIPredicate::slt, end));
  }
  auto splat = [&](Term term) {
    return emitter.splat(emitter.index(term), chunk.width);
  };
  Value positions = emitter.count(chunk.position, chunk.width);
  Value moved = arith::MulIOp::create(emitter, positions, splat(along.step));
  Value indices = arith::AddIOp::create(emitter, moved, splat(along.first));
  return emitter.both(
      chunk.mask,
      arith::CmpIOp::create(emitter, CmpIPredicate::ult, indices,
                            splat(emitter.select(isValid, extent, 0))));
}

Value Access::getAddresses(const Chunk &chunk) const {
  int64_t bytes = getStorageBytes(laneType);
  Index first =
      (offset + chunk.position * stride) * bytes + emitter.getAddress(pointer);
  Value lanes = emitter.count(emitter.index(0), chunk.width);
  Value distances = emitter.createOrFold<arith::MulIOp>(
      lanes, emitter.splat(stride * bytes, chunk.width));
  return arith::AddIOp::create(emitter, emitter.splat(first, chunk.width),
                               distances);
}

Value Access::loadUniform(Value padding) const {
  return loadLanes(emitter, laneType, pointer, offset, isValid, padding);
}

void Access::storeUniform(Value scalar) const {
  emitter.store(toStored(emitter, scalar), pointer, offset, isValid);
}

/// A vector like `vectors`. `find` says which of those, and which lane of it,
/// each lane is.
static Value
pickLanes(Emitter &emitter, ValueRange vectors,
          function_ref<std::pair<int64_t, int64_t>(int64_t)> find) {
  Value picked = vectors.front();
  int64_t width = cast<VectorType>(picked.getType()).getNumElements();
  for (int64_t next : llvm::seq<int64_t>(1, vectors.size())) {
    SmallVector<int64_t> mask;
    for (int64_t lane : llvm::seq(width)) {
      auto [vector, from] = find(lane);
      mask.push_back(vector == next             ? width + from
                     : vector == 0 && next == 1 ? from
                                                : lane);
    }
    picked = vector::ShuffleOp::create(emitter, picked, vectors[next], mask);
  }
  return picked;
}

Value Access::loadSpaced(const Chunk &chunk, int64_t spacing) const {
  // The last vector ends with the last element that is wanted.
  int64_t width = chunk.width, last = (width - 1) * spacing + 1 - width;
  auto getStart = [&](int64_t index) { return std::min(index * width, last); };
  Values vectors;
  for (int64_t index : llvm::seq(spacing))
    vectors.push_back(
        loadLanes(emitter, VectorType::get(width, laneType), pointer,
                  offset + chunk.position * spacing + getStart(index), {}, {}));
  return pickLanes(emitter, vectors, [&](int64_t lane) {
    int64_t index = lane * spacing / width;
    return std::pair(index, lane * spacing - getStart(index));
  });
}

void Access::storeInterleaved(const Chunk &chunk, ValueRange vectors) const {
  int64_t count = vectors.size();
  for (int64_t index : llvm::seq(count)) {
    auto find = [&](int64_t lane) {
      int64_t element = index * chunk.width + lane;
      return std::pair(element % count, element / count);
    };
    Value mask = chunk.mask;
    if (mask)
      mask = pickLanes(emitter, Values(count, mask), find);
    emitter.store(toStored(emitter, pickLanes(emitter, vectors, find)), pointer,
                  offset + chunk.position * count + index * chunk.width, mask);
  }
}

Value Access::load(const Chunk &chunk, Value padding) const {
  auto type = VectorType::get(chunk.width, laneType);
  Value fallback =
      padding ? emitter.splat(padding, chunk.width) : emitter.constant(type, 0);
  if (begin && chunk.zone == Zone::Outside)
    return fallback;
  Value mask = getMask(chunk);
  if (isContiguous(chunk))
    return loadLanes(emitter, type, pointer, offset + chunk.position, mask,
                     fallback);
  if (int64_t spacing = stride.getConstant().value_or(0);
      !extent && !mask && spacing > 1 && spacing <= kMaxShuffledStride)
    return loadSpaced(chunk, spacing);
  return gatherLanes(emitter, type, getAddresses(chunk), mask, fallback);
}

void Access::prepareStreaming(Row &row, int64_t width, int64_t vectorBytes) {
  int64_t bytes = getStorageBytes(laneType);
  if (!isStreamed || row.length * bytes < kCacheLineBytes ||
      width * bytes < vectorBytes || stride.getConstant() != 1) {
    isStreamed = {};
    return;
  }
  // Part of a cache line is slow to stream, so the inside starts with a whole.
  Index address = emitter.getAddress(pointer) + offset * bytes;
  Index gap = (emitter.index(0) - address) % kCacheLineBytes;
  // A short row would be left with little but edges.
  bool mayShift = row.length >= 2 * width;
  isStreamed =
      emitter.both(isStreamed, (mayShift ? gap % bytes : gap).equals(0));
  row.shift(mayShift ? emitter.select(isStreamed, gap / bytes, 0)
                     : emitter.index(0),
            kCacheLineBytes / bytes);
  streamBytes = vectorBytes;
}

void Access::stream(const Chunk &chunk, Value stored) const {
  int64_t total = chunk.width * getStorageBytes(laneType) / 4;
  int64_t each = streamBytes / 4;
  // An index has no width of its own, which a bit cast needs.
  if (laneType.isIndex())
    stored = emitter.createOrFold<arith::IndexCastOp>(
        VectorType::get(chunk.width, emitter.getI64Type()), stored);
  Value words = emitter.createOrFold<vector::BitCastOp>(
      VectorType::get(total, emitter.getI32Type()), stored);
  Value start = emitter.advance(pointer, offset + chunk.position);
  for (int64_t first = 0; first < total; first += each)
    StreamLanesOp::create(emitter,
                          vector::ShuffleOp::create(
                              emitter, words, words,
                              llvm::to_vector(llvm::seq(first, first + each))),
                          start, emitter.index(first));
}

void Access::store(const Chunk &chunk, Value lanes) const {
  Value mask = getMask(chunk);
  if (!isContiguous(chunk))
    return scatterLanes(emitter, lanes, getAddresses(chunk), mask);
  Value stored = toStored(emitter, lanes);
  auto storePlainly = [&] {
    emitter.store(stored, pointer, offset + chunk.position, mask);
  };
  bool isInside = chunk.zone == Zone::Inside;
  if (!isStreamed ||
      (!isInside && chunk.width * getStorageBytes(laneType) < kCacheLineBytes))
    return storePlainly();
  // An edge may be only a load's.
  Value streams = isStreamed;
  if (!isInside)
    streams = emitter.both(
        streams, emitter.both(chunk.position.isAtLeast(begin),
                              end.isAtLeast(chunk.position + chunk.width)));
  emitter.ifThen(streams, [&] { stream(chunk, stored); });
  emitter.ifThen(emitter.negate(streams), storePlainly);
}
