//===- Desynchronize.cpp - Let blocks drift apart -------------------------===//

#include "tile/Analysis/Provenance.h"
#include "tile/Dialect/Tile/IR/Tile.h"
#include "tile/Dialect/Tile/Transforms/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

namespace mlir::tile {
#define GEN_PASS_DEF_DESYNCHRONIZEPASS
#include "tile/Dialect/Tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

//===----------------------------------------------------------------------===//
// Barriers
//===----------------------------------------------------------------------===//

/// Whether `value` is the same in every block.
static bool isUniform(Value value, DenseMap<Value, bool> &known) {
  if (auto [entry, isNew] = known.try_emplace(value, false); !isNew)
    return entry->second;
  Operation *source = value.getDefiningOp();
  auto areUniform = [&](ValueRange values) {
    return llvm::all_of(values,
                        [&](Value each) { return isUniform(each, known); });
  };
  bool uniform = false;
  if (scf::ForOp loop = scf::getForInductionVarOwner(value))
    uniform = areUniform({loop.getLowerBound(), loop.getStep()});
  else if (!source)
    uniform = isa<KernelOp>(value.getParentBlock()->getParentOp());
  else
    uniform = !isa<BlockIdOp>(source) && source->getNumRegions() == 0 &&
              isMemoryEffectFree(source) && areUniform(source->getOperands());
  return known[value] = uniform;
}

/// Whether the blocks all come to `barrier` together, and not to several at
/// once.
static bool isReachedByAll(Operation *barrier) {
  DenseMap<Value, bool> known;
  for (Operation *parent = barrier->getParentOp(); !isa<KernelOp>(parent);
       parent = parent->getParentOp()) {
    auto loop = dyn_cast<scf::ForOp>(parent);
    if (!loop && !isa<scf::IfOp>(parent))
      return false;
    for (Value control : parent->getOperands().take_front(
             loop ? loop.getNumControlOperands() : 1))
      if (!isUniform(control, known))
        return false;
  }
  return true;
}

static void collectEffects(Operation *scope, SetVector<Operation *> &effects) {
  scope->walk([&](Operation *op) {
    if (op->getNumRegions() == 0 && !isMemoryEffectFree(op) && !isBarrier(op) &&
        !isGate(op))
      effects.insert(op);
  });
}

/// Collects what may run between `from` and the barrier before or after it.
static void collectNeighbours(Operation *from, bool forwards,
                              SetVector<Operation *> &effects) {
  auto reachesEdge = [&](Operation *op) {
    for (; op && !isBarrier(op);
         op = forwards ? op->getNextNode() : op->getPrevNode())
      collectEffects(op, effects);
    return !op;
  };
  Operation *parent = from->getParentOp();
  if (!reachesEdge(forwards ? from->getNextNode() : from->getPrevNode()) ||
      isa<KernelOp>(parent))
    return;
  // Another trip.
  if (isa<scf::ForOp>(parent))
    reachesEdge(forwards ? &from->getBlock()->front()
                         : &from->getBlock()->back());
  collectNeighbours(parent, forwards, effects);
}

/// Whether no two blocks along `axis` of the grid ever have the same `index`.
static bool isOwnIndex(Value index, int64_t axis) {
  auto isGridSize = [&](Value step) {
    auto size = step.getDefiningOp<NumBlocksOp>();
    return size && size.getAxis() == axis;
  };
  if (scf::ForOp loop = scf::getForInductionVarOwner(index))
    return isGridSize(loop.getStep()) && isOwnIndex(loop.getLowerBound(), axis);
  // The same loop, if it counts its trips.
  if (auto sum = index.getDefiningOp<arith::AddIOp>()) {
    auto passed = sum.getRhs().getDefiningOp<arith::MulIOp>();
    return passed && scf::getForInductionVarOwner(passed.getLhs()) &&
           isGridSize(passed.getRhs()) && isOwnIndex(sum.getLhs(), axis);
  }
  auto id = index.getDefiningOp<BlockIdOp>();
  return id && id.getAxis() == axis;
}

/// The distance between tiles of `length`, if `offset` is that times an own
/// index; else 0.
static int64_t getOwnSpacing(Value offset, int64_t length, int64_t axis) {
  int64_t spacing = 1;
  if (auto product = offset.getDefiningOp<arith::MulIOp>()) {
    spacing = getConstantIntValue(product.getRhs()).value_or(0);
    offset = product.getLhs();
  }
  return spacing >= length && isOwnIndex(offset, axis) ? spacing : 0;
}

namespace {
struct TileAccess {
  explicit TileAccess(Operation *op) {
    if (auto load = dyn_cast<LoadOp>(op))
      std::tie(view, offsets, shape) = std::tuple(
          load.getView(), load.getOffsets(), getTileShape(load.getType()));
    if (auto store = dyn_cast<StoreOp>(op))
      std::tie(view, offsets, shape) =
          std::tuple(store.getView(), store.getOffsets(),
                     getTileShape(store.getValue().getType()));
  }

