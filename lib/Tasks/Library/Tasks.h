//===- Tasks.h - The task model of every target -------------------*- C -*-===//
//
// A task is a grid of blocks. A worker runs the newest task that it has
// spawned, so it goes depth first and needs little memory. Only while others
// are short of work does it *invite* them to its oldest tasks.
//
// A task counts its *holds*: the workers and invitations that may still claim
// its blocks, and its incomplete children. Whoever drops the last hold starts
// its continuations, or drops its hold on its parent. No worker ever waits for
// a task, so the depth of a recursion costs no stack.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_TASKS_LIBRARY_TASKS_H
#define TILE_LIB_TASKS_LIBRARY_TASKS_H

#include "Failures.h"
#include "Records.h"

// Each target defines these.

/// How many more invitations would be put to use.
static int32_t countWanted(Worker *worker);
static void post(Worker *worker, Task *const *invitations, uint32_t count);
static void reportFailure(Worker *worker, const char *report);
/// Is called when the host's task is complete.
static void endLaunch(Worker *worker);

INLINE void keep(Worker *worker, Task *task) {
  task->older = worker->newest;
  task->newer = 0;
  if (worker->newest)
    worker->newest->newer = task;
  else
    worker->oldest = task;
  worker->newest = task;
}

/// `task` is the worker's guest, or at an end of its list.
INLINE void forget(Worker *worker, Task *task) {
  if (task == worker->guest)
    worker->guest = 0;
  else if (worker->oldest == worker->newest)
    worker->oldest = worker->newest = 0;
  else if (task == worker->newest)
    worker->newest = task->older;
  else
    worker->oldest = task->newer;
}

/// Null if there is no room. Its one hold is the caller's.
INLINE Task *makeTask(Worker *worker, uint32_t kernel, uint32_t depth,
                      uint32_t x, uint32_t y, uint32_t z) {
  Task *task = takeRecord(worker);
  if (!task)
    return 0;
  task->parent = worker->task;
  task->continuations = 0;
  task->holds = 1;
  task->claimed = 0;
  // A worker that lost this record to us may yet read this word.
  storeRelaxed(&task->invited, 0);
  task->kernel = kernel;
  task->depth = depth;
  task->blocks = x * y * z;
  task->grid[0] = x;
  task->grid[1] = y;
  task->grid[2] = z;
  return task;
}

INLINE void startRoot(Worker *worker, const int64_t *slots, uint32_t numSlots,
                      uint32_t x, uint32_t y, uint32_t z) {
  Task *root = makeTask(worker, /*kernel=*/0, /*depth=*/0, x, y, z);
  for (uint32_t slot = 0; slot < numSlots; ++slot)
    getSlots(root)[slot] = slots[slot];
  keep(worker, root);
}

/// Returns where the caller is to put the arguments; null if nothing will run.
/// No other worker hears of the task until the running block has ended.
INLINE int64_t *spawn(Worker *worker, uint32_t kernel, int64_t x, int64_t y,
                      int64_t z, bool isContinuation, const char *reports) {
  int64_t blocks = countBlocks(x, y, z);
  if (!blocks || worker->hasFailed)
    return 0;
  uint32_t depth = worker->task->depth + !isContinuation;
  enum Failure failure = blocks < 0                        ? BadGrid
                         : depth > worker->launch.maxDepth ? TooDeep
                                                           : TooMany;
  Task *task =
      failure == TooMany ? makeTask(worker, kernel, depth, x, y, z) : 0;
  if (!task) {
    worker->hasFailed = true;
    reportFailure(worker, findReport(reports, failure));
    return 0;
  }
  if (isContinuation) {
    task->older = swapPointer((void **)&worker->task->continuations, task);
  } else {
    keep(worker, task);
    ++worker->children;
  }
  return getSlots(task);
}

/// Drops a hold on `task`, and follows up whatever that completes.
INLINE void release(Worker *worker, Task *task) {
  while (task) {
    if (addOrdered(&task->holds, -1) != 1)
      return;
    // A continuation is held by what comes before it, until its turn.
    if (!task->claimed) {
      task->holds = 1;
      keep(worker, task);
      return;
    }
    Task *next = task->parent;
    for (Task *earlier = task->continuations; earlier;
         earlier = earlier->older) {
      earlier->parent = next;
      next = earlier;
    }
    freeRecord(worker, task);
    task = next;
  }
  endLaunch(worker);
}

/// Adds up to `room` invitations to `task`, and returns how many. Unless a
/// block of it is about to run here, the first passes on this worker's hold.
INLINE uint32_t invite(Worker *worker, Task *task, Task **invitations,
                       uint32_t room) {
  uint32_t passed = task != worker->task, added = 0;
  if (passed)
    forget(worker, task);
  if (task->blocks > 1) {
    uint32_t invited = loadRelaxed(&task->invited);
    added = invited < task->blocks - 1 ? task->blocks - 1 - invited : 0;
    added = added < room - passed ? added : room - passed;
  }
  if (added) {
    addRelaxed(&task->invited, added);
    addRelaxed(&task->holds, added);
  }
  for (uint32_t index = 0; index < passed + added; ++index)
    invitations[index] = task;
  return passed + added;
}

/// The oldest tasks go first, since they tend to lead to the most work.
INLINE void shareWork(Worker *worker) {
  for (bool hasMore = worker->guest || worker->oldest; hasMore;) {
    int32_t wanted = countWanted(worker);
    if (wanted <= 0)
      return;
    Task *invitations[TileMostInvitations];
    uint32_t count = 0;
    uint32_t room = wanted < TileMostInvitations ? wanted : TileMostInvitations;
    while (hasMore && count < room) {
      Task *task = worker->guest ? worker->guest : worker->oldest;
      count += invite(worker, task, invitations + count, room - count);
      hasMore = task != worker->task && (worker->guest || worker->oldest);
    }
    if (count)
      post(worker, invitations, count);
  }
}

/// Chooses the next block, unless the worker has run out of tasks.
INLINE bool beginBlock(Worker *worker) {
  for (Task *task; (task = worker->newest ? worker->newest : worker->guest);) {
    uint32_t blocks = task->blocks, block = 0;
    if (blocks == 1)
      task->claimed = 1;
    else
      block = addRelaxed(&task->claimed, 1);
    worker->isLastBlock = block + 1 >= blocks;
    if (worker->isLastBlock)
      forget(worker, task);
    if (block >= blocks) {
      release(worker, task);
      continue;
    }
    worker->task = task;
    worker->block = block;
    worker->children = 0;
    shareWork(worker);
    return true;
  }
  return false;
}

INLINE void endBlock(Worker *worker) {
  Task *task = worker->task;
  uint32_t children = worker->children;
  if (children == 1 && task->blocks == 1 && !task->continuations) {
    // An only child takes its parent's place, so a chain needs no memory.
    worker->newest->parent = task->parent;
    freeRecord(worker, task);
  } else if (children > worker->isLastBlock) {
    addRelaxed(&task->holds, children - worker->isLastBlock);
  } else if (!children && worker->isLastBlock) {
    release(worker, task);
  }
}

#endif // TILE_LIB_TASKS_LIBRARY_TASKS_H
