//===- ScheduleGrid.cpp - Map the grid onto CUDA blocks -------------------===//

#include "ProducerSlice.h"
#include "tile/Dialect/TileGPU/Transforms/Passes.h"
#include "tile/Dialect/TileGPU/Utils/Architecture.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

namespace mlir::tile::tilegpu {
#define GEN_PASS_DEF_SCHEDULEGRIDPASS
#include "tile/Dialect/TileGPU/Transforms/Passes.h.inc"
} // namespace mlir::tile::tilegpu

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::tilegpu;

/// With some 132 blocks at once, a band of 16 makes a patch of 16 x 8 points:
/// about the fewest distinct operands for tiles twice as wide as they are tall.
static constexpr int64_t kBandRows = 16;

namespace {
enum class Order : uint8_t {
  /// Along axis 0, then 1, then 2.
  Plain,
  /// Down a band of a few values of axis 0, then along axis 1, then to the next
  /// band.
  Banded,
  /// As `Plain`, but from both ends of axis 0 in turn, two for each CUDA block.
  Folded,
};
} // namespace

/// Renumbers the points so that a CUDA block takes two neighbours in each two
/// rounds, except where that would leave another block idle.
static Value takeInTwos(ImplicitLocOpBuilder &builder, Value point,
                        Value points, Value blocks) {
  auto twice = [&](Value value) -> Value {
    return arith::AddIOp::create(builder, value, value);
  };
  Value place = arith::RemUIOp::create(builder, point, twice(blocks));
  Value start = arith::SubIOp::create(builder, point, place);
  Value left = arith::SubIOp::create(builder, points, start);
  Value takingTwo = arith::SubIOp::create(
      builder, arith::MaxUIOp::create(builder, left, blocks), blocks);
  Value block = arith::RemUIOp::create(builder, place, blocks);
  Value round = arith::DivUIOp::create(builder, place, blocks);
  for (Value term :
       {block, round,
        arith::MinUIOp::create(builder, block, takingTwo).getResult()})
    start = arith::AddIOp::create(builder, start, term);
  return start;
}

/// Maps 0, 1, 2, 3, ... to the last row, the first, the last but one, ...
static Value fold(ImplicitLocOpBuilder &builder, Value row, Value rows) {
  Value one = arith::ConstantIntOp::create(builder, 1, 32);
  Value half = arith::ShRUIOp::create(builder, row, one);
  Value isOdd = arith::TruncIOp::create(builder, builder.getI1Type(), row);
  Value last = arith::SubIOp::create(builder, rows, one);
  return arith::SelectOp::create(builder, isOdd, half,
                                 arith::SubIOp::create(builder, last, half));
}

/// The position of the grid's point number `point`.
static std::array<Value, 3> locate(ImplicitLocOpBuilder &builder, Value point,
                                   Order order) {
  // A grid has fewer than 2^31 points, and 32-bit division is much faster.
  auto narrow = [&](Value value) -> Value {
    return arith::IndexCastUIOp::create(builder, builder.getI32Type(), value);
  };
  auto divide = [&](Value a, Value b) -> std::pair<Value, Value> {
    return {arith::DivUIOp::create(builder, a, b),
            arith::RemUIOp::create(builder, a, b)};
  };
  Value rows = narrow(NumBlocksOp::create(builder, 0));
  Value columns = narrow(NumBlocksOp::create(builder, 1));

  std::array<Value, 3> position;
  auto &[x, y, z] = position;
  point = narrow(point);
  Value plane = arith::MulIOp::create(builder, rows, columns);
  if (order == Order::Folded) {
    Value points = arith::MulIOp::create(
        builder, plane, narrow(NumBlocksOp::create(builder, 2)));
    point =
        takeInTwos(builder, point, points,
                   narrow(gpu::GridDimOp::create(builder, gpu::Dimension::x)));
  }
  if (order == Order::Banded) {
    Value rest, band;
    std::tie(z, rest) = divide(point, plane);
    Value height = arith::MinUIOp::create(
        builder, rows, arith::ConstantIntOp::create(builder, kBandRows, 32));
    std::tie(band, rest) =
        divide(rest, arith::MulIOp::create(builder, height, columns));
    Value top = arith::MulIOp::create(builder, band, height);
    height = arith::MinUIOp::create(builder, height,
                                    arith::SubIOp::create(builder, rows, top));
    std::tie(y, x) = divide(rest, height);
    x = arith::AddIOp::create(builder, top, x);
  } else {
    std::tie(y, x) = divide(point, rows);
    std::tie(z, y) = divide(y, columns);
    if (order == Order::Folded)
      x = fold(builder, x, rows);
  }
  for (Value &value : position)
    value = AssumeOp::create(
        builder,
        arith::IndexCastUIOp::create(builder, builder.getIndexType(), value),
        /*multiple_of=*/1, builder.getI64IntegerAttr(0),
        builder.getI64IntegerAttr(INT32_MAX));
  return position;
}

