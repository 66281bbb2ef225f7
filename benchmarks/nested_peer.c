// The peers of the nested examples, in MPI and OpenMP. Each rank has its own
// rows.

#include <mpi.h>
#include <omp.h>
#include <stdlib.h>

static void findRanks(int *rank, int *ranks) {
  int isStarted = 0, level = 0;
  MPI_Initialized(&isStarted);
  if (!isStarted) {
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &level);
    atexit((void (*)(void))MPI_Finalize);
  }
  MPI_Comm_rank(MPI_COMM_WORLD, rank);
  MPI_Comm_size(MPI_COMM_WORLD, ranks);
}

void addUp(const double *x, double *out, long count) {
  int rank, ranks;
  findRanks(&rank, &ranks);
  double total = 0;
#pragma omp parallel for simd reduction(+ : total)
  for (long i = 0; i < count; ++i)
    total += x[i];
  MPI_Allreduce(&total, out, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
}

void scan(const double *x, double *out, long count) {
  int rank, ranks;
  findRanks(&rank, &ranks);
  double *totals = calloc(omp_get_max_threads(), sizeof(double)), start = 0;
#pragma omp parallel
  {
    long me = omp_get_thread_num(), team = omp_get_num_threads();
    long first = count * me / team, end = count * (me + 1) / team;
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (long i = first; i < end; ++i)
      sum += x[i];
    totals[me] = sum;
#pragma omp barrier
#pragma omp master
    {
      double own = 0;
      for (long thread = 0; thread < team; ++thread)
        own += totals[thread];
      MPI_Exscan(&own, &start, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    }
#pragma omp barrier
    sum = rank > 0 ? start : 0;
    for (long thread = 0; thread < me; ++thread)
      sum += totals[thread];
    for (long i = first; i < end; ++i)
      out[i] = sum += x[i];
  }
  free(totals);
}

static void stepRow(const float *restrict u, float *restrict out, long width) {
  const float rate = 0.125F, kept = 1 - 4 * rate;
  long last = width - 1;
  out[0] = kept * u[0] + rate * (u[-width] + u[width] + u[1]);
#pragma omp simd
  for (long i = 1; i < last; ++i)
    out[i] = kept * u[i] +
             rate * (u[i - width] + u[i + width] + u[i - 1] + u[i + 1]);
  out[last] =
      kept * u[last] + rate * (u[last - width] + u[last + width] + u[last - 1]);
}

// Both arrays have a row for a halo at each end.
void diffuse(float *slab, float *spare, long rows, long width, long steps) {
  int rank, ranks, count = (int)width;
  findRanks(&rank, &ranks);
  int above = rank > 0 ? rank - 1 : MPI_PROC_NULL,
      below = rank + 1 < ranks ? rank + 1 : MPI_PROC_NULL;
  for (long step = 0; step < steps; ++step) {
    MPI_Sendrecv(slab + width, count, MPI_FLOAT, above, 0,
                 slab + (rows + 1) * width, count, MPI_FLOAT, below, 0,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Sendrecv(slab + rows * width, count, MPI_FLOAT, below, 0, slab, count,
                 MPI_FLOAT, above, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
#pragma omp parallel for
    for (long row = 1; row <= rows; ++row)
      stepRow(slab + row * width, spare + row * width, width);
    float *older = slab;
    slab = spare;
    spare = older;
  }
}
