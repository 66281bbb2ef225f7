//===- Fixture.h - Runs a test of the C++ language on each device ---------===//

#ifndef TILE_TEST_UNIT_LANGUAGE_FIXTURE_H
#define TILE_TEST_UNIT_LANGUAGE_FIXTURE_H

#include <gtest/gtest.h>
#include <tilec.h>

namespace ct = tilec;

using Ints = std::vector<int32_t>;
using In = ct::Array<const int32_t, 1>;
using Out = ct::Array<int32_t, 1>;

class OnDevice : public testing::TestWithParam<const char *> {
protected:
  void SetUp() override {
    try {
      device = ct::Device::named(GetParam());
    } catch (const ct::Error &error) {
      if (std::string_view(GetParam()) != "cuda")
        throw;
      GTEST_SKIP() << error.what();
    }
  }

  /// What `blocks` blocks of `body` leave in `count` zeros.
  Ints run(const Ints &input, size_t count, std::function<void(In, Out)> body,
           int64_t blocks = 1) {
    ct::Buffer in(device, input), out(device, Ints(count));
    ct::Kernel("test", body)
        .launch(device, {blocks}, in.view(input.size()), out.view(count));
    return out.to_vector();
  }

  /// The elements of the tile that `function` makes of 3, 1, 4, 1, 5, 9.
  template <typename Function>
  Ints map(Function function) {
    constexpr int64_t kSize =
        std::invoke_result_t<Function, ct::Tile<int32_t, 2, 3>>::shape.size();
    return run({3, 1, 4, 1, 5, 9}, kSize, [&](In in, Out out) {
      auto result = function(ct::reshape<2, 3>(ct::load<6>(in, {0})));
      ct::store(out, {0}, ct::reshape<kSize>(ct::astype<int32_t>(result)));
    });
  }

  ct::Device device;
};

inline const auto kDevices = testing::Values("cpu", "sim:sm_90a", "cuda");

template <typename Action>
std::string getError(Action action) {
  try {
    action();
  } catch (const ct::Error &error) {
    return error.what();
  }
  return "no error";
}

#define EXPECT_HAS(text, part)                                                 \
  EXPECT_PRED_FORMAT2(testing::IsSubstring, part, text)

#endif // TILE_TEST_UNIT_LANGUAGE_FIXTURE_H
