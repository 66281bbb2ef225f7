// What the examples share: their inputs, and the check of their results.

#ifndef TILE_EXAMPLES_CPP_CHECK_H
#define TILE_EXAMPLES_CPP_CHECK_H

#include <tilec.h>

#include <cmath>
#include <cstdio>

/// Multiples of 1/8 in [-1, 1], whose sums and products are exact.
inline std::vector<float> makeInput(size_t count, uint32_t seed) {
  std::vector<float> numbers(count);
  for (float &number : numbers) {
    seed = seed * 1664525 + 1013904223;
    number = float((seed >> 16) % 17) / 8 - 1;
  }
  return numbers;
}

/// Prints how many elements differ, and returns the program's status.
inline int check(const char *name, const std::vector<float> &got,
                 const std::vector<float> &expected, float tolerance = 0) {
  size_t wrong = 0;
  for (size_t i = 0; i < expected.size(); ++i)
    wrong +=
        !(std::abs(got[i] - expected[i]) <= tolerance * std::abs(expected[i]));
  std::printf("%s: %zu of %zu elements are wrong\n", name, wrong, got.size());
  return wrong != 0;
}

/// Calls `example` with the device that the command line names.
inline int runExample(int argc, char **argv, int (*example)(tilec::Device)) {
  try {
    return example(tilec::Device::named(argc > 1 ? argv[1] : "cpu"));
  } catch (const tilec::Error &error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}

#endif // TILE_EXAMPLES_CPP_CHECK_H
