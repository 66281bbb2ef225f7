//===- ExpandSharing.cpp - Private variables and reductions as code -------===//

#include "tile/Dialect/OpenMP/Transforms/Passes.h"
#include "tile/Dialect/OpenMP/Transforms/Utils.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/OpenMP/OpenMPDialect.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::tile::openmp {
#define GEN_PASS_DEF_EXPANDSHARINGPASS
#include "tile/Dialect/OpenMP/Transforms/Passes.h.inc"
} // namespace mlir::tile::openmp

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::openmp;

namespace {
/// A thread's own version of a variable that a clause names.
template <typename Recipe>
struct OwnVariable {
  Recipe recipe;
  Value original;
  BlockArgument argument;
  bool isByReference = false;
  Value address = nullptr;
};
using PrivateVariable = OwnVariable<omp::PrivateClauseOp>;
using ReductionVariable = OwnVariable<omp::DeclareReductionOp>;

struct DataClauses {
  SmallVector<PrivateVariable> privates;
  SmallVector<ReductionVariable> reductions;
};
} // namespace

template <typename Recipe>
static LogicalResult listVariables(Operation *op, ValueRange originals,
                                   ArrayAttr recipes,
                                   ArrayRef<BlockArgument> arguments,
                                   SmallVector<OwnVariable<Recipe>> &list) {
  for (auto [index, original] : llvm::enumerate(originals)) {
    if (!isa<LLVM::LLVMPointerType>(original.getType()))
      return op->emitError("expected a pointer in a data clause, got ")
             << original.getType();
    auto name = cast<SymbolRefAttr>(recipes[index]);
    auto recipe = SymbolTable::lookupNearestSymbolFrom<Recipe>(op, name);
    if (!recipe)
      return op->emitError("expected a declaration of ") << name;
    list.push_back({recipe, original, arguments[index]});
  }
  return success();
}

template <typename Op>
static FailureOr<DataClauses> readClauses(Op op) {
  DataClauses clauses;
  auto arguments = cast<omp::BlockArgOpenMPOpInterface>(*op);
  if (failed(listVariables(op, op.getPrivateVars(), op.getPrivateSymsAttr(),
                           arguments.getPrivateBlockArgs(), clauses.privates)))
    return failure();
  if constexpr (llvm::is_one_of<Op, omp::ParallelOp, omp::WsloopOp>::value) {
    if (op.getReductionMod().value_or(omp::ReductionModifier::defaultmod) !=
        omp::ReductionModifier::defaultmod)
      return op.emitError("reductions with a modifier are not supported");
    if (failed(listVariables(
            op, op.getReductionVars(), op.getReductionSymsAttr(),
            arguments.getReductionBlockArgs(), clauses.reductions)))
      return failure();
    for (auto [variable, isByReference] :
         llvm::zip(clauses.reductions,
                   op.getReductionByref().value_or(ArrayRef<bool>())))
      variable.isByReference = isByReference;
  }
  return clauses;
}

template <typename Op>
static void removeClauses(Op op, const DataClauses &clauses) {
  auto replace = [&](const auto &variables) {
    for (const auto &variable : variables) {
      BlockArgument argument = variable.argument;
      argument.replaceAllUsesWith(variable.address);
      argument.getOwner()->eraseArgument(argument.getArgNumber());
    }
  };
  replace(clauses.privates);
  replace(clauses.reductions);
  op.getPrivateVarsMutable().clear();
  op.removePrivateSymsAttr();
  op.removePrivateNeedsBarrierAttr();
  if constexpr (llvm::is_one_of<Op, omp::ParallelOp, omp::WsloopOp>::value) {
    op.getReductionVarsMutable().clear();
    op.removeReductionSymsAttr();
    op.removeReductionByrefAttr();
    op.removeReductionModAttr();
  }
}

static void start(ImplicitLocOpBuilder &builder, PrivateVariable &variable) {
  auto original = variable.original.getDefiningOp<LLVM::AllocaOp>();
  variable.address =
      allocate(builder, variable.recipe.getType(),
               original ? original.getAlignment().value_or(0) : 0);
  if (Region &init = variable.recipe.getInitRegion(); !init.empty())
    variable.address =
        inlineCopy(builder, init, {variable.original, variable.address})[0];
  if (Region &copy = variable.recipe.getCopyRegion(); !copy.empty())
    inlineCopy(builder, copy, {variable.original, variable.address});
}

static void start(ImplicitLocOpBuilder &builder, ReductionVariable &variable) {
  Region &init = variable.recipe.getInitializerRegion();
  Type type = variable.recipe.getType();
  if (!variable.isByReference) {
    // Reading the original takes a barrier, lest another thread be combining.
    Value mold = LLVM::ZeroOp::create(builder, type);
    if (!init.getArgument(0).use_empty())
      mold = LLVM::LoadOp::create(builder, type, variable.original);
    variable.address = allocate(builder, type);
    LLVM::StoreOp::create(builder, inlineCopy(builder, init, mold)[0],
                          variable.address);
    return;
  }
  SmallVector<Value> arguments = {variable.original};
  if (Region &alloc = variable.recipe.getAllocRegion(); !alloc.empty()) {
    arguments.push_back(inlineCopy(builder, alloc, variable.original)[0]);
    Operation *owner = getFrameOwner(&builder.getInsertionBlock()->front());
    hoistAllocations(*builder.getInsertionBlock(), owner->getRegion(0).front());
  }
  variable.address = inlineCopy(builder, init, arguments)[0];
}

