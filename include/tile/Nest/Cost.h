//===- Cost.h - How long things will take -----------------------*- C++ -*-===//
//
// The cost model counts what the IR does with real arguments, and divides by
// the machine's rates. docs/machines.md has the formulas.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_NEST_COST_H
#define TILE_NEST_COST_H

#include "tile/Dialect/Tile/IR/Tile.h"
#include "tile/Machine/Sites.h"
#include "tile/Runtime/Module.h"

namespace mlir::tile::nest {

/// The value of a parameter of a kernel or a program.
struct Argument {
  /// As LaunchDescription.h lays them out.
  SmallVector<int64_t> slots;
  bool isReadOnly = false;
};

struct Cost {
  /// The resource that takes the longest.
  std::string getBound() const;
  /// Takes in the times of `other`, as coming `times` times after this.
  void add(const Cost &other, double times = 1);

  double seconds = 0;
  /// What each resource would take if it were the only one: "launch",
  /// "compute", "cache", "memory", "barrier" or "link".
  std::map<std::string, double> resources = {};
  /// Whether control or sizes depend on data, and so were guessed at.
  bool isGuess = false;
};

/// Predicts a launch of `kernel`, from a checked module, whose arrays are as
/// near as an earlier one would have left them. No array is read.
Cost predict(KernelOp kernel, const runtime::Grid &grid,
             ArrayRef<Argument> arguments, const machine::Resources &resources);

/// All the runs of one operation of a program.
struct Step {
  Operation *op;
  /// How many `nest.pardo` are around it, each of which shows its slowest
  /// child.
  int64_t depth;
  Cost cost;
};

struct Prediction {
  Cost total;
  std::vector<Step> steps;
};

} // namespace mlir::tile::nest

#endif // TILE_NEST_COST_H
