//===- KernelCost.h - The work and time of a launch -------------*- C++ -*-===//

#ifndef TILE_LIB_NEST_KERNELCOST_H
#define TILE_LIB_NEST_KERNELCOST_H

#include "Evaluator.h"

#include "mlir/IR/OwningOpRef.h"

namespace mlir::tile::nest {

/// What all the blocks of a launch do together, on any machine.
struct Work {
  double blocks = 0;
  /// In the units of `machine::Rates`.
  double scalars = 0, elements = 0, specials = 0, rearranged = 0;
  /// The elements of slices and concatenations.
  double sliced = 0;
  std::map<std::string, double> flops;
  /// The bytes that are loaded and stored, and those among them that are
  /// distinct.
  double loaded = 0, stored = 0, read = 0, written = 0;
  /// The distinct bytes of either kind.
  double footprint = 0;
  /// The bytes of the operands of products, whose loads a GPU starts early.
  double multiplied = 0;
  /// How many barriers the blocks come to.
  double barriers = 0;
  /// The bytes of the largest tile, which a GPU holds in registers.
  double largestTile = 0;
  bool isGuess = false;
};

/// A copy of an isolated module, without the work that any back end would save.
OwningOpRef<ModuleOp> simplify(ModuleOp isolated);

/// `kernel` is from such a copy.
Work countWork(KernelOp kernel, const runtime::Grid &grid,
               ArrayRef<Item> arguments);

Cost estimate(const Work &work, const machine::Resources &resources);

/// Of moving `bytes` within the memory of a site, by one worker of a CPU.
Cost estimateCopy(double bytes, const machine::Resources &resources);

} // namespace mlir::tile::nest

#endif // TILE_LIB_NEST_KERNELCOST_H
