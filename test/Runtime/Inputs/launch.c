// Loads the artifact that is named, and launches its vector_add.

#include "tile-c/Runtime.h"

#include <stdio.h>

static int report(TileStatus status) {
  if (status != TILE_SUCCESS)
    printf("status %d: %s\n", (int)status, tileGetLastError());
  return status != TILE_SUCCESS;
}

enum { LENGTH = 2500 };

int main(int argc, char **argv) {
  static float x[LENGTH], out[LENGTH + 1];
  for (int i = 0; i < LENGTH; ++i)
    x[i] = (float)i;

  TileModule *module;
  const TileKernel *kernel;
  if (argc != 2 || report(tileModuleLoadFile(argv[1], &module)) ||
      report(tileModuleGetKernel(module, "vector_add", &kernel)))
    return 1;
  puts(tileModuleGetDescription(module));

  int64_t grid[3] = {(LENGTH + 1023) / 1024, 1, 1};
  int64_t slots[9] = {(intptr_t)x,   LENGTH, 1, (intptr_t)x, LENGTH, 1,
                      (intptr_t)out, LENGTH, 1};
  report(tileLaunch(kernel, grid, slots, 9, NULL));
  printf("dense: %g %g %g\n", out[1], out[LENGTH - 1], out[LENGTH]);

  // The same array, backwards.
  slots[3] = (intptr_t)&x[LENGTH - 1];
  slots[5] = -1;
  report(tileLaunch(kernel, grid, slots, 9, NULL));
  printf("reversed: %g %g %g\n", out[1], out[LENGTH - 1], out[LENGTH]);

  report(tileLaunch(kernel, grid, slots, 8, NULL));
  tileModuleUnload(module);
  return 0;
}
