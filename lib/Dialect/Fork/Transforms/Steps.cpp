//===- Steps.cpp - Code that runs in one sequence -------------------------===//

#include "Steps.h"

using namespace mlir;
using namespace mlir::tile::fork;

SmallVector<Value> Step::listOperands() const {
  SmallVector<Value> operands(op->getOperands());
  for (Block *block : between)
    for (Operation &inner : *block)
      llvm::append_range(operands, inner.getOperands());
  return operands;
}

SmallVector<Value> Step::listValues() const {
  SmallVector<Value> values(op->getResults());
  for (Block *block : between) {
    llvm::append_range(values, block->getArguments());
    for (Operation &inner : *block)
      llvm::append_range(values, inner.getResults());
  }
  if (meeting)
    llvm::append_range(values, meeting->getArguments());
  return values;
}

StepLister::StepLister(func::FuncOp function, const Calls &calls)
    : calls(calls), meetings(function) {
  for (BlockOperand *edge : findBackEdges(function))
    latches.insert(edge->getOwner()->getBlock());
}

bool StepLister::isLengthyCall(Operation &op) const {
  func::FuncOp callee = calls.getCallee(&op);
  return callee && calls.isLengthy(callee);
}

Sequence StepLister::list(Block *block,
                          const DenseSet<Block *> &excluded) const {
  Sequence steps;
  for (; block; block = steps.back().meeting)
    for (Operation &op : *block) {
      Step step = {&op};
      if (op.getNumSuccessors())
        step.meeting = meetings.find(block, step.between);
      if (isTailCall(&op) ||
          (&op == &block->back() &&
           (!step.meeting || excluded.contains(step.meeting)))) {
        steps.push_back({&op});
        return steps;
      }
      step.isLengthy =
          isLengthyCall(op) || llvm::any_of(step.between, [&](Block *inner) {
            return latches.contains(inner) ||
                   llvm::any_of(*inner, [&](Operation &each) {
                     return isLengthyCall(each);
                   });
          });
      steps.push_back(std::move(step));
    }
  return steps;
}
