//===- Access.cpp - How a tile meets global memory ------------------------===//

#include "tile/Dialect/TileGPU/Utils/Access.h"
#include "tile/Analysis/Contiguity.h"
#include "tile/Dialect/TileGPU/IR/Hints.h"
#include "tile/Dialect/TileGPU/Utils/Architecture.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::tilegpu;

Value tilegpu::getAccessedTile(Operation *access) {
  if (auto store = dyn_cast<StoreOp>(access))
    return store.getValue();
  return cast<LoadOp>(access).getResult();
}

static ViewAccess analyzeAccess(Value viewValue, ValueRange offsets,
                                ArrayRef<int64_t> shape,
                                ScalarAnalysis &scalars) {
  auto view = viewValue.getDefiningOp<MakeViewOp>();
  ViewAccess access;
  bool contiguous = false;
  for (auto [axis, offset] : llvm::enumerate(offsets)) {
    access.mayUnderrun.push_back(scalars.get(offset).getMin() < 0);
    bool isUnit = view && scalars.get(view.getStrides()[axis]).isExactly(1);
    if (shape[axis] > 1 && (isUnit || !contiguous)) {
      access.minorAxis = axis;
      contiguous = isUnit;
    }
  }
  if (!contiguous)
    return access;

  int64_t elementBytes = getStorageBytes(view.getType().getElementType());
  access.width =
      std::min(kVectorBytes, scalars.get(view.getBase()).getMultiple()) /
      elementBytes;
  for (auto [axis, offset, stride] :
       llvm::enumerate(offsets, view.getStrides())) {
    bool isMinor = static_cast<int64_t>(axis) == access.minorAxis;
    access.width = std::min(
        access.width, scalars.get(isMinor ? offset : stride).getMultiple());
  }
  access.edgeMultiple =
      std::min(access.width,
               scalars.get(view.getExtents()[access.minorAxis]).getMultiple());
  return access;
}

ViewAccess tilegpu::analyzeAccess(Operation *op, ScalarAnalysis &scalars) {
  ArrayRef<int64_t> shape = getTileShape(getAccessedTile(op).getType());
  if (auto store = dyn_cast<StoreOp>(op))
    return ::analyzeAccess(store.getView(), store.getOffsets(), shape, scalars);
  auto load = cast<LoadOp>(op);
  return ::analyzeAccess(load.getView(), load.getOffsets(), shape, scalars);
}

ViewAccess tilegpu::analyzePointers(Operation *op, ScalarAnalysis &scalars) {
  auto gather = dyn_cast<GatherOp>(op);
  Value pointers =
      gather ? gather.getPointers() : cast<ScatterOp>(op).getPointers();
  Value mask = gather ? gather.getMask() : cast<ScatterOp>(op).getMask();
  int64_t rank = getTileShape(pointers.getType()).size();
  int64_t limit =
      kVectorBytes /
      getStorageBytes(getElementTypeOrSelf(getPointeeType(pointers.getType())));
  for (int64_t axis : llvm::reverse(llvm::seq(rank)))
    if (int64_t width = findVectorWidth(pointers, mask, axis, limit, scalars);
        width > 1)
      return {axis, width, width, {}};
  return {std::max<int64_t>(rank - 1, 0), 1, 1, {}};
}

std::optional<Coordinate> tilegpu::getAxisSources(Operation *op) {
  if (auto permute = dyn_cast_if_present<PermuteOp>(op))
    return Coordinate(permute.getOrder());
  auto reshape = dyn_cast_if_present<ReshapeOp>(op);
  if (!reshape)
    return std::nullopt;
  ArrayRef<int64_t> source = getTileShape(reshape.getSource().getType());
  Coordinate sources;
  int64_t next = 0;
  for (int64_t extent : getTileShape(reshape.getType())) {
    if (extent == 1) {
      sources.push_back(-1);
      continue;
    }
    while (source[next] == 1)
      ++next;
    if (source[next] != extent)
      return std::nullopt;
    sources.push_back(next++);
  }
  return sources;
}

