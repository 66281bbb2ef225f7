//===- Spawning.c - Workers as OpenMP tasks -------------------------------===//
//
// An invitation is an OpenMP task, which works until it runs out. There are few
// at a time, so they are cheap, and a runtime that runs them at once nests no
// deeper than that.
//
//===----------------------------------------------------------------------===//

#include "../Tasks.h"
#include "Host.h"

// NOLINTBEGIN(readability-identifier-naming): these names are fixed elsewhere.
int omp_get_max_threads(void);
__attribute__((weak)) const char *tile_failed_assertion;
// NOLINTEND(readability-identifier-naming)

typedef struct Family {
  Launch launch;
  RunBlock *runBlock;
  size_t arenaBytes;
  const int64_t *rootSlots;
  uint32_t numRootSlots, grid[3];
  uint32_t status;
  /// The workers that are running or waiting to, and how many there have been.
  _Alignas(CacheLineBytes) uint32_t busy, started;
} Family;

static void work(void *data, void *guest) {
  Family *family = data;
  Worker worker = {.launch = family->launch,
                   .shared = family,
                   .home =
                       addRelaxed(&family->started, 1) % family->launch.workers,
                   .guest = guest};
  if (!guest)
    startRoot(&worker, family->rootSlots, family->numRootSlots, family->grid[0],
              family->grid[1], family->grid[2]);
  char *arena = malloc(family->arenaBytes + CacheLineBytes);
  if (!arena)
    storeRelaxed(&family->status, TILE_ERROR_OUT_OF_MEMORY);
  while (loadRelaxed(&family->status) == TILE_SUCCESS && beginBlock(&worker)) {
    Task *task = worker.task;
    int32_t status = family->runBlock(
        &worker, task->kernel, getSlots(task), worker.block, task->grid[0],
        task->grid[1], task->grid[2], &family->status, alignToLine(arena));
    if (status != TILE_SUCCESS)
      storeRelaxed(&family->status, status);
    else if (!worker.hasFailed)
      endBlock(&worker);
  }
  free(arena);
  returnSpares(&worker);
  addRelaxed(&family->busy, -1);
}

static int32_t countWanted(Worker *worker) {
  Family *family = worker->shared;
  return worker->launch.workers - loadRelaxed(&family->busy);
}

static void post(Worker *worker, Task *const *invitations, uint32_t count) {
  Family *family = worker->shared;
  addRelaxed(&family->busy, count);
  for (uint32_t index = 0; index < count; ++index)
    tileDefer(work, family, invitations[index]);
}

static void reportFailure(Worker *worker, const char *report) {
  Family *family = worker->shared;
  __atomic_store_n(&tile_failed_assertion, report, __ATOMIC_RELAXED);
  storeRelaxed(&family->status, TILE_ERROR_DEVICE);
}

/// The team ends by itself, with its last OpenMP task.
static void endLaunch(Worker *worker) {}

static void workOnRoot(void *family, int64_t number) { work(family, 0); }

int64_t *tileSpawnOnCpu(Worker *worker, uint32_t kernel, int64_t x, int64_t y,
                        int64_t z, uint32_t isContinuation,
                        const char *reports) {
  return spawn(worker, kernel, x, y, z, isContinuation, reports);
}

/// Returns a `TileStatus`.
int32_t tileRunFamilyOnCpu(RunBlock *runBlock, const int64_t *slots,
                           uint32_t numSlots, uint32_t x, uint32_t y,
                           uint32_t z, uint32_t mostSlots, uint32_t maxTasks,
                           uint32_t maxDepth, size_t arenaBytes) {
  uint32_t recordBytes = tileGetRecordBytes(mostSlots);
  char *records = malloc((size_t)tileCountRecords(maxTasks) * recordBytes);
  if (!records)
    return TILE_ERROR_OUT_OF_MEMORY;
  struct TileSpares spares = {0};
  // With some waiting, a thread that runs out need not wait for a block to end.
  uint32_t workers = 2 * omp_get_max_threads() - 1;
  Family family = {
      .launch = {&spares, records, recordBytes, maxTasks, maxDepth, workers},
      .runBlock = runBlock,
      .arenaBytes = arenaBytes,
      .rootSlots = slots,
      .numRootSlots = numSlots,
      .grid = {x, y, z},
      .busy = 1};
  tileForEach(workOnRoot, &family, 1);
  free(records);
  return family.status;
}
