#include "kernels.h"

#include <stdio.h>

static float x[4] = {1, 2, 3, 4}, y[4];

static void report(const char *name, int32_t status) {
  printf("%s: status %d, %g %g %g %g\n", name, status, y[0], y[1], y[2], y[3]);
}

static void scale(void) {
  const int64_t grid[3] = {4, 1, 1}, four[1] = {4}, up[1] = {1}, down[1] = {-1};
  report("dense", tilec_scale(grid, x, four, up, 2.5f, y, four, up));
  report("reversed", tilec_scale(grid, x + 3, four, down, 2.5f, y, four, up));
  report("in place", tilec_scale(grid, y, four, up, 2, y, four, up));

  const int64_t from = (intptr_t)x, to = (intptr_t)y;
  const int64_t strided[] = {from, 2, 2, 0, to, 4, 1};
  const int64_t overlapping[] = {to + 12, 1, 1, 0, to, 4, 1};
  report("dense variant, strided", tilecv0_scale(strided, grid));
  report("dense variant, overlapping", tilecv0_scale(overlapping, grid));
  report("negative extent", tilec_scale(grid, x, down, up, 0, y, four, up));

  const int64_t big = (int64_t)1 << 32;
  const int64_t negative[3] = {-4, -1, 1}, huge[3] = {big, big, 1};
  const int64_t empty[3] = {big, big, 0};
  report("negative grid", tilec_scale(negative, x, four, up, 0, y, four, up));
  report("huge grid", tilec_scale(huge, x, four, up, 0, y, four, up));
  report("empty grid", tilec_scale(empty, x, four, up, 0, y, four, up));
}

static void visit(void) {
  enum { kRows = 37, kColumns = 63, kDepth = 13 };
  static int32_t counts[kRows * kColumns * kDepth];
  const int64_t grid[3] = {kRows, kColumns, kDepth};
  const int64_t strides[3] = {kColumns * kDepth, kDepth, 1};
  int32_t status = tilec_visit(grid, counts, grid, strides), once = 0;
  for (int i = 0; i < kRows * kColumns * kDepth; ++i)
    once += counts[i] == kRows - i / strides[0];
  printf("visits: status %d, %d blocks ran once\n", status, once);
}

int main(void) {
  scale();
  visit();
  return 0;
}
