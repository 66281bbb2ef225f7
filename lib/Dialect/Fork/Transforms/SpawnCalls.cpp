//===- SpawnCalls.cpp - Let independent calls run in parallel -------------===//

#include "Steps.h"
#include "tile/Dialect/Fork/IR/Fork.h"
#include "tile/Dialect/Fork/Transforms/Calls.h"
#include "tile/Dialect/Fork/Transforms/Flow.h"
#include "tile/Dialect/Fork/Transforms/Passes.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Transforms/RegionUtils.h"
#include "llvm/ADT/PostOrderIterator.h"

#include <set>

namespace mlir::tile::fork {
#define GEN_PASS_DEF_SPAWNCALLSPASS
#include "tile/Dialect/Fork/Transforms/Passes.h.inc"
} // namespace mlir::tile::fork

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::fork;

namespace {
/// The steps from `first` up to `beside` are spawned, and joined before `join`.
struct Split {
  size_t first, beside, join;
};

class Spawner {
public:
  explicit Spawner(ModuleOp module) : calls(module), symbols(module) {}

  void run() {
    pending.assign(calls.getFunctions());
    while (!pending.empty())
      splitFunction(pending.pop_back_val());
  }

private:
  /// For each step, the later ones that use a value of it.
  using Users = SmallVector<SmallVector<size_t>>;

  static Users findUsers(ArrayRef<Step> steps) {
    Users users(steps.size());
    DenseMap<Value, size_t> makers;
    for (auto [index, step] : llvm::enumerate(steps.drop_back())) {
      for (Value operand : step.listOperands())
        if (auto maker = makers.find(operand); maker != makers.end())
          users[maker->second].push_back(index);
      for (Value value : step.listValues())
        makers[value] = index;
    }
    return users;
  }

  /// The shortest stretch from `first` that runs beside as late a lengthy step
  /// as any does, before `end`.
  static std::optional<Split> chooseSplit(ArrayRef<Step> steps,
                                          const Users &allUsers, size_t first,
                                          size_t end) {
    std::optional<Split> best;
    size_t latest = first;
    std::set<size_t> users = {end};
    for (size_t beside = first + 1; beside < end; ++beside) {
      users.insert(allUsers[beside - 1].begin(), allUsers[beside - 1].end());
      size_t join = *users.lower_bound(beside);
      for (size_t step = std::max(beside, latest + 1); step < join; ++step)
        if (steps[step].isLengthy) {
          latest = step;
          best = {first, beside, join};
        }
    }
    return best;
  }

  /// A split comes before those that lie within its join.
  static SmallVector<Split> chooseSplits(ArrayRef<Step> steps) {
    SmallVector<Split> splits;
    Users users = findUsers(steps);
    SmallVector<size_t> joins = {steps.size() - 1};
    for (size_t first = 0; first < joins.front();) {
      while (first >= joins.back())
        joins.pop_back();
      std::optional<Split> split =
          steps[first].isLengthy
              ? chooseSplit(steps, users, first, joins.back())
              : std::nullopt;
      if (split) {
        splits.push_back(*split);
        joins.push_back(split->join);
      }
      first = split ? split->beside : first + 1;
    }
    return splits;
  }

  void splitFunction(func::FuncOp function) {
    StepLister lister(function, calls);
    DenseSet<Block *> done;
    SmallVector<std::pair<Sequence, SmallVector<Split>>> plans;
    for (Block *block :
         llvm::ReversePostOrderTraversal<Block *>(&function.front())) {
      if (done.contains(block))
        continue;
      Sequence steps = lister.list(block, done);
      SmallVector<Split> splits = chooseSplits(steps);
      for (Step &step : steps)
        done.insert(step.op->getBlock());
      // These get their turn in their new function.
      for (Split split : splits)
        for (size_t step = split.first; step < split.beside; ++step)
          done.insert_range(steps[step].between);
      plans.emplace_back(std::move(steps), std::move(splits));
    }
    for (auto &[steps, splits] : plans)
      applySplits(steps, splits);
  }

