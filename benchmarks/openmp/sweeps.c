// Running sums down the columns: a barrier for each row.

void run(int n, const double in[n][n], double out[n][n]) {
#pragma omp parallel
  for (int i = 0; i < n; ++i) {
#pragma omp for
    for (int j = 0; j < n; ++j)
      out[i][j] = in[i][j] + (i ? out[i - 1][j] : 0);
  }
}
