//===- TileTypes.cpp - Types of the tile dialect --------------------------===//

#include "tile/Dialect/Tile/IR/Tile.h"

#include "mlir/IR/Builders.h"
#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::tile;

#define GET_TYPEDEF_CLASSES
#include "tile/Dialect/Tile/IR/TileTypes.cpp.inc"

void TileDialect::registerTypes() {
  addTypes<
#define GET_TYPEDEF_LIST
#include "tile/Dialect/Tile/IR/TileTypes.cpp.inc"
      >();
}

bool tile::isNumberType(Type type) {
  if (auto integer = dyn_cast<IntegerType>(type))
    return integer.isSignless() &&
           llvm::is_contained({1u, 8u, 16u, 32u, 64u}, integer.getWidth());
  return isStorageFloat(type) ||
         isa<IndexType, Float16Type, BFloat16Type, Float32Type, Float64Type>(
             type);
}

bool tile::isStorageFloat(Type type) {
  return isa<FloatTF32Type, Float8E4M3FNType, Float8E5M2Type>(type);
}

bool tile::hasTileShape(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  if (!tensor || tensor.getRank() == 0)
    return false;
  int64_t elements = 1;
  return llvm::all_of(tensor.getShape(), [&](int64_t extent) {
    return extent > 0 && !llvm::MulOverflow(elements, extent, elements);
  });
}

ArrayRef<int64_t> tile::getTileShape(Type type) {
  if (auto tensor = dyn_cast<RankedTensorType>(type))
    return tensor.getShape();
  return {};
}

Type tile::getTileOrScalarType(ArrayRef<int64_t> shape, Type element) {
  return shape.empty() ? element : RankedTensorType::get(shape, element);
}

Type tile::withElementType(Type type, Type element) {
  if (auto tensor = dyn_cast<RankedTensorType>(type))
    return tensor.clone(element);
  return element;
}

Type tile::getMaskType(Type type) {
  return withElementType(type, IntegerType::get(type.getContext(), 1));
}

Type tile::getPointeeType(Type pointers) {
  // The parser asks before the verifier has seen the type.
  auto pointer = dyn_cast<PointerType>(getElementTypeOrSelf(pointers));
  return pointer ? withElementType(pointers, pointer.getElementType())
                 : pointers;
}

int64_t tile::getStorageBytes(Type element) {
  if (!element.isIntOrFloat())
    return 8;
  return llvm::bit_ceil(llvm::divideCeil(element.getIntOrFloatBitWidth(), 8));
}

bool tile::refersToMemory(Type type) {
  return isa<PointerType, ViewType>(getElementTypeOrSelf(type));
}

static LogicalResult
verifyStoredType(function_ref<InFlightDiagnostic()> emitError, Type type) {
  if (isNumberType(type))
    return success();
  return emitError() << "expected elements of i1, i8, i16, i32, i64, index, "
                        "f16, bf16, f32, f64, tf32, f8E4M3FN or f8E5M2, got "
                     << type;
}

LogicalResult PointerType::verify(function_ref<InFlightDiagnostic()> emitError,
                                  Type elementType) {
  return verifyStoredType(emitError, elementType);
}

LogicalResult ViewType::verify(function_ref<InFlightDiagnostic()> emitError,
                               ArrayRef<int64_t> shape, Type elementType) {
  for (int64_t extent : shape)
    if (extent < 0 && ShapedType::isStatic(extent))
      return emitError() << "expected no negative extent, got " << extent;
  return verifyStoredType(emitError, elementType);
}

Type ViewType::parse(AsmParser &parser) {
  SMLoc loc = parser.getCurrentLocation();
  SmallVector<int64_t> shape;
  Type elementType;
  if (parser.parseLess() || parser.parseDimensionList(shape) ||
      parser.parseType(elementType) || parser.parseGreater())
    return {};
  return parser.getChecked<ViewType>(loc, parser.getContext(), shape,
                                     elementType);
}

void ViewType::print(AsmPrinter &printer) const {
  printer << '<';
  printer.printDimensionList(getShape());
  printer << (getRank() ? "x" : "") << getElementType() << '>';
}
