//===- Machine.h - What tile-run runs a kernel on ---------------*- C++ -*-===//

#ifndef TILE_LIB_TOOLS_MACHINE_H
#define TILE_LIB_TOOLS_MACHINE_H

#include "Arguments.h"
#include "tile/Dialect/Nest/IR/Nest.h"
#include "tile/Runtime/Module.h"

namespace mlir::tile::tools {

struct MachineOptions {
  /// "interp", "cpu", "cuda" or "sim:ARCH".
  std::string target;
  /// What to compile for, on "cpu" and on "cuda"; empty for the machine's own.
  std::string cpu;
  std::string architecture;
  uint64_t seed = 0;
  /// For "cpu": as `CompileOptions::ompRuntime`.
  std::string ompRuntime = {};
};

/// Code that is ready to run. Each function reports its own errors. Call `bind`
/// first.
class Loaded {
public:
  virtual ~Loaded() = default;

  /// Fixes the kernel, by its number, and moves its arguments to the machine.
  virtual LogicalResult bind(size_t kernel, ArrayRef<Argument> arguments) = 0;

  /// Launches `times` times over, and waits.
  virtual LogicalResult run(const runtime::Grid &grid, unsigned times) = 0;

  /// Brings `array` up to date with what the kernel has written.
  virtual LogicalResult fetch(Array &array) { return success(); }

  /// Not if they are on another rank.
  virtual bool hasResults() const { return true; }
};

/// Is ready after one `load`.
class Machine : public Loaded {
public:
  static std::unique_ptr<Machine> create(const MachineOptions &options);

  /// Takes the only kernel of a checked module, and may specialise it.
  virtual LogicalResult load(KernelOp kernel, ArrayRef<Argument> arguments) = 0;

  /// Takes an artifact of tile-translate, and describes it.
  virtual FailureOr<runtime::LaunchDescription>
  load(const llvm::MemoryBuffer &artifact) = 0;
};

/// Runs a nested program on the machine that TILEC_MACHINE names, or else on
/// this one. `target` is for its cores. The grid is ignored.
std::unique_ptr<Loaded> loadNested(nest::ProgramOp program,
                                   const std::string &target);

/// Reports `outcome` if it is a failure.
LogicalResult check(const runtime::Outcome &outcome);

} // namespace mlir::tile::tools

#endif // TILE_LIB_TOOLS_MACHINE_H
