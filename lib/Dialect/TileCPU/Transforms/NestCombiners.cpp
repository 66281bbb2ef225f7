//===- NestCombiners.cpp - The loops of reductions and scans --------------===//

#include "Layout.h"
#include "NestBuilder.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::cpu;

/// Independent chains of a reduction, to cover the latency of its combiner.
static constexpr int64_t kReductionChains = 4;

namespace {
/// The vectors that lie at one offset in each of some buffers.
struct Place {
  /// Lanes off the mask are those of `identities`.
  Values load(Emitter &emitter, ValueRange identities) const {
    Values vectors;
    for (auto [buffer, identity] : llvm::zip(buffers, identities))
      vectors.push_back(loadLanes(emitter, identity.getType(), buffer, offset,
                                  mask, identity));
    return vectors;
  }

  void store(Emitter &emitter, ValueRange vectors) const {
    for (auto [buffer, lanes] : llvm::zip(buffers, vectors))
      emitter.store(toStored(emitter, lanes), buffer, offset, mask);
  }

  ValueRange buffers;
  Index offset;
  Value mask;
};
} // namespace

/// Runs the combiner of a reduction or scan on two sets of vectors.
static Values combine(Emitter &emitter, Operation *owner, ValueRange first,
                      ValueRange second) {
  Block &body = owner->getRegion(0).front();
  int64_t width = cast<VectorType>(first.front().getType()).getNumElements();
  IRMapping mapping;
  mapping.map(body.getArguments().take_front(first.size()), first);
  mapping.map(body.getArguments().drop_front(first.size()), second);
  auto getVectors = [&](Operation &op) {
    return llvm::map_to_vector(op.getOperands(), [&](Value operand) {
      Value lanes = mapping.lookupOrDefault(operand);
      return isa<VectorType>(lanes.getType()) ? lanes
                                              : emitter.splat(lanes, width);
    });
  };
  for (Operation &op : body.without_terminator()) {
    if (op.getNumOperands() == 0)
      emitter.clone(op, mapping);
    else
      mapping.map(op.getResults(),
                  cloneOnLanes(emitter, &op, getVectors(op))->getResults());
  }
  return getVectors(*body.getTerminator());
}

/// Combines the two halves of `vectors` until they are `width` long.
static Values foldLanes(Emitter &emitter, ReduceOp reduce, Values vectors,
                        int64_t width) {
  for (int64_t half = cast<VectorType>(vectors[0].getType()).getDimSize(0) / 2;
       half >= width; half /= 2) {
    auto getHalves = [&](int64_t first) {
      return llvm::map_to_vector(vectors, [&](Value lanes) -> Value {
        return vector::ShuffleOp::create(
            emitter, lanes, lanes,
            llvm::to_vector(llvm::seq(first, first + half)));
      });
    };
    Values low = getHalves(0), high = getHalves(half);
    vectors = combine(emitter, reduce, low, high);
  }
  return vectors;
}

/// Takes as many sets of vectors as each has lanes. Lane `i` of the result
/// combines all the lanes of set `i`.
static Values foldTogether(Emitter &emitter, ReduceOp reduce,
                           ArrayRef<Values> sets) {
  if (sets.size() == 1)
    return sets.front();
  Values low = foldTogether(emitter, reduce, sets.take_front(sets.size() / 2));
  Values high = foldTogether(emitter, reduce, sets.drop_front(sets.size() / 2));
  auto getAlternate = [&](int64_t first) {
    SmallVector<int64_t> mask;
    for (int64_t lane :
         llvm::seq(cast<VectorType>(low[0].getType()).getDimSize(0)))
      mask.push_back(2 * lane + first);
    Values vectors;
    for (auto [left, right] : llvm::zip(low, high))
      vectors.push_back(vector::ShuffleOp::create(emitter, left, right, mask));
    return vectors;
  };
  Values even = getAlternate(0), odd = getAlternate(1);
  return combine(emitter, reduce, even, odd);
}

static Values makeConstants(Emitter &emitter, ArrayAttr numbers) {
  return llvm::map_to_vector(numbers, [&](Attribute number) -> Value {
    return arith::ConstantOp::create(emitter, cast<TypedAttr>(number));
  });
}

static Values splatAll(Emitter &emitter, ValueRange scalars, int64_t width) {
  return llvm::map_to_vector(
      scalars, [&](Value scalar) { return emitter.splat(scalar, width); });
}

/// The strides of a reduction's result, as seen from its input.
static SmallVector<int64_t> getResultStrides(ReduceOp reduce) {
  SmallVector<int64_t> shape(reduce.getInputShape());
  shape[reduce.getAxis()] = 1;
  SmallVector<int64_t> strides = computeStrides(shape);
  strides[reduce.getAxis()] = 0;
  return strides;
}

