//===- Exchange.h - Moving elements between threads -------------*- C++ -*-===//
//
// Whatever cannot be done by renaming registers goes through a tile in shared
// memory: the threads write their elements, wait for one another, and read the
// ones that they need.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_DIALECT_TILEGPU_LAYOUT_EXCHANGE_H
#define TILE_DIALECT_TILEGPU_LAYOUT_EXCHANGE_H

#include "tile/Dialect/TileGPU/Layout/Layout.h"

namespace mlir::tile::tilegpu {

/// A tile in registers whose element `i` is element `origin + i * steps` of the
/// shared tile. With no origin, the two agree in row-major order instead.
struct Party {
  Layout layout;
  Coordinate shape;
  Coordinate origin = {};
  Coordinate steps = {};
  /// The axes along which a run-time amount is added to `origin`.
  SmallVector<int64_t, 2> movingAxes = {};

  /// The party that covers `shape` from `origin`, or else from its corner.
  static Party block(const Layout &layout, ArrayRef<int64_t> shape,
                     ArrayRef<int64_t> origin = {});
};

/// Element `i` of a party lies `base + i . strides` elements into the scratch.
struct Placement {
  Layout layout;
  Coordinate shape;
  Coordinate strides = {};
  int64_t base = 0;
  /// Each access moves `width` neighbours along `axis`.
  int64_t axis = 0;
  int64_t width = 1;
};

struct Exchange {
  int64_t elementBytes;
  /// Of the shared tile, in elements.
  Coordinate strides;
  int64_t elements;
  SmallVector<Placement, 1> writers;
  Placement reader;

  int64_t getBytes() const { return elements * elementBytes; }
};

/// Lays out a shared tile of `shape` for the fewest bank conflicts.
Exchange planExchange(ArrayRef<int64_t> shape, int64_t elementBytes,
                      ArrayRef<Party> writers, const Party &reader);

/// How many cycles shared memory spends on a warp's accesses to `placement`.
int64_t countWavefronts(const Placement &placement, int64_t elementBytes);

} // namespace mlir::tile::tilegpu

#endif // TILE_DIALECT_TILEGPU_LAYOUT_EXCHANGE_H
