//===- Passes.h - From linalg to tile kernels -------------------*- C++ -*-===//

#ifndef TILE_CONVERSION_LINALGTOTILE_PASSES_H
#define TILE_CONVERSION_LINALGTOTILE_PASSES_H

#include "mlir/Pass/Pass.h"

namespace mlir::tile {

/// Adds the dialects that the pass reads, and their tiling.
void registerLinalgDialects(DialectRegistry &registry);

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "tile/Conversion/LinalgToTile/Passes.h.inc"

} // namespace mlir::tile

#endif // TILE_CONVERSION_LINALGTOTILE_PASSES_H
