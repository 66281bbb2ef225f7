//===- Fork.cpp - The fork dialect ----------------------------------------===//

#include "tile/Dialect/Fork/IR/Fork.h"
#include "tile/Tasks/Heap.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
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
  addTypes<CellType, FutureType, RefType>();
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

LogicalResult RemakeOp::verifySymbolUses(SymbolTableCollection &symbols) {
  return verifyFields(*this, symbols, TypeRange(getFields()));
}

LogicalResult VacateOp::verifySymbolUses(SymbolTableCollection &symbols) {
  return verifyFields(*this, symbols, std::nullopt);
}

LogicalResult FreeOp::verifySymbolUses(SymbolTableCollection &symbols) {
  return verifyFields(*this, symbols, std::nullopt);
}

JoinOp SpawnOp::getJoin() { return cast<JoinOp>(*getFuture().user_begin()); }

LogicalResult SpawnOp::verifySymbolUses(SymbolTableCollection &symbols) {
  // spawn C1
  auto callee =
      symbols.lookupNearestSymbolFrom<func::FuncOp>(*this, getCalleeAttr());
  auto given = FunctionType::get(getContext(), getArguments().getTypes(),
                                 getJoin().getResultTypes());
  if (!callee || callee.getFunctionType() != given)
    return emitOpError("expected the name of a function of type ") << given;
  return success();
}

LogicalResult SpawnOp::verify() {
  // spawn C2
  if (!getFuture().hasOneUse() || !isa<JoinOp>(*getFuture().user_begin()))
    return emitOpError("expected its future to be used by one join");
  SmallPtrSet<Operation *, 4> spawned;
  SmallPtrSet<Block *, 8> reached;
  SmallVector<Operation *> pending = {(*this)->getNextNode()};
  while (!pending.empty()) {
    Operation *op = pending.pop_back_val();
    if (op == getJoin() || isa_and_present<FailOp>(op))
      continue;
    if (!op || op == *this ||
        (op->hasTrait<OpTrait::IsTerminator>() && !op->getNumSuccessors()))
      return emitOpError("expected each path to reach its join");
    // spawn C3. A spawn comes before its join on every path.
    if (isa<SpawnOp>(op))
      spawned.insert(op);
    if (isa<JoinOp>(op) && op->getNumOperands() &&
        !spawned.contains(op->getOperand(0).getDefiningOp()))
      return emitOpError("expected to be joined before any earlier spawn");
    if (!op->getNumSuccessors())
      pending.push_back(op->getNextNode());
    for (Block *next : op->getSuccessors())
      if (reached.insert(next).second)
        pending.push_back(next->empty() ? nullptr : &next->front());
  }
  return success();
}

LogicalResult JoinOp::verify() {
  // join C1
  if (!getFuture().getDefiningOp<SpawnOp>())
    return emitOpError("expected the future of a spawn");
  return success();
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
  std::string report = (kind + ": " + message).str();
  if (place)
    report += llvm::formatv("{0}({1}:{2})", message.empty() ? "" : " ",
                            place.getFilename().getValue(), place.getLine());
  // It is kept as a C string.
  llvm::replace(report, '\0', ' ');
  return report;
}

std::string tile::fork::reportFullHeap(Location location) {
  return getReport(location, "MemoryError",
                   "the heap is full; raise heap_bytes");
}

std::string tile::fork::reportFullStack(Location location) {
  return getReport(location, "RecursionError",
                   "the stack is full; raise stack_bytes");
}
