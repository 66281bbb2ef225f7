//===- PanelSources.h - What a panel is packed from -------------*- C++ -*-===//

#ifndef TILE_LIB_DIALECT_TILECPU_TRANSFORMS_PANELSOURCES_H
#define TILE_LIB_DIALECT_TILECPU_TRANSFORMS_PANELSOURCES_H

#include "tile/Dialect/TileCPU/Utils/Emitter.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::tile::cpu {

/// `rows` runs of `bytes`, from the address `start` on, `pitch` bytes apart.
struct Rectangle {
  Index start, pitch;
  int64_t rows, bytes;
};

/// The memory that `operand` is likely to be loaded from, while the counter of
/// `loop` takes `trips` values from `first` on. None unless a load steps along
/// one axis of a matrix. `emitter` must build outside the loop.
std::optional<Rectangle> findSource(Emitter &emitter, Value operand,
                                    scf::ForOp loop, Index first,
                                    int64_t trips);

} // namespace mlir::tile::cpu

#endif // TILE_LIB_DIALECT_TILECPU_TRANSFORMS_PANELSOURCES_H
