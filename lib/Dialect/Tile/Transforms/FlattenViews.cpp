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

static InterfaceAttr describeInterface(KernelOp kernel) {
  SmallVector<Value> targets;
  kernel.walk([&](Operation *op) {
    forEachAccess(op, [&](Value reference, bool isWrite) {
      if (isWrite)
        targets.push_back(reference);
    });
  });
  llvm::SmallBitVector written(kernel.getNumArguments());
  for (BlockArgument root : getRootArguments(targets))
    written.set(root.getArgNumber());

  MLIRContext *context = kernel.getContext();
  SmallVector<ParameterAttr> parameters;
  for (auto [index, type] : llvm::enumerate(kernel.getArgumentTypes()))
    parameters.push_back(ParameterAttr::get(
        context, StringAttr::get(context, kernel.getArgumentName(index)), type,
        written[index],
        kernel.getArgAttrOfType<FactsAttr>(index,
                                           TileDialect::kFactsAttrName)));

  TileDialect::VariantOfAttrHelper variantOf(context);
  StringAttr name = variantOf.getAttr(kernel);
  return InterfaceAttr::get(context, name ? name : kernel.getSymNameAttr(),
                            parameters);
}

/// Gives `kernel` one argument a slot, and restates its facts inside it.
static void flattenSignature(KernelOp kernel) {
  MLIRContext *context = kernel.getContext();
  InterfaceAttr interface = describeInterface(kernel);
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
  for (const runtime::SlotCondition &condition : getSlotConditions(interface)) {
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

/// A call would hide which arguments the kernel writes.
static WalkResult refuseCall(CallOpInterface call) {
  return call->emitOpError("must be inlined before views are flattened");
}

namespace {
struct FlattenViews : tile::impl::FlattenViewsPassBase<FlattenViews> {
  void runOnOperation() override {
    for (KernelOp kernel : getOperation().getOps<KernelOp>()) {
      if (kernel.walk(refuseCall).wasInterrupted())
        return signalPassFailure();
      if (!getInterface(kernel))
        flattenSignature(kernel);
      kernel.walk(flattenSelect);
      if (failed(flattenControlFlow(kernel)))
        return signalPassFailure();
    }
  }
};
} // namespace
