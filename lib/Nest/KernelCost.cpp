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

/// Two resources overlap, but not perfectly.
static double overlap(double first, double second) {
  return std::cbrt(first * first * first + second * second * second);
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

/// Bytes that are used again come from the nearest store that holds their
/// arrays, or else from the last cache, since neighbouring blocks use them at
/// about the same time.
static double timeRepeatedBytes(const Work &work, const Resources &resources,
                                double active) {
  size_t level = 0;
  while (level + 2 < resources.stores.size() &&
         work.footprint > resources.stores[level].bytes * active)
    ++level;
  const Store &store = resources.stores[level];
  return (work.loaded - work.read +
          store.writeCost * (work.stored - work.written)) /
         resources.getBandwidth(store, active);
}

static double timeArithmetic(const Work &work, const Resources &resources) {
  // Starting a block, and moving four bytes between a register and the nearest
  // cache.
  const double scalarsForBlock = resources.isGpu ? 100 : 20,
               additionsForWord = 1;
  const machine::Rates &rates = resources.rates;
  double moved = std::max(work.loaded - work.multiplied, 0.0) + work.stored;
  double seconds =
      (work.scalars + scalarsForBlock * work.blocks) / rates.scalar +
      (work.elements + additionsForWord * moved / 4) / rates.elementwise +
      work.specials / rates.special;
  for (const auto &[name, flops] : work.flops)
    seconds +=
        flops / rates.products.at(rates.products.contains(name) ? name : "f32");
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
                 overlap(compute, overlap(distinct, repeated));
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
  OwningOpRef<ModuleOp> module = isolate(kernel);
  Items items = toItems(kernel.getArgumentTypes(), arguments);
  for (auto [item, type] : llvm::zip(items, kernel.getArgumentTypes()))
    if (isa<PointerType>(type))
      item = {};
  return estimate(countWork(getEntry(*module), grid, items), resources);
}
