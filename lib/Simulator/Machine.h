//===- Machine.h - The state of a running kernel ----------------*- C++ -*-===//

#ifndef TILE_SIMULATOR_MACHINE_H
#define TILE_SIMULATOR_MACHINE_H

#include "GridShadow.h"
#include "Program.h"
#include "tile/Runtime/GpuDriver.h"

#include <deque>

namespace mlir::tile::simulator {

class Block;
class Cluster;

constexpr unsigned warpsPerWarpgroup = 4;

/// What all the blocks of one launch share.
struct Launch {
  const Kernel &kernel;
  GlobalMemory &memory;
  uint64_t blocks, clusterSize, threads, dynamicSharedBytes;
  std::vector<std::byte> parameters;
  /// The grid's sizes, whose product is `blocks`.
  std::array<uint64_t, 3> grid = {};
  std::function<bool()> shouldStop = nullptr;
  /// Whether all the blocks run at once.
  bool isCooperative = false;

  /// The first fault, which ends the launch.
  std::optional<std::string> fault = {};
  /// Counts the changes to memory and mbarriers, which could end a wait.
  uint64_t changes = 0;
  /// Counts the instructions that warps have run.
  uint64_t steps = 0;
  GridShadow gridShadow = {};

  // Storage that finished blocks leave to later ones.
  std::vector<std::vector<uint64_t>> spareRegisters = {};
  Shadow::Pool sparePages = {};
};

/// Why some lanes cannot go on.
struct Wait {
  /// They try again once this no longer equals `seen`.
  const uint64_t *watched = nullptr;
  uint64_t seen = 0;
  /// Completes "... wait for ", in a report of deadlock.
  std::function<std::string()> explain;
};

/// Lanes of one warp that are at the same instruction.
struct Path {
  enum State {
    Ready,
    /// Waits for other lanes to reach its rendezvous.
    Converging,
    Waiting,
    /// Ready, and an instruction that may give up waiting is to do so.
    TimedOut
  };

  uint32_t pc;
  LaneMask lanes;
  State state = Ready;
  Wait wait = {};
};

/// Asynchronous operations that are numbered from 1, committed in groups, and
/// complete in order.
struct AsyncQueue {
  Time issued = 0;
  Time retired = 0;
  /// The last operation of each group that has not been waited for.
  std::vector<Time> groups;

  void commit() { groups.push_back(issued); }
  /// Completes all but the latest `pending` groups.
  void retire(uint64_t pending);
};

/// A write to global memory that has been issued and has not landed.
struct PendingStore {
  struct Piece {
    uint64_t address;
    unsigned size;
    std::array<std::byte, Shadow::cellBytes> data;
  };

  Slot agent;
  Time time;
  uint64_t begin = ~uint64_t(0), end = 0;
  std::vector<Piece> pieces = {};
};

/// A register that belongs to a wgmma until that is waited for.
struct RegisterLoan {
  enum Role { Accumulator, CopyOfAccumulator, Operand };

  Time until = 0;
  Role role = Accumulator;
  const Instruction *wgmma = nullptr;
};

/// What last computed a register's value, and how many `wgmma.fence` came
/// first.
struct RegisterWrite {
  const Instruction *instruction = nullptr;
  uint64_t fences = 0;
};

/// An access that has been checked against the bounds of its memory.
struct Place {
  std::byte *data = nullptr;
  /// Never generic, and `Shared` for the shared memory of any block.
  Space space = Space::Global;
  Block *block = nullptr;
  /// For shared memory, without the rank.
  uint64_t address = 0;

  explicit operator bool() const { return data; }
};

class Warp {
public:
  Warp(Block &block, unsigned index);
  Warp(const Warp &) = delete;
  ~Warp();

  uint64_t *operator[](Row row) { return &registers[size_t(row) * warpSize]; }
  /// Those of `lanes` for which `predicate` holds.
  LaneMask test(Predicate predicate, LaneMask lanes);

  uint32_t getPc() const { return current - launch.kernel.code.data(); }
  unsigned getThread(unsigned lane) const { return index * warpSize + lane; }
  /// Such as "threads 32-35, 40 of block 2".
  std::string describeThreads(LaneMask lanes) const;

