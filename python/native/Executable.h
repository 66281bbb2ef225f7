//===- Executable.h - A kernel that is ready to run -------------*- C++ -*-===//

#ifndef TILE_PYTHON_NATIVE_EXECUTABLE_H
#define TILE_PYTHON_NATIVE_EXECUTABLE_H

#include "Call.h"

namespace mlir::tile::python {

/// Nothing here needs the GIL, and threads may share one.
class Executable {
public:
  /// `image` is tile IR for the target "interp", an object for "cpu", and PTX
  /// for "sim:ARCH" and for "cuda". The arrays are on `device`.
  static std::unique_ptr<Executable>
  load(const std::string &image, const std::string &target, int device);
  virtual ~Executable() = default;

  /// Throws if the kernel would write to an array that is read-only.
  void checkWrites(const Call &call) const;

  virtual void launch(const Call &call, std::span<const int64_t> slots) = 0;

  /// Runs on copies of the arrays that are written, at most `maxRuns` times,
  /// and no longer once `seconds` are over. Gives the seconds of each run.
  virtual std::vector<double> time(const Call &call, size_t maxRuns,
                                   double seconds);

protected:
  std::vector<double> timeOn(runtime::GpuDriver *driver, const Call &call,
                             size_t maxRuns, double seconds);

  /// For each parameter.
  std::vector<bool> written;
};

/// What to compile for on GPU number `device`, such as "sm_90a".
std::string getCudaArchitecture(int device);

} // namespace mlir::tile::python

#endif // TILE_PYTHON_NATIVE_EXECUTABLE_H
