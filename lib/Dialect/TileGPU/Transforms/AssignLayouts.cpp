//===- AssignLayouts.cpp - Decide which thread holds which element --------===//
//
// Tiles that must share a layout (through elementwise operations and control
// flow) form a group. Groups take layouts in order of need, and each passes its
// layout on through the shape operations around it.
//
// A *free* tile (a constant, an iota, a broadcast, or something elementwise of
// those) belongs to no group: it is made again in each layout that is wanted.
//
//===----------------------------------------------------------------------===//

#include "tile/Dialect/TileGPU/Layout/Choices.h"
#include "tile/Dialect/TileGPU/Transforms/Passes.h"
#include "tile/Dialect/TileGPU/Utils/Access.h"
#include "tile/Dialect/TileGPU/Utils/Rearrangement.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "llvm/ADT/EquivalenceClasses.h"

#include <deque>

namespace mlir::tile::tilegpu {
#define GEN_PASS_DEF_ASSIGNLAYOUTSPASS
#include "tile/Dialect/TileGPU/Transforms/Passes.h.inc"
} // namespace mlir::tile::tilegpu

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::tilegpu;

/// Gives `scan` a layout of its own, unless the one around it is nearly as
/// good.
static void convertForScan(ScanOp scan) {
  constexpr int64_t kMostTotalsPerElement = 2;
  Layout given = getLayout(scan.getInputs().front().getType());
  ArrayRef<int64_t> shape = scan.getInputShape();
  int64_t axis = scan.getAxis();
  if (findWarpSpan(given, axis, shape[axis])) {
    auto [layout, totals] = getSpanTotals(scan);
    if (layout.collapse(axis).countRegisters(totals) <=
        kMostTotalsPerElement * given.countRegisters(shape))
      return;
  }
  Layout own = chooseScanLayout(shape, axis, given.getNumWarps());
  ImplicitLocOpBuilder before(scan.getLoc(), scan),
      after(scan.getLoc(), scan->getNextNode());
  for (auto [input, result] :
       llvm::zip_equal(scan->getOpOperands(), scan.getResults())) {
    auto restored = ConvertLayoutOp::create(after, result.getType(), result);
    result.replaceAllUsesExcept(restored, restored);
    result.setType(withLayout(result.getType(), own));
    input.set(ConvertLayoutOp::create(before, result.getType(), input.get()));
  }
}

namespace {
/// A tile, or an operation whose operands need a layout that no result shows.
using Node = llvm::PointerUnion<Value, Operation *>;

/// The layout that a group would like, and how much.
struct Wish {
  enum Rank { Other, Pointers, View, Slices, Fma, Mma, Wgmma };
  Node node;
  Layout layout;
  Rank rank;
  int64_t elements;
  int64_t width;

  auto getPriority() const {
    return std::tuple(rank >= Slices ? rank : Other, elements, rank, width);
  }
};

class LayoutAssigner {
public:
  void run(KernelOp kernel) {
    kernel.walk([&](Operation *op) { ops.push_back(op); });
    holdsOperands = holdsAnyOperand(kernel);
    for (Operation *op : ops)
      classify(op);
    for (Operation *op : ops)
      collectWishes(op);
    grantWishes();
    applyLayouts();
    kernel.walk(convertForScan);
  }

private:
  void classify(Operation *op);
  void collectWishes(Operation *op);
  void grantWishes();
  void acceptOffers();
  void spread(Node node, const Layout &layout);
  void applyLayouts();
  void remake(Operation *op);
  void convertForUses(Value tile);

  const Layout &getGroupLayout(Node node) {
    return layouts.at(groups.getLeaderValue(node));
  }
  std::optional<Layout> getWantedLayout(OpOperand &use);

  SmallVector<Operation *> ops;
  bool holdsOperands = false;
  DenseSet<Value> freeTiles;
  llvm::EquivalenceClasses<Node> groups;
  /// The operands whose layout follows from that of a node.
  DenseMap<Node, SmallVector<OpOperand *, 2>> dependents;
  SmallVector<Wish> wishes;
  DenseMap<Node, Layout> layouts;
  std::deque<std::pair<Node, Layout>> offers;
  /// From the parts of concatenations, which are the best places to exchange.
  SmallVector<std::pair<Node, Layout>> lateOffers;
  DenseSet<Value> freeTilesOffered;
  ScalarAnalysis scalars;
};
} // namespace

static bool isTile(Value value) { return hasTileShape(value.getType()); }

