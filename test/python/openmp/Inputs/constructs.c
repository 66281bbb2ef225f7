// A test for each OpenMP construct. Arguments name the tests to run.

#include "checking.h"

int omp_get_thread_num(void);
int omp_get_num_threads(void);
int omp_get_max_threads(void);

struct Pair {
  char first;
  double second;
};

static int threads, global;

static int allAre(const int *values, int count, int expected) {
  while (count--)
    if (values[count] != expected)
      return 0;
  return 1;
}

/// Gives a race the time to show.
static int slowly(int value) {
  for (volatile int turn = 0; turn < 300; ++turn)
    ;
  return value;
}

static void advanceStage(int *stage, int from) {
  for (int seen = -1; seen != from;) {
#pragma omp atomic read
    seen = *stage;
  }
#pragma omp atomic
  ++*stage;
}

static void visitShared(int *visits) {
#pragma omp for schedule(dynamic)
  for (int i = 0; i < 10; ++i)
    visits[i]++;
}

static int fibonacci(int n) {
  int first = 0, second = 0;
  if (n < 2)
    return n;
#pragma omp task shared(first)
  first = fibonacci(n - 1);
#pragma omp task shared(second)
  second = fibonacci(n - 2);
#pragma omp taskwait
  return first + second;
}

static void parallel(void) {
  int seen[64] = {0}, size = 0;
#pragma omp parallel
  {
    seen[omp_get_thread_num()]++;
    if (omp_get_thread_num() == 0)
      size = omp_get_num_threads();
  }
  CHECK(size == threads);
  for (int i = 0; i < 64; ++i)
    CHECK(seen[i] == (i < threads));
  CHECK(omp_get_num_threads() == 1 && omp_get_thread_num() == 0);
}

static void num_threads(void) {
  for (int asked = 1; asked <= threads; ++asked) {
    int size = 0;
#pragma omp parallel num_threads(asked)
#pragma omp master
    size = omp_get_num_threads();
    CHECK(size == asked);
  }
}

static void parallel_if(void) {
  for (int isOn = 0; isOn < 2; ++isOn) {
    int size = 0;
#pragma omp parallel if (isOn)
#pragma omp master
    size = omp_get_num_threads();
    CHECK(size == (isOn ? threads : 1));
  }
}

static void nested(void) {
  int visits[40] = {0};
#pragma omp parallel for
  for (int i = 0; i < 8; ++i) {
#pragma omp parallel for schedule(dynamic)
    for (int j = 0; j < 5; ++j)
      visits[i * 5 + j]++;
  }
  CHECK(allAre(visits, 40, 1));
}

static void captures(void) {
  // More than libomp passes one by one, and of every size.
  volatile int one = 1;
  char a = -one, b = 2 * one;
  short c = -3 * one, d = 4 * one;
  int e = -5 * one, f = 6 * one;
  long long g = -(7ll << 40) * one, h = 8 * one;
  float i = 0.5f * one, j = -1.5f * one;
  double k = 0.25 * one, l = 1e300 * one, few = 0, many = 0;
  _Bool m = one;
#pragma omp parallel
#pragma omp master
  few = a + c + e + g + (double)i + k + m;
  CHECK(few == -7.25 - (7ll << 40));
#pragma omp parallel
#pragma omp master
  many = a + b + c + d + e + f + g + h + (double)i + j + k + (l == 1e300) + m;
  CHECK(many == 12.25 - (7ll << 40));
}

static void static_loop(void) {
  for (int count = 0; count < 30; ++count) {
    int owner[30], visits[30] = {0};
#pragma omp parallel for schedule(static)
    for (int i = 0; i < count; ++i) {
      visits[i]++;
      owner[i] = omp_get_thread_num();
    }
    CHECK(allAre(visits, count, 1) && visits[count] == 0);
    for (int i = 1; i < count; ++i)
      CHECK(owner[i] >= owner[i - 1]);
    CHECK(count < threads || count % threads ||
          owner[count - 1] == threads - 1);
  }
}

