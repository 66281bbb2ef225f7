//===- LowerPanelCaches.cpp - Search the caches of packed panels ----------===//

#include "tile/Dialect/TileCPU/Transforms/Passes.h"
#include "tile/Dialect/TileCPU/Utils/Emitter.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

namespace mlir::tile::cpu {
#define GEN_PASS_DEF_LOWERPANELCACHESPASS
#include "tile/Dialect/TileCPU/Transforms/Passes.h.inc"
} // namespace mlir::tile::cpu

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::cpu;

// The words of a cache's state.
static constexpr int64_t kCount = 0, kLastGiven = 1, kScope = 2;

static void lower(FindPanelOp op) {
  Emitter emitter(op);
  Value state = op.getState(), table = op.getStorage();
  int64_t numKeys = op.getKeys().size();
  Value isSameScope = emitter.loadIndex(state, kScope).equals(op.getScope());
  Index count =
      emitter.select(isSameScope, emitter.loadIndex(state, kCount), 0);

  Values search = emitter.loopWhile(
      {emitter.constant(emitter.getI1Type(), 0),
       emitter.loadIndex(state, kLastGiven), count},
      [&](Values &values) {
        Value hasMore = emitter.index(values[2]).isAtLeast(1);
        return emitter.both(hasMore, emitter.negate(values[0]));
      },
      [&](ValueRange values) -> Values {
        Index next = emitter.index(values[1]) + 1;
        Index entry = emitter.select(next.isLess(count), next, 0);
        Value matches = emitter.constant(emitter.getI1Type(), 1);
        for (auto [i, key] : llvm::enumerate(op.getKeys()))
          matches = emitter.both(
              matches, emitter.loadIndex(table, entry * numKeys + int64_t(i))
                           .equals(key));
        return {matches, entry, emitter.index(values[2]) - 1};
      });

  // A cache that cannot hold one block's panels would never hit. It then keeps
  // to its first entry, which at least stays in the processor's cache.
  Value found = search[0];
  Value hasRoom = count.isLess(op.getCapacity());
  hasRoom = emitter.both(
      hasRoom, emitter.index(op.getCapacity()).isAtLeast(op.getPerBlock()));
  Index entry =
      emitter.select(found, search[1], emitter.select(hasRoom, count, 0));
  for (auto [i, key] : llvm::enumerate(op.getKeys()))
    emitter.store(key, table, entry * numKeys + int64_t(i));
  emitter.store(emitter.select(found, count, entry + 1), state, kCount);
  emitter.store(entry, state, kLastGiven);
  emitter.store(op.getScope(), state, kScope);

  Value panel = emitter.advance(
      table, entry * op.getBytes() +
                 FindPanelOp::getTableBytes(numKeys, op.getCapacity()));
  op->replaceAllUsesWith(ValueRange{panel, found});
  op.erase();
}

namespace {
struct LowerPanelCaches
    : cpu::impl::LowerPanelCachesPassBase<LowerPanelCaches> {
  void runOnOperation() override { getOperation().walk(lower); }
};
} // namespace
