//===- LookAhead.cpp - Make a loop's calls ahead of time ------------------===//
//
// Each lengthy call `x = f(arguments)` of a loop gets two functions, which run
// the loop's slice from there and list the results of the calls that it makes:
//
//   gather(state, budget):
//     x = f(arguments)
//     rest = advance(state, budget)
//     return Link(rest, x)
//
//   advance(state, budget):
//     run the slice up to its next lengthy call
//     return End if there is none, or if the budget is spent
//     return that call's gather(state, budget - 1)
//
// Where the slice does not need `x`, the two calls in `gather` are independent.
// Where it does, as in `if is_safe(i): ...`, listing `x` saves a second call.
// The loop itself takes results from the list for as long as that lasts.
//
//===----------------------------------------------------------------------===//

#include "LookAheadSlice.h"

#include "tile/Dialect/Fork/IR/Fork.h"
#include "tile/Dialect/Fork/Transforms/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/IR/IRMapping.h"

namespace mlir::tile::fork {
#define GEN_PASS_DEF_LOOKAHEADPASS
#include "tile/Dialect/Fork/Transforms/Passes.h.inc"
} // namespace mlir::tile::fork

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::fork;

/// Limits the stack and the heap that a list takes.
static constexpr int64_t kMostListedCalls = 1024;
/// A reference may keep any amount alive, so it counts as this many results.
static constexpr int64_t kCostOfReferences = 16;
/// Each call gets a copy of the slice.
static constexpr size_t kMostSites = 8;
static constexpr size_t kMostFields = UINT8_MAX;
static constexpr size_t kMostConstructors = UINT16_MAX + 1;

/// For something that serves `call`. A symbol table makes it unique.
static std::string getName(Operation *call, StringRef role) {
  return (call->getParentOfType<func::FuncOp>().getSymName() + "." + role)
      .str();
}

static func::FuncOp declareFunction(Operation *call, StringRef role,
                                    TypeRange arguments, TypeRange results,
                                    SymbolTable &symbols) {
  auto function = func::FuncOp::create(
      call->getLoc(), getName(call, role),
      FunctionType::get(call->getContext(), arguments, results));
  function.setPrivate();
  symbols.insert(function);
  return function;
}

//===----------------------------------------------------------------------===//
// Lists of results
//===----------------------------------------------------------------------===//

namespace {
/// A lengthy call of the loop, and what lists the results from there on.
struct Site {
  Site(func::CallOp call, const LoopSlice &slice)
      : call(call), stateBefore(slice.getState(call)),
        stateAfter(slice.getState(call->getNextNode())) {
    for (bool isReference : {true, false})
      for (Value result : call.getResults())
        if (isa<RefType>(result.getType()) == isReference)
          listed.push_back(result);
  }

  bool fitsFunctionsAndNodes() const {
    return listed.size() < kMostFields &&
           llvm::all_of(ValueRange(stateBefore).getTypes(), isWordType);
  }

  func::CallOp call;
  /// The arguments of `gather` and of `advance`, less the budget.
  SmallVector<Value> stateBefore, stateAfter;
  /// The call's results, as they follow the rest of the list in a link.
  SmallVector<Value> listed;
  ConstructorOp link;
  func::FuncOp gather, advance;
};

class LoopRewriter : ImplicitLocOpBuilder {
public:
  LoopRewriter(const LoopSlice &slice, MutableArrayRef<Site> sites,
               SymbolTable &symbols)
      : ImplicitLocOpBuilder(sites.front().call.getLoc(),
                             sites.front().call.getContext()),
        slice(slice), loop(slice.getLoop()), sites(sites), symbols(symbols),
        listType(getType<RefType>()) {}

  void rewrite() {
    declareSymbols();
    for (Site &site : sites) {
      defineGather(site);
      defineAdvance(site);
    }
    carryList();
  }

private:
  void declareSymbols();
  void defineGather(Site &site);
  void defineAdvance(Site &site);
  void copyIteration(Operation *first, IRMapping mapping, Value budget);
  void copyBranch(Operation *branch, IRMapping &mapping);
  void gatherWithinBudget(Site &site, IRMapping &mapping, Value budget);
  void carryList();
  Value takeFromList(Site &site, Value list, IRMapping &replaced);

