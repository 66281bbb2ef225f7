//===- Simulation.h - Workers that share a bandwidth ------------*- C++ -*-===//

#ifndef TILE_MACHINE_SIMULATION_H
#define TILE_MACHINE_SIMULATION_H

#include "tile/Machine/Model.h"

#include "llvm/Support/raw_ostream.h"

namespace mlir::tile::machine {

enum class Schedule : uint8_t {
  /// All the machine's workers meet after each phase.
  LockStep,
  Free,
  /// Only so many of a domain's workers move bytes at once.
  Gated
};

/// In each step, every worker computes and then moves bytes.
struct Workload {
  double computeSeconds = 0, bytes = 0;
  int64_t steps = 1;
  /// The mean of an exponential delay, as a fraction of `computeSeconds`.
  double noise = 0;
  Schedule schedule = Schedule::LockStep;
  /// For a gate; zero for as many as saturate the domain.
  int64_t admitted = 0;
  /// Whether the workers are the GPUs' multiprocessors, and not the cores.
  bool onGpu = false;
  uint64_t seed = 0;
};

struct Simulated {
  double seconds = 0;
  int64_t workers = 0;
};

/// Runs `workload` on paper. `trace` gets, in the JSON that Perfetto reads, the
/// phases of the first `tracedWorkers` and the bandwidth of their domains.
llvm::Expected<Simulated> simulate(Node root, const Workload &workload,
                                   llvm::raw_ostream *trace = nullptr,
                                   int64_t tracedWorkers = 256);

} // namespace mlir::tile::machine

#endif // TILE_MACHINE_SIMULATION_H
