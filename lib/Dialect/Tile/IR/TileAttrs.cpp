//===- TileAttrs.cpp - Attributes of the tile dialect ---------------------===//

#include "tile/Dialect/Tile/IR/Tile.h"

#include "mlir/IR/Builders.h"
#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::tile;

#define GET_ATTRDEF_CLASSES
#include "tile/Dialect/Tile/IR/TileAttrs.cpp.inc"

void TileDialect::registerAttributes() {
  addAttributes<
#define GET_ATTRDEF_LIST
#include "tile/Dialect/Tile/IR/TileAttrs.cpp.inc"
      >();
}

LogicalResult FactsAttr::verify(function_ref<InFlightDiagnostic()> emitError,
                                int64_t align,
                                std::optional<int64_t> unitStride,
                                int64_t strideAlign, int64_t extentAlign,
                                bool bounded, bool noalias, bool narrow) {
  for (int64_t bytes : {align, strideAlign, extentAlign})
    if (bytes < 1 || bytes > 4096 || !llvm::isPowerOf2_64(bytes))
      return emitError()
             << "expected an alignment that is a power of two up to 4096, got "
             << bytes;
  if (extentAlign != 1 && !unitStride)
    return emitError() << "expected unit_stride beside extent_align";
  return success();
}

LogicalResult
FactsAttr::verifyFor(Type type,
                     function_ref<InFlightDiagnostic()> emitError) const {
  if (isa<PointerType>(type)) {
    if (getUnitStride() || getStrideAlign() != 1 || getBounded() || getNarrow())
      return emitError() << "expected only align and noalias on a pointer";
    return success();
  }
  auto view = dyn_cast<ViewType>(type);
  if (!view)
    return emitError() << "expected facts only on a view or pointer, got "
                       << type;
  std::optional<int64_t> axis = getUnitStride();
  if (axis && (*axis < 0 || *axis >= view.getRank()))
    return emitError() << "expected unit_stride to be an axis of " << type
                       << ", got " << *axis;
  return success();
}

LogicalResult
ParameterAttr::verify(function_ref<InFlightDiagnostic()> emitError,
                      StringAttr name, Type type, bool written,
                      FactsAttr facts) {
  if (!isNumberType(type) && !isa<PointerType, ViewType>(type))
    return emitError() << "expected a number, pointer or view, got " << type;
  return facts ? facts.verifyFor(type, emitError) : success();
}
