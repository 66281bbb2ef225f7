//===- PackPanels.cpp - Pack the operands of dots -------------------------===//
//
// A dot in a loop whose accumulator nothing else touches becomes:
//
//   for each run of trips:
//     %a, %found_a = find_panel [row, run]
//     %b, %found_b = find_panel [column, run]
//     for each trip of the run:
//       ...the rest of the loop's body, as it was...
//       if not %found_a: pack this trip's lhs beside the others in %a
//       if not %found_b: pack this trip's rhs below the others in %b
//     multiply %a, %b into %acc
//
// Packing is a write of the operand's expression, so a transposition, a mask or
// a conversion is simply fused into it.
//
//===----------------------------------------------------------------------===//

#include "Layout.h"
#include "Machine.h"
#include "PanelKeys.h"
#include "PanelSources.h"
#include "tile/Dialect/TileCPU/Transforms/Passes.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"

namespace mlir::tile::cpu {
#define GEN_PASS_DEF_PACKPANELSPASS
#include "tile/Dialect/TileCPU/Transforms/Passes.h.inc"
} // namespace mlir::tile::cpu

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::cpu;

/// How deep to multiply at once. It is enough to hide the accumulator's loads
/// and stores.
static constexpr int64_t kRunWords = 256;
/// The rhs is read again for every few rows, so it must stay in the L2 cache.
static constexpr int64_t kMaxRhsBytes = 256 << 10;

/// A miss compares every key, which must cost less than packing the panel does.
static int64_t getMaxCapacity(int64_t panelBytes) {
  return std::clamp<int64_t>(panelBytes / 32, 16, 1024);
}

namespace {
/// The form of one dot's panels. See `tilecpu.multiply` for the terms.
struct Plan {
  Plan(AccumulateOp dot, const Machine &machine);

  int64_t getMaxRunWords() const {
    return std::min(kRunWords, kMaxRhsBytes / (columns * wordBytes));
  }
  int64_t getRunWords() const { return tripsPerRun * tripWords; }
  int64_t getLhsPitch() const { return spreadPitch(getRunWords(), wordBytes); }
  int64_t getStripStride() const {
    return spreadPitch(getRunWords() * stripWidth, wordBytes);
  }
  int64_t getNumStrips() const { return llvm::divideCeil(columns, stripWidth); }
  int64_t getLhsBytes() const {
    int64_t stored = llvm::alignTo(rows, unit == Unit::Amx ? kAmxTileSide : 1);
    return llvm::alignTo(stored * getLhsPitch() * wordBytes, kCacheLineBytes);
  }
  int64_t getRhsBytes() const {
    return llvm::alignTo(getNumStrips() * getStripStride() * wordBytes,
                         kCacheLineBytes);
  }

  int64_t rows, columns, depth, wordBytes;
  Unit unit = Unit::Fma;
  Type operandType;
  /// Operand elements in a word.
  int64_t group;
  /// The depth of one trip's operands, padded with zeros as the unit needs.
  int64_t tripWords;
  int64_t tripsPerRun = 1;
  int64_t stripWidth;
};
} // namespace

Plan::Plan(AccumulateOp dot, const Machine &machine)
    : rows(dot.getM()), columns(dot.getN()), depth(dot.getK()),
      wordBytes(getStorageBytes(dot.getSumType())),
      operandType(dot.getSumType()) {
  Type input = dot.getLhs().getType().getElementType();
  bool isBf16 = input.isBF16() && wordBytes == 4;
  bool isShortInteger =
      (input.isInteger(8) || input.isInteger(16)) && wordBytes == 4;
  bool hasAmx =
      isBf16 ? machine.hasAmxBf16
             : isShortInteger && input.isInteger(8) && machine.hasAmxInt8;
  bool fillsPairs = depth > 1 && columns > 2;
  if (hasAmx && dot.getPadded()) {
    unit = Unit::Amx;
    operandType = input;
  } else if (isShortInteger && input.isInteger(8) && fillsPairs &&
             machine.hasIntegerQuads) {
    unit = Unit::Quads;
    operandType = input;
  } else if (fillsPairs &&
             (isBf16 ? machine.hasBf16Pairs
                     : isShortInteger && machine.hasIntegerPairs)) {
    unit = Unit::Pairs;
    operandType = isBf16 ? input : IntegerType::get(input.getContext(), 16);
  }
  if (hasAmx && unit != Unit::Amx)
    emitRemark(dot.getLoc(), "not using AMX: expected at least ")
        << kAmxTileSide / 2 << " rows and columns, got " << rows << " and "
        << columns;

  group = wordBytes / getStorageBytes(operandType);
  tripWords = llvm::divideCeil(depth, group);
  if (unit == Unit::Amx) {
    tripWords = llvm::alignTo(tripWords, kAmxTileSide);
    stripWidth = 2 * kAmxTileSide;
    return;
  }
  // The squarest block takes the fewest loads: 6 rows by 4 vectors, or by 2.
  int64_t vectors =
      machine.numRegisters >= 32 || 4 * (rows + 1) < machine.numRegisters ? 4
                                                                          : 2;
  stripWidth = std::min<int64_t>(vectors * machine.vectorBytes / wordBytes,
                                 llvm::PowerOf2Ceil(columns));
}

