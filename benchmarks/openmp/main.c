// Makes a program of a kernel, so that its size can be measured.

#include <stdio.h>
#include <stdlib.h>

void run(int n, const double in[n][n], double out[n][n]);

int main(int argc, char **argv) {
  int n = argc > 1 ? (int)strtol(argv[1], NULL, 10) : 64;
  double (*cells)[n] = calloc(2 * (size_t)n, sizeof *cells);
  if (!cells)
    return 1;
  run(n, cells, cells + n);
  printf("%g\n", cells[n][0]);
  free(cells);
}
