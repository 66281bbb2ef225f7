//===- Flow.cpp - The blocks of a recursive program -----------------------===//

#include "tile/Dialect/Fork/Transforms/Flow.h"
#include "tile/Dialect/Fork/IR/Fork.h"

#include "mlir/Analysis/CFGLoopInfo.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "llvm/ADT/PostOrderIterator.h"

using namespace mlir;
using namespace mlir::tile::fork;

bool tile::fork::isFailing(Block *block) { return isa<FailOp>(block->back()); }

Block *tile::fork::splitBefore(Operation *op) {
  Block *head = op->getBlock(), *rest = head->splitBlock(op);
  OpBuilder builder = OpBuilder::atBlockEnd(head);
  cf::BranchOp::create(builder, op->getLoc(), rest);
  return rest;
}

Block *tile::fork::splitEdge(BlockOperand &edge) {
  auto branch = cast<BranchOpInterface>(edge.getOwner());
  SuccessorOperands passed =
      branch.getSuccessorOperands(edge.getOperandNumber());
  OpBuilder builder(branch);
  Block *between = builder.createBlock(edge.get());
  cf::BranchOp::create(builder, branch.getLoc(), edge.get(),
                       passed.getForwardedOperands());
  passed.erase(0, passed.size());
  edge.set(between);
  return between;
}

Block *tile::fork::addEntryBlock(func::FuncOp function) {
  Block *old = &function.front();
  OpBuilder builder(function);
  Block *entry = builder.createBlock(
      old, old->getArgumentTypes(),
      SmallVector<Location>(old->getNumArguments(), function.getLoc()));
  cf::BranchOp::create(builder, function.getLoc(), old, entry->getArguments());
  return old;
}

SmallVector<Value> tile::fork::getIncoming(BlockArgument argument) {
  return llvm::map_to_vector(
      argument.getOwner()->getUses(), [&](BlockOperand &edge) {
        return cast<BranchOpInterface>(edge.getOwner())
            .getSuccessorOperands(
                edge.getOperandNumber())[argument.getArgNumber()];
      });
}

Meetings::Meetings(func::FuncOp function) : dominance(function) {
  if (function.getBody().hasOneBlock())
    return;
  CFGLoopInfo loops(dominance.getDomTree(&function.getBody()));
  for (auto [index, block] : llvm::enumerate(
           llvm::ReversePostOrderTraversal<Block *>(&function.front())))
    ranks[block] = {-static_cast<int>(loops.getLoopDepth(block)), index};
}

Block *Meetings::find(Block *start, SetVector<Block *> &between) const {
  auto isEnclosed = [&](Block *block) {
    return llvm::all_of(block->getPredecessors(), [&](Block *from) {
      return from == start || between.contains(from);
    });
  };
  SetVector<Block *> frontier;
  for (Block *last = start; !isa<func::ReturnOp>(last->back());) {
    for (Block *next : last->getSuccessors()) {
      if (!dominance.properlyDominates(start, next))
        return nullptr;
      if (isFailing(next))
        between.insert(next);
      else if (!between.contains(next))
        frontier.insert(next);
    }
    if (frontier.empty())
      return nullptr;
    if (frontier.size() == 1 && isEnclosed(frontier.front()) &&
        llvm::all_of(between, isEnclosed))
      return frontier.front();
    last = *llvm::min_element(frontier, [&](Block *a, Block *b) {
      return ranks.at(a) < ranks.at(b);
    });
    frontier.remove(last);
    between.insert(last);
  }
  return nullptr;
}
