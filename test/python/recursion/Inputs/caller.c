// Calls an exported program: with a tree of its own, then so that it fails.

#include "shift.h"

#include <stdio.h>
#include <stdlib.h>

enum { HeapBytes = 1 << 24 };

int main(void) {
  struct {
    struct shift_Leaf leaves[2];
    struct shift_Node node;
  } tree = {{{shift_header_of_Leaf, 30}, {shift_header_of_Leaf, 12}},
            {shift_header_of_Node, NULL, NULL}},
    *placed = &tree;
  static struct TileCall call;
  call.heapBytes = HeapBytes / 2;
  call.stackBytes = 1 << 24;

#ifdef ON_GPU
  CUcontext context;
  CUmodule module;
  CUfunction kernel;
  if (cuInit(0) || cuDevicePrimaryCtxRetain(&context, 0) ||
      cuCtxSetCurrent(context) || cuModuleLoad(&module, "shift.ptx") ||
      cuModuleGetFunction(&kernel, module, "shift_call") ||
      cuMemAllocManaged((CUdeviceptr *)&call.heap, HeapBytes, 1) ||
      cuMemAllocManaged((CUdeviceptr *)&placed, sizeof tree, 1))
    return 1;
  *placed = tree;
#define RUN(...) shift_run(kernel, &call, __VA_ARGS__)
#else
  call.heap = (char *)malloc(HeapBytes);
#define RUN(...) shift_run(&call, __VA_ARGS__)
#endif

  placed->node.field0 = &placed->leaves[0];
  placed->node.field1 = &placed->leaves[1];
  for (int size = 0; size <= 10; size += 10) {
    const void *sorted = NULL;
    double share = 0;
    bool rises = true;
    if (RUN(&placed->node, size, 0.5, &sorted, &share, &rises)) {
      puts(call.report);
      continue;
    }
    const void *first = ((const struct shift_Node *)sorted)->field0;
    printf("%d %g %d\n", (int)((const struct shift_Leaf *)first)->field0, share,
           rises);

    // A result can be passed back, to a call with a heap of its own.
    const void *again = NULL;
    call.heap += HeapBytes / 2;
    if (RUN(sorted, 1, 0.5, &again, &share, &rises) || again == sorted)
      return 1;
    call.heap -= HeapBytes / 2;
  }
  return 0;
}
