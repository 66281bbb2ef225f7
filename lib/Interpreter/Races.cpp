//===- Races.cpp - Finding races between blocks ---------------------------===//

#include "Races.h"

#include <map>

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::interpreter;

void RaceDetector::startBlock(BlockPosition position, const Clock &known) {
  blocks.push_back(position);
  clock = known;
  epoch = 1;
  eventsOfEpoch.clear();
}

Clock RaceDetector::publish() {
  clock.learn(blocks.size() - 1, epoch++);
  eventsOfEpoch.clear();
  return clock;
}

Clock RaceDetector::endBlock() {
  epoch = Clock::kAllEpochs;
  return publish();
}

RaceDetector::Cell &RaceDetector::getCell(uint64_t address) {
  auto &page = pages[address / granule / kPageCells];
  if (!page)
    page = std::make_unique<std::array<Cell, kPageCells>>();
  return (*page)[address / granule % kPageCells];
}

uint32_t RaceDetector::getEvent(Operation *op) {
  auto [entry, isNew] = eventsOfEpoch.try_emplace(op, events.size() + 1);
  if (isNew)
    events.push_back({op, static_cast<uint32_t>(blocks.size() - 1), epoch});
  return entry->second;
}

bool RaceDetector::isOrdered(uint32_t event) const {
  if (event == 0)
    return true;
  const Event &earlier = events[event - 1];
  return earlier.block == blocks.size() - 1 ||
         earlier.epoch <= clock.getEpoch(earlier.block);
}

std::optional<RaceDetector::Race>
RaceDetector::access(Operation *op, ArrayRef<uint64_t> addresses,
                     uint64_t bytes, bool isWrite) {
  auto atomic = dyn_cast<AtomicAccess>(op);
  bool isAtomic = atomic && atomic.getScope() != MemoryScope::Block;
  uint32_t event = getEvent(op);
  for (uint64_t address : addresses) {
    for (uint64_t part = 0; part < bytes; part += granule) {
      Cell &cell = getCell(address + part);
      for (bool wasAtomic : {false, true})
        for (bool wasWrite : {true, false})
          if (uint32_t earlier = cell[wasAtomic][wasWrite];
              (isWrite || wasWrite) && !(isAtomic && wasAtomic) &&
              !isOrdered(earlier))
            return Race{address, events[earlier - 1].op,
                        blocks[events[earlier - 1].block], wasWrite};
      if (uint32_t &latest = cell[isAtomic][isWrite]; isOrdered(latest))
        latest = event;
    }
    // Only an update passes on what was released before it.
    if (isWrite && !released.empty() && !isa<AtomicOp, AtomicCasOp>(op))
      released.erase(address);
  }
  return std::nullopt;
}

void RaceDetector::acquire(ArrayRef<uint64_t> addresses) {
  DenseSet<const Clock *> seen;
  for (uint64_t address : addresses)
    if (ClockRef known = released.lookup(address);
        known && seen.insert(known.get()).second)
      clock.join(*known);
}

void RaceDetector::release(ArrayRef<uint64_t> addresses) {
  Clock published = publish();
  // Addresses that shared a clock go on sharing one.
  std::map<ClockRef, ClockRef> successors;
  for (uint64_t address : DenseSet<uint64_t>(llvm::from_range, addresses)) {
    ClockRef &known = released[address];
    ClockRef &next = successors[known];
    if (!next) {
      Clock both = published;
      if (known)
        both.join(*known);
      next = std::make_shared<const Clock>(std::move(both));
    }
    known = next;
  }
}
