//===- NestAccesses.cpp - The loops of loads, stores and writes -----------===//

#include "Expressions.h"
#include "Layout.h"
#include "NestBuilder.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::cpu;

/// A function is one long chain of dependent instructions, too long for a
/// processor to overlap many by itself. The longest expressions are left alone,
/// which bounds the code.
static int64_t chooseChains(Operation *root, const Machine &machine) {
  int64_t cost = getExpressionCost(root);
  bool isWorthwhile = cost >= kSlowOpCost && cost < 3 * kSlowOpCost &&
                      llvm::any_of(
                          getExpression(root),
                          [](Operation *op) {
                            return isa<math::MathDialect>(op->getDialect());
                          });
  return isWorthwhile ? machine.numRegisters / 8 : 1;
}

/// Transposes n vectors of n lanes by log2(n) rounds of interleaving.
static Values transposeLanes(Emitter &emitter, Values vectors) {
  int64_t side = vectors.size(), half = side / 2;
  for (int64_t round = 1; round < side; round *= 2) {
    Values next;
    for (int64_t i : llvm::seq(side)) {
      SmallVector<int64_t> mask;
      for (int64_t lane : llvm::seq(side))
        mask.push_back(i % 2 * half + lane / 2 + lane % 2 * side);
      next.push_back(vector::ShuffleOp::create(emitter, vectors[i / 2],
                                               vectors[i / 2 + half], mask));
    }
    vectors = std::move(next);
  }
  return vectors;
}

static MakeViewOp getParts(Value view) {
  return view.getDefiningOp<MakeViewOp>();
}

NestBuilder::NestBuilder(Operation *root, const Machine &machine,
                         ArrayRef<ExpectOp> expected)
    : emitter(root), machine(machine), expected(expected),
      chains(chooseChains(root, machine)) {}

Values NestBuilder::lower(LoadOp load) {
  Row row(emitter, 1, 1);
  return {Access(row, Access::Kind::Load, getParts(load.getView()),
                 load.getOffsets(), {})
              .loadUniform(load.getPadding())};
}

Values NestBuilder::lower(GatherOp gather) {
  return {loadLanes(emitter, gather.getType(), gather.getPointers(), 0,
                    gather.getMask(), gather.getFallback())};
}

Values NestBuilder::lower(ReshapeOp reshape) {
  Row row(emitter, 1, 1);
  Coordinates origin(getTileShape(reshape.getSource().getType()).size(),
                     {emitter.index(0), 0});
  Value scalar = RowBinder(row).bind(reshape.getSource(), origin)->uniform;
  if (isa<PointerType>(reshape.getType()))
    return {CastOp::create(emitter, reshape.getType(), scalar)};
  return {scalar};
}

Values NestBuilder::lower(StoreOp store) {
  MakeViewOp view = getParts(store.getView());
  ArrayRef<int64_t> shape = getTileShape(store.getValue().getType());
  if (shape.empty()) {
    Row row(emitter, 1, 1);
    Access(row, Access::Kind::Store, view, {}, {})
        .storeUniform(store.getValue());
    return {};
  }
  forEachRow(shape, getUnitAxis(shape, view), [&](Row &row, auto &at) {
    row.addLookahead(view, store.getOffsets(), shape, at);
    copyRow(row, store.getValue(), at,
            Access(row, Access::Kind::Store, view, store.getOffsets(), at));
  });
  return {};
}

Values NestBuilder::lower(ScatterOp scatter) {
  Type type = scatter.getValues().getType();
  ArrayRef<int64_t> shape = getTileShape(type);
  if (shape.empty()) {
    emitter.store(toStored(emitter, scatter.getValues()), scatter.getPointers(),
                  0, scatter.getMask());
    return {};
  }
  forEachRow(shape, getLastLongAxis(shape), [&](Row &row, auto &at) {
    RowBinder binder(row);
    const Lanes *values = binder.bind(scatter.getValues(), at);
    const Lanes *pointers = binder.bind(scatter.getPointers(), at);
    const Lanes *mask = binder.bind(scatter.getMask(), at);
    RowBinder::Run run = binder.findRun(pointers, getElementTypeOrSelf(type));
    row.run(row.edgeWidth, [&](Chunk &chunk) {
      Value lanes = binder.get(values, chunk);
      Value valid = emitter.both(chunk.mask, binder.get(mask, chunk));
      if (run.covers(chunk))
        emitter.store(toStored(emitter, lanes), run.pointer, chunk.position,
                      valid);
      else
        scatterLanes(emitter, lanes, binder.get(pointers, chunk), valid);
    });
  });
  return {};
}

