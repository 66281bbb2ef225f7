//===- ResultTile.h - What a generated kernel tells its caller --*- C++ -*-===//

#ifndef TILE_DIALECT_TILE_IR_RESULTTILE_H
#define TILE_DIALECT_TILE_IR_RESULTTILE_H

#include "llvm/ADT/StringRef.h"

namespace mlir::tile {

/// An `array<i64>` on a kernel: the tile of its last argument that each block
/// writes, from which the grid follows. The back ends ignore it.
inline constexpr llvm::StringLiteral kResultTileAttrName = "tile.result_tile";

} // namespace mlir::tile

#endif // TILE_DIALECT_TILE_IR_RESULTTILE_H
