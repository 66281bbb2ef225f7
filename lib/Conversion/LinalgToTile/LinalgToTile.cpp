//===- LinalgToTile.cpp - A kernel for each function of linalg ------------===//

#include "Fusion.h"
#include "tile/Conversion/LinalgToTile/Passes.h"
#include "tile/Dialect/Tile/IR/ResultTile.h"
#include "tile/Dialect/Tile/IR/Tile.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Linalg/Transforms/TilingInterfaceImpl.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Transforms/RegionUtils.h"

namespace mlir::tile {
#define GEN_PASS_DEF_CONVERTLINALGTOTILEPASS
#include "tile/Conversion/LinalgToTile/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::from_linalg;
using linalg::LinalgOp;

void tile::registerLinalgDialects(DialectRegistry &registry) {
  registry.insert<linalg::LinalgDialect, tensor::TensorDialect>();
  linalg::registerTilingInterfaceExternalModels(registry);
}

/// For the last axes of a result of `rank`.
static SmallVector<int64_t> chooseTileSizes(func::FuncOp function,
                                            int64_t rank) {
  auto ops = function.getOps<LinalgOp>();
  if (rank > 1 && llvm::any_of(ops, [](LinalgOp op) {
        return matchProduct(op).has_value();
      }))
    return {128, 128};
  // Every block along a row repeats a reduction of that row.
  if (llvm::any_of(ops, [](LinalgOp op) { return op.getNumReductionLoops(); }))
    return rank > 1 ? SmallVector<int64_t>{4, 1024} : SmallVector<int64_t>{16};
  return rank > 1 ? SmallVector<int64_t>{32, 128} : SmallVector<int64_t>{4096};
}

static SmallVector<int64_t> getResultTile(ShapedType result,
                                          ArrayRef<int64_t> sizes) {
  SmallVector<int64_t> shape(result.getRank(), 1);
  for (auto [extent, size, whole] :
       llvm::zip(llvm::reverse(shape), llvm::reverse(sizes),
                 llvm::reverse(result.getShape())))
    extent = ShapedType::isStatic(whole) ? std::clamp<int64_t>(whole, 1, size)
                                         : size;
  return shape;
}

/// The grid's first two axes cut the last two of `result`, and its third counts
/// through all the others.
static SmallVector<Value> locateBlock(ImplicitLocOpBuilder &builder,
                                      Value result, ArrayRef<int64_t> shape) {
  SmallVector<Value> offsets(shape.size());
  size_t batchRank = shape.size() - std::min<size_t>(shape.size(), 2);
  for (size_t axis : llvm::seq(batchRank, shape.size()))
    offsets[axis] = arith::MulIOp::create(
        builder, BlockIdOp::create(builder, axis - batchRank),
        arith::ConstantIndexOp::create(builder, shape[axis]));
  if (batchRank == 0)
    return offsets;
  offsets[0] = BlockIdOp::create(builder, 2);
  for (size_t axis : llvm::reverse(llvm::seq<size_t>(1, batchRank))) {
    Value extent = ExtentOp::create(builder, result, axis);
    offsets[axis] = arith::RemUIOp::create(builder, offsets[0], extent);
    offsets[0] = arith::DivUIOp::create(builder, offsets[0], extent);
  }
  return offsets;
}

static Value getExtent(ImplicitLocOpBuilder &builder, Value tensor,
                       int64_t axis) {
  while (auto op = tensor.getDefiningOp<LinalgOp>())
    tensor = op.getTiedOpOperand(cast<OpResult>(tensor))->get();
  if (auto view = tensor.getDefiningOp<UnrealizedConversionCastOp>())
    return ExtentOp::create(builder, view.getOperand(0), axis);
  auto type = cast<ShapedType>(tensor.getType());
  if (type.isDynamicDim(axis))
    return tensor.getDefiningOp<tensor::EmptyOp>().getDynamicSize(axis);
  return arith::ConstantIndexOp::create(builder, type.getDimSize(axis));
}

static Type getParameterType(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  return tensor ? ViewType::get(type.getContext(), tensor.getShape(),
                                tensor.getElementType())
                : type;
}

/// Moves the body of `function` to a new kernel, which it returns.
static KernelOp moveToKernel(func::FuncOp function) {
  ImplicitLocOpBuilder builder(function.getLoc(), function);
  auto types =
      llvm::map_to_vector(function.getArgumentTypes(), getParameterType);
  types.push_back(getParameterType(function.getResultTypes().front()));
  auto kernel = KernelOp::create(builder, function.getName(), types);
  kernel.getArguments().back().setLoc(
      NameLoc::get(builder.getStringAttr("result"), function.getLoc()));
  builder.setInsertionPointToStart(&kernel.front());
  for (auto [old, parameter] :
       llvm::zip(function.getArguments(), kernel.getArguments())) {
    parameter.setLoc(old.getLoc());
    Value value = parameter;
    if (isa<TensorType>(old.getType()))
      value = UnrealizedConversionCastOp::create(builder, old.getType(), value)
                  .getResult(0);
    old.replaceAllUsesWith(value);
  }
  kernel.front().getOperations().splice(kernel.front().end(),
                                        function.front().getOperations());
  function.erase();
  return kernel;
}

static void convertFunction(func::FuncOp function, ArrayRef<int64_t> shape,
                            int64_t productDepth) {
  KernelOp kernel = moveToKernel(function);
  Operation *end = kernel.front().getTerminator();
  ImplicitLocOpBuilder builder(end->getLoc(), end);
  kernel->setDiscardableAttr(kResultTileAttrName,
                             builder.getDenseI64ArrayAttr(shape));
  Value result = kernel.getArguments().back();
  SmallVector<Value> offsets = locateBlock(builder, result, shape);
  Value tile =
      Fuser(builder, productDepth)
          .getTile(end->getOperand(0), getAsOpFoldResult(offsets), shape);
  StoreOp::create(builder, tile, result, offsets);
  ReturnOp::create(builder);
  end->erase();

  IRRewriter rewriter(builder);
  (void)runRegionDCE(rewriter, kernel->getRegions());
  kernel.walk([&](tensor::DimOp dim) {
    builder.setInsertionPoint(dim);
    rewriter.replaceOp(
        dim, getExtent(builder, dim.getSource(), *dim.getConstantIndex()));
  });
  (void)runRegionDCE(rewriter, kernel->getRegions());
}

/// Finds those that use linalg.
static LogicalResult findFunctions(ModuleOp module,
                                   llvm::SetVector<func::FuncOp> &functions) {
  WalkResult result =
      module.walk<WalkOrder::PreOrder>([&](Operation *op) -> WalkResult {
        if (!isa_and_present<linalg::LinalgDialect>(op->getDialect()))
          return WalkResult::advance();
        auto function = op->getParentOfType<func::FuncOp>();
        if (!function || function->getParentOp() != module)
          return op->emitOpError(
              "expected to be in a func.func of the outermost module");
        functions.insert(function);
        return WalkResult::advance();
      });
  return failure(result.wasInterrupted());
}

namespace {
struct ConvertLinalgToTile
    : tile::impl::ConvertLinalgToTilePassBase<ConvertLinalgToTile> {
  using Base::Base;

  void runOnOperation() override {
    constexpr int64_t kMaxSize = 1 << 20;
    auto isValid = [](int64_t size) { return size > 0 && size <= kMaxSize; };
    if (tileSizes.size() > 2 || !llvm::all_of(tileSizes, isValid) ||
        !isValid(productDepth)) {
      emitError(getOperation().getLoc(), "expected at most two tile-sizes and "
                                         "a product-depth, each from 1 to ")
          << kMaxSize;
      return signalPassFailure();
    }
    llvm::SetVector<func::FuncOp> functions;
    if (failed(findFunctions(getOperation(), functions)))
      return signalPassFailure();
    for (func::FuncOp function : functions) {
      if (failed(checkFunction(function)))
        return signalPassFailure();
      auto result = cast<ShapedType>(function.getResultTypes().front());
      SmallVector<int64_t> sizes(tileSizes.begin(), tileSizes.end());
      if (sizes.empty())
        sizes = chooseTileSizes(function, result.getRank());
      convertFunction(function, getResultTile(result, sizes), productDepth);
    }
  }
};
} // namespace