  Site *findSite(Operation *op) {
    Site *site =
        llvm::find_if(sites, [&](Site &each) { return each.call == op; });
    return site == sites.end() ? nullptr : site;
  }

  /// Leaves the insertion point where it is.
  Block *addBlock(Region *region, ValueRange likeArguments = {}) {
    Block *block = &region->emplaceBlock();
    for (Value value : likeArguments)
      block->addArgument(value.getType(), value.getLoc());
    return block;
  }

  Value makeEnd() {
    return MakeOp::create(*this, listType, end.getSymName(), ValueRange());
  }

  Value makeInteger(int64_t number) {
    return arith::ConstantOp::create(*this, getI64IntegerAttr(number));
  }

  /// Constants are not in the slice, and are made anew for each use.
  SmallVector<Value> lookUp(ValueRange values, IRMapping &mapping) {
    return llvm::map_to_vector(values, [&](Value value) {
      auto constant = value.getDefiningOp<arith::ConstantOp>();
      return constant ? clone(*constant, mapping)->getResult(0)
                      : mapping.lookup(value);
    });
  }

  void copy(Operation *op, IRMapping &mapping) {
    lookUp(op->getOperands(), mapping);
    clone(*op, mapping);
  }

  Value callWithBudget(func::FuncOp callee, SmallVector<Value> state,
                       Value budget) {
    state.push_back(budget);
    return func::CallOp::create(*this, callee, state).getResult(0);
  }

  const LoopSlice &slice;
  const CFGLoop &loop;
  MutableArrayRef<Site> sites;
  SymbolTable &symbols;
  Type listType;
  ConstructorOp end;
  /// In the `advance` that is being defined.
  Block *nextIteration = nullptr, *endOfList = nullptr;
};
} // namespace

/// They go last in the module, so the program's constructors keep their tags.
void LoopRewriter::declareSymbols() {
  Operation *call = sites.front().call;
  auto declareConstructor = [&](StringRef role, TypeRange fields) {
    auto constructor = ConstructorOp::create(
        *this, getStringAttr(getName(call, role)), getTypeArrayAttr(fields));
    symbols.insert(constructor);
    return constructor;
  };
  auto declareWithBudget = [&](Site &site, StringRef role, ValueRange state) {
    SmallVector<Type> arguments(state.getTypes());
    arguments.push_back(getI64Type());
    return declareFunction(site.call, role, arguments, listType, symbols);
  };

  end = declareConstructor("End", {});
  for (Site &site : sites) {
    setLoc(site.call.getLoc());
    SmallVector<Type> fields = {listType};
    llvm::append_range(fields, ValueRange(site.listed).getTypes());
    site.link = declareConstructor("Link", fields);
    site.gather = declareWithBudget(site, "gather", site.stateBefore);
    site.advance = declareWithBudget(site, "advance", site.stateAfter);
  }
}

void LoopRewriter::defineGather(Site &site) {
  setLoc(site.call.getLoc());
  setInsertionPointToStart(site.gather.addEntryBlock());
  IRMapping mapping;
  mapping.map(site.stateBefore, site.gather.getArguments().drop_back());
  copy(site.call, mapping);
  SmallVector<Value> fields = {
      callWithBudget(site.advance, lookUp(site.stateAfter, mapping),
                     site.gather.getArguments().back())};
  llvm::append_range(fields, lookUp(site.listed, mapping));
  Value list = MakeOp::create(*this, listType, site.link.getSymName(), fields);
  func::ReturnOp::create(*this, list);
}

