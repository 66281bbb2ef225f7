//===- Fork.h - The fork dialect --------------------------------*- C++ -*-===//

#ifndef TILE_DIALECT_FORK_IR_FORK_H
#define TILE_DIALECT_FORK_IR_FORK_H

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/Dialect.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/IR/SymbolTable.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

#include "tile/Dialect/Fork/IR/ForkDialect.h.inc"

#define GET_TYPEDEF_CLASSES
#include "tile/Dialect/Fork/IR/ForkTypes.h.inc"

namespace mlir::tile::fork {
class JoinOp;
} // namespace mlir::tile::fork

#define GET_OP_CLASSES
#include "tile/Dialect/Fork/IR/ForkOps.h.inc"

namespace mlir::tile::fork {

/// Marks the public function of a recursive program.
constexpr StringLiteral kEntryAttrName = "fork.entry";
/// Marks a parameter whose reference stays the caller's.
constexpr StringLiteral kBorrowedAttrName = "fork.borrowed";

inline bool isReference(Value value) { return isa<RefType>(value.getType()); }

/// Whether a field, an argument or a result may be of `type`.
bool isWordType(Type type);

/// The header of each constructor's nodes, with a count of 0.
DenseMap<StringAttr, uint64_t> getHeaders(ModuleOp module);

/// As "kind: message (file:line)".
std::string getReport(Location location, StringRef kind, StringRef message);

/// The reports of failures that no `fork.fail` stands for.
std::string reportFullHeap(Location location);
std::string reportFullStack(Location location);

} // namespace mlir::tile::fork

#endif // TILE_DIALECT_FORK_IR_FORK_H
