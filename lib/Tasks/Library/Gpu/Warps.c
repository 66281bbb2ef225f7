//===- Warps.c - Recursive programs, with a worker in each thread ---------===//
//
// The lanes of a warp take turns together: all find work, all run some steps,
// all deal. Votes hold them together, so that those in the same function share
// its instructions and wait for memory at the same time.
//
//===----------------------------------------------------------------------===//

#include "../Dealing.h"
#include "Device.h"

_Static_assert(sizeof(struct TileCall) <= 4096 &&
                   4096 + sizeof(Team) +
                           (TileCallMostGpuThreads + 1) * sizeof(uint32_t) <=
                       TileCallGpuBytes,
               "the team lies between the call and the stack");

enum {
  /// Odd, to spread the lanes over the banks; and a block's fit in 48 KiB.
  SharedStackWords = 191,
  LocalStackWords = 512,
  /// The base, the top, and what one step adds.
  LeastStackFrames = 4,
  SweepersInWarp = 4,
  StepsInTurn = 8,
  IterationsInStep = 32,
};

static __attribute__((address_space(3), loader_uninitialized)) uint64_t
    sharedStacks[TileCallThreadsInBlock][SharedStackWords];

INLINE bool holdsForAnyLane(bool condition) {
  uint32_t holds;
  __asm__ volatile("{ .reg .pred p; setp.ne.u32 p, %1, 0; "
                   "vote.sync.any.pred p, p, -1; selp.u32 %0, 1, 0, p; }"
                   : "=r"(holds)
                   : "r"((uint32_t)condition)
                   : "memory");
  return holds;
}

/// A step may add a call's frame, and then the callee's.
INLINE bool canStep(Strand *strand) {
  return canGoOn(strand) &&
         strand->top - strand->limit >= 2 * strand->program.mostWords;
}

EXPORT void tileRunRecursion(struct TileCall *call, uint64_t entry,
                             uint32_t results, uint32_t mostWords,
                             uint32_t mostFields, uint32_t constants,
                             const char *reports) {
  // These sizes are constant once this is inlined.
  uint32_t leastWords = LeastStackFrames * mostWords,
           stackWords =
               leastWords > LocalStackWords ? leastWords : LocalStackWords;
  uint64_t *stack = __builtin_alloca(stackWords * sizeof(uint64_t));
  Heap *heap = __builtin_alloca(getHeapBytes(mostFields));

  uint32_t number =
      getCudaBlock() * TileCallThreadsInBlock + __nvvm_read_ptx_sreg_tid_x();
  uint32_t workers = countCudaBlocks() * TileCallThreadsInBlock;
  if (workers > TileCallMostGpuThreads)
    workers = TileCallMostGpuThreads;
  if (number >= workers)
    return;
  // Lanes at different depths would thrash the cache with local memory.
  if (leastWords <= SharedStackWords) {
    stack = (uint64_t *)sharedStacks[number % TileCallThreadsInBlock];
    stackWords = SharedStackWords;
  }
  Team *team = (Team *)((char *)call + 4096);
  Dealer dealer = makeDealer(
      (Program){entry, results, mostWords, mostFields, constants, reports},
      call, team, (char *)call + TileCallGpuBytes, number, workers);
  Strand *strand = &dealer.strand;
  strand->limit = stack;
  strand->end = stack + stackWords;
  openHeap(heap, call, &team->pool, mostFields, number, workers);
  bool measures = strand->measure == TileMeasurePath;
  uint32_t wanted = countTasksWanted(&dealer, true);

  joinTeam(&dealer);
  while (!holdsForAnyLane(isOver(&dealer))) {
    if (!holdsForAnyLane(findWork(&dealer))) {
      // Otherwise thousands would take fresh memory before a few had swept.
      if (number % TileCallThreadsInBlock < SweepersInWarp)
        helpToSweep(heap);
      __asm__ volatile("nanosleep.u32 200;");
      continue;
    }
    makeRoom(strand, 2);
    bool steps = canStep(strand), hasStepped = steps;
    for (int step = measures ? 1 : StepsInTurn; step && holdsForAnyLane(steps);
         --step) {
      int32_t fuel = measures ? 0 : IterationsInStep;
      if (steps)
        strand->top = tileRunSteps(heap, strand->top, &fuel, wanted);
      steps = canStep(strand);
    }
    if (measures && hasStepped)
      measureStep(strand);
    if (!canGoOn(strand))
      continue;
    bool isAnyIdle = findIdleWorker(&dealer);
    if (isAnyIdle)
      deal(&dealer);
    wanted = countTasksWanted(&dealer, isAnyIdle || measures);
  }
}
