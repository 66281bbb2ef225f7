//===- BufferOps.cpp - Matrices in shared memory, and their products ------===//

#include "tile/Dialect/TileGPU/IR/TileGPU.h"
#include "tile/Dialect/TileGPU/Layout/Choices.h"

#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::tilegpu;

static bool fitsIn(RankedTensorType tile, BufferType buffer) {
  return tile.getRank() == 2 && tile.getDimSize(0) <= buffer.getRows() &&
         tile.getDimSize(1) == buffer.getColumns() &&
         tile.getElementType() == buffer.getElementType();
}

LogicalResult WriteOp::verify() {
  // write C1
  if (!fitsIn(getValue().getType(), getBuffer().getType()))
    return emitOpError("expected rows of ")
           << getBuffer().getType() << ", got " << getValue().getType();
  return success();
}

LogicalResult ReadOp::verify() {
  // read C1
  BufferType buffer = getBuffer().getType();
  if (!fitsIn(getType(), buffer) || getType().getDimSize(0) != buffer.getRows())
    return emitOpError("expected the shape and elements of ")
           << buffer << ", got " << getType();
  return success();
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

  // fma C2
  Type element = lhs.type.getElementType(), sum = op.getType().getElementType();
  if (rhs.type.getElementType() != element)
    return op.emitOpError("expected elements of ")
           << element << " in rhs to match lhs, got "
           << rhs.type.getElementType();
  if (sum != element && (isa<FloatType>(sum) != isa<FloatType>(element) ||
                         getStorageBytes(sum) < getStorageBytes(element) ||
                         (isa<FloatType>(sum) &&
                          getStorageBytes(sum) == getStorageBytes(element)) ||
                         sum.isInteger(1)))
    return op.emitOpError("expected an accumulator of ")
           << element << " or a wider type of its kind, got " << sum;
  return success();
}

LogicalResult FmaOp::verify() { return verifyProduct(*this); }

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
  if (auto obstacle = findTypeObstacle(element, accumulator))
    return obstacle;
  // wgmma C3
  bool isInteger = element.isInteger();
  int64_t columns = isInteger ? 16 : 8, depth = isInteger ? 32 : 16;
  if (m % kWgmmaRows != 0 || n % columns != 0 || k % depth != 0)
    return llvm::formatv("expected M, N and K to be multiples of {0}, {1} and "
                         "{2}, got {3}, {4} and {5}",
                         kWgmmaRows, columns, depth, m, n, k);
  return std::nullopt;
}

template <typename ProductOp>
static LogicalResult verifyTensorCoreProduct(ProductOp op) {
  if (failed(verifyProduct(op)))
    return failure();
  auto [lhs, rhs] = op.getFactors();
  Type element = lhs.type.getElementType(), sum = op.getType().getElementType();
  if (std::optional<std::string> obstacle =
          isa<MmaOp>(op) ? findMmaObstacle(lhs.getDepth(), element, sum)
                         : findWgmmaObstacle(lhs.getBreadth(), rhs.getBreadth(),
                                             lhs.getDepth(), element, sum))
    return op.emitOpError(*obstacle);
  // mma C4, wgmma C4
  if (element.isInteger() && (lhs.depthAxis != 1 || rhs.depthAxis != 1))
    return op.emitOpError("expected only rhs to be transposed, for i8");
  return success();
}

LogicalResult MmaOp::verify() { return verifyTensorCoreProduct(*this); }

LogicalResult WgmmaOp::verify() { return verifyTensorCoreProduct(*this); }

LogicalResult WgmmaWaitOp::verify() {
  // wgmma_wait C1
  Type element = getType().getElementType();
  if (!element.isF32() && !element.isInteger(32))
    return emitOpError("expected an accumulator of f32 or i32, got ")
           << element;
  return success();
}
