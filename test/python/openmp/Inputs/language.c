// The subset of C that tile-cc compiles. Arguments name the tests to run.

#include "checking.h"

double sqrt(double);

enum Color { Blue = -2, Red };

struct Node {
  short tags[3];
  struct Node *next;
  double value;
};

int table[2][3] = {{1, 2}, {-3}}, unset, *inTable = &table[0][1];
static struct Node ring = {{[2] = 300}, &ring, -0.75};
static const char *const words[3] = {"one", &"two"[1]};
char label[6] = "ok";

/// It is never used, and so is no error.
static inline long double unused(long double x) { return x; }

static int widen(signed char value) { return value; }

static int counter(void) {
  static int count;
  return ++count;
}

static void fill(int rows, int columns, double grid[restrict rows][columns]) {
  for (int i = 0; i < rows; ++i)
    for (int j = 0; j < columns; ++j)
      grid[i][j] = 10 * i + j;
}

static void integers(void) {
  volatile int minus = -7;
  int a = minus;
  unsigned u = a;
  CHECK(a / 2 == -3 && a % 2 == -1 && a >> 1 == -4 && -a << 2 == 28);
  CHECK(u / 2 == 2147483644 && u % 10 == 9 && u >> 28 == 15 && u > 7);
  CHECK((~a & 3) == 2 && (a | 8) == a && (a ^ a) == 0 && !a == 0);
  unsigned char byte = 250;
  signed char tiny = 127;
  byte += 10, tiny++;
  CHECK(byte == 4 && tiny == -128 && byte-- == 4 && --byte == 2);
  long long wide = 1;
  wide <<= (char)40, a *= 1.5;
  CHECK(wide == 1099511627776 && a == -10 && (short)wide == 0);
  _Bool flag = wide;
  CHECK(flag == 1 && ++flag == 1 && --flag == 0 && (flag += 0.25) == 1);
  enum Color color = Blue;
  CHECK(color == -2 && color < Red && sizeof(long long) == 8);
}

static void floats(void) {
  volatile double half = 0.5, zero = 0;
  double x = half, nan = zero / zero;
  float f = 16777216 + x;
  CHECK(f == 16777216 && (int)-(x + 2) == -2 &&
        (unsigned)(x * 8e9) == 4000000000u);
  CHECK(nan != nan && !(nan < 1) && !(nan >= 1) && nan && 1 / -zero < 0);
  CHECK(x * 3 + 1 == 2.5 && 1 - x * 3 == -0.5 && x * 3 - 1 == 0.5);
  CHECK(-(x * 3) + 1 == -0.5 && 1 - -(x * 3) == 2.5 && x++ == 0.5 && x == 1.5);
  CHECK((double)18446744073709551615ull > 0 && __builtin_inf() > 1e308);
  CHECK(__builtin_isnan(nan) && !__builtin_isfinite(nan) &&
        __builtin_isfinite(f));
  CHECK(__builtin_isinf_sign(-1 / zero) == -1 && !__builtin_isinf_sign(x));
  CHECK(sqrt(x * 6) == 3 && __builtin_fabs(-x) == 1.5);
}

static void pointers(void) {
  int cells[5] = {1, 2, [4] = 5}, *p = cells + 4, *null = 0;
  CHECK(p - cells == 4 && *p-- == 5 && *p == 0 && p[-2] == 2 && 0 [cells] == 1);
  p -= 2u;
  CHECK(*p == 2 && *(1 + cells) == 2 && p > cells && !null && &*p == p);
  void *raw = p;
  CHECK(raw + sizeof(int) == (void *)&cells[2] && (int *)(unsigned long)p == p);
  int (*function)(signed char) = widen;
  CHECK(function(-3) == -3 && (*function)(200) == -56 && (&widen)(1) == 1);
  char text[8] = "abc", exact[3] = "xyz";
  CHECK(!strcmp(text, "abc") && text[7] == 0 && exact[2] == 'z');
  CHECK(!strcmp(__func__, "pointers") && L"ab"[1] == 'b');
}

static void variable_lengths(void) {
  volatile int three = 3;
  int rows = three, columns = rows + 1;
  typedef double Row[columns];
  Row grid[rows];
  columns = 100;
  CHECK(sizeof grid == 96 && sizeof(Row) == 32 && sizeof(int[rows]) == 12);
  fill(rows, 4, grid);
  Row *row = grid;
  CHECK(grid[2][3] == 23 && (*++row)[1] == 11 && &grid[2] - row == 1);
  double (*halves)[rows - 1] = (double (*)[rows - 1]) grid;
  CHECK(halves[3][1] == 13);
  // The stack would overflow if any way out of the block kept its array.
  long total = 0;
  for (int turn = 0; turn < 3000; ++turn) {
    volatile char large[three << 16];
    large[0] = 1, total += large[0];
    if (turn % 2)
      continue;
    do {
      volatile char other[three << 16];
      other[0] = 0;
      break;
    } while (1);
  }
  CHECK(total == 3000);
}

static void control(void) {
  int sum = 0, calls = 0;
  for (int i = 0;; ++i) {
    switch (i) {
    case 0:
      continue;
    case 1:
      sum += 1;
    default:
      sum += 10;
      break;
    case 3: {
      sum += 100;
    }
    }
    if (i == 3)
      break;
  }
  CHECK(sum == 121);
  do
    sum++;
  while (sum < 0);
  while (sum > 100)
    sum -= 7;
  CHECK(sum == 94 && (sum > 0 ? 1.5 : 2) == 1.5 && (calls++, 4) == 4);
  CHECK((sum || ++calls) && !(!sum && ++calls) && calls == 1);
  CHECK(({
          int twice = 2 * sum;
          twice + 1;
        }) == 189 &&
        counter() + counter() == 3);
}

static void structures(void) {
  struct Node first = {.value = 2.5, .tags = {1, 2}}, second = first, third;
  first.next = &second, first.next->tags[1] += 5;
  third = *first.next;
  CHECK(third.value == 2.5 && third.tags[1] == 7 && !third.next &&
        !third.tags[2]);
  union {
    float real;
    unsigned bits;
  } pun = {1};
  pun.real *= 2;
  CHECK(pun.bits == 0x40000000 && ((struct Node){.value = 4}).value == 4);
  struct __attribute__((packed)) {
    char first;
    double rest[8];
  } packed = {1, {2}};
  for (int i = 1; i < 8; ++i)
    packed.rest[i] = packed.rest[i - 1] + 1;
  CHECK(packed.rest[7] == 9 && sizeof packed == 65);
}

static void globals(void) {
  CHECK(table[1][0] == -3 && table[1][2] == 0 && table[0][1] == 2 && !unset);
  CHECK(*inTable == 2 && ring.next == &ring && ring.value == -0.75);
  CHECK(ring.tags[2] == 300 && !strcmp(words[1], "wo") && !words[2]);
  table[1][2] = ++unset;
  CHECK(table[1][2] == 1 && label[1] == 'k' && !label[5]);
}

int main(int argc, char **argv) {
  static const struct Test tests[] = {
      TEST(integers), TEST(floats),     TEST(pointers), TEST(variable_lengths),
      TEST(control),  TEST(structures), TEST(globals),
  };
  return runTests(tests, sizeof tests / sizeof *tests, argv + 1);
}
