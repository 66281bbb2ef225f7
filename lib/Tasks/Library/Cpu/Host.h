//===- Host.h - What a CPU gives the library ----------------------*- C -*-===//

#ifndef TILE_LIB_TASKS_LIBRARY_CPU_HOST_H
#define TILE_LIB_TASKS_LIBRARY_CPU_HOST_H

#include "../Atomics.h"
#include "tile/Runtime/Status.h"

#include <stddef.h>

void *malloc(size_t bytes);
void free(void *memory);

// The compiler defines these two with operations of the `omp` dialect.

/// Calls `body` for each number below `count`, on a team of threads. Waits for
/// the calls, and for all the OpenMP tasks that they lead to.
void tileForEach(void (*body)(void *data, int64_t number), void *data,
                 int64_t count);
/// Calls `body` in an OpenMP task.
void tileDefer(void (*body)(void *data, void *argument), void *data,
               void *argument);

/// Runs a block of kernel number `kernel` of a family, or of the only one.
/// `status` is the launch's. Returns a `TileStatus`, or `Suspended`.
typedef int32_t RunBlock(void *context, uint32_t kernel, const int64_t *slots,
                         uint32_t block, uint32_t x, uint32_t y, uint32_t z,
                         uint32_t *status, void *arena);

enum { Suspended = -1, CacheLineBytes = 64 };

INLINE char *alignToLine(char *address) {
  return address + -(uintptr_t)address % CacheLineBytes;
}

#endif // TILE_LIB_TASKS_LIBRARY_CPU_HOST_H
