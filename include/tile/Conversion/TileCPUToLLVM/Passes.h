//===- Passes.h - From vector loops to a CPU's LLVM IR ----------*- C++ -*-===//

#ifndef TILE_CONVERSION_TILECPUTOLLVM_PASSES_H
#define TILE_CONVERSION_TILECPUTOLLVM_PASSES_H

#include "tile/Runtime/LaunchDescription.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace mlir::tile::cpu {

/// The function that says whether the processor can run the module's code.
inline constexpr StringLiteral kProcessorCheck = "processor.check";

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "tile/Conversion/TileCPUToLLVM/Passes.h.inc"

/// Describes the entry points that the functions with a `tile.interface` get.
/// Variant `n` of kernel `name` is exported as `tilecv<n>_<name>`.
runtime::LaunchDescription describeEntryPoints(ModuleOp module);

} // namespace mlir::tile::cpu

#endif // TILE_CONVERSION_TILECPUTOLLVM_PASSES_H
