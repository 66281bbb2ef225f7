//===- LayoutTest.cpp - The layout algebra against brute force ------------===//

#include "tile/Dialect/TileGPU/Layout/Layout.h"
#include "tile/Dialect/TileGPU/Layout/BufferLayout.h"
#include "tile/Dialect/TileGPU/Layout/Choices.h"
#include "tile/Dialect/TileGPU/Layout/Exchange.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "llvm/ADT/Sequence.h"

#include <gtest/gtest.h>

#include <random>
#include <set>

using namespace mlir;
using namespace mlir::tile::tilegpu;

namespace {
using Elements = std::vector<int64_t>;

struct Case {
  Layout layout;
  Coordinate shape;

  int64_t rank() const { return std::ssize(shape); }
  auto threads() const { return llvm::seq(layout.getNumWarps() * kWarpSize); }
  Coordinate locate(int64_t element) const {
    return Coordinate(delinearize(element, computeSuffixProduct(shape)));
  }
  int64_t number(ArrayRef<int64_t> position) const {
    return linearize(position, computeSuffixProduct(shape));
  }

  /// By the definition: the elements whose coordinates have the thread's
  /// digits.
  Elements heldBy(int64_t thread) const {
    SmallVector<Digit> digits = layout.getDigits();
    Elements held;
    for (int64_t element : llvm::seq(computeProduct(shape))) {
      Coordinate position = locate(element);
      int64_t rest = thread;
      if (llvm::all_of(digits, [&](Digit digit) {
            int64_t value = std::exchange(rest, rest / digit.size) % digit.size;
            return digit.isCopy() ||
                   position[digit.axis] / digit.stride % digit.size == value;
          }))
        held.push_back(element);
    }
    return held;
  }

  /// The element in each of the thread's registers; -1 for padding.
  Elements inRegisters(int64_t thread) const {
    Registers registers(layout, shape);
    Coordinate origin = layout.getThreadOffset(thread, rank());
    Elements elements;
    for (int64_t index : llvm::seq(registers.size())) {
      Coordinate position = registers.getOffset(index);
      bool inside = true;
      for (auto [along, first, extent] :
           llvm::zip_equal(position, origin, shape))
        inside &= (along += first) < extent;
      elements.push_back(inside ? number(position) : -1);
    }
    return elements;
  }
};

class LayoutTest : public testing::TestWithParam<int> {
protected:
  int64_t pick(ArrayRef<int64_t> choices) {
    return choices[random() % choices.size()];
  }
  int64_t below(int64_t end) { return static_cast<int64_t>(random() % end); }

  Coordinate randomShape() {
    Coordinate shape;
    for (int64_t rank = 1 + below(3), room = 400; rank > 0; --rank) {
      shape.push_back(
          std::min(room, pick({1, 2, 3, 4, 6, 7, 8, 12, 16, 33, 64})));
      room /= shape.back();
    }
    return shape;
  }

  Layout randomLayout(int64_t rank, ArrayRef<int64_t> warpFactors) {
    SmallVector<Digit> digits(5, Digit::copies(2));
    for (int64_t factor : warpFactors)
      digits.push_back(Digit::copies(factor));
    auto order = llvm::to_vector(llvm::make_pointer_range(digits));
    std::shuffle(order.begin(), order.end(), random);
    Coordinate periods(rank, 1);
    for (Digit *digit : order) {
      if (below(3) == 0)
        continue;
      digit->axis = below(rank);
      digit->stride = periods[digit->axis] * pick({1, 1, 1, 2, 3, 4});
      periods[digit->axis] = digit->stride * digit->size;
    }
    return {ArrayRef(digits).take_front(5), ArrayRef(digits).drop_front(5)};
  }

  /// Runs `check` on many tiles, whose layouts are random or our own choices.
  void forEachCase(function_ref<void(const Case &)> check) {
    for (int round = 0; round < 25 && !HasFailure(); ++round) {
      Coordinate shape = randomShape();
      int64_t warps = pick({1, 2, 3}), rank = std::ssize(shape);
      Layout layout = round % 2 ? randomLayout(rank, warps)
                                : chooseCoalescedLayout(shape, below(rank),
                                                        pick({1, 4, 8}), warps);
      ASSERT_EQ(layout.findFault(), std::nullopt);
      ASSERT_EQ(layout.getNumWarps(), warps);
      check({layout, shape});
    }
  }

