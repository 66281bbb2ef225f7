//===- CooperationTest.cpp - Spawns, barriers and locks -------------------===//

#include "Fixture.h"

using Cooperation = OnDevice;
using Int = ct::Scalar<int32_t>;
INSTANTIATE_TEST_SUITE_P(Each, Cooperation, kDevices);

TEST_P(Cooperation, AKernelRecursesAndJoins) {
  ct::Kernel add("add", [](Out results, Int place) {
    ct::store(results, {place},
              ct::load(results, {2 * place}) +
                  ct::load(results, {2 * place + 1}));
  });
  ct::Kernel<void(Out, Int, Int)> fibonacci(
      "fibonacci", [&](Out results, Int place, Int n) {
        ct::if_(
            n < 2, [&] { ct::store(results, {place}, n); },
            [&] {
              fibonacci.spawn({1}, results, 2 * place, n - 1);
              fibonacci.spawn({1}, results, 2 * place + 1, n - 2);
              add.spawn_after({1}, results, place);
            });
      });
  Ints results = run({10}, 1024, [&](In in, Out out) {
    fibonacci.spawn({1}, out, 1, ct::load(in, {0}));
  });
  EXPECT_EQ(results[1], 55);
}

TEST_P(Cooperation, AGridIsChosenAtRunTime) {
  ct::Kernel mark("mark", [](In in, Out out) {
    ct::atomic_add(out, ct::bid(0), ct::load(in, {ct::bid(1)}));
  });
  EXPECT_EQ(
      run({3, 10}, 4,
          [&](In in, Out out) { mark.spawn({ct::load(in, {0}), 2}, in, out); }),
      (Ints{13, 13, 13, 0}));
}

TEST_P(Cooperation, ALimitIsReportedAndTheNextLaunchWorks) {
  ct::Kernel<void(Out, Int)> chain(
      "chain",
      [&](Out count, Int left) {
        ct::atomic_add(count, 0, 1);
        ct::if_(left > 0, [&] { chain.spawn({1}, count, left - 1); });
      },
      {.max_depth = 5});
  ct::Buffer failed(device, Ints(1)), count(device, Ints(1));
  std::string error =
      getError([&] { chain.launch(device, {}, failed.view(1), 6); });
  EXPECT_HAS(error, "CooperationTest.cpp");
  EXPECT_HAS(error, "more than 5 deep; raise max_depth");
  chain.launch(device, {}, count.view(1), 5);
  EXPECT_EQ(count.to_vector(), Ints{6});
}

TEST_P(Cooperation, BlocksMeetAtBarriers) {
  auto rotate = [](int size, const std::function<void()> &wait) {
    return [=](In, Out out) {
      Int own = ct::bid(0);
      for (auto step : ct::range(3)) {
        ct::store(out, {ct::bid(0)}, own);
        wait();
        own = ct::load(out, {ct::bid(0) - ct::mod(ct::bid(0), size) +
                             ct::mod(ct::bid(0) + 1, size)});
        wait();
      }
    };
  };
  EXPECT_EQ(run({}, 6, rotate(6, [] { ct::grid_barrier(); }), 6),
            (Ints{2, 3, 4, 5, 0, 1}));
  EXPECT_EQ(run({}, 6, rotate(3, [] { ct::cluster_barrier(3); }), 6),
            (Ints{2, 0, 1, 5, 3, 4}));
}

TEST_P(Cooperation, ALockCarriesWhatItsBodyAssignsTo) {
  auto take = [](In, Out out) {
    Int ticket = -1;
    ct::critical(out, 0, [&] {
      ticket = ct::load(out, {1});
      ct::store(out, {1}, ticket + 1);
    });
    ct::atomic_add(out, 2, ticket);
  };
  EXPECT_EQ(run({}, 3, take, 50), (Ints{0, 50, 50 * 49 / 2}));
}

TEST_P(Cooperation, ABarrierUnderALockIsRefused) {
  EXPECT_HAS(getError([&] {
               run({}, 1, [](In, Out out) {
                 ct::critical(out, 0, [] { ct::grid_barrier(); });
               });
             }),
             "could deadlock inside a critical section");
}

static ct::Kernel<void()> makeEndless() {
  return {"endless", [] { makeEndless().spawn({1}); }};
}

TEST(Spawning, KernelsWithNoEndAreRefused) {
  EXPECT_HAS(getError([] { makeEndless().to_mlir(); }),
             "more than 256 different kernels");
}
