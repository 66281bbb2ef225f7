// c = a * b, for matrices of any size.

#include "check.h"

namespace ct = tilec;

template <typename T, int M, int N, int K>
static void matmul(ct::Array<const T, 2> a, ct::Array<const T, 2> b,
                   ct::Array<T, 2> c) {
  auto i = ct::bid(0), j = ct::bid(1);
  auto total = ct::zeros<float, M, N>();
  for (auto k : ct::range(ct::num_tiles<M, K>(a, 1)))
    total = ct::mma(ct::load<M, K>(a, {i, k}, 0), ct::load<K, N>(b, {k, j}, 0),
                    total);
  ct::store(c, {i, j}, ct::astype<T>(total));
}

static int run(ct::Device device) {
  const int m = 100, n = 150, depth = 70;
  std::vector<float> a = makeInput(m * depth, 1), b = makeInput(depth * n, 2);
  std::vector<float> expected(m * n);
  for (int i = 0; i < m; ++i)
    for (int k = 0; k < depth; ++k)
      for (int j = 0; j < n; ++j)
        expected[i * n + j] += a[i * depth + k] * b[k * n + j];

  ct::Buffer<float> as(device, a), bs(device, b), c(device, m * n);
  ct::Kernel kernel("matmul", matmul<float, 64, 64, 32>);
  kernel.launch(device, {ct::cdiv(m, 64), ct::cdiv(n, 64)}, as.view(m, depth),
                bs.view(depth, n), c.view(m, n));
  return check("matmul", c.to_vector(), expected);
}

int main(int argc, char **argv) { return runExample(argc, argv, run); }
