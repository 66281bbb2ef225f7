//===- Passes.h - From OpenMP to the calls of a runtime ---------*- C++ -*-===//

#ifndef TILE_CONVERSION_OPENMPTORUNTIME_PASSES_H
#define TILE_CONVERSION_OPENMPTORUNTIME_PASSES_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/PassManager.h"

namespace mlir::tile::openmp {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "tile/Conversion/OpenMPToRuntime/Passes.h.inc"

/// Optimises the constructs, and lowers them for `runtime`: a shipped name, a
/// rule file, or empty for libomp. "upstream" leaves them to MLIR's
/// translation.
void buildLoweringPipeline(OpPassManager &pm, StringRef runtime);

/// What a program that was lowered for `runtime` must be linked with.
FailureOr<SmallVector<std::string>> getLinkerFlags(StringRef runtime,
                                                   MLIRContext *context);

} // namespace mlir::tile::openmp

#endif // TILE_CONVERSION_OPENMPTORUNTIME_PASSES_H
