//===- Facts.cpp - What is true of a launch's real arguments --------------===//

#include "tile/Runtime/Facts.h"

#include <algorithm>
#include <bit>

using namespace mlir::tile;
using namespace mlir::tile::runtime;

AddressRange runtime::getAddressRange(std::span<const int64_t> view,
                                      int64_t elementBytes) {
  size_t rank = view.size() / 2;
  __int128 begin = static_cast<uint64_t>(view[0]), end = begin + elementBytes;
  for (size_t axis = 0; axis < rank; ++axis) {
    int64_t extent = view[1 + axis], stride = view[1 + rank + axis];
    if (extent <= 0)
      return {};
    // No real array is cut short by this, and the sums cannot overflow.
    auto reach = std::clamp<__int128>(__int128(extent - 1) * stride, INT64_MIN,
                                      INT64_MAX);
    (reach < 0 ? begin : end) += reach * elementBytes;
  }
  return {begin, end};
}

std::optional<int64_t> runtime::findUnitStride(std::span<const int64_t> view) {
  // Several axes have stride 1 only if all but one are trivial: take that one.
  size_t rank = view.size() / 2;
  std::optional<int64_t> best;
  for (size_t axis = 0; axis < rank; ++axis)
    if (view[1 + rank + axis] == 1 &&
        (!best || view[1 + axis] >= view[1 + *best]))
      best = axis;
  return best;
}

ViewFacts runtime::observeFacts(std::span<const int64_t> view,
                                int64_t elementBytes,
                                std::optional<int64_t> unitStride,
                                int64_t maxAlignment) {
  auto alignmentOf = [&](uint64_t count, uint64_t bytes) {
    return int64_t(1) << std::countr_zero((count * bytes) | maxAlignment);
  };
  int64_t rank = view.size() / 2;
  ViewFacts facts;
  facts.align = alignmentOf(view[0], 1);
  facts.unitStride = unitStride;
  facts.bounded = rank > 0;
  if (rank > (unitStride ? 1 : 0))
    facts.strideAlign = maxAlignment;
  for (int64_t axis = 0; axis < rank; ++axis) {
    int64_t extent = view[1 + axis], stride = view[1 + rank + axis];
    if (axis == unitStride)
      facts.extentAlign = alignmentOf(extent, elementBytes);
    else
      facts.strideAlign =
          std::min(facts.strideAlign, alignmentOf(stride, elementBytes));
    facts.bounded &= extent >= 1 && extent <= ViewFacts::kMaxBoundedExtent &&
                     stride >= 1 && stride <= ViewFacts::kMaxBoundedStride;
  }
  return facts;
}

runtime::ViewFacts runtime::observeCoarseFacts(std::span<const int64_t> view,
                                               int64_t elementBytes,
                                               bool forGpu) {
  // The widest access of a GPU. Nothing on a CPU gains from alignment.
  int64_t widest = forGpu ? 16 : 1;
  // A word is the least that cp.async copies.
  int64_t word = elementBytes < 4 ? 4 : widest;
  ViewFacts facts =
      observeFacts(view, elementBytes, findUnitStride(view), widest);
  for (int64_t *bytes : {&facts.align, &facts.strideAlign, &facts.extentAlign})
    *bytes = *bytes == widest ? widest : *bytes >= word ? word : 1;
  return facts;
}

int64_t runtime::encodeCoarseFacts(const ViewFacts &facts) {
  int64_t code = facts.unitStride.value_or(-1) + 1;
  for (int64_t bytes : {facts.align, facts.strideAlign, facts.extentAlign})
    code = 3 * code + (bytes > 1) + (bytes > 4);
  return 2 * code + facts.bounded;
}
