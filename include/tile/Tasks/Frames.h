//===- Frames.h - The stack of a recursive program ----------------*- C -*-===//
//
// The stack is words, and grows downwards. A frame is a descriptor, room for
// the results that it waits for, and the values that its function will need.
// Nothing points to a frame, so the scheduler can move any of them into a task.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_TASKS_FRAMES_H
#define TILE_TASKS_FRAMES_H

#include <stdint.h> // NOLINT(modernize-deprecated-headers): this header is C.

enum TileFrameKind {
  // The program goes on from these, when they are on top.

  /// Of a function that has run out of fuel, or is yet to start.
  TilePausedFrame,
  TileCallFrame,
  /// The function can also go on before the results are there.
  TileSpawnFrame,

  // These end a task.

  /// The function needs the results of a spawn that went its own way.
  TileJoinFrame,
  /// Its detail is the offset of a report.
  TileFailedFrame,
  /// Lies below all others, and takes the task's results. Its detail is the
  /// point of the spawn that the task goes on from, or else zero.
  TileBaseFrame,
};

enum { TileMostPoints = 1 << 24, TileMostFrameWords = UINT16_MAX };

static inline uint64_t tileDescribeEnd(enum TileFrameKind kind,
                                       uint32_t detail) {
  return (uint64_t)detail << 32 | (uint64_t)kind << 24;
}

/// `point` is where the program goes on, from 1. `words` is the frame's size.
static inline uint64_t tileDescribeFrame(enum TileFrameKind kind,
                                         uint32_t point, uint32_t words,
                                         uint32_t results) {
  return tileDescribeEnd(kind, results << 16 | words) | point;
}

static inline uint32_t tileGetPoint(uint64_t descriptor) {
  return descriptor % TileMostPoints;
}
static inline enum TileFrameKind tileGetKind(uint64_t descriptor) {
  return (enum TileFrameKind)((uint32_t)descriptor >> 24);
}
static inline uint32_t tileGetDetail(uint64_t descriptor) {
  return descriptor >> 32;
}
static inline uint32_t tileCountWords(uint64_t descriptor) {
  return (uint16_t)tileGetDetail(descriptor);
}
static inline uint32_t tileCountResults(uint64_t descriptor) {
  return tileGetDetail(descriptor) >> 16;
}

#endif // TILE_TASKS_FRAMES_H
