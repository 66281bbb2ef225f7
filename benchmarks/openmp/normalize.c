// Each row over its sum of squares: many short regions, with reductions.

void run(int n, const double in[n][n], double out[n][n]) {
  for (int i = 0; i < n; ++i) {
    double sum = 0;
#pragma omp parallel for reduction(+ : sum)
    for (int j = 0; j < n; ++j)
      sum += in[i][j] * in[i][j];
#pragma omp parallel for
    for (int j = 0; j < n; ++j)
      out[i][j] = in[i][j] / sum;
  }
}
