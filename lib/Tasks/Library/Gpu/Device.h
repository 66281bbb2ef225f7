//===- Device.h - What a GPU gives the library --------------------*- C -*-===//

#ifndef TILE_LIB_TASKS_LIBRARY_GPU_DEVICE_H
#define TILE_LIB_TASKS_LIBRARY_GPU_DEVICE_H

#include "../Atomics.h"
#include "tile/Tasks/Layout.h"

/// A function for compiled kernels to call.
#define EXPORT __attribute__((always_inline))

/// Every thread of the CUDA block runs a block of kernel number `kernel`.
typedef void RunBlock(void *context, uint32_t kernel, const int64_t *slots,
                      uint32_t block, uint32_t x, uint32_t y, uint32_t z);

INLINE bool isLeader(void) { return __nvvm_read_ptx_sreg_tid_x() == 0; }
INLINE uint32_t getCudaBlock(void) { return __nvvm_read_ptx_sreg_ctaid_x(); }
INLINE uint32_t countCudaBlocks(void) {
  return __nvvm_read_ptx_sreg_nctaid_x();
}

/// Keeps the first report of the launch, or as much as there is room for.
INLINE void recordFailure(struct TileOutcome *outcome, const char *report) {
  if (swapAcquire(&outcome->hasFailed.value, true))
    return;
  for (int index = 0; report[index] && index < TileReportBytes - 1; ++index)
    outcome->report[index] = report[index];
}

/// Every thread calls it, and gets the same answer.
INLINE bool hasLaunchFailed(struct TileOutcome *outcome) {
  return __nvvm_bar0_or(isLeader() && loadRelaxed(&outcome->hasFailed.value));
}

/// Unlike a trap, this leaves the context fit for the next launch.
INLINE void endThread(void) { __asm__ volatile("exit;" ::: "memory"); }

#endif // TILE_LIB_TASKS_LIBRARY_GPU_DEVICE_H
