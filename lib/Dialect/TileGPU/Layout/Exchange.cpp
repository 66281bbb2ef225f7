//===- Exchange.cpp - Moving elements between threads ---------------------===//

#include "tile/Dialect/TileGPU/Layout/Exchange.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/SmallSet.h"
#include "llvm/Support/MathExtras.h"

#include <numeric>

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::tilegpu;

static constexpr int64_t kBanks = 32;
static constexpr int64_t kBankBytes = 4;

Party Party::block(const Layout &layout, ArrayRef<int64_t> shape,
                   ArrayRef<int64_t> origin) {
  return {layout, Coordinate(shape),
          origin.empty() ? Coordinate(shape.size()) : Coordinate(origin),
          Coordinate(shape.size(), 1)};
}

static Placement place(const Party &party, ArrayRef<int64_t> strides,
                       int64_t elementBytes) {
  Placement placement{party.layout, party.shape};
  if (party.origin.empty()) {
    llvm::append_range(placement.strides, computeSuffixProduct(party.shape));
  } else {
    for (auto [origin, step, stride] :
         llvm::zip_equal(party.origin, party.steps, strides)) {
      placement.strides.push_back(step * stride);
      placement.base += origin * stride;
    }
  }

  int64_t alignment = std::gcd(kVectorBytes / elementBytes, placement.base);
  for (int64_t axis : party.movingAxes)
    alignment = std::gcd(alignment, strides[axis]);
  std::optional<int64_t> contiguous;
  for (auto [axis, stride] : llvm::enumerate(placement.strides)) {
    if (party.shape[axis] == 1)
      continue;
    if (stride == 1)
      contiguous = axis;
    else
      alignment = std::gcd(alignment, stride);
  }
  if (contiguous) {
    placement.axis = *contiguous;
    placement.width = party.layout.getVectorWidth(
        *contiguous, party.shape[*contiguous], alignment);
  }
  return placement;
}

int64_t tilegpu::countWavefronts(const Placement &placement,
                                 int64_t elementBytes) {
  // The hardware serves as many lanes together as could fill the banks.
  int64_t accessBytes = std::max(placement.width * elementBytes, kBankBytes);
  int64_t together = kBanks * kBankBytes / accessBytes;
  int64_t wavefronts = 0;
  for (int64_t first = 0; first < kWarpSize; first += together) {
    llvm::SmallSet<int64_t, kWarpSize> words;
    std::array<int64_t, kBanks> uses = {};
    for (int64_t lane : llvm::seq(first, first + together)) {
      Coordinate offset =
          placement.layout.getThreadOffset(lane, placement.shape.size());
      int64_t element =
          std::inner_product(offset.begin(), offset.end(),
                             placement.strides.begin(), placement.base);
      int64_t word =
          llvm::divideFloorSigned(element * elementBytes, kBankBytes);
      if (words.insert(word).second)
        ++uses[llvm::mod(word, kBanks)];
    }
    wavefronts += *llvm::max_element(uses);
  }
  return wavefronts * placement.layout.countRegisters(placement.shape) /
         placement.width;
}

/// The exchange whose shared tile is contiguous along `minorAxis`, with
/// `padding` elements after each run along it.
static Exchange arrange(ArrayRef<int64_t> shape, int64_t minorAxis,
                        int64_t padding, int64_t elementBytes,
                        ArrayRef<Party> writers, const Party &reader) {
  Coordinate strides(shape.size(), 1);
  int64_t elements = shape[minorAxis] + padding;
  for (int64_t axis : llvm::reverse(llvm::seq(std::ssize(shape))))
    if (axis != minorAxis)
      strides[axis] = std::exchange(elements, elements * shape[axis]);
  return {elementBytes, strides, elements,
          llvm::map_to_vector<1>(writers,
                                 [&](const Party &writer) {
                                   return place(writer, strides, elementBytes);
                                 }),
          place(reader, strides, elementBytes)};
}

static int64_t getCost(const Exchange &exchange) {
  int64_t cost = countWavefronts(exchange.reader, exchange.elementBytes);
  for (const Placement &writer : exchange.writers)
    cost += countWavefronts(writer, exchange.elementBytes);
  return cost;
}

Exchange tilegpu::planExchange(ArrayRef<int64_t> shape, int64_t elementBytes,
                               ArrayRef<Party> writers, const Party &reader) {
  int64_t lastAxis = shape.size() - 1;
  Exchange best = arrange(shape, lastAxis, 0, elementBytes, writers, reader);
  if (reader.origin.empty())
    return best;

  int64_t bestCost = getCost(best);
  for (int64_t minorAxis = lastAxis; minorAxis >= 0; --minorAxis) {
    // Padding may add a quarter to the size.
    int64_t most =
        std::min(2 * kVectorBytes / elementBytes, shape[minorAxis] / 4);
    for (int64_t padding = 0; padding <= most;
         padding = std::max<int64_t>(2 * padding, 1)) {
      Exchange candidate =
          arrange(shape, minorAxis, padding, elementBytes, writers, reader);
      if (int64_t cost = getCost(candidate); cost < bestCost) {
        bestCost = cost;
        best = std::move(candidate);
      }
    }
  }
  return best;
}
