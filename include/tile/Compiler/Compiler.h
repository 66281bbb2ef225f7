//===- Compiler.h - From a tile module to an artifact -----------*- C++ -*-===//

#ifndef TILE_COMPILER_COMPILER_H
#define TILE_COMPILER_COMPILER_H

#include "mlir/IR/BuiltinOps.h"

#include <string>

namespace mlir::tile {

enum class OutputKind { Ptx, Cubin, Object, Assembly, LLVM, Header };

struct CompileOptions {
  /// "cpu", or a GPU architecture such as "sm_90a".
  std::string target = "cpu";
  /// For the CPU target: one of LLVM's processor names, or "native".
  std::string cpu = "native";
  /// For the CPU target; the host's if empty.
  std::string triple;
  OutputKind output = OutputKind::Object;
  /// Whether to add a variant for dense arguments beside each kernel. A
  /// launcher that has stated the real arguments' facts has no use for one.
  bool variants = true;
};

/// Compiles `module`, which is left as it was, and returns the bytes of the
/// artifact. Errors and remarks go to the context's diagnostic handler.
FailureOr<std::string> compile(ModuleOp module, const CompileOptions &options);

} // namespace mlir::tile

#endif // TILE_COMPILER_COMPILER_H
