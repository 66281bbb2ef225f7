// A transpose by halving: a tree of tasks.

static void transpose(int n, const double in[n][n], double out[n][n], int first,
                      int end) {
  if (end - first <= 2) {
    for (int i = first; i < end; ++i)
      for (int j = 0; j < n; ++j)
        out[i][j] = in[j][i];
    return;
  }
  int middle = (first + end) / 2;
#pragma omp task
  transpose(n, in, out, first, middle);
  transpose(n, in, out, middle, end);
#pragma omp taskwait
}

void run(int n, const double in[n][n], double out[n][n]) {
#pragma omp parallel
#pragma omp single
  transpose(n, in, out, 0, n);
}