namespace {
/// Writes one trip's operands into their panels.
class Packer {
public:
  Packer(Emitter &emitter, const Plan &plan) : emitter(emitter), plan(plan) {}

  void packLhs(Value lhs, Value panel, Index trip) {
    writeRows(widen(lhs),
              emitter.advance(panel, trip * (plan.tripWords * plan.wordBytes)),
              plan.getLhsPitch());
  }

  void packRhs(Value rhs, Value panel, Index trip) {
    Value start = emitter.advance(
        panel, trip * (plan.tripWords * plan.stripWidth * plan.wordBytes));
    if (plan.unit == Unit::Quads)
      rhs = arith::AddIOp::create(emitter, rhs,
                                  emitter.constant(rhs.getType(), kQuadBias));
    if (getSourceAxis(rhs) == 0 && plan.depth >= kMinTransposedExtent)
      packByColumns(widen(rhs), start);
    else
      packByRows(widen(rhs), start);
  }

private:
  Value widen(Value tile) {
    auto type = cast<RankedTensorType>(tile.getType());
    if (!isa<FloatType>(plan.operandType))
      return emitter.resize(tile, plan.operandType);
    if (type.getElementType() == plan.operandType)
      return tile;
    return arith::ExtFOp::create(emitter, type.clone(plan.operandType), tile);
  }

  Type getWordType() { return emitter.getIntegerType(8 * plan.wordBytes); }

  void writeZeros(int64_t rows, int64_t columns, Type element, Value buffer,
                  int64_t offset, int64_t pitch) {
    if (rows == 0 || columns == 0)
      return;
    Value zeros =
        emitter.constant(RankedTensorType::get({rows, columns}, element), 0);
    WriteOp::create(emitter, zeros,
                    emitter.advance(buffer, offset * getStorageBytes(element)),
                    {pitch, 1});
  }

  /// Writes a tile whose rows run along the summed axis, padded to whole trips.
  void writeRows(Value tile, Value buffer, int64_t pitchWords) {
    int64_t pitch = pitchWords * plan.group;
    WriteOp::create(emitter, tile, buffer, {pitch, 1});
    writeZeros(getTileShape(tile.getType())[0],
               plan.tripWords * plan.group - plan.depth, plan.operandType,
               buffer, plan.depth, pitch);
  }

  /// The columns of a transposed rhs are already runs of words.
  void packByColumns(Value rhs, Value panel) {
    int64_t words = plan.tripWords, width = plan.stripWidth;
    int64_t padded = plan.getNumStrips() * width;
    Value columns = emitter.alloc(padded * words * plan.wordBytes);
    auto type =
        RankedTensorType::get({plan.columns, plan.depth}, plan.operandType);
    writeRows(PermuteOp::create(emitter, type, rhs, {1, 0}), columns, words);
    writeZeros(padded - plan.columns, words, getWordType(), columns,
               plan.columns * words, words);
    Value strips =
        ReadOp::create(emitter,
                       RankedTensorType::get(
                           {plan.getNumStrips(), words, width}, getWordType()),
                       columns, {width * words, 1, words});
    WriteOp::create(emitter, strips, panel, {plan.getStripStride(), width, 1});
  }

