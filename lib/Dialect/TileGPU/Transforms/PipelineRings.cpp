//===- PipelineRings.cpp - Fill a ring some trips ahead -------------------===//
//
//                              for k in the first d trips: ring_fill k
//   for k {                    for k {
//     ring_fill k                ring_wait
//     ring_wait        =>        ...
//     ...                        ring_release
//     ring_release               if trip k + d will run: ring_fill k + d
//   }                          }
//
// The scalars that the fill needs are computed d trips ahead with it, and so
// carried twice.
//
//===----------------------------------------------------------------------===//

#include "ProducerSlice.h"
#include "tile/Dialect/TileGPU/Transforms/Passes.h"
#include "tile/Dialect/TileGPU/Utils/Loops.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

namespace mlir::tile::tilegpu {
#define GEN_PASS_DEF_PIPELINERINGSPASS
#include "tile/Dialect/TileGPU/Transforms/Passes.h.inc"
} // namespace mlir::tile::tilegpu

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::tilegpu;

/// The fill of a ring whose only uses are a fill, a wait and a release, in that
/// order in one block.
static RingFillOp matchPlainUse(RingOp ring) {
  auto users = llvm::to_vector(ring->getUsers());
  if (users.size() != 3 || !llvm::all_of(users, [&](Operation *user) {
        return user->getBlock() == users[0]->getBlock();
      }))
    return nullptr;
  llvm::sort(users,
             [](Operation *a, Operation *b) { return a->isBeforeInBlock(b); });
  if (!isa<RingWaitOp>(users[1]) || !isa<RingReleaseOp>(users[2]))
    return nullptr;
  return dyn_cast<RingFillOp>(users[0]);
}

/// The counter `trips` after one that is below the loop's bound, and whether it
/// is below it too. Only then is it sure not to have wrapped.
static std::pair<Value, Value> lookAhead(ImplicitLocOpBuilder &builder,
                                         scf::ForOp loop, Value counter,
                                         int64_t trips) {
  auto number = [&](int64_t value) -> Value {
    return arith::ConstantOp::create(
        builder, builder.getIntegerAttr(counter.getType(), value));
  };
  Value count = number(trips);
  Value left = arith::SubIOp::create(builder, loop.getUpperBound(), counter);
  left = arith::SubIOp::create(builder, left, number(1));
  Value runs = arith::CmpIOp::create(
      builder, arith::CmpIPredicate::uge,
      arith::DivUIOp::create(builder, left, count), loop.getStep());
  Value distance = arith::MulIOp::create(builder, loop.getStep(), count);
  // The step keeps what is known of the counter's divisibility.
  return {arith::AddIOp::create(builder, counter, distance), runs};
}

static scf::ForOp cloneSlice(const ProducerSlice &slice, scf::ForOp loop,
                             OpBuilder &builder) {
  IRMapping mapping;
  slice.clone({loop->getIterator(), std::next(loop->getIterator())}, builder,
              mapping);
  return cast<scf::ForOp>(*std::prev(builder.getInsertionPoint()));
}

static void pipeline(RingOp ring) {
  RingFillOp fill = matchPlainUse(ring);
  int64_t trips = ring.getSlots().value_or(1) - 1;
  auto loop = fill ? fill->getParentOfType<scf::ForOp>() : nullptr;
  ProducerSlice slice;
  if (!loop || trips == 0 || !loop.getInductionVar().getType().isIndex() ||
      loop.getUnsignedCmp() || failed(slice.add(fill)))
    return;

  ImplicitLocOpBuilder builder(fill.getLoc(), loop);
  auto [end, isShorter] = lookAhead(builder, loop, loop.getLowerBound(), trips);
  isShorter = arith::AndIOp::create(
      builder, isShorter,
      arith::CmpIOp::create(builder, arith::CmpIPredicate::slt,
                            loop.getLowerBound(), loop.getUpperBound()));
  end = arith::SelectOp::create(builder, isShorter, end, loop.getUpperBound());
  scf::ForOp prologue = cloneSlice(slice, loop, builder);
  prologue.setUpperBound(end);
  keepRolled(prologue);
  scf::ForOp trip = cloneSlice(slice, loop, builder);
  fill.erase();

  IRRewriter rewriter(loop.getContext());
  auto fillAhead = [&](OpBuilder &, Location, ArrayRef<BlockArgument> carried) {
    // At the end of a trip, the slot to fill was released a whole trip ago, so
    // no warp waits for another. With two slots that would leave no overlap.
    Block *body = loop.getBody();
    builder.setInsertionPoint(trips > 1 ? body->getTerminator()
                                        : &body->front());
    auto [counter, runs] =
        lookAhead(builder, loop, loop.getInductionVar(), trips);
    auto branch = scf::IfOp::create(builder, trip.getResultTypes(), runs,
                                    /*addThenBlock=*/true,
                                    /*addElseBlock=*/true);
    SmallVector<Value> arguments = {counter};
    llvm::append_range(arguments, carried);
    rewriter.mergeBlocks(trip.getBody(), branch.thenBlock(), arguments);
    builder.setInsertionPointToStart(branch.elseBlock());
    scf::YieldOp::create(builder, ValueRange(arguments).drop_front());
    return SmallVector<Value>(branch.getResults());
  };
  (void)loop.replaceWithAdditionalYields(rewriter, prologue.getResults(),
                                         /*replaceInitOperandUsesInLoop=*/false,
                                         fillAhead);
  trip.erase();
}

namespace {
struct PipelineRings : tilegpu::impl::PipelineRingsPassBase<PipelineRings> {
  void runOnOperation() override {
    llvm::for_each(getOperation().getOps<RingOp>(), pipeline);
  }
};
} // namespace
