//===- LaunchDescription.cpp - The launch description as JSON -------------===//

#include "tile/Runtime/LaunchDescription.h"

#include <nlohmann/json.hpp>

using nlohmann::json;

/// A description has the first of these that can hold it, so that a runtime
/// which would launch it wrongly refuses it, and others do not.
static constexpr int kFirstVersion = 1, kCooperationVersion = 2;

namespace mlir::tile::runtime {

// NOLINTBEGIN(readability-identifier-naming): the library fixes these names.
NLOHMANN_JSON_SERIALIZE_ENUM(ParameterKind,
                             {{ParameterKind::Scalar, "scalar"},
                              {ParameterKind::Pointer, "pointer"},
                              {ParameterKind::View, "view"}})
NLOHMANN_JSON_SERIALIZE_ENUM(Cooperation,
                             {{Cooperation::None, "none"},
                              {Cooperation::GridBarrier, "gridBarrier"},
                              {Cooperation::Queue, "queue"},
                              {Cooperation::DeviceLaunch, "deviceLaunch"}})
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Parameter, name, kind, elementType,
                                   elementBytes, shape, written)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SlotCondition, slot, multipleOf, min, max)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SlotValue, slot, constant)

static void to_json(json &object, const TensorMapRecipe &map) {
  object = {{"elementBytes", map.elementBytes},
            {"baseSlot", map.baseSlot},
            {"extents", map.extents},
            {"strides", map.strides},
            {"box", map.box},
            {"swizzleBytes", map.swizzleBytes},
            {"rounds", map.rounds}};
}

static void from_json(const json &object, TensorMapRecipe &map) {
  map = {object.at("elementBytes"),
         object.at("baseSlot"),
         object.at("extents"),
         object.at("strides"),
         object.at("box"),
         object.at("swizzleBytes"),
         object.value("rounds", false)};
}

static void to_json(json &object, const GpuLaunch &gpu) {
  object = {{"threads", gpu.threads},       {"sharedBytes", gpu.sharedBytes},
            {"persistent", gpu.persistent}, {"tensorMaps", gpu.tensorMaps},
            {"paired", gpu.paired},         {"startsEarly", gpu.startsEarly},
            {"wantsPairs", gpu.wantsPairs}, {"standalone", gpu.standalone}};
  if (gpu.cooperation != Cooperation::None)
    object.update({{"cooperation", gpu.cooperation},
                   {"workspaceBytes", gpu.workspaceBytes},
                   {"zeroedBytes", gpu.zeroedBytes},
                   {"taskSymbol", gpu.taskSymbol},
                   {"pendingLaunches", gpu.pendingLaunches}});
}

static void from_json(const json &object, GpuLaunch &gpu) {
  gpu = {object.at("threads"),
         object.at("sharedBytes"),
         object.at("persistent"),
         object.at("tensorMaps"),
         object.value("paired", false),
         object.value("startsEarly", false),
         object.value("wantsPairs", false),
         object.value("standalone", false),
         object.value("cooperation", Cooperation::None),
         object.value("workspaceBytes", int64_t(0)),
         object.value("zeroedBytes", int64_t(0)),
         object.value("taskSymbol", ""),
         object.value("pendingLaunches", int64_t(0))};
}

static void to_json(json &object, const Variant &variant) {
  object = {{"symbol", variant.symbol},
            {"conditions", variant.conditions},
            {"disjoint", variant.disjoint}};
  if (variant.gpu)
    object["gpu"] = *variant.gpu;
  if (variant.clusterSize != 1)
    object["clusterSize"] = variant.clusterSize;
}

static void from_json(const json &object, Variant &variant) {
  object.at("symbol").get_to(variant.symbol);
  object.at("conditions").get_to(variant.conditions);
  object.at("disjoint").get_to(variant.disjoint);
  if (object.contains("gpu"))
    variant.gpu = object["gpu"].get<GpuLaunch>();
  variant.clusterSize = object.value("clusterSize", int64_t(1));
}

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Kernel, name, parameters, variants)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LaunchDescription, target, kernels)
// NOLINTEND(readability-identifier-naming)