Values NestBuilder::lower(ReduceOp reduce) {
  Values identities = makeConstants(emitter, reduce.getIdentities()), buffers;
  for (Type type : reduce.getResultTypes())
    if (isTile(type))
      buffers.push_back(emitter.alloc(getDenseBytes(type)));
  Values results;
  if (reduce.getAxis() == getLastLongAxis(reduce.getInputShape()))
    results = reduceAlongRows(reduce, identities, buffers);
  else
    reduceAcrossRows(reduce, identities, buffers);
  for (auto [type, buffer] : llvm::zip(reduce.getResultTypes(), buffers))
    results.push_back(readDensely(emitter, type, buffer));
  return results;
}

/// Returns the results if they are scalars, and otherwise fills `buffers`.
Values NestBuilder::reduceAlongRows(ReduceOp reduce, ValueRange identities,
                                    ValueRange buffers) {
  ArrayRef<int64_t> shape = reduce.getInputShape();
  int64_t length = shape[reduce.getAxis()], width = getWidth(length);
  int64_t rows = computeProduct(shape) / length;
  // Folding one row's lanes is a long chain, so many rows are folded at once.
  Values scalars, unfolded;
  if (width > 1 && rows >= width)
    for (Value identity : identities)
      unfolded.push_back(
          emitter.alloc(rows * width * getStorageBytes(identity.getType())));

  auto reduceRow = [&](Row &row, const Coordinates &at) {
    RowBinder binder(row);
    SmallVector<const Lanes *> inputs = binder.bindAll(reduce.getInputs(), at);
    auto step = [&](Chunk &chunk, ValueRange partial) {
      Values next;
      for (auto [input, identity] : llvm::zip(inputs, identities)) {
        next.push_back(binder.get(input, chunk));
        if (chunk.mask)
          next.back() =
              arith::SelectOp::create(emitter, chunk.mask, next.back(),
                                      emitter.splat(identity, chunk.width));
      }
      return combine(emitter, reduce, partial, next);
    };
    int64_t wide = row.edgeWidth * kReductionChains;
    wide = row.length >= 2 * wide ? wide : row.edgeWidth;
    Values partial =
        row.runBulk(wide, splatAll(emitter, identities, wide), step);
    partial = foldLanes(emitter, reduce, partial, row.edgeWidth);
    partial = row.runEdges(partial, step);
    Index number = getOffset(at, getResultStrides(reduce));
    if (!unfolded.empty())
      return Place{unfolded, number * width, {}}.store(emitter, partial);
    for (Value lanes : foldLanes(emitter, reduce, partial, 1))
      scalars.push_back(vector::ExtractOp::create(emitter, lanes, 0));
    Place{buffers, number, {}}.store(emitter, scalars);
  };
  forEachRow(shape, reduce.getAxis(), reduceRow);
  if (unfolded.empty())
    return buffers.empty() ? scalars : Values();

  Values empty = splatAll(emitter, identities, width);
  emitter.loop(0, rows, width, [&](Index position) {
    // A ragged last group overlaps the one before it.
    Index first = position.min(rows - width);
    SmallVector<Values> sets;
    for (int64_t i : llvm::seq(width))
      sets.push_back(
          Place{unfolded, (first + i) * width, {}}.load(emitter, empty));
    Place{buffers, first, {}}.store(emitter,
                                    foldTogether(emitter, reduce, sets));
  });
  return {};
}

/// Each row of the inputs is combined into a row of `buffers`.
void NestBuilder::reduceAcrossRows(ReduceOp reduce, ValueRange identities,
                                   ValueRange buffers) {
  for (auto [identity, type, buffer] :
       llvm::zip(identities, reduce.getResultTypes(), buffers))
    writeRows(BroadcastOp::create(emitter, type, identity), buffer,
              computeStrides(getTileShape(type)));

  ArrayRef<int64_t> shape = reduce.getInputShape();
  forEachRow(shape, getLastLongAxis(shape), [&](Row &row, auto &at) {
    RowBinder binder(row);
    SmallVector<const Lanes *> inputs = binder.bindAll(reduce.getInputs(), at);
    std::vector<Access> sums;
    for (auto [identity, buffer] : llvm::zip(identities, buffers))
      sums.emplace_back(row, identity.getType(), buffer,
                        getResultStrides(reduce), at);
    row.run(row.edgeWidth, [&](Chunk &chunk) {
      Values partial, next;
      for (auto [sum, input] : llvm::zip(sums, inputs)) {
        partial.push_back(sum.load(chunk));
        next.push_back(binder.get(input, chunk));
      }
      for (auto [sum, lanes] :
           llvm::zip(sums, combine(emitter, reduce, partial, next)))
        sum.store(chunk, lanes);
    });
  });
}

