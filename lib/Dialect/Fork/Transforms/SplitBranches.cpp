//===- SplitBranches.cpp - Part calls from what waits for others ----------===//

#include "Steps.h"
#include "tile/Dialect/Fork/IR/Fork.h"
#include "tile/Dialect/Fork/Transforms/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "llvm/ADT/PostOrderIterator.h"

namespace mlir::tile::fork {
#define GEN_PASS_DEF_SPLITBRANCHESPASS
#include "tile/Dialect/Fork/Transforms/Passes.h.inc"
} // namespace mlir::tile::fork

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::fork;

namespace {
/// A branch, and for each side the steps at its start that are to come first.
struct Candidate {
  cf::CondBranchOp branch;
  std::array<Sequence, 2> heads = {};
  /// The operation that follows those, if there are any.
  std::array<Operation *, 2> rests = {};
};

class Search {
public:
  Search(func::FuncOp function, const Calls &calls) : lister(function, calls) {
    for (Block *block :
         llvm::ReversePostOrderTraversal<Block *>(&function.front()))
      if (!found && !seen.contains(block))
        visit(lister.list(block, seen), {}, 0);
  }

  /// An inner one comes before the branch that holds it.
  std::optional<Candidate> found;

private:
  static constexpr unsigned kMostNesting = 32;

  static bool usesAny(const Step &step, const DenseSet<Value> &values) {
    return llvm::any_of(step.listOperands(),
                        [&](Value value) { return values.contains(value); });
  }

  /// `awaited` has the values that come from the latest lengthy step.
  void visit(ArrayRef<Step> steps, DenseSet<Value> awaited, unsigned depth) {
    for (const Step &step : steps)
      seen.insert(step.op->getBlock());
    for (const Step &step : steps) {
      auto branch = dyn_cast<cf::CondBranchOp>(step.op);
      if (branch && !awaited.empty() && depth < kMostNesting &&
          !awaited.contains(branch.getCondition()))
        visitBranch(step, awaited, depth);
      if (found)
        return;
      if (step.isLengthy)
        awaited.clear();
      if (step.isLengthy || usesAny(step, awaited))
        awaited.insert_range(step.listValues());
    }
  }

  void visitBranch(const Step &step, const DenseSet<Value> &awaited,
                   unsigned depth) {
    // Such a step can run beside the earlier one as it is.
    if (step.meeting && !usesAny(step, awaited))
      return;
    Candidate candidate = {cast<cf::CondBranchOp>(step.op)};
    for (auto [side, block] : llvm::enumerate(step.op->getSuccessors())) {
      if (seen.contains(block) || !block->hasOneUse() ||
          block->getNumArguments())
        continue;
      Sequence steps = lister.list(block, seen);
      visit(steps, awaited, depth + 1);
      if (found)
        return;
      for (size_t index = 0;
           !usesAny(steps[index], awaited) && index + 1 < steps.size(); ++index)
        if (steps[index].isLengthy) {
          candidate.heads[side].assign(steps.begin(), &steps[index + 1]);
          candidate.rests[side] = steps[index + 1].op;
        }
    }
    if (candidate.rests[0] || candidate.rests[1])
      found = std::move(candidate);
  }

  StepLister lister;
  DenseSet<Block *> seen;
};

struct SplitBranches : tile::fork::impl::SplitBranchesPassBase<SplitBranches> {
  /// Each takes a new look at the whole function.
  static constexpr unsigned kMostSplits = 64;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    if (failed(checkStage(module, Stage::Written)))
      return signalPassFailure();
    if (llvm::range_size(module.getOps<ConstructorOp>()) > UINT16_MAX)
      return;
    Calls calls(module);
    unused = nullptr;
    for (func::FuncOp function : calls.getFunctions())
      for (unsigned count = 0; count < kMostSplits; ++count) {
        std::optional<Candidate> candidate = Search(function, calls).found;
        if (!candidate)
          break;
        split(*candidate);
      }
  }

  /// Stands for a value of the side that was not taken.
  Value makeUnused(ImplicitLocOpBuilder &builder, Type type) {
    if (!isa<RefType>(type))
      return arith::ConstantOp::create(builder, builder.getZeroAttr(type));
    if (!unused) {
      ImplicitLocOpBuilder apart(builder.getLoc(), builder.getContext());
      unused = ConstructorOp::create(apart, apart.getStringAttr("Unused"),
                                     apart.getTypeArrayAttr({}));
      SymbolTable(getOperation()).insert(unused);
    }
    return MakeOp::create(builder, type, unused.getSymName(), ValueRange());
  }

  /// Branches twice on the condition: to the heads, and then to the rest.
  void split(Candidate &candidate) {
    cf::CondBranchOp branch = candidate.branch;
    Block *before = branch->getBlock(), *meeting = before->splitBlock(branch);
    ImplicitLocOpBuilder builder(branch.getLoc(), branch);
    std::array<Block *, 2> firsts, lasts;
    SmallVector<std::pair<Value, unsigned>> passed;
    for (unsigned side : {0, 1}) {
      Operation *rest = candidate.rests[side];
      if (!rest) {
        firsts[side] = lasts[side] = builder.createBlock(meeting);
        continue;
      }
      firsts[side] = branch->getSuccessor(side);
      lasts[side] = rest->getBlock();
      branch->setSuccessor(lasts[side]->splitBlock(rest), side);
      DenseSet<Block *> inside = {lasts[side]};
      for (const Step &step : candidate.heads[side]) {
        inside.insert(step.op->getBlock());
        inside.insert_range(step.between);
      }
      auto isOutside = [&](OpOperand &use) {
        return !inside.contains(use.getOwner()->getBlock());
      };
      for (const Step &step : candidate.heads[side])
        for (Value value : step.listValues())
          if (llvm::any_of(value.getUses(), isOutside)) {
            value.replaceUsesWithIf(
                meeting->addArgument(value.getType(), value.getLoc()),
                isOutside);
            passed.emplace_back(value, side);
          }
    }
    for (unsigned side : {0, 1}) {
      builder.setInsertionPointToEnd(lasts[side]);
      SmallVector<Value> values;
      for (auto [value, from] : passed)
        values.push_back(from == side ? value
                                      : makeUnused(builder, value.getType()));
      cf::BranchOp::create(builder, meeting, values);
    }
    builder.setInsertionPointToEnd(before);
    cf::CondBranchOp::create(builder, branch.getCondition(), firsts[0],
                             firsts[1]);
  }

  ConstructorOp unused;
};
} // namespace
