//===- Support.h - Lane masks and message text ------------------*- C++ -*-===//

#ifndef TILE_SIMULATOR_SUPPORT_H
#define TILE_SIMULATOR_SUPPORT_H

#include <bit>
#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>

namespace mlir::tile::simulator {

constexpr unsigned warpSize = 32;

/// One bit for each thread of a warp.
using LaneMask = uint32_t;
constexpr LaneMask allLanes = ~LaneMask(0);

constexpr LaneMask laneBit(unsigned lane) { return LaneMask(1) << lane; }
constexpr unsigned firstLane(LaneMask lanes) { return std::countr_zero(lanes); }

/// The lanes of a mask as a range: `for (unsigned lane : EachLane{mask})`.
struct EachLane {
  LaneMask rest;

  EachLane begin() const { return *this; }
  EachLane end() const { return {0}; }
  unsigned operator*() const { return firstLane(rest); }
  void operator++() { rest &= rest - 1; }
  bool operator==(const EachLane &) const = default;
};

constexpr uint64_t lowBits(unsigned count) {
  return count >= 64 ? ~uint64_t(0) : (uint64_t(1) << count) - 1;
}

constexpr uint64_t alignTo(uint64_t value, uint64_t alignment) {
  return (value + alignment - 1) / alignment * alignment;
}

/// Joins strings and integers.
template <typename... Parts>
[[gnu::cold]] std::string concat(const Parts &...parts) {
  std::string text;
  auto append = [&]<typename Part>(const Part &part) {
    if constexpr (std::is_integral_v<Part>)
      text += std::to_string(part);
    else
      text += part;
  };
  (append(parts), ...);
  return text;
}

inline std::string toHex(uint64_t value) {
  std::string digits;
  do
    digits.insert(digits.begin(), "0123456789abcdef"[value % 16]);
  while (value /= 16);
  return "0x" + digits;
}

} // namespace mlir::tile::simulator

#endif // TILE_SIMULATOR_SUPPORT_H
