//===- PanelKeys.h - When two packed panels are the same --------*- C++ -*-===//

#ifndef TILE_LIB_DIALECT_TILECPU_TRANSFORMS_PANELKEYS_H
#define TILE_LIB_DIALECT_TILECPU_TRANSFORMS_PANELKEYS_H

#include "mlir/Dialect/SCF/IR/SCF.h"

#include <bitset>

namespace mlir::tile::cpu {

using GridAxes = std::bitset<3>;

struct PanelKeys {
  /// Scalars, defined outside the loop, that decide what each of its trips
  /// packs. Those that are the same for the whole launch are left out.
  SetVector<Value> scalars;
  /// The axes of the grid that they depend on.
  GridAxes axes;
  /// The other axes that the kernel uses. Blocks along them share the panel.
  GridAxes sharers;
  /// Whether the panel is likely to be asked for again even without those, as
  /// by a later trip of an outer loop.
  bool recurs = false;
  /// Why no scalars decide the panel; null if these do.
  const char *obstacle = nullptr;
};

/// The keys of `operand` as `user` sees it, over the trips of `loop` if that is
/// not null.
PanelKeys findPanelKeys(Value operand, Operation *user, scf::ForOp loop);

/// Whether `value` is computed from the kernel's arguments and the size of the
/// grid alone, with no access to memory and no control flow.
bool isLaunchInvariant(Value value);

} // namespace mlir::tile::cpu

#endif // TILE_LIB_DIALECT_TILECPU_TRANSFORMS_PANELKEYS_H
