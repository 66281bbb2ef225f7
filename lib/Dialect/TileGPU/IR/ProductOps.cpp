//===- ProductOps.cpp - Matrix products -----------------------------------===//

#include "tile/Dialect/TileGPU/IR/TileGPU.h"
#include "tile/Dialect/TileGPU/Layout/Choices.h"

#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::tilegpu;

Factor Factor::of(Value operand, int64_t depthAxis) {
  auto tile = dyn_cast<RankedTensorType>(operand.getType());
  return {tile ? BufferType::get(tile.getContext(), tile.getDimSize(0),
                                 tile.getDimSize(1), tile.getElementType())
               : cast<BufferType>(operand.getType()),
          depthAxis};
}

bool tilegpu::holdsOperand(Operation *op) {
  return op->hasTrait<IsProduct>() && hasTileShape(op->getOperand(0).getType());
}

bool tilegpu::holdsAnyOperand(Operation *scope) {
  WalkResult walked = scope->walk(
      [](Operation *op) -> WalkResult { return failure(holdsOperand(op)); });
  return walked.wasInterrupted();
}

Type tilegpu::getFormatType(MLIRContext *context, Format format) {
  switch (format) {
  case Format::E4M3:
    return Float8E4M3FNType::get(context);
  case Format::E5M2:
    return Float8E5M2Type::get(context);
  case Format::TF32:
    return FloatTF32Type::get(context);
  }
  llvm_unreachable("unknown format");
}

template <typename ProductOp>
static LogicalResult verifyProduct(ProductOp op) {
  // fma C1, mma C1, wgmma C1
  auto [lhs, rhs] = op.getFactors();
  if (lhs.getDepth() != rhs.getDepth())
    return op.emitOpError("expected a depth of ")
           << lhs.getDepth() << " in rhs to match lhs, got " << rhs.getDepth();
  if (op.getType().getShape() != ArrayRef{lhs.getBreadth(), rhs.getBreadth()})
    return op.emitOpError("expected an accumulator of ")
           << lhs.getBreadth() << "x" << rhs.getBreadth() << ", got "
           << op.getType();

  // fma C2, mma C2, wgmma C2
  Type element = lhs.type.getElementType();
  if (rhs.type.getElementType() != element)
    return op.emitOpError("expected elements of ")
           << element << " in rhs to match lhs, got "
           << rhs.type.getElementType();
  return success();
}

LogicalResult FmaOp::verify() {
  if (failed(verifyProduct(*this)))
    return failure();
  // fma C2
  Type element = getLhs().getType().getElementType(),
       sum = getType().getElementType();
  if (sum != element && (isa<FloatType>(sum) != isa<FloatType>(element) ||
                         getStorageBytes(sum) < getStorageBytes(element) ||
                         (isa<FloatType>(sum) &&
                          getStorageBytes(sum) == getStorageBytes(element)) ||
                         sum.isInteger(1)))
    return emitOpError("expected an accumulator of ")
           << element << " or a wider type of its kind, got " << sum;
  return success();
}

// mma C2, wgmma C2
static std::optional<std::string> findTypeObstacle(Type element,
                                                   Type accumulator) {
  if ((element.isInteger(8) && accumulator.isInteger(32)) ||
      (isa<Float16Type, BFloat16Type>(element) && accumulator.isF32()))
    return std::nullopt;
  return llvm::formatv(
      "expected f16 or bf16 summed in f32, or i8 in i32, got {0} in {1}",
      element, accumulator);
}

std::optional<std::string> tilegpu::findMmaObstacle(int64_t k, Type element,
                                                    Type accumulator) {
  if (auto obstacle = findTypeObstacle(element, accumulator))
    return obstacle;
  // mma C3
  if (int64_t depth = kVectorBytes / getStorageBytes(element); k % depth != 0)
    return llvm::formatv("expected K to be a multiple of {0}, got {1}", depth,
                         k);
  return std::nullopt;
}

std::optional<std::string> tilegpu::findWgmmaObstacle(int64_t m, int64_t n,
                                                      int64_t k, Type element,
                                                      Type accumulator) {
  if (auto obstacle = findTypeObstacle(
          isStorageFloat(element) ? Float16Type::get(element.getContext())
                                  : element,
          accumulator))
    return obstacle;
  // wgmma C3
  int64_t columns = element.isInteger() ? 16 : 8,
          depth = 32 / getStorageBytes(element);
  if (m % kWgmmaRows != 0 || n % columns != 0 || k % depth != 0)
    return llvm::formatv("expected M, N and K to be multiples of {0}, {1} and "
                         "{2}, got {3}, {4} and {5}",
                         kWgmmaRows, columns, depth, m, n, k);
  return std::nullopt;
}

/// `findObstacle` is called once the operands are known to be matrices.
template <typename ProductOp>
static LogicalResult verifyTensorCoreProduct(
    ProductOp op,
    function_ref<std::optional<std::string>(int64_t)> findObstacle) {
  // mma C5, wgmma C5
  if (ArrayRef<int64_t> shape = getTileShape(op.getLhs().getType());
      holdsOperand(op) && (shape.size() != 2 || op.getLhsTransposed() ||
                           shape[0] % kFragmentRows != 0))
    return op.emitOpError("expected a tile lhs to be a matrix of a multiple of "
                          "16 rows, and not transposed");
  if (failed(verifyProduct(op)))
    return failure();
  auto [lhs, rhs] = op.getFactors();
  if (std::optional<std::string> obstacle = findObstacle(lhs.getDepth()))
    return op.emitOpError(*obstacle);
  // mma C4, wgmma C4
  Type element = lhs.type.getElementType();
  if (getStorageBytes(element) != 2 &&
      (lhs.depthAxis != 1 || rhs.depthAxis != 1))
    return op.emitOpError("expected only rhs to be transposed, for ")
           << element;
  return success();
}

LogicalResult MmaOp::verify() {
  return verifyTensorCoreProduct(*this, [&](int64_t depth) {
    return findMmaObstacle(depth, getRhs().getType().getElementType(),
                           getType().getElementType());
  });
}

Type WgmmaOp::getOperandElementType() {
  return getFormat() ? getFormatType(getContext(), *getFormat())
                     : getRhs().getType().getElementType();
}

LogicalResult WgmmaOp::verify() {
  // wgmma C2
  Type carrier = getRhs().getType().getElementType();
  if (getFormat() &&
      !(getFormat() == Format::TF32 ? carrier.isF32() : carrier.isInteger(8)))
    return emitOpError("cannot take ")
           << carrier << " as " << stringifyFormat(*getFormat());
  if (isStorageFloat(carrier))
    return emitOpError("expected a format in place of ") << carrier;
  // wgmma C6
  if (getInParts() && !getType().getElementType().isF32())
    return emitOpError("expected parts to be summed in f32");
  return verifyTensorCoreProduct(*this, [&](int64_t depth) {
    return findWgmmaObstacle(getType().getDimSize(0), getType().getDimSize(1),
                             depth, getOperandElementType(),
                             getType().getElementType());
  });
}

LogicalResult WgmmaWaitOp::verify() {
  // wgmma_wait C1
  Type element = getType().getElementType();
  if (!element.isF32() && !element.isInteger(32))
    return emitOpError("expected an accumulator of f32 or i32, got ")
           << element;
  return success();
}