/// The node from whose layout that of the tile in `use` follows.
static Node getOwner(OpOperand &use) {
  Operation *op = use.getOwner();
  unsigned index = use.getOperandNumber();
  if (auto loop = dyn_cast<scf::ForOp>(op))
    return Value(loop.getTiedLoopResult(&use));
  if (isa<scf::ConditionOp>(op))
    return Value(op->getParentOp()->getResult(index - 1));
  if (isa<scf::YieldOp>(op))
    op = op->getParentOp();
  if (auto loop = dyn_cast<scf::WhileOp>(op))
    return Value(loop.getBeforeArguments()[index]);
  if (isa<scf::YieldOp>(use.getOwner()))
    return Value(op->getResult(index));
  if (isa<ReduceOp>(op) || (isa<TakeOp>(op) && index == 0) ||
      op->getNumResults() == 0 || !isTile(op->getResult(0)))
    return op;
  return Value(op->getResult(0));
}

static bool isHeld(OpOperand &use) {
  return use.getOperandNumber() == 0 && holdsOperand(use.getOwner());
}

static bool rearranges(OpOperand &use) {
  Operation *op = use.getOwner();
  return canExchange(op) || isa<BroadcastOp, PermuteOp>(op) || isHeld(use);
}

static std::optional<Layout> inferLayout(OpOperand &use, const Layout &result) {
  return isHeld(use) ? getHeldLayout(use.getOwner(), result)
                     : inferOperandLayout(use.getOwner(), result);
}

static SmallVector<Value> getDefinedTiles(Operation *op) {
  SmallVector<Value> tiles(op->getResults());
  for (Region &region : op->getRegions())
    for (Block &block : region)
      llvm::append_range(tiles, block.getArguments());
  llvm::erase_if(tiles, std::not_fn(isTile));
  return tiles;
}

void LayoutAssigner::classify(Operation *op) {
  bool hasFreeOperands = llvm::all_of(op->getOperands(), [&](Value operand) {
    return !isTile(operand) || freeTiles.contains(operand);
  });
  bool isFree = op->getNumResults() == 1 && isTile(op->getResult(0)) &&
                (isa<arith::ConstantOp, IotaOp, BroadcastOp>(op) ||
                 (hasFreeOperands && (op->hasTrait<OpTrait::Elementwise>() ||
                                      getAxisSources(op))));
  if (isFree)
    freeTiles.insert(op->getResult(0));
  else
    for (Value tile : getDefinedTiles(op))
      groups.insert(tile);

  for (OpOperand &use : op->getOpOperands()) {
    if (!isTile(use.get()))
      continue;
    Node owner = getOwner(use);
    dependents[owner].push_back(&use);
    if (isFree)
      continue;
    groups.insert(owner);
    if (!rearranges(use) && !freeTiles.contains(use.get()))
      groups.unionSets(owner, use.get());
  }

  auto join = [&](ValueRange first, ValueRange second) {
    for (auto [a, b] : llvm::zip_equal(first, second))
      if (isTile(a))
        groups.unionSets(a, b);
  };
  if (auto loop = dyn_cast<scf::ForOp>(op))
    join(loop.getResults(), loop.getRegionIterArgs());
  else if (auto loop = dyn_cast<scf::WhileOp>(op))
    join(loop.getResults(), loop.getAfterArguments());
  else if (!isa<scf::IfOp>(op) && op->getNumResults() > 1)
    join(op->getResults().drop_back(), op->getResults().drop_front());
}

static Layout getUsualLayout(Type tile, int64_t warps) {
  ArrayRef<int64_t> shape = getTileShape(tile);
  int64_t width = kVectorBytes / getStorageBytes(getElementTypeOrSelf(tile));
  return chooseCoalescedLayout(shape, shape.size() - 1, width, warps);
}

/// Whether padding and copies take at most `factor` times the registers.
static bool fits(const Layout &layout, Value tile, double factor = 1.25) {
  ArrayRef<int64_t> shape = getTileShape(tile.getType());
  return layout.countRegisters(shape) <=
         factor * llvm::divideCeil(computeProduct(shape),
                                   layout.getNumWarps() * kWarpSize);
}

/// The layout that leaves most elements of `slices` in their threads, unless
/// the usual one leaves them all.
static std::optional<Layout> getSlicesLayout(SlicesOp slices, int64_t warps) {
  if (inferResultLayout(slices,
                        getUsualLayout(slices.getSource().getType(), warps)))
    return std::nullopt;
  RankedTensorType type = slices.getSliceType();
  if (!overlap(slices))
    return getUsualLayout(type, warps);
  return chooseBlockedLayout(
      type.getShape(), kVectorBytes / getStorageBytes(type.getElementType()),
      warps);
}

