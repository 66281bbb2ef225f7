//===- Passes.h - From tiles to vector loops on a CPU -----------*- C++ -*-===//

#ifndef TILE_DIALECT_TILECPU_TRANSFORMS_PASSES_H
#define TILE_DIALECT_TILECPU_TRANSFORMS_PASSES_H

#include "mlir/Pass/Pass.h"

namespace mlir::tile::cpu {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "tile/Dialect/TileCPU/Transforms/Passes.h.inc"

} // namespace mlir::tile::cpu

#endif // TILE_DIALECT_TILECPU_TRANSFORMS_PASSES_H