std::string toJson(const LaunchDescription &description) {
  json object = description;
  object["version"] = kFirstVersion;
  for (const Kernel &kernel : description.kernels)
    for (const Variant &variant : kernel.variants)
      if (variant.clusterSize != 1 ||
          (variant.gpu && variant.gpu->cooperation != Cooperation::None))
        object["version"] = kCooperationVersion;
  return object.dump(-1, ' ', /*ensure_ascii=*/true,
                     json::error_handler_t::replace);
}

static bool hasProperWorkspace(const GpuLaunch &gpu) {
  if (gpu.cooperation == Cooperation::None)
    return gpu.workspaceBytes == 0;
  int64_t least =
      gpu.cooperation == Cooperation::GridBarrier ? 1 : kReportBytes;
  return gpu.zeroedBytes >= least && gpu.workspaceBytes >= gpu.zeroedBytes;
}

/// Whether everything that `variant` refers to exists in `kernel`.
static bool isConsistent(const Kernel &kernel, const Variant &variant) {
  int64_t numSlots = 0;
  for (const Parameter &parameter : kernel.parameters)
    numSlots += parameter.getNumSlots();
  auto isSlot = [&](int64_t slot) { return slot >= 0 && slot < numSlots; };
  auto isView = [&](int64_t index) {
    return index >= 0 && index < std::ssize(kernel.parameters) &&
           kernel.parameters[index].kind == ParameterKind::View;
  };
  auto isValue = [&](SlotValue value) { return value.slot < numSlots; };
  auto isCondition = [&](const SlotCondition &condition) {
    return isSlot(condition.slot) && condition.multipleOf > 0;
  };
  auto isPair = [&](std::pair<int64_t, int64_t> pair) {
    return isView(pair.first) && isView(pair.second);
  };
  auto isRecipe = [&](const TensorMapRecipe &map) {
    size_t rank = map.box.size();
    return isSlot(map.baseSlot) && rank >= 1 && rank <= 5 &&
           map.extents.size() == rank && map.strides.size() == rank &&
           std::ranges::all_of(map.extents, isValue) &&
           std::ranges::all_of(map.strides, isValue);
  };
  return std::ranges::all_of(variant.conditions, isCondition) &&
         std::ranges::all_of(variant.disjoint, isPair) &&
         variant.clusterSize > 0 &&
         (!variant.gpu ||
          (std::ranges::all_of(variant.gpu->tensorMaps, isRecipe) &&
           hasProperWorkspace(*variant.gpu)));
}

std::optional<LaunchDescription> parseLaunchDescription(std::string_view text,
                                                        std::string &error) {
  LaunchDescription description;
  try {
    // The library would convert any number to an integer.
    bool isWhole = true;
    json object =
        json::parse(text, [&](int, json::parse_event_t, const json &value) {
          isWhole &=
              !value.is_number_float() && (!value.is_number_unsigned() ||
                                           value.get<uint64_t>() <= INT64_MAX);
          return true;
        });
    if (!isWhole) {
      error = "malformed launch description: expected only integers of 64 bits";
      return std::nullopt;
    }
    if (int64_t version = object.at("version");
        version < kFirstVersion || version > kCooperationVersion) {
      error = "launch description has format version " +
              std::to_string(version) + ", but this runtime reads version " +
              std::to_string(kFirstVersion) + " to " +
              std::to_string(kCooperationVersion);
      return std::nullopt;
    }
    object.get_to(description);
  } catch (const json::exception &exception) {
    error = std::string("malformed launch description: ") + exception.what();
    return std::nullopt;
  }
  for (const Kernel &kernel : description.kernels)
    for (const Variant &variant : kernel.variants)
      if (!isConsistent(kernel, variant) ||
          variant.gpu.has_value() == (description.target == "cpu")) {
        error = "malformed launch description: variant '" + variant.symbol +
                "' does not fit kernel '" + kernel.name + "'";
        return std::nullopt;
      }
  return description;
}

} // namespace mlir::tile::runtime
