//===- Phases.c - Barriers on a CPU ---------------------------------------===//
//
// A block returns at each barrier, having saved its scalars in a frame. All are
// called in turn until none is waiting, so any number of threads will do.
//
//===----------------------------------------------------------------------===//

#include "Host.h"

typedef struct Grid {
  RunBlock *runBlock;
  const int64_t *slots;
  uint32_t x, y, z;
  /// How many blocks meet at a barrier.
  uint32_t groupSize;
  /// A block's memory: its frame, then its arena.
  size_t frameBytes, blockBytes;
  uint32_t status;
} Grid;

typedef struct Group {
  Grid *grid;
  uint32_t firstBlock;
  char *memory;
  uint32_t isWaiting;
} Group;

/// A frame starts with the number of the barrier to go on from, or one of
/// these.
enum { NotStarted = 0, Ended = -1 };

static int32_t *getFrame(Group *group, int64_t member) {
  return (int32_t *)(group->memory + member * group->grid->blockBytes);
}

static void advance(void *data, int64_t member) {
  Group *group = data;
  Grid *grid = group->grid;
  int32_t *frame = getFrame(group, member);
  if (*frame == Ended || loadRelaxed(&grid->status) != TILE_SUCCESS)
    return;
  int32_t status = grid->runBlock(
      frame, /*kernel=*/0, grid->slots, group->firstBlock + member, grid->x,
      grid->y, grid->z, &grid->status, (char *)frame + grid->frameBytes);
  if (status == TILE_SUCCESS)
    *frame = Ended;
  else if (status != Suspended)
    storeRelaxed(&grid->status, status);
  else if (!loadRelaxed(&group->isWaiting))
    storeRelaxed(&group->isWaiting, true);
}

static void runGroup(Grid *grid, uint32_t firstBlock, bool usesTeam) {
  char *memory = malloc(grid->groupSize * grid->blockBytes + CacheLineBytes);
  if (!memory) {
    storeRelaxed(&grid->status, TILE_ERROR_OUT_OF_MEMORY);
    return;
  }
  Group group = {grid, firstBlock, alignToLine(memory), /*isWaiting=*/true};
  for (uint32_t member = 0; member < grid->groupSize; ++member)
    *getFrame(&group, member) = NotStarted;
  while (group.isWaiting) {
    group.isWaiting = false;
    if (usesTeam)
      tileForEach(advance, &group, grid->groupSize);
    else
      for (uint32_t member = 0; member < grid->groupSize; ++member)
        advance(&group, member);
  }
  free(memory);
}

static void runCluster(void *data, int64_t cluster) {
  Grid *grid = data;
  runGroup(grid, cluster * grid->groupSize, /*usesTeam=*/false);
}

static size_t roundToLines(size_t bytes) {
  return bytes + -bytes % CacheLineBytes;
}

/// `clusterSize` is 0 for barriers of the grid. Returns a `TileStatus`.
int32_t tileRunPhases(RunBlock *runBlock, const int64_t *slots, uint32_t x,
                      uint32_t y, uint32_t z, uint32_t clusterSize,
                      size_t frameBytes, size_t arenaBytes) {
  uint32_t blocks = x * y * z;
  Grid grid = {.runBlock = runBlock,
               .slots = slots,
               .x = x,
               .y = y,
               .z = z,
               .groupSize = clusterSize ? clusterSize : blocks,
               .frameBytes = roundToLines(frameBytes),
               .blockBytes =
                   roundToLines(frameBytes) + roundToLines(arenaBytes)};
  if (clusterSize && x % clusterSize)
    return TILE_ERROR_INVALID_ARGUMENT;
  if (clusterSize)
    tileForEach(runCluster, &grid, blocks / clusterSize);
  else
    runGroup(&grid, /*firstBlock=*/0, /*usesTeam=*/blocks > 1);
  return grid.status;
}