static Layout getFmaLayout(FmaOp fma, int64_t warps) {
  // A vector of accumulators pays where the operand is contiguous along it.
  Coordinate runs;
  for (Factor factor : fma.getFactors())
    runs.push_back(
        factor.depthAxis == 0
            ? std::min<int64_t>(
                  4, kVectorBytes / factor.type.getLayout().getElementBytes())
            : 1);
  return chooseOuterProductLayout(fma.getType().getShape(), runs, warps);
}

void LayoutAssigner::collectWishes(Operation *op) {
  SmallVector<std::pair<Node, Type>> nodes;
  for (Value tile : getDefinedTiles(op))
    if (!freeTiles.contains(tile))
      nodes.emplace_back(tile, tile.getType());
  if (auto found = dependents.find(op); found != dependents.end())
    nodes.emplace_back(op, found->second.front()->get().getType());

  if (auto slices = dyn_cast<SlicesOp>(op))
    if (std::optional<Layout> own = getSlicesLayout(slices, getTeam(op).warps);
        own && fits(*own, slices.getResult(0)))
      wishes.push_back({Value(slices.getResult(0)), *own, Wish::Slices,
                        slices.getSliceType().getNumElements(), 0});

  for (auto [node, type] : nodes) {
    int64_t warps = getTeam(op).warps;
    ArrayRef<int64_t> shape = getTileShape(type);
    auto wish = [&](Wish::Rank rank, Layout layout, int64_t width = 0) {
      wishes.push_back({node, layout, rank, computeProduct(shape), width});
    };
    if (isa<WgmmaOp, AsyncStoreOp>(op) && warps % kWarpgroupWarps == 0) {
      wish(Wish::Wgmma, getWgmmaLayout(shape, warps));
    } else if (isa<MmaOp>(op)) {
      wish(Wish::Mma, chooseMmaLayout(shape, warps, holdsOperands));
    } else if (auto fma = dyn_cast<FmaOp>(op)) {
      wish(Wish::Fma, getFmaLayout(fma, warps));
    } else if (isa<LoadOp, StoreOp>(op)) {
      ViewAccess access = analyzeAccess(op, scalars);
      wish(Wish::View,
           chooseCoalescedLayout(shape, access.minorAxis, access.width, warps),
           access.width);
    } else if (isa<GatherOp, ScatterOp>(op)) {
      ViewAccess access = analyzePointers(op, scalars);
      wish(access.width > 1 ? Wish::View : Wish::Pointers,
           chooseCoalescedLayout(shape, access.minorAxis, access.width, warps),
           access.width);
    } else if (isa<AtomicAccess>(op)) {
      wish(Wish::Pointers,
           chooseCoalescedLayout(shape, shape.size() - 1, 1, warps));
    } else {
      wish(Wish::Other, getUsualLayout(type, warps));
    }
  }
}

/// Offers `layout`, which `node` has, to the tiles around it.
void LayoutAssigner::spread(Node node, const Layout &layout) {
  for (OpOperand *use : dependents.lookup(node)) {
    // A layout that suits a part could be ruinous for the whole.
    if (isa<SlicesOp>(use->getOwner()) && fits(layout, use->get()))
      offers.emplace_back(use->get(), layout);
    if (isa<SliceOp, SlicesOp>(use->getOwner()))
      continue;
    std::optional<Layout> wanted =
        isa<Value>(node) ? inferLayout(*use, layout) : layout;
    if (wanted)
      offers.emplace_back(use->get(), *wanted);
  }
  auto addResultOffer = [&](Operation *op) {
    if (op->getNumResults() == 0 || !isTile(op->getResult(0)))
      return;
    Value result = op->getResult(0);
    auto slices = dyn_cast<SlicesOp>(op);
    if (std::optional<Layout> natural = inferResultLayout(op, layout))
      offers.emplace_back(result, *natural);
    else if (slices && overlap(slices) && fits(layout, result, 2))
      offers.emplace_back(result, layout);
    else if (isa<ConcatOp>(op) && inferOperandLayout(op, layout) &&
             fits(layout, result))
      lateOffers.emplace_back(result, layout);
  };
  if (auto *op = dyn_cast<Operation *>(node))
    addResultOffer(op);
  else if (!freeTiles.contains(cast<Value>(node)))
    llvm::for_each(cast<Value>(node).getUsers(), addResultOffer);
}

void LayoutAssigner::acceptOffers() {
  for (; !offers.empty(); offers.pop_front()) {
    auto [node, layout] = offers.front();
    if (auto tile = dyn_cast<Value>(node); tile && freeTiles.contains(tile)) {
      if (freeTilesOffered.insert(tile).second)
        spread(node, layout);
    } else if (layouts.try_emplace(groups.getLeaderValue(node), layout)
                   .second) {
      for (Node member : groups.members(node))
        spread(member, layout);
    }
  }
}

