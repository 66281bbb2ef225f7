//===- Passes.h - Lowering recursive programs -------------------*- C++ -*-===//

#ifndef TILE_CONVERSION_FORKTOLLVM_PASSES_H
#define TILE_CONVERSION_FORKTOLLVM_PASSES_H

#include "mlir/Pass/Pass.h"

namespace mlir::tile::fork {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "tile/Conversion/ForkToLLVM/Passes.h.inc"

/// What follows the public function's name in the symbol that runs it.
constexpr StringLiteral kCallSuffix = "_call";

} // namespace mlir::tile::fork

#endif // TILE_CONVERSION_FORKTOLLVM_PASSES_H
