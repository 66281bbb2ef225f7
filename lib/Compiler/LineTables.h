//===- LineTables.h - Source lines for debuggers and profilers --*- C++ -*-===//

#ifndef TILE_LIB_COMPILER_LINETABLES_H
#define TILE_LIB_COMPILER_LINETABLES_H

#include "mlir/Dialect/LLVMIR/LLVMAttrs.h"
#include "mlir/IR/BuiltinOps.h"

namespace mlir::tile {

/// Turns the locations in a module of `llvm` functions into debug information.
LogicalResult addLineTables(ModuleOp module, LLVM::DIEmissionKind kind);

} // namespace mlir::tile

#endif // TILE_LIB_COMPILER_LINETABLES_H
