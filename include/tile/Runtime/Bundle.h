//===- Bundle.h - Code for several targets in one object --------*- C++ -*-===//
//
// These structures lie in users' objects. Changing one takes a new version,
// and a reader for the old one.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_RUNTIME_BUNDLE_H
#define TILE_RUNTIME_BUNDLE_H

#include "tile/Runtime/Module.h"

namespace mlir::tile::runtime {

/// Followed by a bundle's name, this is its only symbol.
inline constexpr std::string_view kBundlePrefix = "tile_bundle_";

struct Bundle {
  static constexpr uint32_t kMagic = 0x42'4c'49'54; // "TILB"
  static constexpr uint32_t kVersion = 1;

  /// A list of these ends with one that has no name.
  struct Symbol {
    const char *name;
    void *address;
  };

  struct Image {
    /// "cpu:NAME", or a GPU architecture.
    const char *target;
    /// Null for a CPU.
    const char *ptx;
    /// For a CPU: what an object would export.
    const Symbol *exports;
    /// For a CPU: the variables through which the code calls for threads. The
    /// runtime sets them, so that a bundle links against no OpenMP library.
    const Symbol *imports;
  };

  uint32_t magic;
  uint32_t version;
  uint64_t numImages;
  /// Of two that a machine can run, the better comes first.
  const Image *images;
};

/// Loads the best image that the CPU, or the GPU of `drivers` if there is one,
/// can run, and gives its `target`.
Outcome loadBundle(const Bundle &bundle, const DriverSource &drivers,
                   std::unique_ptr<Module> &module, std::string &target);

} // namespace mlir::tile::runtime

#endif // TILE_RUNTIME_BUNDLE_H
