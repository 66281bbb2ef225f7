//===- FmaProducts.cpp - Matrix products by ordinary multiply-adds --------===//

#include "Lowerings.h"
#include "Memory.h"
#include "tile/Dialect/TileGPU/Utils/Loops.h"

#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::tilegpu;

/// How far along K the operands are read at a time: one vector of f32.
static constexpr int64_t kSliceDepth = 4;
/// Enough multiply-adds to hide a loop's overhead, and few enough to stay in
/// the instruction cache.
static constexpr int64_t kStepsPerIteration = 512;
static constexpr int64_t kMaxIterationDepth = 32;

static Value widen(Emitter &emitter, Value value, Type type) {
  if (value.getType() == type)
    return value;
  if (isa<FloatType>(type))
    return arith::ExtFOp::create(emitter, type, value);
  return emitter.wrap(value).to(type);
}

static Value multiplyAdd(Emitter &emitter, Value a, Value b, Value sum) {
  if (isa<FloatType>(sum.getType()))
    return math::FmaOp::create(emitter, a, b, sum);
  return emitter.wrap(a) * emitter.wrap(b) + emitter.wrap(sum);
}

namespace {
struct Product {
  /// Adds to `sums` the terms from `start` along K, `depth` of them.
  void accumulate(Values &sums, const Position &start, int64_t depth) const;
  /// What this thread needs of those terms from one operand: for each term, a
  /// value for each of its rows (`side` 0) or columns (`side` 1).
  SmallVector<Values> readSlice(int64_t side, const Position &start,
                                int64_t depth) const;

  Emitter &emitter;
  RankedTensorType type;
  std::array<Factor, 2> factors;
  std::array<Value, 2> buffers;
};
} // namespace

SmallVector<Values> Product::readSlice(int64_t side, const Position &start,
                                       int64_t depth) const {
  const Factor &factor = factors[side];
  Layout layout = getLayout(type).collapse(1 - side);
  if (factor.depthAxis == side)
    layout = layout.permute({1, 0});
  Coordinate shape = factor.type.getShape();
  shape[factor.depthAxis] = depth;
  auto place = BufferPlace::atStart(emitter, factor.type, buffers[side]);
  place.corner[factor.depthAxis] = start;

  Registers registers(layout, shape);
  SmallVector<Values> terms(depth);
  Values values = readBuffer(emitter, place, layout, shape);
  for (auto [index, value] : llvm::enumerate(values))
    terms[registers.getOffset(index)[factor.depthAxis]].push_back(
        widen(emitter, value, type.getElementType()));
  return terms;
}

void Product::accumulate(Values &sums, const Position &start,
                         int64_t depth) const {
  for (int64_t done = 0; done < depth; done += kSliceDepth) {
    Position next = {start.value + done, start.bits | done};
    int64_t terms = std::min(kSliceDepth, depth - done);
    SmallVector<Values> lefts = readSlice(0, next, terms);
    SmallVector<Values> rights = readSlice(1, next, terms);
    for (auto [left, right] : llvm::zip_equal(lefts, rights)) {
      Value *sum = sums.begin();
      for (Value a : left)
        for (Value b : right) {
          *sum = multiplyAdd(emitter, a, b, *sum);
          ++sum;
        }
    }
  }
}

static Values lowerFma(FmaOp op, Operands<FmaOp> operands, Emitter &emitter) {
  Product product = {emitter,
                     op.getType(),
                     op.getFactors(),
                     {operands.getLhs().front(), operands.getRhs().front()}};
  Values sums = operands.getAcc();
  int64_t depth = product.factors[0].getDepth();
  int64_t step =
      std::clamp<int64_t>(llvm::bit_floor(kStepsPerIteration / sums.size()),
                          kSliceDepth, kMaxIterationDepth);
  int64_t looped = depth < 2 * step ? 0 : llvm::alignDown(depth, step);
  if (looped > 0) {
    Value first = emitter.i32(0), end = emitter.i32(looped);
    auto loop =
        scf::ForOp::create(emitter, first, end, emitter.i32(step), sums);
    keepRolled(loop);
    OpBuilder::InsertionGuard guard(emitter);
    emitter.setInsertionPointToStart(loop.getBody());
    sums.assign(loop.getRegionIterArgs().begin(),
                loop.getRegionIterArgs().end());
    product.accumulate(
        sums, {emitter.wrap(loop.getInductionVar()), uint64_t(-step)}, step);
    scf::YieldOp::create(emitter, sums);
    sums = loop.getResults();
  }
  product.accumulate(sums, {emitter.i32(looped), uint64_t(looped)},
                     depth - looped);
  return sums;
}

void tilegpu::addFmaLowerings(Lowerings &lowerings) { lowerings.add(lowerFma); }
