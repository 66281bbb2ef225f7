//===- Facts.h - What is true of a launch's real arguments ------*- C++ -*-===//

#ifndef TILE_RUNTIME_FACTS_H
#define TILE_RUNTIME_FACTS_H

#include <cstdint>
#include <optional>
#include <span>

namespace mlir::tile::runtime {

/// The addresses from a view's lowest element to just past its highest.
struct AddressRange {
  __int128 begin = 0;
  __int128 end = 0;

  bool isEmpty() const { return begin == end; }
  bool overlaps(const AddressRange &other) const {
    return begin < other.end && other.begin < end && !isEmpty() &&
           !other.isEmpty();
  }
};

/// `view` is a view's slots: its base, extents and strides.
AddressRange getAddressRange(std::span<const int64_t> view,
                             int64_t elementBytes);

/// The facts of `#tile.facts` that concern one view by itself.
struct ViewFacts {
  static constexpr int64_t kMaxBoundedExtent = int64_t(1) << 30;
  static constexpr int64_t kMaxBoundedStride = int64_t(1) << 36;

  int64_t align = 1;
  std::optional<int64_t> unitStride;
  int64_t strideAlign = 1;
  int64_t extentAlign = 1;
  bool bounded = false;
};

/// The axis of `view` that is best called its `unit_stride`, if there is one.
std::optional<int64_t> findUnitStride(std::span<const int64_t> view);

/// What is true of `view`, given its `unitStride` axis, with alignments of at
/// most `maxAlignment` bytes, a power of two.
ViewFacts observeFacts(std::span<const int64_t> view, int64_t elementBytes,
                       std::optional<int64_t> unitStride, int64_t maxAlignment);

/// What a launcher that compiles on demand specialises on: few degrees of
/// alignment make few variants.
ViewFacts observeCoarseFacts(std::span<const int64_t> view,
                             int64_t elementBytes, bool forGpu);

/// Differs for any two results of `observeCoarseFacts` that differ.
int64_t encodeCoarseFacts(const ViewFacts &facts);

} // namespace mlir::tile::runtime

#endif // TILE_RUNTIME_FACTS_H