Values NestBuilder::lower(WriteOp write) {
  Value tile = write.getValue();
  ArrayRef<int64_t> shape = getTileShape(tile.getType());
  int64_t to = getUnitAxis(shape, write.getStrides());
  int64_t from = getSourceAxis(tile).value_or(to);
  if (write.getStrips())
    writeStrips(write);
  else if (from != to && write.getStrides()[to] == 1 &&
           write.getStrides()[from] == shape[to] && shape[to] < shape[from] &&
           shape[to] <= kMaxShuffledStride)
    writeInterleaving(write, to);
  else if (from != to && write.getStrides()[to] == 1 &&
           std::min(shape[from], shape[to]) >= kMinTransposedExtent)
    writeTransposing(write, from, to);
  else
    writeRows(tile, write.getBuffer(), write.getStrides());
  return {};
}

Values NestBuilder::lower(WriteEachOp write) {
  writeEach(write.getTiles(), write.getBuffer(), write.getOffsets(),
            write.getStrides());
  return {};
}

int64_t NestBuilder::getWidth(int64_t length) const {
  return std::min<int64_t>(machine.vectorBytes / 4, llvm::PowerOf2Ceil(length));
}

void NestBuilder::forEachRow(
    ArrayRef<int64_t> shape, int64_t axis,
    function_ref<void(Row &, const Coordinates &)> body, int64_t maxWidth) {
  SmallVector<int64_t> outer(shape);
  outer[axis] = 1;
  emitter.loopNest(outer, [&](ArrayRef<Index> counters) {
    Coordinates coordinates;
    for (Index counter : counters)
      coordinates.push_back({counter, 0});
    coordinates[axis].step = 1;
    Row row(emitter, shape[axis], std::min(getWidth(shape[axis]), maxWidth));
    for (ExpectOp access : expected)
      if (MakeViewOp view = getParts(access.getView());
          view && access.getShape() == shape)
        row.addPrefetch(view, access.getOffsets(), coordinates);
    body(row, coordinates);
  });
}

void NestBuilder::copyRow(Row &row, Value tile, const Coordinates &at,
                          Access target) {
  RowBinder binder(row);
  const Lanes *lanes = binder.bind(tile, at);
  // Narrow elements take more lanes to fill a vector.
  int64_t full =
      machine.vectorBytes / getStorageBytes(getElementTypeOrSelf(tile));
  int64_t width = std::max(full, row.edgeWidth * chains);
  while (width > row.edgeWidth && row.length % width != 0 &&
         row.length < 4 * width)
    width /= 2;
  target.prepareStreaming(row, width, machine.vectorBytes);
  row.run(width,
          [&](Chunk &chunk) { target.store(chunk, binder.get(lanes, chunk)); });
}

void NestBuilder::writeRows(Value tile, Value buffer,
                            ArrayRef<int64_t> strides) {
  ArrayRef<int64_t> shape = getTileShape(tile.getType());
  forEachRow(shape, getUnitAxis(shape, strides), [&](Row &row, auto &at) {
    copyRow(row, tile, at,
            Access(row, getElementTypeOrSelf(tile), buffer, strides, at));
  });
}

void NestBuilder::writeEach(ValueRange tiles, Value buffer,
                            ArrayRef<int64_t> offsets,
                            ArrayRef<int64_t> strides) {
  ArrayRef<int64_t> shape = getTileShape(tiles.front().getType());
  Type element = getElementTypeOrSelf(tiles.front());
  int64_t count = tiles.size(), axis = getUnitAxis(shape, strides);
  bool interleaves = count > 1 && count <= kMaxShuffledStride &&
                     strides[axis] == count &&
                     llvm::equal(offsets, llvm::seq(count));
  forEachRow(shape, axis, [&](Row &row, auto &at) {
    RowBinder binder(row);
    SmallVector<const Lanes *> all = binder.bindAll(tiles, at);
    std::vector<Access> targets;
    for (int64_t offset : offsets)
      targets.emplace_back(
          row, element,
          emitter.advance(buffer, offset * getStorageBytes(element)), strides,
          at);
    row.run(row.edgeWidth, [&](Chunk &chunk) {
      auto get = [&](const Lanes *lanes) { return binder.get(lanes, chunk); };
      if (interleaves)
        return targets.front().storeInterleaved(chunk,
                                                llvm::map_to_vector(all, get));
      for (auto [target, lanes] : llvm::zip_equal(targets, all))
        target.store(chunk, get(lanes));
    });
  });
}

