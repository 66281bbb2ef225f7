//===- Assertions.h - How CPU code says which assertion failed --*- C++ -*-===//

#ifndef TILE_RUNTIME_ASSERTIONS_H
#define TILE_RUNTIME_ASSERTIONS_H

#include <string_view>

namespace mlir::tile::runtime {

/// A `const char *` that CPU code with assertions exports. One that fails
/// points it at its report, and the launch returns `TILE_ERROR_DEVICE`.
inline constexpr std::string_view kFailedAssertionSymbol =
    "tile_failed_assertion";

} // namespace mlir::tile::runtime

#endif // TILE_RUNTIME_ASSERTIONS_H
