//===- TensorMap.h - The simulator's TMA descriptors ------------*- C++ -*-===//

#ifndef TILE_SIMULATOR_TENSORMAP_H
#define TILE_SIMULATOR_TENSORMAP_H

#include "tile/Runtime/GpuDriver.h"

namespace mlir::tile::simulator {

/// What the 128 opaque bytes of a tensor map hold. Axes are innermost first.
struct TensorMapFields {
  static constexpr uint64_t validSignature = 0x70616d'726f736e;
  /// That of a map which a kernel has changed, and nothing has checked.
  static constexpr uint64_t builtSignature = 0x746c69'756265;
  static constexpr unsigned mostAxes = 5;

  uint64_t signature;
  uint64_t base;
  std::array<uint64_t, mostAxes> extents, strideBytes;
  std::array<uint16_t, mostAxes> box;
  uint16_t rank, swizzleBytes;
  bool rounds;
  /// A bit for each axis whose step between elements has been set, to 1.
  uint8_t axesWithSteps;
};

/// The first rule of `cuTensorMapEncodeTiled` that `map` breaks, or nothing.
std::string findFault(const TensorMapFields &map, uint64_t sharedBytes);

/// Applies the rules of CUDA's `cuTensorMapEncodeTiled`.
runtime::Outcome encodeTensorMap(const runtime::TensorMapShape &shape,
                                 uint64_t sharedBytes, runtime::TensorMap &map);

/// Where a swizzle over `spanBytes`, or 0 for none, puts a shared address: the
/// index of its 128-byte line is XORed into the index of its 16-byte chunk.
/// The pattern starts at line `firstLine`.
inline uint64_t swizzle(uint64_t address, unsigned spanBytes,
                        unsigned firstLine = 0) {
  if (!spanBytes)
    return address;
  return address ^ ((address / 128 - firstLine) % (spanBytes / 16) * 16);
}

} // namespace mlir::tile::simulator

#endif // TILE_SIMULATOR_TENSORMAP_H
