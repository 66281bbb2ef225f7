//===- AsyncCopyOps.cpp - Asynchronous copies -----------------------------===//

#include "tile/Dialect/TileGPU/IR/TileGPU.h"
#include "tile/Dialect/TileGPU/Layout/Choices.h"

#include "mlir/IR/Builders.h"
#include "mlir/Interfaces/LoopLikeInterface.h"

#include <map>

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::tilegpu;

LogicalResult RingOp::verify() {
  std::map<bool, RoleOp> roleThatFills;
  for (Operation *user : getResult().getUsers()) {
    // ring C1
    if (!isa<RingFillOp, RingWaitOp, RingReleaseOp>(user))
      return user->emitOpError("cannot take a ring");
    // ring C2
    auto role = user->getParentOfType<RoleOp>();
    if (roleThatFills.try_emplace(isa<RingFillOp>(user), role).first->second !=
        role)
      return emitOpError(
          "expected one team to fill it, and one to wait for and release it");
    // ring C3
    if (getPaired() && role && role.getSingle() && !isa<RingFillOp>(user))
      return user->emitOpError("cannot take a paired ring in a single role");
  }
  if (getPaired() && getCpAsync())
    return emitOpError("cannot be paired and use cp_async");
  return success();
}

bool RingOp::isFilledInLoop() {
  return llvm::any_of(getResult().getUsers(), [](Operation *user) {
    return isa<RingFillOp>(user) &&
           user->getParentOfType<LoopLikeOpInterface>();
  });
}

static LogicalResult verifyViewMatrix(Operation *op, const ViewMatrix &matrix,
                                      Type element) {
  ViewType view = matrix.view.getType();
  if (view.getElementType() != element)
    return op->emitOpError("expected a view of ")
           << element << ", got " << view;
  if (std::ssize(matrix.offsets) != view.getRank())
    return op->emitOpError("expected ")
           << view.getRank() << " offsets, got " << matrix.offsets.size();
  auto [low, high] = std::minmax(matrix.rowAxis, matrix.columnAxis);
  if (low < 0 || low == high || high >= view.getRank())
    return op->emitOpError("expected two different axes of ")
           << view << ", got " << matrix.rowAxis << " and "
           << matrix.columnAxis;
  return success();
}

void RingFillOp::build(OpBuilder &builder, OperationState &state, Value ring,
                       ArrayRef<ViewMatrix> sources) {
  SmallVector<Value> views, offsets;
  SmallVector<int64_t> axes;
  for (const ViewMatrix &source : sources) {
    views.push_back(source.view);
    offsets.append(source.offsets);
    axes.append({source.rowAxis, source.columnAxis});
  }
  build(builder, state, ring, views, offsets, axes, /*shared=*/ValueRange());
}

SmallVector<ViewMatrix, 2> RingFillOp::getSources() {
  SmallVector<ViewMatrix, 2> sources;
  OperandRange offsets = getOffsets();
  for (auto [index, operand] : llvm::enumerate(getViews())) {
    auto view = cast<TypedValue<ViewType>>(operand);
    int64_t rank = view.getType().getRank();
    sources.push_back({view, offsets.take_front(rank), getAxes()[2 * index],
                       getAxes()[2 * index + 1]});
    offsets = offsets.drop_front(rank);
  }
  return sources;
}

LogicalResult RingFillOp::verify() {
  // ring_fill C1
  ArrayRef<Type> buffers = getRing().getType().getBuffers();
  if (getViews().size() != buffers.size())
    return emitOpError("expected ")
           << buffers.size() << " views, got " << getViews().size();
  // ring_fill C2
  size_t ranks = 0;
  for (Type view : getViews().getTypes())
    ranks += cast<ViewType>(view).getRank();
  if (getOffsets().size() != ranks || getAxes().size() != 2 * buffers.size())
    return emitOpError("expected ")
           << ranks << " offsets and " << 2 * buffers.size() << " axes, got "
           << getOffsets().size() << " and " << getAxes().size();
  for (auto [source, buffer] : llvm::zip_equal(getSources(), buffers))
    if (failed(verifyViewMatrix(*this, source,
                                cast<BufferType>(buffer).getElementType())))
      return failure();
  // ring_fill C3
  if (!getShared().empty() && getShared().size() != buffers.size())
    return emitOpError("expected ")
           << buffers.size() << " shared flags, got " << getShared().size();
  auto ring = getRing().getDefiningOp<RingOp>();
  if (ring && !getShared().empty() && !ring.getPaired())
    return emitOpError("expected a paired ring for shared copies");
  if (ring && getRounded() && ring.getCpAsync())
    return emitOpError("cannot round with cp_async");
  return success();
}

LogicalResult AsyncStoreOp::verify() {
  // async_store C1
  RankedTensorType tile = getValue().getType();
  if (tile.getRank() != 2)
    return emitOpError("expected a tile of rank 2, got ") << tile;
  // async_store C2
  return verifyViewMatrix(*this, getTarget(), tile.getElementType());
}

BufferType AsyncStoreOp::getPieceType(RankedTensorType matrix) {
  Type element = matrix.getElementType();
  BufferLayout whole(matrix.getDimSize(0), matrix.getDimSize(1),
                     getStorageBytes(element));
  return BufferType::get(matrix.getContext(), kFragmentRows,
                         whole.getPanelColumns(), element);
}

int64_t AsyncStoreOp::getStagingBytesPerWarp(int64_t warps) {
  // Two pieces let a warp stage one while TMA reads the other.
  int64_t pieces = warps <= 2 * kWarpgroupWarps ? 2 : 1;
  return pieces * kFragmentRows * BufferLayout::kMaxPanelBytes;
}
