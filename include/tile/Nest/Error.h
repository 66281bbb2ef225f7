//===- Error.h - Why a nested program stops ---------------------*- C++ -*-===//

#ifndef TILE_NEST_ERROR_H
#define TILE_NEST_ERROR_H

#include "tile/Compiler/Compile.h"

#include "llvm/Support/FormatVariadic.h"

namespace mlir::tile::nest {

/// A run may fail on any thread, where the context's diagnostics cannot be
/// used, so everything in this library throws.
struct Error : std::runtime_error {
  explicit Error(const std::string &text,
                 std::vector<frontend::SourcePosition> positions = {})
      : runtime_error(text), positions(std::move(positions)) {}

  /// The place itself, then the calls that led to it.
  std::vector<frontend::SourcePosition> positions;
  /// Whether it only follows from the failure of another site.
  bool isEcho = false;
};

template <typename... Values>
[[noreturn]] void fail(const char *format, Values &&...values) {
  throw Error(llvm::formatv(format, values...));
}

} // namespace mlir::tile::nest

#endif // TILE_NEST_ERROR_H
