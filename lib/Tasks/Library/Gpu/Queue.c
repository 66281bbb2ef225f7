//===- Queue.c - Workers as persistent CUDA blocks ------------------------===//
//
// The first thread of each block schedules. An idle one takes a ticket, and
// polls that place in a ring of invitations. Nothing waits for a CUDA block
// that has not started, so the launch ends however few the device finds room
// for.
//
//===----------------------------------------------------------------------===//

#include "../Tasks.h"
#include "Device.h"

_Static_assert(TileQueueLength >=
                   (1 + TileMostInvitations) * TileMostGpuWorkers,
               "every worker could be waiting to post");

enum { FlagCopies = 32 };

INLINE struct TileQueue *getQueue(Worker *worker) { return worker->shared; }

INLINE bool isOver(Worker *worker) {
  return loadRelaxed(
      &getQueue(worker)->isOver[worker->home % FlagCopies].value);
}

INLINE uint32_t *getPlace(Worker *worker, uint32_t ticket) {
  return &getQueue(worker)->invitations[ticket % TileQueueLength];
}

static EXPORT int32_t countWanted(Worker *worker) {
  struct TileQueue *queue = getQueue(worker);
  return worker->launch.workers + loadRelaxed(&queue->taken.value) -
         loadRelaxed(&queue->posted.value);
}

static EXPORT void post(Worker *worker, Task *const *invitations,
                        uint32_t count) {
  uint32_t first = addRelaxed(&getQueue(worker)->posted.value, count);
  fence();
  // All are tried before any result is looked at, so their latencies overlap.
  uint32_t found[TileMostInvitations], refused = 0;
#pragma unroll
  for (uint32_t index = 0; index < TileMostInvitations; ++index)
    found[index] = index < count
                       ? fillRelaxed(getPlace(worker, first + index),
                                     getNumber(worker, invitations[index]))
                       : 0;
#pragma unroll
  for (uint32_t index = 0; index < TileMostInvitations; ++index)
    refused |= (found[index] != 0) << index;
  // A place is still full only if its worker is a whole lap late.
  for (uint32_t index = 0; refused >> index; ++index)
    while ((refused >> index & 1) && !isOver(worker) &&
           fillRelaxed(getPlace(worker, first + index),
                       getNumber(worker, invitations[index])))
      ;
}

static EXPORT void endLaunch(Worker *worker) {
  for (int copy = 0; copy < FlagCopies; ++copy)
    storeRelaxed(&getQueue(worker)->isOver[copy].value, true);
}

static EXPORT void reportFailure(Worker *worker, const char *report) {
  recordFailure(&getQueue(worker)->outcome, report);
  endLaunch(worker);
}

/// False if the launch ends first.
INLINE bool awaitInvitation(Worker *worker) {
  uint32_t *place =
      getPlace(worker, addRelaxed(&getQueue(worker)->taken.value, 1));
  for (;;) {
    uint32_t number = loadRelaxed(place);
    if (isOver(worker))
      return false;
    if (number && (number = swapAcquire(place, 0))) {
      worker->guest = getRecord(worker, number);
      return true;
    }
    __asm__ volatile("nanosleep.u32 100;");
  }
}

/// False once the launch is over.
INLINE bool findBlock(Worker *worker) {
  if (worker->hasFailed || isOver(worker))
    return false;
  if (worker->task)
    endBlock(worker);
  while (!beginBlock(worker))
    if (!awaitInvitation(worker))
      return false;
  return true;
}

/// Only the leader calls it.
EXPORT int64_t *tileSpawnInQueue(Worker *worker, uint32_t kernel, int64_t x,
                                 int64_t y, int64_t z, uint32_t isContinuation,
                                 const char *reports) {
  return spawn(worker, kernel, x, y, z, isContinuation, reports);
}

EXPORT void tileStopInQueue(Worker *worker, const char *report) {
  if (isLeader())
    reportFailure(worker, report);
  endThread();
}

EXPORT void tileStopIfFailedInQueue(Worker *worker) {
  if (hasLaunchFailed(&getQueue(worker)->outcome))
    endThread();
}

/// `mailbox` is 16 bytes of shared memory, which blocks may use too.
EXPORT void tileRunFamilyInQueue(RunBlock *runBlock, const int64_t *slots,
                                 uint32_t numSlots, uint32_t x, uint32_t y,
                                 uint32_t z, uint32_t mostSlots,
                                 uint32_t maxTasks, uint32_t maxDepth,
                                 struct TileQueue *queue, uint32_t *mailbox) {
  if (getCudaBlock() >= TileMostGpuWorkers)
    return;
  uint32_t workers = countCudaBlocks() < TileMostGpuWorkers
                         ? countCudaBlocks()
                         : TileMostGpuWorkers;
  Worker worker = {.launch = {&queue->spares, (char *)(queue + 1),
                              tileGetRecordBytes(mostSlots), maxTasks, maxDepth,
                              workers},
                   .shared = queue,
                   .home = getCudaBlock()};
  if (isLeader() && !swapAcquire(&queue->hasStarted.value, true))
    startRoot(&worker, slots, numSlots, x, y, z);
  for (;;) {
    if (isLeader()) {
      mailbox[0] = findBlock(&worker) ? getNumber(&worker, worker.task) : 0;
      mailbox[1] = worker.block;
    }
    __syncthreads();
    uint32_t number = mailbox[0], block = mailbox[1];
    if (!number)
      return;
    Task *task = getRecord(&worker, number);
    __syncthreads();
    runBlock(&worker, task->kernel, getSlots(task), block, task->grid[0],
             task->grid[1], task->grid[2]);
    __syncthreads();
  }
}
