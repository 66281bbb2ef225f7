// The softmax of each row, for rows of any length.

#include "check.h"

#include <limits>

namespace ct = tilec;

static void softmax(ct::Array<const float, 2> x, ct::Array<float, 2> y) {
  auto row = ct::bid(0), pieces = ct::num_tiles<1, 1024>(x, 1);
  auto loadPiece = [&](auto piece) {
    return ct::load<1, 1024>(x, {row, piece}, -INFINITY);
  };

  ct::Scalar<float> largest = std::numeric_limits<float>::lowest(), total = 0;
  for (auto piece : ct::range(pieces)) {
    auto values = loadPiece(piece);
    auto larger = ct::maximum(largest, ct::max(values));
    total =
        total * ct::exp(largest - larger) + ct::sum(ct::exp(values - larger));
    largest = larger;
  }
  for (auto piece : ct::range(pieces))
    ct::store(y, {row, piece}, ct::exp(loadPiece(piece) - largest) / total);
}

static int run(ct::Device device) {
  const int rows = 5, columns = 2500;
  std::vector<float> x = makeInput(rows * columns, 1), expected(x.size());
  for (int start = 0; start < rows * columns; start += columns) {
    double total = 0;
    for (int i = start; i < start + columns; ++i)
      total += std::exp(x[i]);
    for (int i = start; i < start + columns; ++i)
      expected[i] = std::exp(x[i]) / total;
  }

  ct::Buffer<float> xs(device, x), y(device, x.size());
  ct::Kernel kernel("softmax", softmax);
  kernel.launch(device, {rows}, xs.view(rows, columns), y.view(rows, columns));
  return check("softmax", y.to_vector(), expected, 1e-5);
}

int main(int argc, char **argv) { return runExample(argc, argv, run); }
