//===- Window.h - Where a tile lies in a view -------------------*- C++ -*-===//

#ifndef TILE_LIB_CONVERSION_TILEGPUTONVVM_WINDOW_H
#define TILE_LIB_CONVERSION_TILEGPUTONVVM_WINDOW_H

#include "Emitter.h"

namespace mlir::tile::tilegpu {

/// A tile's place in a view, as one thread sees it. An `offset` is that of one
/// of the thread's registers.
class Window {
public:
  Window(Emitter &emitter, const Seat &seat, int64_t elementBytes,
         const ViewAccess &access, ValueRange view, ValueRange corner);

  Value getAddress(ArrayRef<int64_t> offset) const;
  /// The predicate that an element is inside both the tile and the view.
  Value contains(ArrayRef<int64_t> offset) const;
  /// How many elements from one that is inside are so too, along the minor
  /// axis.
  Int countInside(ArrayRef<int64_t> offset) const;
  /// The predicate that the whole tile is inside the view.
  Value isInterior() const;

  const Seat seat;
  const ViewAccess &access;

private:
  Emitter &emitter;
  /// The address of the thread's first element.
  Value first;
  SmallVector<Int> strideBytes;
  /// Along each axis, the part of the tile that is inside the view.
  SmallVector<Int> begins, ends;
};

} // namespace mlir::tile::tilegpu

#endif // TILE_LIB_CONVERSION_TILEGPUTONVVM_WINDOW_H
