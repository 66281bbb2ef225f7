//===- Records.h - Memory for tasks -------------------------------*- C -*-===//
//
// A worker reuses the records that it frees. It passes on those that it has too
// many of, in batches, so one that only spawns is fed by those that only run.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_TASKS_LIBRARY_RECORDS_H
#define TILE_LIB_TASKS_LIBRARY_RECORDS_H

#include "Worker.h"

INLINE int64_t *getSlots(Task *task) { return (int64_t *)(task + 1); }

/// Records are numbered from 1.
INLINE Task *getRecord(Worker *worker, uint32_t number) {
  return (Task *)(worker->launch.records +
                  (uint64_t)(number - 1) * worker->launch.recordBytes);
}

INLINE uint32_t getNumber(Worker *worker, Task *task) {
  return (uint64_t)((char *)task - worker->launch.records) /
             worker->launch.recordBytes +
         1;
}

INLINE uint64_t *getStack(Worker *worker, uint32_t distance) {
  return worker->launch.spares
      ->stacks[(worker->home + distance) % TileSpareStacks];
}

/// The count keeps a top that has left and come back from looking unchanged.
INLINE bool replaceTop(uint64_t *stack, uint64_t top, uint32_t number) {
  return replaceWide(stack, top, ((top >> 32) + 1) << 32 | number) == top;
}

/// Puts the worker's spare records on a stack, as one batch. Its first record
/// has the next batch's number in `invited`, and its own size in `blocks`.
INLINE void returnSpares(Worker *worker) {
  Task *batch = worker->spare;
  if (!batch)
    return;
  batch->blocks = worker->numSpare;
  uint64_t *stack = getStack(worker, 0), top;
  do {
    top = loadWide(stack);
    storeRelaxed(&batch->invited, top);
  } while (!replaceTop(stack, top, getNumber(worker, batch)));
  worker->spare = 0;
  worker->numSpare = 0;
}

INLINE void borrowSpares(Worker *worker, uint64_t *stack) {
  for (uint64_t top; (uint32_t)(top = loadWide(stack));) {
    Task *batch = getRecord(worker, top);
    if (replaceTop(stack, top, loadRelaxed(&batch->invited))) {
      worker->spare = batch;
      worker->numSpare = batch->blocks;
      return;
    }
  }
}

/// Null if all are in use.
INLINE Task *takeRecord(Worker *worker) {
  uint32_t *used = &worker->launch.spares->used.value;
  uint32_t records = tileCountRecords(worker->launch.maxTasks);
  for (uint32_t distance = 0; !worker->spare; ++distance) {
    if (distance == TileSpareStacks)
      return 0;
    uint32_t before = distance ? records : loadRelaxed(used);
    borrowSpares(worker, getStack(worker, distance));
    if (!worker->spare && before < records &&
        (before = addRelaxed(used, 1)) < records)
      return getRecord(worker, before + 1);
  }
  Task *task = worker->spare;
  worker->spare = task->older;
  --worker->numSpare;
  return task;
}

INLINE void freeRecord(Worker *worker, Task *task) {
  enum { MostInBatch = 32 };
  task->older = worker->spare;
  worker->spare = task;
  if (++worker->numSpare >= MostInBatch ||
      (uint64_t)worker->numSpare * worker->launch.workers >
          worker->launch.maxTasks / 4)
    returnSpares(worker);
}

#endif // TILE_LIB_TASKS_LIBRARY_RECORDS_H
