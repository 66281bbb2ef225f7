//===- GroupSlices.cpp - Cut a tile once for all its slices ---------------===//

#include "tile/Dialect/TileGPU/Transforms/Passes.h"

#include "llvm/ADT/MapVector.h"

namespace mlir::tile::tilegpu {
#define GEN_PASS_DEF_GROUPSLICESPASS
#include "tile/Dialect/TileGPU/Transforms/Passes.h.inc"
} // namespace mlir::tile::tilegpu

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::tilegpu;

static bool isPlain(SliceOp slice) {
  return slice.getDynamicOffsets().empty() &&
         llvm::all_of(llvm::seq(slice.getType().getRank()),
                      [&](int64_t axis) { return slice.getStep(axis) == 1; });
}

static void group(ArrayRef<SliceOp> slices) {
  SliceOp first = slices.front();
  SmallVector<int64_t> offsets;
  for (SliceOp slice : slices)
    llvm::append_range(offsets, slice.getStaticOffsets());
  ImplicitLocOpBuilder builder(first.getLoc(), first);
  auto all = SlicesOp::create(builder,
                              SmallVector<Type>(slices.size(), first.getType()),
                              first.getSource(), offsets);
  for (auto [index, result] : llvm::enumerate(all.getResults())) {
    SliceOp slice = slices[index];
    slice.replaceAllUsesWith(result);
    slice.erase();
  }
}

namespace {
struct GroupSlices : tilegpu::impl::GroupSlicesPassBase<GroupSlices> {
  void runOnOperation() override {
    llvm::MapVector<std::tuple<Block *, Value, Type>, SmallVector<SliceOp>>
        siblings;
    getOperation().walk([&](SliceOp slice) {
      if (isPlain(slice) && !hasLayout(slice.getType()))
        siblings[{slice->getBlock(), slice.getSource(), slice.getType()}]
            .push_back(slice);
    });
    for (ArrayRef<SliceOp> slices : llvm::make_second_range(siblings))
      if (slices.size() > 1)
        group(slices);
  }
};
} // namespace
