//===- Interruption.h - Ctrl-C during a slow launch -------------*- C++ -*-===//

#ifndef TILE_PYTHON_NATIVE_INTERRUPTION_H
#define TILE_PYTHON_NATIVE_INTERRUPTION_H

#include <nanobind/nanobind.h>

#include <chrono>
#include <optional>

namespace mlir::tile::python {

/// Lets Python's signal handlers run during a slow launch, so that Ctrl-C ends
/// it.
class Interruption {
public:
  bool poll() {
    Clock::time_point now = Clock::now();
    if (!raised && now - last > std::chrono::milliseconds(100)) {
      last = now;
      nanobind::gil_scoped_acquire locked;
      if (PyErr_CheckSignals())
        raised.emplace();
    }
    return raised.has_value();
  }

  /// Throws what a handler has raised.
  void rethrow() {
    if (raised)
      throw *std::exchange(raised, std::nullopt);
  }

private:
  using Clock = std::chrono::steady_clock;

  Clock::time_point last = Clock::now();
  std::optional<nanobind::python_error> raised;
};

} // namespace mlir::tile::python

#endif // TILE_PYTHON_NATIVE_INTERRUPTION_H
