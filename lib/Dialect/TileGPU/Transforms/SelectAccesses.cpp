//===- SelectAccesses.cpp - Keep loads and stores efficient ---------------===//

#include "SharedMemoryPlan.h"
#include "tile/Analysis/Families.h"
#include "tile/Analysis/Provenance.h"
#include "tile/Dialect/TileGPU/IR/Hints.h"
#include "tile/Dialect/TileGPU/Layout/Choices.h"
#include "tile/Dialect/TileGPU/Transforms/Passes.h"
#include "tile/Dialect/TileGPU/Utils/Access.h"
#include "tile/Dialect/TileGPU/Utils/Architecture.h"
#include "tile/Dialect/TileGPU/Utils/Rearrangement.h"

#include "mlir/Interfaces/ControlFlowInterfaces.h"

namespace mlir::tile::tilegpu {
#define GEN_PASS_DEF_SELECTACCESSESPASS
#include "tile/Dialect/TileGPU/Transforms/Passes.h.inc"
} // namespace mlir::tile::tilegpu

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::tilegpu;

/// Memory moves in units of this size.
static constexpr int64_t kSectorBytes = 32;

/// The matrix that `store` writes and where, looking through unit axes.
static std::optional<std::pair<Value, ViewMatrix>> matchMatrix(StoreOp store) {
  Value matrix = store.getValue();
  ViewMatrix target{store.getView(), store.getOffsets(), 0, 1};
  if (auto reshape = matrix.getDefiningOp<ReshapeOp>()) {
    if (std::optional<Coordinate> sources = getAxisSources(reshape)) {
      matrix = reshape.getSource();
      target.rowAxis = llvm::find(*sources, 0) - sources->begin();
      target.columnAxis = llvm::find(*sources, 1) - sources->begin();
    }
  }
  auto type = dyn_cast<RankedTensorType>(matrix.getType());
  if (!type || type.getRank() != 2 ||
      !holdsFragments(getLayout(type), type.getShape(),
                      AsyncStoreOp::getPieceType(type).getColumns()))
    return std::nullopt;
  return {{matrix, target}};
}

/// Whether the order of `store` among the block's accesses could matter.
static bool mustBeOrdered(StoreOp store) {
  bool ordered =
      store->getParentOfType<LoopLikeOpInterface>() || isInFamily(store);
  store->getParentOfType<KernelOp>().walk([&](Operation *other) {
    ordered |= ordersAllAccesses(other);
    if (other != store && !insideMutuallyExclusiveRegions(other, store))
      forEachAccess(other, [&](Value reference, bool) {
        ordered = ordered || mayAlias(reference, store.getView());
      });
  });
  return ordered;
}

static void waitAtEndOfTeam(Operation *store) {
  auto role = store->getParentOfType<RoleOp>();
  Block *body =
      role ? role.getBody() : &store->getParentOfType<KernelOp>().front();
  Block::iterator end = role ? body->end() : std::prev(body->end());
  OpBuilder builder(body, end);
  if (!isa<AsyncStoreWaitOp>(*std::prev(end)))
    AsyncStoreWaitOp::create(builder, store->getLoc());
}

static LogicalResult storeAsynchronously(StoreOp store,
                                         const Architecture &architecture,
                                         ScalarAnalysis &scalars) {
  auto match = matchMatrix(store);
  if (!match || !architecture.hasHopperInstructions)
    return failure();
  if (store->hasAttr(kNoTmaAttrName))
    return remarkDeclined(store, "TMA") << "the store forbids it";
  if (isStandalone(store) && !store->getParentOfType<GridLoopOp>())
    return remarkDeclined(store, "TMA")
           << "each block would build a tensor map for this alone";
  auto [matrix, target] = *match;
  BufferType piece =
      AsyncStoreOp::getPieceType(cast<RankedTensorType>(matrix.getType()));
  if (llvm::Error error =
          getTensorMapRecipe(target, piece, /*isStore=*/true, scalars)
              .takeError())
    return remarkDeclined(store, "TMA") << toString(std::move(error));
  if (mustBeOrdered(store))
    return remarkDeclined(store, "TMA") << "the block may access the view more "
                                           "than once, or orders its accesses";

  OpBuilder builder(store);
  auto started = AsyncStoreOp::create(
      builder, store.getLoc(), matrix, target.view, target.offsets,
      ArrayRef{target.rowAxis, target.columnAxis});
  if (failed(SharedMemoryPlan(store->getParentOfType<KernelOp>())
                 .fitIn(architecture.sharedBytes))) {
    started.erase();
    return remarkDeclined(store, "TMA")
           << "its staging does not fit in shared memory";
  }
  waitAtEndOfTeam(started);
  store.erase();
  return success();
}

/// A better layout for `op`, if its own wastes much of each sector.
static std::optional<Layout> findCoalescedLayout(Operation *op,
                                                 ScalarAnalysis &scalars) {
  auto tile = cast<RankedTensorType>(getAccessedTile(op).getType());
  const Layout &layout = getLayout(tile);
  ViewAccess access = analyzeAccess(op, scalars);
  int64_t axis = access.minorAxis, extent = tile.getDimSize(axis);
  int64_t run = layout.getWarpRun(axis, extent);
  // A tile with copies is small, and a barrier would cost more than it saves.
  if (layout.hasCopies() ||
      run * getStorageBytes(tile.getElementType()) >= kSectorBytes)
    return std::nullopt;
  Layout coalesced = chooseCoalescedLayout(tile.getShape(), axis, access.width,
                                           layout.getNumWarps());
  if (coalesced.getWarpRun(axis, extent) < 2 * run)
    return std::nullopt;
  return coalesced;
}

static void coalesce(Operation *op, ScalarAnalysis &scalars) {
  std::optional<Layout> layout = findCoalescedLayout(op, scalars);
  if (!layout)
    return;
  Value tile = getAccessedTile(op);
  Type coalesced = withLayout(tile.getType(), *layout);
  ImplicitLocOpBuilder builder(op->getLoc(), op);
  if (auto store = dyn_cast<StoreOp>(op))
    return store.getValueMutable().set(
        ConvertLayoutOp::create(builder, coalesced, tile));
  builder.setInsertionPointAfter(op);
  auto converted = ConvertLayoutOp::create(builder, tile.getType(), tile);
  tile.replaceAllUsesExcept(converted, converted);
  tile.setType(coalesced);
}

namespace {
struct SelectAccesses : tilegpu::impl::SelectAccessesPassBase<SelectAccesses> {
  using Base::Base;

  void runOnOperation() override {
    KernelOp kernel = getOperation();
    FailureOr<Architecture> architecture = Architecture::lookup(arch, kernel);
    if (failed(architecture) || failed(verifyLayouts(kernel)))
      return signalPassFailure();

    ScalarAnalysis scalars;
    kernel.walk([&](Operation *op) {
      if (!isa<LoadOp, StoreOp>(op) ||
          !hasLayout(getAccessedTile(op).getType()))
        return;
      auto store = dyn_cast<StoreOp>(op);
      if (!store || failed(storeAsynchronously(store, *architecture, scalars)))
        coalesce(op, scalars);
    });
  }
};
} // namespace