void LayoutAssigner::grantWishes() {
  auto order = llvm::to_vector(llvm::make_pointer_range(wishes));
  llvm::sort(order, [](const Wish *a, const Wish *b) {
    return std::pair(b->getPriority(), a) < std::pair(a->getPriority(), b);
  });
  for (auto [index, wish] : llvm::enumerate(order)) {
    offers.emplace_back(wish->node, wish->layout);
    Wish::Rank next =
        index + 1 < order.size() ? order[index + 1]->rank : Wish::Other;
    // Tensor cores work in no other layout, so all of them are served first.
    if (next >= Wish::Mma)
      continue;
    acceptOffers();
    while (next < Wish::Slices && !lateOffers.empty()) {
      llvm::append_range(offers, std::exchange(lateOffers, {}));
      acceptOffers();
    }
  }
}

/// The layout that `use` needs, if any. Its user must have its own by now.
std::optional<Layout> LayoutAssigner::getWantedLayout(OpOperand &use) {
  Operation *op = use.getOwner();
  Node owner = getOwner(use);
  if (canExchange(op) &&
      (isa<SliceOp, SlicesOp>(op) || isa<Operation *>(owner) ||
       !freeTiles.contains(use.get())))
    return std::nullopt;
  if (isa<Operation *>(owner))
    return getGroupLayout(owner);
  return inferLayout(use, getLayout(cast<Value>(owner).getType()));
}

/// Replaces a free tile by one copy for each layout in which it is used.
void LayoutAssigner::remake(Operation *op) {
  Value tile = op->getResult(0);
  OpBuilder builder(op);
  llvm::SmallDenseMap<Type, Value> copies;
  for (OpOperand &use : llvm::make_early_inc_range(tile.getUses())) {
    std::optional<Layout> wanted = getWantedLayout(use);
    RankedTensorType type = withLayout(
        tile.getType(),
        wanted ? *wanted : getUsualLayout(tile.getType(), getTeam(op).warps));
    Value &copy = copies[type];
    if (!copy) {
      copy = builder.clone(*op)->getResult(0);
      copy.setType(type);
      if (auto constant = copy.getDefiningOp<arith::ConstantOp>())
        constant.setValueAttr(
            cast<DenseElementsAttr>(constant.getValue()).reshape(type));
    }
    use.set(copy);
  }
  freeTiles.erase(tile);
  op->erase();
}

void LayoutAssigner::convertForUses(Value tile) {
  OpBuilder builder(tile.getContext());
  builder.setInsertionPointAfterValue(tile);
  llvm::SmallDenseMap<Type, Value> converted = {{tile.getType(), tile}};
  for (OpOperand *use :
       llvm::to_vector(llvm::make_pointer_range(tile.getUses()))) {
    std::optional<Layout> wanted = getWantedLayout(*use);
    if (!wanted)
      continue;
    Type type = withLayout(tile.getType(), *wanted);
    Value &result = converted[type];
    if (!result)
      result = ConvertLayoutOp::create(builder, use->getOwner()->getLoc(), type,
                                       tile);
    use->set(result);
  }
}

void LayoutAssigner::applyLayouts() {
  SmallVector<Value> tiles;
  SmallVector<Operation *> freeOps;
  for (Operation *op : ops)
    for (Value tile : getDefinedTiles(op)) {
      if (freeTiles.contains(tile)) {
        freeOps.push_back(op);
        continue;
      }
      tiles.push_back(tile);
      tile.setType(withLayout(tile.getType(),
                              isa<ReduceOp>(op)
                                  ? *inferResultLayout(op, getGroupLayout(op))
                                  : getGroupLayout(tile)));
    }
  // From the last, so that a free tile's users have their layouts.
  for (Operation *op : llvm::reverse(freeOps))
    remake(op);
  for (Value tile : tiles)
    convertForUses(tile);
}

namespace {
struct AssignLayouts : tilegpu::impl::AssignLayoutsPassBase<AssignLayouts> {
  void runOnOperation() override {
    KernelOp kernel = getOperation();
    bool isOpen = getTeam(kernel).warps != 0;
    kernel.walk([&](Operation *op) {
      isOpen &= llvm::none_of(op->getResultTypes(), hasLayout);
    });
    if (isOpen)
      LayoutAssigner().run(kernel);
    if (failed(verifyLayouts(kernel)))
      signalPassFailure();
  }
};
} // namespace
