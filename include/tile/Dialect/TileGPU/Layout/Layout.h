//===- Layout.h - Which thread holds which element --------------*- C++ -*-===//
//
// A thread's number is written in a mixed radix, and each digit moves the
// thread along one axis of the tile. Its registers fill the gaps: it holds
// every element whose coordinates have those same digits. For example
//
//   lanes = [4: d1 * 2, 8: d0 * 1], warps = [4: d0 * 16]
//
// puts lane 5 (digits 1, 1) of warp 2 at row 1 + 2 * 16 and column 1 * 2. In a
// 64 x 24 tile, its registers are at offsets {0, 8} x {0, 1, 8, 9, 16, 17} from
// there. So a layout does not depend on the extents, which may be anything:
// elements that fall past one are *padding*, and hold no meaningful value.
//
// Nothing here knows about IR.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_DIALECT_TILEGPU_LAYOUT_LAYOUT_H
#define TILE_DIALECT_TILEGPU_LAYOUT_LAYOUT_H

#include "mlir/Support/LLVM.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/Hashing.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/SmallVector.h"

#include <optional>
#include <string>

namespace mlir::tile::tilegpu {

inline constexpr int64_t kWarpSize = 32;
inline constexpr int64_t kWarpgroupWarps = 4;
inline constexpr int64_t kMaxWarps = 32;
/// The most that one thread reads or writes in one instruction.
inline constexpr int64_t kVectorBytes = 16;

/// One number for each axis of a tile.
using Coordinate = SmallVector<int64_t, 4>;

/// Takes `size` values, each `stride` elements further along `axis`.
struct Digit {
  int64_t size = 1;
  int64_t axis = -1;
  int64_t stride = 0;

  /// A digit that moves nothing, so that its threads hold the same elements.
  static Digit copies(int64_t size) { return {size, -1, 0}; }
  bool isCopy() const { return axis < 0; }
  bool operator==(const Digit &) const = default;
};

/// Merges digits that continue one another, so that equal layouts compare
/// equal.
SmallVector<Digit, 2> mergeDigits(ArrayRef<Digit> digits);

class Layout {
public:
  /// Digits are listed from the least significant.
  Layout(ArrayRef<Digit> lanes, ArrayRef<Digit> warps);

  /// Every thread holds the whole tile.
  static Layout replicated(int64_t warps);

  /// Says what is wrong with this as a layout, if anything. The other methods
  /// need a valid one.
  std::optional<std::string> findFault() const;

  ArrayRef<Digit> getLanes() const { return lanes; }
  ArrayRef<Digit> getWarps() const { return warps; }
  /// The lanes' digits, then the warps'.
  SmallVector<Digit> getDigits() const;
  int64_t getNumWarps() const;
  bool hasCopies() const;

  /// The element in the first register of `thread`.
  Coordinate getThreadOffset(int64_t thread, int64_t rank) const;
  int64_t getMaxThreadOffset(int64_t axis) const;
  /// The distance along `axis` after which the same threads come round again.
  int64_t getPeriod(int64_t axis) const;
  /// How many neighbours along `axis` one thread holds in a row.
  int64_t getRun(int64_t axis, int64_t extent) const;
  /// How many neighbours along `axis` one warp holds in a row.
  int64_t getWarpRun(int64_t axis, int64_t extent) const;
  /// The most neighbours along `axis`, up to the power of two `limit`, that
  /// always lie in one thread, aligned, and are padding either all or none.
  int64_t getVectorWidth(int64_t axis, int64_t extent, int64_t limit) const;
  int64_t countRegisters(ArrayRef<int64_t> shape) const;

  /// The layout with each digit that moves along an axis replaced.
  Layout map(function_ref<Digit(Digit)> replace) const;
  /// The threads along `axis` become copies of one another.
  Layout collapse(int64_t axis) const;
  /// As `collapse`, and the later axes are renumbered.
  Layout dropAxis(int64_t axis) const;
  /// Axis `i` of the result is axis `order[i]`.
  Layout permute(ArrayRef<int64_t> order) const;
  /// The layout of a `source` that a broadcast to `result` leaves in place.
  Layout unbroadcast(ArrayRef<int64_t> source, ArrayRef<int64_t> result) const;
  /// The layout in which a reshape leaves each element in its thread, if any.
  std::optional<Layout> reshape(ArrayRef<int64_t> from,
                                ArrayRef<int64_t> to) const;
  /// Whether taking every `step`th element from `start` along `axis` leaves
  /// each in its thread.
  bool keepsThreads(int64_t axis, int64_t start, int64_t step = 1) const;

  bool operator==(const Layout &) const = default;

private:
  SmallVector<Digit, 2> lanes, warps;
};

llvm::hash_code hash_value(const Layout &layout); // NOLINT: found by name.

/// The registers in which each thread holds a tile, in row-major order of their
/// offsets from the thread's first element.
class Registers {
public:
  Registers(const Layout &layout, ArrayRef<int64_t> shape);

  int64_t size() const { return count; }
  ArrayRef<int64_t> getOffsets(int64_t axis) const { return offsets[axis]; }
  Coordinate getOffset(int64_t index) const;
  /// The register at `offset`, if there is one.
  std::optional<int64_t> find(ArrayRef<int64_t> offset) const;
  /// The register at `offset`, which must be some register's.
  int64_t getIndex(ArrayRef<int64_t> offset) const { return *find(offset); }

  /// Visits the registers in groups of `width` neighbours along `axis`.
  void forEachVector(
      int64_t axis, int64_t width,
      function_ref<void(const Coordinate &first, ArrayRef<int64_t> indices)>
          visit) const;

private:
  SmallVector<SmallVector<int64_t>, 2> offsets;
  int64_t count = 1;
};

} // namespace mlir::tile::tilegpu

#endif // TILE_DIALECT_TILEGPU_LAYOUT_LAYOUT_H
