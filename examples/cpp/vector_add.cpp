// out = x + y.

#include "check.h"

namespace ct = tilec;

static void add(ct::Array<const float, 1> x, ct::Array<const float, 1> y,
                ct::Array<float, 1> out) {
  auto i = ct::bid(0);
  ct::store(out, {i}, ct::load<1024>(x, {i}) + ct::load<1024>(y, {i}));
}

static int run(ct::Device device) {
  const int n = 5000;
  std::vector<float> x = makeInput(n, 1), y = makeInput(n, 2), expected(n);
  for (int i = 0; i < n; ++i)
    expected[i] = x[i] + y[i];

  ct::Buffer<float> xs(device, x), ys(device, y), out(device, n);
  ct::Kernel kernel("add", add);
  kernel.launch(device, {ct::cdiv(n, 1024)}, xs.view(n), ys.view(n),
                out.view(n));
  return check("vector_add", out.to_vector(), expected);
}

int main(int argc, char **argv) { return runExample(argc, argv, run); }