  /// `count` rows of words from row `first` of words on, each made of `parts`
  /// rows of `rhs`.
  Value joinRows(Value rhs, int64_t first, int64_t count, int64_t parts) {
    if (plan.group == 1)
      return rhs;
    int64_t bits = plan.operandType.getIntOrFloatBitWidth();
    auto type = RankedTensorType::get({count, plan.columns}, getWordType());
    Value words = emitter.constant(type, 0);
    for (int64_t part : llvm::seq(parts)) {
      Value rows = SliceOp::create(
          emitter, type.clone(plan.operandType), rhs, ValueRange(),
          ArrayRef<int64_t>{first * plan.group + part, 0},
          emitter.getDenseI64ArrayAttr({plan.group, 1}));
      Value wide = arith::ExtUIOp::create(
          emitter, type, emitter.bitcast(rows, emitter.getIntegerType(bits)));
      words = emitter.createOrFold<arith::OrIOp>(
          words, emitter.createOrFold<arith::ShLIOp>(
                     wide, emitter.constant(type, part * bits)));
    }
    return words;
  }

  void packByRows(Value rhs, Value panel) {
    int64_t width = plan.stripWidth, row = 0;
    auto append = [&](int64_t count, int64_t parts) {
      if (count == 0)
        return;
      Value words = joinRows(rhs, row, count, parts);
      WriteOp::create(
          emitter, words, emitter.advance(panel, row * width * plan.wordBytes),
          ArrayRef<int64_t>{width, 1},
          emitter.getDenseI64ArrayAttr({width, plan.getStripStride()}));
      row += count;
    };
    int64_t rest = plan.depth % plan.group;
    append(plan.depth / plan.group, plan.group);
    append(rest > 0, rest);
    append(plan.tripWords - row, 0);

    // Sums past the last column are dropped, but stale bits there could be
    // subnormal, and so slow.
    int64_t used = plan.columns % width;
    if (used > 0)
      writeZeros(plan.tripWords, width - used, getWordType(), panel,
                 (plan.getNumStrips() - 1) * plan.getStripStride() + used,
                 width);
  }

  Emitter &emitter;
  const Plan &plan;
};

struct Dot {
  AccumulateOp op;
  Plan plan;
  /// For the lhs and the rhs.
  std::array<PanelKeys, 2> keys;
  /// Whether it starts from zero, whatever its buffer holds.
  bool isFresh = false;
};

/// Dots that are multiplied together: once a run of `loop`, or, with no loop,
/// where they stand.
struct Batch {
  scf::ForOp loop;
  SmallVector<Dot, 1> dots;
};

struct Panel {
  Value memory;
  /// Null if the panel must always be packed.
  Value isMissing;
};

/// A run of trips: the first, how many, and how many runs the loop has.
struct Run {
  Index first, trips, perBlock;
  /// The loop over its trips, and whether another run follows; or both null.
  scf::ForOp loop{};
  Value hasNext{};
};
} // namespace

/// The loop over whose trips `dot` may put off its sums, or null.
static scf::ForOp getSummingLoop(AccumulateOp dot) {
  auto loop = dyn_cast<scf::ForOp>(dot->getParentOp());
  if (!loop || !loop.isDefinedOutsideOfLoop(dot.getBuffer()) ||
      !dot.getBuffer().getDefiningOp<AllocOp>() ||
      !matchPattern(loop.getLowerBound(), m_Zero()) ||
      !matchPattern(loop.getStep(), m_One()) ||
      !loop.getStep().getType().isIndex())
    return {};
  for (Operation *user : dot.getBuffer().getUsers())
    if (user != dot && loop->isAncestor(user)) {
      emitRemark(dot.getLoc(), "not summing over several trips at once: the "
                               "loop also uses the accumulator");
      return {};
    }
  return loop;
}

static bool isCached(const PanelKeys &keys) {
  return (keys.recurs || keys.sharers.any()) && !keys.obstacle;
}

static Value toKey(Emitter &emitter, Value scalar) {
  // A block's position is the one key that may be defined inside the loop.
  if (auto id = scalar.getDefiningOp<BlockIdOp>())
    return BlockIdOp::create(emitter, id.getAxis());
  Type type = scalar.getType();
  if (isa<PointerType>(type))
    return emitter.getAddress(scalar);
  if (isa<FloatType>(type))
    scalar = emitter.bitcast(
        scalar, emitter.getIntegerType(type.getIntOrFloatBitWidth()));
  return emitter.toIndex(scalar);
}

