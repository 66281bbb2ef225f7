//===- Worker.h - What runs tasks ---------------------------------*- C -*-===//

#ifndef TILE_LIB_TASKS_LIBRARY_WORKER_H
#define TILE_LIB_TASKS_LIBRARY_WORKER_H

#include "Atomics.h"
#include "tile/Tasks/Layout.h"

typedef struct TileTask Task;

/// What the workers of a launch have in common, and never change.
typedef struct Launch {
  struct TileSpares *spares;
  char *records;
  uint32_t recordBytes, maxTasks, maxDepth;
  /// The most workers that run at once.
  uint32_t workers;
} Launch;

typedef struct Worker {
  Launch launch;
  /// The target's own state.
  void *shared;
  /// Which of the stacks of spare records it tries first.
  uint32_t home;

  /// The tasks that it has spawned, and one that it was invited to.
  Task *oldest, *newest, *guest;
  /// Records that it has freed.
  Task *spare;
  uint32_t numSpare;

  /// The running block's task and number, and how many tasks it has spawned.
  Task *task;
  uint32_t block, children;
  /// Whether that task has no more blocks to hand out.
  bool isLastBlock;
  bool hasFailed;
} Worker;

#endif // TILE_LIB_TASKS_LIBRARY_WORKER_H
