//===- LowerMultiply.cpp - Register-blocked loops for dots ----------------===//

#include "Machine.h"
#include "tile/Dialect/TileCPU/Transforms/Passes.h"
#include "tile/Dialect/TileCPU/Utils/Emitter.h"

#include "mlir/Dialect/AMX/AMXDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

namespace mlir::tile::cpu {
#define GEN_PASS_DEF_LOWERMULTIPLYPASS
#include "tile/Dialect/TileCPU/Transforms/Passes.h.inc"
} // namespace mlir::tile::cpu

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::cpu;

/// More rows gain nothing: there are enough sums to cover an FMA's latency.
static constexpr int64_t kMaxBlockRows = 12;
static constexpr int64_t kMaxUnroll = 4;
/// For each rectangle, in one step of the innermost loop.
static constexpr int64_t kMaxPrefetches = 8;

namespace {
/// Covers the accumulator with blocks that stay in registers over the whole
/// depth. A block is a grid of registers, each `registerRows` by `lanes` words.
class MultiplyBuilder {
public:
  MultiplyBuilder(MultiplyOp op, const Machine &machine)
      : op(op), emitter(op), sumType(op.getSumType()),
        wordBytes(getStorageBytes(sumType)), isAmx(op.getUnit() == Unit::Amx) {
    if (isAmx) {
      // 2x2 sums and two of each operand fill the eight tile registers.
      registerRows = lanes = stepWords = kAmxTileSide;
      blockRows = 2 * kAmxTileSide;
      return;
    }
    lanes = std::min(machine.vectorBytes / wordBytes, op.getStripWidth());
    blockRows = std::clamp<int64_t>(machine.getNumAccumulators() * lanes /
                                        op.getStripWidth(),
                                    1, kMaxBlockRows);
    stepWords = std::gcd(op.getDepthGranule(), kMaxUnroll);
  }

  /// A block's rows of the lhs stay in the first-level cache while the rhs,
  /// which is one contiguous run, streams past them.
  void build() {
    forEachSpan(op.getRows(), blockRows, [&](Index row, int64_t rows) {
      if (op.getUnit() == Unit::Quads)
        findExcesses(row, rows);
      forEachSpan(op.getColumns(), op.getStripWidth(),
                  [&](Index column, int64_t columns) {
                    buildBlock(row, rows, column, columns);
                  });
    });
  }

private:
  /// Whole spans of `size` in a loop, then what is left.
  void forEachSpan(int64_t extent, int64_t size,
                   function_ref<void(Index, int64_t)> body) {
    int64_t whole = extent / size * size;
    emitter.loop(0, whole, size, [&](Index first) { body(first, size); });
    if (whole < extent)
      body(emitter.index(whole), extent - whole);
  }

  Value advance(Value pointer, Index words) {
    return emitter.advance(pointer, words * wordBytes);
  }

  /// The bias of the rhs, times the sum of a row of the lhs, is added to each
  /// of that row's results.
  void findExcesses(Index row, int64_t rows) {
    auto type = VectorType::get(lanes, sumType);
    Value lhs = advance(op.getLhs(), row * op.getLhsPitch());
    Value shift = emitter.constant(type, kQuadBias * 0x01010101);
    Value zero = emitter.constant(type, 0);
    Index depth = emitter.index(op.getDepth());
    excesses = emitter.loop(
        0, depth, lanes, Values(rows, zero), [&](Index k, ValueRange carried) {
          Value mask;
          if (op.getDepthGranule() % lanes != 0)
            mask = arith::CmpIOp::create(
                emitter, arith::CmpIPredicate::slt,
                emitter.count(emitter.resize(k, sumType), lanes),
                emitter.splat(emitter.resize(depth, sumType), lanes));
          Values next = carried;
          for (int64_t i : llvm::seq(rows))
            next[i] = QuadDotOp::create(
                emitter,
                emitter.load(type, lhs, k + i * op.getLhsPitch(), mask), shift,
                next[i]);
          return next;
        });
    for (Value &excess : excesses)
      excess = vector::ReductionOp::create(emitter, vector::CombiningKind::ADD,
                                           excess);
  }

