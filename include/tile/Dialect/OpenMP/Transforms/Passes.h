//===- Passes.h - Passes on OpenMP constructs -------------------*- C++ -*-===//

#ifndef TILE_DIALECT_OPENMP_TRANSFORMS_PASSES_H
#define TILE_DIALECT_OPENMP_TRANSFORMS_PASSES_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace mlir::tile::openmp {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "tile/Dialect/OpenMP/Transforms/Passes.h.inc"

} // namespace mlir::tile::openmp

#endif // TILE_DIALECT_OPENMP_TRANSFORMS_PASSES_H
