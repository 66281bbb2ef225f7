//===- Backends.h - What each target gives the compiler ---------*- C++ -*-===//

#ifndef TILE_LIB_COMPILER_BACKENDS_H
#define TILE_LIB_COMPILER_BACKENDS_H

#include "tile/Compiler/Compiler.h"

#include "mlir/IR/Verifier.h"
#include "mlir/Pass/PassManager.h"

namespace mlir::tile {

void registerCpuDialects(DialectRegistry &registry);
void registerCpuPasses();
/// Lowers `module` in place and returns the artifact.
FailureOr<std::string> compileForCpu(ModuleOp module,
                                     const CompileOptions &options);

void registerGpuDialects(DialectRegistry &registry);
void registerGpuPasses();
/// Lowers `module` in place and returns the artifact.
FailureOr<std::string> compileForGpu(ModuleOp module,
                                     const CompileOptions &options);

/// The artifact for a `module` that has been lowered to one `gpu.module`.
FailureOr<std::string> exportForGpu(ModuleOp module,
                                    const CompileOptions &options);

void registerRecursionPasses();
/// Whether a function of `module` is marked `fork.entry`.
bool isRecursiveProgram(ModuleOp module);
/// Lowers `module` in place and returns the artifact, for any target.
FailureOr<std::string> compileRecursion(ModuleOp module,
                                        const CompileOptions &options);

/// Lowers `module` in place and returns a bundle, or its header.
FailureOr<std::string> compileBundle(ModuleOp module,
                                     const CompileOptions &options);

/// For passes on lowered code, which is so long that verifying it after each
/// would take a fifth of the time.
inline LogicalResult runVerifyingOnce(PassManager &pm, ModuleOp module) {
  pm.enableVerifier(false);
  return success(succeeded(pm.run(module)) && succeeded(verify(module)));
}

} // namespace mlir::tile

#endif // TILE_LIB_COMPILER_BACKENDS_H
