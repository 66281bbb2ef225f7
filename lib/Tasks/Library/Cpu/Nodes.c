//===- Nodes.c - Counted nodes --------------------------------------------===//

#include "../Atomics.h"
#include "tile/Tasks/Heap.h"

#define EXPORT __attribute__((always_inline))

typedef struct TileNode Node;
typedef struct TileRecursion Run;

INLINE Node **getFields(Node *node) { return (Node **)(node + 1); }

/// The next node of that size takes its place, which is still in the cache.
INLINE void freeNode(Run *run, Node *node, uint32_t fields) {
  getFields(node)[0] = run->spare[fields];
  run->spare[fields] = node;
}

/// Null if there is no room. It has at least one field.
EXPORT Node *tileNodeAllocate(Run *run, uint32_t fields) {
  Node *node = run->spare[fields];
  if (__builtin_expect(node != 0, 1)) {
    run->spare[fields] = getFields(node)[0];
    return node;
  }
  uintptr_t bytes = sizeof(Node) + fields * sizeof(Node *);
  if ((uintptr_t)(run->end - run->unused) < bytes)
    return 0;
  run->unused += bytes;
  return (Node *)(run->unused - bytes);
}

/// A count that wraps leaves the node for ever.
EXPORT void tileNodeRetain(Node *node) {
  if (node->count)
    ++node->count;
}

/// Whether that was the last reference.
INLINE bool drop(Node *node) { return node->count && --node->count == 0; }

/// The dead nodes form a stack, linked through their first fields, so depth
/// costs nothing.
__attribute__((noinline)) void tileNodeDestroy(Run *run, Node *node) {
  for (Node *waiting = 0; node || waiting;) {
    if (node && node->references) {
      Node *first = getFields(node)[0];
      getFields(node)[0] = waiting;
      waiting = node;
      node = drop(first) ? first : 0;
    } else if (node) {
      freeNode(run, node, node->fields);
      node = 0;
    } else if (waiting->references > 1) {
      Node *last = getFields(waiting)[--waiting->references];
      node = drop(last) ? last : 0;
    } else {
      Node *done = waiting;
      waiting = getFields(done)[0];
      freeNode(run, done, done->fields);
    }
  }
}

EXPORT void tileNodeRelease(Run *run, Node *node) {
  if (drop(node))
    tileNodeDestroy(run, node);
}

/// Trades a reference to `node` for one to each of its fields, which have been
/// read.
EXPORT void tileNodeConsume(Run *run, Node *node, uint32_t fields,
                            uint32_t references) {
  if (__builtin_expect(node->count == 1, 1)) {
    freeNode(run, node, fields);
    return;
  }
  for (uint32_t field = 0; field < references; ++field)
    tileNodeRetain(getFields(node)[field]);
  drop(node);
}

EXPORT uint32_t tileNodeGetTag(Node *node) { return node->tag; }

EXPORT uint32_t tileNodeIsStackFull(Run *run) {
  return (uintptr_t)__builtin_frame_address(0) <
         __atomic_load_n(&run->stackLimit, __ATOMIC_RELAXED);
}
