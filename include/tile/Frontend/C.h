//===- C.h - From C with OpenMP to MLIR -------------------------*- C++ -*-===//

#ifndef TILE_FRONTEND_C_H
#define TILE_FRONTEND_C_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"

namespace mlir::tile::c {

/// Compiles a file to `llvm` and `omp` operations, with `flags` for Clang's
/// driver. Null once an error is printed.
OwningOpRef<ModuleOp> importFile(StringRef path, ArrayRef<std::string> flags,
                                 MLIRContext *context);

} // namespace mlir::tile::c

#endif // TILE_FRONTEND_C_H
