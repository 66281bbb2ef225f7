//===- Execution.h - Helpers for instructions -------------------*- C++ -*-===//

#ifndef TILE_SIMULATOR_EXECUTION_H
#define TILE_SIMULATOR_EXECUTION_H

#include "../Decoder.h"
#include "../Machine.h"

namespace mlir::tile::simulator {

/// Sets `result` to `compute(sources...)` in each lane.
template <typename Compute, typename... Rows>
Action mapLanes(Compute compute, Row result, Rows... sources) {
  return [=](Warp &warp, LaneMask lanes) {
    auto run = [compute, lanes](uint64_t *out, const auto *...in) {
      // A counted loop lets the host's compiler vectorise the usual case.
      if (lanes == allLanes)
        for (unsigned lane = 0; lane < warpSize; ++lane)
          out[lane] = compute(in[lane]...);
      else
        for (unsigned lane : EachLane{lanes})
          out[lane] = compute(in[lane]...);
    };
    run(warp[result], warp[sources]...);
  };
}

inline void setLanes(Warp &warp, Row result, LaneMask lanes, uint64_t value) {
  for (unsigned lane : EachLane{lanes})
    warp[result][lane] = value;
}

inline void doNothing(Warp &, LaneMask) {}

inline uint64_t evaluate(Warp &warp, const Address &address, unsigned lane) {
  return warp[address.base][lane] + address.offset;
}

inline Place locate(Warp &warp, const Address &address, uint64_t size,
                    uint64_t alignment, unsigned lane) {
  return warp.locate(address.space, evaluate(warp, address, lane), size,
                     alignment, lane);
}

/// The place `bytes` further on, which must be in bounds.
inline Place advance(Place place, uint64_t bytes) {
  place.data += bytes;
  place.address += bytes;
  return place;
}

/// Takes the lowest lane from `lanes`, with the others that hold the same low
/// 32 bits in `row`.
inline LaneMask takeAlike(Warp &warp, Row row, LaneMask &lanes) {
  auto value = uint32_t(warp[row][firstLane(lanes)]);
  LaneMask alike = 0;
  for (unsigned lane : EachLane{lanes})
    alike |= uint32_t(warp[row][lane]) == value ? laneBit(lane) : 0;
  lanes &= ~alike;
  return alike;
}

/// Applies an operation of `atom` or `redux`, such as "min".
uint64_t combineIntegers(std::string_view operation, const Type &type,
                         uint64_t a, uint64_t b);

/// The valid mbarrier at `address`, or null after a fault.
MBarrier *findMBarrier(Warp &warp, Space space, uint64_t address,
                       unsigned lane);

/// The fence after which a block may use the map that a kernel put at
/// `address`.
Action makeTensorMapAcquire(Address address);
/// Why `block` cannot use the tensor map at `place`, or nothing.
std::string findUseFault(const Block &block, const Place &place);

/// Notes that `barrier` has changed, and starts its next phase if it is due.
inline void update(Warp &warp, MBarrier &barrier) {
  ++warp.launch.changes;
  barrier.advance();
}

} // namespace mlir::tile::simulator

#endif // TILE_SIMULATOR_EXECUTION_H
