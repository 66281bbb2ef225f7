//===- Export.h - Objects and headers for a CPU -----------------*- C++ -*-===//

#ifndef TILE_TARGET_CPU_EXPORT_H
#define TILE_TARGET_CPU_EXPORT_H

#include "tile/Runtime/LaunchDescription.h"
#include "tile/Target/CPU/Processor.h"

#include "mlir/IR/BuiltinOps.h"

namespace mlir::tile::cpu {

enum class CodeForm { LLVM, Assembly, Object };

/// Optimises a module of `llvm` and `omp` operations, and returns its code.
FailureOr<std::string> exportCode(ModuleOp module, const Processor &processor,
                                  CodeForm form);

/// As `exportCode`, for code that is not yet vectorised: it goes through LLVM's
/// whole pipeline, at a `level` from 0 to 3.
FailureOr<std::string> exportProgram(ModuleOp module,
                                     llvm::TargetMachine &machine,
                                     unsigned level, CodeForm form);

/// A C header with a typed function for each kernel, which calls the first
/// variant that accepts its arguments.
std::string exportHeader(const runtime::LaunchDescription &description,
                         ArrayRef<std::string> linkerFlags = {});

struct BundleImage {
  /// "cpu:NAME", or a GPU architecture.
  std::string target;
  /// LLVM IR from `exportCode`, or PTX.
  std::string code;
};

/// An object for the architecture of `processor` that holds a
/// `runtime::Bundle` of `images`, of which there must be one.
FailureOr<std::string> exportBundle(StringRef name,
                                    ArrayRef<BundleImage> images,
                                    const Processor &processor,
                                    Location location);

/// A C header that loads the bundle `name`, with a typed function for each
/// kernel.
std::string exportBundleHeader(StringRef name,
                               const runtime::LaunchDescription &description);

} // namespace mlir::tile::cpu

#endif // TILE_TARGET_CPU_EXPORT_H
