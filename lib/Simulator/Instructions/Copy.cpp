//===- Copy.cpp - Asynchronous and bulk copies ----------------------------===//
//
// A copy into shared memory moves its bytes at once, but stays in flight until
// a wait needs it, and to touch the bytes before then is reported. Other blocks
// are not watched in that way, so a copy into global memory holds its bytes
// back until its thread waits for them or its block exits.
//
//===----------------------------------------------------------------------===//

#include "../TensorMap.h"
#include "Execution.h"

#include <algorithm>
#include <cstring>

namespace mlir::tile::simulator {

using Agent = Cluster::Agent;
using Chunk = std::array<std::byte, Shadow::cellBytes>;

static Warp::Copies &getCopies(Warp &warp) {
  if (!warp.copies)
    warp.copies = std::make_unique<Warp::Copies>();
  return *warp.copies;
}

static Slot getSlot(Warp &warp, std::optional<Slot> &slot, Agent::Kind kind) {
  if (!slot)
    slot = warp.block.cluster.addAgent(kind, warp);
  return *slot;
}

/// Waits for all but the latest `pending` groups of a lane's queue.
static void retire(Warp &warp, LaneMask lanes,
                   std::array<AsyncQueue, warpSize> &queues,
                   std::optional<Slot> slot, uint64_t pending) {
  for (unsigned lane : EachLane{lanes}) {
    queues[lane].retire(pending);
    if (slot)
      warp.clocks.learn(laneBit(lane), *slot + lane, queues[lane].retired);
  }
}

//===----------------------------------------------------------------------===//
// cp.async
//===----------------------------------------------------------------------===//

static Action decodeCopy(Decoder &d) {
  d.require(80);
  bool isOnly16 = d.expectOneOf("ca cg") == "cg";
  d.expectOneOf("shared shared::cta");
  d.expect("global");
  d.takeOneOf("L2::64B L2::128B L2::256B");
  bool hasHint = d.take("L2::cache_hint");
  Address to = d.takeAddress(Space::Shared);
  Address from = d.takeAddress(Space::Global);
  auto size = unsigned(d.takeImmediate(isOnly16 ? 16 : 4, 16));
  if (!std::has_single_bit(size))
    d.fail(concat("expected to copy 4, 8 or 16 bytes, got ", size));
  Row sourceSize = d.kernel.getConstant(size);
  Predicate ignoresSource{d.kernel.getConstant(0)};
  if (d.countOperandsLeft() > hasHint && d.peek().bits == 1)
    ignoresSource = d.takePredicate();
  else if (d.countOperandsLeft() > hasHint)
    sourceSize = d.takeSource();
  if (hasHint)
    d.takeSource("b64");

  return [=](Warp &warp, LaneMask lanes) {
    Warp::Copies &copies = getCopies(warp);
    LaneMask ignoring = warp.test(ignoresSource, lanes);
    for (unsigned lane : EachLane{lanes}) {
      uint32_t bytes = ignoring & laneBit(lane) ? 0 : warp[sourceSize][lane];
      if (bytes > size) {
        warp.fail("invalid operand", laneBit(lane),
                  concat("copied ", bytes, " bytes into ", size));
        return;
      }
      Access access = warp.makeAccess(lane);
      access.agent = getSlot(warp, copies.plainSlot, Agent::Copies);
      access.time = ++copies.plain[lane].issued;
      Chunk data = {};
      if (bytes) {
        Place source = locate(warp, from, bytes, size, lane);
        if (!source || !warp.track(source, bytes, access, lane))
          return;
        std::memcpy(data.data(), source.data, bytes);
      }
      Place target = locate(warp, to, size, size, lane);
      if (!target || !warp.write(target, size, access, lane, data.data()))
        return;
    }
  };
}

static Action decodeGroup(Decoder &d) {
  d.require(80);
  bool commits = d.getName() != "cp.async.wait_group";
  bool waits = d.getName() != "cp.async.commit_group";
  uint64_t pending = commits ? 0 : d.takeImmediate(0, INT32_MAX);
  return [=](Warp &warp, LaneMask lanes) {
    Warp::Copies &copies = getCopies(warp);
    if (commits)
      for (unsigned lane : EachLane{lanes})
        copies.plain[lane].commit();
    if (waits)
      retire(warp, lanes, copies.plain, copies.plainSlot, pending);
  };
}

//===----------------------------------------------------------------------===//
// Bulk copies
//===----------------------------------------------------------------------===//

namespace {

/// Up to 16 bytes of a bulk copy.
struct Piece {
  /// From the start of the buffer in shared memory, before any swizzle.
  uint64_t offset;
  /// The other end. Only its first `size` bytes lie inside the tensor.
  Place far;
  unsigned size;
};

/// What one thread's bulk copy moves.
struct Transfer {
  std::vector<Piece> pieces;
  unsigned swizzleBytes = 0;
  bool rounds = false;
  /// What the buffer in shared memory must be aligned to.
  unsigned alignment = Shadow::cellBytes;
};

struct BulkCopy {
  bool isStore = false;
  /// The buffer in shared memory, and the tensor map or other buffer.
  Address near, far;
  /// For a tensor; empty for a plain copy, which has a size instead.
  std::vector<Row> coordinates;
  Row size = noRow;
  Address barrier;
  Row multicastMask = noRow;

