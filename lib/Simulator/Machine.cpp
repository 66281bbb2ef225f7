//===- Machine.cpp - Blocks, clusters and their barriers ------------------===//

#include "Machine.h"

#include <cstring>
#include <limits>

namespace mlir::tile::simulator {

void AsyncQueue::retire(uint64_t pending) {
  if (groups.size() <= pending)
    return;
  auto end = groups.end() - ptrdiff_t(pending);
  retired = end[-1];
  groups.erase(groups.begin(), end);
}

void MBarrier::advance() {
  ++changes;
  if (pending || pendingBytes)
    return;
  ++phase;
  pending = expected;
  completed = released;
}

void MBarrier::completeOldestLoad() {
  released.raise(*loadSlot, loads.front().time);
  pendingBytes -= loads.front().bytes;
  loads.pop_front();
  advance();
}

//===----------------------------------------------------------------------===//
// Block
//===----------------------------------------------------------------------===//

Block::Block(Cluster &cluster, uint64_t index, unsigned rank)
    : cluster(cluster), launch(cluster.launch), index(index), rank(rank),
      shared(launch.kernel.staticSharedBytes + launch.dynamicSharedBytes,
             poison),
      sharedShadow(launch.sparePages, Clock::FencedShared) {
  for (; uint64_t(liveWarps) * warpSize < launch.threads; ++liveWarps)
    warps.emplace_back(*this, liveWarps);
  warpgroups.resize(liveWarps / warpsPerWarpgroup);
}

void Block::advance(NamedBarrier &barrier) {
  uint64_t needed = barrier.expected ? barrier.expected / warpSize : liveWarps;
  if (barrier.arrived.empty() || barrier.arrived.size() < needed)
    return;
  if (!barrier.expected)
    barrier.clock.join(exited);
  for (auto &[warp, finish] : barrier.waiters) {
    warp->clocks.acquire(allLanes, barrier.clock);
    warp->suspension = nullptr;
    if (finish)
      finish(barrier.voters, barrier.ayes);
  }
  barrier.arrived.clear();
  barrier.waiters.clear();
  barrier.clock.clear();
  barrier.voters = barrier.ayes = 0;
}

void Block::landStores(const std::function<bool(const PendingStore &)> &isDue) {
  std::erase_if(pendingStores, [&](const PendingStore &store) {
    if (!isDue(store))
      return false;
    for (const PendingStore::Piece &piece : store.pieces)
      std::memcpy(launch.memory.find(piece.address, piece.size),
                  piece.data.data(), piece.size);
    ++launch.changes;
    return true;
  });
}

void Block::checkNothingInFlight(Warp &last) {
  const Kernel &kernel = launch.kernel;
  auto report = [&](const Instruction &instruction, const std::string &what) {
    if (!launch.fault)
      launch.fault =
          concat(kernel.describeLocation(instruction), ": early exit: block ",
                 index, " exited at ", kernel.describeLocation(*last.current),
                 " while ", what);
  };
  for (const Warp &warp : warps) {
    for (unsigned lane = 0; warp.copies && lane < warpSize; ++lane) {
      const AsyncQueue &reads = warp.copies->bulkReads[lane];
      if (reads.retired < reads.issued)
        report(*warp.copies->lastBulkStore[lane],
               concat("a bulk store of thread ", warp.getThread(lane),
                      " may still be reading its shared memory"));
    }
  }
  for (const auto &[address, barrier] : mbarriers)
    if (!barrier.loads.empty())
      report(*barrier.loads.front().instruction,
             "a bulk load may still be writing its shared memory");
  for (const auto &[slot, access] : visits)
    if (exited.get(Clock::Happened, slot) < access.time)
      report(kernel.code[access.pc],
             concat(cluster.describeAgent(access),
                    " may have yet to access its shared memory"));
}

void Block::retire(Warp &warp) {
  warp.clocks.release(allLanes, exited);
  --liveWarps;
  --cluster.liveWarps;
  ++launch.changes;
  spareRegisters += warp.registerLimit;
  for (NamedBarrier &barrier : barriers)
    advance(barrier);
  if (warp.clusterRound == cluster.barrier.round)
    --cluster.barrier.arrived;
  cluster.advanceBarrier();
  if (liveWarps)
    return;
  checkNothingInFlight(warp);
  landStores([](const PendingStore &) { return true; });
}

//===----------------------------------------------------------------------===//
// Cluster
//===----------------------------------------------------------------------===//

Cluster::Cluster(Launch &launch, uint64_t index)
    : launch(launch), index(index),
      globalShadow(launch.sparePages, Clock::FencedGlobal) {
  uint64_t size = launch.clusterSize;
  for (unsigned rank = 0; rank < size; ++rank)
    liveWarps +=
        blocks.emplace_back(*this, index * size + rank, rank).liveWarps;
}

Slot Cluster::addAgent(Agent::Kind kind, const Warp &warp) {
  auto slot = Slot(slotCount);
  slotCount += kind == Agent::BulkLoads || kind == Agent::Wgmmas ? 1 : warpSize;
  if (slotCount > std::numeric_limits<Slot>::max() && !launch.fault)
    launch.fault = "a cluster has more threads and mbarriers than the "
                   "simulator can follow";
  agents.insert({slot, {kind, &warp}});
  return slot;
}

std::string Cluster::describeAgent(const Access &access) const {
  auto [kind, warp] = getAgent(access.agent);
  std::string threads = warp->describeThreads(access.lanes);
  switch (kind) {
  case Agent::Threads:
    return threads;
  case Agent::Copies:
    return "a 'cp.async' of " + threads;
  case Agent::BulkStores:
    return "a bulk store of " + threads;
  case Agent::BulkLoads:
    return "a bulk load";
  case Agent::Wgmmas:
    return concat("a wgmma of warpgroup ", warp->index / warpsPerWarpgroup,
                  " of block ", warp->block.index);
  }
  return threads;
}

void Cluster::advanceBarrier() {
  if (!barrier.arrived || barrier.arrived < liveWarps)
    return;
  ++barrier.round;
  barrier.arrived = 0;
  barrier.completed = barrier.released;
  for (Warp *warp : barrier.waiters) {
    warp->clocks.acquire(allLanes, barrier.completed);
    warp->suspension = nullptr;
  }
  barrier.waiters.clear();
}

} // namespace mlir::tile::simulator
