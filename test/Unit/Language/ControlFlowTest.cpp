//===- ControlFlowTest.cpp - What loops and branches carry ----------------===//

#include "Fixture.h"

using ControlFlow = OnDevice;
using Int = ct::Scalar<int32_t>;
INSTANTIATE_TEST_SUITE_P(Each, ControlFlow, kDevices);

TEST_P(ControlFlow, ALoopCarriesWhatItAssignsTo) {
  auto fibonacci = [](In in, Out out) {
    Int a = 0, b = 1;
    Int copy = a;
    for (auto step : ct::range(ct::load(in, {0}))) {
      std::swap(a, b);
      b += a;
    }
    ct::store(out, {0}, a);
    ct::store(out, {1}, copy);
  };
  EXPECT_EQ(run({10}, 2, fibonacci), (Ints{55, 0}));
  EXPECT_EQ(run({0}, 2, fibonacci), (Ints{0, 0}));
}

TEST_P(ControlFlow, ABodyThatIsBuiltTwiceRunsOnce) {
  EXPECT_EQ(run({}, 2,
                [](In, Out out) {
                  Int last = -1;
                  for (auto i : ct::range(9, 0, -2)) {
                    ct::atomic_add(out, 0, i);
                    last = i;
                  }
                  ct::store(out, {1}, last);
                }),
            (Ints{25, 1}));
}

TEST_P(ControlFlow, NestedBodiesAssignToOuterVariables) {
  EXPECT_EQ(run({}, 2,
                [](In, Out out) {
                  std::vector<Int> totals(2, 0);
                  for (auto i : ct::range(5)) {
                    Int row = 0;
                    for (auto j : ct::range(i))
                      ct::if_(
                          ct::mod(j, 2) == 0, [&] { row += 1; },
                          [&] { totals[1] += j; });
                    totals[0] += row;
                  }
                  for (int k = 0; k < 2; ++k)
                    ct::store(out, {k}, totals[k]);
                }),
            (Ints{6, 6}));
}

TEST_P(ControlFlow, While) {
  EXPECT_EQ(run(
                {27, 1, 6}, 3,
                [](In in, Out out) {
                  Int n = ct::load(in, {ct::bid(0)}), steps = 0;
                  ct::while_([&] { return n != 1; },
                             [&] {
                               ct::if_((n & 1) == 1, [&] { n = 3 * n + 1; },
                                       [&] { n >>= 1; });
                               steps += 1;
                             });
                  ct::store(out, {ct::bid(0)}, steps);
                },
                3),
            (Ints{111, 0, 8}));
}

TEST_P(ControlFlow, TheElseSeesNothingOfTheThen) {
  EXPECT_EQ(run(
                {}, 2,
                [](In, Out out) {
                  Int x = 1;
                  auto isFirst = ct::bid(0) == 0;
                  ct::if_(
                      isFirst,
                      [&] {
                        x = 10;
                        isFirst = false;
                      },
                      [&] { x += 1; });
                  ct::store(out, {ct::bid(0)}, x);
                },
                2),
            (Ints{10, 2}));
}

static std::string getBuildError(std::function<void(Out)> body) {
  return getError([&] { ct::Kernel("test", body).to_mlir(); });
}

TEST(ControlFlowErrors, Break) {
  EXPECT_HAS(getBuildError([](Out out) {
               for (auto i : ct::range(4))
                 break;
               ct::store(out, {0}, 1);
             }),
             "cannot leave a loop");
}

TEST(ControlFlowErrors, AValueEscapes) {
  EXPECT_HAS(getBuildError([](Out out) {
               std::vector<Int> kept;
               for (auto i : ct::range(4))
                 kept.push_back(i);
               ct::store(out, {0}, kept[0]);
             }),
             "a branch or loop that has ended");
}

TEST(ControlFlowErrors, AVariableIsReplaced) {
  EXPECT_HAS(getBuildError([](Out out) {
               std::optional<Int> total = Int(0);
               for (auto i : ct::range(4))
                 ct::store(out, {i}, total.emplace(*total + 1));
             }),
             "was destroyed in it");
}

TEST(ControlFlowErrors, ThePassesDiffer) {
  EXPECT_HAS(getBuildError([](Out) {
               Int values[] = {0, 0};
               int next = 0;
               for (auto i : ct::range(4))
                 values[next++] = i;
             }),
             "the same variables each time");
}

TEST(ControlFlowErrors, AConditionAssigns) {
  EXPECT_HAS(getBuildError([](Out) {
               Int n = 3;
               ct::while_([&] { return (n -= 1) > 0; }, [] {});
             }),
             "assign to no variable");
}

TEST(ControlFlowErrors, ACombinerAssigns) {
  EXPECT_HAS(getBuildError([](Out) {
               Int total = 0;
               ct::reduce<0>(
                   ct::arange<int, 8>(),
                   [&](const Int &x, const Int &y) { return total = x + y; },
                   0);
             }),
             "the function that combines to assign to no variable");
}
