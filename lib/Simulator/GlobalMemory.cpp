//===- GlobalMemory.cpp - The device's allocations ------------------------===//

#include "GlobalMemory.h"

#include "Support.h"

#include <algorithm>

namespace mlir::tile::simulator {

/// Beyond this, an allocation's pages stay untouched, and so cost nothing.
static constexpr size_t mostPoisonedBytes = size_t(64) << 20;

uint64_t GlobalMemory::allocate(size_t bytes) {
  uint64_t region = firstRegion + allocations.size();
  if (bytes > startInRegion || region >> (64 - regionBits))
    return 0;
  auto *data =
      static_cast<std::byte *>(std::calloc(std::max<size_t>(bytes, 1), 1));
  if (!data)
    return 0;
  std::fill_n(data, std::min(bytes, mostPoisonedBytes), poison);
  allocations.push_back({std::unique_ptr<std::byte, Free>(data), bytes});
  return (region << regionBits) + startInRegion;
}

void GlobalMemory::release(uint64_t address) {
  if (findNearest(address) && getOffset(address) == 0)
    allocations[(address >> regionBits) - firstRegion].data.reset();
}

std::string GlobalMemory::describe(uint64_t address) const {
  const Allocation *allocation = findNearest(address);
  if (!allocation)
    return concat("address ", toHex(address), ", which is in no allocation");
  return concat("offset ", int64_t(getOffset(address)), " of ",
                allocation->data ? "an" : "a released", " allocation of ",
                allocation->size, " bytes");
}

} // namespace mlir::tile::simulator
