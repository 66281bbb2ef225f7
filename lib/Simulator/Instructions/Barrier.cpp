//===- Barrier.cpp - Barriers and mbarriers -------------------------------===//

#include "Execution.h"

#include <algorithm>
#include <cstring>

namespace mlir::tile::simulator {

//===----------------------------------------------------------------------===//
// Warp, block and cluster barriers
//===----------------------------------------------------------------------===//

static Action decodeWarpBarrier(Decoder &d) {
  Row members = d.takeMembers(Rendezvous::WarpBarrier);
  return [=](Warp &warp, LaneMask lanes) {
    for (unsigned lane = warp.leader; lanes; lane = firstLane(lanes)) {
      LaneMask group = lanes & (warp[members][lane] | laneBit(lane));
      warp.clocks.synchronize(group == warp.live ? allLanes : group);
      lanes &= ~group;
    }
  };
}

static std::string describeCount(uint64_t threads) {
  return threads ? concat(threads, " threads") : "all threads";
}

/// Marks the warp's arrival. `expected` is 0 for the whole block.
static NamedBarrier *arriveAt(Warp &warp, LaneMask lanes, uint32_t id,
                              uint32_t expected) {
  Block &block = warp.block;
  auto fail = [&](const std::string &detail) {
    warp.fail("invalid barrier", lanes, detail);
    return nullptr;
  };
  if (id >= block.barriers.size())
    return fail(concat("used barrier ", id, ", but the last is 15"));
  if (expected % warpSize)
    return fail(concat("expected ", expected, " threads at barrier ", id,
                       ", which is not a multiple of 32"));
  NamedBarrier &barrier = block.barriers[id];
  auto countWarps = [&](uint64_t threads) {
    return threads ? threads / warpSize : block.warps.size();
  };
  if (!barrier.arrived.empty() &&
      countWarps(barrier.expected) != countWarps(expected))
    return fail(concat("expected ", describeCount(expected), " at barrier ", id,
                       ", where others expect ",
                       describeCount(barrier.expected)));
  if (std::ranges::count(barrier.arrived, &warp))
    return fail(concat("arrived at barrier ", id, " twice in one round"));
  barrier.expected = expected;
  barrier.arrived.push_back(&warp);
  warp.clocks.synchronize();
  warp.clocks.release(allLanes, barrier.clock);
  return &barrier;
}

static Action decodeBlockBarrier(Decoder &d) {
  d.take("cta");
  std::string_view kind = d.expectOneOf("sync arrive red"), reduction;
  bool aligned = d.getName() == "bar" || d.take("aligned") || kind == "red";
  d.requireWarp(aligned ? Rendezvous::SameInstruction
                        : Rendezvous::BlockBarrier);
  Row result = noRow;
  if (kind == "red") {
    reduction = d.expectOneOf("popc and or");
    result =
        d.takeResult(d.takeType(reduction == "popc" ? "u32" : "pred").bits);
  }
  Row idRow = d.takeSource();
  bool hasCount = kind == "arrive" || d.countOperandsLeft() > (kind == "red");
  Row countRow = hasCount ? d.takeSource() : d.kernel.getConstant(0);
  Predicate vote = kind == "red" ? d.takePredicate() : Predicate{};
  bool waits = kind != "arrive";

  return [=](Warp &warp, LaneMask lanes) {
    auto id = uint32_t(warp[idRow][warp.leader]);
    if (LaneMask others = lanes;
        aligned && takeAlike(warp, idRow, others) != lanes) {
      warp.fail("divergence", others, "named another barrier than their warp");
      return;
    }
    NamedBarrier *barrier =
        arriveAt(warp, lanes, id, warp[countRow][warp.leader]);
    if (!barrier)
      return;
    if (waits) {
      barrier->waiters.push_back({&warp, nullptr});
      warp.suspension = [&warp, id] {
        const NamedBarrier &awaited = warp.block.barriers[id];
        return concat("barrier ", id, ", which has ",
                      awaited.arrived.size() * warpSize, " of ",
                      awaited.expected ? awaited.expected
                                       : warp.block.liveWarps * warpSize,
                      " threads");
      };
    }
    if (vote.row != noRow) {
      barrier->voters += std::popcount(lanes);
      barrier->ayes += std::popcount(warp.test(vote, lanes));
      barrier->waiters.back().finish = [=, &warp](unsigned voters,
                                                  unsigned ayes) {
        setLanes(warp, result, lanes,
                 reduction == "popc"  ? ayes
                 : reduction == "and" ? ayes == voters
                                      : ayes != 0);
      };
    }
    warp.block.advance(*barrier);
  };
}

static Action decodeClusterArrive(Decoder &d) {
  d.require(90);
  bool releases = d.takeOneOf("release relaxed") != "relaxed";
  d.requireWarp(d.take("aligned") ? Rendezvous::SameInstruction
                                  : Rendezvous::ClusterArrive);
  return [=](Warp &warp, LaneMask lanes) {
    auto &barrier = warp.block.cluster.barrier;
    if (warp.clusterRound) {
      warp.fail("invalid barrier", lanes,
                "arrived at the cluster's barrier twice without a wait");
      return;
    }
    if (releases)
      warp.clocks.release(allLanes, barrier.released);
    else
      barrier.released.join(warp.fenced);
    warp.clusterRound = barrier.round;
    ++barrier.arrived;
    warp.block.cluster.advanceBarrier();
  };
}

static Action decodeClusterWait(Decoder &d) {
  d.require(90);
  d.take("acquire");
  d.requireWarp(d.take("aligned") ? Rendezvous::SameInstruction
                                  : Rendezvous::ClusterWait);
  return [](Warp &warp, LaneMask) {
    Cluster &cluster = warp.block.cluster;
    bool isOver =
        warp.clusterRound && warp.clusterRound < cluster.barrier.round;
    warp.clusterRound.reset();
    if (isOver)
      return warp.clocks.acquire(allLanes, cluster.barrier.completed);
    cluster.barrier.waiters.push_back(&warp);
    warp.suspension = [&cluster] {
      return concat("the cluster's barrier, which has ",
                    cluster.barrier.arrived * warpSize, " of ",
                    cluster.liveWarps * warpSize, " threads");
    };
  };
}

//===----------------------------------------------------------------------===//
// mbarriers
//===----------------------------------------------------------------------===//

static Place locateMBarrier(Warp &warp, Space space, uint64_t address,
                            unsigned lane) {
  Place place = warp.locate(space, address, 8, 8, lane);
  if (!place || place.space == Space::Shared)
    return place;
  warp.fail("invalid mbarrier", laneBit(lane),
            "used an mbarrier outside shared memory");
  return {};
}

/// Using an mbarrier counts as reading what `mbarrier.init` wrote.
MBarrier *findMBarrier(Warp &warp, Space space, uint64_t address,
                       unsigned lane) {
  Place place = locateMBarrier(warp, space, address, lane);
  if (!place || !warp.track(place, 8, warp.makeAccess(lane), lane))
    return nullptr;
  auto found = place.block->mbarriers.find(place.address);
  if (found != place.block->mbarriers.end() &&
      !std::memcmp(place.data, &MBarrier::signature, 8))
    return &found->second;
  warp.fail("invalid mbarrier", laneBit(lane),
            concat("used offset ", place.address - firstSharedAddress,
                   " of shared memory in block ", place.block->index,
                   ", which is not initialised or has been overwritten"));
  return nullptr;
}

static MBarrier *findMBarrier(Warp &warp, const Address &address,
                              unsigned lane) {
  return findMBarrier(warp, address.space, evaluate(warp, address, lane), lane);
}

/// Takes the state space and type that every mbarrier instruction has.
static Space takeMBarrierSpace(Decoder &d, bool mayBeRemote = false) {
  d.require(80);
  d.takeType("b64");
  return d.takeSpace(mayBeRemote ? "shared shared::cluster" : "shared");
}

/// Returns whether the instruction orders memory.
static bool takeSemantics(Decoder &d, std::string_view choices) {
  bool relaxed = d.takeOneOf(choices) == "relaxed";
  d.require(90, d.takeOneOf("cta cluster") == "cluster" || relaxed);
  return !relaxed;
}

static bool checkCount(Warp &warp, unsigned lane, int64_t count,
                       int64_t least) {
  return (count >= least && count <= MBarrier::largestCount) ||
         warp.fail("invalid mbarrier", laneBit(lane),
                   concat("expected a count from ", least, " to ",
                          MBarrier::largestCount, ", got ", count));
}

static Action decodeInitOrInvalidate(Decoder &d) {
  Address address = d.takeAddress(takeMBarrierSpace(d));
  Row countRow = d.getName() == "mbarrier.init" ? d.takeSource() : noRow;
  uint64_t contents = countRow == noRow ? ~uint64_t(0) : MBarrier::signature;
  return [=](Warp &warp, LaneMask lanes) {
    for (unsigned lane : EachLane{lanes}) {
      Place place = locateMBarrier(warp, address.space,
                                   evaluate(warp, address, lane), lane);
      if (!place ||
          !warp.write(place, 8, warp.makeAccess(lane), lane, &contents))
        return;
      if (countRow == noRow)
        continue;
      auto count = uint32_t(warp[countRow][lane]);
      if (!checkCount(warp, lane, count, 1))
        return;
      MBarrier &barrier = place.block->mbarriers[place.address];
      if (!barrier.loads.empty())
        warp.fail("invalid mbarrier", laneBit(lane),
                  "initialised an mbarrier that a bulk load has yet to signal");
      barrier.address = place.address;
      barrier.expected = barrier.pending = count;
      barrier.pendingBytes = 0;
      barrier.phase = 0;
      barrier.released.clear();
      barrier.completed.clear();
      update(warp, barrier);
    }
  };
}

static std::string describeMBarrier(const MBarrier &barrier) {
  return concat("phase ", barrier.phase, " of the mbarrier at offset ",
                barrier.address - firstSharedAddress, ", which lacks ",
                barrier.pending, " of ", barrier.expected, " arrivals and ",
                barrier.pendingBytes, " bytes");
}

static bool arrive(Warp &warp, unsigned lane, MBarrier &barrier,
                   int64_t count) {
  if (count > barrier.pending)
    return warp.fail(
        "invalid mbarrier", laneBit(lane),
        concat("made too many arrivals in ", describeMBarrier(barrier)));
  barrier.pending -= count;
  update(warp, barrier);
  return true;
}

static Action decodeArrive(Decoder &d) {
  bool drops = d.getName() == "mbarrier.arrive_drop";
  bool expectsBytes = d.take("expect_tx"), noComplete = d.take("noComplete");
  bool releases = takeSemantics(d, "release relaxed");
  Space space = takeMBarrierSpace(d, /*mayBeRemote=*/true);
  Row state = d.takeResult(64);
  Address address = d.takeAddress(space);
  Row bytesRow = expectsBytes ? d.takeSource() : d.kernel.getConstant(0);
  bool hasCount = !expectsBytes && d.countOperandsLeft();
  Row countRow = hasCount ? d.takeSource() : d.kernel.getConstant(1);
  d.require(90, expectsBytes || (hasCount && !noComplete));

  return [=](Warp &warp, LaneMask lanes) {
    while (lanes) {
      // Lanes with one address release together, which costs one join.
      LaneMask group = takeAlike(warp, address.base, lanes);
      MBarrier *barrier = nullptr;
      for (unsigned lane : EachLane{group})
        if (!(barrier = findMBarrier(warp, address, lane)))
          return;
      if (releases)
        warp.clocks.release(group, barrier->released);
      else
        barrier->released.join(warp.fenced);
      for (unsigned lane : EachLane{group}) {
        auto count = uint32_t(warp[countRow][lane]);
        auto bytes = uint32_t(warp[bytesRow][lane]);
        if (!checkCount(warp, lane, count, 1) ||
            !checkCount(warp, lane, bytes, 0))
          return;
        warp[state][lane] = barrier->phase << 32 | barrier->pending;
        barrier->pendingBytes += bytes;
        barrier->expected -= drops ? count : 0;
        if (!arrive(warp, lane, *barrier, count))
          return;
      }
    }
  };
}

static Action decodeTransaction(Decoder &d) {
  d.require(90);
  int64_t sign = d.getName() == "mbarrier.expect_tx" ? 1 : -1;
  takeSemantics(d, "relaxed");
  Address address = d.takeAddress(takeMBarrierSpace(d, /*mayBeRemote=*/true));
  Row bytesRow = d.takeSource();
  return [=](Warp &warp, LaneMask lanes) {
    for (unsigned lane : EachLane{lanes}) {
      MBarrier *barrier = findMBarrier(warp, address, lane);
      auto bytes = uint32_t(warp[bytesRow][lane]);
      if (!barrier || !checkCount(warp, lane, bytes, 0))
        return;
      barrier->pendingBytes += sign * bytes;
      update(warp, *barrier);
    }
  };
}

/// The copies become known only to those who wait for the mbarrier.
static Action decodeArriveAfterCopies(Decoder &d) {
  bool counts = d.take("noinc");
  Address address = d.takeAddress(takeMBarrierSpace(d));
  return [=](Warp &warp, LaneMask lanes) {
    for (unsigned lane : EachLane{lanes}) {
      MBarrier *barrier = findMBarrier(warp, address, lane);
      if (!barrier)
        return;
      if (warp.copies && warp.copies->plainSlot)
        barrier->released.raise(*warp.copies->plainSlot + lane,
                                warp.copies->plain[lane].issued);
      // Without this, a later reuse of the mbarrier's memory would race.
      warp.clocks.release(laneBit(lane), barrier->released);
      if (!arrive(warp, lane, *barrier, counts))
        return;
    }
  };
}

/// Both kinds of wait fail only when nothing else can run.
static Action decodeWait(Decoder &d) {
  bool isTry = d.getName() == "mbarrier.try_wait", byParity = d.take("parity");
  d.require(90, isTry);
  bool acquires = takeSemantics(d, "acquire relaxed");
  Space space = takeMBarrierSpace(d);
  Row result = d.takeResult(1);
  Address address = d.takeAddress(space);
  Row phaseRow = d.takeSource(byParity ? "b32" : "b64");
  if (isTry && d.countOperandsLeft())
    d.takeSource();

  return [=](Warp &warp, LaneMask lanes) {
    while (lanes) {
      LaneMask group = takeAlike(warp, address.base, lanes), done = 0;
      MBarrier *barrier = nullptr;
      for (unsigned lane : EachLane{group}) {
        if (!(barrier = findMBarrier(warp, address, lane)))
          return;
        uint64_t phase = warp[phaseRow][lane] >> (byParity ? 0 : 32);
        auto isOver = [&] { return (phase ^ barrier->phase) & 1; };
        for (; !isOver() && !barrier->loads.empty(); ++warp.launch.changes)
          barrier->completeOldestLoad();
        done |= isOver() ? laneBit(lane) : 0;
      }
      setLanes(warp, result, group, false);
      setLanes(warp, result, done, true);
      if (acquires)
        warp.clocks.acquire(done, barrier->completed);
      else if (done)
        warp.unacquired.join(barrier->completed);
      if (done != group && !warp.timedOut)
        warp.retryAfter(group & ~done, barrier->changes,
                        [barrier] { return describeMBarrier(*barrier); });
    }
  };
}

static Action decodePendingCount(Decoder &d) {
  d.require(80);
  Row result = d.takeResult(32);
  return mapLanes([](uint64_t state) { return state; }, result,
                  d.takeSource(d.takeType("b64")));
}

std::span<const Opcode> getBarrierOpcodes() {
  static constexpr Opcode opcodes[] = {
      {"bar.warp.sync", decodeWarpBarrier},
      {"bar barrier", decodeBlockBarrier},
      {"barrier.cluster.arrive", decodeClusterArrive},
      {"barrier.cluster.wait", decodeClusterWait},
      {"mbarrier.init mbarrier.inval", decodeInitOrInvalidate},
      {"mbarrier.arrive mbarrier.arrive_drop", decodeArrive},
      {"mbarrier.expect_tx mbarrier.complete_tx", decodeTransaction},
      {"cp.async.mbarrier.arrive", decodeArriveAfterCopies},
      {"mbarrier.test_wait mbarrier.try_wait", decodeWait},
      {"mbarrier.pending_count", decodePendingCount},
  };
  return opcodes;
}

} // namespace mlir::tile::simulator
