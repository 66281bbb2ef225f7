//===- DeviceGate.c - The gate of a GPU -----------------------------------===//

#include "../Turns.h"
#include "Device.h"

static Gate tileGate;

INLINE void rest(void) { __asm__ volatile("nanosleep.u32 100;"); }

EXPORT void tileEnterGate(int32_t admitted) {
  __syncthreads();
  if (isLeader())
    awaitTurn(&tileGate, admitted);
  __syncthreads();
}

EXPORT void tileLeaveGate(void) {
  __syncthreads();
  if (isLeader())
    addRelaxed(&tileGate.left, 1);
}