  void buildBlock(Index row, int64_t rows, Index column, int64_t columns) {
    int64_t height = llvm::divideCeil(rows, registerRows);
    int64_t width = llvm::divideCeil(columns, lanes);
    Index strip = column / op.getStripWidth();
    Value lhs = advance(op.getLhs(), row * op.getLhsPitch());
    Value rhs = advance(op.getRhs(), strip * op.getStripStride());
    Value acc = advance(op.getAcc(), row * op.getAccPitch() + column);
    auto getOffset = [&](int64_t n) {
      return n / width * registerRows * op.getAccPitch() + n % width * lanes;
    };
    auto getLiveLanes = [&](int64_t n) { return columns - n % width * lanes; };

    Values sums;
    for (int64_t n : llvm::seq(height * width)) {
      sums.push_back(loadSum(acc, getOffset(n), getLiveLanes(n)));
      if (!excesses.empty())
        sums[n] = arith::SubIOp::create(
            emitter, sums[n], emitter.splat(excesses[n / width], lanes));
    }
    Index block = row / blockRows * getNumStrips() + strip;
    sums = emitter.loop(
        0, op.getDepth(), stepWords, sums, [&](Index k, ValueRange carried) {
          prefetch(block, k);
          Values next = carried;
          Value lhsAt = advance(lhs, k);
          Value rhsAt = advance(rhs, k * op.getStripWidth());
          for (int64_t word = 0; word < stepWords; word += registerRows)
            addProducts(next, width, lhsAt, rhsAt, word);
          return next;
        });
    for (int64_t n : llvm::seq(height * width))
      storeSum(sums[n], acc, getOffset(n), getLiveLanes(n));
  }

  int64_t getNumRowBlocks() {
    return llvm::divideCeil(op.getRows(), blockRows);
  }

  int64_t getNumStrips() {
    return llvm::divideCeil(op.getColumns(), op.getStripWidth());
  }

  /// Asks for this step's share of each rectangle ahead. The steps of all
  /// blocks together cover them.
  void prefetch(Index block, Index k) {
    int64_t maxSteps =
        llvm::divideCeil(op.getStripStride() / op.getStripWidth() /
                             op.getDepthGranule() * op.getDepthGranule(),
                         stepWords);
    int64_t steps =
        std::max<int64_t>(getNumRowBlocks() * getNumStrips() * maxSteps, 1);
    for (auto [start, pitch, rows, bytes] :
         llvm::zip_equal(op.getAhead(), op.getAheadPitches(), op.getAheadRows(),
                         op.getAheadBytes())) {
      int64_t share = std::min(llvm::divideCeilSigned(rows * bytes, steps),
                               kMaxPrefetches * kCacheLineBytes);
      Index first = (block * maxSteps + k / stepWords) * share;
      Index gap = emitter.index(pitch) - bytes;
      for (int64_t line = 0; line < share; line += kCacheLineBytes) {
        Index done = first + line;
        PrefetchOp::create(emitter, emitter.getPointer(start),
                           done + done / bytes * gap);
      }
    }
  }

  /// Adds to each sum the product at depth `word`.
  void addProducts(Values &sums, int64_t width, Value lhs, Value rhs,
                   int64_t word) {
    Values rows(sums.size() / width), columns(width);
    auto getRow = [&](int64_t i) {
      if (!rows[i])
        rows[i] = loadLhs(lhs, i * registerRows * op.getLhsPitch() + word);
      return rows[i];
    };
    for (auto [n, sum] : llvm::enumerate(sums)) {
      int64_t i = n / width, j = n % width;
      Value row = getRow(i);
      if (!columns[j])
        columns[j] = loadRhs(rhs, word * op.getStripWidth() + j * lanes);
      // Tile registers are not renamed, so the next row must not be given this
      // row's: its load would wait for the products.
      if (isAmx && j > 0 && i + 1 < std::ssize(rows))
        getRow(i + 1);
      sum = multiplyAdd(row, columns[j], sum);
    }
  }

