//===- Choices.cpp - The layouts that instructions prefer -----------------===//

#include "tile/Dialect/TileGPU/Layout/Choices.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/Support/MathExtras.h"

#include <numeric>

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::tilegpu;

static constexpr Digit kFragmentLanes[] = {{4, 1, 2}, {8, 0, 1}};
static constexpr int64_t kFragmentShape[] = {kFragmentRows, kFragmentColumns};

namespace {
/// Hands out the prime factors of the number of threads, one at a time.
class Spreader {
public:
  Spreader(ArrayRef<int64_t> shape, ArrayRef<int64_t> runs)
      : shape(shape), periods(runs) {}

  /// How many vectors each thread would hold along `axis`, with `factor` times
  /// as many threads on it.
  int64_t countVectors(int64_t axis, int64_t factor = 1) const {
    return llvm::divideCeilSigned(shape[axis], periods[axis] * factor);
  }

  /// Gives each factor to the first axis, in the order that `sortAxes` leaves,
  /// where it adds little padding.
  Layout spread(int64_t warps,
                function_ref<void(MutableArrayRef<int64_t>)> sortAxes) {
    SmallVector<Digit> laneDigits = spreadFactors(kWarpSize, sortAxes);
    return {laneDigits, spreadFactors(warps, sortAxes)};
  }

private:
  static constexpr double kTolerablePadding = 1.125;

  SmallVector<Digit>
  spreadFactors(int64_t threads,
                function_ref<void(MutableArrayRef<int64_t>)> sortAxes) {
    SmallVector<Digit> digits;
    for (int64_t factor = 2; threads > 1; ++factor)
      for (; threads % factor == 0; threads /= factor) {
        auto axes =
            llvm::to_vector(llvm::reverse(llvm::seq(std::ssize(shape))));
        sortAxes(axes);
        digits.push_back(place(factor, axes));
      }
    return digits;
  }

  Digit place(int64_t factor, ArrayRef<int64_t> axes) {
    auto getGrowth = [&](int64_t axis) {
      return std::max(kTolerablePadding,
                      static_cast<double>(countVectors(axis, factor) * factor) /
                          countVectors(axis));
    };
    int64_t axis = *llvm::min_element(axes, [&](int64_t a, int64_t b) {
      return getGrowth(a) < getGrowth(b);
    });
    if (countVectors(axis) == 1)
      return Digit::copies(factor);
    return {factor, axis, std::exchange(periods[axis], periods[axis] * factor)};
  }

  ArrayRef<int64_t> shape;
  Coordinate periods;
};
} // namespace

Layout tilegpu::chooseCoalescedLayout(ArrayRef<int64_t> shape,
                                      int64_t minorAxis, int64_t width,
                                      int64_t warps) {
  // Narrower vectors are better than idle threads.
  uint64_t share =
      std::max<int64_t>(computeProduct(shape) / (warps * kWarpSize), 1);
  Coordinate runs(shape.size(), 1);
  runs[minorAxis] = std::gcd(std::min<int64_t>(width, llvm::bit_floor(share)),
                             shape[minorAxis]);
  return Spreader(shape, runs)
      .spread(warps, [&](MutableArrayRef<int64_t> axes) {
        int64_t *minor = llvm::find(axes, minorAxis);
        std::rotate(axes.begin(), minor, minor + 1);
      });
}

Layout tilegpu::chooseBlockedLayout(ArrayRef<int64_t> shape, int64_t width,
                                    int64_t warps) {
  Coordinate padded(shape);
  int64_t last = shape.size() - 1;
  if (shape[last] > width)
    padded[last] = llvm::alignTo(shape[last], width);
  Layout layout = chooseCoalescedLayout(padded, last, width, warps);
  return layout.map([&](Digit digit) {
    if (digit.axis != last)
      digit.stride *= llvm::divideCeilSigned(shape[digit.axis],
                                             layout.getPeriod(digit.axis));
    return digit;
  });
}

Layout tilegpu::chooseOuterProductLayout(ArrayRef<int64_t> shape,
                                         ArrayRef<int64_t> runs,
                                         int64_t warps) {
  Coordinate widths = {std::gcd(runs[0], shape[0]),
                       std::gcd(runs[1], shape[1])};
  while (widths[0] * widths[1] > 1 &&
         widths[0] * widths[1] * warps * kWarpSize > computeProduct(shape))
    *llvm::max_element(widths) /= 2;

  Spreader spreader(shape, widths);
  Layout layout = spreader.spread(warps, [&](MutableArrayRef<int64_t> axes) {
    if (spreader.countVectors(0) * widths[0] >
        spreader.countVectors(1) * widths[1])
      std::swap(axes[0], axes[1]);
  });
  // Adjacent lanes take adjacent columns, so that they read one row together.
  SmallVector<Digit> lanes(layout.getLanes());
  llvm::sort(lanes, [](Digit a, Digit b) {
    return std::tie(b.axis, a.stride) < std::tie(a.axis, b.stride);
  });
  return {lanes, layout.getWarps()};
}

