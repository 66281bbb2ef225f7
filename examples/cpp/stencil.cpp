// One step of the heat equation on a plate whose surroundings are at zero.

#include "check.h"

namespace ct = tilec;

static void heat(ct::Array<const float, 2> in, ct::Array<float, 2> out,
                 ct::Scalar<float> rate) {
  auto i = ct::bid(0), j = ct::bid(1);
  auto near = [&](int down, int right) {
    return ct::load<16, 64>(in, ct::offset(i * 16 + down, j * 64 + right), 0);
  };
  auto here = near(0, 0);
  auto around = near(-1, 0) + near(1, 0) + near(0, -1) + near(0, 1);
  ct::store(out, {i, j}, here + rate * (around - 4 * here));
}

static int run(ct::Device device) {
  const int rows = 50, columns = 130;
  const float rate = 0.125;
  std::vector<float> field = makeInput(rows * columns, 1), expected;
  auto at = [&](int i, int j) {
    bool isInside = i >= 0 && i < rows && j >= 0 && j < columns;
    return isInside ? field[i * columns + j] : 0;
  };
  for (int i = 0; i < rows; ++i)
    for (int j = 0; j < columns; ++j) {
      float around = at(i - 1, j) + at(i + 1, j) + at(i, j - 1) + at(i, j + 1);
      expected.push_back(at(i, j) + rate * (around - 4 * at(i, j)));
    }

  ct::Buffer<float> in(device, field), out(device, field.size());
  ct::Kernel kernel("heat", heat);
  kernel.launch(device, {ct::cdiv(rows, 16), ct::cdiv(columns, 64)},
                in.view(rows, columns), out.view(rows, columns), rate);
  return check("stencil", out.to_vector(), expected);
}

int main(int argc, char **argv) { return runExample(argc, argv, run); }
