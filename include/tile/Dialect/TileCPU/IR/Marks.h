//===- Marks.h - What passes note on operations of tile ---------*- C++ -*-===//

#ifndef TILE_DIALECT_TILECPU_IR_MARKS_H
#define TILE_DIALECT_TILECPU_IR_MARKS_H

#include "llvm/ADT/StringRef.h"

namespace mlir::tile::cpu {

/// Marks a `tile.assert` that stops its block but leaves an earlier report in
/// place.
inline constexpr llvm::StringLiteral kSilentAttrName = "tilecpu.silent";

/// On a `tile.make_view`: if it has at least this many bytes, stores to it pass
/// the caches by.
inline constexpr llvm::StringLiteral kStreamBytesAttrName =
    "tilecpu.stream_bytes";

/// On a launcher: how many blocks meet at each of its cluster barriers.
inline constexpr llvm::StringLiteral kClusterSizeAttrName =
    "tilecpu.cluster_size";

/// After the name of a function with barriers, this names one that gives the
/// size of its frame.
inline constexpr llvm::StringLiteral kFrameBytesSuffix = ".frame_bytes";

} // namespace mlir::tile::cpu

#endif // TILE_DIALECT_TILECPU_IR_MARKS_H
