//===- Hints.h - What a program may ask of the GPU back end -----*- C++ -*-===//

#ifndef TILE_DIALECT_TILEGPU_IR_HINTS_H
#define TILE_DIALECT_TILEGPU_IR_HINTS_H

#include "llvm/ADT/StringRef.h"

namespace mlir::tile::tilegpu {

/// A unit attribute that keeps a `tile.load` or a `tile.store` from using TMA.
inline constexpr llvm::StringLiteral kNoTmaAttrName = "tilegpu.no_tma";

/// A unit attribute of a kernel that is to need nothing of its launcher but its
/// arguments and its grid.
inline constexpr llvm::StringLiteral kStandaloneAttrName = "tilegpu.standalone";

/// A unit attribute of a kernel whose tasks are to be launched by CUDA.
inline constexpr llvm::StringLiteral kNativeSpawnAttrName =
    "tilegpu.native_spawn";

} // namespace mlir::tile::tilegpu

#endif // TILE_DIALECT_TILEGPU_IR_HINTS_H
