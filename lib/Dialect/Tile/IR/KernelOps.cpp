//===- KernelOps.cpp - Kernels and their grid -----------------------------===//

#include "tile/Dialect/Tile/IR/Tile.h"

#include "mlir/IR/Builders.h"
#include "mlir/Interfaces/FunctionImplementation.h"

using namespace mlir;
using namespace mlir::tile;

//===----------------------------------------------------------------------===//
// KernelOp
//===----------------------------------------------------------------------===//

void KernelOp::build(OpBuilder &builder, OperationState &state, StringRef name,
                     TypeRange argumentTypes) {
  buildWithEntryBlock(builder, state, name,
                      builder.getFunctionType(argumentTypes, {}), {},
                      argumentTypes);
}

ParseResult KernelOp::parse(OpAsmParser &parser, OperationState &result) {
  auto buildType = [](Builder &builder, ArrayRef<Type> arguments,
                      ArrayRef<Type> results,
                      function_interface_impl::VariadicFlag, std::string &) {
    return builder.getFunctionType(arguments, results);
  };
  return function_interface_impl::parseFunctionOp(
      parser, result, /*allowVariadic=*/false,
      getFunctionTypeAttrName(result.name), buildType,
      getArgAttrsAttrName(result.name), getResAttrsAttrName(result.name));
}

void KernelOp::print(OpAsmPrinter &printer) {
  function_interface_impl::printFunctionOp(
      printer, *this, /*isVariadic=*/false, getFunctionTypeAttrName(),
      getArgAttrsAttrName(), getResAttrsAttrName());
}

LogicalResult KernelOp::verify() {
  // kernel C1
  for (auto [index, type] : llvm::enumerate(getArgumentTypes()))
    if (!isNumberType(type) && !isa<PointerType, ViewType>(type))
      return emitOpError("expected argument ")
             << index << " to be a number, pointer or view, got " << type;
  // kernel C2
  if (getNumResults() != 0)
    return emitOpError("expected no results, got ") << getNumResults();
  // kernel C3
  if (front().empty() || !isa<ReturnOp>(front().back()))
    return emitOpError("expected the body to end in 'tile.return'");
  return success();
}

FactsAttr KernelOp::getFacts(unsigned argument) {
  auto facts =
      getArgAttrOfType<FactsAttr>(argument, TileDialect::kFactsAttrName);
  return facts ? facts : FactsAttr::get(getContext());
}

void KernelOp::setFacts(unsigned argument, FactsAttr facts) {
  if (facts == FactsAttr::get(getContext()))
    removeArgAttr(argument, TileDialect::kFactsAttrName);
  else
    setArgAttr(argument, TileDialect::kFactsAttrName, facts);
}

std::string tile::getArgumentName(BlockArgument argument) {
  if (auto named = dyn_cast<NameLoc>(argument.getLoc()))
    return named.getName().str();
  return "arg" + std::to_string(argument.getArgNumber());
}

std::string KernelOp::getArgumentName(unsigned argument) {
  return tile::getArgumentName(getArgument(argument));
}

//===----------------------------------------------------------------------===//
// AssumeOp
//===----------------------------------------------------------------------===//

int64_t AssumeOp::getLowerBound() {
  return getMinAttr() ? getMinAttr().getInt() : INT64_MIN;
}

int64_t AssumeOp::getUpperBound() {
  return getMaxAttr() ? getMaxAttr().getInt() : INT64_MAX;
}

LogicalResult AssumeOp::verify() {
  // assume C1
  auto multiple = static_cast<int64_t>(getMultipleOf());
  if (multiple < 1 || !llvm::isPowerOf2_64(multiple))
    return emitOpError("expected multiple_of to be a power of two, got ")
           << multiple;
  // assume C2
  if (getLowerBound() > getUpperBound())
    return emitOpError("expected min to be at most max, got ")
           << getLowerBound() << " and " << getUpperBound();
  return success();
}

OpFoldResult AssumeOp::fold(FoldAdaptor adaptor) {
  if (adaptor.getValue() || (getMultipleOf() == 1 && !getMin() && !getMax()))
    return getValue();
  int64_t only = getLowerBound();
  if (only != getUpperBound() || !getType().isIntOrIndex())
    return {};
  if (getType().isIndex() ||
      llvm::isIntN(getType().getIntOrFloatBitWidth(), only))
    return IntegerAttr::get(getType(), only);
  return {};
}
