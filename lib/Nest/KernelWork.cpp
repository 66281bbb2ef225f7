//===- KernelWork.cpp - Counting what a launch does -----------------------===//

#include "KernelCost.h"
#include "Sampler.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/Passes.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::nest;
using interpreter::makeScalar;

static double countElements(Type type) {
  return static_cast<double>(llvm::product_of(getTileShape(type)));
}

static double countBytes(Type type) {
  return countElements(type) *
         static_cast<double>(getStorageBytes(getElementTypeOrSelf(type)));
}

/// How many exponentials `op` is worth, if it is worth any.
static double countSpecials(Operation *op) {
  if (isa<arith::DivFOp, math::SqrtOp, math::RsqrtOp>(op))
    return 0.5;
  if (isa<math::ExpOp, math::Exp2Op, math::ExpM1Op, arith::DivSIOp,
          arith::DivUIOp, arith::RemSIOp, arith::RemUIOp, arith::FloorDivSIOp,
          arith::CeilDivSIOp>(op))
    return 1;
  if (isa<math::PowFOp, math::Atan2Op, math::TanOp, arith::RemFOp>(op))
    return 4;
  bool isPlain = isa<math::AbsFOp, math::AbsIOp, math::CeilOp, math::CopySignOp,
                     math::FloorOp, math::FmaOp, math::IsInfOp, math::IsNaNOp,
                     math::RoundEvenOp>(op);
  return isa<math::MathDialect>(op->getDialect()) && !isPlain ? 1.5 : 0;
}

/// How many additions `op` is worth.
static double countAdditions(Operation *op) {
  if (isa<arith::ConstantOp, arith::BitcastOp, BroadcastOp, IotaOp, ReshapeOp,
          AssumeOp, OffsetOp>(op) ||
      countSpecials(op) > 0)
    return 0;
  // It fuses into the addition.
  if (isa<arith::MulFOp>(op) && op->hasOneUse() &&
      isa<arith::AddFOp, arith::SubFOp>(*op->user_begin()))
    return 0;
  return isa<ConcatOp, PermuteOp, SliceOp, TakeOp>(op) ? 0 : 1;
}

/// A product takes its operands in any order.
static bool feedsProduct(Operation *op) {
  return llvm::all_of(op->getUsers(), [](Operation *user) {
    return isa<DotOp>(user) || (isa<ReshapeOp>(user) && feedsProduct(user));
  });
}

namespace {
class Counter : public Sampler {
public:
  explicit Counter(const runtime::Grid &grid) : grid(grid) {}

  void countBlock(KernelOp kernel, ArrayRef<Item> arguments,
                  const runtime::Grid &at, double blocks) {
    position = at;
    weight = blocks;
    run(kernel.getBody(), arguments);
  }

  /// An array cannot give more distinct bytes than it has.
  void findFootprint(ArrayRef<Item> arguments) {
    std::map<std::pair<const Buffer *, int64_t>, double> sizes;
    for (const Item &argument : arguments)
      if (const View *view = std::get_if<View>(&argument)) {
        auto [begin, end] = view->getReach();
        sizes[{view->buffer.get(), view->offset}] = static_cast<double>(
            std::min<__int128>(view->countBytes(), end - begin));
      }
    for (auto [buffer, moved] : traffic) {
      double size = 0;
      for (auto [key, bytes] : sizes)
        size += key.first == buffer ? bytes : 0;
      double read = std::min(moved.first, size),
             written = std::min(moved.second, size);
      work.read += read;
      work.written += written;
      work.footprint += std::min(read + written, size);
    }
  }

  Work work;

private:
  Items execute(Operation *op, const Items &operands) override {
    if (auto id = dyn_cast<BlockIdOp>(op))
      return {makeScalar(position[id.getAxis()])};
    if (auto size = dyn_cast<NumBlocksOp>(op))
      return {makeScalar(grid[size.getAxis()])};
    count(op, operands);
    if (isa<CriticalOp>(op))
      return run(op->getRegion(0), {});
    // Only scalars that come from no memory are worth knowing.
    bool isFollowed = isa<scf::SCFDialect>(op->getDialect()) ||
                      (isMemoryEffectFree(op) &&
                       llvm::all_of(op->getResultTypes(), [](Type type) {
                         return !hasTileShape(type) || refersToMemory(type);
                       }));
    if (isFollowed)
      return Sampler::execute(op, operands);
    return llvm::map_to_vector<2>(op->getResultTypes(), makeUnknown);
  }

