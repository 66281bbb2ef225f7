//===- ComputeOps.cpp - Reductions, scans and matrix products -------------===//

#include "Verification.h"
#include "tile/Dialect/Tile/IR/Tile.h"

#include "mlir/IR/Matchers.h"
#include "mlir/IR/PatternMatch.h"

using namespace mlir;
using namespace mlir::tile;

//===----------------------------------------------------------------------===//
// ReduceOp and ScanOp
//===----------------------------------------------------------------------===//

template <typename Op>
static LogicalResult verifyCombination(Op op) {
  // reduce C1, scan C1
  if (op.getInputs().empty())
    return op.emitOpError("expected at least one input");
  for (Type input : op.getInputs().getTypes())
    if (getTileShape(input) != op.getInputShape())
      return op.emitOpError("expected every input to have shape [")
             << op.getInputShape() << "], got " << input;
  // reduce C2, scan C2
  if (failed(verifyAxis(op, op.getAxis(), op.getInputShape().size())))
    return failure();

  // reduce C3, scan C3, reduce C4, scan C4
  size_t count = op.getInputs().size();
  if (op.getNumResults() != count)
    return op.emitOpError("expected ")
           << count << " results, got " << op.getNumResults();
  if (op.getIdentities().size() != count)
    return op.emitOpError("expected ")
           << count << " identities, got " << op.getIdentities().size();

  SmallVector<int64_t> shape(op.getInputShape());
  if (std::is_same_v<Op, ReduceOp>)
    shape.erase(shape.begin() + op.getAxis());
  for (auto [input, result, identity] :
       llvm::zip(op.getInputs(), op.getResultTypes(), op.getIdentities())) {
    Type element = getElementTypeOrSelf(input);
    if (getTileShape(result) != ArrayRef(shape) ||
        getElementTypeOrSelf(result) != element)
      return op.emitOpError("expected a result of ")
             << getTileOrScalarType(shape, element) << ", got " << result;
    if (!isa<IntegerAttr, FloatAttr>(identity) ||
        cast<TypedAttr>(identity).getType() != element)
      return op.emitOpError("expected an identity of ")
             << element << ", got " << identity;
  }
  return success();
}

template <typename Op>
static LogicalResult verifyCombiner(Op op) {
  // reduce C5, scan C5
  SmallVector<Type> elements = llvm::map_to_vector(
      op.getInputs(), [](Value input) { return getElementTypeOrSelf(input); });
  SmallVector<Type> twice(elements);
  twice.append(elements);
  Block &body = *op.getBody();
  if (!llvm::equal(body.getArgumentTypes(), twice))
    return op.emitOpError("expected the combiner to take (")
           << twice << "), got (" << body.getArgumentTypes() << ")";
  if (!llvm::equal(body.back().getOperandTypes(), elements))
    return op.emitOpError("expected the combiner to yield (")
           << elements << "), got (" << body.back().getOperandTypes() << ")";

  // reduce C6, scan C6
  for (Operation &inner : body.without_terminator()) {
    bool elementwise = inner.hasTrait<OpTrait::Elementwise>() ||
                       inner.hasTrait<OpTrait::ConstantLike>();
    if (elementwise && llvm::all_of(inner.getOperandTypes(), isNumberType) &&
        llvm::all_of(inner.getResultTypes(), isNumberType))
      continue;
    InFlightDiagnostic error = op.emitOpError(
        "expected only elementwise operations on scalars in the combiner");
    error.attachNote(inner.getLoc()) << "got '" << inner.getName() << "'";
    return error;
  }
  return success();
}

LogicalResult ReduceOp::verify() { return verifyCombination(*this); }
LogicalResult ReduceOp::verifyRegions() { return verifyCombiner(*this); }
LogicalResult ScanOp::verify() { return verifyCombination(*this); }
LogicalResult ScanOp::verifyRegions() { return verifyCombiner(*this); }

LogicalResult ScanOp::fold(FoldAdaptor,
                           SmallVectorImpl<OpFoldResult> &results) {
  if (getInputShape()[getAxis()] != 1)
    return failure();
  llvm::append_range(results, getInputs());
  return success();
}

/// Along an axis of one element there is nothing to combine.
LogicalResult ReduceOp::canonicalize(ReduceOp op, PatternRewriter &rewriter) {
  if (op.getInputShape()[op.getAxis()] != 1)
    return failure();
  SmallVector<Value> reshaped;
  for (auto [input, type] : llvm::zip(op.getInputs(), op.getResultTypes()))
    reshaped.push_back(ReshapeOp::create(rewriter, op.getLoc(), type, input));
  rewriter.replaceOp(op, reshaped);
  return success();
}

//===----------------------------------------------------------------------===//
// DotOp
//===----------------------------------------------------------------------===//

LogicalResult DotOp::verify() {
  // dot C1
  for (Type operand : getOperandTypes())
    if (getTileShape(operand).size() != 2)
      return emitOpError("expected operands of rank 2, got ") << operand;
  // dot C2
  RankedTensorType lhs = getLhs().getType(), rhs = getRhs().getType();
  if (rhs.getDimSize(0) != getK())
    return emitOpError("expected ")
           << getK() << " rows in rhs to match lhs, got " << rhs.getDimSize(0);
  // dot C3
  if (getM() != lhs.getDimSize(0) || getN() != rhs.getDimSize(1))
    return emitOpError("expected an accumulator of shape [")
           << lhs.getDimSize(0) << ", " << rhs.getDimSize(1) << "], got ["
           << getType().getShape() << "]";
  // dot C4
  Type operand = lhs.getElementType(), sum = getType().getElementType();
  if (rhs.getElementType() != operand)
    return emitOpError("expected elements of ")
           << operand << " in rhs to match lhs, got " << rhs.getElementType();
  if (operand.isIndex() || operand.isInteger(1))
    return emitOpError("expected floats or integers of 8 bits or more, got ")
           << operand;
  // dot C5
  bool wider = !sum.isIndex() && sum.isInteger() == operand.isInteger() &&
               sum.getIntOrFloatBitWidth() > operand.getIntOrFloatBitWidth();
  if (sum != operand && !wider)
    return emitOpError("expected an accumulator of ")
           << operand << " or a wider type of its kind, got " << sum;
  if (isStorageFloat(sum))
    return emitOpError("expected an accumulator that has arithmetic, got ")
           << sum;
  return success();
}

OpFoldResult DotOp::fold(FoldAdaptor) {
  // Not for floats, where zero times infinity is NaN.
  if (matchPattern(getLhs(), m_Zero()) || matchPattern(getRhs(), m_Zero()))
    return getAcc();
  return {};
}
