//===- Place.h - A site of this process, and its thread ---------*- C++ -*-===//

#ifndef TILE_LIB_NEST_PLACE_H
#define TILE_LIB_NEST_PLACE_H

#include "Device.h"
#include "ProgramCost.h"
#include "tile/Machine/Sites.h"

#include <optional>
#include <sched.h>

namespace mlir::tile::nest {

/// Keeps this thread on those of `processors` that it may use, while it lives.
class Binding {
public:
  explicit Binding(ArrayRef<int> processors);
  Binding(const Binding &) = delete;
  ~Binding();

private:
  std::optional<cpu_set_t> before;
};

/// One copy of a site.
class Place {
public:
  Place(const machine::Site &site, std::vector<int> processors,
        std::string hostTarget);
  ~Place();

  /// A site with nothing below it is its own only child.
  int64_t countChildren() const {
    return std::max<int64_t>(site.getFanOut(), 1);
  }
  Place &getChild(int64_t position);

  /// Calls `work` with each position at once, on that child's cores. `work`
  /// must not throw. `whileWaiting` is called now and then, on this thread.
  void runChildren(function_ref<void(int64_t)> work,
                   function_ref<void()> whileWaiting);

  const machine::Site &site;
  Device device;
  KnownWeights weights;

private:
  class Worker;

  void makeChildren();

  std::vector<int> processors;
  std::string hostTarget;
  std::vector<std::unique_ptr<Place>> children;
  /// Kept, so that its OpenMP team is too.
  std::unique_ptr<Worker> worker;
};

} // namespace mlir::tile::nest

#endif // TILE_LIB_NEST_PLACE_H
