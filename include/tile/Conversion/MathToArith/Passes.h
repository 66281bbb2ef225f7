//===- Passes.h - Expansion of math into arithmetic -------------*- C++ -*-===//

#ifndef TILE_CONVERSION_MATHTOARITH_PASSES_H
#define TILE_CONVERSION_MATHTOARITH_PASSES_H

#include "mlir/Pass/Pass.h"

namespace mlir::tile {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "tile/Conversion/MathToArith/Passes.h.inc"

} // namespace mlir::tile

#endif // TILE_CONVERSION_MATHTOARITH_PASSES_H