static void chunked_loop(void) {
  for (int chunk = 1; chunk < 120; chunk *= 3) {
    int owner[50];
#pragma omp parallel for schedule(static, chunk + 0)
    for (int i = 0; i < 50; ++i)
      owner[i] = omp_get_thread_num();
    for (int i = 0; i < 50; ++i)
      CHECK(owner[i] == i / chunk % threads);
  }
}

static void dynamic_loop(void) {
  for (int count = 0; count < 1000; count = 3 * count + 1) {
    int owner[1000], visits[1000] = {0};
#pragma omp parallel for schedule(dynamic, 4)
    for (int i = 0; i < count; ++i) {
      visits[i]++;
      owner[i] = omp_get_thread_num();
    }
    CHECK(allAre(visits, count, 1) && visits[count] == 0);
    for (int i = 0; i < count; ++i)
      CHECK(owner[i] == owner[i - i % 4]);
  }
}

static void guided_loop(void) {
  for (int count = 0; count < 1000; count = 3 * count + 1) {
    int visits[1000] = {0};
#pragma omp parallel for schedule(guided, 3)
    for (int i = 0; i < count; ++i)
      visits[i]++;
    CHECK(allAre(visits, count, 1) && visits[count] == 0);
  }
}

static void loop_forms(void) {
  volatile int three = 3;
  int step = three, cells[20] = {0}, i;
  long long sum = 0;
#define SUMS_TO(total) CHECK(sum == (total)), sum = 0
#pragma omp parallel for reduction(+ : sum)
  for (i = 20; i >= -4; i -= step)
    sum += i;
  SUMS_TO(72);
#pragma omp parallel for reduction(+ : sum)
  for (i = 2147483640; 2147483646 >= i; i = 1 + i)
    sum += i - 2147483640;
  SUMS_TO(21);
#pragma omp parallel for reduction(+ : sum)
  for (unsigned u = 2147483646u; u < 2147483650u; u++)
    sum += u - 2147483646u + 1;
  SUMS_TO(10);
#pragma omp parallel for reduction(+ : sum)
  for (unsigned long long u = 9; u > 2; u -= 2)
    sum += u;
  SUMS_TO(24);
#pragma omp parallel for reduction(+ : sum)
  for (signed char c = -100; c < 100; c += 50)
    sum += c;
  SUMS_TO(-100);
#pragma omp parallel for reduction(+ : sum)
  for (i = 5; i != 0; --i) {
    if (i == 2)
      continue;
    sum += i;
  }
  SUMS_TO(13);
#pragma omp parallel for reduction(+ : sum)
  for (i = 5; i < step; i += 2)
    sum += 1;
  SUMS_TO(0);
#pragma omp parallel for
  for (int *cell = cells + 1; cell < cells + 20; cell += step)
    *cell = 1;
  for (i = 0; i < 20; ++i)
    CHECK(cells[i] == (i % 3 == 1));
}

static void collapse(void) {
  for (int rows = 0; rows < 4; ++rows) {
    int visits[3][5][4] = {0};
#pragma omp parallel for collapse(3)
    for (int i = 0; i < rows; ++i)
      for (long j = 9; j >= 1; j -= 2) {
        for (unsigned k = 0; k < 4; ++k)
          visits[i][j / 2][k]++;
      }
    for (int i = 0; i < 15; ++i)
      CHECK(allAre(visits[i / 5][i % 5], 4, i / 5 < rows));
  }
}

static void nowait(void) {
  // Threads may be several loops apart.
  int visits[20][37] = {0}, singles[20] = {0};
#pragma omp parallel
  for (int round = 0; round < 20; ++round) {
#pragma omp for schedule(dynamic, 2) nowait
    for (int i = 0; i < 37; ++i)
      visits[round][i]++;
#pragma omp single nowait
    singles[round]++;
  }
  for (int round = 0; round < 20; ++round)
    CHECK(allAre(visits[round], 37, 1) && singles[round] == 1);
}

static void orphaned(void) {
  int visits[10] = {0};
  visitShared(visits);
#pragma omp parallel
  visitShared(visits);
  CHECK(allAre(visits, 10, 2));
}