/// The rest of the present iteration is copied apart from the later ones, so
/// each value of a copy has one definition that dominates its uses.
void LoopRewriter::defineAdvance(Site &site) {
  Block *entry = site.advance.addEntryBlock();
  Value budget = entry->getArguments().back();
  SmallVector<Value> carried = slice.getArguments(loop.getHeader());
  nextIteration = addBlock(entry->getParent(), carried);
  endOfList = addBlock(entry->getParent());

  IRMapping mapping;
  mapping.map(site.stateAfter, entry->getArguments().drop_back());
  setInsertionPointToStart(entry);
  copyIteration(site.call->getNextNode(), mapping, budget);

  // Another lengthy call may stand in the way of the header.
  Region &body = site.advance.getBody();
  if (nextIteration->use_empty()) {
    nextIteration->erase();
  } else {
    nextIteration->moveBefore(&body, body.end());
    mapping.map(carried, nextIteration->getArguments());
    setInsertionPointToStart(nextIteration);
    copyIteration(&loop.getHeader()->front(), mapping, budget);
  }

  endOfList->moveBefore(&body, body.end());
  setInsertionPointToStart(endOfList);
  func::ReturnOp::create(*this, makeEnd());
}

/// Copies the slice from `first` up to the header, an exit or a lengthy call.
void LoopRewriter::copyIteration(Operation *first, IRMapping mapping,
                                 Value budget) {
  auto copyRestOfBlock = [&](Operation *op) {
    for (; !op->hasSuccessors(); op = op->getNextNode()) {
      if (Site *site = findSite(op))
        return gatherWithinBudget(*site, mapping, budget);
      if (slice.contains(op))
        copy(op, mapping);
    }
    copyBranch(op, mapping);
  };
  copyRestOfBlock(first);
  for (Block *block : loop.getBlocks()) {
    if (Block *copied = mapping.lookupOrNull(block)) {
      setInsertionPointToStart(copied);
      copyRestOfBlock(&block->front());
    }
  }
}

/// Maps the blocks that the copy goes to, and leaves them empty.
void LoopRewriter::copyBranch(Operation *branch, IRMapping &mapping) {
  auto follow = [&](BlockOperand &from) {
    BlockOperand &edge = slice.skipToSlice(from);
    Block *target = edge.get();
    if (loop.contains(target) && target != loop.getHeader() &&
        !mapping.contains(target)) {
      SmallVector<Value> arguments = slice.getArguments(target);
      Block *copied = addBlock(endOfList->getParent(), arguments);
      mapping.map(target, copied);
      mapping.map(arguments, copied->getArguments());
    }
    return std::pair(!loop.contains(target)       ? endOfList
                     : target == loop.getHeader() ? nextIteration
                                                  : mapping.lookup(target),
                     lookUp(slice.getPassedValues(edge), mapping));
  };

  if (!slice.contains(branch)) {
    auto [target, passed] = follow(slice.getOnwardEdge(branch->getBlock()));
    cf::BranchOp::create(*this, branch->getLoc(), target, passed);
    return;
  }
  Value condition =
      lookUp(cast<cf::CondBranchOp>(branch).getCondition(), mapping).front();
  auto [onTrue, passedOnTrue] = follow(branch->getBlockOperands()[0]);
  auto [onFalse, passedOnFalse] = follow(branch->getBlockOperands()[1]);
  cf::CondBranchOp::create(*this, branch->getLoc(), condition, onTrue,
                           passedOnTrue, onFalse, passedOnFalse);
}

void LoopRewriter::gatherWithinBudget(Site &site, IRMapping &mapping,
                                      Value budget) {
  setLoc(site.call.getLoc());
  Value one = makeInteger(1);
  Value isSpent =
      arith::CmpIOp::create(*this, arith::CmpIPredicate::eq, budget, one);
  Block *gathering = addBlock(endOfList->getParent());
  cf::CondBranchOp::create(*this, isSpent, endOfList, gathering);

  setInsertionPointToStart(gathering);
  Value left = arith::SubIOp::create(*this, budget, one);
  func::ReturnOp::create(
      *this,
      callWithBudget(site.gather, lookUp(site.stateBefore, mapping), left));
}

