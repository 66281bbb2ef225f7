//===- LookAheadSlice.cpp - What leads a loop to its calls ----------------===//

#include "LookAheadSlice.h"

#include "tile/Dialect/Fork/IR/Fork.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::fork;

//===----------------------------------------------------------------------===//
// Failures
//===----------------------------------------------------------------------===//

/// Sees through checks of constants, such as that of the divisor in `x % 7`.
static SetVector<Block *> findReachableBlocks(func::FuncOp function) {
  DenseMap<Value, Attribute> constants;
  SetVector<Block *> reached;
  reached.insert(&function.front());
  for (size_t next = 0; next < reached.size(); ++next) {
    for (Operation &op : *reached[next]) {
      SmallVector<Attribute> operands =
          llvm::map_to_vector(op.getOperands(), [&](Value operand) {
            return constants.lookup(operand);
          });
      SmallVector<OpFoldResult> folded;
      if (auto branch = dyn_cast<BranchOpInterface>(op)) {
        if (Block *taken = branch.getSuccessorForOperands(operands))
          reached.insert(taken);
        else
          reached.insert_range(op.getSuccessors());
      } else if (isa<arith::ArithDialect>(op.getDialect()) &&
                 !llvm::is_contained(operands, Attribute()) &&
                 succeeded(op.fold(operands, folded))) {
        for (auto [result, known] : llvm::zip(op.getResults(), folded))
          constants[result] = dyn_cast<Attribute>(known);
      }
    }
  }
  return reached;
}

/// The kind is not enough: Python has OverflowErrors of its own, as in `raise`.
static bool reportsIntegerOverflow(Block &block) {
  auto fail = dyn_cast<FailOp>(block.front());
  return fail && fail.getKind() == "OverflowError" &&
         fail.getMessage() == "the result does not fit 64 bits";
}

Failures::Failures(const Calls &calls) {
  for (func::FuncOp function : calls.getFunctions()) {
    SetVector<Block *> reachable = findReachableBlocks(function);
    for (Block &block : function) {
      if (!reachable.contains(&block) || reportsIntegerOverflow(block))
        negligible.insert(&block);
      else if (llvm::any_of(block, [&](Operation &op) {
                 return isa<FailOp>(op) || canFail(calls.getCallee(&op));
               }))
        failing.insert(function);
    }
  }
}

//===----------------------------------------------------------------------===//
// LoopSlice
//===----------------------------------------------------------------------===//

/// Whether each edge inside the loop goes to the header or to a later block.
/// Unlike `isInnermost`, this also notices cycles that have several entries.
static bool hasAcyclicBody(const CFGLoop &loop) {
  DenseSet<Block *> earlier;
  for (Block *block : loop.getBlocks().drop_front()) {
    earlier.insert(block);
    if (llvm::any_of(block->getSuccessors(),
                     [&](Block *next) { return earlier.contains(next); }))
      return false;
  }
  return true;
}

static Value getPassedValue(BlockOperand &edge, Value argument) {
  return cast<BranchOpInterface>(edge.getOwner())
      .getSuccessorOperands(
          edge.getOperandNumber())[cast<BlockArgument>(argument)
                                       .getArgNumber()];
}

/// Leaves out what a branch passes on, which is up to its successors.
static OperandRange getOwnOperands(Operation *op) {
  return op->getOperands().take_front(isa<cf::CondBranchOp>(op) ? 1
                                      : isa<cf::BranchOp>(op)
                                          ? 0
                                          : op->getNumOperands());
}

std::optional<LoopSlice> LoopSlice::find(const CFGLoop &loop,
                                         const Calls &calls,
                                         const Failures &failures) {
  if (!hasAcyclicBody(loop))
    return std::nullopt;

  LoopSlice slice(loop);
  SmallVector<Operation *> negligibleChecks;
  for (Block *block : loop.getBlocks()) {
    for (func::CallOp call : block->getOps<func::CallOp>()) {
      func::FuncOp callee = calls.getCallee(call);
      if (calls.isLengthy(callee))
        slice.lengthyCalls.push_back(call);
      if (calls.isLengthy(callee) || failures.canFail(callee))
        slice.add(call);
    }
    for (Block *next : block->getSuccessors()) {
      if (loop.contains(next))
        continue;
      if (failures.isNegligible(next))
        negligibleChecks.push_back(block->getTerminator());
      else
        slice.add(block->getTerminator());
    }
  }
  slice.addDecidingBranches();

  auto isIndependent = [&](func::CallOp call) {
    return llvm::none_of(call.getResults(), [&](Value result) {
      return slice.values.contains(result);
    });
  };
  // A `fork.wanted` may not give the same answer twice.
  if (llvm::none_of(slice.lengthyCalls, isIndependent) ||
      llvm::any_of(slice.ops, llvm::IsaPred<WantedOp>))
    return std::nullopt;

  // No call may be made with a number that has wrapped around.
  for (Operation *check : negligibleChecks)
    slice.addIfComputable(check);
  return slice;
}

