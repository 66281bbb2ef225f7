//===- Support.h - Helpers shared inside the runtime ------------*- C++ -*-===//

#ifndef TILE_LIB_RUNTIME_SUPPORT_H
#define TILE_LIB_RUNTIME_SUPPORT_H

#include "tile/Runtime/Module.h"

#include <sstream>

namespace mlir::tile::runtime {

template <typename... Parts>
std::string concat(const Parts &...parts) {
  std::ostringstream stream;
  (stream << ... << parts);
  return stream.str();
}

template <typename... Parts>
Outcome fail(TileStatus status, const Parts &...parts) {
  return {status, concat(parts...)};
}

/// Fails unless `image` is a 64-bit ELF file with nothing cut off. Loaders
/// trust a file's headers, and crash on one that is truncated.
Outcome checkElfIsWhole(std::string_view image);

/// The JSON that travels in PTX or a cubin.
Outcome extractDescription(std::string_view image, std::string &json);

/// Parses a description, and fails if it is for the wrong kind of device.
Outcome readDescription(std::string_view json, bool forCpu,
                        LaunchDescription &description);

} // namespace mlir::tile::runtime

#endif // TILE_LIB_RUNTIME_SUPPORT_H
