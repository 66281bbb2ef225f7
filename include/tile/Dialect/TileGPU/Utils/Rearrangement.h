//===- Rearrangement.h - What shape operations do to layouts ----*- C++ -*-===//

#ifndef TILE_DIALECT_TILEGPU_UTILS_REARRANGEMENT_H
#define TILE_DIALECT_TILEGPU_UTILS_REARRANGEMENT_H

#include "tile/Dialect/TileGPU/IR/TileGPU.h"
#include "tile/Dialect/TileGPU/Layout/Exchange.h"

namespace mlir::tile::tilegpu {

/// Whether `op` takes tiles of any layout, and sends their elements through
/// shared memory when it must.
bool canExchange(Operation *op);

/// The layout of its tile operands with which `op` gives a tile in `result`
/// without moving elements between threads, if there is one. Not for
/// reductions.
std::optional<Layout> inferOperandLayout(Operation *op, const Layout &result);

/// Whether two of the results have an element in common.
bool overlap(SlicesOp slices);

/// The layout that a permute, reshape, slice or reduction naturally gives to
/// the result of an operand in `operand`, if there is one.
std::optional<Layout> inferResultLayout(Operation *op, const Layout &operand);

/// The layout of a reduction's partial results, once each warp has combined its
/// own, and their shape: one along the axis for each warp that takes part.
std::pair<Layout, Coordinate> getPartialResults(ReduceOp reduce);

/// The layout and shape of what each warp's spans along a scan's axis come to.
std::pair<Layout, Coordinate> getSpanTotals(ScanOp scan);

/// The layout in which `product` takes its left operand from registers.
Layout getHeldLayout(Operation *product, const Layout &accumulator);

/// The exchanges that `op` needs, given its layouts: one for each result, or
/// none.
SmallVector<Exchange, 1> getExchanges(Operation *op);

/// Checks that every tile in `kernel` has a layout that suits its team and the
/// operations that make and use it.
LogicalResult verifyLayouts(KernelOp kernel);

} // namespace mlir::tile::tilegpu

#endif // TILE_DIALECT_TILEGPU_UTILS_REARRANGEMENT_H
