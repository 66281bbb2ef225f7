//===- CountReferences.cpp - Free each node at its last use ---------------===//

#include "Ownership.h"
#include "tile/Dialect/Fork/IR/Fork.h"
#include "tile/Dialect/Fork/Transforms/Flow.h"
#include "tile/Dialect/Fork/Transforms/Passes.h"

#include "mlir/Analysis/Liveness.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"

namespace mlir::tile::fork {
#define GEN_PASS_DEF_COUNTREFERENCESPASS
#include "tile/Dialect/Fork/Transforms/Passes.h.inc"
} // namespace mlir::tile::fork

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::fork;

namespace {
class Counter {
public:
  explicit Counter(ModuleOp module)
      : symbols(module), owners(findOwners(module)) {}

  void count(func::FuncOp function) {
    for (BlockArgument parameter : function.getArguments())
      if (isReference(parameter) && !owns(parameter))
        function.setArgAttr(parameter.getArgNumber(), kBorrowedAttrName,
                            UnitAttr::get(function.getContext()));
    for (auto branch : llvm::to_vector(function.getOps<cf::CondBranchOp>()))
      for (BlockOperand &edge : branch->getBlockOperands())
        if (!edge.get()->hasOneUse() || edge.get()->getNumArguments())
          splitEdge(edge);
    for (SpawnOp spawn : function.getOps<SpawnOp>())
      handOver(spawn);
    putOffOpenings(function);

    Liveness liveness(function);
    // The order of releases must not depend on addresses.
    DenseMap<Value, size_t> order;
    for (Operation &op : function.getOps())
      for (Value operand : op.getOperands())
        order.try_emplace(operand, order.size());
    for (Block &block : function)
      count(block, liveness, order);
  }

private:
  bool owns(Value value) const { return owners.contains(value); }

  bool isLent(OpOperand &use) const {
    func::FuncOp callee = getCallee(use.getOwner());
    return callee ? !owns(callee.getArgument(use.getOperandNumber()))
                  : isa<IsOp, OpenOp>(use.getOwner());
  }

  func::FuncOp getCallee(Operation *op) const {
    auto name = op->getAttrOfType<FlatSymbolRefAttr>("callee");
    return name ? symbols.lookup<func::FuncOp>(name.getAttr()) : nullptr;
  }

  /// What a spawn borrowed would have to last until its join. So it calls a new
  /// function, which owns that and releases it as soon as the call returns.
  void handOver(SpawnOp spawn) {
    if (listLent(spawn).empty())
      return;
    func::FuncOp callee = getCallee(spawn);
    auto owner = func::FuncOp::create(spawn.getLoc(),
                                      (callee.getName() + ".owning").str(),
                                      callee.getFunctionType());
    owner.setPrivate();
    spawn.setCallee(symbols.insert(owner));
    ImplicitLocOpBuilder builder = ImplicitLocOpBuilder::atBlockBegin(
        spawn.getLoc(), owner.addEntryBlock());
    auto call = func::CallOp::create(builder, callee, owner.getArguments());
    func::ReturnOp::create(builder, call.getResults());
    owners.insert_range(
        llvm::make_filter_range(call.getResults(), isReference));
    for (auto [given, parameter] :
         llvm::zip_equal(spawn.getArguments(), owner.getArguments()))
      if (owns(given))
        owners.insert(parameter);
  }

  SmallVector<Value> listLent(Operation *op) const {
    SmallVector<Value> lent;
    for (OpOperand &use : op->getOpOperands())
      if (owns(use.get()) && isLent(use))
        lent.push_back(use.get());
    return lent;
  }

