// Writes the IR of a matmul in C++, for the group `frontends`, to two files:
// for a GPU in bf16, and for a CPU in f32.

#include <tilec.h>

namespace ct = tilec;

template <typename T, int M, int N, int K>
static void multiply(ct::Array<const T, 2> a, ct::Array<const T, 2> b,
                     ct::Array<T, 2> c) {
  auto i = ct::bid(0), j = ct::bid(1);
  auto total = ct::zeros<float, M, N>();
  for (auto k : ct::range(ct::cdiv(a.shape(1), K)))
    total = ct::mma(ct::load<M, K>(a, {i, k}, 0), ct::load<K, N>(b, {k, j}, 0),
                    total);
  ct::store(c, {i, j}, ct::astype<T>(total));
}

int main(int, char **argv) {
  ct::export_kernels(
      argv[1], {ct::Kernel("matmul", multiply<ct::bfloat16, 128, 256, 64>)});
  ct::export_kernels(argv[2],
                     {ct::Kernel("matmul", multiply<float, 128, 256, 64>)});
}
