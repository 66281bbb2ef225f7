//===- Collective.cpp - Exchanges within a warp, and control --------------===//

#include "Execution.h"

namespace mlir::tile::simulator {

using LaneValues = std::array<uint64_t, warpSize>;

static LaneValues copyRow(Warp &warp, Row row) {
  LaneValues values;
  std::copy_n(warp[row], warpSize, values.begin());
  return values;
}

static Action decodeShuffle(Decoder &d) {
  char mode = d.expectOneOf("up down bfly idx").front();
  const Type &type = d.takeType("b32");
  auto [result, inRangeResult] = d.takeResultAndPredicate(32);
  Row a = d.takeSource(type), b = d.takeSource(), c = d.takeSource();
  Row members = d.takeMembers();
  return [=](Warp &warp, LaneMask lanes) {
    LaneValues values = copyRow(warp, a);
    for (unsigned lane : EachLane{lanes}) {
      int self = int(lane), amount = int(warp[b][lane] % 32);
      int segment = int(warp[c][lane] >> 8 & 31);
      int bound = (self & segment) | (int(warp[c][lane] % 32) & ~segment);
      int source = mode == 'u'   ? self - amount
                   : mode == 'd' ? self + amount
                   : mode == 'b' ? self ^ amount
                                 : (self & segment) | (amount & ~segment);
      bool inRange = mode == 'u' ? source >= bound : source <= bound;
      source = inRange ? source : self;
      // A lane that takes no part gives an undefined value.
      bool takesPart = lanes & warp[members][lane] & laneBit(source);
      warp[result][lane] = takesPart ? values[source] : ~uint64_t(0);
      warp[inRangeResult][lane] = inRange;
    }
  };
}

static Action decodeVote(Decoder &d) {
  std::string_view mode = d.expectOneOf("all any uni ballot");
  Row result = d.takeResult(d.takeType(mode == "ballot" ? "b32" : "pred").bits);
  Predicate predicate = d.takePredicate();
  Row members = d.takeMembers();
  return [=](Warp &warp, LaneMask lanes) {
    while (lanes) {
      LaneMask voters = takeAlike(warp, members, lanes);
      LaneMask ayes = warp.test(predicate, voters);
      setLanes(warp, result, voters,
               mode == "all"   ? ayes == voters
               : mode == "any" ? ayes != 0
               : mode == "uni" ? ayes == voters || !ayes
                               : ayes);
    }
  };
}

static Action decodeMatch(Decoder &d) {
  bool needsAll = d.expectOneOf("any all") == "all";
  d.expect("sync");
  const Type &type = d.takeType("b32 b64");
  auto [result, allResult] = d.takeResultAndPredicate(32);
  Row source = d.takeSource(type), members = d.takeMembers();
  return [=](Warp &warp, LaneMask lanes) {
    LaneValues values = copyRow(warp, source);
    while (lanes) {
      LaneMask group = takeAlike(warp, members, lanes);
      for (unsigned lane : EachLane{group}) {
        LaneMask same = 0;
        for (unsigned other : EachLane{group})
          same |=
              type.extend(values[lane] ^ values[other]) ? 0 : laneBit(other);
        warp[result][lane] = needsAll && same != group ? 0 : same;
        warp[allResult][lane] = same == group;
      }
    }
  };
}

static Action decodeReduce(Decoder &d) {
  d.require(80);
  std::string_view operation = d.expectOneOf("add min max and or xor");
  const Type &type = d.takeType("s32 u32 b32");
  Row result = d.takeResult(32), source = d.takeSource(type);
  Row members = d.takeMembers();
  return [=](Warp &warp, LaneMask lanes) {
    while (lanes) {
      LaneMask group = takeAlike(warp, members, lanes);
      uint64_t total = warp[source][firstLane(group)];
      for (unsigned lane : EachLane{group & (group - 1)})
        total = combineIntegers(operation, type, total, warp[source][lane]);
      setLanes(warp, result, group, total);
    }
  };
}

static Action decodeElect(Decoder &d) {
  d.require(90);
  auto [laneResult, isLeader] = d.takeResultAndPredicate(32);
  Row members = d.takeMembers();
  return [=](Warp &warp, LaneMask lanes) {
    while (lanes) {
      LaneMask group = takeAlike(warp, members, lanes);
      setLanes(warp, laneResult, group, firstLane(group));
      setLanes(warp, isLeader, group, false);
      warp[isLeader][firstLane(group)] = true;
    }
  };
}

static Action decodeActiveMask(Decoder &d) {
  Row result = d.takeResult(d.takeType("b32").bits);
  return
      [=](Warp &warp, LaneMask lanes) { setLanes(warp, result, lanes, lanes); };
}

static Action decodeSetMaxRegisters(Decoder &d) {
  d.requireSm90a();
  bool increases = d.expectOneOf("inc dec") == "inc";
  d.takeSyncAligned();
  d.takeType("u32");
  uint64_t count = d.takeImmediate(24, 256);
  if (count % 8)
    d.fail(concat("expected a multiple of 8, got ", count));
  return [=](Warp &warp, LaneMask lanes) {
    if (!warp.requireWholeWarp(lanes) ||
        (increases ? count <= warp.registerLimit : count >= warp.registerLimit))
      return;
    uint64_t &spare = warp.block.spareRegisters;
    if (count > warp.registerLimit + spare)
      return warp.retryAfter(lanes, spare, [&warp, count] {
        return concat(count, " registers a thread; the warp has ",
                      warp.registerLimit, " and the block ",
                      warp.block.spareRegisters, " to spare");
      });
    spare += warp.registerLimit - count;
    warp.registerLimit = count;
  };
}

static Action decodeTrap(Decoder &) {
  return [](Warp &warp, LaneMask lanes) {
    warp.fail("trap", lanes, concat("executed '", warp.current->opcode, "'"));
  };
}

std::span<const Opcode> getWarpOpcodes() {
  static constexpr Opcode opcodes[] = {
      {"shfl.sync", decodeShuffle},
      {"vote.sync", decodeVote},
      {"match", decodeMatch},
      {"redux.sync", decodeReduce},
      {"elect.sync", decodeElect},
      {"activemask", decodeActiveMask},
      {"setmaxnreg", decodeSetMaxRegisters},
      {"trap brkpt", decodeTrap},
      {"nanosleep",
       [](Decoder &d) -> Action {
         d.takeSource(d.takeType("u32"));
         return doNothing;
       }},
      // Launches never overlap here.
      {"griddepcontrol.wait griddepcontrol.launch_dependents",
       [](Decoder &d) -> Action {
         d.require(90);
         return doNothing;
       }},
  };
  return opcodes;
}

} // namespace mlir::tile::simulator