  /// A node that one side of a branch still needs can be vacated on the other,
  /// if its references are taken out only there.
  void putOffOpenings(func::FuncOp function) {
    DominanceInfo dominance(function);
    for (auto pending = llvm::to_vector(function.getOps<OpenOp>());
         !pending.empty();) {
      OpenOp open = pending.pop_back_val();
      auto branch = dyn_cast<cf::CondBranchOp>(open->getBlock()->back());
      if (!branch || !owns(open.getNode()))
        continue;
      auto findSide = [&](Operation *user) -> Block * {
        for (Block *side : branch->getSuccessors())
          if (dominance.dominates(side, user->getBlock()))
            return side;
        return nullptr;
      };
      SmallVector<OpOperand *> uses;
      for (Value field : llvm::make_filter_range(open.getFields(), isReference))
        llvm::append_range(uses, llvm::make_pointer_range(field.getUses()));
      if (llvm::none_of(open.getNode().getUsers(), findSide) ||
          !llvm::all_of(
              uses, [&](OpOperand *use) { return findSide(use->getOwner()); }))
        continue;
      DenseMap<Block *, OpenOp> copies;
      for (OpOperand *use : uses) {
        Block *side = findSide(use->getOwner());
        OpenOp &copy = copies[side];
        if (!copy) {
          copy = cast<OpenOp>(OpBuilder::atBlockBegin(side).clone(*open));
          owners.insert_range(
              llvm::make_filter_range(copy.getFields(), isReference));
          pending.push_back(copy);
        }
        use->set(copy.getResult(cast<OpResult>(use->get()).getResultNumber()));
      }
    }
  }

  void count(Block &block, const Liveness &liveness,
             const DenseMap<Value, size_t> &order) {
    const Liveness::ValueSetT &out = liveness.getLiveOut(&block);
    DenseSet<Value> live(out.begin(), out.end());
    for (Operation *op :
         llvm::to_vector(llvm::make_pointer_range(llvm::reverse(block))))
      if (auto open = dyn_cast<OpenOp>(op))
        countOpening(open, live);
      else
        count(op, live);
    // A failure drops the whole heap.
    if (isFailing(&block))
      return;

    SmallVector<Value> held;
    if (Block *from = block.getSinglePredecessor())
      llvm::append_range(held, liveness.getLiveOut(from));
    llvm::sort(held, [&](Value a, Value b) {
      return order.lookup(a) < order.lookup(b);
    });
    llvm::append_range(held, block.getArguments());
    OpBuilder builder = OpBuilder::atBlockBegin(&block);
    for (Value value : held)
      if (owns(value) && !live.contains(value))
        ReleaseOp::create(builder, value.getLoc(), value);
  }

  /// `live` has the values that are used after `op`, and gets those used from
  /// it on.
  void count(Operation *op, DenseSet<Value> &live) {
    OpBuilder before(op), after(op->getBlock(), std::next(op->getIterator()));
    for (Value result : op->getResults())
      if (!live.erase(result) && owns(result))
        ReleaseOp::create(after, op->getLoc(), result);
    // These come first, since they must last through all of a call.
    for (Value lent : listLent(op))
      if (live.insert(lent).second)
        ReleaseOp::create(after, op->getLoc(), lent);
    for (OpOperand &use : op->getOpOperands())
      if (owns(use.get()) && !isLent(use) && !live.insert(use.get()).second)
        RetainOp::create(before, op->getLoc(), use.get());
  }

  void countOpening(OpenOp open, DenseSet<Value> &live) {
    if (!owns(open.getNode()))
      return;
    ImplicitLocOpBuilder after(open.getLoc(), open->getNextNode());
    bool isLastUse = live.insert(open.getNode()).second;
    if (isLastUse && open.getNumResults())
      FreeOp::create(
          after,
          VacateOp::create(after, open.getNode(), open.getConstructorAttr()),
          open.getConstructorAttr());
    for (Value field : llvm::make_filter_range(open.getFields(), isReference)) {
      bool isUsed = live.erase(field);
      if (isLastUse && !isUsed)
        ReleaseOp::create(after, field);
      else if (!isLastUse && isUsed)
        RetainOp::create(after, field);
    }
  }

  SymbolTable symbols;
  DenseSet<Value> owners;
};

struct CountReferences
    : tile::fork::impl::CountReferencesPassBase<CountReferences> {
  void runOnOperation() override {
    if (failed(checkStage(getOperation(), Stage::Spawned)))
      return signalPassFailure();
    Counter counter(getOperation());
    // This goes on to the functions that are added on the way.
    for (func::FuncOp function : getOperation().getOps<func::FuncOp>())
      counter.count(function);
  }
};
} // namespace
