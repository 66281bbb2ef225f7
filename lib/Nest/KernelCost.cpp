//===- KernelCost.cpp - How long a launch takes ---------------------------===//

#include "KernelCost.h"
#include "Kernel.h"

#include <cmath>

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::nest;
using machine::Resources;
using machine::Store;

std::string Cost::getBound() const {
  auto longest = llvm::max_element(resources, llvm::less_second());
  return longest == resources.end() ? "nothing" : longest->first;
}

void Cost::add(const Cost &other, double times) {
  seconds += times * other.seconds;
  for (const auto &[name, time] : other.resources)
    resources[name] += times * time;
  isGuess |= other.isGuess;
}

/// Resources overlap, but not perfectly; a GPU's many warps come nearer to it.
static double overlap(std::initializer_list<double> times, bool onGpu) {
  double power = onGpu ? 3 : 1.5, sum = 0;
  for (double time : times)
    sum += std::pow(time, power);
  return std::pow(sum, 1 / power);
}

/// The part of `footprint` that a store of `capacity` keeps from one sweep to
/// the next.
static double getHitRate(double footprint, double capacity) {
  return std::clamp(2 - 1.5 * footprint / capacity, 0.0, 1.0);
}

/// The distinct bytes come from the nearest stores that hold them.
static void addDistinctBytes(Cost &cost, const Work &work,
                             const Resources &resources, double active) {
  double missed = 1;
  for (const Store &store : resources.stores) {
    bool isMain = &store == &resources.stores.back();
    bool isPrivate = !resources.isGpu && &store == &resources.stores.front();
    double capacity =
        store.bytes *
        (isPrivate ? active : static_cast<double>(resources.workers));
    double served =
        isMain
            ? missed
            : std::max(missed - 1 + getHitRate(work.footprint, capacity), 0.0);
    cost.resources[isMain ? "memory" : "cache"] +=
        served * (work.read + store.writeCost * work.written) /
        resources.getBandwidth(store, active);
    missed -= served;
  }
}

/// Bytes that are used again come from the nearest cache that holds what a
/// block uses, since neighbouring blocks use them at about the same time.
static double timeRepeatedBytes(const Work &work, const Resources &resources,
                                double active) {
  size_t level = 0;
  while (level + 2 < resources.stores.size() &&
         work.loaded / work.blocks > resources.stores[level].bytes)
    ++level;
  const Store &store = resources.stores[level];
  // A GPU copies the operands of products in bulk, and once for a pair of
  // blocks.
  constexpr double kBulkSaving = 2.0 / 3;
  double loaded = work.loaded - work.read;
  loaded -=
      resources.isGpu ? kBulkSaving * std::min(loaded, work.multiplied) : 0;
  return (loaded + store.writeCost * (work.stored - work.written)) /
         resources.getBandwidth(store, active);
}

static double timeArithmetic(const Work &work, const Resources &resources) {
  // Starting a block; and a slice, which mostly stays in a GPU's registers.
  const double scalarsForBlock = resources.isGpu ? 100 : 20,
               additionsForSlice = resources.isGpu ? 0.5 : 2.5;
  const machine::Rates &rates = resources.rates;
  double words =
      (std::max(work.loaded - work.multiplied, 0.0) + work.stored) / 4;
  double seconds =
      (work.scalars + scalarsForBlock * work.blocks) / rates.scalar +
      (work.elements + words + additionsForSlice * work.sliced) /
          rates.elementwise +
      work.specials / rates.special + work.rearranged / rates.rearranged;
  double multiplying = 0;
  for (const auto &[name, flops] : work.flops)
    multiplying +=
        flops / rates.products.at(rates.products.contains(name) ? name : "f32");
  // Tensor cores work beside the other units.
  seconds = resources.isGpu ? overlap({seconds, multiplying}, /*onGpu=*/true)
                            : seconds + multiplying;
  // What does not fit a multiprocessor's registers goes through memory each
  // time that it is used.
  constexpr double kRegisterBytes = 160 << 10;
  return resources.isGpu && work.largestTile > kRegisterBytes ? 4 * seconds
                                                              : seconds;
}

Cost nest::estimate(const Work &work, const Resources &resources) {
  Cost cost = {.isGuess = work.isGuess};
  if (work.blocks == 0)
    return cost;
  // The workers that are busy on average, while the busiest does its blocks.
  double active =
      work.blocks /
      std::ceil(work.blocks / static_cast<double>(resources.workers));
  addDistinctBytes(cost, work, resources, active);
  double distinct = cost.resources["memory"] + cost.resources["cache"];
  double repeated = timeRepeatedBytes(work, resources, active);
  double compute = timeArithmetic(work, resources) / active;
  cost.resources["cache"] += repeated;
  cost.resources["compute"] = compute;
  cost.resources["launch"] = resources.launch;
  cost.resources["barrier"] = resources.barrier * work.barriers / work.blocks;
  cost.seconds = resources.launch + cost.resources["barrier"] +
                 overlap({compute, distinct, repeated}, resources.isGpu);
  return cost;
}

Cost nest::estimateCopy(double bytes, const Resources &resources) {
  Work work;
  work.read = work.written = bytes;
  work.footprint = 2 * bytes;
  Cost cost;
  addDistinctBytes(cost, work, resources,
                   resources.isGpu ? static_cast<double>(resources.workers)
                                   : 1);
  cost.seconds = cost.resources["memory"] + cost.resources["cache"];
  return cost;
}

Cost nest::predict(KernelOp kernel, const runtime::Grid &grid,
                   ArrayRef<Argument> arguments, const Resources &resources) {
  OwningOpRef<ModuleOp> module = simplify(*isolate(kernel));
  Items items = toItems(kernel.getArgumentTypes(), arguments);
  for (auto [item, type] : llvm::zip(items, kernel.getArgumentTypes()))
    if (isa<PointerType>(type))
      item = {};
  return estimate(countWork(getEntry(*module), grid, items), resources);
}
