//===- Strands.h - Stacks that turn into tasks --------------------*- C -*-===//
//
// A worker runs a recursive program sequentially, on a stack of its own, where
// a spawn costs no more than a call. Only to feed another worker, or when that
// stack is full, does it move frames into tasks.
//
// The frame of a call becomes a task with one hold, for the results. That of a
// spawn becomes two: one that goes on at once, and its join, which is held both
// by that one and by the spawned call. So a worker never waits, and its list
// holds only what Python would run later than its present task.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_TASKS_LIBRARY_STRANDS_H
#define TILE_LIB_TASKS_LIBRARY_STRANDS_H

#include "Nodes.h"
#include "Tasks.h"
#include "tile/Tasks/Frames.h"

/// What the compiler knows of a program.
typedef struct Program {
  /// The frame that starts it.
  uint64_t entry;
  uint32_t results, mostWords, mostFields, constants;
  const char *reports;
} Program;

/// The first two reports.
enum Shortage { OfStack, OfHeap };

/// The compiler defines it. It runs the program from the frame on `top`, until
/// a frame that ends the task is on top or `fuel` is below zero, and returns
/// the top. Each call and iteration takes one unit, and adds at most one frame.
uint64_t *tileRunSteps(Heap *heap, uint64_t *top, int32_t *fuel,
                       uint32_t tasksWanted);

/// The slots of a task.
typedef struct Saved {
  /// The descriptor of the base frame to run it on.
  uint64_t base;
  /// How many results it waits for.
  uint64_t results;
  /// The lengths of the paths that lead to the results, and to the frame.
  uint64_t resultsTime, frameTime;
  uint64_t frame[];
} Saved;

typedef struct Strand {
  Worker worker;
  Program program;
  struct TileCall *call;
  uint32_t measure;
  /// The stack's memory, and the frames in it. `top` is null between tasks.
  uint64_t *limit, *end, *top, *base;
  /// What waits for this task; null for the host.
  Task *parent;
  uint64_t time;
} Strand;

INLINE uint32_t getRecordBytes(Program program) {
  return tileGetRecordBytes(program.mostWords) + sizeof(Saved);
}

INLINE Saved *getSaved(Task *task) { return (Saved *)getSlots(task); }

INLINE void copyWords(uint64_t *to, const uint64_t *from, uint32_t count) {
  // Loads that come before all stores wait for memory together.
  enum { AtOnce = 8 };
  for (uint32_t first = 0; first < count; first += AtOnce) {
    uint64_t words[AtOnce];
#pragma unroll
    for (uint32_t word = 0; word < AtOnce; ++word)
      words[word] = first + word < count ? from[first + word] : 0;
#pragma unroll
    for (uint32_t word = 0; word < AtOnce; ++word)
      if (first + word < count)
        to[first + word] = words[word];
  }
}

INLINE uint64_t *getFrameBelow(uint64_t *frame) {
  return frame + tileCountWords(*frame);
}

INLINE bool canGoOn(Strand *strand) {
  return strand->top && tileGetKind(*strand->top) < TileJoinFrame;
}

/// Empties the stack, but for a frame of `words`, which is yet to be filled.
INLINE void resetStack(Strand *strand, uint64_t base, uint32_t words) {
  strand->base = strand->end - strand->program.mostWords;
  strand->top = strand->base - words;
  *strand->base = base;
}

INLINE void failForShortage(Strand *strand, enum Shortage shortage) {
  uint32_t offset = 0;
  while (shortage == OfHeap && strand->program.reports[offset++])
    ;
  *strand->top = tileDescribeEnd(TileFailedFrame, offset);
}

INLINE void startProgram(Strand *strand) {
  uint32_t words = tileCountWords(strand->program.entry);
  resetStack(strand, tileDescribeEnd(TileBaseFrame, 0), words);
  *strand->top = strand->program.entry;
  if (strand->measure == TileMeasurePath)
    strand->call->work = strand->time = 1;
  copyWords(strand->top + 1, strand->call->words, words - 1);
  if (!makeConstants(strand->call, strand->program.constants))
    failForShortage(strand, OfHeap);
}

INLINE void startTask(Strand *strand, Task *task) {
  Saved *saved = getSaved(task);
  uint64_t descriptor = *saved->frame;
  uint32_t words = tileGetKind(descriptor) == TileFailedFrame
                       ? 1
                       : tileCountWords(descriptor);
  resetStack(strand, saved->base, words);
  copyWords(strand->top, saved->frame, words);
  strand->parent = task->parent;
  if (strand->measure == TileMeasurePath)
    strand->time = saved->resultsTime > saved->frameTime ? saved->resultsTime
                                                         : saved->frameTime;
  freeRecord(&strand->worker, task);
}

/// Saves all of `frame` but the results, which another worker may be writing.
INLINE void saveFrame(Strand *strand, Task *task, const uint64_t *frame) {
  Saved *saved = getSaved(task);
  uint32_t first = 1 + tileCountResults(*frame), words = tileCountWords(*frame);
  *saved->frame =
      tileDescribeFrame(TileCallFrame, tileGetPoint(*frame), words, first - 1);
  copyWords(saved->frame + first, frame + first, words - first);
  saved->frameTime = strand->time;
}