  Type getWordType() {
    return op.getUnit() == Unit::Pairs ? emitter.getI32Type() : sumType;
  }

  Value asMemRef(Value pointer, Type element) {
    return CastOp::create(
        emitter, MemRefType::get({ShapedType::kDynamic}, element), pointer);
  }

  amx::TileType getTileType(Type element) {
    return amx::TileType::get(
        {kAmxTileSide, lanes * wordBytes / getStorageBytes(element)}, element);
  }

  Value loadTile(Type element, Value pointer, int64_t offset, int64_t pitch) {
    int64_t group = wordBytes / getStorageBytes(element);
    Value memory = asMemRef(pointer, element);
    Value first = emitter.index(offset * group);
    return amx::TileLoadOp::create(emitter, getTileType(element), memory, first,
                                   emitter.index(pitch * group));
  }

  Value loadSum(Value acc, int64_t offset, int64_t liveLanes) {
    if (op.getFresh())
      return isAmx ? amx::TileZeroOp::create(emitter, getTileType(sumType))
                   : emitter.constant(VectorType::get(lanes, sumType), 0);
    if (isAmx)
      return loadTile(sumType, acc, offset, op.getAccPitch());
    return emitter.load(VectorType::get(lanes, sumType), acc, offset,
                        emitter.maskFirst(liveLanes, lanes));
  }

  void storeSum(Value sum, Value acc, int64_t offset, int64_t liveLanes) {
    if (!isAmx)
      return emitter.store(sum, acc, offset,
                           emitter.maskFirst(liveLanes, lanes));
    Value memory = asMemRef(acc, sumType), first = emitter.index(offset);
    amx::TileStoreOp::create(emitter, memory, first, sum,
                             emitter.index(op.getAccPitch()));
  }

  Value loadLhs(Value lhs, int64_t offset) {
    if (isAmx)
      return loadTile(op.getOperandType(), lhs, offset, op.getLhsPitch());
    return emitter.splat(emitter.load(getWordType(), lhs, offset), lanes);
  }

  Value loadRhs(Value rhs, int64_t offset) {
    if (isAmx)
      return StreamTileOp::create(emitter, getTileType(op.getOperandType()),
                                  advance(rhs, emitter.index(offset)),
                                  op.getStripWidth() * wordBytes);
    return emitter.load(VectorType::get(lanes, getWordType()), rhs, offset);
  }

  Value multiplyAdd(Value lhs, Value rhs, Value sum) {
    bool isFloat = isa<FloatType>(sumType);
    if (isAmx && isFloat)
      return amx::TileMulFOp::create(emitter, sum.getType(), lhs, rhs, sum);
    if (isAmx)
      return amx::TileMulIOp::create(emitter, sum.getType(), lhs, rhs, sum);
    if (op.getUnit() == Unit::Pairs)
      return PairDotOp::create(emitter, lhs, rhs, sum);
    if (op.getUnit() == Unit::Quads)
      return QuadDotOp::create(emitter, lhs, rhs, sum);
    if (isFloat)
      return vector::FMAOp::create(emitter, lhs, rhs, sum);
    return arith::AddIOp::create(emitter, sum,
                                 arith::MulIOp::create(emitter, lhs, rhs));
  }

  MultiplyOp op;
  Emitter emitter;
  Type sumType;
  int64_t wordBytes;
  bool isAmx;
  int64_t registerRows = 1, lanes, blockRows;
  /// The depth of one step of the innermost loop.
  int64_t stepWords;
  /// What to take off the sums in each row of the blocks in hand.
  Values excesses;
};

struct LowerMultiply : cpu::impl::LowerMultiplyPassBase<LowerMultiply> {
  using Base::Base;

  void runOnOperation() override {
    Machine machine(features);
    getOperation().walk([&](MultiplyOp op) {
      MultiplyBuilder(op, machine).build();
      op.erase();
    });
  }
};
} // namespace
