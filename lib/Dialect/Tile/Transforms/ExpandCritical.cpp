//===- ExpandCritical.cpp - Take and release locks ------------------------===//

#include "Support.h"
#include "tile/Dialect/Tile/IR/Tile.h"
#include "tile/Dialect/Tile/Transforms/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::tile {
#define GEN_PASS_DEF_EXPANDCRITICALPASS
#include "tile/Dialect/Tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

static void expand(CriticalOp op) {
  ImplicitLocOpBuilder builder(op.getLoc(), op);
  Value free = arith::ConstantIntOp::create(builder, 0, 32);
  Value held = arith::ConstantIntOp::create(builder, 1, 32);
  auto unlock = [&] {
    return AtomicStoreOp::create(builder, free, op.getLock(), /*mask=*/nullptr,
                                 MemoryOrder::Release, op.getScope());
  };

  auto wait = scf::WhileOp::create(builder, TypeRange(), ValueRange(), nullptr,
                                   nullptr);
  builder.setInsertionPointToStart(wait.getBeforeBody());
  Value before = AtomicCasOp::create(
      builder, free.getType(), op.getLock(), free, held,
      /*mask=*/nullptr, MemoryOrder::Acquire, op.getScope());
  before.getDefiningOp()->setAttr(kLocksAttrName, builder.getUnitAttr());
  scf::ConditionOp::create(
      builder,
      arith::CmpIOp::create(builder, arith::CmpIPredicate::ne, before, free),
      ValueRange());
  builder.setInsertionPointToStart(wait.getAfterBody());
  scf::YieldOp::create(builder);

  // A lock that stayed held would hang the next launch.
  op.walk([&](AssertOp check) {
    builder.setInsertionPoint(check);
    Value holds = reduceAll(builder, check.getCondition());
    check.getConditionMutable().set(holds);
    auto branch = scf::IfOp::create(builder, holds, /*withElseRegion=*/true);
    builder.setInsertionPointToStart(branch.elseBlock());
    unlock();
  });

  Operation *end = op.getBody()->getTerminator();
  builder.setInsertionPoint(end);
  unlock()->setAttr(kUnlocksAttrName, builder.getUnitAttr());
  op.replaceAllUsesWith(end->getOperands());
  end->erase();
  op->getBlock()->getOperations().splice(op->getIterator(),
                                         op.getBody()->getOperations());
  op.erase();
}

namespace {
struct ExpandCritical : tile::impl::ExpandCriticalPassBase<ExpandCritical> {
  void runOnOperation() override { getOperation().walk(expand); }
};
} // namespace
