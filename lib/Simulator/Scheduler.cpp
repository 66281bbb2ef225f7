//===- Scheduler.cpp - Interleaves warps and their lanes ------------------===//

#include "Machine.h"

#include <algorithm>
#include <utility>

namespace mlir::tile::simulator {

/// When nothing can run, waits that may time out do so. After this many such
/// rounds with no change to memory or an mbarrier, they are taken to be
/// endless.
static constexpr unsigned mostIdleRounds = 10000;

namespace {

/// A linear congruential generator, so that a seed means the same everywhere.
class Random {
public:
  explicit Random(uint64_t seed) : state(seed) {}

  uint64_t below(uint64_t bound) {
    state = state * 6364136223846793005 + 1442695040888963407;
    return (state >> 32) * bound >> 32;
  }

private:
  uint64_t state;
};

class Scheduler {
public:
  Scheduler(Launch &launch, uint64_t seed)
      : launch(launch), code(launch.kernel.code), random(seed),
        clusters(launch.isCooperative ? launch.blocks : residentClusters) {}

  void run();

private:
  void replaceFinishedClusters();
  /// Returns whether the warp could run at all.
  bool runWarp(Warp &warp);
  std::optional<Path> takeReadyPath(Warp &warp);
  /// Runs `path` until it waits, splits or may meet another, and puts it back.
  void runPath(Warp &warp, Path path, int &budget);
  void branch(Warp &warp, uint32_t pc, LaneMask taken);
  void exit(Warp &warp, LaneMask lanes);
  /// Returns the lanes that run the current instruction with those of `path`,
  /// or none if some are still missing.
  LaneMask gather(Warp &warp, Path &path);
  /// Returns whether any lanes were in a wait.
  bool timeOutWaits();
  void reportDeadlock();