static void replaceBlockIds(Operation *scope, Value point,
                            ImplicitLocOpBuilder &builder, Order order) {
  std::optional<std::array<Value, 3>> position;
  scope->walk([&](BlockIdOp id) {
    if (!position)
      position = locate(builder, point, order);
    id.replaceAllUsesWith((*position)[id.getAxis()]);
  });
  scope->walk([](BlockIdOp id) { id.erase(); });
}

static Order chooseOrder(KernelOp kernel, bool isPersistent) {
  // The order is open, but programs that wait for earlier blocks do exist.
  if (mayWaitForOthers(kernel))
    return Order::Plain;
  bool hasProduct = false, usesColumns = false, hasPairs = false;
  // What decides how often products run, and what is read in loops.
  ProducerSlice control, reads;
  bool isControlKnown = true, areReadsKnown = true, readsInLoop = false;
  kernel.walk([&](Operation *op) {
    bool isInLoop = op->getParentOfType<scf::ForOp>();
    hasProduct |= op->hasTrait<IsProduct>();
    if (op->hasTrait<IsProduct>() && isInLoop)
      isControlKnown &= succeeded(control.addControlOf(op));
    if (isa<RingFillOp, LoadOp, GatherOp>(op) && isInLoop) {
      readsInLoop = true;
      areReadsKnown &= succeeded(reads.add(op));
    }
    if (auto id = dyn_cast<BlockIdOp>(op))
      usesColumns |= id.getAxis() == 1;
    if (auto ring = dyn_cast<RingOp>(op))
      hasPairs |= ring.getPaired();
  });
  if (isControlKnown && control.usesBlockId(0) && !control.readsMemory())
    return isPersistent && !hasPairs ? Order::Folded : Order::Plain;
  // Otherwise the blocks along axis 0 share all that they read in loops.
  bool readsAlongRows = !readsInLoop || !areReadsKnown || reads.usesBlockId(0);
  return hasProduct && usesColumns && readsAlongRows ? Order::Banded
                                                     : Order::Plain;
}

/// Wraps all but the rings in a grid loop.
static void makePersistent(KernelOp kernel) {
  Block &body = kernel.front();
  auto builder = OpBuilder::atBlockTerminator(&body);
  auto loop = GridLoopOp::create(builder, kernel.getLoc());
  for (Operation &op : llvm::make_early_inc_range(
           llvm::make_range(body.begin(), loop->getIterator())))
    if (!isa<RingOp>(op))
      op.moveBefore(loop.getBody(), loop.getBody()->end());
}

namespace {
struct ScheduleGrid : tilegpu::impl::ScheduleGridPassBase<ScheduleGrid> {
  using Base::Base;

  void runOnOperation() override {
    KernelOp kernel = getOperation();
    FailureOr<Architecture> architecture =
        Architecture::lookup(arch, kernel.getLoc());
    if (failed(architecture))
      return signalPassFailure();
    // Only a producer can run ahead into the next point.
    if (architecture->hasHopperInstructions &&
        !kernel.getOps<RingOp>().empty() && kernel.getOps<RoleOp>().empty() &&
        kernel.getOps<GridLoopOp>().empty())
      makePersistent(kernel);

    SmallVector<GridLoopOp> loops;
    kernel.walk([&](GridLoopOp loop) { loops.push_back(loop); });
    Order order = chooseOrder(kernel, /*isPersistent=*/!loops.empty());

    ImplicitLocOpBuilder builder(kernel.getLoc(), &getContext());
    for (GridLoopOp loop : loops) {
      builder.setInsertionPointToStart(loop.getBody());
      replaceBlockIds(loop, loop.getPoint(), builder, order);
    }
    if (loops.empty()) {
      builder.setInsertionPointToStart(&kernel.front());
      replaceBlockIds(kernel,
                      gpu::BlockIdOp::create(builder, gpu::Dimension::x),
                      builder, order);
    }
    kernel.walk([&](BlockIdOp id) {
      id.emitOpError("has no meaning outside the grid loop of its kernel");
      signalPassFailure();
    });
  }
};
} // namespace