static void private_data(void) {
  int scalar = 5, array[3] = {5, 5, 5}, right[64] = {0};
  global = 5;
#pragma omp parallel private(scalar, array, global)
  {
    scalar = array[2] = global = omp_get_thread_num();
#pragma omp barrier
    int own = omp_get_thread_num();
    right[own] = scalar == own && array[2] == own && global == own;
  }
  CHECK(allAre(right, threads, 1));
  CHECK(scalar == 5 && array[2] == 5 && global == 5);
}

static void firstprivate_data(void) {
  struct Pair pair = {'a', 2.5};
  int scalar = 5, array[3] = {1, 2, 3}, right[64] = {0};
#pragma omp parallel firstprivate(scalar, array, pair)
  {
    int own = omp_get_thread_num();
    scalar += own, array[2] += own, pair.second += own;
#pragma omp barrier
    right[own] = scalar == 5 + own && array[2] == 3 + own && array[0] == 1 &&
                 pair.first == 'a' && pair.second == 2.5 + own;
  }
  CHECK(allAre(right, threads, 1));
#pragma omp parallel for firstprivate(scalar)
  for (int i = 0; i < threads; ++i)
    right[i] = ++scalar;
  CHECK(allAre(right, threads, 6));
  CHECK(scalar == 5 && array[2] == 3 && pair.second == 2.5);
}

static void reduction(void) {
  double sum = 0.5, least = 100;
  float product = 3;
  int most = -100, all = 7, any = 0;
  unsigned both = ~0u, either = 0, odd = 1, lowest = ~0u;
  signed char small = -128;
  _Bool found = 0;
#pragma omp parallel for reduction(+ : sum) reduction(* : product)             \
    reduction(min : least, lowest) reduction(max : most, small)                \
    reduction(&& : all) reduction(|| : any, found) reduction(& : both)         \
    reduction(| : either) reduction(^ : odd)
  for (int i = 1; i <= 10; ++i) {
    sum += i, product *= 2;
    least = i < least ? i : least;
    lowest = 4000000000u + i < lowest ? 4000000000u + i : lowest;
    most = -i > most ? -i : most;
    small = -i > small ? -i : small;
    all = all && i, any = any || i == 9, found = found || i == 2;
    both &= ~(1u << i), either |= 1u << i, odd ^= i;
  }
  CHECK(sum == 55.5 && product == 3072 && least == 1 && lowest == 4000000001u);
  CHECK(most == -1 && small == -1 && all == 1 && any == 1 && found);
  CHECK(both == ~0x7feu && either == 0x7fe && odd == 10);

  int count = 100, total = 0, seen[64] = {0};
#pragma omp parallel reduction(+ : count)
  {
    count++;
#pragma omp for reduction(+ : total)
    for (int i = 0; i < 100; ++i)
      total += i;
    seen[omp_get_thread_num()] = total;
  }
  CHECK(count == 100 + threads && allAre(seen, threads, 4950));
}

static void barrier(void) {
  int rounds[64] = {0}, wrong[64] = {0};
#pragma omp parallel
  for (int round = 1; round <= 50; ++round) {
    rounds[omp_get_thread_num()] = round;
#pragma omp barrier
    wrong[omp_get_thread_num()] += !allAre(rounds, threads, round);
#pragma omp barrier
  }
  CHECK(allAre(wrong, threads, 0));
}

static void adjacent_regions(void) {
  int first[500], second[500], sum = 0;
#pragma omp parallel for
  for (int i = 0; i < 500; ++i)
    first[i] = slowly(i);
#pragma omp parallel for reduction(+ : sum)
  for (int i = 0; i < 500; ++i)
    sum += second[i] = first[499 - i];
#pragma omp parallel for firstprivate(sum)
  for (int i = 0; i < 500; ++i)
    first[i] = sum + second[499 - i] - i;
  CHECK(allAre(first, 500, 124750));
}

static void critical(void) {
  int plain = 0, named = 0;
#pragma omp parallel for
  for (int i = 0; i < 2000; ++i) {
#pragma omp critical
    {
      plain = slowly(plain) + 1;
#pragma omp critical(slowly)
      named = slowly(named) + 1;
    }
#pragma omp critical(slowly)
    named = slowly(named) + 1;
  }
  CHECK(plain == 2000 && named == 4000);

  // An atomic access does not wait for a critical section.
  int stage = 0;
#pragma omp parallel num_threads(2) if (threads > 1)
  if (omp_get_thread_num() == 1) {
#pragma omp critical
    {
      advanceStage(&stage, 0);
      advanceStage(&stage, 2);
    }
  } else if (threads > 1) {
    advanceStage(&stage, 1);
  }
  CHECK(stage == (threads > 1 ? 3 : 0));
}