/// Adds the operation, and all in the loop that its operands come from.
void LoopSlice::add(Operation *root) {
  SmallVector<Value> pending;
  auto insert = [&](Operation *op) {
    blocks.insert(op->getBlock());
    if (ops.insert(op).second)
      llvm::append_range(pending, getOwnOperands(op));
  };
  insert(root);
  while (!pending.empty()) {
    Value value = pending.pop_back_val();
    Block *block = value.getParentBlock();
    if (!loop->contains(block) || value.getDefiningOp<arith::ConstantOp>() ||
        !values.insert(value).second)
      continue;
    if (Operation *op = value.getDefiningOp()) {
      insert(op);
      continue;
    }
    blocks.insert(block);
    for (BlockOperand &edge : block->getUses())
      if (loop->contains(edge.getOwner()->getBlock()))
        pending.push_back(getPassedValue(edge, value));
  }
}

/// A branch matters if its sides come to different parts of the slice, or to
/// the same with different values. Post-dominance would be too coarse: to it,
/// every check is a way out, and every `continue` a choice of the next state.
void LoopSlice::addDecidingBranches() {
  auto decides = [&](Block *block) {
    BlockOperand &onward = skipToSlice(getOnwardEdge(block));
    return llvm::any_of(
        block->getTerminator()->getBlockOperands(), [&](BlockOperand &edge) {
          BlockOperand &other = skipToSlice(edge);
          return loop->contains(edge.get()) &&
                 (other.get() != onward.get() ||
                  getPassedValues(other) != getPassedValues(onward));
        });
  };
  for (size_t known = 0; std::exchange(known, ops.size()) != ops.size();)
    for (Block *block : llvm::reverse(loop->getBlocks()))
      if (!contains(block->getTerminator()) && decides(block))
        add(block->getTerminator());
}

/// Adds a check that takes only arithmetic on what the slice has already, as
/// any check of the slice's own arithmetic does.
void LoopSlice::addIfComputable(Operation *check) {
  LoopSlice larger = *this;
  larger.add(check);
  larger.addDecidingBranches();
  if (llvm::all_of(larger.values, [&](Value value) {
        Operation *op = value.getDefiningOp();
        return values.contains(value) || (op && isMemoryEffectFree(op));
      }))
    *this = std::move(larger);
}

SmallVector<Value> LoopSlice::getArguments(Block *block) const {
  return llvm::to_vector_of<Value>(
      llvm::make_filter_range(block->getArguments(), [&](Value argument) {
        return values.contains(argument);
      }));
}

SmallVector<Value> LoopSlice::getPassedValues(BlockOperand &edge) const {
  return llvm::map_to_vector(getArguments(edge.get()), [&](Value argument) {
    return getPassedValue(edge, argument);
  });
}

BlockOperand &LoopSlice::getOnwardEdge(Block *block) const {
  return *llvm::find_if(
      block->getTerminator()->getBlockOperands(),
      [&](BlockOperand &edge) { return loop->contains(edge.get()); });
}

BlockOperand &LoopSlice::skipToSlice(BlockOperand &edge) const {
  BlockOperand *last = &edge;
  while (last->get() != loop->getHeader() && loop->contains(last->get()) &&
         !blocks.contains(last->get()))
    last = &getOnwardEdge(last->get());
  return *last;
}

/// What the slice uses, and does not define, from `first` to the iteration's
/// end.
SetVector<Value> LoopSlice::getIterationInputs(Operation *first) const {
  SetVector<Value> inputs;
  DenseSet<Value> defined;
  DenseSet<Block *> reached = {first->getBlock()};
  auto use = [&](ValueRange used) {
    for (Value value : used)
      if (!defined.contains(value) && !value.getDefiningOp<arith::ConstantOp>())
        inputs.insert(value);
  };
  for (Block *block : loop->getBlocks()) {
    if (!reached.contains(block))
      continue;
    bool isFirst = block == first->getBlock();
    if (!isFirst)
      defined.insert_range(block->getArguments());
    for (Operation &op : llvm::make_range(
             isFirst ? first->getIterator() : block->begin(), block->end())) {
      if (contains(&op))
        use(getOwnOperands(&op));
      defined.insert_range(op.getResults());
    }
    for (BlockOperand &edge : block->getTerminator()->getBlockOperands()) {
      use(getPassedValues(edge));
      reached.insert(edge.get());
    }
  }
  return inputs;
}

SmallVector<Value> LoopSlice::getState(Operation *first) const {
  SetVector<Value> state = getIterationInputs(first);
  for (Value value : getIterationInputs(&loop->getHeader()->front()))
    if (!loop->contains(value.getParentBlock()))
      state.insert(value);
  return SmallVector<Value>(state.getArrayRef());
}
