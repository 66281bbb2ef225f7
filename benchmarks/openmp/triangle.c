// The lower half of a matrix times its transpose: rows of uneven cost.

void run(int n, const double in[n][n], double out[n][n]) {
#pragma omp parallel for schedule(dynamic, 4)
  for (int i = 0; i < n; ++i)
    for (int j = 0; j < n; ++j) {
      double sum = 0;
      for (int k = 0; j <= i && k < n; ++k)
        sum += in[i][k] * in[j][k];
      out[i][j] = sum;
    }
}
