//===- Barrier.c - A barrier of the whole grid ----------------------------===//
//
// The launch is cooperative, so every block is running.
//
//===----------------------------------------------------------------------===//

#include "Device.h"

#define ONE_ENDED ((uint64_t)1 << 32)

/// Counts this block as waiting or as ended. If it is the last that the others
/// are waiting for, it lets them go, and returns true.
INLINE bool arrive(struct TileGridBarrier *barrier, uint64_t as) {
  uint64_t absent = addWide(&barrier->absent, as) + as;
  uint32_t waiting = absent;
  if (waiting + (absent >> 32) != countCudaBlocks())
    return false;
  addWide(&barrier->absent, -(uint64_t)waiting);
  addOrdered(&barrier->passed.value, 1);
  return true;
}

EXPORT void tileAwaitGrid(struct TileGridBarrier *barrier) {
  __syncthreads();
  if (isLeader()) {
    uint32_t passed = loadRelaxed(&barrier->passed.value);
    if (!arrive(barrier, 1))
      while (loadAcquire(&barrier->passed.value) == passed)
        ;
  }
  __syncthreads();
}

EXPORT void tileLeaveGrid(struct TileGridBarrier *barrier) {
  __syncthreads();
  if (isLeader())
    arrive(barrier, ONE_ENDED);
}
