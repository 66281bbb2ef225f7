//===- Clocks.cpp - What happens before what ------------------------------===//

#include "Clocks.h"

#include <algorithm>

namespace mlir::tile::simulator {

static void joinTimes(std::vector<Time> &target,
                      const std::vector<Time> &source) {
  if (target.size() < source.size())
    target.resize(source.size());
  std::transform(source.begin(), source.end(), target.begin(), target.begin(),
                 [](Time a, Time b) { return std::max(a, b); });
}

void Clock::raise(unsigned slot, Time time, View view) {
  std::vector<Time> &known = times[view];
  if (known.size() <= slot)
    known.resize(alignTo(slot + 1, warpSize));
  known[slot] = std::max(known[slot], time);
}

void Clock::join(const Clock &other) {
  for (View view : {Happened, FencedShared, FencedGlobal})
    joinTimes(times[view], other.times[view]);
}

void Clock::fence(View view) { joinTimes(times[view], times[Happened]); }

void Clock::clear() {
  for (std::vector<Time> &known : times)
    known.clear();
}

void WarpClocks::separate(LaneMask lanes) {
  for (size_t i = 0, count = groups.size(); i < count; ++i) {
    LaneMask inside = groups[i].lanes & lanes;
    if (!inside || inside == groups[i].lanes)
      continue;
    groups[i].lanes &= ~lanes;
    groups.push_back({inside, groups[i].clock});
  }
}

void WarpClocks::stamp(LaneMask lanes, Clock &target, Clock::View view) const {
  for (unsigned lane = 0; lane < warpSize; ++lane)
    target.raise(slot + lane, lanes & laneBit(lane) ? now : syncedAt, view);
}

void WarpClocks::release(LaneMask lanes, Clock &target) {
  for (const Group &group : groups)
    if (group.lanes & lanes)
      target.join(group.clock);
  stamp(lanes, target, Clock::Happened);
  ++now;
}

void WarpClocks::acquire(LaneMask lanes, const Clock &source) {
  separate(lanes);
  for (Group &group : groups)
    if (group.lanes & lanes)
      group.clock.join(source);
}

void WarpClocks::learn(LaneMask lanes, unsigned agent, Time time) {
  separate(lanes);
  for (Group &group : groups)
    if (group.lanes & lanes)
      group.clock.raise(agent, time);
}

void WarpClocks::synchronize(LaneMask lanes) {
  if (lanes != allLanes) {
    Clock common;
    release(lanes, common);
    acquire(lanes, common);
    return;
  }
  for (; groups.size() > 1; groups.pop_back())
    groups.front().clock.join(groups.back().clock);
  groups.front().lanes = allLanes;
  syncedAt = now++;
}

void WarpClocks::fenceProxy(LaneMask lanes, Clock::View view) {
  separate(lanes);
  for (Group &group : groups) {
    if (!(group.lanes & lanes))
      continue;
    group.clock.fence(view);
    stamp(group.lanes, group.clock, view);
  }
  ++now;
}

} // namespace mlir::tile::simulator