std::optional<LoadedMatrix> tilegpu::traceToLoad(Value matrix) {
  int64_t rowAxis = 0, columnAxis = 1;
  while (auto sources = getAxisSources(matrix.getDefiningOp())) {
    rowAxis = (*sources)[rowAxis];
    columnAxis = (*sources)[columnAxis];
    if (rowAxis < 0 || columnAxis < 0)
      return std::nullopt;
    matrix = matrix.getDefiningOp()->getOperand(0);
  }
  if (auto load = matrix.getDefiningOp<LoadOp>())
    return {{load, {load.getView(), load.getOffsets(), rowAxis, columnAxis}}};
  return std::nullopt;
}

Value tilegpu::loadPart(ImplicitLocOpBuilder &builder,
                        const LoadedMatrix &loaded, int64_t axis, Value start,
                        ArrayRef<int64_t> shape) {
  auto [load, source] = loaded;
  // A sum that wraps lands as far outside the view as the true one.
  Value &offset =
      source.offsets[axis == 0 ? source.rowAxis : source.columnAxis];
  offset = builder.createOrFold<arith::AddIOp>(offset, start);
  auto tile = cast<RankedTensorType>(load.getType());
  Value part = LoadOp::create(builder, tile.clone(source.getShapeInView(shape)),
                              source.view, source.offsets, load.getPadding());
  if (load->hasAttr(kNoTmaAttrName))
    part.getDefiningOp()->setAttr(kNoTmaAttrName, builder.getUnitAttr());
  if (source.rowAxis < source.columnAxis)
    return builder.createOrFold<ReshapeOp>(tile.clone(shape), part);
  part =
      builder.createOrFold<ReshapeOp>(tile.clone({shape[1], shape[0]}), part);
  return PermuteOp::create(builder, tile.clone(shape), part,
                           ArrayRef<int64_t>{1, 0});
}

Coordinate tilegpu::getTensorMapAxes(int64_t rank, int64_t columnAxis) {
  Coordinate axes = {columnAxis};
  for (int64_t axis : llvm::reverse(llvm::seq(rank)))
    if (axis != columnAxis)
      axes.push_back(axis);
  return axes;
}

/// `value` as the launcher can know it, if it can.
static std::optional<runtime::SlotValue> getSlotValue(Value value) {
  if (std::optional<int64_t> constant = getConstantIntValue(value))
    return runtime::SlotValue{.constant = *constant};
  while (auto assume = value.getDefiningOp<AssumeOp>()) {
    // A launch makes every tensor map, so it cannot rely on what a branch
    // assumes.
    if (!isa<KernelOp, RoleOp, GridLoopOp>(assume->getParentOp()))
      return std::nullopt;
    value = assume.getValue();
  }
  // A slot holds an integer sign-extended.
  if (auto cast = value.getDefiningOp<arith::IndexCastOp>();
      cast && value.getType().isIndex() && !cast.getIn().getType().isInteger(1))
    return getSlotValue(cast.getIn());
  auto argument = dyn_cast<BlockArgument>(value);
  if (argument && isa<KernelOp>(argument.getOwner()->getParentOp()))
    return runtime::SlotValue{.slot = argument.getArgNumber()};
  return std::nullopt;
}

template <typename... Args>
static llvm::Error decline(const char *format, Args... args) {
  return llvm::createStringError(llvm::formatv(format, args...).str());
}

llvm::Expected<ViewAccess> tilegpu::analyzeCopy(const ViewMatrix &matrix,
                                                BufferType buffer,
                                                ScalarAnalysis &scalars) {
  constexpr int64_t kLeastBytes = 4;
  ViewAccess access =
      ::analyzeAccess(matrix.view, matrix.offsets,
                      matrix.getShapeInView(buffer.getShape()), scalars);
  access.width = access.minorAxis == matrix.columnAxis
                     ? std::gcd(access.width, buffer.getColumns())
                     : 1;
  access.minorAxis = matrix.columnAxis;
  if (access.width * buffer.getLayout().getElementBytes() < kLeastBytes)
    return decline("axis {0} is not known to hold aligned runs of {1} bytes",
                   matrix.columnAxis, kLeastBytes);
  return access;
}

/// The rows that one copy moves: all of them, or as many whole atoms as divide
/// them and fit a box. Zero if there is no such number.
static int64_t getBoxRows(int64_t rows) {
  constexpr int64_t kMaxBoxRows = 256;
  if (rows <= kMaxBoxRows)
    return rows;
  int64_t boxRows = kMaxBoxRows;
  while (boxRows > 0 && rows % boxRows != 0)
    boxRows -= BufferLayout::kAtomRows;
  return boxRows;
}

