//===- Access.h - How a tile meets global memory ----------------*- C++ -*-===//

#ifndef TILE_DIALECT_TILEGPU_UTILS_ACCESS_H
#define TILE_DIALECT_TILEGPU_UTILS_ACCESS_H

#include "tile/Analysis/ScalarFacts.h"
#include "tile/Dialect/TileGPU/IR/TileGPU.h"
#include "tile/Runtime/LaunchDescription.h"

#include "llvm/Support/Error.h"

namespace mlir::tile::tilegpu {

/// What is known of a `tile.load` or a `tile.store`.
struct ViewAccess {
  /// The axis along which neighbours lie, or most likely lie, side by side.
  int64_t minorAxis = 0;
  /// How many of them may move in one aligned instruction.
  int64_t width = 1;
  /// The view's edges along `minorAxis` fall on multiples of this.
  int64_t edgeMultiple = 1;
  /// For each axis, whether the tile may start before the view does.
  SmallVector<bool> mayUnderrun;
};

/// The tile that a `tile.load` or a `tile.store` moves.
Value getAccessedTile(Operation *access);

ViewAccess analyzeAccess(Operation *access, ScalarAnalysis &scalars);

/// For a `tile.gather` or a `tile.scatter`: its minor axis and its width.
ViewAccess analyzePointers(Operation *access, ScalarAnalysis &scalars);

/// If `op` only permutes axes, or adds or removes unit ones: for each axis of
/// its result, the axis of its source; -1 for a unit axis of a reshape.
std::optional<Coordinate> getAxisSources(Operation *op);

/// A matrix that a load gives, perhaps with its axes rearranged.
struct LoadedMatrix {
  LoadOp load;
  ViewMatrix source;
};

std::optional<LoadedMatrix> traceToLoad(Value matrix);

/// Loads again the part of a loaded matrix that has `shape` and starts at
/// `start` along `axis`.
Value loadPart(ImplicitLocOpBuilder &builder, const LoadedMatrix &loaded,
               int64_t axis, Value start, ArrayRef<int64_t> shape);

/// How cp.async copies `matrix` into `buffer`, or else why it cannot.
llvm::Expected<ViewAccess> analyzeCopy(const ViewMatrix &matrix,
                                       BufferType buffer,
                                       ScalarAnalysis &scalars);

/// The tensor map with which TMA copies between `matrix` and `buffer`, one
/// panel at a time, or else the reason why it cannot.
llvm::Expected<runtime::TensorMapRecipe>
getTensorMapRecipe(const ViewMatrix &matrix, BufferType buffer, bool isStore,
                   ScalarAnalysis &scalars);

/// The view's axes in the order in which its tensor map lists them.
Coordinate getTensorMapAxes(int64_t rank, int64_t columnAxis);

/// Starts a remark that `op` does not get the fast path `path`.
InFlightDiagnostic remarkDeclined(Operation *op, StringRef path);

} // namespace mlir::tile::tilegpu

#endif // TILE_DIALECT_TILEGPU_UTILS_ACCESS_H
