//===- NestDialect.cpp - The nest dialect and its type --------------------===//

#include "tile/Dialect/Nest/IR/Nest.h"

#include "mlir/IR/Builders.h"
#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::nest;

#include "tile/Dialect/Nest/IR/NestDialect.cpp.inc"
#include "tile/Dialect/Nest/IR/NestEnums.cpp.inc"

#define GET_TYPEDEF_CLASSES
#include "tile/Dialect/Nest/IR/NestTypes.cpp.inc"

#define GET_OP_CLASSES
#include "tile/Dialect/Nest/IR/NestOps.cpp.inc"

void NestDialect::initialize() {
  addTypes<PartsType>();
  addOperations<
#define GET_OP_LIST
#include "tile/Dialect/Nest/IR/NestOps.cpp.inc"
      >();
}

LogicalResult PartsType::verify(function_ref<InFlightDiagnostic()> emitError,
                                ViewType view) {
  if (view.getRank() == 0 || getOpenType(view) != view)
    return emitError()
           << "expected a view of rank 1 or more with no static extent, got "
           << view;
  return success();
}

Type nest::getOpenType(Type view) {
  auto known = dyn_cast<ViewType>(view);
  if (!known)
    return view;
  return ViewType::get(
      view.getContext(),
      SmallVector<int64_t>(known.getRank(), ShapedType::kDynamic),
      known.getElementType());
}

Type nest::getPartsType(Type view) {
  auto open = dyn_cast<ViewType>(getOpenType(view));
  return open && open.getRank() > 0 ? PartsType::get(open) : view;
}

ViewType nest::getCountsType(MLIRContext *context) {
  return ViewType::get(context, {ShapedType::kDynamic},
                       IntegerType::get(context, 64));
}

Type nest::getListElementType(Type list) {
  auto view = dyn_cast<ViewType>(list);
  return view ? view.getElementType() : getElementTypeOrSelf(list);
}

bool nest::isList(Type type) {
  if (auto view = dyn_cast<ViewType>(type))
    return view.getRank() == 1;
  return hasTileShape(type) && getTileShape(type).size() == 1 &&
         isNumberType(getElementTypeOrSelf(type));
}

bool nest::isInProgram(Operation *op) {
  return op->getParentOfType<ProgramOp>() != nullptr;
}
