//===- Call.h - One call of a recursive program -------------------*- C -*-===//

#ifndef TILE_TASKS_CALL_H
#define TILE_TASKS_CALL_H

#include <stdint.h> // NOLINT(modernize-deprecated-headers): this header is C.

enum TileCallStatus {
  TileCallReturned,
  /// The report says why.
  TileCallFailed,
  /// `shouldStop` said so.
  TileCallStopped,
  /// The system had no memory for the stack, or the device refused the call.
  TileCallRefused,
};

enum TileCallMeasure {
  TileMeasureNothing,
  /// Fills in `tasks` and `mostAtOnce`.
  TileMeasureTasks,
  /// Makes a task wherever it can, and fills in `work` and `criticalPath`.
  TileMeasurePath,
};

enum {
  TileCallReportBytes = 2048,
  /// On a GPU the call starts this many bytes, of which the rest are zero. The
  /// stack follows them.
  TileCallGpuBytes = 1 << 20,
  TileCallThreadsInBlock = 32,
  TileCallUsualGpuThreads = 1 << 15,
  TileCallMostGpuThreads = 1 << 17,
};

/// Zero it, and then fill in what it is given.
struct TileCall {
  /// The arguments; and afterwards the results, for which there must be room.
  uint64_t *words;
  /// For new nodes, aligned to 8 bytes. Results may refer to it.
  char *heap;
  uint64_t heapBytes, stackBytes;
  /// On a CPU, if it is not null: is asked often, on the calling thread.
  int (*shouldStop)(void *data);
  void *stopData;
  /// The most that may work on it, or 0 for the usual number.
  uint32_t threads;
  /// A `TileCallMeasure`.
  uint32_t measure;

  /// It may exceed `heapBytes` once the heap is full.
  uint64_t heapBytesUsed;
  /// In calls and iterations.
  uint64_t work, criticalPath;
  uint64_t tasks;
  uint32_t mostAtOnce;
  /// A `TileCallStatus`.
  uint32_t status;
  /// As "ZeroDivisionError: division by zero (file.py:7)".
  char report[TileCallReportBytes];
};

#endif // TILE_TASKS_CALL_H
