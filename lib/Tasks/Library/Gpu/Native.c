//===- Native.c - Tasks that CUDA launches --------------------------------===//
//
// A spawn is a fire-and-forget launch, and a continuation a tail launch.
//
//===----------------------------------------------------------------------===//

#include "../Failures.h"
#include "Device.h"

typedef struct Dimensions {
  uint32_t x, y, z;
} Dimensions;

// NOLINTBEGIN: CUDA's device runtime fixes these names.
void *__cudaCDP2GetParameterBufferV2(void *function, Dimensions grid,
                                     Dimensions block, uint32_t sharedBytes);
int32_t __cudaCDP2LaunchDeviceV2(void *parameters, uint64_t stream);
// NOLINTEND

enum { TailLaunchStream = 3, FireAndForgetStream = 4 };

/// The first parameters of a task's launch. Its slots follow.
typedef struct Header {
  struct TileOutcome *outcome;
  uint64_t kernel, depth, grid[3];
} Header;
_Static_assert(sizeof(Header) == TileNativeHeaderWords * sizeof(int64_t),
               "the compiler declares these parameters");

typedef struct Context {
  struct TileOutcome *outcome;
  uint32_t depth, maxDepth;
  /// What tasks are launched as.
  void *function;
  uint32_t sharedBytes;
} Context;

/// Returns where the caller is to put the arguments before it calls
/// `tileLaunchNatively`; null if nothing will run. Only the leader calls it.
EXPORT int64_t *tileSpawnNatively(Context *context, uint32_t kernel, int64_t x,
                                  int64_t y, int64_t z, uint32_t isContinuation,
                                  const char *reports) {
  int64_t blocks = countBlocks(x, y, z);
  if (!blocks || loadRelaxed(&context->outcome->hasFailed.value))
    return 0;
  uint32_t depth = context->depth + !isContinuation;
  enum Failure failure = blocks < 0                  ? BadGrid
                         : depth > context->maxDepth ? TooDeep
                                                     : TooMany;
  Header *header = 0;
  if (failure == TooMany)
    header = __cudaCDP2GetParameterBufferV2(
        context->function, (Dimensions){blocks, 1, 1},
        (Dimensions){__nvvm_read_ptx_sreg_ntid_x(), 1, 1},
        context->sharedBytes);
  if (!header) {
    recordFailure(context->outcome, findReport(reports, failure));
    return 0;
  }
  *header = (Header){context->outcome, kernel, depth, {x, y, z}};
  return (int64_t *)(header + 1);
}

/// CUDA drops a launch that it has no room for, and tells only its caller.
EXPORT void tileLaunchNatively(Context *context, int64_t *slots,
                               uint32_t isContinuation, const char *reports) {
  if (__cudaCDP2LaunchDeviceV2((Header *)slots - 1, isContinuation
                                                        ? TailLaunchStream
                                                        : FireAndForgetStream))
    recordFailure(context->outcome, findReport(reports, TooMany));
}

EXPORT void tileStopNatively(Context *context, const char *report) {
  if (isLeader())
    recordFailure(context->outcome, report);
  endThread();
}

EXPORT void tileStopIfFailedNatively(Context *context) {
  if (hasLaunchFailed(context->outcome))
    endThread();
}

/// `parameters` are a header and slots.
EXPORT void tileRunTaskNatively(RunBlock *runBlock, const int64_t *parameters,
                                uint32_t maxDepth, void *function,
                                uint32_t sharedBytes) {
  const Header *header = (const Header *)parameters;
  Context context = {header->outcome, header->depth, maxDepth, function,
                     sharedBytes};
  if (!hasLaunchFailed(header->outcome))
    runBlock(&context, header->kernel, (const int64_t *)(header + 1),
             getCudaBlock(), header->grid[0], header->grid[1], header->grid[2]);
}

EXPORT void tileRunFamilyNatively(RunBlock *runBlock, const int64_t *slots,
                                  uint32_t x, uint32_t y, uint32_t z,
                                  uint32_t maxDepth,
                                  struct TileOutcome *outcome, void *function,
                                  uint32_t sharedBytes) {
  Context context = {outcome, /*depth=*/0, maxDepth, function, sharedBytes};
  runBlock(&context, /*kernel=*/0, slots, getCudaBlock(), x, y, z);
}