  /// Ends the launch with "<location>: <kind>: <threads> <detail>". Returns
  /// false.
  bool fail(std::string_view kind, LaneMask lanes, const std::string &detail);
  /// Fails unless all 32 lanes are there.
  bool requireWholeWarp(LaneMask lanes);

  /// Makes `lanes` run the current instruction again once `counter` changes.
  void retryAfter(LaneMask lanes, const uint64_t &counter,
                  std::function<std::string()> explain);

  /// Fails, and returns no place, if the access is misaligned or out of bounds.
  Place locate(Space space, uint64_t address, uint64_t size, uint64_t alignment,
               unsigned lane);

  /// An ordinary read by `lane`, to be adjusted for other kinds of access.
  Access makeAccess(unsigned lane) const {
    return {.time = clocks.getTime(),
            .lanes = laneBit(lane),
            .pc = getPc(),
            .agent = clocks.getSlot()};
  }

  /// Records an access that `lane` makes or starts, which lies within one cell
  /// of the shadow, and fails if it is a hazard. For a write, `data` is what
  /// will be written. `observers` replaces the lane's own knowledge.
  bool track(const Place &place, unsigned size, Access access, unsigned lane,
             const void *data = nullptr,
             std::span<const Observer> observers = {});

  /// Tracks a write and carries it out.
  bool write(const Place &place, unsigned size, Access access, unsigned lane,
             const void *data);

  /// Notes the registers that the current instruction writes, and fails if it
  /// touches one that is lent to a wgmma.
  bool trackRegisters(LaneMask lanes);

  Block &block;
  Launch &launch;
  const unsigned index;
  /// The lanes that exist and have not exited.
  LaneMask live;
  std::vector<Path> paths;
  WarpClocks clocks;

  const Instruction *current = nullptr;
  /// A lane that is at `current`; others may have joined it from elsewhere.
  unsigned leader = 0;
  bool timedOut = false;
  /// What `retryAfter` asked for.
  LaneMask retrying = 0;
  Wait retry;
  /// While set, the whole warp waits past `current` for another to clear it.
  std::function<std::string()> suspension;

  /// What the last fence released, for a later relaxed write to publish; and
  /// what relaxed reads have found, for a later fence to acquire.
  Clock fenced, unacquired;

  /// Recognises a loop that spins on one address.
  struct {
    const Instruction *instruction = nullptr;
    uint64_t address = 0, changes = 0, repeats = 0;
  } poll;

  /// Each thread's asynchronous copies. The slots are those of lane 0.
  struct Copies {
    std::array<AsyncQueue, warpSize> plain, bulkReads, bulkWrites;
    std::optional<Slot> plainSlot, bulkReadSlot, bulkWriteSlot;
    std::array<const Instruction *, warpSize> lastBulkStore = {};
  };
  std::unique_ptr<Copies> copies;

  AsyncQueue wgmmas;
  uint64_t wgmmaFences = 0;
  // By row, in a kernel that has a wgmma.
  std::vector<RegisterLoan> loans;
  std::vector<RegisterWrite> lastWrites;

  uint64_t registerLimit;
  /// The round of the cluster's barrier that the warp arrived in and has yet to
  /// wait for.
  std::optional<uint64_t> clusterRound;

private:
  Place failAccess(std::string_view kind, Space space, uint64_t address,
                   uint64_t size, unsigned lane, const std::string &reason);
  bool failHazard(const Hazard &hazard, const Place &place,
                  const Access &access, unsigned lane);
  bool trackAcrossGrid(const Place &place, const Access &access, unsigned lane,
                       uint16_t unchanged);
  bool checkLoans(LaneMask lanes);

  std::vector<uint64_t> registers;
  std::vector<std::byte> localMemory;
};

/// One of the sixteen barriers of `bar` and `barrier`.
struct NamedBarrier {
  /// In threads; 0 stands for all that have not exited.
  uint64_t expected = 0;
  std::vector<Warp *> arrived;
  Clock clock;
  /// For `bar.red`.
  unsigned voters = 0, ayes = 0;

