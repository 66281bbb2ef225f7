//===- Simulator.h - A GPU that runs PTX on the CPU -------------*- C++ -*-===//

#ifndef TILE_SIMULATOR_SIMULATOR_H
#define TILE_SIMULATOR_SIMULATOR_H

#include "tile/Runtime/GpuDriver.h"

#include <functional>
#include <memory>

namespace mlir::tile::simulator {

struct SimulatorOptions {
  std::string architecture = "sm_90a";
  /// Chooses how threads interleave.
  uint64_t seed = 0;
  /// Is asked often during a launch, and makes it fail.
  std::function<bool()> shouldStop = nullptr;
};

runtime::Outcome createSimulator(const SimulatorOptions &options,
                                 std::unique_ptr<runtime::GpuDriver> &driver);

} // namespace mlir::tile::simulator

#endif // TILE_SIMULATOR_SIMULATOR_H
