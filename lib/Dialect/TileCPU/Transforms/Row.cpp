//===- Row.cpp - The innermost loop of a nest -----------------------------===//

#include "Row.h"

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

void Row::addPrefetch(MakeViewOp view, ValueRange offsets,
                      const Coordinates &coordinates) {
  Index offset = emitter.index(0);
  for (auto [coordinate, start, stride] :
       llvm::zip_equal(coordinates, offsets, view.getStrides())) {
    if (coordinate.step != 0 &&
        (coordinate.step != 1 || emitter.index(stride).getConstant() != 1))
      return;
    offset = offset + (coordinate.first + start) * stride;
  }
  prefetched.push_back(emitter.advance(view.getBase(), offset));
}

void Row::addLookahead(MakeViewOp view, ValueRange offsets,
                       ArrayRef<int64_t> shape, Coordinates coordinates) {
  int64_t rowBytes = length * getStorageBytes(view.getType().getElementType());
  if (llvm::none_of(coordinates, [](Coordinate c) { return c.step != 0; }) ||
      rowBytes >= kLookaheadBytes)
    return;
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
  for (Value start : prefetched) {
    int64_t bytes = getStorageBytes(getPointeeType(start.getType()));
    for (int64_t line = 0; line < chunk.width * bytes; line += kCacheLineBytes)
      PrefetchOp::create(emitter, start, chunk.position * bytes + line);
  }
}

Values Row::runBulk(int64_t width, ValueRange initial, Body body) {
  Values carried = initial;
  if (length < width)
    return carried;
  auto runZone = [&](Zone zone, Index from, Index limit) {
    Index first = from.roundUp(edgeWidth);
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
    if (length % edgeWidth != 0)
      chunk.mask = comparePositions(emitter, chunk, CmpIPredicate::slt,
                                    emitter.index(length));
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
  return gatherLanes(emitter, type, getAddresses(chunk), mask, fallback);
}

void Access::store(const Chunk &chunk, Value lanes) const {
  Value mask = getMask(chunk);
  if (!isContiguous(chunk))
    return scatterLanes(emitter, lanes, getAddresses(chunk), mask);
  Value stored = toStored(emitter, lanes);
  emitter.store(stored, pointer, offset + chunk.position, mask);
}