/// Passes the list, which is empty at first, along each edge of the loop.
void LoopRewriter::carryList() {
  auto pass = [](BlockOperand &edge, Value list) {
    cast<BranchOpInterface>(edge.getOwner())
        .getSuccessorOperands(edge.getOperandNumber())
        .append(list);
  };
  for (Block *block : loop.getBlocks()) {
    for (BlockOperand &edge : block->getUses()) {
      if (!loop.contains(edge.getOwner()->getBlock())) {
        setInsertionPoint(edge.getOwner());
        pass(edge, makeEnd());
      }
    }
  }

  // Only where paths meet does it take an argument.
  DenseMap<Block *, Value> lists;
  IRMapping replaced;
  for (Block *block : loop.getBlocks()) {
    Value list = block->hasOneUse() ? lists.at(block)
                                    : block->addArgument(listType, getLoc());
    Operation *branch = block->getTerminator();
    for (func::CallOp call : llvm::to_vector(block->getOps<func::CallOp>()))
      if (Site *site = findSite(call))
        list = takeFromList(*site, list, replaced);
    for (BlockOperand &edge : branch->getBlockOperands()) {
      if (edge.get()->hasOneUse())
        lists[edge.get()] = list;
      else if (loop.contains(edge.get()))
        pass(edge, list);
    }
  }
}

/// Leaves the call for when the list is empty and no tasks are wanted. Returns
/// the rest of the list, and adds to `replaced` what now stands for the
/// results.
Value LoopRewriter::takeFromList(Site &site, Value list, IRMapping &replaced) {
  setLoc(site.call.getLoc());
  Block *before = site.call->getBlock();
  Block *calling = before->splitBlock(site.call);
  Block *after = calling->splitBlock(site.call->getNextNode());
  Value rest = after->addArgument(listType, getLoc());
  for (Value result : site.listed) {
    replaced.map(result, after->addArgument(result.getType(), getLoc()));
    result.replaceAllUsesWith(replaced.lookup(result));
  }

  setInsertionPointToEnd(calling);
  SmallVector<Value> fields = {list};
  llvm::append_range(fields, site.listed);
  cf::BranchOp::create(*this, after, fields);

  Block *taking = createBlock(after, listType, getLoc());
  auto link = OpenOp::create(*this, after->getArgumentTypes(),
                             taking->getArgument(0), site.link.getSymName());
  cf::BranchOp::create(*this, after, link.getFields());

  Block *asking = createBlock(calling);
  Value budget = arith::MinUIOp::create(*this, WantedOp::create(*this),
                                        makeInteger(kMostListedCalls));
  if (llvm::any_of(sites, [](Site &each) {
        return llvm::any_of(each.listed, isReference);
      }))
    budget =
        arith::DivUIOp::create(*this, budget, makeInteger(kCostOfReferences));
  Value isWorthIt = arith::CmpIOp::create(*this, arith::CmpIPredicate::ugt,
                                          budget, makeInteger(1));

  Block *gathering = createBlock(taking);
  SmallVector<Value> state =
      llvm::map_to_vector(site.stateBefore, [&](Value value) {
        return replaced.lookupOrDefault(value);
      });
  cf::BranchOp::create(*this, taking,
                       callWithBudget(site.gather, state, budget));
  setInsertionPointToEnd(asking);
  cf::CondBranchOp::create(*this, isWorthIt, gathering, calling);

  setInsertionPointToEnd(before);
  cf::CondBranchOp::create(*this, IsOp::create(*this, list, end.getSymName()),
                           asking, ValueRange(), taking, list);
  return rest;
}

//===----------------------------------------------------------------------===//
// Nested calls
//===----------------------------------------------------------------------===//

/// The operation that runs just before `op`, if there is only one and nothing
/// but a negligible failure can come between them.
static Operation *getCertainPredecessor(Operation *op,
                                        const Failures &failures) {
  if (Operation *previous = op->getPrevNode())
    return previous;
  Block *block = op->getBlock(), *previous = block->getSinglePredecessor();
  if (!previous || llvm::any_of(previous->getSuccessors(), [&](Block *next) {
        return next != block && !failures.isNegligible(next);
      }))
    return nullptr;
  return previous->getTerminator();
}

/// The lengthy calls that only serve `outer` and can be put off until it, and
/// then `outer`, in the order in which they run.
static SmallVector<Operation *> findNest(func::CallOp outer, const Calls &calls,
                                         const Failures &failures) {
  SetVector<Operation *> nest;
  nest.insert(outer);
  Operation *op = outer;
  while ((op = getCertainPredecessor(op, failures))) {
    func::FuncOp callee = calls.getCallee(op);
    if (!calls.isLengthy(callee) && !failures.canFail(callee))
      continue;
    if (!calls.isLengthy(callee) || op->use_empty() ||
        !llvm::all_of(op->getUsers(),
                      [&](Operation *user) { return nest.contains(user); }))
      break;
    nest.insert(op);
  }
  return llvm::to_vector(llvm::reverse(nest));
}