Layout tilegpu::getWgmmaLayout(ArrayRef<int64_t> shape, int64_t warps) {
  // A warpgroup's columns start on a panel of the right operand.
  constexpr int64_t kPanelColumns = 64;
  int64_t groups = warps / kWarpgroupWarps;
  int64_t down = std::gcd(groups, shape[0] / kWgmmaRows);
  int64_t across = shape[1] % kPanelColumns == 0
                       ? std::gcd(groups / down, shape[1] / kPanelColumns)
                       : 1;
  return {kFragmentLanes,
          {{kWarpgroupWarps * down, 0, kFragmentRows},
           {across, 1, shape[1] / across},
           Digit::copies(groups / down / across)}};
}

Layout tilegpu::chooseMmaLayout(ArrayRef<int64_t> shape, int64_t warps,
                                bool rowsFirst) {
  Coordinate part(shape);
  int64_t copies = 1;
  for (int64_t factor = 2; warps > 1; ++factor)
    for (; warps % factor == 0; warps /= factor) {
      auto canSplit = [&](int64_t axis) {
        return part[axis] % (factor * kFragmentShape[axis]) == 0;
      };
      int64_t axis = !rowsFirst && part[1] > part[0];
      if (!canSplit(axis))
        axis = 1 - axis;
      if (canSplit(axis))
        part[axis] /= factor;
      else
        copies *= factor;
    }
  return {kFragmentLanes,
          {{shape[0] / part[0], 0, part[0]},
           {shape[1] / part[1], 1, part[1]},
           Digit::copies(copies)}};
}

Layout tilegpu::getOperandLayout(const Layout &accumulator,
                                 int64_t elementBytes) {
  constexpr int64_t kWordBytes = 4;
  return {{{4, 1, kWordBytes / elementBytes}, {8, 0, 1}},
          accumulator.collapse(1).getWarps()};
}

Layout tilegpu::chooseScanLayout(ArrayRef<int64_t> shape, int64_t axis,
                                 int64_t warps) {
  Layout layout = chooseCoalescedLayout(shape, axis, /*width=*/1, warps);
  int64_t run = llvm::divideCeilSigned(shape[axis], layout.getPeriod(axis));
  return layout.map([&](Digit digit) {
    digit.stride *= digit.axis == axis ? run : 1;
    return digit;
  });
}

std::optional<int64_t> tilegpu::findWarpSpan(const Layout &layout, int64_t axis,
                                             int64_t extent) {
  std::optional<int64_t> span;
  for (Digit digit : layout.getWarps())
    if (digit.axis == axis)
      span = std::min(span.value_or(digit.stride), digit.stride);
  if (!span)
    return std::max(extent, layout.getPeriod(axis));
  for (Digit digit : layout.getLanes())
    if (digit.axis == axis && digit.stride > *span)
      return std::nullopt;
  return span;
}

/// Whether the lanes are a tensor core's, and the warps share out the matrix
/// evenly and cut no `block`.
static bool sharesOutBlocks(const Layout &layout, ArrayRef<int64_t> shape,
                            ArrayRef<int64_t> block) {
  return shape.size() == 2 && layout.getLanes() == ArrayRef(kFragmentLanes) &&
         llvm::all_of(layout.getWarps(), [&](Digit digit) {
           return digit.isCopy() ||
                  (digit.stride % block[digit.axis] == 0 &&
                   shape[digit.axis] % (digit.size * digit.stride) == 0);
         });
}

bool tilegpu::suitsMma(const Layout &layout, ArrayRef<int64_t> shape) {
  return sharesOutBlocks(layout, shape, kFragmentShape);
}

bool tilegpu::holdsFragments(const Layout &layout, ArrayRef<int64_t> shape,
                             int64_t columns) {
  return sharesOutBlocks(layout, shape, {kFragmentRows, columns}) &&
         !layout.hasCopies() && columns % kFragmentColumns == 0 &&
         shape[0] % kFragmentRows == 0 && shape[1] % columns == 0;
}

void tilegpu::forEachBlock(const Registers &registers, int64_t columns,
                           function_ref<void(int64_t, int64_t)> visit) {
  for (int64_t row : registers.getOffsets(0))
    for (int64_t column : registers.getOffsets(1))
      if (row % kFragmentRows == 0 && column % columns == 0)
        visit(row, column);
}