  std::mt19937 random{static_cast<unsigned>(GetParam())};
};

INSTANTIATE_TEST_SUITE_P(Seeds, LayoutTest, testing::Range(0, 4));

TEST_P(LayoutTest, RegistersHoldWhatTheDigitsSay) {
  forEachCase([](const Case &tile) {
    EXPECT_EQ(tile.layout.countRegisters(tile.shape),
              std::ssize(tile.heldBy(0)));
    std::set<int64_t> covered;
    for (int64_t thread : tile.threads()) {
      Elements held = tile.inRegisters(thread);
      std::erase(held, -1);
      ASSERT_EQ(held, tile.heldBy(thread));
      covered.insert(held.begin(), held.end());
    }
    EXPECT_EQ(std::ssize(covered), computeProduct(tile.shape));
  });
}

TEST_P(LayoutTest, VectorsAreAlignedAndWhollyInsideOrOutside) {
  forEachCase([&](const Case &tile) {
    int64_t axis = below(tile.rank());
    int64_t width = tile.layout.getVectorWidth(axis, tile.shape[axis], 8);
    int64_t step = computeSuffixProduct(tile.shape)[axis];
    Registers registers(tile.layout, tile.shape);
    for (int64_t thread : tile.threads()) {
      Elements held = tile.inRegisters(thread);
      int64_t visited = 0;
      registers.forEachVector(
          axis, width, [&](const Coordinate &, ArrayRef<int64_t> indices) {
            int64_t first = held[indices.front()];
            EXPECT_TRUE(first < 0 || tile.locate(first)[axis] % width == 0);
            for (auto [lane, index] : llvm::enumerate(indices))
              EXPECT_EQ(held[index],
                        first < 0 ? -1 : first + int64_t(lane) * step);
            visited += width;
          });
      ASSERT_EQ(visited, registers.size());
    }
  });
}

TEST_P(LayoutTest, ReshapeKeepsEveryRegister) {
  int found = 0;
  forEachCase([&](const Case &tile) {
    int64_t size = computeProduct(tile.shape),
            divisor = std::gcd(size, pick({2, 3, 4, 8}));
    Coordinate padded = tile.shape;
    padded.insert(padded.begin() + below(tile.rank() + 1), 1);
    for (const Coordinate &shape : {padded,
                                    Coordinate{size},
                                    {divisor, size / divisor},
                                    {size / divisor, divisor}}) {
      std::optional<Layout> layout = tile.layout.reshape(tile.shape, shape);
      if (!layout)
        continue;
      ++found;
      ASSERT_EQ(layout->findFault(), std::nullopt);
      for (int64_t thread : tile.threads())
        ASSERT_EQ((Case{*layout, shape}).inRegisters(thread),
                  tile.inRegisters(thread));
    }
  });
  EXPECT_GT(found, 20);
}

/// Checks that each thread has, in `source`, all that its part of `result`
/// needs.
void expectLocal(const Case &source, const Case &result,
                 function_ref<Coordinate(Coordinate)> findSource) {
  for (int64_t thread : result.threads()) {
    Elements held = source.inRegisters(thread);
    for (int64_t element : result.inRegisters(thread))
      ASSERT_TRUE(element < 0 ||
                  llvm::is_contained(
                      held, source.number(findSource(result.locate(element)))));
  }
}

TEST_P(LayoutTest, PermuteMovesNothing) {
  forEachCase([&](const Case &tile) {
    auto order = llvm::to_vector(llvm::seq(tile.rank()));
    std::shuffle(order.begin(), order.end(), random);
    Case result = {tile.layout.permute(order),
                   Coordinate(applyPermutation(ArrayRef(tile.shape), order))};
    expectLocal(tile, result, [&](const Coordinate &position) {
      return Coordinate(
          applyPermutation(ArrayRef(position), invertPermutationVector(order)));
    });
  });
}

TEST_P(LayoutTest, BroadcastMovesNothing) {
  forEachCase([&](const Case &tile) {
    Coordinate shape(ArrayRef(tile.shape).drop_front(below(tile.rank())));
    shape[below(std::ssize(shape))] = 1;
    expectLocal({tile.layout.unbroadcast(shape, tile.shape), shape}, tile,
                [&](Coordinate position) {
                  position.erase(position.begin(),
                                 position.end() - shape.size());
                  for (auto [along, extent] : llvm::zip_equal(position, shape))
                    along %= extent;
                  return position;
                });
  });
}

TEST_P(LayoutTest, SlicesThatKeepThreadsMoveNothing) {
  forEachCase([&](const Case &tile) {
    int64_t axis = below(tile.rank()), step = pick({1, 2});
    for (int64_t start : llvm::seq(tile.shape[axis])) {
      if (!tile.layout.keepsThreads(axis, start, step))
        continue;
      Case part = tile;
      part.shape[axis] = llvm::divideCeilSigned(tile.shape[axis] - start, step);
      expectLocal(tile, part, [&](Coordinate position) {
        position[axis] = start + position[axis] * step;
        return position;
      });
    }
  });
}

TEST_P(LayoutTest, ExchangesDeliverEveryElementInAlignedVectors) {
  forEachCase([&](const Case &tile) {
    Case result = {randomLayout(tile.rank(), tile.layout.getNumWarps()),
                   tile.shape};
    Exchange plan = planExchange(tile.shape, pick({1, 2, 4, 8}),
                                 Party::block(tile.layout, tile.shape),
                                 Party::block(result.layout, tile.shape));
    Elements scratch(plan.elements, -1);
    auto forEachSlot = [&](const Case &party, const Placement &placement,
                           auto visit) {
      for (int64_t thread : party.threads())
        for (int64_t element : party.inRegisters(thread)) {
          if (element < 0)
            continue;
          Coordinate position = party.locate(element);
          int64_t slot =
              placement.base + linearize(position, placement.strides);
          ASSERT_EQ(slot % placement.width,
                    position[placement.axis] % placement.width);
          visit(scratch.at(slot), element);
        }
    };
    forEachSlot(tile, plan.writers.front(),
                [](int64_t &slot, int64_t element) { slot = element; });
    forEachSlot(result, plan.reader, [](int64_t slot, int64_t element) {
      ASSERT_EQ(slot, element);
    });
  });
}

TEST(ExchangeTest, TransposingIsFreeOfBankConflicts) {
  Coordinate shape = {32, 32};
  Exchange plan =
      planExchange(shape, 4, Party::block(Layout({{32, 1, 1}}, {}), shape),
                   Party::block(Layout({{32, 0, 1}}, {}), shape));
  EXPECT_EQ(countWavefronts(plan.writers.front(), 4), 32);
  EXPECT_EQ(countWavefronts(plan.reader, 4), 32);
}

TEST(ChoiceTest, WgmmaLayoutFollowsThePtxIsa) {
  Case tile = {getWgmmaLayout({192, 176}, 12), {192, 176}};
  for (int64_t thread : tile.threads()) {
    Elements expected;
    for (int64_t half : {0, 8})
      for (int64_t column = thread % 4 * 2; column < 176; column += 8)
        for (int64_t next : {0, 1})
          expected.push_back(tile.number(
              {thread / 32 * 16 + thread % 32 / 4 + half, column + next}));
    ASSERT_EQ(tile.inRegisters(thread), expected);
  }
}

TEST(ChoiceTest, MmaLayoutFollowsThePtxIsa) {
  for (const Coordinate &shape :
       {Coordinate{16, 8}, {48, 24}, {128, 256}, {16, 128}})
    for (int64_t warps : {1, 2, 4, 8}) {
      Case tile = {chooseMmaLayout(shape, warps), shape};
      ASSERT_TRUE(suitsMma(tile.layout, shape));
      std::set<int64_t> held;
      for (int64_t thread : tile.threads())
        for (int64_t element : tile.heldBy(thread)) {
          Coordinate at = tile.locate(element);
          ASSERT_EQ(thread % kWarpSize, at[0] % 8 * 4 + at[1] % 8 / 2);
          held.insert(element);
        }
      ASSERT_EQ(std::ssize(held), computeProduct(shape));
    }
}

TEST(BufferLayoutTest, ElementsHaveTheirOwnBytesAndColumnsTouchEveryBank) {
  for (int64_t elementBytes : {1, 2, 4, 8})
    for (int64_t columns : {1, 5, 16, 24, 64, 176, 256}) {
      BufferLayout buffer(13, columns, elementBytes);
      std::set<int64_t> used;
      for (int64_t column : llvm::seq(columns)) {
        std::set<int64_t> bankGroups;
        for (int64_t row : llvm::seq(13)) {
          int64_t offset = buffer.swizzle(buffer.getPlainOffset(row, column));
          ASSERT_LE(offset + elementBytes, buffer.getBytes());
          ASSERT_TRUE(used.insert(offset / elementBytes).second);
          if (row < 8)
            bankGroups.insert(offset % 128 / 16);
        }
        ASSERT_EQ(bankGroups.size(), 8U);
      }
    }
}
} // namespace