/// Links `count` new tasks through their parents. Null if there is no room.
INLINE Task *makeTasks(Worker *worker, uint32_t count) {
  Task *chain = 0;
  for (; count; --count) {
    Task *task = makeTask(worker, /*kernel=*/0, /*depth=*/0, 1, 1, 1);
    if (!task)
      break;
    task->parent = chain;
    chain = task;
  }
  while (count && chain) {
    Task *unused = chain;
    chain = chain->parent;
    freeRecord(worker, unused);
  }
  return chain;
}

/// Moves `first`, and the frames below it, into tasks. Those that go on from
/// spawns are ready to run. False, with nothing changed, if there is no room.
INLINE bool detachFrames(Strand *strand, uint64_t *first) {
  uint32_t count = 0;
  for (uint64_t *frame = first; frame != strand->base;
       frame = getFrameBelow(frame))
    count += 1 + (tileGetKind(*frame) == TileSpawnFrame);
  Task *unused = makeTasks(&strand->worker, count), *innermost = unused;
  if (!unused)
    return false;

  uint64_t plainBase = tileDescribeEnd(TileBaseFrame, 0);
  Task *waiter = 0, *ready = 0;
  for (uint64_t *frame = first; frame != strand->base;
       frame = getFrameBelow(frame)) {
    Task *holder = waiter = unused;
    unused = unused->parent;
    uint32_t results = tileCountResults(*frame);
    getSaved(waiter)->base = plainBase;
    getSaved(waiter)->results = results;
    if (tileGetKind(*frame) == TileSpawnFrame) {
      holder = unused;
      unused = waiter->parent = holder->parent;
      waiter->holds = 2;
      holder->parent = waiter;
      holder->older = ready;
      ready = holder;
      Saved *saved = getSaved(holder);
      saved->base = tileDescribeEnd(TileBaseFrame, tileGetPoint(*frame));
      saved->resultsTime = 0;
      for (uint32_t result = 1; result <= results; ++result)
        saved->frame[result] = 0;
    }
    saveFrame(strand, holder, frame);
  }
  waiter->parent = strand->parent;
  getSaved(waiter)->base = *strand->base;
  strand->parent = innermost;
  strand->base = first;
  *first = plainBase;
  for (Task *task; (task = ready); keep(&strand->worker, task))
    ready = task->older;
  return true;
}

/// Makes a task of what follows the oldest spawn, if there is one.
INLINE bool splitStack(Strand *strand) {
  uint64_t *oldest = 0;
  for (uint64_t *frame = getFrameBelow(strand->top); frame != strand->base;
       frame = getFrameBelow(frame))
    oldest = tileGetKind(*frame) == TileSpawnFrame ? frame : oldest;
  return oldest && detachFrames(strand, oldest);
}

/// Leaves only the top frame on the stack, or else a failure.
INLINE void spillStack(Strand *strand) {
  uint64_t *top = strand->top, *below = getFrameBelow(top);
  if (below != strand->base && !detachFrames(strand, below)) {
    failForShortage(strand, OfStack);
    return;
  }
  uint32_t words = below - top;
  resetStack(strand, *strand->base, words);
  while (words--)
    strand->top[words] = top[words];
}

/// Makes sure that `frames` more would fit on the stack.
INLINE void makeRoom(Strand *strand, uint32_t frames) {
  if (canGoOn(strand) && (uint64_t)(strand->top - strand->limit) <
                             (uint64_t)frames * strand->program.mostWords)
    spillStack(strand);
}

/// Returns the task that is to lose a hold, if any.
INLINE Task *passResults(Strand *strand) {
  if (!strand->parent) {
    copyWords(strand->call->words, strand->top + 1, strand->program.results);
    strand->call->criticalPath = strand->time;
    return 0;
  }
  Saved *saved = getSaved(strand->parent);
  copyWords(saved->frame + 1, strand->top + 1, saved->results);
  saved->resultsTime = strand->time;
  return strand->parent;
}

/// A failure overtakes all that Python would have run after it, but waits at
/// the join of a spawn that comes before it. Returns that join, if any.
INLINE Task *passFailure(Strand *strand) {
  strand->worker.oldest = strand->worker.newest = 0;
  Task *task = strand->parent;
  for (uint64_t base = *strand->base; task; task = task->parent) {
    if (tileGetDetail(base)) {
      *getSaved(task)->frame = *strand->top;
      getSaved(task)->frameTime = strand->time;
      return task;
    }
    base = getSaved(task)->base;
  }
  const char *report = strand->program.reports + tileGetDetail(*strand->top);
  for (int index = 0; report[index] && index < TileCallReportBytes - 1; ++index)
    strand->call->report[index] = report[index];
  strand->call->status = TileCallFailed;
  return 0;
}

/// The top frame says how.
INLINE void endTask(Strand *strand) {
  enum TileFrameKind kind = tileGetKind(*strand->top);
  Task *waiter = strand->parent;
  if (kind == TileJoinFrame)
    saveFrame(strand, waiter, strand->top);
  else
    waiter = kind == TileBaseFrame ? passResults(strand) : passFailure(strand);
  strand->top = 0;
  release(&strand->worker, waiter);
}

/// Follows a run of `tileRunSteps` that had no fuel.
INLINE void measureStep(Strand *strand) {
  if (tileGetKind(*strand->top) != TilePausedFrame)
    return;
  ++strand->time;
  addWideRelaxed(&strand->call->work, 1);
  splitStack(strand);
}

#endif // TILE_LIB_TASKS_LIBRARY_STRANDS_H
