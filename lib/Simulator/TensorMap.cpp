//===- TensorMap.cpp - The simulator's TMA descriptors --------------------===//

#include "TensorMap.h"

#include "Support.h"

#include <cstring>

namespace mlir::tile::simulator {

/// Returns the first rule that `shape` breaks, or nothing.
static std::string findFault(const runtime::TensorMapShape &shape,
                             uint64_t sharedBytes) {
  size_t rank = shape.extents.size();
  if (rank < 1 || rank > TensorMapFields::mostAxes)
    return concat("expected 1 to 5 axes, got ", rank);
  if (shape.box.size() != rank || shape.strideBytes.size() != rank - 1)
    return concat("expected ", rank, " box extents and ", rank - 1,
                  " strides, got ", shape.box.size(), " and ",
                  shape.strideBytes.size());
  auto elementBytes = uint64_t(shape.elementBytes);
  if (!std::has_single_bit(elementBytes) || elementBytes > 8)
    return concat("expected elements of 1, 2, 4 or 8 bytes, got ",
                  shape.elementBytes);
  if (shape.rounds && elementBytes != 4)
    return concat("expected elements of 4 bytes to round, got ", elementBytes);
  if (shape.base % 16)
    return concat("expected a base aligned to 16 bytes, got ",
                  toHex(shape.base));
  for (uint64_t extent : shape.extents)
    if (extent < 1 || extent > uint64_t(1) << 32)
      return concat("expected an extent from 1 to 2^32, got ", extent);
  for (uint64_t stride : shape.strideBytes)
    if (stride % 16 || stride >> 40)
      return concat("expected a stride that is a multiple of 16 bytes and "
                    "below 2^40, got ",
                    stride);
  uint64_t boxBytes = elementBytes;
  for (uint32_t extent : shape.box) {
    if (extent < 1 || extent > 256)
      return concat("expected a box extent from 1 to 256, got ", extent);
    boxBytes *= extent;
  }
  if (boxBytes > sharedBytes)
    return concat("expected a box that fits ", sharedBytes,
                  " bytes of shared memory, got ", boxBytes);
  int64_t rowBytes = shape.box[0] * shape.elementBytes;
  if (rowBytes % 16)
    return concat("expected box rows of a multiple of 16 bytes, got ",
                  rowBytes);
  int64_t span = shape.swizzleBytes;
  if (span != 0 && span != 32 && span != 64 && span != 128)
    return concat("expected a swizzle of 0, 32, 64 or 128 bytes, got ", span);
  if (span && rowBytes > span)
    return concat("expected box rows of at most the swizzle's ", span,
                  " bytes, got ", rowBytes);
  // The driver allows these, but the ISA does not say how they are laid out.
  if (rowBytes < span)
    return concat("the simulator needs box rows as wide as the swizzle's ",
                  span, " bytes, got ", rowBytes);
  return "";
}

std::string findFault(const TensorMapFields &map, uint64_t sharedBytes) {
  if (map.rank < 1 || map.rank > TensorMapFields::mostAxes ||
      std::countr_one(map.axesWithSteps) < map.rank)
    return "expected a rank, and an element stride for each axis";
  runtime::TensorMapShape shape;
  shape.base = map.base;
  shape.elementBytes = int64_t(map.strideBytes[0]);
  shape.extents.assign(map.extents.begin(), map.extents.begin() + map.rank);
  shape.strideBytes.assign(map.strideBytes.begin() + 1,
                           map.strideBytes.begin() + map.rank);
  shape.box.assign(map.box.begin(), map.box.begin() + map.rank);
  shape.swizzleBytes = map.swizzleBytes;
  shape.rounds = map.rounds;
  return findFault(shape, sharedBytes);
}

runtime::Outcome encodeTensorMap(const runtime::TensorMapShape &shape,
                                 uint64_t sharedBytes,
                                 runtime::TensorMap &map) {
  if (std::string fault = findFault(shape, sharedBytes); !fault.empty())
    return {TILE_ERROR_INVALID_ARGUMENT, "invalid tensor map: " + fault};
  TensorMapFields fields{};
  fields.signature = TensorMapFields::validSignature;
  fields.base = shape.base;
  fields.rank = shape.extents.size();
  fields.swizzleBytes = shape.swizzleBytes;
  fields.rounds = shape.rounds;
  fields.axesWithSteps = UINT8_MAX;
  for (unsigned axis = 0; axis < fields.rank; ++axis) {
    fields.extents[axis] = shape.extents[axis];
    fields.strideBytes[axis] =
        axis ? shape.strideBytes[axis - 1] : shape.elementBytes;
    fields.box[axis] = shape.box[axis];
  }
  static_assert(sizeof(fields) <= sizeof(map.bytes));
  map = {};
  std::memcpy(map.bytes.data(), &fields, sizeof(fields));
  return {};
}

} // namespace mlir::tile::simulator
