//===- Layout.cpp - Which thread holds which element ----------------------===//

#include "tile/Dialect/TileGPU/Layout/Layout.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/Support/FormatVariadic.h"

#include <numeric>

using namespace mlir;
using namespace mlir::tile::tilegpu;

static constexpr int64_t kMaxStride = int64_t(1) << 24;

SmallVector<Digit, 2> tile::tilegpu::mergeDigits(ArrayRef<Digit> digits) {
  SmallVector<Digit, 2> merged;
  for (Digit digit : digits) {
    if (digit.size == 1)
      continue;
    if (!merged.empty() && merged.back().axis == digit.axis &&
        merged.back().stride * merged.back().size == digit.stride)
      merged.back().size *= digit.size;
    else
      merged.push_back(digit);
  }
  return merged;
}

/// The digits along `axis`, from the shortest stride.
static SmallVector<Digit> selectAxis(ArrayRef<Digit> digits, int64_t axis) {
  auto selected = llvm::filter_to_vector<4>(
      digits, [&](Digit digit) { return digit.axis == axis; });
  llvm::sort(selected, [](Digit a, Digit b) { return a.stride < b.stride; });
  return selected;
}

static int64_t countThreads(ArrayRef<Digit> digits) {
  int64_t threads = 1;
  for (Digit digit : digits)
    threads *= digit.size;
  return threads;
}

Layout::Layout(ArrayRef<Digit> lanes, ArrayRef<Digit> warps)
    : lanes(mergeDigits(lanes)), warps(mergeDigits(warps)) {}

Layout Layout::replicated(int64_t warps) {
  return {Digit::copies(kWarpSize), Digit::copies(warps)};
}

std::optional<std::string> Layout::findFault() const {
  if (countThreads(lanes) != kWarpSize)
    return llvm::formatv("expected {0} lanes, got {1}", kWarpSize,
                         countThreads(lanes));
  if (getNumWarps() < 1 || getNumWarps() > kMaxWarps)
    return llvm::formatv("expected 1 to {0} warps, got {1}", kMaxWarps,
                         getNumWarps());
  SmallVector<Digit> digits = getDigits();
  for (Digit digit : digits) {
    if (digit.isCopy())
      continue;
    if (digit.stride < 1 || digit.stride > kMaxStride)
      return llvm::formatv("expected a stride from 1 to {0}, got {1}",
                           kMaxStride, digit.stride);
    int64_t period = 1;
    for (Digit next : selectAxis(digits, digit.axis)) {
      if (next.stride < period || next.stride % period != 0)
        return llvm::formatv("expected the next stride along d{0} to be a "
                             "multiple of {1}, got {2}",
                             digit.axis, period, next.stride);
      period = next.stride * next.size;
    }
  }
  return std::nullopt;
}

SmallVector<Digit> Layout::getDigits() const {
  return llvm::to_vector(llvm::concat<const Digit>(lanes, warps));
}

int64_t Layout::getNumWarps() const { return countThreads(warps); }

bool Layout::hasCopies() const {
  return llvm::any_of(getDigits(), [](Digit digit) { return digit.isCopy(); });
}

Coordinate Layout::getThreadOffset(int64_t thread, int64_t rank) const {
  Coordinate offset(rank);
  for (Digit digit : getDigits()) {
    if (!digit.isCopy())
      offset[digit.axis] += thread % digit.size * digit.stride;
    thread /= digit.size;
  }
  return offset;
}

int64_t Layout::getMaxThreadOffset(int64_t axis) const {
  int64_t offset = 0;
  for (Digit digit : selectAxis(getDigits(), axis))
    offset += (digit.size - 1) * digit.stride;
  return offset;
}

int64_t Layout::getPeriod(int64_t axis) const {
  SmallVector<Digit> digits = selectAxis(getDigits(), axis);
  return digits.empty() ? 1 : digits.back().size * digits.back().stride;
}

static int64_t getRunBelow(ArrayRef<Digit> digits, int64_t axis,
                           int64_t extent) {
  SmallVector<Digit> selected = selectAxis(digits, axis);
  return selected.empty() ? extent : std::min(extent, selected.front().stride);
}

int64_t Layout::getRun(int64_t axis, int64_t extent) const {
  return getRunBelow(getDigits(), axis, extent);
}

int64_t Layout::getWarpRun(int64_t axis, int64_t extent) const {
  int64_t run = getRun(axis, extent);
  for (Digit digit : selectAxis(lanes, axis))
    if (digit.stride == run)
      run *= digit.size;
  return std::min(run, extent);
}

int64_t Layout::getVectorWidth(int64_t axis, int64_t extent,
                               int64_t limit) const {
  return std::gcd(std::gcd(getRun(axis, extent), extent), limit);
}

/// How many positions below `extent` have a zero in each of `digits`.
static int64_t countOffsets(ArrayRef<Digit> digits, int64_t extent) {
  if (digits.empty() || extent == 0)
    return extent;
  Digit top = digits.back();
  int64_t period = top.size * top.stride;
  return extent / period * countOffsets(digits.drop_back(), top.stride) +
         countOffsets(digits.drop_back(),
                      std::min(extent % period, top.stride));
}

int64_t Layout::countRegisters(ArrayRef<int64_t> shape) const {
  int64_t count = 1;
  for (auto [axis, extent] : llvm::enumerate(shape))
    count *= countOffsets(selectAxis(getDigits(), axis), extent);
  return count;
}

Layout Layout::map(function_ref<Digit(Digit)> replace) const {
  auto apply = [&](Digit digit) {
    return digit.isCopy() ? digit : replace(digit);
  };
  return {llvm::map_to_vector(lanes, apply), llvm::map_to_vector(warps, apply)};
}

