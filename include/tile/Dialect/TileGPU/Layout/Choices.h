//===- Choices.h - The layouts that instructions prefer ---------*- C++ -*-===//

#ifndef TILE_DIALECT_TILEGPU_LAYOUT_CHOICES_H
#define TILE_DIALECT_TILEGPU_LAYOUT_CHOICES_H

#include "tile/Dialect/TileGPU/Layout/Layout.h"

namespace mlir::tile::tilegpu {

/// The blocks of a tensor-core accumulator that one warp, and one warpgroup,
/// hold together.
inline constexpr int64_t kFragmentRows = 16;
inline constexpr int64_t kFragmentColumns = 8;
inline constexpr int64_t kWgmmaRows = 64;
inline constexpr int64_t kMaxWgmmaColumns = 256;

/// Neighbouring threads hold neighbouring vectors along `minorAxis`, each of up
/// to `width` elements (a power of two).
Layout chooseCoalescedLayout(ArrayRef<int64_t> shape, int64_t minorAxis,
                             int64_t width, int64_t warps);

/// Coalesced along the last axis, with each thread's elements together along
/// the others, so that most of their neighbours are its own.
Layout chooseBlockedLayout(ArrayRef<int64_t> shape, int64_t width,
                           int64_t warps);

/// Each thread holds a nearly square part of a matrix, to read as few operands
/// as possible for its multiply-adds. `runs` gives its vector width on each
/// axis.
Layout chooseOuterProductLayout(ArrayRef<int64_t> shape, ArrayRef<int64_t> runs,
                                int64_t warps);

/// The accumulator of wgmma. Warpgroups share out the rows, then the columns;
/// any that are left over repeat the others' work.
Layout getWgmmaLayout(ArrayRef<int64_t> shape, int64_t warps);

/// An accumulator of mma.sync. Each warp takes a nearly square part, to read as
/// few operands as possible; any that are left over repeat the others' work.
/// With `rowsFirst` they take whole rows, as long as there are enough.
Layout chooseMmaLayout(ArrayRef<int64_t> shape, int64_t warps,
                       bool rowsFirst = false);

/// The layout in which the tensor cores take a left operand from registers.
Layout getOperandLayout(const Layout &accumulator, int64_t elementBytes);

/// Each thread holds one run along `axis`, so that a scan crosses threads once.
Layout chooseScanLayout(ArrayRef<int64_t> shape, int64_t axis, int64_t warps);

/// The elements along `axis` after which another warp takes over; at least
/// `extent` if none does. Nothing if lanes take longer steps than warps.
std::optional<int64_t> findWarpSpan(const Layout &layout, int64_t axis,
                                    int64_t extent);

/// Whether mma.sync can sum in a matrix with this layout.
bool suitsMma(const Layout &layout, ArrayRef<int64_t> shape);

/// Whether each warp holds a matrix in whole 16 x `columns` blocks, with its
/// lanes as in a tensor-core accumulator.
bool holdsFragments(const Layout &layout, ArrayRef<int64_t> shape,
                    int64_t columns);

/// Visits the offset of each of those blocks.
void forEachBlock(const Registers &registers, int64_t columns,
                  function_ref<void(int64_t row, int64_t column)> visit);

} // namespace mlir::tile::tilegpu

#endif // TILE_DIALECT_TILEGPU_LAYOUT_CHOICES_H