/// Replaces the calls with one of a new function, where the last of them was.
static void outline(ArrayRef<Operation *> nest, SymbolTable &symbols) {
  Operation *outer = nest.back();
  SetVector<Value> inputs;
  for (Operation *call : nest)
    for (Value operand : call->getOperands())
      if (!llvm::is_contained(nest, operand.getDefiningOp()))
        inputs.insert(operand);

  ImplicitLocOpBuilder builder(outer->getLoc(), outer);
  func::FuncOp function =
      declareFunction(outer, "nest", ValueRange(inputs.getArrayRef()),
                      outer->getResultTypes(), symbols);
  outer->replaceAllUsesWith(
      func::CallOp::create(builder, function, inputs.getArrayRef()));

  builder.setInsertionPointToStart(function.addEntryBlock());
  IRMapping mapping;
  mapping.map(inputs, function.getArguments());
  for (Operation *call : nest)
    builder.clone(*call, mapping);
  func::ReturnOp::create(builder, mapping.lookup(outer)->getResults());
  for (Operation *call : llvm::reverse(nest))
    call->erase();
}

/// Makes one call of `g(f(i))`. Otherwise the slice would need `f`'s results,
/// so those calls would run one by one, and the list would keep all that they
/// made.
static void outlineNests(const LoopSlice &slice, const Calls &calls,
                         const Failures &failures, SymbolTable &symbols) {
  SmallVector<SmallVector<Operation *>> nests;
  DenseSet<Operation *> nested;
  for (func::CallOp call : llvm::reverse(slice.getLengthyCalls()))
    if (!nested.contains(call))
      nested.insert_range(nests.emplace_back(findNest(call, calls, failures)));
  for (ArrayRef<Operation *> nest : llvm::reverse(nests))
    if (nest.size() > 1)
      outline(nest, symbols);
}

//===----------------------------------------------------------------------===//
// The pass
//===----------------------------------------------------------------------===//

/// `visit` may change the loop, and add to the module.
static void forEachSlice(
    ModuleOp module,
    function_ref<void(const LoopSlice &, const Calls &, const Failures &)>
        visit) {
  Calls calls(module);
  Failures failures(calls);
  for (func::FuncOp function : calls.getFunctions()) {
    if (function.getBody().hasOneBlock())
      continue;
    DominanceInfo dominance(function);
    CFGLoopInfo loops(dominance.getDomTree(&function.getBody()));
    // An outer loop must be seen before a change within it adds blocks.
    for (CFGLoop *loop : loops.getLoopsInPreorder())
      if (auto slice = LoopSlice::find(*loop, calls, failures))
        visit(*slice, calls, failures);
  }
}

namespace {
struct LookAhead : tile::fork::impl::LookAheadPassBase<LookAhead> {
  void runOnOperation() override {
    if (failed(checkStage(getOperation(), Stage::Written)))
      return signalPassFailure();
    ModuleOp module = getOperation();
    SymbolTable symbols(module);
    forEachSlice(module, [&](const LoopSlice &slice, const Calls &calls,
                             const Failures &failures) {
      outlineNests(slice, calls, failures, symbols);
    });

    size_t constructors = llvm::range_size(module.getOps<ConstructorOp>());
    forEachSlice(
        module, [&](const LoopSlice &slice, const Calls &, const Failures &) {
          SmallVector<Site, 1> sites;
          for (func::CallOp call : slice.getLengthyCalls())
            sites.emplace_back(call, slice);
          size_t added = 1 + sites.size();
          if (constructors + added > kMostConstructors ||
              sites.size() > kMostSites ||
              !llvm::all_of(sites, std::mem_fn(&Site::fitsFunctionsAndNodes)))
            return;
          constructors += added;
          LoopRewriter(slice, sites, symbols).rewrite();
        });
  }
};
} // namespace
