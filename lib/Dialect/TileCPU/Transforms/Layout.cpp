//===- Layout.cpp - How tiles lie in memory -------------------------------===//

#include "Layout.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/Iterators.h"
#include "mlir/Interfaces/CallInterfaces.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::cpu;

int64_t cpu::getDenseBytes(Type tile) {
  return computeProduct(getTileShape(tile)) *
         getStorageBytes(getElementTypeOrSelf(tile));
}

Value cpu::writeDensely(Emitter &emitter, Value tile) {
  Value buffer = emitter.alloc(getDenseBytes(tile.getType()));
  WriteOp::create(emitter, tile, buffer,
                  computeStrides(getTileShape(tile.getType())));
  return buffer;
}

Value cpu::readDensely(Emitter &emitter, Type type, Value buffer) {
  return ReadOp::create(emitter, type, buffer,
                        computeStrides(getTileShape(type)));
}

int64_t cpu::spreadPitch(int64_t words, int64_t wordBytes) {
  bool collides = words * wordBytes % (8 * kCacheLineBytes) == 0;
  return collides ? words + kCacheLineBytes / wordBytes : words;
}

SmallVector<int64_t> cpu::getLongAxes(ArrayRef<int64_t> shape) {
  return llvm::filter_to_vector(llvm::seq<int64_t>(shape.size()),
                                [&](int64_t axis) { return shape[axis] > 1; });
}

int64_t cpu::getLastLongAxis(ArrayRef<int64_t> shape) {
  SmallVector<int64_t> axes = getLongAxes(shape);
  return axes.empty() ? std::ssize(shape) - 1 : axes.back();
}

int64_t cpu::getUnitAxis(ArrayRef<int64_t> shape, ArrayRef<int64_t> strides) {
  SmallVector<int64_t> axes = getLongAxes(shape);
  for (int64_t axis : llvm::reverse(axes))
    if (strides[axis] == 1)
      return axis;
  return getLastLongAxis(shape);
}

int64_t cpu::getUnitAxis(ArrayRef<int64_t> shape, Value view) {
  auto parts = view.getDefiningOp<MakeViewOp>();
  if (!parts)
    return getLastLongAxis(shape);
  return getUnitAxis(
      shape, llvm::map_to_vector(parts.getStrides(), [](Value stride) {
        return getConstantIntValue(stride).value_or(ShapedType::kDynamic);
      }));
}

bool cpu::differInUnitAxes(ArrayRef<int64_t> first, ArrayRef<int64_t> second) {
  auto isLong = [](int64_t extent) { return extent > 1; };
  return llvm::filter_to_vector(first, isLong) ==
         llvm::filter_to_vector(second, isLong);
}

/// The first load or read that is not under a broadcast decides.
static std::optional<int64_t> findSourceAxis(Value tile,
                                             DenseSet<Value> &seen) {
  Operation *op = tile.getDefiningOp();
  if (!op || !isTile(tile) || !seen.insert(tile).second)
    return std::nullopt;
  ArrayRef<int64_t> shape = getTileShape(tile.getType());
  if (auto load = dyn_cast<LoadOp>(op))
    return getUnitAxis(shape, load.getView());
  if (auto read = dyn_cast<ReadOp>(op))
    return getUnitAxis(shape, read.getStrides());
  if (isa<GatherOp, ReduceOp, ScanOp>(op))
    return getLastLongAxis(shape);
  if (isa<BroadcastOp>(op))
    return std::nullopt;

  for (Value operand : op->getOperands()) {
    std::optional<int64_t> axis = findSourceAxis(operand, seen);
    if (!axis || (isa<SliceOp>(op) && shape[*axis] == 1))
      continue;
    if (auto permute = dyn_cast<PermuteOp>(op))
      return llvm::find(permute.getOrder(), *axis) - permute.getOrder().begin();
    if (!isa<ReshapeOp>(op))
      return axis;
    for (auto [from, to] : llvm::zip(
             getLongAxes(getTileShape(operand.getType())), getLongAxes(shape)))
      if (from == *axis)
        return to;
  }
  return std::nullopt;
}

std::optional<int64_t> cpu::getSourceAxis(Value tile) {
  DenseSet<Value> seen;
  return findSourceAxis(tile, seen);
}

static bool isBufferized(Operation *op) {
  auto holdsTile = [](Type type) { return isTile(type); };
  if (auto constant = dyn_cast<arith::ConstantOp>(op))
    return !isTile(constant.getType()) ||
           isa<SplatElementsAttr>(constant.getValue());
  if (auto reshape = dyn_cast<ReshapeOp>(op))
    return differInUnitAxes(getTileShape(reshape.getSource().getType()),
                            getTileShape(reshape.getType()));
  if (auto load = dyn_cast<LoadOp>(op))
    return load.getView().getDefiningOp<MakeViewOp>();
  if (auto store = dyn_cast<StoreOp>(op))
    return store.getView().getDefiningOp<MakeViewOp>();
  if (isa<RegionBranchOpInterface, CallOpInterface>(op))
    return llvm::none_of(op->getOperandTypes(), holdsTile) &&
           llvm::none_of(op->getResultTypes(), holdsTile);
  if (auto atomic = dyn_cast<AtomicAccess>(op))
    return !isTile(atomic.getPointers()) && !atomic.getMask();
  return !isa<DotOp, ConcatOp, TakeOp>(op);
}

LogicalResult cpu::checkIsBufferized(KernelOp kernel) {
  WalkResult walked = kernel.walk([](Operation *op) -> WalkResult {
    if (isBufferized(op))
      return WalkResult::advance();
    return op->emitOpError(
        "needs tile-flatten-views and tilecpu-bufferize to run first");
  });
  return failure(walked.wasInterrupted());
}

void cpu::eraseDeadOps(Operation *scope) {
  scope->walk<WalkOrder::PostOrder, ReverseIterator>([&](Operation *op) {
    if (op != scope && isOpTriviallyDead(op))
      op->erase();
  });
}
