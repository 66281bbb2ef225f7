//===- Shadow.cpp - Finds races from the history of memory ----------------===//

#include "Shadow.h"

namespace mlir::tile::simulator {

using Observers = std::span<const Observer>;

static bool isPlainWrite(const Access &access) {
  return access.writes && !access.isStrong;
}

/// A lane of `earlier` that some observer does not know of, as a mask; or none.
static LaneMask findUnknownLane(const Access &earlier, Observers observers) {
  for (const Observer &observer : observers)
    for (unsigned lane : EachLane{earlier.lanes})
      if (!observer.knows(earlier.agent, lane, earlier.time))
        return laneBit(lane);
  return 0;
}

/// Whether `observer` has some lane of `earlier` in `view`.
static bool seesAnyLane(const Access &earlier, const Observer &observer,
                        Clock::View view) {
  for (unsigned lane : EachLane{earlier.lanes})
    if (observer.knows(earlier.agent, lane, earlier.time) &&
        (view == Clock::Happened || earlier.inAsyncProxy ||
         observer.clock->get(view, earlier.agent + lane) >= earlier.time))
      return true;
  return false;
}

static Hazard makeHazard(Hazard::Kind kind, Access earlier, LaneMask lanes,
                         unsigned bytes) {
  earlier.lanes = lanes;
  earlier.bytes &= bytes;
  return {kind, earlier};
}

/// A write to `bytes` that is not in the observer's `view`, nor has a twin
/// there.
static const Access *findUnseenWrite(const Shadow::Cell &cell, unsigned bytes,
                                     const Observer &observer,
                                     Clock::View view) {
  for (const Access &earlier : cell)
    if (isPlainWrite(earlier) && (earlier.bytes & bytes) &&
        seesAnyLane(earlier, observer, view))
      bytes &= ~earlier.bytes;
  if (bytes)
    for (const Access &earlier : cell)
      if (isPlainWrite(earlier) && (earlier.bytes & bytes))
        return &earlier;
  return nullptr;
}

static std::optional<Hazard> checkRead(const Shadow::Cell &cell,
                                       const Access &access,
                                       Observers observers,
                                       Clock::View fenced) {
  Clock::View view = access.inAsyncProxy ? fenced : Clock::Happened;
  bool mayHaveMissedWrite = false;
  for (const Access &earlier : cell) {
    if (!earlier.writes || !(earlier.bytes & access.bytes))
      continue;
    if (access.isNonCoherent)
      return makeHazard(Hazard::StaleCache, earlier, earlier.lanes,
                        access.bytes);
    if (!earlier.isStrong) {
      for (const Observer &observer : observers)
        mayHaveMissedWrite |= !seesAnyLane(earlier, observer, view);
    } else if (!access.isStrong) {
      if (LaneMask lane = findUnknownLane(earlier, observers))
        return makeHazard(Hazard::Race, earlier, lane, access.bytes);
      if (!seesAnyLane(earlier, observers.front(), view))
        return makeHazard(Hazard::MissingProxyFence, earlier, earlier.lanes,
                          access.bytes);
    }
  }
  if (!mayHaveMissedWrite)
    return std::nullopt;
  for (Clock::View needed : {Clock::Happened, view})
    for (const Observer &observer : observers)
      if (const Access *write =
              findUnseenWrite(cell, access.bytes, observer, needed))
        return makeHazard(needed == Clock::Happened ? Hazard::Race
                                                    : Hazard::MissingProxyFence,
                          *write, write->lanes, access.bytes);
  return std::nullopt;
}

/// Also forgets what a plain write is ordered after: whatever would race with
/// that races with the write too.
static std::optional<Hazard> checkWrite(Shadow::Cell &cell,
                                        const Access &access,
                                        Observers observers,
                                        unsigned unchanged) {
  unsigned twinBytes = 0, readBytes = 0;
  for (Access &earlier : cell) {
    unsigned overlap = earlier.bytes & access.bytes;
    if (!overlap || (earlier.isStrong && access.isStrong))
      continue;
    LaneMask lane = findUnknownLane(earlier, observers);
    if (!lane) {
      if (!access.isStrong)
        earlier.bytes &= ~overlap;
    } else if (!earlier.writes) {
      readBytes |= overlap;
    } else if (isPlainWrite(earlier) && isPlainWrite(access) &&
               !(overlap & ~unchanged)) {
      twinBytes |= overlap;
    } else {
      return makeHazard(Hazard::Race, earlier, lane, overlap);
    }
  }
  // Whoever read a twin's value cannot tell when this write lands.
  if (unsigned racing = readBytes & ~twinBytes)
    for (const Access &earlier : cell)
      if (!earlier.writes && (earlier.bytes & racing))
        if (LaneMask lane = findUnknownLane(earlier, observers))
          return makeHazard(Hazard::Race, earlier, lane, racing);
  return std::nullopt;
}

/// Adds `access`, in place of like accesses that its agent made before.
static void remember(Shadow::Cell &cell, const Access &access) {
  bool merged = false;
  for (size_t i = 0; i < cell.size();) {
    Access &earlier = cell[i];
    if (earlier.agent == access.agent && earlier.writes == access.writes &&
        earlier.isStrong == access.isStrong &&
        !(earlier.bytes & ~access.bytes)) {
      bool same = earlier.time == access.time && earlier.pc == access.pc &&
                  earlier.bytes == access.bytes;
      earlier.lanes =
          same ? earlier.lanes | access.lanes : earlier.lanes & ~access.lanes;
      merged |= same;
    }
    if (earlier.lanes && earlier.bytes) {
      ++i;
    } else {
      earlier = cell.back();
      cell.pop_back();
    }
  }
  if (!merged)
    cell.push_back(access);
}

std::optional<Hazard> Shadow::record(uint64_t address, const Access &access,
                                     Observers observers, uint16_t unchanged) {
  Cell &cell = getCell(address);
  std::optional<Hazard> hazard =
      access.writes ? checkWrite(cell, access, observers, unchanged)
                    : checkRead(cell, access, observers, fenced);
  remember(cell, access);
  return hazard;
}

Shadow::Cell &Shadow::getCell(uint64_t address) {
  constexpr uint64_t cellsPerPage = std::tuple_size_v<Page>;
  uint64_t index = address / cellBytes;
  if (index / cellsPerPage != lastPageNumber) {
    lastPageNumber = index / cellsPerPage;
    std::unique_ptr<Page> &page = pages[lastPageNumber];
    if (!page && pool.empty()) {
      page = std::make_unique<Page>();
    } else if (!page) {
      page = std::move(pool.back());
      pool.pop_back();
    }
    lastPage = page.get();
  }
  return (*lastPage)[index % cellsPerPage];
}

Shadow::~Shadow() {
  for (auto &[number, page] : pages) {
    for (Cell &cell : *page)
      cell.clear();
    pool.push_back(std::move(page));
  }
}

} // namespace mlir::tile::simulator
