//===- Provenance.cpp - Which arguments a pointer comes from --------------===//

#include "tile/Analysis/Provenance.h"
#include "tile/Analysis/Families.h"

#include "mlir/Analysis/SliceWalk.h"

using namespace mlir;
using namespace mlir::tile;

/// What control flow may pass to `value`. Upstream's
/// `getControlFlowPredecessors` is off by one for the arguments of `scf.for`.
static SmallVector<Value> getIncomingValues(RegionBranchOpInterface op,
                                            Value value) {
  RegionBranchInverseSuccessorMapping incoming;
  op.getSuccessorInputOperandMapping(incoming);
  return llvm::map_to_vector(incoming[value],
                             [](OpOperand *operand) { return operand->get(); });
}

SmallVector<BlockArgument> tile::getRootArguments(ValueRange references) {
  SmallVector<BlockArgument> roots;
  (void)walkSlice(references, [&](Value value) {
    if (!refersToMemory(value.getType()))
      return WalkContinuation::skip();
    auto argument = dyn_cast<BlockArgument>(value);
    if (argument && isa<KernelOp>(argument.getOwner()->getParentOp())) {
      roots.push_back(argument);
      return WalkContinuation::skip();
    }
    Operation *owner =
        argument ? argument.getOwner()->getParentOp() : value.getDefiningOp();
    if (auto branch = dyn_cast<RegionBranchOpInterface>(owner))
      return WalkContinuation::advanceTo(getIncomingValues(branch, value));
    // A tile that a back end has spilled may hold any pointers.
    if (!argument && hasTileShape(value.getType()) &&
        !isMemoryEffectFree(owner))
      return WalkContinuation::advanceTo(
          ValueRange(owner->getParentOfType<KernelOp>().getArguments()));
    // Pointers do not come from integers, so any other reference derives from
    // its operation's operands.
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
  bool written = isInFamily(scope);
  scope->walk([&](Operation *op) {
    // What the kernel does not write, only the rest of the system can.
    if (auto atomic = dyn_cast<AtomicAccess>(op))
      written |= atomic.acquires() && atomic.getScope() == MemoryScope::System;
    forEachAccess(op, [&](Value target, bool isWrite) {
      written = written || (isWrite && mayAlias(target, reference));
    });
  });
  return written;
}

bool tile::ordersAllAccesses(Operation *op) {
  auto atomic = dyn_cast<AtomicAccess>(op);
  return atomic ? atomic.getOrder() != MemoryOrder::Relaxed
                : isa<AssertOp, SpawnOp>(op) || isBarrier(op) || isGate(op);
}
