//===- LoadTest.cpp - Loading artifacts, whole and damaged ----------------===//

#include "Fixture.h"

#include <functional>
#include <thread>

using namespace mlir::tile::runtime;

using LoadTest = RuntimeTest;

TEST_F(LoadTest, GivesBackTheDescription) {
  ASSERT_EQ(load(), TILE_SUCCESS);
  EXPECT_EQ(tileModuleGetDescription(module), toJson(description));
}

TEST_F(LoadTest, ReadsNoFurtherThanTheImage) {
  std::string ptx = toPtx(toJson(description));
  ASSERT_EQ(loadImage(std::string_view(ptx + "junk").substr(0, ptx.size())),
            TILE_SUCCESS);
  EXPECT_EQ(cuda.modules.at(0).image, ptx);
}

TEST_F(LoadTest, RefusesPtxCutAnywhere) {
  std::string ptx = toPtx(toJson(description));
  for (size_t size = 0; size < ptx.find("() {}"); ++size)
    ASSERT_EQ(loadImage({ptx.data(), size}), TILE_ERROR_INVALID_ARTIFACT)
        << size;
}

TEST_F(LoadTest, RefusesWhatTheCompilerDidNotEmit) {
  auto refuses = [&](const std::string &image, std::string_view text) {
    return fails(loadImage(image), TILE_ERROR_INVALID_ARTIFACT, text);
  };
  EXPECT_TRUE(refuses("tile.kernel @k() {}", "not an artifact"));
  EXPECT_TRUE(refuses(".version 8.0\n", "no complete 'tile_launch_descr"));
  EXPECT_TRUE(refuses("\177ELF", "got CPU code"));
  EXPECT_TRUE(refuses(toPtx("{"), "malformed launch description"));
  EXPECT_TRUE(refuses(toPtx("[1]"), "malformed launch description"));
  EXPECT_TRUE(refuses(toPtx(R"({"version": 1})"), "'target' not found"));
  EXPECT_TRUE(refuses(toPtx(R"({"version": 99})"), "format version 99"));
  for (std::string number : {"1.5", "1e30", "18446744073709551615"})
    EXPECT_TRUE(
        refuses(toPtx("{\"version\": " + number + "}"), "only integers"));
  EXPECT_TRUE(cuda.modules.empty());
}

TEST_F(LoadTest, RefusesAVariantThatReachesOutsideItsKernel) {
  std::function<void(Variant &)> faults[] = {
      [](Variant &variant) { variant.conditions = {{11}}; },
      [](Variant &variant) { variant.conditions = {{0, 0}}; },
      [](Variant &variant) { variant.disjoint = {{0, 2}}; },
      [](Variant &variant) { variant.gpu.reset(); },
      [](Variant &variant) {
        variant.gpu->tensorMaps = {{4, 0, {{11, 0}}, {{}}, {8}, 0}};
      },
      [](Variant &variant) {
        variant.gpu->tensorMaps = {{4, 0, {{}}, {}, {8}, 0}};
      }};
  Variant sound = getVariants()[0];
  for (const auto &damage : faults) {
    damage(getVariants()[0] = sound);
    EXPECT_TRUE(fails(load(), TILE_ERROR_INVALID_ARTIFACT, "does not fit"));
  }
}

TEST_F(LoadTest, FindsAKernelByName) {
  const TileKernel *only = nullptr, *named = nullptr;
  ASSERT_EQ(load(), TILE_SUCCESS);
  ASSERT_EQ(tileModuleGetKernel(module, nullptr, &only), TILE_SUCCESS);
  ASSERT_EQ(tileModuleGetKernel(module, "copy", &named), TILE_SUCCESS);
  EXPECT_EQ(only, named);

  description.kernels.insert(description.kernels.begin(), {"other", {}, {}});
  ASSERT_EQ(load(), TILE_SUCCESS);
  EXPECT_EQ(launch(), TILE_SUCCESS);
  EXPECT_TRUE(fails(tileModuleGetKernel(module, nullptr, &only),
                    TILE_ERROR_INVALID_ARGUMENT,
                    "('other', 'copy'), got none"));
  EXPECT_EQ(only, nullptr);
}

TEST_F(LoadTest, ExplainsEachStatusOfCpuCode) {
  description.target = "cpu";
  getVariants()[0].gpu.reset();
  std::string json = toJson(description);
  // Its status is the last size of the grid, less one.
  CpuFunction function = [](const int64_t *, const int64_t *grid) {
    return int32_t(grid[2] - 1);
  };
  using Symbols = std::map<std::string, void *>;
  Symbols symbols;
  auto loadSymbols = [&] {
    return tileModuleLoadSymbols(
        [](const char *name, void *known) {
          return (*static_cast<Symbols *>(known))[name];
        },
        &symbols, &module);
  };
  EXPECT_TRUE(fails(loadSymbols(), TILE_ERROR_INVALID_ARTIFACT,
                    "no symbol 'tile_launch_description'"));
  symbols["tile_launch_description"] = json.data();
  EXPECT_TRUE(fails(loadSymbols(), TILE_ERROR_INVALID_ARTIFACT,
                    "no symbol 'copy_any'"));
  symbols["copy_any"] = reinterpret_cast<void *>(function);
  ASSERT_EQ(loadSymbols(), TILE_SUCCESS);

  EXPECT_EQ(launch(), TILE_SUCCESS);
  for (auto [status, text] :
       {std::pair(TILE_ERROR_INVALID_ARGUMENT, "rejected its arguments"),
        {TILE_ERROR_UNSUPPORTED_MACHINE, "needs processor features"},
        {TILE_ERROR_OUT_OF_MEMORY, "scratch memory"}})
    EXPECT_TRUE(fails(launch({1, 1, status + 1}), status, text));
  EXPECT_TRUE(mock::getContexts().empty()) << "CPU code needs no GPU";
}

TEST_F(LoadTest, RefusesNullPointers) {
  const TileKernel *kernel = nullptr;
  int64_t grid[] = {1, 1, 1};
  ASSERT_EQ(load(), TILE_SUCCESS);
  ASSERT_EQ(tileModuleGetKernel(module, nullptr, &kernel), TILE_SUCCESS);
  TileModule *other = module;
  for (TileStatus status :
       {tileModuleLoadFile(nullptr, &other), tileModuleLoadFile("a", nullptr),
        tileModuleLoadImage(nullptr, 0, &other),
        tileModuleLoadSymbols(nullptr, nullptr, &other),
        tileModuleGetKernel(module, nullptr, nullptr),
        tileLaunch(nullptr, grid, slots.data(), slots.size(), nullptr),
        tileLaunch(kernel, nullptr, slots.data(), slots.size(), nullptr),
        tileLaunch(kernel, grid, nullptr, slots.size(), nullptr),
        tileGetGpuArchitecture(nullptr, 8)})
    EXPECT_TRUE(fails(status, TILE_ERROR_INVALID_ARGUMENT, "a null pointer"));
  EXPECT_EQ(other, nullptr);
}

TEST_F(LoadTest, EachThreadHasItsOwnError) {
  TileStatus status = tileModuleLoadFile("missing.ptx", &module);
  std::jthread([] {
    EXPECT_STREQ(tileGetLastError(), "");
    EXPECT_NE(tileModuleLoadFile(nullptr, nullptr), TILE_SUCCESS);
  }).join();
  EXPECT_TRUE(fails(status, TILE_ERROR_INVALID_ARTIFACT,
                    "cannot load 'missing.ptx': No such file"));
}
