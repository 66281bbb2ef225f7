//===- Vectorize.cpp - Turn each root into one loop nest ------------------===//

#include "Expressions.h"
#include "Layout.h"
#include "Machine.h"
#include "RowBinder.h"
#include "tile/Dialect/TileCPU/Transforms/Passes.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/IRMapping.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::tile::cpu {
#define GEN_PASS_DEF_VECTORIZEPASS
#include "tile/Dialect/TileCPU/Transforms/Passes.h.inc"
} // namespace mlir::tile::cpu

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::cpu;

/// Independent chains of a reduction, to cover the latency of its combiner.
static constexpr int64_t kReductionChains = 4;

/// How many vectors to compute side by side. A function is one long chain of
/// dependent instructions, too long for a processor to overlap many by itself.
/// The longest expressions are left alone, which bounds the code.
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

/// Runs the combiner of `reduce` on two sets of vectors.
static Values combine(Emitter &emitter, ReduceOp reduce, ValueRange first,
                      ValueRange second) {
  Block &body = reduce.getCombiner().front();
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

namespace {
/// Replaces one root by loops.
class NestBuilder {
public:
  NestBuilder(Operation *root, const Machine &machine,
              ArrayRef<ExpectOp> expected)
      : emitter(root), machine(machine), expected(expected),
        chains(chooseChains(root, machine)) {}

  Values lower(LoadOp load) {
    Row row(emitter, 1, 1);
    return {Access(row, Access::Kind::Load, getParts(load.getView()),
                   load.getOffsets(), {})
                .loadUniform(load.getPadding())};
  }

  Values lower(GatherOp gather) {
    return {loadLanes(emitter, gather.getType(), gather.getPointers(), 0,
                      gather.getMask(), gather.getFallback())};
  }

  Values lower(ReshapeOp reshape) {
    Row row(emitter, 1, 1);
    Coordinates origin(getTileShape(reshape.getSource().getType()).size(),
                       {emitter.index(0), 0});
    Value scalar = RowBinder(row).bind(reshape.getSource(), origin)->uniform;
    if (isa<PointerType>(reshape.getType()))
      return {CastOp::create(emitter, reshape.getType(), scalar)};
    return {scalar};
  }

  Values lower(StoreOp store) {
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

  Values lower(ScatterOp scatter) {
    Type type = scatter.getValues().getType();
    ArrayRef<int64_t> shape = getTileShape(type);
    if (shape.empty()) {
      emitter.store(toStored(emitter, scatter.getValues()),
                    scatter.getPointers(), 0, scatter.getMask());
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

  Values lower(WriteOp write) {
    Value tile = write.getValue();
    ArrayRef<int64_t> shape = getTileShape(tile.getType());
    int64_t to = getUnitAxis(shape, write.getStrides());
    int64_t from = getSourceAxis(tile).value_or(to);
    if (write.getStrips())
      writeStrips(write);
    else if (from != to && write.getStrides()[to] == 1 &&
             std::min(shape[from], shape[to]) >= kMinTransposedExtent)
      writeTransposing(write, from, to);
    else
      writeRows(tile, write.getBuffer(), write.getStrides());
    return {};
  }

  Values lower(ReduceOp reduce) {
    Values identities, buffers;
    for (auto [identity, type] :
         llvm::zip(reduce.getIdentities(), reduce.getResultTypes())) {
      identities.push_back(
          arith::ConstantOp::create(emitter, cast<TypedAttr>(identity)));
      if (isTile(type))
        buffers.push_back(emitter.alloc(getDenseBytes(type)));
    }
    Values results;
    if (reduce.getAxis() == getLastLongAxis(reduce.getInputShape()))
      results = reduceAlongRows(reduce, identities, buffers);
    else
      reduceAcrossRows(reduce, identities, buffers);
    for (auto [type, buffer] : llvm::zip(reduce.getResultTypes(), buffers))
      results.push_back(readDensely(emitter, type, buffer));
    return results;
  }

private:
  static MakeViewOp getParts(Value view) {
    return view.getDefiningOp<MakeViewOp>();
  }

  /// A vector of 32-bit lanes, or less for a short row.
  int64_t getWidth(int64_t length) const {
    return std::min<int64_t>(machine.vectorBytes / 4,
                             llvm::PowerOf2Ceil(length));
  }

  void forEachRow(ArrayRef<int64_t> shape, int64_t axis,
                  function_ref<void(Row &, const Coordinates &)> body,
                  int64_t maxWidth = INT64_MAX) {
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

  void copyRow(Row &row, Value tile, const Coordinates &at,
               const Access &target) {
    RowBinder binder(row);
    const Lanes *lanes = binder.bind(tile, at);
    // Narrow elements take more lanes to fill a vector.
    int64_t full =
        machine.vectorBytes / getStorageBytes(getElementTypeOrSelf(tile));
    int64_t width = std::max(full, row.edgeWidth * chains);
    while (width > row.edgeWidth && row.length % width != 0 &&
           row.length < 4 * width)
      width /= 2;
    row.run(width, [&](Chunk &chunk) {
      target.store(chunk, binder.get(lanes, chunk));
    });
  }

  void writeRows(Value tile, Value buffer, ArrayRef<int64_t> strides) {
    ArrayRef<int64_t> shape = getTileShape(tile.getType());
    forEachRow(shape, getUnitAxis(shape, strides), [&](Row &row, auto &at) {
      copyRow(row, tile, at,
              Access(row, getElementTypeOrSelf(tile), buffer, strides, at));
    });
  }

  Index getOffset(ArrayRef<Index> indices, ArrayRef<int64_t> strides) {
    Index offset = emitter.index(0);
    for (auto [index, stride] : llvm::zip_equal(indices, strides))
      offset = offset + index * stride;
    return offset;
  }

  Index getOffset(const Coordinates &at, ArrayRef<int64_t> strides) {
    return getOffset(
        llvm::map_to_vector(at, [](Coordinate c) { return c.first; }), strides);
  }

  void writeStrips(WriteOp write) {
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
  void writeTransposing(WriteOp write, int64_t from, int64_t to) {
    Value tile = write.getValue(), source;
    SmallVector<int64_t> shape(getTileShape(tile.getType())), strides;
    auto read = tile.getDefiningOp<ReadOp>();
    if (read && read.getStrides()[from] == 1) {
      source = read.getBuffer();
      strides.assign(read.getStrides().begin(), read.getStrides().end());
    } else {
      SmallVector<int64_t> swapped = shape;
      std::swap(swapped[from], swapped.back());
      strides = computeStrides(swapped);
      std::swap(strides[from], strides.back());
      source = emitter.alloc(getDenseBytes(tile.getType()));
      writeRows(tile, source, strides);
    }

    int64_t bytes = getStorageBytes(getElementTypeOrSelf(tile));
    int64_t side = llvm::bit_floor<uint64_t>(
        std::min({machine.vectorBytes / std::max<int64_t>(bytes, 4),
                  shape[from], shape[to]}));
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

  /// The strides of a reduction's result, as seen from its input.
  static SmallVector<int64_t> getResultStrides(ReduceOp reduce) {
    SmallVector<int64_t> shape(reduce.getInputShape());
    shape[reduce.getAxis()] = 1;
    SmallVector<int64_t> strides = computeStrides(shape);
    strides[reduce.getAxis()] = 0;
    return strides;
  }

  static SmallVector<const Lanes *> bindAll(RowBinder &binder, ValueRange tiles,
                                            const Coordinates &at) {
    return llvm::map_to_vector(
        tiles, [&](Value tile) { return binder.bind(tile, at); });
  }

  /// Returns the results if they are scalars, and otherwise fills `buffers`.
  Values reduceAlongRows(ReduceOp reduce, ValueRange identities,
                         ValueRange buffers) {
    Values scalars;
    auto splatIdentities = [&](int64_t width) {
      return llvm::map_to_vector(
          identities, [&](Value value) { return emitter.splat(value, width); });
    };
    auto reduceRow = [&](Row &row, const Coordinates &at) {
      RowBinder binder(row);
      SmallVector<const Lanes *> inputs =
          bindAll(binder, reduce.getInputs(), at);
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
      Values partial = row.runBulk(wide, splatIdentities(wide), step);
      partial = foldLanes(emitter, reduce, partial, row.edgeWidth);
      partial = foldLanes(emitter, reduce, row.runEdges(partial, step), 1);

      for (auto [index, lanes] : llvm::enumerate(partial)) {
        Value scalar = vector::ExtractOp::create(emitter, lanes, 0);
        if (buffers.empty()) {
          scalars.push_back(scalar);
          continue;
        }
        Index offset = getOffset(at, getResultStrides(reduce));
        emitter.store(toStored(emitter, scalar), buffers[index], offset);
      }
    };
    forEachRow(reduce.getInputShape(), reduce.getAxis(), reduceRow);
    return scalars;
  }

  /// Each row of the inputs is combined into a row of `buffers`.
  void reduceAcrossRows(ReduceOp reduce, ValueRange identities,
                        ValueRange buffers) {
    for (auto [identity, type, buffer] :
         llvm::zip(identities, reduce.getResultTypes(), buffers))
      writeRows(BroadcastOp::create(emitter, type, identity), buffer,
                computeStrides(getTileShape(type)));

    ArrayRef<int64_t> shape = reduce.getInputShape();
    forEachRow(shape, getLastLongAxis(shape), [&](Row &row, auto &at) {
      RowBinder binder(row);
      SmallVector<const Lanes *> inputs =
          bindAll(binder, reduce.getInputs(), at);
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

  Emitter emitter;
  const Machine &machine;
  ArrayRef<ExpectOp> expected;
  int64_t chains;
};

struct Vectorize : cpu::impl::VectorizePassBase<Vectorize> {
  using Base::Base;

  void runOnOperation() override {
    Machine machine(features);
    for (KernelOp kernel : getOperation().getOps<KernelOp>()) {
      if (failed(checkIsBufferized(kernel)))
        return signalPassFailure();
      SmallVector<Operation *> roots;
      DenseMap<Block *, SmallVector<ExpectOp>> waiting;
      DenseMap<Operation *, SmallVector<ExpectOp>> expected;
      kernel.walk([&](Operation *op) {
        if (auto access = dyn_cast<ExpectOp>(op))
          waiting[op->getBlock()].push_back(access);
        if (isa<StoreOp, ScatterOp, WriteOp, ReduceOp>(op) ||
            (isa<LoadOp, GatherOp, ReshapeOp>(op) &&
             !isTile(op->getResult(0)))) {
          roots.push_back(op);
          expected[op] = std::exchange(waiting[op->getBlock()], {});
        }
      });
      for (Operation *root : roots)
        TypeSwitch<Operation *>(root)
            .Case<LoadOp, GatherOp, ReshapeOp, StoreOp, ScatterOp, WriteOp,
                  ReduceOp>([&](auto op) {
              root->replaceAllUsesWith(
                  NestBuilder(root, machine, expected[root]).lower(op));
              root->erase();
            });
      kernel.walk([](ExpectOp access) { access.erase(); });
      eraseDeadOps(kernel);
    }
  }
};
} // namespace
