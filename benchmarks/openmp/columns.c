// The sum of each column, in every row: guided chunks, collapse and atomics.

void run(int n, const double in[n][n], double out[n][n]) {
  double sums[n];
  for (int j = 0; j < n; ++j)
    sums[j] = 0;
#pragma omp parallel
  {
#pragma omp for schedule(guided)
    for (int i = 0; i < n; ++i)
      for (int j = 0; j < n; ++j) {
#pragma omp atomic
        sums[j] += in[i][j];
      }
#pragma omp for collapse(2)
    for (int i = 0; i < n; ++i)
      for (int j = 0; j < n; ++j)
        out[i][j] = sums[j];
  }
}
