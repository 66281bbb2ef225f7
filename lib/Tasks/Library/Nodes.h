//===- Nodes.h - Counted nodes ------------------------------------*- C -*-===//
//
// A worker reuses the nodes that it frees. It passes on those that it has too
// many of, in batches, and takes fresh memory only when it finds no batch.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_TASKS_LIBRARY_NODES_H
#define TILE_LIB_TASKS_LIBRARY_NODES_H

#include "Atomics.h"
#include "tile/Tasks/Call.h"
#include "tile/Tasks/Heap.h"

/// A function for compiled programs to call.
#define OFFERED __attribute__((always_inline))
#define RARE __attribute__((noinline))

enum {
#ifdef __NVPTX__
  Shards = 64,
  NodesInBatch = 16,
  NodesInSweep = 16,
  ChunkBytes = 512,
#else
  Shards = 4,
  NodesInBatch = 256,
  NodesInSweep = 1024,
  ChunkBytes = 8192,
#endif
  /// How many shards a worker tries before it takes fresh memory.
  UsualProbes = 4,
  /// No node that is freed lacks fields, so that size stands for dead nodes.
  Unswept = 0,
  Locked = 1,
  /// A header keeps the node's shape above these bits.
  LinkBits = 48,
};

typedef struct TileNode Node;

/// Stacks of batches, by the number of fields. Each is an offset in the heap.
typedef struct Pool {
  uint64_t stacks[Shards][UINT8_MAX + 1];
} Pool;

/// Free nodes of one size, linked through their first fields.
typedef struct Spares {
  Node *first, *wholeBatch;
  uint32_t count;
  /// Fresh memory. Sizes do not mix, so that a leaf which many workers read
  /// does not share a cache line with a branch that one rewrites.
  char *unused, *end;
} Spares;

/// A worker's part of the heap.
typedef struct Heap {
  struct TileCall *call;
  Pool *pool;
  /// The heap starts with the nodes that have no fields, by their tags.
  char *start;
  uint32_t shard, chunkBytes;
  Spares spares[];
} Heap;

INLINE uint64_t getHeapBytes(uint32_t mostFields) {
  return sizeof(Heap) + (mostFields + 1) * sizeof(Spares);
}

INLINE void openHeap(Heap *heap, struct TileCall *call, Pool *pool,
                     uint32_t mostFields, uint32_t worker, uint32_t workers) {
  // A small heap must not end up in the hands of a few workers.
  uint64_t share = call->heapBytes / workers / 256 * sizeof(Node);
  *heap = (Heap){.call = call,
                 .pool = pool,
                 .start = call->heap,
                 .shard = worker,
                 .chunkBytes = share < ChunkBytes ? share : ChunkBytes};
  for (uint32_t fields = 0; fields <= mostFields; ++fields)
    heap->spares[fields] = (Spares){0};
}

/// False if there is no room. There is at least one, so no offset is zero.
INLINE bool makeConstants(struct TileCall *call, uint32_t count) {
  call->heapBytesUsed = count * sizeof(Node);
  if (call->heapBytesUsed > call->heapBytes)
    return false;
  for (uint32_t tag = 0; tag < count; ++tag)
    ((Node *)call->heap)[tag] = (Node){.tag = tag};
  return true;
}

INLINE Node **getFields(Node *node) { return (Node **)(node + 1); }

INLINE uint64_t getLink(Node *node) {
  return *(uint64_t *)node % (1ULL << LinkBits);
}

INLINE void setLink(Node *node, uint64_t offset) {
  *(uint64_t *)node = *(uint64_t *)node >> LinkBits << LinkBits | offset;
}

INLINE uint64_t *getNextStack(Heap *heap, uint32_t fields) {
  return &heap->pool->stacks[++heap->shard % Shards][fields];
}

/// A worker that finds a stack locked tries the next, so none waits for long.
static RARE void giveToPool(Heap *heap, uint32_t fields, Node *batch) {
  uint64_t *stack, top;
  do
    stack = getNextStack(heap, fields);
  while ((top = swapWideAcquire(stack, Locked)) == Locked);
  setLink(batch, top);
  storeWideRelease(stack, (char *)batch - heap->start);
}

/// Null once it has found `probes` stacks empty. A locked one seldom is.
INLINE Node *takeFromPool(Heap *heap, uint32_t fields, uint32_t probes) {
  while (probes) {
    uint64_t *stack = getNextStack(heap, fields), top = loadWideRelaxed(stack);
    probes -= !top;
    if (top <= Locked || (top = swapWideAcquire(stack, Locked)) == Locked)
      continue;
    Node *batch = (Node *)(heap->start + top);
    storeWideRelease(stack, top ? getLink(batch) : 0);
    if (top)
      return batch;
  }
  return 0;
}

INLINE void freeNode(Heap *heap, Node *node, uint32_t fields) {
  Spares *spares = &heap->spares[fields];
  if (__builtin_expect(spares->count == NodesInBatch, 0)) {
    if (spares->wholeBatch)
      giveToPool(heap, fields, spares->wholeBatch);
    spares->wholeBatch = spares->first;
    spares->first = 0;
    spares->count = 0;
  }
  getFields(node)[0] = spares->first;
  spares->first = node;
  ++spares->count;
}

