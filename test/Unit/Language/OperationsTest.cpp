//===- OperationsTest.cpp - The values of the C++ language's functions ----===//

#include "Fixture.h"

using Operations = OnDevice;
INSTANTIATE_TEST_SUITE_P(Each, Operations, kDevices);

#define EXPECT_MAPS(expression, ...)                                           \
  EXPECT_EQ(map([](ct::Tile<int32_t, 2, 3> x) { return expression; }),         \
            (Ints{__VA_ARGS__}))

TEST_P(Operations, Operators) {
  EXPECT_MAPS(10 - 2 * x + -x, 1, 7, -2, 7, -5, -17);
  EXPECT_MAPS(((x << 2 | 1) & ~4) ^ (x >> 1), 8, 1, 19, 1, 19, 37);
  EXPECT_MAPS((x > 1) & (5 >= x) & !(x == 4) & (x != 0), 1, 0, 0, 0, 1, 0);
  EXPECT_MAPS(ct::astype<float>(x) / 0.5, 6, 2, 8, 2, 10, 18);
  EXPECT_MAPS(x += ct::max(x), 12, 10, 13, 10, 14, 18);
}

TEST_P(Operations, IntegerDivisionRoundsDown) {
  EXPECT_MAPS(ct::floordiv(-x, 2), -2, -1, -2, -1, -3, -5);
  EXPECT_MAPS(ct::mod(-x, 4), 1, 3, 0, 3, 3, 3);
  EXPECT_MAPS(ct::cdiv(x, 4), 1, 1, 1, 1, 2, 3);
  EXPECT_EQ((Ints{ct::cdiv(5, 4), ct::cdiv(-5, 4), ct::cdiv(0, 4)}),
            (Ints{2, -1, 0}));
}

TEST_P(Operations, Elementwise) {
  EXPECT_MAPS(ct::where(x < 4, 0, ct::minimum(x, 6)), 0, 0, 4, 0, 5, 6);
  EXPECT_MAPS(ct::abs(3 - x), 0, 2, 1, 2, 2, 6);
  EXPECT_MAPS(ct::round(10 * ct::log(ct::astype<double>(x))), 11, 0, 14, 0, 16,
              22);
  EXPECT_MAPS(ct::isnan(ct::sqrt(ct::astype<float>(x - 2))), 0, 1, 0, 1, 0, 0);
  EXPECT_MAPS(ct::bitcast<int32_t>(ct::astype<float>(x)) >> 23, 128, 127, 129,
              127, 129, 130);
  EXPECT_MAPS((x * ct::arange<int32_t, 3>() + ct::ones<int32_t, 2, 1>()), 1, 2,
              9, 1, 6, 19);
}

TEST_P(Operations, Shapes) {
  EXPECT_MAPS(ct::transpose(x), 3, 1, 1, 5, 4, 9);
  EXPECT_MAPS(ct::cat<-1>(x, ct::slice<1, 1, 2>(x)), 3, 1, 4, 1, 1, 5, 9, 5);
  EXPECT_MAPS((ct::broadcast_to<2, 2>(ct::expand_dims<1>(ct::sum<1>(x)))), 8, 8,
              15, 15);
  EXPECT_MAPS(ct::insert(x, {0, 0}, ct::extract<1, 3>(x, {1, 0})), 1, 5, 9, 1,
              5, 9);
  EXPECT_MAPS(ct::roll<1>(x, 1), 4, 3, 1, 9, 1, 5);
  EXPECT_MAPS(ct::shift<1>(x, -1, 7), 1, 4, 7, 5, 9, 7);
}

TEST_P(Operations, ReductionsAndScans) {
  EXPECT_MAPS(ct::prod(x), 540);
  EXPECT_MAPS((x - ct::min<1, ct::keepdims>(x)), 2, 0, 3, 0, 4, 8);
  EXPECT_MAPS(ct::argmax<0>(x), 0, 1, 1);
  EXPECT_MAPS(ct::cumsum<1>(x), 3, 4, 8, 1, 6, 15);
  EXPECT_MAPS(ct::reduce<1>(x, [](auto a, auto b) { return a ^ b; }, 0), 6, 13);
  EXPECT_MAPS(ct::scan<1>(
                  x, [](auto a, auto b) { return a | b; }, 0),
              3, 3, 7, 1, 5, 13);
}

TEST_P(Operations, Products) {
  EXPECT_MAPS(ct::matmul(x, ct::transpose(x)), 26, 44, 44, 107);
  EXPECT_MAPS(ct::mma(ct::astype<ct::bfloat16>(x),
                      ct::ones<ct::bfloat16, 3, 1>(),
                      ct::full<float, 2, 1>(100)),
              108, 115);
}

TEST_P(Operations, LoadsAndSlices) {
  EXPECT_EQ(run({1, 2, 3, 4, 5}, 6,
                [](In in, Out out) {
                  ct::store(out, {0},
                            ct::load<4>(in.slice(0, 1, 4), ct::offset(1), -1));
                  ct::store(out, {4}, in.shape(0) * 10 + in.stride(0));
                  ct::store(out, {5}, ct::load(in, {3}));
                }),
            (Ints{3, 4, -1, -1, 51, 4}));
}

TEST_P(Operations, GathersAndScatters) {
  EXPECT_EQ(run({2, 0, 9, 1}, 4,
                [](In in, Out out) {
                  auto positions = ct::load<4>(in, {0});
                  ct::scatter(out, 3 - ct::arange<int32_t, 4>(),
                              ct::gather(in, std::tuple(positions), -1),
                              positions != 0);
                }),
            (Ints{0, -1, 0, 9}));
}

TEST_P(Operations, Atomics) {
  EXPECT_EQ(run(
                {}, 3,
                [](In, Out out) {
                  ct::atomic_add(out, 0, ct::num_blocks(0));
                  ct::atomic_max(out, 1, ct::bid(0));
                  ct::atomic_cas(out, 2, 0, 8);
                },
                5),
            (Ints{25, 4, 8}));
}
