//===- Compiler.h - Compile tile programs -------------------------*- C -*-===//
//
// Any function may be called from any thread. None prints or exits.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_C_COMPILER_H
#define TILE_C_COMPILER_H

#include "tile/Runtime/Status.h"

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/// The bytes that a compilation gives.
typedef struct TileArtifact TileArtifact;

/// A program as MLIR text, which need not end in a NUL.
typedef struct TileSource {
  /// The file name that messages give it; may be null.
  const char *name;
  const char *text;
  size_t size;
} TileSource;

typedef enum TileSeverity {
  TILE_SEVERITY_ERROR,
  TILE_SEVERITY_WARNING,
  TILE_SEVERITY_REMARK,
} TileSeverity;

/// Valid until the handler returns.
typedef struct TileMessage {
  TileSeverity severity;
  const char *text;
  /// Null, with a line and column of 0, if the message has no place.
  const char *file;
  unsigned line, column;
} TileMessage;

typedef void (*TileMessageHandler)(const TileMessage *message, void *userData);

/// Compiles the kernels of all `sources` into one artifact.
///
/// `options` is null, or a list that ends with null, of "target=...",
/// "emit=...", "cpu=...", "triple=...", "name=..." and "omp-runtime=...". They
/// mean what the flags of tile-translate do, and the target is "cpu" by
/// default.
///
/// On failure `*artifact` is null, and `handler`, unless it is null too, has
/// been told why.
TileStatus tileCompile(const TileSource *sources, size_t numSources,
                       const char *const *options, TileMessageHandler handler,
                       void *userData, TileArtifact **artifact);

/// A NUL, which the size does not count, follows the bytes.
const char *tileArtifactGetData(const TileArtifact *artifact);
size_t tileArtifactGetSize(const TileArtifact *artifact);

/// A `TileSymbolLookup` into a `TileArtifact` that is an object for this
/// machine. The first call links it in memory, where it stays as long as the
/// artifact does.
void *tileArtifactLookup(const char *name, void *artifact);

/// Does nothing if `artifact` is null.
void tileArtifactDestroy(TileArtifact *artifact);

#ifdef __cplusplus
} // extern "C"
#endif

#endif // TILE_C_COMPILER_H
