//===- Passes.h - From tilegpu to one thread's program ----------*- C++ -*-===//

#ifndef TILE_CONVERSION_TILEGPUTONVVM_PASSES_H
#define TILE_CONVERSION_TILEGPUTONVVM_PASSES_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace mlir::tile::tilegpu {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "tile/Conversion/TileGPUToNVVM/Passes.h.inc"

} // namespace mlir::tile::tilegpu

#endif // TILE_CONVERSION_TILEGPUTONVVM_PASSES_H
