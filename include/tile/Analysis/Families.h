//===- Families.h - Kernels that run in one launch --------------*- C++ -*-===//

#ifndef TILE_ANALYSIS_FAMILIES_H
#define TILE_ANALYSIS_FAMILIES_H

#include "tile/Dialect/Tile/IR/Tile.h"

namespace mlir::tile {

/// A public kernel that spawns, and the private ones that it may lead to, as
/// `tile-form-families` leaves them.
struct Family {
  KernelOp getRoot() const { return members.front(); }
  /// The place among `members` of the kernel that `spawn` names.
  size_t getNumber(SpawnOp spawn) const;
  /// The most arguments that a member takes.
  size_t countSlots() const;
  /// The report of each `SpawnFailure` in turn, each with a null at its end.
  std::string getReports(SpawnOp spawn) const;

  SmallVector<KernelOp> members;
  SmallVector<StringAttr> names;
  SpawnLimits limits;
};

/// Fails at a spawn, or a private kernel, that is in no proper family.
FailureOr<SmallVector<Family>> findFamilies(ModuleOp module);

/// Whether `op` is, or is in, a member of a family.
bool isInFamily(Operation *op);

} // namespace mlir::tile

#endif // TILE_ANALYSIS_FAMILIES_H
