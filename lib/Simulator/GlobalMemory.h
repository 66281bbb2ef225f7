//===- GlobalMemory.h - The device's allocations ----------------*- C++ -*-===//

#ifndef TILE_SIMULATOR_GLOBALMEMORY_H
#define TILE_SIMULATOR_GLOBALMEMORY_H

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <string>
#include <vector>

namespace mlir::tile::simulator {

/// Fills fresh memory. It reads as NaN in every float type.
constexpr std::byte poison{0xff};

/// Each allocation lies alone in a terabyte of addresses that is never reused,
/// so an access that strays from one cannot land in another.
class GlobalMemory {
public:
  static constexpr unsigned regionBits = 40;
  /// Lower regions hold null and the windows onto the other state spaces.
  static constexpr uint64_t firstRegion = 16;

  /// Returns 0 if the host has no room.
  uint64_t allocate(size_t bytes);
  void release(uint64_t address);

  /// Returns null unless one allocation holds all the bytes.
  std::byte *find(uint64_t address, uint64_t bytes) const {
    const Allocation *allocation = findNearest(address);
    if (!allocation || !allocation->data)
      return nullptr;
    uint64_t offset = getOffset(address);
    if (offset > allocation->size || bytes > allocation->size - offset)
      return nullptr;
    return allocation->data.get() + offset;
  }

  /// Says where `address` lies, for a report.
  std::string describe(uint64_t address) const;

private:
  struct Free {
    void operator()(std::byte *data) const { std::free(data); }
  };
  struct Allocation {
    std::unique_ptr<std::byte, Free> data;
    uint64_t size;
  };

  /// Aligned as CUDA's allocations are, and just short of a multiple of 2^32,
  /// so that address arithmetic which loses its carry shows at once.
  static constexpr uint64_t startInRegion =
      (uint64_t(1) << (regionBits - 1)) - 256;

  static uint64_t getOffset(uint64_t address) {
    return address % (uint64_t(1) << regionBits) - startInRegion;
  }

  const Allocation *findNearest(uint64_t address) const {
    uint64_t index = (address >> regionBits) - firstRegion;
    return index < allocations.size() ? &allocations[index] : nullptr;
  }

  std::vector<Allocation> allocations;
};

} // namespace mlir::tile::simulator

#endif // TILE_SIMULATOR_GLOBALMEMORY_H
