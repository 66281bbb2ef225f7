//===- Errors.h - Failures that become tilec's exceptions -------*- C++ -*-===//

#ifndef TILE_PYTHON_NATIVE_ERRORS_H
#define TILE_PYTHON_NATIVE_ERRORS_H

#include "tile/Runtime/GpuDriver.h"

#include "llvm/Support/FormatVariadic.h"

#include <tuple>

namespace mlir::tile::python {

/// A file, line and column.
using Place = std::tuple<std::string, unsigned, unsigned>;

/// Can be thrown without the GIL, but never through MLIR's frames.
struct LaunchError : std::exception {
  enum Kind { Type, Value, Compiler, Runtime };

  LaunchError(Kind kind, std::string message, std::vector<Place> places = {})
      : kind(kind), message(std::move(message)), places(std::move(places)) {}
  const char *what() const noexcept override { return message.c_str(); }

  Kind kind;
  std::string message;
  /// Innermost first.
  std::vector<Place> places;
};

template <typename... Values>
[[noreturn]] void reject(LaunchError::Kind kind, const char *format,
                         Values &&...values) {
  throw LaunchError(kind, llvm::formatv(format, values...).str());
}

/// Throws if `outcome` is a failure.
void require(const runtime::Outcome &outcome);

/// Has each `LaunchError` reach Python as a class of `tilec._errors`.
void translateLaunchErrors();

} // namespace mlir::tile::python

#endif // TILE_PYTHON_NATIVE_ERRORS_H
