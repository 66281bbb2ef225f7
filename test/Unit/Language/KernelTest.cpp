//===- KernelTest.cpp - Launching C++ kernels -----------------------------===//

#include "Fixture.h"

#include <thread>

using Launches = OnDevice;
INSTANTIATE_TEST_SUITE_P(Each, Launches, kDevices);

static void copyAndAdd(In in, const Out &out) {
  ct::store(out, {0}, ct::load<4>(in, {0}));
  ct::store(out, {0}, ct::load<4>(in, {0}) + 1);
}

TEST_P(Launches, OneKernelTakesAnyStridesAndOverlap) {
  ct::Kernel kernel("copy", copyAndAdd, {.num_worker_warps = 2});
  ct::Buffer in(device, Ints{10, 20, 30, 40}), out(device, Ints(4));
  kernel.launch(device, {1}, in.view(4), out.view(4));
  EXPECT_EQ(out.to_vector(), (Ints{11, 21, 31, 41}));
  kernel.launch(device, {1}, {in.data() + 3, {4}, {-1}}, out.view(4));
  EXPECT_EQ(out.to_vector(), (Ints{41, 31, 21, 11}));
  kernel.launch(device, {1}, {in.data() + 1, {4}, {0}}, out.view(3));
  EXPECT_EQ(out.to_vector(), (Ints{21, 21, 21, 11}));
  kernel.launch(device, {1}, in.view(3), {in.data() + 1, {3}, {1}});
  EXPECT_EQ(in.to_vector(), (Ints{10, 11, 11, 21}));
}

TEST_P(Launches, Scalars) {
  ct::Kernel kernel("scalars", [](ct::Array<double, 1, int64_t> out,
                                  ct::Scalar<uint8_t> a, ct::Scalar<int16_t> b,
                                  ct::Scalar<uint32_t> c, ct::Scalar<bool> d,
                                  ct::Scalar<ct::float16> e,
                                  ct::Scalar<double> f) {
    int next = 0;
    [&](auto... values) {
      (ct::store(out, {next++}, ct::astype<double>(values)), ...);
    }(a, b, c, d, e, f);
  });
  ct::Buffer<double> out(device, 6);
  kernel.launch(device, {}, out.view(6), 200, -3, 4'000'000'000, true, {0xbe00},
                0.1);
  EXPECT_EQ(out.to_vector(), (std::vector<double>{200, -3, 4e9, 1, -1.5, 0.1}));
}

TEST_P(Launches, BadArguments) {
  ct::Kernel kernel("copy", copyAndAdd, {.parameters = {"source", "target"}});
  ct::Buffer<int32_t> data(device, 4);
  auto getLaunchError = [&](ct::Grid grid, int64_t extent, int64_t stride) {
    return getError([&] {
      kernel.launch(device, grid, {data.data(), {extent}, {stride}},
                    data.view(4));
    });
  };
  EXPECT_HAS(getLaunchError({1}, int64_t(1) << 31, 0),
             "argument 'source': expected the extent of axis 0 to be in [0, "
             "2147483647]");
  EXPECT_HAS(getLaunchError({1}, 1, int64_t(1) << 31), "expected the stride");
  EXPECT_HAS(getLaunchError({1}, -1, 1), "expected the extent");
  EXPECT_HAS(getLaunchError({-1}, 4, 1), "no negative size");
  EXPECT_HAS(getError([&] { data.view(2, 3); }), "at most 4 elements");
}

TEST(Kernels, ThreadsShareOneAndBuildTheirOwn) {
  ct::Kernel shared("copy", copyAndAdd);
  std::vector<Ints> results(8, Ints(4));
  {
    std::vector<std::jthread> threads;
    for (int number = 0; number < 8; ++number)
      threads.emplace_back([&, number] {
        Ints made(4);
        ct::Kernel own("fill", [=](Out out) {
          ct::store(out, {0}, ct::full<int32_t, 4>(number));
        });
        own.launch(ct::Device::cpu(), {}, ct::view(made.data(), 4));
        shared.launch(ct::Device::cpu(), {}, ct::view(made.data(), 4),
                      ct::view(results[number].data(), 4));
      });
  }
  for (int number = 0; number < 8; ++number)
    EXPECT_EQ(results[number], Ints(4, number + 1));
}

static std::string onLine(int line) {
  return "KernelTest.cpp:" + std::to_string(line) + ":";
}

TEST(Kernels, ErrorsNameTheirLine) {
  ct::Device cpu = ct::Device::cpu();
  EXPECT_HAS(getError([] { ct::bid(0); }), onLine(__LINE__));

  int line = __LINE__ + 3;
  ct::Kernel overflows("overflows", [] {
    auto bytes = ct::zeros<int8_t, 4>();
    bytes = bytes * 1000;
  });
  EXPECT_HAS(getError([&] { overflows.launch(cpu, {}); }), onLine(line));

  line = __LINE__ + 2;
  ct::Kernel asserts("asserts", [] {
    ct::assert_(ct::bid(0) < 1, "only one block, as the error says at length");
  });
  std::string error = getError([&] { asserts.launch(cpu, {2}); });
  EXPECT_HAS(error, onLine(line));
  EXPECT_HAS(error, "only one block");
}

TEST(Kernels, BadOptions) {
  EXPECT_HAS(getError([] { ct::Kernel("copy", copyAndAdd, {{"one"}}); }),
             "each of its 2 parameters");
  EXPECT_HAS(getError([] { ct::Device::named("gpu"); }), "got 'gpu'");
  ct::Kernel kernel("copy", copyAndAdd);
  EXPECT_HAS(getError([&] { ct::export_kernels("a.so", {kernel}); }),
             ".o or .mlir");
  EXPECT_HAS(getError([&] { ct::export_kernels("a.o", {kernel, kernel}); }),
             "one kernel named 'copy'");
}
