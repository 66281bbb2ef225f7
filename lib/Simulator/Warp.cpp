//===- Warp.cpp - A warp's registers, accesses and reports ----------------===//

#include "Machine.h"

#include <algorithm>
#include <cstring>

namespace mlir::tile::simulator {

/// What the assembler gives each thread of a kernel that uses `setmaxnreg`.
static uint64_t getInitialRegisterLimit(const Launch &launch) {
  constexpr uint64_t registerFile = 65536;
  const Kernel &kernel = launch.kernel;
  uint64_t threads =
      kernel.mostThreads ? kernel.mostThreads->front() : launch.threads;
  uint64_t share =
      registerFile / alignTo(threads, 128) / kernel.leastResidentBlocks;
  return std::min(share, alignTo(kernel.mostRegisters.value_or(256), 8)) / 8 *
         8;
}

Warp::Warp(Block &block, unsigned index)
    : block(block), launch(block.launch), index(index),
      live(lowBits(launch.threads - uint64_t(index) * warpSize)),
      paths{{0, live}},
      clocks(block.cluster.addAgent(Cluster::Agent::Threads, *this)),
      registerLimit(getInitialRegisterLimit(launch)),
      localMemory(launch.kernel.localBytes * warpSize, poison) {
  const Kernel &kernel = launch.kernel;
  if (launch.spareRegisters.empty()) {
    registers.assign(size_t(kernel.rowCount) * warpSize, ~uint64_t(0));
    for (auto [value, row] : kernel.constants)
      std::fill_n((*this)[row], warpSize, value);
  } else {
    registers = std::move(launch.spareRegisters.back());
    launch.spareRegisters.pop_back();
  }
  if (kernel.hasWgmma) {
    loans.resize(kernel.rowCount);
    lastWrites.resize(kernel.rowCount);
  }
  for (const Preset &preset : kernel.presets)
    for (unsigned lane = 0; lane < warpSize; ++lane)
      (*this)[preset.row][lane] = preset.compute(*this, lane);
}

Warp::~Warp() { launch.spareRegisters.push_back(std::move(registers)); }

LaneMask Warp::test(Predicate predicate, LaneMask lanes) {
  const uint64_t *values = (*this)[predicate.row];
  LaneMask holds = 0;
  for (unsigned lane = 0; lane < warpSize; ++lane)
    holds |= LaneMask(values[lane] & 1) << lane;
  return lanes & (predicate.negated ? ~holds : holds);
}

void Warp::retryAfter(LaneMask lanes, const uint64_t &counter,
                      std::function<std::string()> explain) {
  // Lanes that wait for different things all try again after any change.
  const uint64_t &watched = retrying ? launch.changes : counter;
  retry = {&watched, watched, std::move(explain)};
  retrying |= lanes;
}

//===----------------------------------------------------------------------===//
// Reports
//===----------------------------------------------------------------------===//

std::string Warp::describeThreads(LaneMask lanes) const {
  std::string text = std::has_single_bit(lanes) ? "thread " : "threads ";
  while (lanes) {
    unsigned first = firstLane(lanes);
    unsigned end = first + std::countr_one(lanes >> first);
    lanes &= ~lowBits(end);
    text += concat(getThread(first),
                   end - first > 1 ? concat("-", getThread(end - 1)) : "",
                   lanes ? ", " : "");
  }
  return concat(text, " of block ", block.index);
}

bool Warp::fail(std::string_view kind, LaneMask lanes,
                const std::string &detail) {
  if (!launch.fault)
    launch.fault = concat(launch.kernel.describeLocation(*current), ": ", kind,
                          ": ", describeThreads(lanes), " ", detail);
  return false;
}

bool Warp::requireWholeWarp(LaneMask lanes) {
  return lanes == allLanes ||
         fail("divergence", lanes,
              concat("reached '", current->opcode,
                     "', which needs all 32 threads of a warp"));
}

static std::string describeAddress(const Launch &launch, Space space,
                                   uint64_t address) {
  switch (space) {
  case Space::Shared:
  case Space::Cluster:
    return concat("offset ", int64_t(address) - firstSharedAddress,
                  " of shared memory");
  case Space::Local:
    return concat("offset ", address, " of local memory");
  case Space::Constant:
    return concat("offset ", address, " of constant memory");
  case Space::Param:
    return concat("offset ", address, " of the parameters");
  default:
    return launch.memory.describe(address);
  }
}

Place Warp::failAccess(std::string_view kind, Space space, uint64_t address,
                       uint64_t size, unsigned lane,
                       const std::string &reason) {
  fail(kind, laneBit(lane),
       concat("accessed ", size, " bytes at ",
              describeAddress(launch, space, address), reason));
  return {};
}

/// The address of the first of `bytes` in the cell around `place`.
static uint64_t getFirstByte(const Place &place, uint16_t bytes) {
  return place.address - place.address % Shadow::cellBytes +
         std::countr_zero(bytes);
}

bool Warp::failHazard(const Hazard &hazard, const Place &place,
                      const Access &access, unsigned lane) {
  const Access &earlier = hazard.earlier;
  const Cluster &cluster = block.cluster;
  uint64_t address = getFirstByte(place, earlier.bytes);
  std::string_view kind = place.space == Space::Shared
                              ? "race on shared memory"
                              : "race on global memory";
  std::string_view lack = "no barrier orders the two";
  if (hazard.kind == Hazard::MissingProxyFence) {
    kind = "missing proxy fence";
    lack = "no 'fence.proxy.async' lies between the two";
  } else if (hazard.kind == Hazard::StaleCache) {
    kind = "stale read";
    lack = "'ld.global.nc' is only for data that the kernel does not write";
  } else if (cluster.getAgent(earlier.agent).kind != Cluster::Agent::Threads) {
    lack = "that may still be in flight";
  }
  const Kernel &kernel = launch.kernel;
  return fail(
      kind, laneBit(lane),
      concat(access.writes ? "wrote " : "read ",
             describeAddress(launch, place.space, address),
             place.block != &block ? concat(" in block ", place.block->index)
                                   : "",
             " with '", current->opcode, "'; ", cluster.describeAgent(earlier),
             earlier.writes ? " wrote" : " read", " it at ",
             kernel.describeLocation(kernel.code[earlier.pc]), ", and ", lack));
}

//===----------------------------------------------------------------------===//
// Memory
//===----------------------------------------------------------------------===//

static Space findWindow(uint64_t address) {
  for (Space space :
       {Space::Shared, Space::Local, Space::Constant, Space::Param})
    if (address - getWindow(space) <= UINT32_MAX)
      return space == Space::Shared ? Space::Cluster : space;
  return Space::Global;
}

Place Warp::locate(Space space, uint64_t address, uint64_t size,
                   uint64_t alignment, unsigned lane) {
  if (space == Space::Generic)
    space = findWindow(address);
  Place place{nullptr, space, &block, address};
  if (space == Space::Global) {
    place.data = launch.memory.find(address, size);
    if (!place)
      return failAccess("stray access", space, address, size, lane, "");
  } else {
    uint64_t offset = place.address = uint32_t(address);
    std::span<const std::byte> memory;
    if (space == Space::Local) {
      uint64_t bytes = launch.kernel.localBytes;
      memory = std::span(localMemory).subspan(lane * bytes, bytes);
    } else if (space == Space::Constant) {
      memory = launch.kernel.module->constantBank;
    } else if (space == Space::Param) {
      memory = launch.parameters;
    } else {
      uint64_t rank = offset >> sharedRankShift;
      if (space == Space::Cluster && rank < block.cluster.blocks.size())
        place.block = &block.cluster.blocks[rank];
      place.space = Space::Shared;
      place.address -= uint64_t(place.block->rank) << sharedRankShift;
      offset = place.address - firstSharedAddress;
      memory = place.block->shared;
      if (!place.block->liveWarps)
        return failAccess(
            "stray access", space, place.address, size, lane,
            concat(" in block ", place.block->index, ", which has exited"));
    }
    if (offset > memory.size() || size > memory.size() - offset)
      return failAccess("stray access", space, place.address, size, lane,
                        concat("; its size is ", memory.size(), " bytes"));
    // `write` turns away the read-only spaces.
    place.data = const_cast<std::byte *>(memory.data()) + offset;
  }
  if (place.address & (alignment - 1))
    return failAccess(
        "misaligned access", space, place.address, size, lane,
        concat("; '", current->opcode, "' needs a multiple of ", alignment));
  return place;
}

bool Warp::track(const Place &place, unsigned size, Access access,
                 unsigned lane, const void *data,
                 std::span<const Observer> observers) {
  if (place.space != Space::Shared && place.space != Space::Global)
    return true;
  unsigned start = place.address % Shadow::cellBytes;
  access.bytes = lowBits(size) << start;
  uint16_t unchanged = 0;
  if (data) {
    access.writes = true;
    const auto *bytes = static_cast<const std::byte *>(data);
    for (unsigned i = 0; i < size; ++i)
      unchanged |= (bytes[i] == place.data[i]) << (start + i);
    launch.changes += unchanged != access.bytes;
  }
  if (place.block != &block && access.agent == clocks.getSlot())
    place.block->visits[access.agent + lane] = access;

  Observer own = clocks.getObserver(lane);
  Shadow &shadow = place.space == Space::Shared ? place.block->sharedShadow
                                                : block.cluster.globalShadow;
  std::optional<Hazard> hazard = shadow.record(
      place.address, access,
      observers.empty() ? std::span<const Observer>(&own, 1) : observers,
      unchanged);
  if (hazard)
    return failHazard(*hazard, place, access, lane);
  return place.space == Space::Shared || launch.blocks == launch.clusterSize ||
         trackAcrossGrid(place, access, lane, unchanged);
}

bool Warp::trackAcrossGrid(const Place &place, const Access &access,
                           unsigned lane, uint16_t unchanged) {
  std::optional<GridShadow::Visit> earlier = launch.gridShadow.record(
      place.address,
      {uint32_t(block.cluster.index), access.pc,
       uint16_t(block.rank * launch.threads + getThread(lane)), access.bytes,
       bool(access.writes), bool(access.isStrong)},
      unchanged);
  if (!earlier || block.cluster.hasAcquired)
    return true;
  const Kernel &kernel = launch.kernel;
  return fail(
      "race on global memory", laneBit(lane),
      concat(access.writes ? "wrote " : "read ",
             launch.memory.describe(getFirstByte(place, earlier->bytes)),
             " with '", current->opcode, "'; thread ",
             earlier->thread % launch.threads, " of block ",
             earlier->cluster * launch.clusterSize +
                 earlier->thread / launch.threads,
             earlier->writes ? " wrote" : " read", " it at ",
             kernel.describeLocation(kernel.code[earlier->pc]),
             ", and blocks run in any order"));
}

bool Warp::write(const Place &place, unsigned size, Access access,
                 unsigned lane, const void *data) {
  if (place.space == Space::Constant || place.space == Space::Param)
    return bool(failAccess("stray access", place.space, place.address, size,
                           lane, ", which cannot be written"));
  if (!track(place, size, access, lane, data))
    return false;
  std::memcpy(place.data, data, size);
  return true;
}

//===----------------------------------------------------------------------===//
// Registers in flight
//===----------------------------------------------------------------------===//

bool Warp::trackRegisters(LaneMask lanes) {
  // LLVM leaves copies and constants on either side of a fence, and the
  // assembler puts them where they belong.
  if (current->kind == Instruction::Move)
    lastWrites[current->writes[0]] = lastWrites[current->reads[0]];
  else if (current->kind == Instruction::Constant)
    lastWrites[current->writes[0]] = {};
  else if (current->kind != Instruction::Wgmma)
    for (Row row : current->writes)
      lastWrites[row] = {current, wgmmaFences};
  return wgmmas.retired == wgmmas.issued || checkLoans(lanes);
}

bool Warp::checkLoans(LaneMask lanes) {
  auto isLent = [&](Row row) { return loans[row].until > wgmmas.retired; };
  auto isPending = [&](Row row) {
    return isLent(row) && loans[row].role != RegisterLoan::Operand;
  };
  auto report = [&](std::string_view verb, Row row) {
    return fail(
        "register in flight", lanes,
        concat(verb,
               loans[row].role == RegisterLoan::Operand ? " an operand"
                                                        : " an accumulator",
               " of the wgmma at ",
               launch.kernel.describeLocation(*loans[row].wgmma), " with '",
               current->opcode, "', before 'wgmma.wait_group' covered it"));
  };

  // LLVM copies accumulators between one wgmma and the next, and the assembler
  // removes the copies. So the loan follows the value.
  if (current->kind == Instruction::Move && isPending(current->reads[0])) {
    RegisterLoan &target = loans[current->writes[0]];
    target = loans[current->reads[0]];
    target.role = RegisterLoan::CopyOfAccumulator;
    return true;
  }
  for (Row row : current->reads)
    if (isPending(row))
      return report("read", row);
  if (current->kind == Instruction::Wgmma)
    return true;
  for (Row row : current->writes) {
    if (isLent(row) && loans[row].role != RegisterLoan::CopyOfAccumulator)
      return report("overwrote", row);
    loans[row].until = 0;
  }
  return true;
}

} // namespace mlir::tile::simulator
