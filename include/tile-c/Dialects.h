//===- Dialects.h - The compiler, for users of MLIR's C API -------*- C -*-===//

#ifndef TILE_C_DIALECTS_H
#define TILE_C_DIALECTS_H

#include "tile-c/Compiler.h"

#include "mlir-c/IR.h"

#ifdef __cplusplus
extern "C" {
#endif

MLIR_DECLARE_CAPI_DIALECT_REGISTRATION(Tile, tile);

/// As `tileCompile`. `module` is left as it was.
TileStatus tileCompileModule(MlirModule module, const char *const *options,
                             TileMessageHandler handler, void *userData,
                             TileArtifact **artifact);

#ifdef __cplusplus
} // extern "C"
#endif

#endif // TILE_C_DIALECTS_H
