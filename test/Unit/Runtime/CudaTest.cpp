//===- CudaTest.cpp - What the runtime asks of NVIDIA's driver ------------===//

#include "Fixture.h"

#include <thread>

using namespace mlir::tile::runtime;

using CudaTest = RuntimeTest;
using Sizes = std::array<unsigned, 3>;
using Numbers = std::vector<uint64_t>;

TEST_F(CudaTest, PassesSlotsThenTheGrid) {
  getGpu().sharedBytes = 200'000;
  cuda.parameterBytes = {8, 8, 8, 8, 8, 8, 8, 8, 8, 8, 1, 4, 4, 4};
  slots[3] = -8;
  int stream = 0;
  ASSERT_EQ(load(), TILE_SUCCESS);
  ASSERT_EQ(launch({5, 7, 70'000}, &stream), TILE_SUCCESS);

  ASSERT_EQ(cuda.launches.size(), 1u);
  const mock::Launch &seen = cuda.launches[0];
  EXPECT_EQ(seen.function->name, "copy_any");
  EXPECT_EQ(seen.grid, (Sizes{5 * 7 * 70'000, 1, 1}));
  EXPECT_EQ(seen.block, (Sizes{128, 1, 1}));
  EXPECT_EQ(seen.sharedBytes, 200'000u);
  EXPECT_EQ(seen.stream, &stream);
  EXPECT_EQ(seen.arguments, (Numbers{0x1000, 3, 8, uint64_t(-8), 1, 0x2000, 3,
                                     8, 8, 1, 1, 5, 7, 70'000}));
  EXPECT_TRUE(cuda.synchronized.empty());
  ASSERT_EQ(tileSynchronize(&stream), TILE_SUCCESS);
  EXPECT_EQ(cuda.synchronized, std::vector<void *>{&stream});
}

TEST_F(CudaTest, PersistentKernelGetsNoMoreBlocksThanAreResident) {
  getGpu().persistent = true;
  getGpu().sharedBytes = 100'000;
  ASSERT_EQ(load(), TILE_SUCCESS);
  ASSERT_EQ(launch({100, 100, 1}), TILE_SUCCESS);
  ASSERT_EQ(launch({3, 2, 1}), TILE_SUCCESS);
  EXPECT_EQ(cuda.launches.at(0).grid, (Sizes{2 * 132, 1, 1}));
  EXPECT_EQ(cuda.launches.at(1).grid, (Sizes{6, 1, 1}));
  EXPECT_FALSE(cuda.launches.at(1).startsEarly);
}

TEST_F(CudaTest, PairsBlocksOnlyIfEachHasAPartner) {
  getGpu().persistent = getGpu().paired = getGpu().startsEarly = true;
  ASSERT_EQ(load(), TILE_SUCCESS);
  ASSERT_EQ(launch({100, 101, 1}), TILE_SUCCESS);
  ASSERT_EQ(launch({101, 100, 1}), TILE_SUCCESS);
  EXPECT_EQ(cuda.launches.at(0).grid, (Sizes{2 * 65, 1, 1}));
  EXPECT_EQ(cuda.launches.at(0).clusterSize, 2u);
  EXPECT_EQ(cuda.launches.at(1).grid, (Sizes{2 * 132, 1, 1}));
  EXPECT_EQ(cuda.launches.at(1).clusterSize, 1u);
  EXPECT_TRUE(cuda.launches.at(1).startsEarly);
}

TEST_F(CudaTest, OneWaveIsNotPaired) {
  getGpu().persistent = getGpu().paired = true;
  ASSERT_EQ(load(), TILE_SUCCESS);
  ASSERT_EQ(launch({2, 132, 1}), TILE_SUCCESS);
  EXPECT_EQ(cuda.launches.at(0).clusterSize, 1u);
}

TEST_F(CudaTest, OneWaveIsPairedOnRequest) {
  getGpu().persistent = getGpu().paired = getGpu().wantsPairs = true;
  ASSERT_EQ(load(), TILE_SUCCESS);
  ASSERT_EQ(launch({2, 3, 1}), TILE_SUCCESS);
  EXPECT_EQ(cuda.launches.at(0).clusterSize, 2u);
}

TEST_F(CudaTest, EmptyGridLaunchesNothing) {
  ASSERT_EQ(load(), TILE_SUCCESS);
  EXPECT_EQ(launch({4, 0, 1}), TILE_SUCCESS);
  EXPECT_TRUE(cuda.launches.empty());
}

TEST_F(CudaTest, BuildsTensorMapsFromEachLaunchsArguments) {
  auto slot = [](int64_t number) { return SlotValue{number, 0}; };
  SlotValue one = {-1, 1};
  getGpu().tensorMaps = {
      {4, 0, {slot(2), slot(1)}, {one, slot(3)}, {32, 64}, 128},
      {2, 5, {{-1, 24}}, {one}, {16}, 0}};
  cuda.parameterBytes = {8, 8, 8, 8, 8, 8, 8, 8, 8, 8, 1, 4, 4, 4, 128, 128};
  ASSERT_EQ(load(), TILE_SUCCESS);
  ASSERT_EQ(launch(), TILE_SUCCESS);
  slots[0] = 0x5000;
  slots[3] = 40;
  ASSERT_EQ(launch(), TILE_SUCCESS);

  const Numbers &arguments = cuda.launches.at(1).arguments;
  const mock::TensorMap &matrix = cuda.tensorMaps.at(arguments[14]);
  EXPECT_EQ(matrix.type, 2);
  EXPECT_EQ(matrix.base, 0x5000u);
  EXPECT_EQ(matrix.extents, (Numbers{8, 3}));
  EXPECT_EQ(matrix.strideBytes, Numbers{160});
  EXPECT_EQ(matrix.box, (std::vector<uint32_t>{32, 64}));
  EXPECT_EQ(matrix.steps, (std::vector<uint32_t>{1, 1}));
  EXPECT_EQ(matrix.swizzle, 3);
  EXPECT_EQ(matrix.interleave, 0);
  EXPECT_EQ(matrix.fill, 0);
  const mock::TensorMap &row = cuda.tensorMaps.at(arguments[15]);
  EXPECT_EQ(row.type, 1);
  EXPECT_EQ(row.base, 0x2000u);
  EXPECT_EQ(row.extents, Numbers{24});
  EXPECT_EQ(row.swizzle, 0);

  slots[0] = 0x5004;
  EXPECT_TRUE(fails(launch(), TILE_ERROR_DEVICE, "tensor map (base % 16 = 4"));
  EXPECT_EQ(cuda.launches.size(), 2u);
}

TEST_F(CudaTest, EntersThePrimaryContextOnlyIfNoneIsCurrent) {
  ASSERT_EQ(load(), TILE_SUCCESS);
  EXPECT_EQ(mock::getContexts(), std::vector{&cuda.primary});

  mock::Context own = mock::makeContext();
  mock::getContexts() = {&own};
  ASSERT_EQ(launch(), TILE_SUCCESS);
  ASSERT_EQ(launch(), TILE_SUCCESS);
  ASSERT_EQ(cuda.modules.size(), 2u);
  EXPECT_EQ(cuda.launches.at(0).function->module->contextId, own.id);

  tileModuleUnload(std::exchange(module, nullptr));
  EXPECT_FALSE(cuda.modules[0].isLoaded);
  EXPECT_FALSE(cuda.modules[1].isLoaded);
  EXPECT_EQ(mock::getContexts(), std::vector{&own});
}

TEST_F(CudaTest, LoadsAgainAfterTheContextIsReset) {
  ASSERT_EQ(load(), TILE_SUCCESS);
  cuda.primary = mock::makeContext();
  ASSERT_EQ(launch(), TILE_SUCCESS);
  tileModuleUnload(std::exchange(module, nullptr));
  EXPECT_TRUE(cuda.modules.at(0).isLoaded) << "its handle had died";
  EXPECT_FALSE(cuda.modules.at(1).isLoaded);
}

TEST_F(CudaTest, LaunchesFromManyThreads) {
  constexpr unsigned kThreads = 4, kLaunches = 200;
  cuda.parameterBytes = {8, 8, 8, 8, 8, 8, 8, 8, 8, 8, 1, 4};
  ASSERT_EQ(load(), TILE_SUCCESS);
  std::vector<std::jthread> threads;
  for (unsigned number = 1; number <= kThreads; ++number)
    threads.emplace_back([this, number] {
      for (unsigned i = 0; i < kLaunches; ++i)
        EXPECT_EQ(launch({number, 1, 1}), TILE_SUCCESS);
    });
  threads.clear();
  EXPECT_EQ(cuda.modules.size(), 1u);
  EXPECT_EQ(cuda.launches.size(), kThreads * kLaunches);
  for (const mock::Launch &seen : cuda.launches)
    EXPECT_EQ(seen.arguments.back(), seen.grid[0]);
}

TEST_F(CudaTest, NamesTheArchitecture) {
  char name[7];
  for (auto [capability, expected] :
       {std::pair(75, "sm_75"), {89, "sm_89"}, {90, "sm_90a"}}) {
    cuda.capability = capability;
    ASSERT_EQ(tileGetGpuArchitecture(name, sizeof(name)), TILE_SUCCESS);
    EXPECT_STREQ(name, expected);
  }
  EXPECT_TRUE(fails(tileGetGpuArchitecture(name, 6),
                    TILE_ERROR_INVALID_ARGUMENT, "room for 7 characters"));
}

TEST_F(CudaTest, ExplainsCodeThatTheDriverRefuses) {
  cuda.failures["cuModuleLoadDataEx"] = 218;
  EXPECT_TRUE(fails(load(), TILE_ERROR_INVALID_ARTIFACT,
                    "mock failure (MOCK_218)\nthe assembler's log"));
  cuda.failures["cuModuleLoadDataEx"] = 209;
  cuda.capability = 80;
  EXPECT_TRUE(fails(load(), TILE_ERROR_UNSUPPORTED_MACHINE,
                    "code for sm_90a on an sm_80 device"));
  EXPECT_EQ(module, nullptr);
}

TEST_F(CudaTest, RefusesAKernelTooLargeForTheDevice) {
  getGpu().sharedBytes = 240'000;
  EXPECT_TRUE(fails(load(), TILE_ERROR_UNSUPPORTED_MACHINE,
                    "needs 240000 bytes of shared memory"));
  getGpu() = {1024, 0, /*persistent=*/true, {}};
  cuda.blocksPerMultiprocessor = 0;
  EXPECT_TRUE(fails(load(), TILE_ERROR_UNSUPPORTED_MACHINE, "does not fit"));
  for (const mock::Module &loaded : cuda.modules)
    EXPECT_FALSE(loaded.isLoaded);
}

TEST_F(CudaTest, ReportsAFailureOfAnyCallAndRecovers) {
  getGpu() = {128, 1024, true, {{4, 0, {{2, 0}}, {{-1, 1}}, {8}, 0}}};
  auto runAll = [&] {
    mock::getContexts().clear();
    TileStatus status = load();
    status = status ? status : launch();
    return status ? status : tileSynchronize(nullptr);
  };
  for (const char *function :
       {"cuCtxGetCurrent", "cuDeviceGet", "cuDevicePrimaryCtxRetain",
        "cuCtxSetCurrent", "cuCtxGetId", "cuModuleLoadDataEx",
        "cuModuleGetFunction", "cuFuncSetAttribute", "cuCtxGetDevice",
        "cuDeviceGetAttribute", "cuOccupancyMaxActiveBlocksPerMultiprocessor",
        "cuTensorMapEncodeTiled", "cuLaunchKernelEx", "cuStreamSynchronize"}) {
    SCOPED_TRACE(function);
    cuda.failures = {{function, 700}};
    EXPECT_TRUE(fails(runAll(), TILE_ERROR_DEVICE, "(MOCK_700)"));
    cuda.failures = {{function, 2}, {"cuGetErrorName", 1}};
    EXPECT_TRUE(fails(runAll(), TILE_ERROR_OUT_OF_MEMORY, "CUDA error 2"));
    cuda.failures.clear();
    EXPECT_EQ(runAll(), TILE_SUCCESS);
  }
}
