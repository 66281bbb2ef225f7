//===- Memory.cpp - Loads, stores, atomics and fences ---------------------===//

#include "Execution.h"

#include <cstring>

namespace mlir::tile::simulator {

static constexpr std::string_view allSpaces =
    "global shared shared::cluster local const param";

namespace {

/// The part that an access takes in the memory model. Scopes are not modelled.
struct Ordering {
  bool isStrong = false, acquires = false, releases = false;
};

/// The elements that a lane reads or writes.
struct Payload {
  using Bytes = std::array<std::byte, Shadow::cellBytes>;

  const Type &type;
  unsigned count;

  unsigned getElementBytes() const { return type.getWidth() / 8; }
  unsigned getBytes() const { return getElementBytes() * count; }

  uint64_t get(const std::byte *data, unsigned index) const {
    uint64_t value = 0;
    // A fixed size is copied inline.
    if (type.getWidth() == 32)
      std::memcpy(&value, data + size_t(index) * 4, 4);
    else
      std::memcpy(&value, data + size_t(index) * getElementBytes(),
                  getElementBytes());
    return type.isSigned() ? type.extend(value) : value;
  }

  void set(Bytes &data, unsigned index, uint64_t value) const {
    if (type.getWidth() == 32)
      std::memcpy(&data[size_t(index) * 4], &value, 4);
    else
      std::memcpy(&data[size_t(index) * getElementBytes()], &value,
                  getElementBytes());
  }
};

} // namespace

static Ordering takeOrdering(Decoder &d, std::string_view choices) {
  std::string_view name = d.takeOneOf(choices);
  d.require(90, d.takeOneOf("cta cluster gpu sys") == "cluster");
  d.take("mmio");
  return {!name.empty() && name != "weak",
          name == "acquire" || name == "acq_rel",
          name == "release" || name == "acq_rel"};
}

static Payload takePayload(Decoder &d, std::string_view types) {
  std::string_view vector = d.takeOneOf("v2 v4 v8");
  Payload payload{d.takeType(types), vector.empty() ? 1u : vector[1] - '0'};
  if (payload.getBytes() > Shadow::cellBytes)
    d.fail(
        concat("expected to move at most 16 bytes, got ", payload.getBytes()));
  return payload;
}

/// Takes what only tunes the caches.
static void takeCacheModifiers(Decoder &d) {
  d.takeOneOf("ca cg cs lu cv wb wt");
  d.takeOneOf("L1::evict_normal L1::evict_unchanged L1::evict_first "
              "L1::evict_last L1::no_allocate");
  d.require(80, d.takeOneOf("L2::64B L2::128B L2::256B") == "L2::256B");
  d.takeCacheHint();
}

/// Passes on what the lane has done, or failing that its warp's last fence.
static void publish(Warp &warp, const Place &place, Ordering ordering,
                    unsigned lane) {
  if (ordering.releases)
    warp.clocks.release(laneBit(lane),
                        warp.block.cluster.getAtomicClock(place.address));
  else if (ordering.isStrong && !warp.fenced.isEmpty())
    warp.block.cluster.getAtomicClock(place.address).join(warp.fenced);
}

static void observe(Warp &warp, const Place &place, Ordering ordering,
                    unsigned lane) {
  if (!ordering.isStrong)
    return;
  if (ordering.acquires && place.space == Space::Global)
    warp.block.cluster.hasAcquired = true;
  const Clock &clock = warp.block.cluster.getAtomicClock(place.address);
  if (clock.isEmpty())
    return;
  if (ordering.acquires)
    warp.clocks.acquire(laneBit(lane), clock);
  else
    warp.unacquired.join(clock);
}

/// Parks lanes that keep reading one address while no memory changes.
static bool parkIfSpinning(Warp &warp, LaneMask lanes, const Address &address) {
  constexpr unsigned repeatsOfASpin = 8;
  auto &poll = warp.poll;
  uint64_t target = evaluate(warp, address, firstLane(lanes));
  if (poll.instruction != warp.current || poll.address != target ||
      poll.changes != warp.launch.changes)
    poll = {warp.current, target, warp.launch.changes};
  if (++poll.repeats < repeatsOfASpin || warp.timedOut)
    return false;
  warp.retryAfter(lanes, warp.launch.changes,
                  [] { return "a value in memory to change"; });
  return true;
}

static constexpr std::string_view memoryTypes =
    "b8 b16 b32 b64 s8 s16 s32 s64 u8 u16 u32 u64 f32 f64";

static Action decodeLoad(Decoder &d) {
  Ordering ordering = takeOrdering(d, "weak volatile relaxed acquire");
  Space space = d.takeSpace(allSpaces);
  bool isNonCoherent = space == Space::Global && d.take("nc");
  Payload payload = takePayload(d, memoryTypes);
  std::vector<Row> results = d.takeResults(payload.count, payload.type.bits);
  Address address = d.takeAddress(space);
  takeCacheModifiers(d);
  return [=](Warp &warp, LaneMask lanes) {
    if (ordering.isStrong && parkIfSpinning(warp, lanes, address))
      return;
    // Compilers start a compare-and-swap loop from a plain load, whose value is
    // only a guess.
    const std::set<Row> &swapped = warp.launch.kernel.swapOperands;
    bool isGuess =
        swapped.contains(results[0]) || swapped.contains(address.base);
    unsigned bytes = payload.getBytes();
    for (unsigned lane : EachLane{lanes}) {
      Place place = locate(warp, address, bytes, bytes, lane);
      Access access = warp.makeAccess(lane);
      access.isStrong = ordering.isStrong || isGuess;
      access.isNonCoherent = isNonCoherent;
      if (!place)
        return;
      observe(warp, place, ordering, lane);
      if (!warp.track(place, bytes, access, lane))
        return;
      for (unsigned i = 0; i < payload.count; ++i)
        warp[results[i]][lane] = payload.get(place.data, i);
    }
  };
}

static Action decodeStore(Decoder &d) {
  Ordering ordering = takeOrdering(d, "weak volatile relaxed release");
  Space space = d.takeSpace("global shared shared::cluster local param");
  Payload payload = takePayload(d, memoryTypes);
  Address address = d.takeAddress(space);
  std::vector<Row> sources = d.takeSources(payload.count, payload.type);
  takeCacheModifiers(d);
  return [=](Warp &warp, LaneMask lanes) {
    unsigned bytes = payload.getBytes();
    for (unsigned lane : EachLane{lanes}) {
      Payload::Bytes data;
      for (unsigned i = 0; i < payload.count; ++i)
        payload.set(data, i, warp[sources[i]][lane]);
      Place place = locate(warp, address, bytes, bytes, lane);
      Access access = warp.makeAccess(lane);
      access.isStrong = ordering.isStrong;
      if (!place || !warp.write(place, bytes, access, lane, data.data()))
        return;
      publish(warp, place, ordering, lane);
    }
  };
}

//===----------------------------------------------------------------------===//
// Atomics
//===----------------------------------------------------------------------===//

static uint64_t combineFloats(std::string_view operation, const Type &type,
                              uint64_t a, uint64_t b, bool flushes) {
  auto flush = [&](uint64_t bits) {
    return flushes ? flushSubnormal(bits, type) : bits;
  };
  uint64_t result = 0;
  for (unsigned shift = 0; shift < type.getWidth(); shift += type.bits) {
    double x = decodeFloat(flush(a >> shift), type);
    double y = decodeFloat(flush(b >> shift), type);
    double value = operation == "add"   ? x + y
                   : operation == "min" ? minimumNumber(x, y)
                                        : maximumNumber(x, y);
    result |= flush(encodeFloat(value, type)) << shift;
  }
  return result;
}

uint64_t combineIntegers(std::string_view operation, const Type &type,
                         uint64_t a, uint64_t b) {
  a = type.extend(a);
  b = type.extend(b);
  bool less = type.isSigned() ? int64_t(a) < int64_t(b) : a < b;
  return operation == "add"   ? a + b
         : operation == "min" ? (less ? a : b)
         : operation == "max" ? (less ? b : a)
         : operation == "and" ? a & b
         : operation == "or"  ? a | b
         : operation == "xor" ? a ^ b
         : operation == "inc" ? (less ? a + 1 : 0)
         : operation == "dec" ? (a == 0 || a > b ? b : a - 1)
                              : b;
}

static std::string_view getAtomicTypes(std::string_view operation) {
  if (operation == "add")
    return "s32 u32 u64 f32 f64 f16 f16x2 bf16 bf16x2";
  if (operation == "min" || operation == "max")
    return "s32 s64 u32 u64 f16 f16x2 bf16 bf16x2";
  if (operation == "inc" || operation == "dec")
    return "u32";
  return operation == "cas" ? "b16 b32 b64" : "b32 b64";
}

static Action decodeAtomic(Decoder &d) {
  bool returns = d.getName() == "atom";
  Ordering ordering = takeOrdering(
      d, returns ? "relaxed acquire release acq_rel" : "relaxed release");
  ordering.isStrong = true;
  Space space = d.takeSpace("global shared shared::cluster");
  std::string_view operation =
      d.expectOneOf(returns ? "add min max and or xor inc dec exch cas"
                            : "add min max and or xor inc dec");
  Payload payload = takePayload(d, getAtomicTypes(operation));
  const Type &type = payload.type;
  if (type.isFloat() && type.bits == 16)
    d.expect("noftz");
  d.require(90, type.isBF16() || payload.count > 1);
  std::vector<Row> results = returns
                                 ? d.takeResults(payload.count, type.getWidth())
                                 : std::vector<Row>(payload.count, noRow);
  Address address = d.takeAddress(space);
  Row expected = operation == "cas" ? d.takeSource(type) : noRow;
  if (expected != noRow)
    d.kernel.swapOperands.insert({address.base, expected});
  std::vector<Row> sources = d.takeSources(payload.count, type);
  d.takeCacheHint();

  return [=](Warp &warp, LaneMask lanes) {
    if (returns && parkIfSpinning(warp, lanes, address))
      return;
    unsigned bytes = payload.getBytes();
    for (unsigned lane : EachLane{lanes}) {
      Place place = locate(warp, address, bytes, bytes, lane);
      if (!place)
        return;
      bool flushes = type.isF32() && place.space == Space::Global;
      Payload::Bytes data;
      for (unsigned i = 0; i < payload.count; ++i) {
        uint64_t old = payload.get(place.data, i);
        uint64_t value = warp[sources[i]][lane];
        if (expected != noRow && old != type.extend(warp[expected][lane]))
          value = old;
        payload.set(data, i,
                    type.isFloat()
                        ? combineFloats(operation, type, old, value, flushes)
                        : combineIntegers(operation, type, old, value));
      }
      for (unsigned i = 0; i < payload.count; ++i)
        warp[results[i]][lane] = payload.get(place.data, i);
      if (returns)
        observe(warp, place, ordering, lane);
      Access access = warp.makeAccess(lane);
      access.isStrong = true;
      if (!warp.write(place, bytes, access, lane, data.data()))
        return;
      publish(warp, place, ordering, lane);
    }
  };
}

//===----------------------------------------------------------------------===//
// Fences
//===----------------------------------------------------------------------===//

static Action decodeFence(Decoder &d) {
  std::string_view semantics = d.takeOneOf("sc acq_rel acquire release");
  bool isNew = semantics == "acquire" || semantics == "release";
  d.take("mbarrier_init");
  d.takeStartingWith("sync_restrict::");
  std::string_view scope = d.expectOneOf(
      d.getName() == "membar" ? "cta gl sys" : "cta cluster gpu sys");
  d.require(90, isNew || scope == "cluster");
  bool acquires = semantics != "release", releases = semantics != "acquire";
  bool spansGrid = scope != "cta" && scope != "cluster";
  return [=](Warp &warp, LaneMask lanes) {
    warp.block.cluster.hasAcquired |= acquires && spansGrid;
    if (acquires)
      warp.clocks.acquire(lanes, warp.unacquired);
    if (releases)
      warp.clocks.release(lanes, warp.fenced);
  };
}

static Action decodeProxyFence(Decoder &d) {
  if (d.take("alias"))
    return doNothing;
  d.require(90);
  if (d.take("tensormap::generic")) {
    d.expectOneOf("cta cluster gpu sys");
    if (d.expectOneOf("release acquire") != "acquire")
      return doNothing;
    Address map = d.takeAddress(Space::Generic);
    d.takeImmediate(128, 128);
    return makeTensorMapAcquire(map);
  }
  d.expect("async");
  Space space = d.takeSpace("global shared shared::cluster");
  return [=](Warp &warp, LaneMask lanes) {
    if (space != Space::Global)
      warp.clocks.fenceProxy(lanes, Clock::FencedShared);
    if (space == Space::Global || space == Space::Generic)
      warp.clocks.fenceProxy(lanes, Clock::FencedGlobal);
  };
}

//===----------------------------------------------------------------------===//
// Addresses
//===----------------------------------------------------------------------===//

static Action decodeConvertAddress(Decoder &d) {
  bool fromGeneric = d.take("to");
  uint64_t window = getWindow(d.takeSpace(allSpaces));
  const Type &type = d.takeType("u64");
  Row result = d.takeResult(64);
  uint64_t offset = d.peek().offset + (fromGeneric ? -window : window);
  return mapLanes([=](uint64_t address) { return address + offset; }, result,
                  d.takeSource(type));
}

static Action decodeSpaceTest(Decoder &d) {
  Space space = d.takeSpace(allSpaces);
  Row result = d.takeResult(1), source = d.takeSource("u64");
  return [=](Warp &warp, LaneMask lanes) {
    for (unsigned lane : EachLane{lanes}) {
      uint64_t offset = warp[source][lane] - getWindow(space);
      warp[result][lane] =
          space == Space::Global
              ? offset >> GlobalMemory::regionBits >= GlobalMemory::firstRegion
          : space == Space::Shared
              ? offset >> sharedRankShift == warp.block.rank
              : offset <= UINT32_MAX;
    }
  };
}

static Action decodeClusterAddress(Decoder &d) {
  constexpr uint64_t rankMask = uint64_t(0xff) << sharedRankShift;
  d.require(90);
  d.takeSpace("shared::cluster");
  const Type &type = d.takeType("u32 u64");
  bool maps = d.getName() == "mapa";
  Row result = d.takeResult(maps ? type.bits : 32), source = d.takeSource(type);
  if (!maps)
    return mapLanes([](uint32_t address) { return address >> sharedRankShift; },
                    result, source);
  return mapLanes(
      [](uint64_t address, uint64_t rank) {
        return (address & ~rankMask) | (rank << sharedRankShift & rankMask);
      },
      result, source, d.takeSource());
}

static Action decodePrefetch(Decoder &d) {
  d.require(90, d.expectOneOf("L1 L2 L2::evict_last L2::evict_normal "
                              "tensormap") == "tensormap");
  d.takeAddress(d.takeSpace("global local const param"));
  return doNothing;
}

/// A cache policy has no effect here, so any value will do.
static Action decodeCreatePolicy(Decoder &d) {
  d.require(80);
  d.expect("fractional");
  while (!d.takeStartingWith("L2::evict_").empty())
    continue;
  Row result = d.takeResult(d.takeType("b64").bits);
  if (d.countOperandsLeft())
    d.takeSource("f32");
  return mapLanes([] { return 0; }, result);
}

std::span<const Opcode> getMemoryOpcodes() {
  static constexpr Opcode opcodes[] = {
      {"ld ldu", decodeLoad},
      {"st", decodeStore},
      {"atom red", decodeAtomic},
      {"fence membar", decodeFence},
      {"fence.proxy membar.proxy", decodeProxyFence},
      {"cvta", decodeConvertAddress},
      {"isspacep", decodeSpaceTest},
      {"mapa getctarank", decodeClusterAddress},
      {"prefetch prefetchu", decodePrefetch},
      {"createpolicy", decodeCreatePolicy},
  };
  return opcodes;
}

} // namespace mlir::tile::simulator
