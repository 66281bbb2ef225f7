//===- Compiler.h - From a tile module to an artifact -----------*- C++ -*-===//

#ifndef TILE_COMPILER_COMPILER_H
#define TILE_COMPILER_COMPILER_H

#include "tile/Compiler/Compile.h"

#include "mlir/IR/BuiltinOps.h"

namespace mlir::tile {

/// As the `compile` that takes text. The work is done on a copy of `module` in
/// a context of its own, so the caller's needs no dialect that `module` does
/// not use. Threads may share a module if its context allows threading.
std::optional<std::string> compile(ModuleOp module,
                                   const CompileOptions &options,
                                   const MessageHandler &handler);

/// Compiles a verified `module`, which is left as it was, in its own context.
/// That must have what `registerDialects` adds, and gets the diagnostics.
FailureOr<std::string> compile(ModuleOp module, const CompileOptions &options);

Message toMessage(const Diagnostic &diagnostic);

} // namespace mlir::tile

#endif // TILE_COMPILER_COMPILER_H
