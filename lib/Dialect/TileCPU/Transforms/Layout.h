//===- Layout.h - How tiles lie in memory -----------------------*- C++ -*-===//

#ifndef TILE_LIB_DIALECT_TILECPU_TRANSFORMS_LAYOUT_H
#define TILE_LIB_DIALECT_TILECPU_TRANSFORMS_LAYOUT_H

#include "tile/Dialect/TileCPU/Utils/Emitter.h"

namespace mlir::tile::cpu {

/// Below this extent, a gather beats transposing in registers.
inline constexpr int64_t kMinTransposedExtent = 4;

/// Up to this stride, shuffles beat a gather or a scatter.
inline constexpr int64_t kMaxShuffledStride = 4;

inline bool isTile(Type type) { return isa<RankedTensorType>(type); }
inline bool isTile(Value value) { return isTile(value.getType()); }

/// The bytes of a tile with no gaps.
int64_t getDenseBytes(Type tile);

/// Copies `tile` to new, row-major scratch memory, and returns that memory.
Value writeDensely(Emitter &emitter, Value tile);

/// Reads a tile of `type` from row-major memory.
Value readDensely(Emitter &emitter, Type type, Value buffer);

/// `words` of `wordBytes` each, lengthened if rows that far apart would fall
/// into only a few sets of the cache.
int64_t spreadPitch(int64_t words, int64_t wordBytes);

/// The last axis longer than 1, or the last axis if there is none.
int64_t getLastLongAxis(ArrayRef<int64_t> shape);

/// The axis along which an access of `shape` is best walked: one that is known
/// to be contiguous, or else the last long one.
int64_t getUnitAxis(ArrayRef<int64_t> shape, ArrayRef<int64_t> strides);
int64_t getUnitAxis(ArrayRef<int64_t> shape, Value view);

/// The axis along which the memory that `tile` is computed from is contiguous.
std::optional<int64_t> getSourceAxis(Value tile);

/// Whether two shapes differ only in axes of extent 1.
bool differInUnitAxes(ArrayRef<int64_t> first, ArrayRef<int64_t> second);

/// The axes longer than 1.
SmallVector<int64_t> getLongAxes(ArrayRef<int64_t> shape);

/// Reports the first operation that tilecpu-bufferize, or the flattening of
/// views before it, would have removed.
LogicalResult checkIsBufferized(KernelOp kernel);

/// Erases the operations in `scope` that have no use and no effect.
void eraseDeadOps(Operation *scope);

} // namespace mlir::tile::cpu

#endif // TILE_LIB_DIALECT_TILECPU_TRANSFORMS_LAYOUT_H
