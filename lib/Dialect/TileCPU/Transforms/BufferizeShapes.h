//===- BufferizeShapes.h - Rearrangements that take memory ------*- C++ -*-===//

#ifndef TILE_LIB_DIALECT_TILECPU_TRANSFORMS_BUFFERIZESHAPES_H
#define TILE_LIB_DIALECT_TILECPU_TRANSFORMS_BUFFERIZESHAPES_H

#include "tile/Dialect/Tile/IR/Tile.h"

namespace mlir::tile::cpu {

/// Replaces concatenations, tables, and reshapes that do more than add or drop
/// unit axes, by reads of memory.
void bufferizeShapes(KernelOp kernel);

} // namespace mlir::tile::cpu

#endif // TILE_LIB_DIALECT_TILECPU_TRANSFORMS_BUFFERIZESHAPES_H