  struct Waiter {
    Warp *warp;
    /// Receives the vote.
    std::function<void(unsigned voters, unsigned ayes)> finish;
  };
  std::vector<Waiter> waiters;
};

struct MBarrier {
  /// What the eight bytes of a valid mbarrier hold.
  static constexpr uint64_t signature = 0x7ff4'6d62'7ff4'6172;
  static constexpr int64_t largestCount = (1 << 20) - 1;

  uint64_t address = 0;
  int64_t expected = 0, pending = 0, pendingBytes = 0;
  uint64_t phase = 0;
  uint64_t changes = 0;
  /// All that has been released so far, and by the end of the last phase.
  Clock released, completed;

  /// A bulk load completes only when a waiting thread needs it to.
  struct Load {
    Time time;
    int64_t bytes;
    const Instruction *instruction;
  };
  std::deque<Load> loads;
  Time issuedLoads = 0;
  std::optional<Slot> loadSlot;

  /// Starts the next phase if nothing is pending.
  void advance();
  void completeOldestLoad();
};

struct Warpgroup {
  std::optional<Slot> slot;
  /// How many warps are at the next wgmma, and which instruction that is.
  unsigned arrived = 0;
  const Instruction *instruction = nullptr;
};

class Block {
public:
  Block(Cluster &cluster, uint64_t index, unsigned rank);

  /// Releases the barrier's waiters if all its threads have arrived.
  void advance(NamedBarrier &barrier);
  /// Called when the last lane of `warp` has exited.
  void retire(Warp &warp);
  /// Writes to global memory the pending stores that `isDue` selects.
  void landStores(const std::function<bool(const PendingStore &)> &isDue);

  Cluster &cluster;
  Launch &launch;
  const uint64_t index;
  const unsigned rank;
  std::vector<std::byte> shared;
  Shadow sharedShadow;

  std::deque<Warp> warps;
  unsigned liveWarps = 0;
  /// What the warps that have exited released.
  Clock exited;
  std::vector<Warpgroup> warpgroups;
  std::array<NamedBarrier, 16> barriers;
  std::map<uint64_t, MBarrier> mbarriers;
  std::vector<PendingStore> pendingStores;
  /// What each tensor map held when the block last acquired it, by address.
  std::map<uint64_t, runtime::TensorMap> acquiredMaps;
  /// The last access to `shared` by each thread of another block.
  std::map<unsigned, Access> visits;
  /// What `setmaxnreg` has given up, in registers for each thread of a warp.
  uint64_t spareRegisters = 0;

private:
  void checkNothingInFlight(Warp &last);
};

class Cluster {
public:
  Cluster(Launch &launch, uint64_t index);

  struct Agent {
    enum Kind { Threads, Copies, BulkStores, BulkLoads, Wgmmas };

    Kind kind;
    const Warp *warp;
  };
  Slot addAgent(Agent::Kind kind, const Warp &warp);
  const Agent &getAgent(Slot slot) const { return agents.at(slot); }
  /// Such as "thread 3 of block 0" or "a wgmma of block 0".
  std::string describeAgent(const Access &access) const;

  /// Ends the round of the cluster's barrier if every live warp has arrived.
  void advanceBarrier();

  /// What atomics on `address` have released. Addresses share a few clocks.
  Clock &getAtomicClock(uint64_t address) {
    return atomicClocks[address / 4 % 251];
  }

  Launch &launch;
  const uint64_t index;
  std::deque<Block> blocks;
  unsigned liveWarps = 0;
  Shadow globalShadow;
  /// Whether it may have synchronised with another cluster.
  bool hasAcquired = false;

  struct {
    uint64_t round = 0;
    unsigned arrived = 0;
    Clock released, completed;
    std::vector<Warp *> waiters;
  } barrier;

private:
  std::map<Slot, Agent> agents;
  unsigned slotCount = 0;
  std::map<uint64_t, Clock> atomicClocks;
};

/// How many clusters run at once: enough to interleave, and so few that a
/// persistent kernel's loop goes round.
constexpr unsigned residentClusters = 3;
/// The most blocks in a cooperative launch.
constexpr unsigned cooperativeBlocks = 256;

/// Runs every block, or stops at a fault.
void run(Launch &launch, uint64_t seed);

} // namespace mlir::tile::simulator

#endif // TILE_SIMULATOR_MACHINE_H
