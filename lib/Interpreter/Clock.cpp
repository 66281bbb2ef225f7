//===- Clock.cpp - What a block knows to have happened --------------------===//

#include "Clock.h"

#include "llvm/ADT/STLExtras.h"

using mlir::tile::interpreter::Clock;

uint32_t Clock::getEpoch(uint32_t block) const {
  return std::prev(std::ranges::upper_bound(runs, block, {}, &Run::first))
      ->epoch;
}

void Clock::learn(uint32_t block, uint32_t epoch) {
  Clock single;
  single.runs.append({{block, epoch}, {block + 1, 0}});
  join(single);
}

void Clock::join(const Clock &other) {
  decltype(runs) joined;
  const Run *ours = runs.begin(), *theirs = other.runs.begin();
  auto getNextStart = [](const Run *run, const Run *end) {
    return run + 1 == end ? UINT32_MAX : run[1].first;
  };
  for (uint32_t block = 0; block != UINT32_MAX;) {
    while (getNextStart(ours, runs.end()) <= block)
      ++ours;
    while (getNextStart(theirs, other.runs.end()) <= block)
      ++theirs;
    uint32_t epoch = std::max(ours->epoch, theirs->epoch);
    if (joined.empty() || joined.back().epoch != epoch)
      joined.push_back({block, epoch});
    block = std::min(getNextStart(ours, runs.end()),
                     getNextStart(theirs, other.runs.end()));
  }
  runs = std::move(joined);
}