  Launch &launch;
  const std::vector<Instruction> &code;
  Random random;
  std::vector<std::unique_ptr<Cluster>> clusters;
  uint64_t nextCluster = 0;
  std::vector<Warp *> warps;
};

} // namespace

/// Adds lanes that are ready at `pc`, joining any that are there already.
static void addPath(Warp &warp, uint32_t pc, LaneMask lanes) {
  if (!lanes)
    return;
  for (Path &path : warp.paths) {
    if (path.pc == pc && path.state == Path::Ready) {
      path.lanes |= lanes;
      return;
    }
  }
  warp.paths.push_back({pc, lanes});
}

std::optional<Path> Scheduler::takeReadyPath(Warp &warp) {
  // An occasional arbitrary choice keeps a spinning lane from starving others.
  bool arbitrary = warp.paths.size() > 1 && random.below(64) == 0;
  Path *best = nullptr;
  for (Path &path : warp.paths) {
    if (path.state == Path::Waiting && *path.wait.watched != path.wait.seen)
      path.state = Path::Ready;
    if (path.state != Path::Ready && path.state != Path::TimedOut)
      continue;
    if (!best || (arbitrary ? random.below(2)
                            : code[path.pc].rank < code[best->pc].rank))
      best = &path;
  }
  if (!best)
    return std::nullopt;
  Path taken{best->pc, best->lanes, best->state};
  warp.paths.erase(warp.paths.begin() + (best - warp.paths.data()));
  return taken;
}

void Scheduler::branch(Warp &warp, uint32_t pc, LaneMask taken) {
  const Instruction &instruction = code[pc];
  if (instruction.selector == noRow)
    return addPath(warp, instruction.targets.front(), taken);
  for (unsigned lane : EachLane{taken}) {
    auto index = uint32_t(warp[instruction.selector][lane]);
    if (index < instruction.targets.size())
      addPath(warp, instruction.targets[index], laneBit(lane));
    else
      warp.fail("invalid operand", laneBit(lane),
                concat("chose branch target ", index, " of ",
                       instruction.targets.size()));
  }
}

void Scheduler::exit(Warp &warp, LaneMask lanes) {
  warp.live &= ~lanes;
  for (Path &path : warp.paths)
    if (path.state == Path::Converging)
      path.state = Path::Ready;
  if (!warp.live)
    warp.block.retire(warp);
}

LaneMask Scheduler::gather(Warp &warp, Path &path) {
  const Instruction &instruction = code[path.pc];
  std::erase_if(warp.paths, [&](const Path &other) {
    bool isHere = other.state == Path::Converging && other.pc == path.pc;
    path.lanes |= isHere ? other.lanes : 0;
    return isHere;
  });

  LaneMask missing = warp.live;
  if (instruction.members != noRow) {
    LaneMask members = 0;
    for (unsigned lane : EachLane{path.lanes}) {
      auto mask = LaneMask(warp[instruction.members][lane]);
      if (!(mask & laneBit(lane)))
        warp.fail("invalid operand", laneBit(lane),
                  concat("is not in its member mask ", toHex(mask)));
      members |= mask;
    }
    missing &= members;
  }
  missing &= ~path.lanes;

  auto joinsFromElsewhere = [&](const Path &other) {
    return instruction.rendezvous != Rendezvous::SameInstruction &&
           other.state == Path::Converging && (other.lanes & missing) &&
           code[other.pc].rendezvous == instruction.rendezvous;
  };
  LaneMask joined = 0;
  for (const Path &other : warp.paths)
    joined |= joinsFromElsewhere(other) ? other.lanes : 0;
  if (missing & ~joined)
    return 0;
  for (Path &other : warp.paths)
    if (joinsFromElsewhere(other))
      other = {other.pc + 1, other.lanes};
  return path.lanes | joined;
}

void Scheduler::runPath(Warp &warp, Path path, int &budget) {
  warp.timedOut = path.state == Path::TimedOut;
  do {
    const Instruction &instruction = code[path.pc];
    warp.current = &instruction;
    --budget;
    ++launch.steps;
    LaneMask lanes = instruction.guard.row == noRow
                         ? path.lanes
                         : warp.test(instruction.guard, path.lanes);
    if (!lanes) {
      ++path.pc;
      continue;
    }
    if (instruction.kind == Instruction::Branch ||
        instruction.kind == Instruction::Exit) {
      addPath(warp, path.pc + 1, path.lanes & ~lanes);
      return instruction.kind == Instruction::Exit
                 ? exit(warp, lanes)
                 : branch(warp, path.pc, lanes);
    }

    warp.leader = firstLane(lanes);
    if (instruction.rendezvous != Rendezvous::None) {
      addPath(warp, path.pc + 1, path.lanes & ~lanes);
      path.lanes = lanes;
      lanes = gather(warp, path);
      if (!lanes)
        return warp.paths.push_back({path.pc, path.lanes, Path::Converging});
    }
    if (launch.kernel.hasWgmma && !warp.trackRegisters(lanes))
      return;
    instruction.action(warp, lanes);
    warp.timedOut = false;
    if (LaneMask retrying = std::exchange(warp.retrying, 0)) {
      warp.paths.push_back(
          {path.pc, retrying, Path::Waiting, std::move(warp.retry)});
      return addPath(warp, path.pc + 1, path.lanes & ~retrying);
    }
    ++path.pc;
  } while (budget > 0 && !warp.suspension && !launch.fault &&
           (warp.paths.empty() || !code[path.pc].isBranchTarget));
  addPath(warp, path.pc, path.lanes);
}

bool Scheduler::runWarp(Warp &warp) {
  // Slices vary widely, so that warps both interleave finely and drift apart.
  int budget = 1 << random.below(12);
  bool ran = false;
  while (budget > 0 && !warp.suspension && !launch.fault) {
    std::optional<Path> path = takeReadyPath(warp);
    if (!path)
      break;
    runPath(warp, std::move(*path), budget);
    ran = true;
  }
  return ran;
}

void Scheduler::replaceFinishedClusters() {
  std::erase_if(warps, [](const Warp *warp) { return !warp->live; });
  for (std::unique_ptr<Cluster> &cluster : clusters) {
    if (cluster && cluster->liveWarps)
      continue;
    cluster.reset();
    if (nextCluster == launch.blocks / launch.clusterSize)
      continue;
    cluster = std::make_unique<Cluster>(launch, nextCluster++);
    for (Block &block : cluster->blocks)
      for (Warp &warp : block.warps)
        warps.push_back(&warp);
  }
}

bool Scheduler::timeOutWaits() {
  bool any = false;
  for (Warp *warp : warps) {
    for (Path &path : warp->paths) {
      if (path.state == Path::Waiting) {
        path.state = Path::TimedOut;
        any = true;
      }
    }
  }
  return any;
}

void Scheduler::reportDeadlock() {
  std::ranges::sort(warps, {}, [](const Warp *warp) {
    return std::pair(warp->block.index, warp->index);
  });

  // Lanes that only wait for each other are the cause of whatever else waits.
  for (Warp *warp : warps) {
    if (warp->suspension || !std::ranges::all_of(warp->paths, [](Path &path) {
          return path.state == Path::Converging;
        }))
      continue;
    std::ranges::sort(warp->paths, {}, &Path::pc);
    const Path &first = warp->paths.front(), &last = warp->paths.back();
    warp->current = &code[first.pc];
    warp->fail("divergence", first.lanes,
               concat("reached '", warp->current->opcode, "' without ",
                      warp->describeThreads(last.lanes), ", which reached '",
                      code[last.pc].opcode, "' at ",
                      launch.kernel.describeLocation(code[last.pc])));
    return;
  }

  // One line for each wait, with neighbouring whole warps put together.
  struct Line {
    const Warp *warp;
    LaneMask lanes;
    std::string text;
    unsigned warpCount = 1;
  };
  std::vector<Line> lines;
  auto add = [&](const Warp *warp, LaneMask lanes, const Instruction &at,
                 const std::string &reason) {
    std::string text =
        concat(", at ", launch.kernel.describeLocation(at), ", for ", reason);
    Line *last = lines.empty() ? nullptr : &lines.back();
    if (last && last->text == text && (last->lanes & lanes) == allLanes &&
        &last->warp->block == &warp->block &&
        last->warp->index + last->warpCount == warp->index)
      ++last->warpCount;
    else
      lines.push_back({warp, lanes, text});
  };
  for (const Warp *warp : warps) {
    if (warp->suspension) {
      add(warp, warp->live, *warp->current, warp->suspension());
      continue;
    }
    for (const Path &path : warp->paths)
      add(warp, path.lanes, code[path.pc],
          path.state == Path::Converging ? "the rest of the warp"
                                         : path.wait.explain());
  }

  std::string report = "deadlock: every thread is waiting:";
  for (const auto &[warp, lanes, text, warpCount] : lines)
    report += concat("\n  ",
                     warpCount == 1
                         ? warp->describeThreads(lanes)
                         : concat("threads ", warp->getThread(0), "-",
                                  warp->getThread(warpCount * warpSize - 1),
                                  " of block ", warp->block.index),
                     text);
  launch.fault = report;
}

void Scheduler::run() {
  unsigned idleRounds = 0;
  uint64_t changes = 0;
  for (replaceFinishedClusters(); !warps.empty() && !launch.fault;
       replaceFinishedClusters()) {
    for (size_t i = warps.size(); i > 1; --i)
      std::swap(warps[i - 1], warps[random.below(i)]);
    bool ran = false;
    for (Warp *warp : warps)
      ran |= runWarp(*warp);
    if (launch.shouldStop && launch.shouldStop())
      launch.fault = "interrupted";
    if (ran || launch.fault)
      continue;
    if (std::exchange(changes, launch.changes) != launch.changes)
      idleRounds = 0;
    if (++idleRounds > mostIdleRounds || !timeOutWaits())
      reportDeadlock();
  }
}

void run(Launch &launch, uint64_t seed) { Scheduler(launch, seed).run(); }

} // namespace mlir::tile::simulator
