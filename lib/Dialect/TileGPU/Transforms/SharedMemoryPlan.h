//===- SharedMemoryPlan.h - Where everything lies ---------------*- C++ -*-===//

#ifndef TILE_LIB_DIALECT_TILEGPU_TRANSFORMS_SHAREDMEMORYPLAN_H
#define TILE_LIB_DIALECT_TILEGPU_TRANSFORMS_SHAREDMEMORYPLAN_H

#include "tile/Dialect/TileGPU/IR/TileGPU.h"

namespace mlir::tile::tilegpu {

/// Something that an operation keeps in shared memory.
struct Reservation {
  Operation *owner;
  int64_t bytes;
  int64_t alignment;
  /// The first and the last position in the kernel at which it is live.
  int64_t start, end;
  /// The bytes at its end that stay live after that: a ring's mbarriers.
  int64_t lastingBytes = 0;
  int64_t offset = 0;
};

/// A kernel's needs for shared memory, and a place for each.
class SharedMemoryPlan {
public:
  /// What a plan should leave free while the exchanges are not known: the least
  /// scratch, and room for aligning what follows it.
  static constexpr int64_t kReserveBytes = 2 << 10;

  /// Starts with each ring at its fewest slots. Exchanges count only in a
  /// kernel that has layouts.
  explicit SharedMemoryPlan(KernelOp kernel);

  /// Shrinks the exchanges' scratch until the plan fits in `limit` bytes.
  LogicalResult fitIn(int64_t limit);
  /// Adds slots to the rings that leave them open, up to `limit` bytes.
  void growRings(int64_t limit);

  /// Forgets what `owner` needs.
  void drop(Operation *owner);

  int64_t getBytes() const { return bytes; }
  ArrayRef<Reservation> getReservations() const { return reservations; }

private:
  void place();

  SmallVector<Reservation> reservations;
  int64_t bytes = 0;
};

} // namespace mlir::tile::tilegpu

#endif // TILE_LIB_DIALECT_TILEGPU_TRANSFORMS_SHAREDMEMORYPLAN_H
