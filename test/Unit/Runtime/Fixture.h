//===- Fixture.h - Artifacts made by hand for the runtime -------*- C++ -*-===//

#ifndef TILE_TEST_UNIT_RUNTIME_FIXTURE_H
#define TILE_TEST_UNIT_RUNTIME_FIXTURE_H

#include "MockCuda.h"
#include "tile-c/Runtime.h"
#include "tile/Runtime/LaunchDescription.h"

#include <gtest/gtest.h>

namespace mlir::tile::runtime {

/// Starts with a fresh mock device, and a description of one kernel,
/// `copy(from: view<?x?xf32>, to: view<?x?xf32>, flag: i1)`.
class RuntimeTest : public testing::Test {
protected:
  RuntimeTest() {
    cuda = mock::Cuda();
    mock::getContexts().clear();
    description.target = "sm_90a";
    description.kernels = {
        {"copy",
         {{"from", ParameterKind::View, "f32", 4, {-1, -1}, false},
          {"to", ParameterKind::View, "f32", 4, {-1, -1}, true},
          {"flag", ParameterKind::Scalar, "i1", 1, {}, false}},
         {{"copy_any", {}, {}, GpuLaunch{128, 0, false, {}}}}}};
  }
  ~RuntimeTest() override { tileModuleUnload(module); }

  std::vector<Variant> &getVariants() {
    return description.kernels[0].variants;
  }
  GpuLaunch &getGpu() { return *getVariants()[0].gpu; }

  std::string toPtx(const std::string &json) const {
    std::string ptx = "// A comment\n\n.version 8.0\n.visible .global .align 1 "
                      ".b8 tile_launch_description[" +
                      std::to_string(json.size() + 1) + "] = {";
    for (char byte : json)
      ptx += std::to_string(byte) + ", ";
    ptx += "0};\n";
    for (const Kernel &kernel : description.kernels)
      for (const Variant &variant : kernel.variants)
        ptx += ".visible .entry " + variant.symbol + "() {}\n";
    return ptx;
  }

  TileStatus loadImage(std::string_view image) {
    tileModuleUnload(module);
    return tileModuleLoadImage(image.data(), image.size(), &module);
  }
  TileStatus load() { return loadImage(toPtx(toJson(description))); }

  TileStatus launch(std::array<int64_t, 3> grid = {1, 1, 1},
                    void *stream = nullptr) {
    const TileKernel *kernel = nullptr;
    if (TileStatus status = tileModuleGetKernel(module, "copy", &kernel))
      return status;
    return tileLaunch(kernel, grid.data(), slots.data(), slots.size(), stream);
  }

  mock::Cuda &cuda = mock::getCuda();
  LaunchDescription description;
  TileModule *module = nullptr;
  /// Two dense 3 x 8 arrays, and a true flag.
  std::vector<int64_t> slots = {0x1000, 3, 8, 8, 1, 0x2000, 3, 8, 8, 1, 1};
};

/// Whether a call ended in `expected`, with `text` in its message.
inline testing::AssertionResult fails(TileStatus status, TileStatus expected,
                                      std::string_view text) {
  std::string_view message = tileGetLastError();
  if (status == expected && message.find(text) != std::string_view::npos)
    return testing::AssertionSuccess();
  return testing::AssertionFailure()
         << "got status " << status << ": " << message;
}

} // namespace mlir::tile::runtime

#endif // TILE_TEST_UNIT_RUNTIME_FIXTURE_H
