//===- BundleTest.cpp - Which code a GPU gets from a bundle ---------------===//

#include "tile/Runtime/Bundle.h"
#include "tile/Runtime/CudaDevice.h"
#include "tile/Simulator/Simulator.h"

#include <gtest/gtest.h>

using namespace mlir::tile;
using namespace mlir::tile::runtime;

extern const Bundle allGpus asm("tile_bundle_all_gpus");
extern const Bundle newGpus asm("tile_bundle_new_gpus");

/// Adds vectors on `driver`, and returns the target that did it, or the error.
static std::string addOn(GpuDriver &driver, const Bundle &bundle) {
  std::unique_ptr<Module> module;
  std::string target;
  Outcome loaded = loadBundle(
      bundle,
      [&](GpuDriver *&current) {
        current = &driver;
        return Outcome();
      },
      module, target);
  if (loaded.failed())
    return loaded.message;
  std::array<float, 3> numbers = {1, 2, 3};
  uint64_t address = 0;
  EXPECT_FALSE(driver.allocate(sizeof(numbers), address).failed());
  EXPECT_FALSE(
      driver.copyToDevice(address, &numbers, sizeof(numbers)).failed());
  auto x = int64_t(address);
  EXPECT_EQ(module->launch(0, {1, 1, 1}, {{x, 3, 1, x, 3, 1, x, 3, 1}}).message,
            "");
  EXPECT_FALSE(driver.copyToHost(&numbers, address, sizeof(numbers)).failed());
  driver.release(address);
  EXPECT_EQ(numbers, (std::array<float, 3>{2, 4, 6}));
  return target;
}

static std::string addOn(const char *architecture, const Bundle &bundle) {
  std::unique_ptr<GpuDriver> driver;
  Outcome made = simulator::createSimulator({architecture}, driver);
  return made.failed() ? made.message : addOn(*driver, bundle);
}

TEST(Bundles, TheNewestCodeThatRunsIsChosen) {
  EXPECT_EQ(addOn("sm_90a", allGpus), "sm_90a");
  EXPECT_EQ(addOn("sm_89", allGpus), "sm_80");
  EXPECT_EQ(addOn("sm_75", allGpus), "sm_75");
  EXPECT_EQ(addOn("sm_80", newGpus),
            "expected code for this sm_80 GPU, got a bundle for sm_90a, sm_89");
}

TEST(Bundles, HoppersCodeRunsOnNoLaterGpu) {
  EXPECT_FALSE(runsOn("sm_90a", "sm_100"));
  EXPECT_TRUE(runsOn("sm_89", "sm_100"));
}

TEST(Bundles, OnARealGpu) {
  GpuDriver *driver = nullptr;
  if (Outcome got = getCudaDriver(driver); got.failed())
    GTEST_SKIP() << got.message;
  EXPECT_TRUE(addOn(*driver, allGpus).starts_with("sm_"));
}

TEST(Bundles, ACpuIsToldWhatThereIs) {
  std::unique_ptr<Module> module;
  std::string target;
  Outcome loaded = loadBundle(newGpus, nullptr, module, target);
  EXPECT_EQ(loaded.status, TILE_ERROR_UNSUPPORTED_MACHINE);
  EXPECT_EQ(loaded.message,
            "expected code for this CPU, got a bundle for sm_90a, sm_89");
}

TEST(Bundles, AnotherVersionIsRefused) {
  Bundle later = allGpus;
  ++later.version;
  EXPECT_EQ(
      addOn("sm_80", later),
      "the bundle has format version 2, but this runtime reads version 1");
  EXPECT_EQ(addOn("sm_80", Bundle{}), "not a bundle of tile kernels");
}