/// Scans within vectors, by log2(n) rounds of shifting in `identities`.
static Values scanLanes(Emitter &emitter, ScanOp scan, Values vectors,
                        ValueRange identities) {
  int64_t width = cast<VectorType>(vectors[0].getType()).getDimSize(0);
  for (int64_t distance = 1; distance < width; distance *= 2) {
    SmallVector<int64_t> mask;
    for (int64_t lane : llvm::seq(width)) {
      int64_t from = scan.getReverse() ? lane + distance : lane - distance;
      mask.push_back(from >= 0 && from < width ? from : width + lane);
    }
    Values earlier;
    for (auto [lanes, identity] : llvm::zip(vectors, identities))
      earlier.push_back(
          vector::ShuffleOp::create(emitter, lanes, identity, mask));
    vectors = combine(emitter, scan, earlier, vectors);
  }
  return vectors;
}

/// The inputs are first written out, since a row is otherwise not walked in
/// order. The scan then works in place.
Values NestBuilder::lower(ScanOp scan) {
  ArrayRef<int64_t> shape = scan.getInputShape();
  Values identities = makeConstants(emitter, scan.getIdentities());
  Values buffers, results;
  ArrayRef<ExpectOp> later = std::exchange(expected, {});
  for (Value input : scan.getInputs()) {
    buffers.push_back(emitter.alloc(getDenseBytes(input.getType())));
    writeRows(input, buffers.back(), computeStrides(shape));
  }
  expected = later;
  if (scan.getAxis() == getLastLongAxis(shape))
    scanAlongRows(scan, identities, buffers);
  else
    scanAcrossRows(scan, identities, buffers);
  for (auto [type, buffer] : llvm::zip(scan.getResultTypes(), buffers))
    results.push_back(readDensely(emitter, type, buffer));
  return results;
}

void NestBuilder::scanAlongRows(ScanOp scan, ValueRange identities,
                                ValueRange buffers) {
  ArrayRef<int64_t> shape = scan.getInputShape();
  int64_t length = shape[scan.getAxis()], width = getWidth(length);
  int64_t whole = length / width * width;
  bool isReverse = scan.getReverse();
  Values empty = splatAll(emitter, identities, width);
  SmallVector<int64_t> lastLane(width, isReverse ? 0 : width - 1);

  // `before` has the combination of all earlier chunks in every lane.
  auto scanChunk = [&](const Place &place, ValueRange before) {
    Values own = scanLanes(emitter, scan, place.load(emitter, empty), empty);
    Values sums = combine(emitter, scan, before, own);
    place.store(emitter, sums);
    return llvm::map_to_vector(sums, [&](Value lanes) -> Value {
      return vector::ShuffleOp::create(emitter, lanes, lanes, lastLane);
    });
  };
  forEachRow(shape, scan.getAxis(), [&](Row &row, const Coordinates &at) {
    Index start = getOffset(at, computeStrides(shape));
    Place rest{buffers, start + whole,
               emitter.maskFirst(length - whole, width)};
    Values before = empty;
    if (whole < length && isReverse)
      before = scanChunk(rest, before);
    before = emitter.loop(
        0, whole, width, before, [&](Index done, ValueRange carried) {
          row.prefetch({Zone::Inside, done, width});
          Index offset =
              isReverse ? start + (whole - width) - done : start + done;
          return scanChunk({buffers, offset, {}}, carried);
        });
    if (whole < length && !isReverse)
      scanChunk(rest, before);
  });
}

/// Everything after the scan's axis is taken as one row.
void NestBuilder::scanAcrossRows(ScanOp scan, ValueRange identities,
                                 ValueRange buffers) {
  ArrayRef<int64_t> shape = scan.getInputShape();
  int64_t length = computeStrides(shape)[scan.getAxis()];
  int64_t count = shape[scan.getAxis()];
  int64_t step = scan.getReverse() ? -length : length;
  Values empty = splatAll(emitter, identities, getWidth(length));
  emitter.loop(0, computeProduct(shape), count * length, [&](Index plane) {
    Index first = plane + (scan.getReverse() ? (count - 1) * length : 0);
    emitter.loop(1, count, 1, [&](Index done) {
      Row row(emitter, length, getWidth(length));
      row.run(row.edgeWidth, [&](Chunk &chunk) {
        Place here{buffers, first + done * step + chunk.position, chunk.mask};
        Place previous{buffers, here.offset - step, chunk.mask};
        Values earlier = previous.load(emitter, empty);
        Values later = here.load(emitter, empty);
        here.store(emitter, combine(emitter, scan, earlier, later));
      });
    });
  });
}