static Panel getPanel(Emitter &emitter, const PanelKeys &keys, int64_t bytes,
                      const Run &run, int64_t budget) {
  if (isCached(keys) && bytes > budget)
    emitRemark(emitter.getLoc(), "not sharing a packed panel: it takes ")
        << bytes << " bytes, and its cache may take " << budget;
  if (!isCached(keys) || bytes > budget)
    return {emitter.alloc(bytes), {}};

  Values values = {run.first, run.trips};
  for (Value scalar : keys.scalars)
    values.push_back(toKey(emitter, scalar));
  SmallVector<int64_t> axes = llvm::filter_to_vector(
      llvm::seq<int64_t>(3), [&](int64_t axis) { return keys.axes[axis]; });
  int64_t capacity = std::min(budget / bytes, getMaxCapacity(bytes));
  Value state = AllocOp::create(emitter, kCacheLineBytes, /*kept=*/true,
                                /*zeroed=*/true);
  Value storage = AllocOp::create(
      emitter,
      FindPanelOp::getTableBytes(values.size(), capacity) + capacity * bytes,
      /*kept=*/true);
  // With no other block to serve, the cache had best keep to one entry.
  Index sharers = emitter.index(keys.recurs ? 2 : 1);
  for (int64_t axis : llvm::seq(3))
    if (keys.sharers[axis] && !keys.recurs)
      sharers = sharers * Value(NumBlocksOp::create(emitter, axis));
  Index perBlock =
      emitter.select(sharers.equals(1), capacity + 1, run.perBlock);
  auto find =
      FindPanelOp::create(emitter, values, state, storage, emitter.index(0),
                          perBlock, axes, bytes, capacity);
  return {find.getPanel(), emitter.negate(find.getFound())};
}

/// What to prefetch for the run after this one: its source if it will probably
/// be packed, or else the panel that follows `panel` in their cache.
static std::optional<Rectangle> findNext(Emitter &emitter, Value operand,
                                         const Panel &panel, int64_t bytes,
                                         const Run &run, int64_t trips) {
  std::optional<Rectangle> source;
  if (run.loop)
    source =
        findSource(emitter, operand, run.loop, emitter.index(trips), trips);
  if (!source && !panel.isMissing)
    return std::nullopt;
  Index cached =
      emitter.getAddress(panel.memory) + (panel.isMissing ? bytes : 0);
  if (!source)
    return Rectangle{cached, emitter.index(bytes), 1, bytes};
  Value willPack = emitter.both(panel.isMissing, run.hasNext);
  return Rectangle{emitter.select(willPack, source->start, cached),
                   emitter.select(willPack, source->pitch,
                                  llvm::divideCeilSigned(bytes, source->rows)),
                   source->rows, source->bytes};
}

/// Erases the write of zeros that comes just before `dot`, if there is one.
static bool absorbZeros(AccumulateOp dot) {
  auto write = dyn_cast_or_null<WriteOp>(dot->getPrevNode());
  if (!write || write.getBuffer() != dot.getBuffer() || write.getStrips() ||
      write.getStrides() != ArrayRef<int64_t>{dot.getPitch(), 1} ||
      write.getValue().getType() !=
          RankedTensorType::get({dot.getM(), dot.getN()}, dot.getSumType()) ||
      !(matchPattern(write.getValue(), m_Zero()) ||
        matchPattern(write.getValue(), m_PosZeroFloat())))
    return false;
  write.erase();
  return true;
}

/// Gets the panels at `before`, packs `trip` of them where the dot stands, and
/// multiplies at `after`.
static void lowerDot(Dot &dot, Operation *before, Operation *after,
                     const Run &run, Index trip, int64_t budget) {
  AccumulateOp op = dot.op;
  const Plan &plan = dot.plan;
  Emitter emitter(op);
  emitter.setInsertionPoint(before);
  Panel lhs = getPanel(emitter, dot.keys[0], plan.getLhsBytes(), run, budget);
  Panel rhs = getPanel(emitter, dot.keys[1], plan.getRhsBytes(), run, budget);

  emitter.setInsertionPoint(op);
  Packer packer(emitter, plan);
  emitter.ifThen(lhs.isMissing, [&] {
    packer.packLhs(op.getLhs(), lhs.memory, emitter.index(trip));
  });
  emitter.ifThen(rhs.isMissing, [&] {
    packer.packRhs(op.getRhs(), rhs.memory, emitter.index(trip));
  });

  emitter.setInsertionPoint(after);
  Values starts, pitches;
  SmallVector<int64_t> rows, bytes;
  for (std::optional<Rectangle> next :
       {findNext(emitter, op.getLhs(), lhs, plan.getLhsBytes(), run,
                 plan.tripsPerRun),
        findNext(emitter, op.getRhs(), rhs, plan.getRhsBytes(), run,
                 plan.tripsPerRun)})
    if (next) {
      starts.push_back(next->start);
      pitches.push_back(next->pitch);
      rows.push_back(next->rows);
      bytes.push_back(next->bytes);
    }
  MultiplyOp::create(emitter, plan.unit, lhs.memory, rhs.memory, op.getBuffer(),
                     emitter.index(run.trips) * plan.tripWords, starts, pitches,
                     plan.rows, plan.columns, plan.getLhsPitch(),
                     plan.stripWidth, plan.getStripStride(), op.getPitch(),
                     plan.tripWords, plan.operandType, op.getSumType(),
                     dot.isFresh, rows, bytes);
  op.erase();
}