static void atomic(void) {
  int count = 0, flipped = 0, last = -1, tickets[3000] = {0}, next = 0;
  long long wide = 0;
  double sum = 0;
  unsigned char bits = 0;
#pragma omp parallel for
  for (int i = 0; i < 3000; ++i) {
#pragma omp atomic
    count++;
#pragma omp atomic seq_cst
    wide -= 1ll << 33;
#pragma omp atomic update
    sum += 0.5;
#pragma omp atomic
    flipped = 7 - flipped;
#pragma omp atomic
    bits |= 1 << i % 7;
#pragma omp atomic write
    last = 9;
    int ticket;
#pragma omp atomic capture
    ticket = next++;
    tickets[ticket]++;
  }
  CHECK(count == 3000 && wide == -(3000ll << 33) && sum == 1500);
  CHECK(flipped == 0 && bits == 127 && last == 9 && allAre(tickets, 3000, 1));
  double value;
#pragma omp atomic read
  value = sum;
  CHECK(value == 1500);
#pragma omp atomic capture
  value = count *= 2;
  CHECK(value == 6000);
#pragma omp atomic capture
  {
    value = count;
    count = 1;
  }
  CHECK(value == 6000 && count == 1);
}

static void single(void) {
  int runs = 0, wrong[64] = {0};
#pragma omp parallel
  for (int round = 1; round <= 50; ++round) {
#pragma omp single
    runs = slowly(runs) + 1;
    wrong[omp_get_thread_num()] += runs != round;
#pragma omp barrier
  }
  CHECK(runs == 50 && allAre(wrong, threads, 0));
}

static void master(void) {
  int runs[64] = {0};
#pragma omp parallel
  {
#pragma omp master
    runs[omp_get_thread_num()] += 1;
#pragma omp masked filter(1)
    runs[omp_get_thread_num()] += 2;
  }
  CHECK(runs[0] == 1 && runs[1] == (threads > 1 ? 2 : 0));
  CHECK(allAre(runs + 2, 62, 0));
}

static void task(void) {
  int results[500] = {0};
#pragma omp parallel
#pragma omp single
  {
    struct Pair pair = {'a', 0};
    for (int i = 0; i < 500; ++i) {
      // Each task has the values from when it was made.
      pair.second = 2 * i;
#pragma omp task
      results[i] += slowly(pair.second) - 2 * i + pair.first;
    }
  }
  CHECK(allAre(results, 500, 'a'));
}

static void task_if(void) {
  int done = 0, seen = 0;
#pragma omp parallel
#pragma omp single
  {
#pragma omp task if (done) shared(done)
    done = slowly(1);
    seen = done;
  }
  CHECK(seen == 1);
}

static void taskwait(void) {
  int result = 0;
#pragma omp parallel
#pragma omp single
  result = fibonacci(16);
  CHECK(result == 987 && fibonacci(10) == 55);
}

int main(int argc, char **argv) {
  static const struct Test tests[] = {
      TEST(parallel),     TEST(num_threads),  TEST(parallel_if),
      TEST(nested),       TEST(captures),     TEST(static_loop),
      TEST(chunked_loop), TEST(dynamic_loop), TEST(guided_loop),
      TEST(loop_forms),   TEST(collapse),     TEST(nowait),
      TEST(orphaned),     TEST(private_data), TEST(firstprivate_data),
      TEST(reduction),    TEST(barrier),      TEST(adjacent_regions),
      TEST(critical),     TEST(atomic),       TEST(single),
      TEST(master),       TEST(task),         TEST(task_if),
      TEST(taskwait),
  };
  threads = omp_get_max_threads();
  printf("%d threads\n", threads);
  return runTests(tests, sizeof tests / sizeof *tests, argv + 1);
}
