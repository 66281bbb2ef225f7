//===- Spawning.cpp - Spawns and barriers ---------------------------------===//

#include "State.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::frontend;

SmallVector<Value> State::getGrid(const Operands &grid) {
  if (grid.empty() || grid.size() > 3)
    typeError("expected a grid of 1 to 3 sizes, got {0}", grid.size());
  SmallVector<Value> sizes(3, index(1));
  for (auto [size, given] : llvm::zip(sizes, grid)) {
    size = toIndex(given, "the size of a grid");
    if (int64_t known = getKnownInteger(*builder, given).value_or(0);
        known < 0 && !asTile(given))
      valueError("expected a grid with no negative size, got {0}", known);
  }
  return sizes;
}

SmallVector<Value> State::getArguments(const Variables &arguments) const {
  SmallVector<Value> values;
  for (const Variable &argument : arguments) {
    if (const auto *tile = std::get_if<Tile>(&argument);
        tile && !tile->shape.empty())
      typeError("expected arrays and scalars for a kernel's arguments, got a "
                "tile of shape {0}; "
                "store it to an array",
                tile->shape);
    values.push_back(get(argument));
  }
  return values;
}

void frontend::spawn(KernelBuilder &b, const std::string &kernelName,
                     const Operands &grid, const Variables &arguments,
                     bool after) {
  State &state = b.getState();
  SmallVector<Value> sizes = state.getGrid(grid);
  SpawnOp::create(state.ir, kernelName, sizes[0], sizes[1], sizes[2],
                  state.getArguments(arguments), after);
}

bool KernelBuilder::isSpawned(const std::string &kernelName) const {
  WalkResult walked =
      state->module->walk([&](SymbolUserOpInterface user) -> WalkResult {
        return failure(
            user->getAttrOfType<FlatSymbolRefAttr>("kernel").getValue() ==
            kernelName);
      });
  return walked.wasInterrupted();
}

void KernelBuilder::beginSpawnedKernel(const std::string &kernelName,
                                       const SourcePosition &position) {
  state->endKernel();
  setPosition({position});
  state->beginKernel(kernelName);
  state->kernel.setPrivate();
}

void frontend::gridBarrier(KernelBuilder &b) {
  b.getState().checkMayWait("a barrier");
  GridBarrierOp::create(b.getState().ir);
}

void frontend::clusterBarrier(KernelBuilder &b, int64_t size) {
  if (size < 2 || size > 8)
    valueError("expected a cluster of 2 to 8 blocks, got {0}", size);
  b.getState().checkMayWait("a barrier");
  ClusterBarrierOp::create(b.getState().ir, size);
}