/// Cuts the batch's loop into runs, and multiplies after each.
static void lowerInRuns(Batch &batch, int64_t budget) {
  scf::ForOp loop = batch.loop;
  Emitter emitter(loop);
  Index total = emitter.index(loop.getUpperBound());
  int64_t perRun = total.getConstant().value_or(INT64_MAX);
  for (Dot &dot : batch.dots)
    perRun = std::min(perRun, dot.plan.getMaxRunWords() / dot.plan.tripWords);
  perRun = std::max<int64_t>(perRun, 1);

  Run run;
  run.perBlock =
      isLaunchInvariant(total) ? total.ceilDiv(perRun) : emitter.index(1);
  auto runs = scf::ForOp::create(
      emitter, loop.getLowerBound(), total, emitter.index(perRun),
      loop.getInitArgs(), [](OpBuilder &, Location, Value, ValueRange) {});
  loop->replaceAllUsesWith(runs);
  emitter.setInsertionPointToStart(runs.getBody());
  run.first = emitter.index(runs.getInductionVar());
  run.trips = (total - run.first).min(perRun);
  run.loop = loop;
  run.hasNext = (run.first + perRun).isLess(total);
  Operation *end = scf::YieldOp::create(emitter, loop.getResults());
  loop->moveBefore(end);
  loop.setUpperBound(run.trips);
  loop.getInitArgsMutable().assign(runs.getRegionIterArgs());

  emitter.setInsertionPointToStart(loop.getBody());
  Index trip = emitter.index(loop.getInductionVar());
  auto counter = arith::AddIOp::create(emitter, run.first, trip);
  trip.replaceAllUsesExcept(counter, counter);
  for (Dot &dot : batch.dots) {
    dot.plan.tripsPerRun = perRun;
    lowerDot(dot, loop, end, run, trip, budget);
  }
}

namespace {
struct PackPanels : cpu::impl::PackPanelsPassBase<PackPanels> {
  using Base::Base;

  void runOnOperation() override {
    for (KernelOp kernel : getOperation().getOps<KernelOp>()) {
      if (failed(checkIsBufferized(kernel)))
        return signalPassFailure();
      pack(kernel);
    }
  }

  void pack(KernelOp kernel) {
    Machine machine(features);
    llvm::MapVector<Operation *, Batch> batches;
    int64_t numCaches = 0;
    kernel.walk([&](AccumulateOp op) {
      scf::ForOp loop = getSummingLoop(op);
      Batch &batch = batches[loop ? loop : op];
      batch.loop = loop;
      batch.dots.push_back({op, Plan(op, machine), {}});
      for (auto [side, keys] : llvm::enumerate(batch.dots.back().keys)) {
        keys = findPanelKeys(op->getOperand(side), op, loop);
        numCaches += isCached(keys);
        if (keys.obstacle)
          emitRemark(op.getLoc(), "not sharing the packed ")
              << (side == 0 ? "lhs" : "rhs") << ": " << keys.obstacle;
      }
    });

    int64_t budget = cacheBytes / std::max<int64_t>(numCaches, 1);
    // Cutting a loop replaces its counter and results, which may be the keys of
    // a dot inside it or after it. So such dots go first.
    SmallVector<Operation *> order;
    kernel.walk<WalkOrder::PreOrder>([&](Operation *op) {
      if (batches.contains(op))
        order.push_back(op);
    });
    for (Operation *op : llvm::reverse(order)) {
      Batch &batch = batches[op];
      if (batch.loop) {
        lowerInRuns(batch, budget);
        continue;
      }
      batch.dots.front().isFresh = absorbZeros(batch.dots.front().op);
      Emitter emitter(op);
      Index zero = emitter.index(0), one = emitter.index(1);
      lowerDot(batch.dots.front(), op, op, {zero, one, one}, zero, budget);
    }
  }
};
} // namespace
