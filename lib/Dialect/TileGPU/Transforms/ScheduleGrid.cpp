//===- ScheduleGrid.cpp - Map the grid onto CUDA blocks -------------------===//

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

/// The position of the grid's point number `point`. With `banded`, the points
/// go down a band of a few values of axis 0, then along axis 1, then to the
/// next band.
static std::array<Value, 3> locate(ImplicitLocOpBuilder &builder, Value point,
                                   bool banded) {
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
  if (banded) {
    Value rest, band;
    std::tie(z, rest) =
        divide(narrow(point), arith::MulIOp::create(builder, rows, columns));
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
    std::tie(y, x) = divide(narrow(point), rows);
    std::tie(z, y) = divide(y, columns);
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
                            ImplicitLocOpBuilder &builder, bool banded) {
  std::optional<std::array<Value, 3>> position;
  scope->walk([&](BlockIdOp id) {
    if (!position)
      position = locate(builder, point, banded);
    id.replaceAllUsesWith((*position)[id.getAxis()]);
  });
  scope->walk([](BlockIdOp id) { id.erase(); });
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

    bool hasProduct = false, usesColumns = false;
    SmallVector<GridLoopOp> loops;
    kernel.walk([&](Operation *op) {
      hasProduct |= op->hasTrait<IsProduct>();
      if (auto id = dyn_cast<BlockIdOp>(op))
        usesColumns |= id.getAxis() == 1;
      if (auto loop = dyn_cast<GridLoopOp>(op))
        loops.push_back(loop);
    });
    bool banded = hasProduct && usesColumns;

    ImplicitLocOpBuilder builder(kernel.getLoc(), &getContext());
    for (GridLoopOp loop : loops) {
      builder.setInsertionPointToStart(loop.getBody());
      replaceBlockIds(loop, loop.getPoint(), builder, banded);
    }
    if (loops.empty()) {
      builder.setInsertionPointToStart(&kernel.front());
      replaceBlockIds(kernel,
                      gpu::BlockIdOp::create(builder, gpu::Dimension::x),
                      builder, banded);
    }
    kernel.walk([&](BlockIdOp id) {
      id.emitOpError("has no meaning outside the grid loop of its kernel");
      signalPassFailure();
    });
  }
};
} // namespace
