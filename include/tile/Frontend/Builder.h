//===- Builder.h - Building a kernel ----------------------------*- C++ -*-===//
//
// The typing rules of every kernel language are here and in Operations.h. All
// of these functions throw `Error` for a mistake in the program.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_FRONTEND_BUILDER_H
#define TILE_FRONTEND_BUILDER_H

#include "tile/Frontend/Types.h"
#include "tile/Runtime/Facts.h"

#include <memory>
#include <optional>

namespace mlir::tile::frontend {

using Variables = std::vector<Variable>;

class KernelBuilder {
public:
  KernelBuilder(const std::string &kernelName, const SourcePosition &position);
  KernelBuilder(const KernelBuilder &) = delete;
  ~KernelBuilder();

  /// Add the kernel's parameters, in order.
  Tile addScalar(const std::string &name, DType dtype);
  Array addArray(const std::string &name, DType dtype, const Shape &shape,
                 DType indexType, Strides strides = {});

  /// States what is true of the parameter `array`, and that its sizes fit its
  /// index type. Each launch checks these.
  void setFacts(const Array &array, const runtime::ViewFacts &facts,
                bool noalias);

  /// On a GPU, the number of warps that hold the tiles.
  void setWarps(int64_t warps);
  /// On a GPU, how many trips' worth of a loop's loads shared memory holds.
  void setStages(int64_t stages);
  /// On a GPU, the most blocks that may share their loads.
  void setClusterSize(int64_t blocks);

  /// The limits of a launch that spawns; see `tile.spawn`.
  void setMaxDepth(int64_t depth);
  void setMaxTasks(int64_t tasks);
  /// On a GPU, has CUDA launch the tasks.
  void setNativeSpawn();

  /// Drops the grid barriers that nothing needs, and admits so many blocks at a
  /// time to the phases that move memory; all, if it is 0.
  void setDesynchronize(int64_t admitted);

  /// Makes this a program of supersteps; see Supersteps.h. Call it first.
  void makeProgram(bool hasPeers);

  /// Whether anything so far spawns or launches the one called `kernelName`.
  bool isSpawned(const std::string &kernelName) const;
  /// Ends this kernel, and begins one that only the others can spawn.
  void beginSpawnedKernel(const std::string &kernelName,
                          const SourcePosition &position);

  /// Where the next operations stand in the source: the place itself, then the
  /// calls that led to it.
  void setPosition(const std::vector<SourcePosition> &stack);

  /// Verifies the kernels, and returns the text of their module.
  std::string finish();

  // Control flow. Between a `begin` and its `end`, operations go to a body of
  // their own, whose values cannot be used after it.

  /// Drops the innermost body, such as to build it again with other types.
  void abandon();
  /// How many bodies have been begun and not ended.
  size_t countOpenBodies() const;

  /// Names one arm of a branch that is yet to be joined.
  using Arm = size_t;
  void beginArm();
  Arm endArm();
  /// Runs one of two arms, and returns its values, whose types agree.
  Variables branch(const Tile &condition, Arm then, const Variables &thenValues,
                   Arm otherwise, const Variables &otherwiseValues);

  /// A loop over Python's `range`. Returns the counter, then the carried
  /// values.
  Variables beginFor(const Operand &start, const Operand &stop,
                     const Operand &step, const Variables &initial);
  /// The loop ends early once `leave` is true.
  Variables endFor(const Variables &next, const std::optional<Tile> &leave);

  /// Returns the carried values, from which to compute the condition.
  Variables beginWhile(const Variables &initial);
  /// Ends the condition, and returns the carried values for the body.
  Variables continueWhile(const Tile &condition);
  Variables endWhile(const Variables &next);

  /// Ends what `beginCritical` began, and returns `kept` for use after it.
  Variables endCritical(const Variables &kept);

  /// Returns a scalar for each input, twice over. `reduce` or `scan` ends it.
  std::vector<Tile> beginCombiner(const std::vector<Tile> &inputs);

  /// Whether `variable` may be used at this point.
  bool isVisible(const Variable &variable) const;

  struct State;
  State &getState() { return *state; }

private:
  std::unique_ptr<State> state;
};

/// Whether control flow can put one in the place of the other.
bool haveSameType(const Variable &first, const Variable &second);

} // namespace mlir::tile::frontend

#endif // TILE_FRONTEND_BUILDER_H
