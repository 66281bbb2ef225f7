//===- Sites.h - Where supersteps run ---------------------------*- C++ -*-===//

#ifndef TILE_MACHINE_SITES_H
#define TILE_MACHINE_SITES_H

#include "tile/Machine/Model.h"

namespace mlir::tile::machine {

/// A cache or a main memory, as one worker finds it.
struct Store {
  /// Its share, while all the workers that have this store use it.
  double bytes = 0, bandwidth = 0;
  /// Its bandwidth while no other does.
  double bandwidthAlone = 0;
  /// How many times longer a byte takes to write than to read.
  double writeCost = 1;
};

/// What a launch has to work with.
struct Resources {
  bool isGpu = false;
  int64_t workers = 1;
  Rates rates = {};
  /// The nearest first. The last is the main memory.
  std::vector<Store> stores = {};
  double launch = 0, barrier = 0;
  /// How many workers saturate one main memory.
  int64_t saturating = 1;

  /// Of `store`, for so many active workers together.
  double getBandwidth(const Store &store, double active) const {
    return std::min(active * store.bandwidthAlone,
                    static_cast<double>(workers) * store.bandwidth);
  }
};

/// A node of the machine, together with those below it that have no siblings.
/// A GPU has no sites inside it, since a kernel's grid is that level.
struct Site {
  /// How many children it has, counting each copy.
  int64_t getFanOut() const;
  /// The place among `children` of what child number `position` is a copy of.
  size_t getKind(int64_t position) const;
  /// How many levels lie below it.
  int64_t getHeight() const;

  Level level = Level::Rank;
  int64_t count = 1;
  std::string target;
  /// As a node's.
  std::vector<int> processors;
  Resources resources;
  /// Zero if it has its parent's memory.
  double link = 0;
  /// Among its children.
  double barrier = 0;
  std::vector<Site> children = {};
};

/// The top site is a network only if that has several ranks.
Site makeSites(Node root);

/// The first site that has a GPU, or else `top`.
const Site &findGpuSite(const Site &top);

} // namespace mlir::tile::machine

#endif // TILE_MACHINE_SITES_H
