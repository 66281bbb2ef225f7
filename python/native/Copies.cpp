//===- Copies.cpp - Running a call on copies of its arrays ----------------===//

#include "Copies.h"

#include <cstring>

using namespace mlir::tile;
using namespace mlir::tile::python;

/// A cache line, which is more than any fact speaks of.
static constexpr uint64_t kKeptAlignment = 64;

Copies::Copies(const Call &call, std::span<const int64_t> given,
               runtime::GpuDriver *driver,
               llvm::function_ref<bool(size_t)> chosen)
    : driver(driver), slots(given.begin(), given.end()) {
  auto rangeOf = [&](const Actual &actual) {
    if (!actual.isArray)
      return runtime::AddressRange();
    return runtime::getAddressRange(
        given.subspan(actual.firstSlot, call.getSlots(actual).size()),
        actual.type->bytes);
  };
  std::vector<Region> arrays;
  for (auto [index, actual] : llvm::enumerate(call.actuals))
    if (runtime::AddressRange range = rangeOf(actual); !range.isEmpty())
      arrays.push_back({static_cast<uint64_t>(range.begin),
                        static_cast<uint64_t>(range.end), chosen(index)});
  std::ranges::sort(arrays, {}, &Region::begin);
  for (const Region &array : arrays) {
    if (regions.empty() || regions.back().end <= array.begin)
      regions.push_back(array);
    regions.back().end = std::max(regions.back().end, array.end);
    regions.back().isChosen |= array.isChosen;
  }
  std::erase_if(regions, [](const Region &region) { return !region.isChosen; });

  for (Region &region : regions) {
    size_t bytes = region.end - region.begin;
    region.original.resize(bytes);
    if (call.device == kHost)
      std::memcpy(region.original.data(),
                  reinterpret_cast<void *>(region.begin), bytes);
    else
      require(driver->copyToHost(region.original.data(), region.begin, bytes));
    allocate(region);
    for (const Actual &actual : call.actuals)
      if (rangeOf(actual).overlaps({region.begin, region.end}))
        slots[actual.firstSlot] += region.copy - region.begin;
  }
}

void Copies::allocate(Region &region) {
  // Nothing follows the last element, so that the simulator sees an overrun.
  uint64_t lead = region.begin % kKeptAlignment, address = 0;
  size_t bytes = lead + region.original.size();
  if (driver) {
    require(driver->allocate(bytes, address));
    region.allocation = {nullptr, [owner = driver, address](void *) {
                           owner->release(address);
                         }};
  } else {
    static constexpr std::align_val_t kAlignment{kKeptAlignment};
    region.allocation = {operator new(bytes, kAlignment), [](void *memory) {
                           operator delete(memory, kAlignment);
                         }};
    address = reinterpret_cast<uintptr_t>(region.allocation.get());
  }
  region.copy = address + lead;
}

void Copies::reset() {
  for (const Region &region : regions) {
    const std::vector<std::byte> &bytes = region.original;
    if (driver)
      require(driver->copyToDevice(region.copy, bytes.data(), bytes.size()));
    else
      std::ranges::copy(bytes, reinterpret_cast<std::byte *>(region.copy));
  }
  // Such a copy may still be under way on the default stream.
  if (driver)
    require(driver->synchronize(nullptr));
}

void Copies::writeBack() {
  for (const Region &region : regions) {
    std::vector<std::byte> now(region.original.size());
    require(driver->copyToHost(now.data(), region.copy, now.size()));
    // The other bytes may be read-only, or another thread's.
    for (size_t i = 0; i < now.size(); ++i)
      if (now[i] != region.original[i])
        reinterpret_cast<std::byte *>(region.begin)[i] = now[i];
  }
}
