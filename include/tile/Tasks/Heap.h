//===- Heap.h - The memory of a recursive program -----------------*- C -*-===//

#ifndef TILE_TASKS_HEAP_H
#define TILE_TASKS_HEAP_H

#include <stdint.h>

/// Its fields follow it, references first.
struct TileNode {
  /// How many references there are; zero for a node that is never freed.
  uint32_t count;
  uint16_t tag;
  uint8_t fields, references;
};

/// The state of one run.
struct TileRecursion {
  /// Null until the program fails.
  const char *failure;
  /// A frame below this address is too deep. Raising it stops the run.
  uintptr_t stackLimit;
  /// The part of the heap that has never been used.
  char *unused, *end;
  /// Freed nodes, by their number of fields.
  struct TileNode *spare[256];
};

#endif // TILE_TASKS_HEAP_H