/// A count that reaches 2^31 leaves the node for ever, as does zero.
INLINE bool isCounted(uint32_t count) { return (int32_t)count > 0; }

/// Whether that was the last reference.
INLINE bool dropReference(Node *node) {
  uint32_t count = loadAcquire(&node->count);
  return count == 1 || (isCounted(count) && addOrdered(&node->count, -1) == 1);
}

/// Frees a dead node, and some of those that die with it. The rest go to the
/// pool, so a large tree is freed by all the workers that want its memory.
static RARE void sweep(Heap *heap, Node *node) {
  setLink(node, 0);
  uint64_t dead = (char *)node - heap->start;
  for (uint32_t swept = 0; dead; ++swept) {
    node = (Node *)(heap->start + dead);
    dead = getLink(node);
    if (swept >= NodesInSweep && node->references) {
      giveToPool(heap, Unswept, node);
      continue;
    }
    for (uint32_t field = 0; field < node->references; ++field) {
      Node *child = getFields(node)[field];
      if (dropReference(child)) {
        setLink(child, dead);
        dead = (char *)child - heap->start;
      }
    }
    freeNode(heap, node, node->fields);
  }
}

/// For a worker that has nothing better to do.
INLINE void helpToSweep(Heap *heap) {
  Node *dead = takeFromPool(heap, Unswept, 1);
  if (dead)
    sweep(heap, dead);
}

INLINE Node *takeSpare(Spares *spares) {
  Node *node = spares->first;
  spares->first = getFields(node)[0];
  --spares->count;
  return node;
}

INLINE Node *recycle(Heap *heap, uint32_t fields, uint32_t probes) {
  Spares *spares = &heap->spares[fields];
  while (!spares->first) {
    Node *found = spares->wholeBatch ? spares->wholeBatch
                                     : takeFromPool(heap, fields, probes);
    if (found) {
      spares->first = found;
      spares->wholeBatch = 0;
      spares->count = NodesInBatch;
    } else if ((found = takeFromPool(heap, Unswept, probes))) {
      sweep(heap, found);
    } else {
      return 0;
    }
  }
  return takeSpare(spares);
}

INLINE bool takeChunk(Heap *heap, Spares *spares, uint32_t leastBytes) {
  uint64_t bytes =
      heap->chunkBytes < leastBytes ? leastBytes : heap->chunkBytes;
  uint64_t before = addWideRelaxed(&heap->call->heapBytesUsed, bytes);
  uint64_t total = heap->call->heapBytes;
  if (before + leastBytes > total)
    return false;
  spares->unused = heap->start + before;
  spares->end = heap->start + (before + bytes < total ? before + bytes : total);
  return true;
}

static RARE Node *findMemory(Heap *heap, uint32_t fields) {
  Spares *spares = &heap->spares[fields];
  uint32_t bytes = (1 + fields) * sizeof(Node);
  for (uint32_t probes = UsualProbes; spares->end - spares->unused < bytes;) {
    Node *node = recycle(heap, fields, probes);
    if (node || probes > Shards)
      return node;
    if (!takeChunk(heap, spares, bytes))
      probes = 2 * Shards;
  }
  spares->unused += bytes;
  return (Node *)(spares->unused - bytes);
}

// NOLINTBEGIN(misc-definitions-in-headers): each target includes this once.

/// `cell`, unless that is null; and null if there is no room. `fields` is not
/// zero.
OFFERED Node *tileNodeAllocate(Heap *heap, uint32_t fields, Node *cell) {
  if (__builtin_expect(cell != 0, 1))
    return cell;
  Spares *spares = &heap->spares[fields];
  return spares->first ? takeSpare(spares) : findMemory(heap, fields);
}

OFFERED void tileNodeFree(Heap *heap, uint32_t fields, Node *cell) {
  if (cell)
    freeNode(heap, cell, fields);
}

OFFERED Node *tileNodeGetConstant(Heap *heap, uint32_t tag) {
  return (Node *)heap->start + tag;
}

OFFERED uint32_t tileNodeGetTag(Node *node) { return node->tag; }

OFFERED void tileNodeRetain(Node *node) {
  if (isCounted(loadRelaxed(&node->count)))
    addRelaxed(&node->count, 1);
}

OFFERED void tileNodeRelease(Heap *heap, Node *node) {
  if (dropReference(node))
    sweep(heap, node);
}

static RARE void copyOut(Heap *heap, Node *node) {
  for (uint32_t field = 0; field < node->references; ++field)
    tileNodeRetain(getFields(node)[field]);
  tileNodeRelease(heap, node);
}

/// Trades a reference to `node` for one to each of its fields. Returns its
/// memory, if that reference was the last.
OFFERED Node *tileNodeVacate(Heap *heap, Node *node) {
  if (__builtin_expect(loadAcquire(&node->count) == 1, 1))
    return node;
  copyOut(heap, node);
  return 0;
}

// NOLINTEND(misc-definitions-in-headers)

#endif // TILE_LIB_TASKS_LIBRARY_NODES_H
