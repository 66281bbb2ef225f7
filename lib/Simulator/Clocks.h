//===- Clocks.h - What happens before what ----------------------*- C++ -*-===//
//
// Whatever accesses memory is an agent with a slot in a vector clock: a thread,
// and each queue of asynchronous work that completes in order, such as one
// thread's `cp.async` copies or the bulk loads that signal one mbarrier. An
// access is stamped with its agent's time. Synchronisation passes clocks on,
// and waiting for asynchronous work raises the queue's slot in the waiter's
// clock. So an access precedes a thread's next step exactly when that thread's
// clock has reached its stamp, whatever order the two really ran in.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_SIMULATOR_CLOCKS_H
#define TILE_SIMULATOR_CLOCKS_H

#include "Support.h"

#include <array>
#include <vector>

namespace mlir::tile::simulator {

using Slot = uint16_t;
using Time = uint32_t;

class Clock {
public:
  /// Besides what has happened, a clock keeps the part of it that has since
  /// passed through a `fence.proxy.async` on each kind of memory.
  enum View { Happened, FencedShared, FencedGlobal };

  Time get(View view, unsigned slot) const {
    return slot < times[view].size() ? times[view][slot] : 0;
  }
  bool isEmpty() const { return times[Happened].empty(); }
  void raise(unsigned slot, Time time, View view = Happened);
  void join(const Clock &other);
  /// Lets `view` catch up with all that has happened.
  void fence(View view);
  void clear();

private:
  std::array<std::vector<Time>, 3> times;
};

/// What one thread knows to have happened.
struct Observer {
  const Clock *clock;
  /// The slot of lane 0 of the thread's warp.
  Slot warp;
  unsigned lane;
  /// The time up to which it knows of all its warp's lanes.
  Time syncedAt;

  bool knows(Slot agent, unsigned agentLane, Time time) const {
    return clock->get(Clock::Happened, agent + agentLane) >= time ||
           (agent == warp && (agentLane == lane || time <= syncedAt));
  }
};

/// The clocks of a warp's threads. Lanes that have synchronised alike share
/// one, and all share a time, so converged code pays for a warp, not a thread.
class WarpClocks {
public:
  explicit WarpClocks(Slot slot) : slot(slot), groups{{allLanes, {}}} {}

  Slot getSlot() const { return slot; }
  Time getTime() const { return now; }

  Observer getObserver(unsigned lane) const {
    const Group *group = groups.data();
    while (!(group->lanes & laneBit(lane)))
      ++group;
    return {&group->clock, slot, lane, syncedAt};
  }

  /// Adds to `target` all that `lanes` have done and know of.
  void release(LaneMask lanes, Clock &target);
  void acquire(LaneMask lanes, const Clock &source);
  /// Tells `lanes` that the work of `agent` up to `time` is complete.
  void learn(LaneMask lanes, unsigned agent, Time time);
  void synchronize(LaneMask lanes = allLanes);
  void fenceProxy(LaneMask lanes, Clock::View view);

private:
  struct Group {
    LaneMask lanes;
    Clock clock;
  };

  /// Splits groups until each lies wholly inside `lanes` or wholly outside.
  void separate(LaneMask lanes);
  void stamp(LaneMask lanes, Clock &target, Clock::View view) const;

  Slot slot;
  Time now = 1;
  Time syncedAt = 0;
  std::vector<Group> groups;
};

} // namespace mlir::tile::simulator

#endif // TILE_SIMULATOR_CLOCKS_H