Layout Layout::collapse(int64_t axis) const {
  return map([&](Digit digit) {
    return digit.axis == axis ? Digit::copies(digit.size) : digit;
  });
}

Layout Layout::dropAxis(int64_t axis) const {
  return collapse(axis).map([&](Digit digit) {
    digit.axis -= digit.axis > axis;
    return digit;
  });
}

Layout Layout::permute(ArrayRef<int64_t> order) const {
  return map([&](Digit digit) {
    digit.axis = llvm::find(order, digit.axis) - order.begin();
    return digit;
  });
}

Layout Layout::unbroadcast(ArrayRef<int64_t> source,
                           ArrayRef<int64_t> result) const {
  return map([&](Digit digit) {
    digit.axis -= result.size() - source.size();
    return digit.axis < 0 || source[digit.axis] == 1 ? Digit::copies(digit.size)
                                                     : digit;
  });
}

static SmallVector<int64_t> getLongAxes(ArrayRef<int64_t> shape) {
  return llvm::filter_to_vector(llvm::seq<int64_t>(shape.size()),
                                [&](int64_t axis) { return shape[axis] != 1; });
}

/// Appends the digits over `shape` that step through the row-major order as one
/// of `size` and `stride` does. Fails if it straddles two axes unevenly.
static bool appendDelinearized(int64_t size, int64_t stride,
                               ArrayRef<int64_t> shape,
                               SmallVectorImpl<Digit> &digits) {
  for (int64_t axis = shape.size() - 1; axis >= 0 && size > 1; --axis) {
    int64_t extent = shape[axis];
    if (stride % extent == 0) {
      stride /= extent;
      continue;
    }
    if (extent % stride != 0)
      return false;
    int64_t room = extent / stride;
    if (room % size != 0 && size % room != 0)
      return false;
    digits.push_back({std::min(size, room), axis, stride});
    size /= digits.back().size;
    stride = 1;
  }
  return size == 1;
}

std::optional<Layout> Layout::reshape(ArrayRef<int64_t> from,
                                      ArrayRef<int64_t> to) const {
  // Adding or removing unit axes only renumbers, even where there is padding.
  SmallVector<int64_t> fromAxes = getLongAxes(from), toAxes = getLongAxes(to);
  bool renumbers = llvm::equal(
      fromAxes, toAxes, [&](int64_t a, int64_t b) { return from[a] == to[b]; });
  SmallVector<int64_t> strides = computeSuffixProduct(from);

  auto convert = [&](ArrayRef<Digit> digits, SmallVectorImpl<Digit> &results) {
    return llvm::all_of(digits, [&](Digit digit) {
      if (!digit.isCopy()) {
        if (!renumbers || from[digit.axis] == 1)
          return from[digit.axis] % (digit.size * digit.stride) == 0 &&
                 appendDelinearized(digit.size,
                                    digit.stride * strides[digit.axis], to,
                                    results);
        digit.axis =
            toAxes[llvm::find(fromAxes, digit.axis) - fromAxes.begin()];
      }
      results.push_back(digit);
      return true;
    });
  };
  SmallVector<Digit> newLanes, newWarps;
  if (convert(lanes, newLanes) && convert(warps, newWarps))
    return Layout(newLanes, newWarps);
  return std::nullopt;
}

bool Layout::keepsThreads(int64_t axis, int64_t start, int64_t step) const {
  int64_t period = getPeriod(axis);
  return period == 1 || (step == 1 && start % period == 0);
}

llvm::hash_code tile::tilegpu::hash_value(const Layout &layout) {
  llvm::hash_code hash(0);
  for (Digit digit : layout.getDigits())
    hash = llvm::hash_combine(hash, digit.size, digit.axis, digit.stride);
  return hash;
}

Registers::Registers(const Layout &layout, ArrayRef<int64_t> shape) {
  for (auto [axis, extent] : llvm::enumerate(shape)) {
    SmallVector<Digit> digits = selectAxis(layout.getDigits(), axis);
    SmallVector<int64_t> &along = offsets.emplace_back();
    for (int64_t offset = 0; offset < extent;) {
      along.push_back(offset++);
      // Carry over each digit that belongs to the threads.
      for (Digit digit : digits)
        if (offset / digit.stride % digit.size != 0)
          offset += (digit.size - 1) * digit.stride;
    }
    count *= along.size();
  }
}

Coordinate Registers::getOffset(int64_t index) const {
  Coordinate offset(offsets.size());
  for (auto [position, along] : llvm::reverse(llvm::zip(offset, offsets))) {
    position = along[index % along.size()];
    index /= along.size();
  }
  return offset;
}

std::optional<int64_t> Registers::find(ArrayRef<int64_t> offset) const {
  int64_t index = 0;
  for (auto [position, along] : llvm::zip_equal(offset, offsets)) {
    const int64_t *found = llvm::lower_bound(along, position);
    if (found == along.end() || *found != position)
      return std::nullopt;
    index = index * along.size() + (found - along.begin());
  }
  return index;
}

void Registers::forEachVector(
    int64_t axis, int64_t width,
    function_ref<void(const Coordinate &, ArrayRef<int64_t>)> visit) const {
  for (int64_t index : llvm::seq(count)) {
    Coordinate first = getOffset(index);
    if (width > 1 && first[axis] % width != 0)
      continue;
    SmallVector<int64_t> indices = {index};
    for (Coordinate next = first; std::ssize(indices) < width;) {
      ++next[axis];
      indices.push_back(getIndex(next));
    }
    visit(first, indices);
  }
}
