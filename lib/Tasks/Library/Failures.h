//===- Failures.h - Why a spawn may fail --------------------------*- C -*-===//

#ifndef TILE_LIB_TASKS_LIBRARY_FAILURES_H
#define TILE_LIB_TASKS_LIBRARY_FAILURES_H

#include "Atomics.h"

/// In the order of the compiler's `SpawnFailure`.
enum Failure { BadGrid, TooDeep, TooMany };

/// `reports` has a C string for each failure in turn.
INLINE const char *findReport(const char *reports, enum Failure failure) {
  for (int skipped = 0; skipped < (int)failure; ++reports)
    skipped += !*reports;
  return reports;
}

/// Negative if the grid cannot be launched.
INLINE int64_t countBlocks(int64_t x, int64_t y, int64_t z) {
  if (x < 0 || y < 0 || z < 0)
    return -1;
  if (!x || !y || !z)
    return 0;
  if ((x | y | z) > INT32_MAX || x * y > INT32_MAX || x * y * z > INT32_MAX)
    return -1;
  return x * y * z;
}

#endif // TILE_LIB_TASKS_LIBRARY_FAILURES_H
