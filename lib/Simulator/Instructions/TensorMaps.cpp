//===- TensorMaps.cpp - Tensor maps that a kernel builds ------------------===//

#include "../TensorMap.h"
#include "Execution.h"

#include <cstring>

namespace mlir::tile::simulator {

static constexpr uint64_t mapBytes = sizeof(runtime::TensorMap);

/// Tracks an access to the whole of a map, which writes `data` if there is any.
static bool trackMap(Warp &warp, const Place &place, unsigned lane,
                     const std::byte *data = nullptr) {
  for (uint64_t at = 0; at < mapBytes; at += Shadow::cellBytes)
    if (!(data ? warp.write(advance(place, at), Shadow::cellBytes,
                            warp.makeAccess(lane), lane, data + at)
               : warp.track(advance(place, at), Shadow::cellBytes,
                            warp.makeAccess(lane), lane)))
      return false;
  return true;
}

/// Whether the simulator knows the value.
static bool replaceField(TensorMapFields &map, std::string_view field,
                         unsigned axis, uint64_t value) {
  // By the ISA's numbers for the types, of which the last is tf32.
  constexpr uint64_t elementBytes[] = {1, 2, 4, 4, 8, 8, 2, 4, 4, 8, 2, 4};
  map.signature = TensorMapFields::builtSignature;
  if (field == "global_address") {
    map.base = value;
  } else if (field == "rank" && value < TensorMapFields::mostAxes) {
    map.rank = value + 1;
  } else if (field == "box_dim" && value <= UINT16_MAX) {
    map.box[axis] = value;
  } else if (field == "global_dim") {
    map.extents[axis] = value;
  } else if (field == "global_stride" && axis + 1 < TensorMapFields::mostAxes) {
    map.strideBytes[axis + 1] = value;
  } else if (field == "element_stride" && value == 1) {
    map.axesWithSteps |= 1 << axis;
  } else if (field == "elemtype" && value < std::size(elementBytes)) {
    map.strideBytes[0] = elementBytes[value];
    map.rounds = value == std::size(elementBytes) - 1;
  } else if (field == "swizzle_mode" && value <= 3) {
    map.swizzleBytes = value ? 16 << value : 0;
  } else {
    return (field == "interleave_layout" || field == "fill_mode") && value == 0;
  }
  return true;
}

static Action decodeReplace(Decoder &d) {
  d.requireSm90a();
  d.expect("tile");
  std::string_view field =
      d.takeOneOf("box_dim global_dim global_stride element_stride");
  bool hasAxis = !field.empty();
  if (!hasAxis)
    field = d.expectOneOf("global_address rank elemtype interleave_layout "
                          "swizzle_mode fill_mode");
  Space space = d.takeSpace("global shared");
  d.expect("b1024");
  const Type &type = d.takeType(
      field == "global_address" || field == "global_stride" ? "b64" : "b32");
  Address address = d.takeAddress(space);
  auto axis =
      unsigned(hasAxis ? d.takeImmediate(0, TensorMapFields::mostAxes - 1) : 0);
  Row source = d.takeSource(type);
  uint64_t mask = type.getWidth() == 64 ? UINT64_MAX : UINT32_MAX;
  return [=](Warp &warp, LaneMask lanes) {
    for (unsigned lane : EachLane{lanes}) {
      Place place = locate(warp, address, mapBytes, mapBytes, lane);
      if (!place || !trackMap(warp, place, lane))
        return;
      runtime::TensorMap map;
      TensorMapFields fields;
      std::memcpy(&map, place.data, sizeof(map));
      std::memcpy(&fields, &map, sizeof(fields));
      if (uint64_t value = warp[source][lane] & mask;
          !replaceField(fields, field, axis, value)) {
        warp.fail("invalid operand", laneBit(lane),
                  concat("set a tensor map's ", field, " to ", value));
        return;
      }
      std::memcpy(&map, &fields, sizeof(fields));
      if (!trackMap(warp, place, lane, map.bytes.data()))
        return;
    }
  };
}

static Action decodePublish(Decoder &d) {
  d.require(90);
  d.expect("global");
  d.expect("shared::cta");
  d.expect("tensormap::generic");
  d.expect("release");
  d.expectOneOf("cta cluster gpu sys");
  d.takeSyncAligned();
  Address to = d.takeAddress(Space::Global),
          from = d.takeAddress(Space::Shared);
  d.takeImmediate(mapBytes, mapBytes);
  return [=](Warp &warp, LaneMask lanes) {
    if (!warp.requireWholeWarp(lanes))
      return;
    Place source = locate(warp, from, mapBytes, mapBytes, /*lane=*/0);
    Place target =
        source ? locate(warp, to, mapBytes, mapBytes, /*lane=*/0) : Place();
    if (target && trackMap(warp, source, /*lane=*/0))
      std::memcpy(target.data, source.data, mapBytes);
  };
}

Action makeTensorMapAcquire(Address address) {
  return [=](Warp &warp, LaneMask lanes) {
    for (unsigned lane : EachLane{lanes})
      if (Place place = locate(warp, address, mapBytes,
                               alignof(runtime::TensorMap), lane))
        std::memcpy(&warp.block.acquiredMaps[place.address], place.data,
                    mapBytes);
  };
}

std::string findUseFault(const Block &block, const Place &place) {
  TensorMapFields map;
  std::memcpy(&map, place.data, sizeof(map));
  if (map.signature == TensorMapFields::validSignature)
    return "";
  if (map.signature != TensorMapFields::builtSignature)
    return "used something that is not a tensor map";
  auto acquired = block.acquiredMaps.find(place.address);
  if (acquired == block.acquiredMaps.end() ||
      std::memcmp(&acquired->second, place.data, mapBytes) != 0)
    return "used a tensor map that has changed since its block last acquired "
           "it";
  std::string fault = findFault(map, block.shared.size());
  return fault.empty() ? "" : "used an invalid tensor map: " + fault;
}

std::span<const Opcode> getTensorMapOpcodes() {
  static constexpr Opcode opcodes[] = {
      {"tensormap.replace", decodeReplace},
      {"tensormap.cp_fenceproxy", decodePublish},
  };
  return opcodes;
}

} // namespace mlir::tile::simulator