  void count(Operation *op, const Items &operands) {
    for (Type type : op->getResultTypes())
      if (hasTileShape(type) &&
          !isa<BroadcastOp, arith::ConstantOp, LoadOp, PermuteOp, ReshapeOp>(
              op))
        work.largestTile = std::max(work.largestTile, countBytes(type));
    TypeSwitch<Operation *>(op)
        .Case([&](LoadOp load) {
          countAccess(operands[0], load.getType(), /*isWrite=*/false,
                      ArrayRef(operands).slice(1, load.getOffsets().size()));
        })
        .Case([&](StoreOp store) {
          countAccess(operands[1], store.getValue().getType(), /*isWrite=*/true,
                      ArrayRef(operands).drop_front(2));
        })
        .Case([&](tile::GatherOp gather) {
          countAccess(operands[0], gather.getType(), /*isWrite=*/false);
        })
        .Case([&](tile::ScatterOp scatter) {
          countAccess(operands[1], scatter.getValues().getType(),
                      /*isWrite=*/true);
        })
        .Case([&](AtomicAccess atomic) {
          constexpr double kScalarsForAtomic = 20;
          work.scalars += weight * kScalarsForAtomic *
                          countElements(atomic.getPointers().getType());
        })
        .Case([&](DotOp dot) {
          std::string name;
          llvm::raw_string_ostream(name)
              << dot.getLhs().getType().getElementType();
          work.flops[name] +=
              weight * 2 * countElements(dot.getLhs().getType()) *
              static_cast<double>(dot.getType().getShape().back());
          work.multiplied += weight * (countBytes(dot.getLhs().getType()) +
                                       countBytes(dot.getRhs().getType()));
        })
        .Case<ReduceOp, ScanOp>([&](Operation *) {
          // A scan takes several rounds within each vector.
          double rounds = isa<ScanOp>(op) ? 8 : 1;
          for (Operation &step : op->getRegion(0).front().without_terminator())
            countArithmetic(
                &step, rounds * countElements(op->getOperand(0).getType()));
        })
        .Case<GridBarrierOp, ClusterBarrierOp>(
            [&](Operation *) { work.barriers += weight; })
        .Case([&](SpawnOp) { isGuess = true; })
        .Default([&](Operation *) {
          if (op->getNumResults() == 1 && op->getNumRegions() == 0 &&
              hasTileShape(op->getResult(0).getType()))
            countArithmetic(op, countElements(op->getResult(0).getType()));
          else if (!op->hasTrait<OpTrait::ConstantLike>())
            work.scalars += weight;
        });
  }

  /// Narrow elements are computed in 32 bits, and wide ones take twice as long.
  void countArithmetic(Operation *op, double elements) {
    bool isWide = op->getNumResults() == 1 &&
                  getElementTypeOrSelf(op->getResult(0)).isF64();
    work.elements += weight * elements * countAdditions(op) * (isWide ? 2 : 1);
    work.rearranged +=
        isa<PermuteOp, TakeOp>(op) && !feedsProduct(op) ? weight * elements : 0;
    work.sliced += isa<ConcatOp, SliceOp>(op) ? weight * elements : 0;
    work.specials += weight * elements * countSpecials(op) * (isWide ? 4 : 1);
  }

  void countAccess(const Item &reference, Type type, bool isWrite,
                   ArrayRef<Item> offsets = {}) {
    const View *view = std::get_if<View>(&reference);
    double bytes = weight * countBytes(type);
    for (auto [axis, offset] : llvm::enumerate(offsets)) {
      auto length = static_cast<double>(getTileShape(type)[axis]),
           start = static_cast<double>(getIndex(offset));
      bytes *= std::max(std::min(start + length,
                                 static_cast<double>(view->extents[axis])) -
                            std::max(start, 0.0),
                        0.0) /
               length;
    }
    (isWrite ? work.stored : work.loaded) += bytes;
    auto &[loaded, stored] = traffic[view ? view->buffer.get() : nullptr];
    (isWrite ? stored : loaded) += bytes;
  }

  runtime::Grid grid, position = {};
  std::map<const Buffer *, std::pair<double, double>> traffic;
};
} // namespace

OwningOpRef<ModuleOp> nest::simplify(ModuleOp isolated) {
  OwningOpRef<ModuleOp> module = isolated.clone();
  auto pm = PassManager::on<ModuleOp>(isolated.getContext());
  pm.addPass(createCanonicalizerPass());
  pm.addPass(createCSEPass());
  pm.addPass(createLoopInvariantCodeMotionPass());
  if (failed(pm.run(*module)))
    fail("cannot simplify the kernel");
  return module;
}

Work nest::countWork(KernelOp kernel, const runtime::Grid &grid,
                     ArrayRef<Item> arguments) {
  int64_t blocks = 0;
  require(runtime::countBlocks(grid, blocks));
  constexpr int64_t kSamples = 8;
  int64_t samples = std::min(blocks, kSamples);
  Counter counter(grid);
  for (int64_t sample : llvm::seq(samples)) {
    runtime::Grid at = {sample % grid[0], sample / grid[0] % grid[1],
                        sample / grid[0] / grid[1]};
    // Each axis is covered evenly, and in another order.
    for (size_t axis = 0; samples < blocks && axis < grid.size(); ++axis)
      at[axis] =
          (2 * (sample * (2 * static_cast<int64_t>(axis) + 1) % samples) + 1) *
          grid[axis] / (2 * samples);
    counter.countBlock(kernel, arguments, at,
                       static_cast<double>(blocks) /
                           static_cast<double>(samples));
  }
  counter.findFootprint(arguments);
  counter.work.blocks = static_cast<double>(blocks);
  counter.work.isGuess = counter.isGuess;
  return counter.work;
}
