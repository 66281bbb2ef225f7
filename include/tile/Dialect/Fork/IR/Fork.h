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

#define GET_OP_CLASSES
#include "tile/Dialect/Fork/IR/ForkOps.h.inc"

namespace mlir::tile::fork {

/// Whether a field, an argument or a result may be of `type`.
bool isWordType(Type type);

/// The header of each constructor's nodes, with a count of 0.
DenseMap<StringAttr, uint64_t> getHeaders(ModuleOp module);

/// The kind, the message, the file and the line, with a unit separator between
/// them.
std::string getReport(Location location, StringRef kind, StringRef message);

/// The reports of failures that no `fork.fail` stands for.
std::string reportFullHeap(Location location);
std::string reportFullStack(Location location);

} // namespace mlir::tile::fork

#endif // TILE_DIALECT_FORK_IR_FORK_H