  /// Null for any other operation.
  Value view;
  ValueRange offsets;
  ArrayRef<int64_t> shape;
};

class Dependences {
public:
  explicit Dependences(KernelOp kernel) {
    axes.insert(0);
    kernel.walk([&](Operation *op) {
      if (auto id = dyn_cast<BlockIdOp>(op))
        axes.insert(id.getAxis());
      if (isa<AtomicAccess>(op))
        axes.insert_range(llvm::seq<int64_t>(3));
    });
  }

  /// An operation in `before` that another block's in `after` may depend on.
  Operation *findCause(ArrayRef<Operation *> before,
                       ArrayRef<Operation *> after) {
    const auto *found = llvm::find_if(before, [&](Operation *first) {
      return llvm::any_of(
          after, [&](Operation *second) { return conflict(first, second); });
    });
    return found == before.end() ? nullptr : *found;
  }

  /// Blocks that differ only along an axis that they never ask for would share
  /// their tiles.
  void assertOtherAxesAreFlat(KernelOp kernel) const {
    auto builder =
        ImplicitLocOpBuilder::atBlockBegin(kernel.getLoc(), &kernel.front());
    for (int64_t axis : {1, 2})
      if (comparesTiles && !axes.contains(axis)) {
        Value isFlat =
            arith::CmpIOp::create(builder, arith::CmpIPredicate::eq,
                                  NumBlocksOp::create(builder, axis),
                                  arith::ConstantIndexOp::create(builder, 1));
        AssertOp::create(builder, isFlat,
                         "a desynchronised kernel has one block along each "
                         "axis that it does not ask for");
      }
  }

private:
  bool conflict(Operation *first, Operation *second) {
    if (!isa<LoadOp, StoreOp, GatherOp, ScatterOp>(first) ||
        !isa<LoadOp, StoreOp, GatherOp, ScatterOp>(second))
      return true;
    bool mayMeet = false;
    forEachAccess(first, [&](Value one, bool writesOne) {
      forEachAccess(second, [&](Value other, bool writesOther) {
        mayMeet |= (writesOne || writesOther) && mayAlias(one, other);
      });
    });
    comparesTiles |= mayMeet;
    return mayMeet && !keepToOwnTiles(TileAccess(first), TileAccess(second));
  }

  bool keepToOwnTiles(const TileAccess &first, const TileAccess &second) {
    auto argument = dyn_cast_or_null<BlockArgument>(first.view);
    if (!argument || !isa<KernelOp>(argument.getOwner()->getParentOp()) ||
        first.view != second.view)
      return false;
    return llvm::all_of(axes, [&](int64_t axis) {
      return llvm::any_of(llvm::seq(first.shape.size()), [&](size_t along) {
        int64_t spacing =
            getOwnSpacing(first.offsets[along], first.shape[along], axis);
        return spacing && spacing == getOwnSpacing(second.offsets[along],
                                                   second.shape[along], axis);
      });
    });
  }

