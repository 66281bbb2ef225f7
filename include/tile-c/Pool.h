//===- Pool.h - A team of threads for OpenMP code -----------------*- C -*-===//
//
// What code compiled with --omp-runtime=pool calls. It needs only POSIX
// threads, and is in libtile_pool.a and in the runtime library.
//
// A process has one team. A region that finds it busy, be it with an enclosing
// region or with another thread's, runs on one thread. The child of a fork
// starts a team of its own.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_C_POOL_H
#define TILE_C_POOL_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef void (*TilePoolFunction)(void *data);

/// For the calling thread. At first OMP_NUM_THREADS, or else the cores that the
/// process may use.
int tilePoolGetMaxThreads(void);
void tilePoolSetMaxThreads(int threads);

/// Calls `region` on each thread of a team, and waits for them and their tasks.
/// The team may be smaller than asked; 0 asks for the most.
void tilePoolFork(TilePoolFunction region, void *data, int threads);

int tilePoolGetThreadNumber(void);
int tilePoolGetTeamSize(void);

/// Waits for the whole team, and for all its tasks.
void tilePoolBarrier(void);

/// Takes a range of at least `chunk` of a loop's iterations, unless fewer are
/// left. Every thread starts with `*end` at 0, and calls until it gets 0.
int tilePoolClaim(int64_t count, int64_t chunk, int isGuided, int64_t *first,
                  int64_t *end);

/// Every thread calls this, and only the first gets 1.
int tilePoolClaimSingle(void);

/// Calls `task` on a copy of `data`: now, or if it `mayWait`, on any thread.
void tilePoolSpawn(TilePoolFunction task, void *data, size_t bytes,
                   int mayWait);
void tilePoolWaitForChildren(void);

/// In seconds, from some fixed moment.
double tilePoolGetTime(void);

#ifdef __cplusplus
}
#endif

#endif // TILE_C_POOL_H
