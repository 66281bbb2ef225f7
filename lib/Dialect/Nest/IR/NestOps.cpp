//===- NestOps.cpp - Syntax and constraints of nest operations ------------===//

#include "tile/Dialect/Nest/IR/Nest.h"

#include "mlir/IR/Builders.h"
#include "mlir/Interfaces/FunctionImplementation.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::nest;

ParseResult ProgramOp::parse(OpAsmParser &parser, OperationState &result) {
  return function_interface_impl::parseFunctionOp(
      parser, result, /*allowVariadic=*/false,
      getFunctionTypeAttrName(result.name),
      [](Builder &builder, ArrayRef<Type> inputs, ArrayRef<Type> outputs, auto,
         auto &) { return builder.getFunctionType(inputs, outputs); },
      getArgAttrsAttrName(result.name), getResAttrsAttrName(result.name));
}

void ProgramOp::print(OpAsmPrinter &printer) {
  function_interface_impl::printFunctionOp(
      printer, *this, /*isVariadic=*/false, getFunctionTypeAttrName(),
      getArgAttrsAttrName(), getResAttrsAttrName());
}

static nest::YieldOp getYield(Region &region) {
  return region.front().empty()
             ? nullptr
             : dyn_cast<nest::YieldOp>(region.front().back());
}

LogicalResult ProgramOp::verify() {
  // program C1
  for (auto [index, type] : llvm::enumerate(getArgumentTypes()))
    if (!isNumberType(type) && !isa<ViewType>(type))
      return emitOpError("expected argument ")
             << index << " to be a number or view, got " << type;
  // program C2
  nest::YieldOp end = getYield(getBody());
  if (getNumResults() != 0 || !end || end.getNumOperands() != 0)
    return emitOpError(
        "expected no results, and a 'nest.yield' of nothing at the end");
  return success();
}

LogicalResult EmptyOp::verify() {
  // empty C1
  if (std::ssize(getExtents()) != getType().getRank() ||
      getOpenType(getType()) != getType())
    return emitOpError("expected a view of ")
           << getExtents().size() << " dynamic extents, got " << getType();
  return success();
}

static LogicalResult verifyAlike(Operation *op, Type first, Type second) {
  if (getOpenType(first) == getOpenType(second))
    return success();
  return op->emitOpError("expected views of one rank and element type, got ")
         << first << " and " << second;
}

LogicalResult CopyOp::verify() {
  // copy C1
  return verifyAlike(*this, getSource().getType(), getTarget().getType());
}

LogicalResult LaunchOp::verifySymbolUses(SymbolTableCollection &symbols) {
  // launch C1
  auto callee =
      symbols.lookupNearestSymbolFrom<KernelOp>(*this, getKernelAttr());
  if (!callee)
    return emitOpError("expected the name of a kernel, got ")
           << getKernelAttr();
  if (callee.getArgumentTypes() == getArguments().getTypes())
    return success();
  return emitOpError("expected the kernel's arguments (")
         << callee.getArgumentTypes() << "), got (" << getArguments().getTypes()
         << ")";
}

LogicalResult PardoOp::verifyRegions() {
  // pardo C1
  auto expected =
      llvm::map_to_vector(getParts().getTypes(), [](Type parts) -> Type {
        return cast<PartsType>(parts).getView();
      });
  if (!llvm::equal(expected, getBody()->getArgumentTypes()))
    return emitOpError("expected the body to take (")
           << expected << "), got (" << getBody()->getArgumentTypes() << ")";
  // pardo C2
  nest::YieldOp end = getYield(getRegion());
  if (!end)
    return emitOpError("expected the body to end in 'nest.yield'");
  expected = llvm::map_to_vector(end.getOperandTypes(), getPartsType);
  if (!llvm::equal(expected, getResultTypes()))
    return emitOpError("expected the results (")
           << expected << "), got (" << getResultTypes() << ")";
  // pardo C3
  SetVector<Value> captured;
  getUsedValuesDefinedAbove(getRegion(), captured);
  for (Value value : captured)
    if (isa<PartsType, PointerType>(getElementTypeOrSelf(value)))
      return emitOpError("cannot use ")
             << value.getType() << " from outside its body";
  return success();
}

LogicalResult nest::GatherOp::verify() {
  // gather C1
  return getTarget() ? verifyAlike(*this, getType(), getTarget().getType())
                     : success();
}

LogicalResult ExchangeOp::verify() {
  // exchange C1
  Type count = getListElementType(getCounts().getType());
  if (!count.isIntOrIndex())
    return emitOpError("expected the counts to be integers, got ") << count;
  return success();
}

LogicalResult AggregateOp::verify() {
  // aggregate C1
  Type element = getType().getElementType();
  bool isUnsigned =
      getKind() == Aggregation::UMin || getKind() == Aggregation::UMax;
  if (getKind() != Aggregation::Concat &&
      (element.isInteger(1) || isStorageFloat(element) ||
       (isUnsigned && !element.isIntOrIndex())))
    return emitOpError("cannot take the ")
           << stringifyEnum(getKind()) << " of " << element;
  return success();
}