  /// Those along which blocks are told apart.
  llvm::SmallSetVector<int64_t, 3> axes;
  bool comparesTiles = false;
};
} // namespace

static void dropBarriers(KernelOp kernel, ArrayRef<Operation *> barriers) {
  Dependences dependences(kernel);
  bool hasDropped = false, areInStep = llvm::all_of(barriers, isReachedByAll);
  for (Operation *barrier : barriers) {
    SetVector<Operation *> before, after;
    if (areInStep) {
      collectNeighbours(barrier, /*forwards=*/false, before);
      collectNeighbours(barrier, /*forwards=*/true, after);
    } else {
      collectEffects(kernel, before);
      after = before;
    }
    if (Operation *cause =
            dependences.findCause(before.getArrayRef(), after.getArrayRef())) {
      (emitRemark(barrier->getLoc())
       << "in " << kernel.getSymName()
       << ", the barrier stays: another block may depend on a '"
       << cause->getName() << "' before it")
              .attachNote(cause->getLoc())
          << "which is here";
      continue;
    }
    emitRemark(barrier->getLoc())
        << "in " << kernel.getSymName() << ", the barrier is dropped";
    barrier->erase();
    hasDropped = true;
  }
  if (hasDropped)
    dependences.assertOtherAxesAreFlat(kernel);
}

//===----------------------------------------------------------------------===//
// Gates
//===----------------------------------------------------------------------===//

namespace {
struct Intensity {
  void add(Operation *op, double times = 1) {
    // A loop of unknown length is taken to be long.
    constexpr double kTrips = 64, kFunctionCost = 10;
    mayWait |= isBarrier(op) || isGate(op) ||
               isa<AssertOp, AtomicAccess, PrintOp, SpawnOp, scf::WhileOp>(op);
    if (auto loop = dyn_cast<scf::ForOp>(op)) {
      std::optional<APInt> trips = loop.getStaticTripCount();
      times *= trips ? trips->roundToDouble() : kTrips;
    }
    if (isa<scf::ForOp, scf::IfOp>(op)) {
      for (Region &region : op->getRegions())
        for (Operation &nested : region.getOps())
          add(&nested, times);
      return;
    }
    bool isWrite = isa<StoreOp, ScatterOp>(op);
    if (!isWrite && op->getNumResults() == 0)
      return;
    Type type =
        (isWrite || isa<ReduceOp>(op) ? op->getOperand(0) : op->getResult(0))
            .getType();
    double elements =
        times * static_cast<double>(llvm::product_of(getTileShape(type)));
    if (isWrite || isa<LoadOp, GatherOp>(op))
      bytes += elements *
               static_cast<double>(getStorageBytes(getElementTypeOrSelf(type)));
    else if (auto dot = dyn_cast<DotOp>(op))
      operations += elements * static_cast<double>(
                                   dot.getLhs().getType().getShape().back());
    else if (!isa<arith::ConstantOp, BroadcastOp, ReshapeOp>(op))
      operations +=
          elements *
          (isa<math::MathDialect>(op->getDialect()) ? kFunctionCost : 1);
  }

  /// A short stretch would not repay the turn.
  bool deservesGate() const {
    constexpr double kLeastBytes = 16 << 10;
    return !mayWait && bytes >= kLeastBytes && operations <= bytes;
  }

  double bytes = 0, operations = 0;
  bool mayWait = false;
};
} // namespace

static void addGates(Block &block, int64_t admitted) {
  Operation *first = &block.front();
  Intensity intensity;
  for (Operation &op : llvm::make_early_inc_range(block)) {
    if (!isBarrier(&op) && op.getNextNode()) {
      intensity.add(&op);
      continue;
    }
    if (intensity.deservesGate()) {
      OpBuilder builder(first);
      Value turn = EnterGateOp::create(builder, op.getLoc(), admitted);
      builder.setInsertionPoint(&op);
      LeaveGateOp::create(builder, op.getLoc(), turn);
      emitRemark(op.getLoc()) << "the phase that ends here admits " << admitted
                              << " blocks at a time";
    }
    first = op.getNextNode();
    intensity = {};
  }
}

namespace {
struct Desynchronize : tile::impl::DesynchronizePassBase<Desynchronize> {
  void runOnOperation() override {
    TileDialect::DesynchronizeAttrHelper asked(&getContext());
    for (KernelOp kernel : getOperation().getOps<KernelOp>()) {
      IntegerAttr admitted = asked.getAttr(kernel);
      if (!admitted)
        continue;
      SmallVector<Operation *> barriers;
      SetVector<Block *> phased;
      kernel.walk([&](GridBarrierOp barrier) {
        barriers.push_back(barrier);
        phased.insert(barrier->getBlock());
      });
      for (Block *block : phased)
        if (admitted.getInt() > 0)
          addGates(*block, admitted.getInt());
      dropBarriers(kernel, barriers);
      asked.removeAttr(kernel);
    }
  }
};
} // namespace
