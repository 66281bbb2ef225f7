//===- FlattenViews.cpp - Pass and carry views as scalars -----------------===//

#include "Support.h"
#include "tile/Analysis/Interface.h"
#include "tile/Analysis/Provenance.h"
#include "tile/Dialect/Tile/IR/Tile.h"
#include "tile/Dialect/Tile/Transforms/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/Transforms/Patterns.h"
#include "mlir/Transforms/DialectConversion.h"

namespace mlir::tile {
#define GEN_PASS_DEF_FLATTENVIEWSPASS
#include "tile/Dialect/Tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

SmallVector<Type> tile::getSlotTypes(Type type) {
  auto view = dyn_cast<ViewType>(type);
  if (!view)
    return {type};
  SmallVector<Type> types = {view.getPointerType()};
  types.append(2 * view.getRank(), IndexType::get(view.getContext()));
  return types;
}

static Value assembleView(OpBuilder &builder, ViewType type, ValueRange parts,
                          Location loc) {
  return MakeViewOp::create(builder, loc, type, parts.front(),
                            parts.slice(1, type.getRank()),
                            parts.take_back(type.getRank()));
}

static SmallVector<Value> takeViewApart(OpBuilder &builder, Location loc,
                                        Value view) {
  auto axes = llvm::seq(cast<ViewType>(view.getType()).getRank());
  SmallVector<Value> parts = {BaseOp::create(builder, loc, view)};
  for (int64_t axis : axes)
    parts.push_back(ExtentOp::create(builder, loc, view, axis));
  for (int64_t axis : axes)
    parts.push_back(StrideOp::create(builder, loc, view, axis));
  return parts;
}

/// The arguments that each kernel, or any task that it leads to, may write.
static DenseSet<Value> findWrittenArguments(ModuleOp module) {
  DenseSet<Value> written;
  SmallVector<SpawnOp> spawns;
  for (KernelOp kernel : module.getOps<KernelOp>()) {
    SmallVector<Value> targets;
    kernel.walk([&](Operation *op) {
      if (auto spawn = dyn_cast<SpawnOp>(op))
        spawns.push_back(spawn);
      forEachAccess(op, [&](Value reference, bool isWrite) {
        if (isWrite)
          targets.push_back(reference);
      });
    });
    written.insert_range(getRootArguments(targets));
  }
  SymbolTable symbols(module);
  for (size_t before = 0;
       std::exchange(before, written.size()) < written.size();)
    for (SpawnOp spawn : spawns)
      for (auto [given, taken] : llvm::zip_equal(
               spawn.getArguments(),
               symbols.lookup<KernelOp>(spawn.getKernel()).getArguments()))
        if (written.contains(taken))
          written.insert_range(getRootArguments(given));
  return written;
}

static InterfaceAttr describeInterface(KernelOp kernel,
                                       const DenseSet<Value> &written) {
  MLIRContext *context = kernel.getContext();
  SmallVector<ParameterAttr> parameters;
  for (auto [index, type] : llvm::enumerate(kernel.getArgumentTypes()))
    parameters.push_back(ParameterAttr::get(
        context, StringAttr::get(context, kernel.getArgumentName(index)), type,
        written.contains(kernel.getArgument(index)),
        kernel.getArgAttrOfType<FactsAttr>(index,
                                           TileDialect::kFactsAttrName)));

  TileDialect::VariantOfAttrHelper variantOf(context);
  StringAttr name = variantOf.getAttr(kernel);
  return InterfaceAttr::get(context, name ? name : kernel.getSymNameAttr(),
                            parameters);
}

/// Gives `kernel` one argument a slot, and restates its facts inside it.
static void flattenSignature(KernelOp kernel, const DenseSet<Value> &written) {
  MLIRContext *context = kernel.getContext();
  InterfaceAttr interface = describeInterface(kernel, written);
  TileDialect::InterfaceAttrHelper(context).setAttr(kernel, interface);
  kernel->removeDiscardableAttr(
      TileDialect::VariantOfAttrHelper(context).getName());

  Block &body = kernel.front();
  unsigned numParameters = body.getNumArguments();
  SmallVector<unsigned> firstSlots, noaliasSlots;
  SmallVector<Value> slots;
  for (unsigned index : llvm::seq(numParameters)) {
    BlockArgument parameter = body.getArgument(index);
    firstSlots.push_back(slots.size());
    if (kernel.getFacts(index).getNoalias())
      noaliasSlots.push_back(slots.size());
    for (Type type : getSlotTypes(parameter.getType()))
      slots.push_back(body.addArgument(type, parameter.getLoc()));
  }

  auto builder = OpBuilder::atBlockBegin(&body);
  auto boundUnless = [&](int64_t bound, int64_t open) {
    return bound == open ? IntegerAttr() : builder.getI64IntegerAttr(bound);
  };
  for (runtime::SlotCondition condition : getSlotConditions(interface)) {
    // Only the host's launches refuse a negative extent.
    if (!kernel.isPublic() && condition.min == 0 && condition.max != 0)
      condition.min = INT64_MIN;
    Value &slot = slots[condition.slot];
    slot = builder.createOrFold<AssumeOp>(
        slot.getLoc(), slot, condition.multipleOf,
        boundUnless(condition.min, INT64_MIN),
        boundUnless(condition.max, INT64_MAX));
  }
  for (auto [parameter, first] : llvm::zip(body.getArguments(), firstSlots)) {
    Value flat = slots[first];
    if (auto view = dyn_cast<ViewType>(parameter.getType()))
      flat = assembleView(builder, view,
                          ArrayRef(slots).slice(first, 1 + 2 * view.getRank()),
                          parameter.getLoc());
    parameter.replaceAllUsesWith(flat);
  }

  body.eraseArguments(0, numParameters);
  kernel.removeArgAttrsAttr();
  kernel.setFunctionType(builder.getFunctionType(body.getArgumentTypes(), {}));
  for (unsigned slot : noaliasSlots)
    kernel.setFacts(slot, FactsAttr::get(context, 1, std::nullopt, 1, 1,
                                         /*bounded=*/false, /*noalias=*/true,
                                         /*narrow=*/false));
}

static void flattenSelect(arith::SelectOp select) {
  auto type = dyn_cast<ViewType>(select.getType());
  if (!type)
    return;
  OpBuilder builder(select);
  Location loc = select.getLoc();
  SmallVector<Value> parts = takeViewApart(builder, loc, select.getTrueValue());
  for (auto [part, otherwise] :
       llvm::zip(parts, takeViewApart(builder, loc, select.getFalseValue())))
    part = arith::SelectOp::create(builder, loc, select.getCondition(), part,
                                   otherwise);
  select.replaceAllUsesWith(assembleView(builder, type, parts, loc));
  select.erase();
}

static void flattenSpawn(SpawnOp spawn) {
  OpBuilder builder(spawn);
  SmallVector<Value> slots;
  for (Value argument : spawn.getArguments())
    if (isa<ViewType>(argument.getType()))
      slots.append(takeViewApart(builder, spawn.getLoc(), argument));
    else
      slots.push_back(argument);
  spawn.getArgumentsMutable().assign(slots);
}

static LogicalResult flattenControlFlow(KernelOp kernel) {
  TypeConverter converter;
  converter.addConversion([](Type type) { return type; });
  converter.addConversion([](ViewType view, SmallVectorImpl<Type> &types) {
    types.append(getSlotTypes(view));
    return success();
  });
  converter.addSourceMaterialization(assembleView);
  converter.addTargetMaterialization(
      [](OpBuilder &builder, TypeRange, ValueRange views, Location loc) {
        return takeViewApart(builder, loc, views.front());
      });

  ConversionTarget target(*kernel.getContext());
  target.markUnknownOpDynamicallyLegal([](Operation *) { return true; });
  RewritePatternSet patterns(kernel.getContext());
  scf::populateSCFStructuralTypeConversionsAndLegality(converter, patterns,
                                                       target);
  return applyPartialConversion(kernel, target, std::move(patterns));
}

/// These would hide which arguments the kernel writes.
static WalkResult refuseOpaque(Operation *op) {
  if (!isa<CallOpInterface, CriticalOp>(op))
    return WalkResult::advance();
  return op->emitOpError("must be ")
         << (isa<CriticalOp>(op) ? "expanded" : "inlined")
         << " before views are flattened";
}

namespace {
struct FlattenViews : tile::impl::FlattenViewsPassBase<FlattenViews> {
  void runOnOperation() override {
    DenseSet<Value> written = findWrittenArguments(getOperation());
    for (KernelOp kernel : getOperation().getOps<KernelOp>()) {
      if (kernel.walk(refuseOpaque).wasInterrupted())
        return signalPassFailure();
      if (!getInterface(kernel))
        flattenSignature(kernel, written);
      kernel.walk(flattenSpawn);
      kernel.walk(flattenSelect);
      if (failed(flattenControlFlow(kernel)))
        return signalPassFailure();
    }
  }
};
} // namespace
