// The square of a matrix: one static loop.

void run(int n, const double in[n][n], double out[n][n]) {
#pragma omp parallel for
  for (int i = 0; i < n; ++i) {
    for (int j = 0; j < n; ++j)
      out[i][j] = 0;
    for (int k = 0; k < n; ++k)
      for (int j = 0; j < n; ++j)
        out[i][j] += in[i][k] * in[k][j];
  }
}
