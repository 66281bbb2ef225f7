//===- ScalarizeLoads.cpp - Read single elements with no tile -------------===//

#include "tile/Dialect/Tile/IR/Tile.h"
#include "tile/Dialect/Tile/Transforms/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

namespace mlir::tile {
#define GEN_PASS_DEF_SCALARIZELOADSPASS
#include "tile/Dialect/Tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

static Value readElement(LoadOp load) {
  ImplicitLocOpBuilder builder(load.getLoc(), load);
  Value view = load.getView(), pointer = builder.createOrFold<BaseOp>(view);
  Value zero = arith::ConstantIndexOp::create(builder, 0);
  Value inside = arith::ConstantIntOp::create(builder, true, /*width=*/1);
  for (auto [axis, offset] : llvm::enumerate(load.getOffsets())) {
    Value extent = builder.createOrFold<arith::MaxSIOp>(
        builder.createOrFold<ExtentOp>(view, axis), zero);
    inside = builder.createOrFold<arith::AndIOp>(
        inside, builder.createOrFold<arith::CmpIOp>(arith::CmpIPredicate::ult,
                                                    offset, extent));
    pointer = OffsetOp::create(
        builder, pointer,
        builder.createOrFold<arith::MulIOp>(
            offset, builder.createOrFold<StrideOp>(view, axis)));
  }
  return GatherOp::create(builder, getElementTypeOrSelf(load.getType()),
                          pointer, inside, load.getPadding());
}

namespace {
struct ScalarizeLoads : tile::impl::ScalarizeLoadsPassBase<ScalarizeLoads> {
  void runOnOperation() override {
    SmallVector<LoadOp> loads;
    getOperation().walk([&](LoadOp load) {
      if (!load->use_empty() &&
          llvm::all_of(load->getUsers(), [](Operation *user) {
            return isa<ReshapeOp>(user) &&
                   !hasTileShape(user->getResult(0).getType());
          }))
        loads.push_back(load);
    });
    for (LoadOp load : loads) {
      Value element = readElement(load);
      for (Operation *reshape : llvm::make_early_inc_range(load->getUsers())) {
        reshape->getResult(0).replaceAllUsesWith(element);
        reshape->erase();
      }
      load.erase();
    }
  }
};
} // namespace
