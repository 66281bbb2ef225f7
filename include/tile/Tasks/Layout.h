//===- Layout.h - The memory of the task library ------------------*- C -*-===//
//
// The library is C, and the compiler tells the runtime how much memory it
// needs. Zero bytes are a valid start for everything here but a task.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_TASKS_LAYOUT_H
#define TILE_TASKS_LAYOUT_H

#include <stdint.h> // NOLINT(modernize-deprecated-headers): this header is C.

enum {
  /// Spare records are spread over stacks, so that workers seldom contend.
  TileSpareStacks = 64,
  /// How many a worker posts at once.
  TileMostInvitations = 8,
  TileMostGpuWorkers = 8192,
  /// Each worker may post while as many invitations as workers are waiting.
  TileQueueLength = 16 * TileMostGpuWorkers,
  TileReportBytes = 1024,
};

/// The record of a task. Its arguments follow it, in slots.
struct TileTask {
  /// Whose hold it drops when it is complete.
  struct TileTask *parent;
  /// Neighbours in a worker's list. `older` also links the other lists.
  struct TileTask *older, *newer;
  /// The latest first.
  struct TileTask *continuations;
  uint32_t holds;
  /// How many of its blocks have been taken, and how many workers asked to.
  uint32_t claimed, invited;
  /// Its kernel's place in the family.
  uint32_t kernel;
  uint32_t depth, blocks, grid[3];
};

/// A word on a cache line of its own.
struct TileCounter {
  uint32_t value, padding[31];
};

struct TileSpares {
  /// How many records have ever been used.
  struct TileCounter used;
  /// The number of the top record, from 1, below a count of the changes.
  uint64_t stacks[TileSpareStacks][16];
};

/// What starts the workspace of a family on a GPU.
struct TileOutcome {
  char report[TileReportBytes];
  struct TileCounter hasFailed;
};

/// The workspace of a GPU's queue. Records follow it.
struct TileQueue {
  struct TileOutcome outcome;
  struct TileCounter hasStarted, taken, posted;
  /// Copies of one flag, which every idle worker polls.
  struct TileCounter isOver[32];
  struct TileSpares spares;
  /// The numbers of records, from 1.
  uint32_t invitations[TileQueueLength];
};

/// The workspace of a grid barrier on a GPU.
struct TileGridBarrier {
  /// The blocks that have ended, above those that are waiting.
  uint64_t absent;
  struct TileCounter passed;
};

/// The words that come before the slots of a task that CUDA launches.
enum { TileNativeHeaderWords = 6 };

/// Workers keep up to a quarter as many records spare as may be in use.
static inline uint32_t tileCountRecords(uint32_t maxTasks) {
  return maxTasks + maxTasks / 4;
}

static inline uint32_t tileGetRecordBytes(uint32_t slots) {
  return sizeof(struct TileTask) + slots * sizeof(int64_t);
}

#endif // TILE_TASKS_LAYOUT_H
