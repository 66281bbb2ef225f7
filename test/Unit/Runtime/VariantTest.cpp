//===- VariantTest.cpp - Checking a launch and choosing its variant -------===//

#include "Fixture.h"

using namespace mlir::tile::runtime;

namespace {
class VariantTest : public RuntimeTest {
protected:
  /// Puts a variant that assumes something before the one that assumes nothing.
  void addFastVariant(std::vector<SlotCondition> conditions,
                      std::vector<std::pair<int64_t, int64_t>> disjoint = {}) {
    getVariants().insert(
        getVariants().begin(),
        {"copy_fast", std::move(conditions), std::move(disjoint), getGpu()});
  }

  /// The variant that a launch takes once `changes` are made to its slots.
  std::string choose(const std::map<size_t, int64_t> &changes) {
    std::vector<int64_t> original = slots;
    for (auto [slot, value] : changes)
      slots[slot] = value;
    TileStatus status = launch();
    slots = original;
    return status ? tileGetLastError() : cuda.launches.back().function->name;
  }
};
} // namespace

TEST_F(VariantTest, TakesTheFirstWhoseConditionsHold) {
  addFastVariant({{0, 16}, {3, 4, 4, 64}});
  ASSERT_EQ(load(), TILE_SUCCESS);
  EXPECT_EQ(choose({}), "copy_fast");
  EXPECT_EQ(choose({{0, 0x1008}}), "copy_any");
  for (int64_t stride : {4, 64})
    EXPECT_EQ(choose({{3, stride}}), "copy_fast") << stride;
  for (int64_t stride : {-8, 0, 10, 68})
    EXPECT_EQ(choose({{3, stride}}), "copy_any") << stride;
}

TEST_F(VariantTest, SeesOverlapToTheElement) {
  addFastVariant({}, {{0, 1}});
  ASSERT_EQ(load(), TILE_SUCCESS);
  // Each array is 96 bytes long.
  EXPECT_EQ(choose({{5, 0x1000 + 96}}), "copy_fast");
  EXPECT_EQ(choose({{5, 0x1000 + 92}}), "copy_any");
  EXPECT_EQ(choose({{5, 0x1000 - 96}}), "copy_fast");
  EXPECT_EQ(choose({{5, 0x1000 - 92}}), "copy_any");
  // With its rows reversed, `to` reaches 64 bytes below its base.
  EXPECT_EQ(choose({{5, 0x1000 + 160}, {8, -8}}), "copy_fast");
  EXPECT_EQ(choose({{5, 0x1000 + 156}, {8, -8}}), "copy_any");
  // An empty array overlaps nothing.
  EXPECT_EQ(choose({{5, 0x1000}, {6, 0}}), "copy_fast");
  // A span whose length wraps to zero in 64 bits.
  EXPECT_EQ(choose({{3, int64_t(1) << 61}}), "copy_any");
}

TEST_F(VariantTest, NamesTheFactThatIsFalse) {
  addFastVariant({{0, 16}, {4, 1, 1, 1}, {6, 1, 1, 100}, {8, 4}}, {{0, 1}});
  getVariants().pop_back();
  ASSERT_EQ(load(), TILE_SUCCESS);
  EXPECT_EQ(choose({{0, 0x1004}}),
            "argument 'from': expected the address to be a multiple of 16, got "
            "a remainder of 4");
  EXPECT_EQ(choose({{4, 2}}),
            "argument 'from': expected the stride of axis 1 to be 1, got 2");
  EXPECT_EQ(choose({{6, 101}}), "argument 'to': expected the extent of axis 0 "
                                "to be in [1, 100], got 101");
  EXPECT_EQ(choose({{8, 9}}), "argument 'to': expected the stride of axis 0 to "
                              "be a multiple of 4, got 9");
  EXPECT_EQ(choose({{5, 0x1000}}),
            "argument 'from' overlaps 'to' in spite of noalias");
  EXPECT_TRUE(cuda.launches.empty());
}

TEST_F(VariantTest, ChecksWhatAllVariantsAssume) {
  ASSERT_EQ(load(), TILE_SUCCESS);
  EXPECT_EQ(choose({{0, 0}, {1, 0}}), "copy_any");
  EXPECT_EQ(choose({{0, 0}}), "argument 'from': expected an address for a view "
                              "that is not empty, got null");
  EXPECT_EQ(choose({{10, -1}}), "argument 'flag': expected 0 or 1, got -1");
  slots.pop_back();
  EXPECT_EQ(choose({}), "expected 11 slots for kernel 'copy', got 10");
}

TEST_F(VariantTest, ChecksTheGrid) {
  constexpr int64_t kHuge = int64_t(1) << 32;
  ASSERT_EQ(load(), TILE_SUCCESS);
  EXPECT_EQ(launch({1, INT32_MAX, 1}), TILE_SUCCESS);
  EXPECT_EQ(launch({kHuge, kHuge, 0}), TILE_SUCCESS);
  EXPECT_TRUE(fails(launch({0, -1, 1}), TILE_ERROR_INVALID_ARGUMENT,
                    "no negative size, got (0, -1, 1)"));
  for (std::array<int64_t, 3> grid :
       {std::array<int64_t, 3>{65536, 32768, 1}, {kHuge, kHuge, 1}})
    EXPECT_TRUE(fails(launch(grid), TILE_ERROR_INVALID_ARGUMENT,
                      "at most 2147483647 blocks"));
  EXPECT_EQ(cuda.launches.size(), 1u);
}
