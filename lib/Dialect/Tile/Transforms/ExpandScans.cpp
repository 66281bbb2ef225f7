//===- ExpandScans.cpp - Scans as shifts and elementwise operations -------===//

#include "tile/Dialect/Tile/IR/Tile.h"
#include "tile/Dialect/Tile/Transforms/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/IRMapping.h"

namespace mlir::tile {
#define GEN_PASS_DEF_EXPANDSCANSPASS
#include "tile/Dialect/Tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

/// Runs the combiner of `scan` on whole tiles.
static SmallVector<Value> combine(ImplicitLocOpBuilder &builder, ScanOp scan,
                                  ValueRange earlier, ValueRange later) {
  Block &body = *scan.getBody();
  auto asTile = [&](Type element) {
    return RankedTensorType::get(scan.getInputShape(), element);
  };
  IRMapping mapping;
  mapping.map(body.getArguments().take_front(earlier.size()), earlier);
  mapping.map(body.getArguments().drop_front(earlier.size()), later);
  auto getTiles = [&](Operation &op) {
    return llvm::map_to_vector(op.getOperands(), [&](Value operand) -> Value {
      Value mapped = mapping.lookupOrDefault(operand);
      if (hasTileShape(mapped.getType()))
        return mapped;
      return BroadcastOp::create(builder, asTile(mapped.getType()), mapped);
    });
  };
  for (Operation &op : body.without_terminator()) {
    SmallVector<Value> operands = getTiles(op);
    Operation *copy = builder.clone(op, mapping);
    if (operands.empty())
      continue;
    copy->setOperands(operands);
    for (Value result : copy->getResults())
      result.setType(asTile(result.getType()));
  }
  return getTiles(*body.getTerminator());
}

/// Moves `tile` on by `distance` in the scan's direction, with `identity`
/// behind it.
static Value shift(ImplicitLocOpBuilder &builder, ScanOp scan, Value tile,
                   TypedAttr identity, int64_t distance) {
  auto type = cast<RankedTensorType>(tile.getType());
  int64_t axis = scan.getAxis();
  auto withLength = [&](int64_t length) {
    SmallVector<int64_t> shape(type.getShape());
    shape[axis] = length;
    return type.clone(shape);
  };
  SmallVector<int64_t> offsets(type.getRank());
  offsets[axis] = scan.getReverse() ? distance : 0;
  std::array<Value, 2> parts = {
      arith::ConstantOp::create(
          builder, DenseElementsAttr::get(withLength(distance), identity)),
      SliceOp::create(builder, withLength(type.getDimSize(axis) - distance),
                      tile, ValueRange(), offsets, /*steps=*/nullptr)};
  if (scan.getReverse())
    std::swap(parts[0], parts[1]);
  return ConcatOp::create(builder, type, parts, axis);
}

static void expand(ScanOp scan) {
  ImplicitLocOpBuilder builder(scan.getLoc(), scan);
  SmallVector<Value> tiles = scan.getInputs();
  for (int64_t distance = 1; distance < scan.getInputShape()[scan.getAxis()];
       distance *= 2) {
    SmallVector<Value> earlier;
    for (auto [tile, identity] : llvm::zip_equal(tiles, scan.getIdentities()))
      earlier.push_back(
          shift(builder, scan, tile, cast<TypedAttr>(identity), distance));
    tiles = combine(builder, scan, earlier, tiles);
  }
  scan.replaceAllUsesWith(tiles);
  scan.erase();
}

namespace {
struct ExpandScans : tile::impl::ExpandScansPassBase<ExpandScans> {
  void runOnOperation() override { getOperation().walk(expand); }
};
} // namespace