static llvm::Error checkAlignment(const ViewMatrix &matrix, MakeViewOp view,
                                  int64_t elementBytes, bool isStore,
                                  ScalarAnalysis &scalars) {
  auto isAligned = [&](Value elements) {
    return scalars.get(elements).getMultiple() * elementBytes >= kVectorBytes;
  };
  int64_t columnAxis = matrix.columnAxis;
  if (!scalars.get(view.getStrides()[columnAxis]).isExactly(1))
    return decline("the stride of axis {0} is not known to be 1", columnAxis);
  if (scalars.get(view.getBase()).getMultiple() < kVectorBytes)
    return decline("the base is not known to be a multiple of 16 bytes");
  for (auto [axis, stride] : llvm::enumerate(view.getStrides()))
    if (static_cast<int64_t>(axis) != columnAxis && !isAligned(stride))
      return decline(
          "the stride of axis {0} is not known to be a multiple of 16 bytes",
          axis);
  if (!isAligned(matrix.offsets[columnAxis]))
    return decline(
        "the offset on axis {0} is not known to be a multiple of 16 bytes",
        columnAxis);
  // A store is clipped only to whole 16-byte units.
  if (isStore && !isAligned(view.getExtents()[columnAxis]))
    return decline(
        "the extent of axis {0} is not known to be a multiple of 16 bytes",
        columnAxis);
  return llvm::Error::success();
}

llvm::Expected<runtime::TensorMapRecipe>
tilegpu::getTensorMapRecipe(const ViewMatrix &matrix, BufferType buffer,
                            bool isStore, ScalarAnalysis &scalars) {
  constexpr int64_t kMaxRank = 5;
  int64_t rank = matrix.offsets.size();
  if (rank > kMaxRank)
    return decline("the view has rank {0}, above {1}", rank, kMaxRank);
  BufferLayout layout = buffer.getLayout();
  int64_t boxRows = getBoxRows(buffer.getRows());
  if (boxRows == 0 || buffer.getColumns() % layout.getPanelColumns() != 0)
    return decline("a tile of {0}x{1} cannot be cut into boxes",
                   buffer.getRows(), buffer.getColumns());

  auto view = matrix.view.getDefiningOp<MakeViewOp>();
  if (!view || !llvm::all_of(view->getOperands(), [](Value part) {
        return getSlotValue(part).has_value();
      }))
    return decline("the view is computed inside the kernel");
  if (llvm::Error error = checkAlignment(matrix, view, layout.getElementBytes(),
                                         isStore, scalars))
    return error;

  // A kernel that builds its own maps also allows for what one cannot hold.
  int64_t least = isStandalone(view) ? 0 : 1;
  int64_t mostExtent =
      isStandalone(view) ? INT32_MAX : FactsAttr::kMaxBoundedExtent;
  runtime::TensorMapRecipe recipe;
  recipe.elementBytes = layout.getElementBytes();
  recipe.baseSlot = getSlotValue(view.getBase())->slot;
  if (layout.getSwizzleMask() != 0)
    recipe.swizzleBytes = layout.getPanelBytes();
  for (int64_t axis : getTensorMapAxes(rank, matrix.columnAxis)) {
    Value extent = view.getExtents()[axis], stride = view.getStrides()[axis];
    if (std::min(scalars.get(extent).getMin(), scalars.get(stride).getMin()) <
            least ||
        scalars.get(extent).getMax() > mostExtent ||
        scalars.get(stride).getMax() > FactsAttr::kMaxBoundedStride)
      return decline("the view is not known to be bounded");
    if (isStore && scalars.get(matrix.offsets[axis]).getMin() < 0)
      return decline("the offset on axis {0} may be negative", axis);
    recipe.extents.push_back(*getSlotValue(extent));
    recipe.strides.push_back(*getSlotValue(stride));
    recipe.box.push_back(axis == matrix.columnAxis ? layout.getPanelColumns()
                         : axis == matrix.rowAxis  ? boxRows
                                                   : 1);
  }
  return recipe;
}

InFlightDiagnostic tilegpu::remarkDeclined(Operation *op, StringRef path) {
  return emitRemark(op->getLoc(), "not using ")
         << path << " in @" << op->getParentOfType<KernelOp>().getSymName()
         << ": ";
}
