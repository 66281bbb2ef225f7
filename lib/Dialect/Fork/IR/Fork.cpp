//===- Fork.cpp - The fork dialect ----------------------------------------===//

#include "tile/Dialect/Fork/IR/Fork.h"
#include "tile/Tasks/Heap.h"

#include "mlir/IR/Builders.h"
#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/FormatVariadic.h"

#include <bit>

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::fork;

#include "tile/Dialect/Fork/IR/ForkDialect.cpp.inc"

#define GET_TYPEDEF_CLASSES
#include "tile/Dialect/Fork/IR/ForkTypes.cpp.inc"

#define GET_OP_CLASSES
#include "tile/Dialect/Fork/IR/ForkOps.cpp.inc"

void ForkDialect::initialize() {
  addTypes<RefType>();
  addOperations<
#define GET_OP_LIST
#include "tile/Dialect/Fork/IR/ForkOps.cpp.inc"
      >();
}

bool tile::fork::isWordType(Type type) {
  return type.isSignlessInteger(1) || type.isSignlessInteger(64) ||
         isa<Float64Type, RefType>(type);
}

static SmallVector<Type> getFieldTypes(ConstructorOp constructor) {
  return llvm::to_vector(constructor.getFields().getAsValueRange<TypeAttr>());
}

LogicalResult ConstructorOp::verify() {
  // constructor C1
  SmallVector<Type> types = getFieldTypes(*this);
  if (types.size() > UINT8_MAX || !llvm::all_of(types, isWordType) ||
      !std::ranges::is_partitioned(types, llvm::IsaPred<RefType>))
    return emitOpError("expected at most 255 fields of i1, i64, f64 or "
                       "references, with the references first");
  return success();
}

template <typename Op>
static LogicalResult verifyFields(Op op, SymbolTableCollection &symbols,
                                  std::optional<TypeRange> given) {
  auto constructor = symbols.lookupNearestSymbolFrom<ConstructorOp>(
      op, op.getConstructorAttr());
  if (!constructor)
    return op.emitOpError("expected the name of a constructor, got ")
           << op.getConstructorAttr();
  if (given && !llvm::equal(getFieldTypes(constructor), *given))
    return op.emitOpError("expected the fields ")
           << constructor.getFields() << ", got [" << *given << "]";
  return success();
}

LogicalResult MakeOp::verifySymbolUses(SymbolTableCollection &symbols) {
  return verifyFields(*this, symbols, TypeRange(getFields()));
}

LogicalResult IsOp::verifySymbolUses(SymbolTableCollection &symbols) {
  return verifyFields(*this, symbols, std::nullopt);
}

LogicalResult OpenOp::verifySymbolUses(SymbolTableCollection &symbols) {
  return verifyFields(*this, symbols, TypeRange(getFields()));
}

DenseMap<StringAttr, uint64_t> tile::fork::getHeaders(ModuleOp module) {
  DenseMap<StringAttr, uint64_t> headers;
  for (ConstructorOp constructor : module.getOps<ConstructorOp>()) {
    SmallVector<Type> types = getFieldTypes(constructor);
    TileNode header = {
        0, static_cast<uint16_t>(headers.size()),
        static_cast<uint8_t>(types.size()),
        static_cast<uint8_t>(llvm::count_if(types, llvm::IsaPred<RefType>))};
    headers[constructor.getSymNameAttr()] = std::bit_cast<uint64_t>(header);
  }
  return headers;
}

std::string tile::fork::getReport(Location location, StringRef kind,
                                  StringRef message) {
  auto place = location->findInstanceOf<FileLineColLoc>();
  return llvm::formatv("{0}\37{1}\37{2}\37{3}", kind, message,
                       place ? place.getFilename().getValue() : "",
                       place ? place.getLine() : 0);
}

std::string tile::fork::reportFullHeap(Location location) {
  return getReport(location, "MemoryError",
                   "the heap is full; raise heap_bytes");
}

std::string tile::fork::reportFullStack(Location location) {
  return getReport(location, "RecursionError",
                   "the stack is full; raise stack_bytes");
}
