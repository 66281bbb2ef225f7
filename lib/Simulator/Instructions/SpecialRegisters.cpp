//===- SpecialRegisters.cpp - %tid and its kin ----------------------------===//

#include "Execution.h"

namespace mlir::tile::simulator {

using Compute = uint64_t (*)(const Warp &, unsigned lane);

static uint64_t getZero(const Warp &, unsigned) { return 0; }
static uint64_t getOne(const Warp &, unsigned) { return 1; }

static uint64_t getRank(const Warp &warp, unsigned) { return warp.block.rank; }

static uint64_t getClusterSize(const Warp &warp, unsigned) {
  return warp.launch.clusterSize;
}

template <unsigned axis>
static uint64_t getGridSize(const Warp &warp, unsigned) {
  return warp.launch.grid[axis];
}

template <unsigned axis>
static uint64_t getBlockId(const Warp &warp, unsigned) {
  uint64_t rest = warp.block.index;
  for (uint64_t size : std::span(warp.launch.grid).first(axis))
    rest /= size;
  return rest % warp.launch.grid[axis];
}

namespace {
struct SpecialRegister {
  std::string_view name;
  Compute compute;
  /// For `.y` and `.z`, if it has axes and they are alike.
  Compute computeOtherAxis = nullptr;
  unsigned leastVersion = 0;
};
} // namespace

static constexpr SpecialRegister specialRegisters[] = {
    {"%tid",
     [](const Warp &w, unsigned lane) -> uint64_t { return w.getThread(lane); },
     getZero},
    {"%ntid", [](const Warp &w, unsigned) { return w.launch.threads; }, getOne},
    {"%ctaid.x", getBlockId<0>},
    {"%ctaid.y", getBlockId<1>},
    {"%ctaid.z", getBlockId<2>},
    {"%nctaid.x", getGridSize<0>},
    {"%nctaid.y", getGridSize<1>},
    {"%nctaid.z", getGridSize<2>},
    {"%laneid", [](const Warp &, unsigned lane) -> uint64_t { return lane; }},
    {"%warpid", [](const Warp &w, unsigned) -> uint64_t { return w.index; }},
    {"%smid",
     [](const Warp &w, unsigned) {
       return w.block.index % (residentClusters * getClusterSize(w, 0));
     }},
    {"%nsmid",
     [](const Warp &w, unsigned) {
       return residentClusters * getClusterSize(w, 0);
     }},
    {"WARP_SZ", [](const Warp &, unsigned) -> uint64_t { return warpSize; }},
    {"%lanemask_eq",
     [](const Warp &, unsigned lane) -> uint64_t { return laneBit(lane); }},
    {"%lanemask_lt", [](const Warp &, unsigned lane) { return lowBits(lane); }},
    {"%lanemask_le",
     [](const Warp &, unsigned lane) { return lowBits(lane + 1); }},
    {"%lanemask_gt",
     [](const Warp &, unsigned lane) { return ~lowBits(lane + 1); }},
    {"%lanemask_ge",
     [](const Warp &, unsigned lane) { return ~lowBits(lane); }},
    {"%dynamic_smem_size",
     [](const Warp &w, unsigned) { return w.launch.dynamicSharedBytes; }},
    {"%total_smem_size",
     [](const Warp &w, unsigned) -> uint64_t { return w.block.shared.size(); }},
    {"%clusterid.x",
     [](const Warp &w, unsigned) {
       return getBlockId<0>(w, 0) / getClusterSize(w, 0);
     },
     nullptr, 90},
    {"%clusterid.y", getBlockId<1>, nullptr, 90},
    {"%clusterid.z", getBlockId<2>, nullptr, 90},
    {"%nclusterid.x",
     [](const Warp &w, unsigned) {
       return w.launch.grid[0] / getClusterSize(w, 0);
     },
     nullptr, 90},
    {"%nclusterid.y", getGridSize<1>, nullptr, 90},
    {"%nclusterid.z", getGridSize<2>, nullptr, 90},
    {"%cluster_ctaid", getRank, getZero, 90},
    {"%cluster_nctaid", getClusterSize, getOne, 90},
    {"%cluster_ctarank", getRank, nullptr, 90},
    {"%cluster_nctarank", getClusterSize, nullptr, 90},
    {"%is_explicit_cluster",
     [](const Warp &w, unsigned) -> uint64_t {
       return w.launch.kernel.hasExplicitCluster || w.launch.clusterSize > 1;
     },
     nullptr, 90},
};

std::optional<Operand> addSpecialRegister(Kernel &kernel, std::string_view name,
                                          unsigned targetVersion) {
  if (name == "%clock" || name == "%clock64" || name == "%globaltimer" ||
      name == "%globaltimer_lo")
    return Operand{Operand::Timer};
  for (const SpecialRegister &special : specialRegisters) {
    if (!name.starts_with(special.name) || targetVersion < special.leastVersion)
      continue;
    std::string_view axis = name.substr(special.name.size());
    Compute compute = nullptr;
    if (axis == (special.computeOtherAxis ? ".x" : ""))
      compute = special.compute;
    else if (axis == ".y" || axis == ".z")
      compute = special.computeOtherAxis;
    if (!compute)
      continue;
    kernel.presets.push_back({kernel.addRow(), compute});
    return Operand{Operand::SpecialRegister, kernel.presets.back().row};
  }
  return std::nullopt;
}

Row addSharedAddress(Kernel &kernel, std::optional<uint64_t> offset) {
  auto compute = [offset](const Warp &warp, unsigned) {
    return (uint64_t(warp.block.rank) << sharedRankShift) + firstSharedAddress +
           offset.value_or(warp.launch.kernel.staticSharedBytes);
  };
  kernel.presets.push_back({kernel.addRow(), compute});
  return kernel.presets.back().row;
}

} // namespace mlir::tile::simulator
