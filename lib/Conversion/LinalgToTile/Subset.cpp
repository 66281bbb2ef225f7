//===- Subset.cpp - The linalg that can become a kernel -------------------===//

#include "Subset.h"
#include "tile/Dialect/Tile/IR/Tile.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace mlir::tile;
using linalg::LinalgOp;

Operation *from_linalg::findCombiner(LinalgOp op) {
  if (op.getNumDpsInits() != 1)
    return nullptr;
  Value running = op.getRegionOutputArgs().front();
  Operation *combiner =
      op.getBlock()->getTerminator()->getOperand(0).getDefiningOp();
  bool isSoleUser = running.hasOneUse() && *running.user_begin() == combiner;
  if (!isSoleUser || !combiner->hasOneUse() ||
      !isa<arith::AddFOp, arith::AddIOp, arith::AndIOp, arith::MaximumFOp,
           arith::MaxNumFOp, arith::MaxSIOp, arith::MaxUIOp, arith::MinimumFOp,
           arith::MinNumFOp, arith::MinSIOp, arith::MinUIOp, arith::MulFOp,
           arith::MulIOp, arith::OrIOp, arith::XOrIOp>(combiner))
    return nullptr;
  return combiner;
}

/// Upstream's matcher looks through any unary operation, even `exp`.
static bool sumsProducts(LinalgOp op) {
  Operation *sum = from_linalg::findCombiner(op);
  if (!isa_and_present<arith::AddFOp, arith::AddIOp>(sum))
    return false;
  Block *body = op.getBlock();
  Operation *product =
      sum->getOperand(sum->getOperand(0) == body->getArgument(2))
          .getDefiningOp();
  if (!isa_and_present<arith::MulFOp, arith::MulIOp>(product))
    return false;
  auto factors = llvm::map_to_vector(product->getOperands(), [](Value factor) {
    Operation *cast = factor.getDefiningOp();
    return isa_and_present<arith::ExtFOp, arith::ExtSIOp>(cast)
               ? cast->getOperand(0)
               : factor;
  });
  Type type = body->getArgument(0).getType();
  return llvm::is_contained(factors, body->getArgument(0)) &&
         llvm::is_contained(factors, body->getArgument(1)) &&
         type == body->getArgument(1).getType() && !type.isInteger(1) &&
         !isStorageFloat(body->getArgument(2).getType());
}

std::optional<from_linalg::Product> from_linalg::matchProduct(LinalgOp op) {
  if (op.getNumDpsInputs() != 2 || op.getNumReductionLoops() != 1 ||
      !sumsProducts(op))
    return std::nullopt;
  FailureOr<linalg::ContractionDimensions> loops = inferContractionDims(op);
  if (failed(loops) || loops->m.empty() || loops->n.empty() || loops->k.empty())
    return std::nullopt;
  return Product{loops->m.back(), loops->n.back(), loops->k.back()};
}

static bool isSupportedType(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  return tensor ? isNumberType(tensor.getElementType()) && !tensor.getEncoding()
                : isNumberType(type) || type.isIndex();
}

static LogicalResult checkIndexing(LinalgOp op, OpOperand &operand) {
  AffineMap map = op.getMatchingIndexingMap(&operand);
  auto emitError = [&](StringRef expected) {
    return op.emitOpError("expected operand ")
           << operand.getOperandNumber() << " to be indexed by " << expected
           << ", got " << AffineMapAttr::get(map);
  };
  if (op.isDpsInit(&operand)) {
    SmallVector<unsigned> parallel;
    op.getParallelDims(parallel);
    if (!map.isProjectedPermutation() ||
        map.getNumResults() != parallel.size() ||
        !llvm::all_of(parallel,
                      [&](unsigned loop) { return map.isFunctionOfDim(loop); }))
      return emitError("each parallel loop, and no other");
    return success();
  }
  llvm::SmallDenseSet<AffineExpr> seen;
  for (auto [index, extent] :
       llvm::zip_equal(map.getResults(), op.getShape(&operand)))
    if (isa<AffineDimExpr>(index) ? !seen.insert(index).second
                                  : index != 0 || extent != 1)
      return emitError("different loops, or by 0 along an axis of one element");
  return success();
}

static LogicalResult checkStructuredOp(LinalgOp op) {
  if (!op.hasPureTensorSemantics())
    return op.emitOpError("expected operands that are tensors");
  for (OpOperand &operand : op->getOpOperands())
    if (failed(checkIndexing(op, operand)))
      return failure();
  for (Operation &inner : op.getBlock()->without_terminator())
    if (!(OpTrait::hasElementwiseMappableTraits(&inner) ||
          isa<arith::ConstantOp>(inner)) ||
        !llvm::all_of(inner.getOperandTypes(), isNumberType) ||
        !llvm::all_of(inner.getResultTypes(), isNumberType))
      return inner.emitOpError("cannot be applied to tiles; expected "
                               "arithmetic on integers and floats");
  for (Operation &inner : op.getBlock()->without_terminator())
    if (!isa<CastOpInterface, arith::SelectOp>(inner) &&
        llvm::any_of(inner.getOperandTypes(), isStorageFloat))
      return inner.emitOpError(
          "has no arithmetic on tf32 or 8-bit floats; extend them first");
  if (op.getNumReductionLoops() && !from_linalg::findCombiner(op))
    return op.emitOpError("expected a reduction to one result, by one sum, "
                          "product, minimum, maximum or bitwise operation");
  return success();
}

static LogicalResult checkOperation(Operation &op) {
  for (Type type : op.getResultTypes())
    if (!isSupportedType(type))
      return op.emitOpError(
                 "expected a number or a ranked tensor of them, got ")
             << type;
  if (auto structured = dyn_cast<LinalgOp>(op))
    return checkStructuredOp(structured);
  if (auto dim = dyn_cast<tensor::DimOp>(op)) {
    std::optional<int64_t> axis = dim.getConstantIndex();
    if (!axis || *axis < 0 || *axis >= dim.getSource().getType().getRank())
      return op.emitOpError("expected a constant axis that exists");
    return success();
  }
  if (auto constant = dyn_cast<arith::ConstantOp>(op)) {
    if (isa<TensorType>(constant.getType()) &&
        !isa<SplatElementsAttr>(constant.getValue()))
      return op.emitOpError(
          "expected a uniform tensor; pass any other as an argument");
    return success();
  }
  bool isScalarArithmetic =
      op.hasTrait<OpTrait::Elementwise>() &&
      llvm::none_of(op.getResultTypes(), llvm::IsaPred<TensorType>);
  if (isScalarArithmetic || isa<tensor::EmptyOp, func::ReturnOp>(op))
    return success();
  return op.emitOpError("cannot become part of a tile kernel");
}

LogicalResult from_linalg::checkFunction(func::FuncOp function) {
  for (BlockArgument argument : function.getArguments())
    if (!isSupportedType(argument.getType()))
      return emitError(argument.getLoc(),
                       "expected a number or a ranked tensor of them, got ")
             << argument.getType();
  for (Operation &op : function.front())
    if (failed(checkOperation(op)))
      return failure();
  if (function.getNumResults() != 1 ||
      !isa<TensorType>(function.getResultTypes().front()))
    return function.emitOpError("expected one result, which is a tensor");
  if (!SymbolTable::symbolKnownUseEmpty(function, function->getParentOp()))
    return function.emitOpError(
        "is called, so it cannot become a kernel; inline it first");
  return success();
}