static void combine(ImplicitLocOpBuilder &builder, ReductionVariable variable) {
  Region &combiner = variable.recipe.getReductionRegion();
  if (variable.isByReference) {
    inlineCopy(builder, combiner, {variable.original, variable.address});
    return;
  }
  Type type = variable.recipe.getType();
  Value total = LLVM::LoadOp::create(builder, type, variable.original);
  Value part = LLVM::LoadOp::create(builder, type, variable.address);
  LLVM::StoreOp::create(builder,
                        inlineCopy(builder, combiner, {total, part})[0],
                        variable.original);
}

static FlatSymbolRefAttr declareReductionLock(Operation *user) {
  auto module = user->getParentOfType<ModuleOp>();
  auto builder = OpBuilder::atBlockBegin(module.getBody());
  if (!module.lookupSymbol(kReductionLock))
    omp::CriticalDeclareOp::create(builder, module.getLoc(), kReductionLock);
  return FlatSymbolRefAttr::get(builder.getContext(), kReductionLock);
}

static void finish(ImplicitLocOpBuilder &builder, Operation *op,
                   const DataClauses &clauses) {
  if (!clauses.reductions.empty()) {
    auto critical = omp::CriticalOp::create(builder, declareReductionLock(op));
    OpBuilder::InsertionGuard guard(builder);
    builder.createBlock(&critical.getRegion());
    builder.setInsertionPoint(omp::TerminatorOp::create(builder));
    for (const ReductionVariable &variable : clauses.reductions)
      combine(builder, variable);
  }
  for (ReductionVariable variable : clauses.reductions)
    if (Region &cleanup = variable.recipe.getCleanupRegion(); !cleanup.empty())
      inlineCopy(builder, cleanup,
                 variable.isByReference
                     ? variable.address
                     : LLVM::LoadOp::create(builder, variable.recipe.getType(),
                                            variable.address));
  for (PrivateVariable variable : clauses.privates)
    if (Region &dealloc = variable.recipe.getDeallocRegion(); !dealloc.empty())
      inlineCopy(builder, dealloc, variable.address);
}

template <typename Op>
static LogicalResult expand(Op op) {
  FailureOr<DataClauses> clauses = readClauses(op);
  if (failed(clauses) ||
      (clauses->privates.empty() && clauses->reductions.empty()))
    return clauses;
  if (!getFrameOwner(op) || op.getRegion().empty())
    return op.emitError("expected a construct with a body, in a function");
  constexpr bool isLoop = std::is_same_v<Op, omp::WsloopOp>;
  // A loop's region may hold nothing but the nest.
  ImplicitLocOpBuilder builder(op.getLoc(), op);
  if (!isLoop)
    builder.setInsertionPointToStart(&op.getRegion().front());
  for (PrivateVariable &variable : clauses->privates)
    start(builder, variable);
  for (ReductionVariable &variable : clauses->reductions)
    start(builder, variable);
  bool readsOriginals =
      llvm::any_of(clauses->reductions, [](ReductionVariable variable) {
        return !variable.recipe.getInitializerMoldArg().use_empty();
      });
  if (op.getPrivateNeedsBarrier() || readsOriginals)
    omp::BarrierOp::create(builder);

  if constexpr (isLoop) {
    builder.setInsertionPointAfter(op);
    finish(builder, op, *clauses);
    if (!op.getNowait())
      omp::BarrierOp::create(builder);
    op.setNowait(true);
  } else {
    for (auto exit :
         llvm::to_vector(op.getRegion().template getOps<omp::TerminatorOp>())) {
      builder.setInsertionPoint(exit);
      finish(builder, op, *clauses);
    }
  }
  removeClauses(op, *clauses);
  return success();
}

LogicalResult openmp::expandSharing(ModuleOp module) {
  SmallVector<Operation *> constructs;
  module.walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (isa<omp::ParallelOp, omp::WsloopOp, omp::SingleOp>(op))
      constructs.push_back(op);
  });
  return success(llvm::all_of(constructs, [](Operation *construct) {
    return succeeded(llvm::TypeSwitch<Operation *, LogicalResult>(construct)
                         .Case<omp::ParallelOp, omp::WsloopOp, omp::SingleOp>(
                             [](auto op) { return expand(op); }));
  }));
}

FailureOr<SmallVector<Value>> openmp::expandTaskSharing(Operation *op) {
  auto task = cast<omp::TaskOp>(op);
  FailureOr<DataClauses> clauses = readClauses(task);
  if (failed(clauses))
    return failure();
  SmallVector<Value> copied;
  ImplicitLocOpBuilder builder(task.getLoc(), task);
  for (PrivateVariable &variable : clauses->privates) {
    // It could leave the variable pointing into the creator's frame.
    if (!variable.recipe.getInitRegion().empty() ||
        !variable.recipe.getDeallocRegion().empty())
      return task.emitError("a task cannot have a private variable that needs "
                            "setting up, as Fortran's arrays and pointers do");
    bool hasFirstValue = !variable.recipe.getCopyRegion().empty();
    builder.setInsertionPoint(
        hasFirstValue ? task : &task.getRegion().front().front());
    start(builder, variable);
    if (hasFirstValue)
      copied.push_back(variable.address);
  }
  removeClauses(task, *clauses);
  return copied;
}

namespace {
struct ExpandSharing : openmp::impl::ExpandSharingPassBase<ExpandSharing> {
  void runOnOperation() override {
    if (failed(expandSharing(getOperation())))
      signalPassFailure();
  }
};
} // namespace