/// Computes each position of the short, contiguous `axis` as a tile of its own.
void NestBuilder::writeInterleaving(WriteOp write, int64_t axis) {
  RankedTensorType type = write.getValue().getType();
  SmallVector<int64_t> shape(type.getShape()), start(shape.size());
  auto offsets = llvm::to_vector(llvm::seq(std::exchange(shape[axis], 1)));
  Values parts;
  for (int64_t offset : offsets) {
    start[axis] = offset;
    parts.push_back(SliceOp::create(emitter, type.clone(shape),
                                    write.getValue(), ValueRange(), start,
                                    nullptr));
  }
  writeEach(parts, write.getBuffer(), offsets, write.getStrides());
}

Index NestBuilder::getOffset(ArrayRef<Index> indices,
                             ArrayRef<int64_t> strides) {
  Index offset = emitter.index(0);
  for (auto [index, stride] : llvm::zip_equal(indices, strides))
    offset = offset + index * stride;
  return offset;
}

Index NestBuilder::getOffset(const Coordinates &at, ArrayRef<int64_t> strides) {
  return getOffset(
      llvm::map_to_vector(at, [](Coordinate c) { return c.first; }), strides);
}

void NestBuilder::writeStrips(WriteOp write) {
  ArrayRef<int64_t> shape = write.getValue().getType().getShape();
  int64_t width = (*write.getStrips())[0], stride = (*write.getStrips())[1];
  auto writeRow = [&](Row &row, const Coordinates &at) {
    RowBinder binder(row);
    const Lanes *lanes = binder.bind(write.getValue(), at);
    Index start = getOffset(at, write.getStrides());
    row.run(row.edgeWidth, [&](Chunk &chunk) {
      Index offset = start + chunk.position / width * stride;
      offset = offset + chunk.position % width;
      emitter.store(toStored(emitter, binder.get(lanes, chunk)),
                    write.getBuffer(), offset, chunk.mask);
    });
  };
  forEachRow(shape, shape.size() - 1, writeRow, width);
}

/// Computes the tile along `from`, then turns square blocks of it in
/// registers so that they are contiguous along `to`.
void NestBuilder::writeTransposing(WriteOp write, int64_t from, int64_t to) {
  Value tile = write.getValue(), source;
  SmallVector<int64_t> shape(getTileShape(tile.getType())), strides;
  int64_t bytes = getStorageBytes(getElementTypeOrSelf(tile));
  auto permute = tile.getDefiningOp<PermuteOp>();
  auto read = (permute ? permute.getSource() : tile).getDefiningOp<ReadOp>();
  if (read)
    strides = permute ? applyPermutation(read.getStrides(), permute.getOrder())
                      : llvm::to_vector(read.getStrides());
  if (read && strides[from] == 1) {
    source = read.getBuffer();
  } else {
    SmallVector<int64_t> swapped = shape;
    std::swap(swapped[from], swapped.back());
    swapped.back() = spreadPitch(swapped.back(), bytes);
    strides = computeStrides(swapped);
    std::swap(strides[from], strides.back());
    source = emitter.alloc(computeProduct(swapped) * bytes);
    writeRows(tile, source, strides);
  }

  int64_t side = llvm::bit_floor<uint64_t>(
      std::min({machine.vectorBytes / std::max<int64_t>(bytes, 4), shape[from],
                shape[to]}));
  auto type = VectorType::get(side, emitter.getIntegerType(8 * bytes));
  SmallVector<int64_t> blocks = shape;
  for (int64_t axis : {from, to})
    blocks[axis] = llvm::divideCeil(shape[axis], side);
  emitter.loopNest(blocks, [&](ArrayRef<Index> counters) {
    // A ragged last block overlaps the one before it.
    SmallVector<Index> corner(counters);
    for (int64_t axis : {from, to})
      corner[axis] = (corner[axis] * side).min(shape[axis] - side);
    Index in = getOffset(corner, strides);
    Index out = getOffset(corner, write.getStrides());
    Values vectors;
    for (int64_t i : llvm::seq(side))
      vectors.push_back(emitter.load(type, source, in + i * strides[to]));
    vectors = transposeLanes(emitter, vectors);
    for (int64_t i : llvm::seq(side))
      emitter.store(vectors[i], write.getBuffer(),
                    out + i * write.getStrides()[from]);
  });
}