  void applySplits(Sequence &steps, ArrayRef<Split> splits) {
    // The calls come first, so that each step has an operation to join before.
    for (Split split : llvm::reverse(splits))
      if (split.beside > split.first + 1 ||
          !isa<func::CallOp>(steps[split.first].op))
        steps[split.first].op =
            outline(steps[split.first].op, steps[split.beside].op);
    for (Split split : llvm::reverse(splits)) {
      auto call = cast<func::CallOp>(steps[split.first].op);
      OpBuilder builder(call);
      auto spawn = SpawnOp::create(builder, call.getLoc(), call.getCalleeAttr(),
                                   call.getOperands());
      steps[split.first].op = spawn;
      builder.setInsertionPoint(steps[split.join].op);
      call.replaceAllUsesWith(
          JoinOp::create(builder, call.getLoc(), call.getResultTypes(), spawn));
      call.erase();
    }
  }

  /// Replaces all from `first` up to `end` with a call.
  func::CallOp outline(Operation *first, Operation *end) {
    Location location = first->getLoc();
    auto parent = first->getParentOfType<func::FuncOp>();
    Block *head = first->getBlock();
    SetVector<Block *> blocks;
    blocks.insert(splitBefore(first));
    Block *last = end->getBlock(), *rest = splitBefore(end);
    for (size_t index = 0; index < blocks.size(); ++index)
      if (blocks[index] != last)
        blocks.insert_range(blocks[index]->getSuccessors());

    OpBuilder builder(parent);
    auto function =
        func::FuncOp::create(location, (parent.getName() + ".part").str(),
                             builder.getFunctionType({}, {}));
    function.setPrivate();
    symbols.insert(function, std::next(parent->getIterator()));
    Region &body = function.getBody();
    for (Block *block : blocks)
      block->moveBefore(&body, body.end());
    SmallVector<Value> inputs = passInputs(body), outputs = listOutputs(body);
    last->back().erase();
    builder.setInsertionPointToEnd(last);
    func::ReturnOp::create(builder, location, outputs);
    function.setType(
        builder.getFunctionType(ValueRange(inputs), ValueRange(outputs)));
    pending.push_back(function);

    head->back().erase();
    builder.setInsertionPointToEnd(head);
    auto call = func::CallOp::create(builder, location, function, inputs);
    for (auto [output, result] : llvm::zip_equal(outputs, call.getResults()))
      output.replaceUsesWithIf(result, [&](OpOperand &use) {
        return use.getOwner()->getParentRegion() != &body;
      });
    IRRewriter(builder).mergeBlocks(rest, head);
    return call;
  }

  /// Gives `body` arguments for the values from outside, and returns those.
  static SmallVector<Value> passInputs(Region &body) {
    SetVector<Value> used;
    for (Operation &op : body.getOps())
      for (Value operand : op.getOperands())
        if (operand.getParentRegion() != &body)
          used.insert(operand);
    SmallVector<Value> inputs;
    for (Value value : used) {
      Value inner;
      if (matchPattern(value, m_Constant())) {
        inner = OpBuilder(body).clone(*value.getDefiningOp())->getResult(0);
      } else {
        inner = body.addArgument(value.getType(), value.getLoc());
        inputs.push_back(value);
      }
      replaceAllUsesInRegionWith(value, inner, body);
    }
    return inputs;
  }

  static SmallVector<Value> listOutputs(Region &body) {
    SmallVector<Value> values;
    for (Block &block : body) {
      llvm::append_range(values, block.getArguments());
      for (Operation &op : block)
        llvm::append_range(values, op.getResults());
    }
    return llvm::filter_to_vector(values, [&](Value value) {
      return llvm::any_of(value.getUsers(), [&](Operation *user) {
        return user->getParentRegion() != &body;
      });
    });
  }

  Calls calls;
  SymbolTable symbols;
  SmallVector<func::FuncOp> pending;
};

struct SpawnCalls : tile::fork::impl::SpawnCallsPassBase<SpawnCalls> {
  void runOnOperation() override {
    if (failed(checkStage(getOperation(), Stage::Written)))
      return signalPassFailure();
    Spawner(getOperation()).run();
  }
};
} // namespace
