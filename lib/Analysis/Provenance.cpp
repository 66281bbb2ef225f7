//===- Provenance.cpp - Which arguments a pointer comes from --------------===//

#include "tile/Analysis/Provenance.h"
#include "tile/Dialect/Tile/IR/Tile.h"

#include "mlir/Analysis/SliceWalk.h"

using namespace mlir;
using namespace mlir::tile;

SmallVector<BlockArgument> tile::getRootArguments(Value reference) {
  SmallVector<BlockArgument> roots;
  (void)walkSlice(reference, [&](Value value) {
    if (!refersToMemory(value.getType()))
      return WalkContinuation::skip();
    auto argument = dyn_cast<BlockArgument>(value);
    if (argument && isa<KernelOp>(argument.getOwner()->getParentOp())) {
      roots.push_back(argument);
      return WalkContinuation::skip();
    }
    if (auto predecessors = getControlFlowPredecessors(value))
      return WalkContinuation::advanceTo(*predecessors);
    // Pointers come neither from memory nor from integers, so any other
    // reference derives from its operation's operands.
    if (Operation *producer = value.getDefiningOp())
      return WalkContinuation::advanceTo(producer->getOperands());
    return WalkContinuation::skip();
  });
  return roots;
}

static bool isNoalias(BlockArgument argument) {
  auto kernel = cast<KernelOp>(argument.getOwner()->getParentOp());
  return kernel.getFacts(argument.getArgNumber()).getNoalias();
}

bool tile::mayAlias(Value first, Value second) {
  SmallVector<BlockArgument> secondRoots = getRootArguments(second);
  for (BlockArgument one : getRootArguments(first))
    for (BlockArgument other : secondRoots)
      if (one == other || (!isNoalias(one) && !isNoalias(other)))
        return true;
  return false;
}

void tile::forEachAccess(Operation *op, function_ref<void(Value, bool)> visit) {
  auto interface = dyn_cast<MemoryEffectOpInterface>(op);
  if (!interface)
    return;
  SmallVector<MemoryEffects::EffectInstance> effects;
  interface.getEffects(effects);
  for (const MemoryEffects::EffectInstance &effect : effects)
    if (effect.getValue() && refersToMemory(effect.getValue().getType()))
      visit(effect.getValue(), isa<MemoryEffects::Write>(effect.getEffect()));
}

bool tile::mayBeWrittenIn(Operation *scope, Value reference) {
  bool written = false;
  scope->walk([&](Operation *op) {
    forEachAccess(op, [&](Value target, bool isWrite) {
      written = written || (isWrite && mayAlias(target, reference));
    });
  });
  return written;
}
