//===- VerifyLayouts.cpp - Check that a kernel's layouts agree ------------===//
//
// The verifiers of `tile` know nothing of layouts, and tilegpu can be written
// by hand, so the passes that rely on layouts check them first.
//
//===----------------------------------------------------------------------===//

#include "tile/Dialect/TileGPU/Layout/Choices.h"
#include "tile/Dialect/TileGPU/Utils/Rearrangement.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::tilegpu;

/// Far more than fit in registers; this bounds the size of the code.
static constexpr int64_t kMaxElementsPerThread = 1024;

/// Folding leaves a constant with no location.
static Location findSourceLocation(Operation *op) {
  while (isa<UnknownLoc>(op->getLoc()) && !isa<KernelOp>(op))
    op = op->use_empty() ? op->getParentOp() : *op->user_begin();
  return op->getLoc();
}

static LogicalResult verifyValue(Value value, Operation *op) {
  Type type = value.getType();
  if (isa<BufferType, RingType>(type) &&
      !isa_and_present<AllocOp, RingOp, RingWaitOp>(value.getDefiningOp()))
    return op->emitOpError("cannot carry a buffer or a ring");
  if (!isa<TensorType>(type))
    return success();
  if (!hasLayout(type))
    return op->emitOpError("expected a tile with a layout, got ") << type;
  const Layout &layout = getLayout(type);
  if (int64_t warps = getTeam(op).warps; layout.getNumWarps() != warps)
    return op->emitOpError("expected a layout over its team's ")
           << warps << " warps, got one over " << layout.getNumWarps();
  if (int64_t elements = layout.countRegisters(getTileShape(type));
      elements > kMaxElementsPerThread)
    return emitError(findSourceLocation(op), "expected a tile of at most ")
           << kMaxElementsPerThread << " elements a thread on a GPU, got "
           << elements << " in each of " << layout.getNumWarps() * kWarpSize
           << " threads";
  return success();
}

static LogicalResult expectLayout(Operation *op, Value tile,
                                  const Layout &expected) {
  if (!hasLayout(tile.getType()) || getLayout(tile.getType()) == expected)
    return success();
  return op->emitOpError("expected ")
         << withLayout(tile.getType(), expected) << ", got " << tile.getType();
}

static LogicalResult reportNotAccumulator(Operation *op, Type tile) {
  return op->emitOpError("expected a tensor-core accumulator's layout, got ")
         << tile;
}

static LogicalResult verifyScan(ScanOp scan) {
  const Layout &layout = getLayout(scan.getInputs().front().getType());
  if (!findWarpSpan(layout, scan.getAxis(),
                    scan.getInputShape()[scan.getAxis()]))
    return scan.emitOpError("expected lanes to take shorter steps than warps");
  for (Value input : scan.getInputs())
    if (failed(expectLayout(scan, input, layout)))
      return failure();
  return success();
}

static LogicalResult verifyRelations(Operation *op) {
  if (holdsOperand(op) &&
      failed(expectLayout(
          op, op->getOperand(0),
          getHeldLayout(op, getLayout(op->getResult(0).getType())))))
    return failure();
  if (auto scan = dyn_cast<ScanOp>(op))
    return verifyScan(scan);
  if (auto reduce = dyn_cast<ReduceOp>(op)) {
    const Layout &input = getLayout(reduce.getInputs().front().getType());
    for (auto [operand, result] :
         llvm::zip(op->getOperands(), op->getResults()))
      if (failed(expectLayout(op, operand, input)) ||
          failed(expectLayout(op, result, input.dropAxis(reduce.getAxis()))))
        return failure();
  } else if (auto wgmma = dyn_cast<WgmmaOp>(op)) {
    int64_t warps = getTeam(op).warps;
    if (warps % kWarpgroupWarps != 0)
      return op->emitOpError("expected whole warpgroups, got ")
             << warps << " warps";
    return expectLayout(op, wgmma,
                        getWgmmaLayout(wgmma.getType().getShape(), warps));
  } else if (auto mma = dyn_cast<MmaOp>(op)) {
    if (!suitsMma(getLayout(mma.getType()), mma.getType().getShape()))
      return reportNotAccumulator(op, mma.getType());
  } else if (auto store = dyn_cast<AsyncStoreOp>(op)) {
    RankedTensorType tile = store.getValue().getType();
    if (!holdsFragments(getLayout(tile), tile.getShape(),
                        AsyncStoreOp::getPieceType(tile).getColumns()))
      return reportNotAccumulator(op, tile);
  } else if (auto take = dyn_cast<TakeOp>(op)) {
    return expectLayout(op, take.getPositions(), getLayout(take.getType()));
  } else if ((op->hasTrait<OpTrait::Elementwise>() ||
              isa<BroadcastOp, PermuteOp>(op)) &&
             hasLayout(op->getResult(0).getType())) {
    const Layout &result = getLayout(op->getResult(0).getType());
    for (Value operand : op->getOperands())
      if (failed(expectLayout(op, operand, *inferOperandLayout(op, result))))
        return failure();
  }
  return success();
}

LogicalResult tilegpu::verifyLayouts(KernelOp kernel) {
  if (getTeam(kernel).warps == 0)
    return kernel.emitOpError("expected 'tilegpu.warps' or roles");
  WalkResult walked =
      kernel.walk<WalkOrder::PreOrder>([](Operation *op) -> WalkResult {
        SmallVector<Value> values(op->getResults());
        for (Region &region : op->getRegions())
          for (Block &block : region)
            llvm::append_range(values, block.getArguments());
        for (Value value : values)
          if (failed(verifyValue(value, op)))
            return failure();
        return verifyRelations(op);
      });
  return failure(walked.wasInterrupted());
}
