// Runs a kernel that was compiled ahead of time. The program needs only
// libtile_runtime. For a GPU, load with TILE_DEVICE_GPU and pass its addresses.

#include "saxpy.h"

#include <stdio.h>

#define LENGTH 1000003

static float x[LENGTH], y[LENGTH];

int main(void) {
  for (int i = 0; i < LENGTH; ++i) {
    x[i] = (float)i;
    y[i] = 1;
  }

  const int64_t grid[] = {(LENGTH + 1023) / 1024, 1, 1};
  const int64_t extents[] = {LENGTH}, strides[] = {1};
  TileModule *module;
  if (saxpy_load(TILE_DEVICE_CPU, &module) ||
      saxpy_launch_saxpy(module, NULL, grid, 2, x, extents, strides, y, extents,
                         strides)) {
    fprintf(stderr, "error: %s\n", tileGetLastError());
    return 1;
  }

  int wrong = 0;
  for (int i = 0; i < LENGTH; ++i)
    wrong += y[i] != (float)(2 * i + 1);
  printf("saxpy on %s: %d of %d elements are wrong\n",
         tileModuleGetTarget(module), wrong, LENGTH);
  tileModuleUnload(module);
  return wrong != 0;
}
