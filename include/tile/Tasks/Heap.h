//===- Heap.h - The nodes of a recursive program ------------------*- C -*-===//

#ifndef TILE_TASKS_HEAP_H
#define TILE_TASKS_HEAP_H

#include <stdint.h> // NOLINT(modernize-deprecated-headers): this header is C.

/// Its fields follow it, references first.
struct TileNode {
  /// How many references there are; zero for a node that is never freed.
  uint32_t count;
  uint16_t tag;
  uint8_t fields, references;
};

#endif // TILE_TASKS_HEAP_H