  void operator()(Warp &warp, LaneMask lanes) const;
  bool planPlain(Warp &warp, unsigned lane, Transfer &transfer) const;
  bool planTensor(Warp &warp, unsigned lane, Transfer &transfer) const;
  bool load(Warp &warp, unsigned lane, const Transfer &transfer,
            std::optional<unsigned> rank) const;
  bool store(Warp &warp, unsigned lane, const Transfer &transfer) const;
};

} // namespace

bool BulkCopy::planPlain(Warp &warp, unsigned lane, Transfer &transfer) const {
  auto bytes = uint32_t(warp[size][lane]);
  if (bytes % Shadow::cellBytes)
    return warp.fail("invalid operand", laneBit(lane),
                     concat("copied ", bytes, " bytes, not a multiple of 16"));
  Place place = locate(warp, far, bytes, Shadow::cellBytes, lane);
  for (uint64_t at = 0; place && at < bytes; at += Shadow::cellBytes)
    transfer.pieces.push_back({at, advance(place, at), Shadow::cellBytes});
  return bool(place);
}

bool BulkCopy::planTensor(Warp &warp, unsigned lane, Transfer &transfer) const {
  auto fail = [&](const std::string &detail) {
    return warp.fail("invalid tensor copy", laneBit(lane), detail);
  };
  Place place = locate(warp, far, sizeof(runtime::TensorMap),
                       alignof(runtime::TensorMap), lane);
  if (!place)
    return false;
  if (place.space == Space::Local || place.space == Space::Shared)
    return fail("used a tensor map that is not a grid-constant parameter, nor "
                "in constant or global memory");
  if (std::string fault = findUseFault(warp.block, place); !fault.empty())
    return fail(fault);
  TensorMapFields map;
  std::memcpy(&map, place.data, sizeof(map));
  if (map.rank != coordinates.size())
    return fail(concat("gave ", coordinates.size(),
                       " coordinates for a tensor of rank ", map.rank));

  std::array<int64_t, TensorMapFields::mostAxes> start = {};
  uint64_t rows = 1;
  for (unsigned axis = 0; axis < map.rank; ++axis) {
    start[axis] = int32_t(warp[coordinates[axis]][lane]);
    rows *= axis ? map.box[axis] : 1;
    if (isStore && start[axis] < 0)
      return fail(concat("stored at the negative coordinate ", start[axis]));
  }
  auto elementBytes = int64_t(map.strideBytes[0]);
  int64_t firstByte = start[0] * elementBytes;
  int64_t endByte = int64_t(map.extents[0]) * elementBytes;
  if (firstByte % Shadow::cellBytes)
    return fail(concat("started ", firstByte,
                       " bytes into a row, which is not a multiple of 16"));

  transfer.swizzleBytes = map.swizzleBytes;
  transfer.rounds = map.rounds;
  transfer.alignment = 128;
  for (uint64_t row = 0; row < rows; ++row) {
    uint64_t address = map.base, rest = row;
    bool isInside = true;
    for (unsigned axis = 1; axis < map.rank; rest /= map.box[axis++]) {
      uint64_t index = start[axis] + rest % map.box[axis];
      isInside &= index < map.extents[axis];
      address += index * map.strideBytes[axis];
    }
    for (int64_t byte = firstByte; byte < firstByte + map.box[0] * elementBytes;
         byte += Shadow::cellBytes) {
      Piece piece{transfer.pieces.size() * Shadow::cellBytes, {}, 0};
      if (isInside && byte >= 0 && byte < endByte) {
        piece.size = std::min<int64_t>(endByte - byte, Shadow::cellBytes);
        piece.far =
            warp.locate(Space::Global, address + byte, piece.size, 1, lane);
        if (!piece.far)
          return false;
      }
      transfer.pieces.push_back(piece);
    }
  }
  return true;
}

/// Where `piece` lies in the buffer at `address`.
static Place locateNear(Warp &warp, unsigned lane, Space space,
                        uint64_t address, const Transfer &transfer,
                        const Piece &piece) {
  return warp.locate(space,
                     swizzle(address + piece.offset, transfer.swizzleBytes),
                     Shadow::cellBytes, Shadow::cellBytes, lane);
}

static void roundToTf32(Chunk &data) {
  static const Type &tf32 = *findType("tf32");
  auto words = std::bit_cast<std::array<uint32_t, sizeof(Chunk) / 4>>(data);
  for (uint32_t &word : words)
    word = encodeFloat(toF32(word), tf32);
  data = std::bit_cast<Chunk>(words);
}

/// A multicast gives the `rank` of each target in turn.
bool BulkCopy::load(Warp &warp, unsigned lane, const Transfer &transfer,
                    std::optional<unsigned> rank) const {
  auto getAddress = [&](const Address &address) {
    uint64_t value = evaluate(warp, address, lane);
    return rank ? (value & lowBits(sharedRankShift)) | *rank << sharedRankShift
                : value;
  };
  uint64_t buffer = getAddress(near), signal = getAddress(barrier);
  Space space = rank ? Space::Cluster : near.space;
  if (!warp.locate(space, buffer, 1, transfer.alignment, lane))
    return false;
  if (uint32_t(buffer ^ signal) >> sharedRankShift)
    return warp.fail("invalid mbarrier", laneBit(lane),
                     "copied into one block but signalled another's mbarrier");
  MBarrier *mbarrier = findMBarrier(warp, Space::Cluster, signal, lane);
  if (!mbarrier)
    return false;

  Access access = warp.makeAccess(0);
  access.agent = getSlot(warp, mbarrier->loadSlot, Agent::BulkLoads);
  access.time = ++mbarrier->issuedLoads;
  access.inAsyncProxy = true;
  for (const Piece &piece : transfer.pieces) {
    Chunk data = {};
    if (piece.size) {
      if (!warp.track(piece.far, piece.size, access, lane))
        return false;
      std::memcpy(data.data(), piece.far.data, piece.size);
    }
    if (transfer.rounds)
      roundToTf32(data);
    Place target = locateNear(warp, lane, space, buffer, transfer, piece);
    if (!target || !warp.write(target, data.size(), access, lane, data.data()))
      return false;
  }
  // Whoever sees the copy complete knows that it has been issued.
  warp.clocks.release(laneBit(lane), mbarrier->released);
  mbarrier->loads.push_back(
      {access.time, int64_t(transfer.pieces.size() * Shadow::cellBytes),
       warp.current});
  ++mbarrier->changes;
  ++warp.launch.changes;
  return true;
}

bool BulkCopy::store(Warp &warp, unsigned lane,
                     const Transfer &transfer) const {
  uint64_t buffer = evaluate(warp, near, lane);
  if (!warp.locate(near.space, buffer, 1, transfer.alignment, lane))
    return false;
  Warp::Copies &copies = getCopies(warp);
  copies.lastBulkStore[lane] = warp.current;
  Access read = warp.makeAccess(lane);
  read.inAsyncProxy = true;
  Access write = read;
  read.agent = getSlot(warp, copies.bulkReadSlot, Agent::BulkStores);
  read.time = ++copies.bulkReads[lane].issued;
  write.agent = getSlot(warp, copies.bulkWriteSlot, Agent::BulkStores);
  write.time = ++copies.bulkWrites[lane].issued;

  PendingStore pending{Slot(write.agent + lane), write.time};
  for (const Piece &piece : transfer.pieces) {
    if (!piece.size)
      continue;
    pending.begin = std::min(pending.begin, piece.far.address);
    pending.end = std::max(pending.end, piece.far.address + piece.size);
  }
  // Earlier stores nearby land now, to tell whether this one changes anything.
  warp.block.landStores([&](const PendingStore &earlier) {
    return earlier.begin < pending.end && pending.begin < earlier.end;
  });
  for (const Piece &piece : transfer.pieces) {
    if (!piece.size)
      continue;
    Place source = locateNear(warp, lane, near.space, buffer, transfer, piece);
    if (!source || !warp.track(source, piece.size, read, lane) ||
        !warp.track(piece.far, piece.size, write, lane, source.data))
      return false;
    pending.pieces.push_back({piece.far.address, piece.size, {}});
    std::memcpy(pending.pieces.back().data.data(), source.data, piece.size);
  }
  warp.block.pendingStores.push_back(std::move(pending));
  return true;
}

void BulkCopy::operator()(Warp &warp, LaneMask lanes) const {
  for (unsigned lane : EachLane{lanes}) {
    Transfer transfer;
    if (!(coordinates.empty() ? planPlain(warp, lane, transfer)
                              : planTensor(warp, lane, transfer)))
      return;
    if (isStore) {
      store(warp, lane, transfer);
    } else if (multicastMask == noRow) {
      load(warp, lane, transfer, std::nullopt);
    } else if (auto ranks = uint16_t(warp[multicastMask][lane]);
               ranks >> warp.launch.clusterSize) {
      warp.fail("invalid operand", laneBit(lane),
                concat("multicast to ", toHex(ranks), " in a cluster of ",
                       warp.launch.clusterSize, " blocks"));
    } else {
      for (unsigned rank : EachLane{ranks})
        load(warp, lane, transfer, rank);
    }
  }
}

static unsigned takeRank(Decoder &d) {
  d.take("tile");
  return d.expectOneOf("1d 2d 3d 4d 5d").front() - '0';
}

static Action decodeBulkCopy(Decoder &d) {
  d.require(90);
  bool isTensor = d.getName().ends_with("tensor");
  unsigned rank = isTensor ? takeRank(d) : 0;
  Space to = d.takeSpace("global shared shared::cluster");
  Space from = d.takeSpace("global shared");
  BulkCopy copy;
  copy.isStore = to == Space::Global;
  bool isBetweenBlocks =
      !isTensor && to == Space::Cluster && from == Space::Shared;
  if (to == Space::Generic ||
      (from != (copy.isStore ? Space::Shared : Space::Global) &&
       !isBetweenBlocks))
    d.fail("cannot copy between these state spaces");
  d.expect(copy.isStore ? "bulk_group" : "mbarrier::complete_tx::bytes");

  if (!copy.isStore)
    copy.near = d.takeAddress(to);
  if (isTensor)
    std::tie(copy.far, copy.coordinates) = d.takeTensorAddress(rank);
  else
    copy.far = d.takeAddress(copy.isStore ? to : from);
  if (copy.isStore)
    copy.near = d.takeAddress(from);
  if (!isTensor)
    copy.size = d.takeSource();
  if (!copy.isStore)
    copy.barrier = d.takeAddress(to);
  if (to == Space::Cluster && d.take("multicast::cluster"))
    copy.multicastMask = d.takeSource("b16");
  d.takeCacheHint();
  return copy;
}

static Action decodeBulkPrefetch(Decoder &d) {
  d.require(90);
  d.expect("L2");
  d.expect("global");
  if (d.take("tensor")) {
    d.takeTensorAddress(takeRank(d));
  } else {
    d.takeAddress(Space::Global);
    d.takeSource();
  }
  d.takeCacheHint();
  return doNothing;
}

static Action decodeBulkCommit(Decoder &d) {
  d.require(90);
  return [](Warp &warp, LaneMask lanes) {
    Warp::Copies &copies = getCopies(warp);
    for (unsigned lane : EachLane{lanes}) {
      copies.bulkReads[lane].commit();
      copies.bulkWrites[lane].commit();
    }
  };
}

static Action decodeBulkWait(Decoder &d) {
  d.require(90);
  bool onlyReads = d.take("read");
  uint64_t pending = d.takeImmediate(0, INT32_MAX);
  return [=](Warp &warp, LaneMask lanes) {
    Warp::Copies &copies = getCopies(warp);
    retire(warp, lanes, copies.bulkReads, copies.bulkReadSlot, pending);
    if (onlyReads)
      return;
    retire(warp, lanes, copies.bulkWrites, copies.bulkWriteSlot, pending);
    if (!copies.bulkWriteSlot)
      return;
    warp.block.landStores([&](const PendingStore &store) {
      unsigned lane = store.agent - *copies.bulkWriteSlot;
      return lane < warpSize && store.time <= copies.bulkWrites[lane].retired;
    });
  };
}

std::span<const Opcode> getCopyOpcodes() {
  static constexpr Opcode opcodes[] = {
      {"cp.async", decodeCopy},
      {"cp.async.commit_group cp.async.wait_group cp.async.wait_all",
       decodeGroup},
      {"cp.async.bulk cp.async.bulk.tensor", decodeBulkCopy},
      {"cp.async.bulk.prefetch", decodeBulkPrefetch},
      {"cp.async.bulk.commit_group", decodeBulkCommit},
      {"cp.async.bulk.wait_group", decodeBulkWait},
  };
  return opcodes;
}

} // namespace mlir::tile::simulator
