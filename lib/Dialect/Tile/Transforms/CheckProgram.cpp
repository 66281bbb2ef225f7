//===- CheckProgram.cpp - Reject what is not a tile program ---------------===//

#include "Support.h"
#include "tile/Analysis/Interface.h"
#include "tile/Dialect/Tile/IR/Tile.h"
#include "tile/Dialect/Tile/Transforms/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"

namespace mlir::tile {
#define GEN_PASS_DEF_CHECKPROGRAMPASS
#include "tile/Dialect/Tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

static constexpr int64_t kMaxRank = 8;
static constexpr int64_t kMaxTileElements = int64_t(1) << 24;
/// A launch tests every pair of them for overlap.
static constexpr int64_t kMaxViewParameters = 256;

static bool isFrom(StringRef name, Dialect *dialect) {
  return dialect && dialect->getNamespace() == name;
}

static LogicalResult checkType(Location loc, Type type, StringRef also) {
  int64_t rank = getTileShape(type).size();
  if (auto view = dyn_cast<ViewType>(type))
    rank = view.getRank();
  if (rank > kMaxRank)
    return emitError(loc, "expected a rank of at most ")
           << kMaxRank << ", got " << type;
  if (isa<ViewType>(type) || isFrom(also, &type.getDialect()))
    return success();

  Type element = type;
  if (hasTileShape(type)) {
    auto tile = cast<RankedTensorType>(type);
    if (tile.getEncoding() && !isFrom(also, &tile.getEncoding().getDialect()))
      return emitError(loc, "expected a tile with no encoding, got ") << type;
    if (tile.getNumElements() > kMaxTileElements)
      return emitError(loc, "expected a tile of at most ")
             << kMaxTileElements << " elements, got " << type;
    element = tile.getElementType();
  }
  if (isNumberType(element) || isa<PointerType>(element))
    return success();
  return emitError(loc, "expected a view, or a scalar or statically shaped "
                        "tile of i1, i8, i16, i32, i64, index, f16, bf16, "
                        "f32, f64, tf32, f8E4M3FN, f8E5M2 or pointers, got ")
         << type;
}

/// Checks operands that are constant as written. These are not matters for a
/// verifier, because folding can make the same constants in unreachable code.
static LogicalResult checkConstantOperands(Operation *op) {
  APInt given;
  if (auto loop = dyn_cast<scf::ForOp>(op))
    if (matchPattern(loop.getStep(), m_ConstantInt(&given)) &&
        (loop.getUnsignedCmp() ? given.isZero() : given.isNonPositive()))
      return op->emitOpError("expected a positive step, got ")
             << given.getSExtValue();
  // make_view C2
  if (auto view = dyn_cast<MakeViewOp>(op))
    for (auto [fixed, extent] :
         llvm::zip(view.getType().getShape(), view.getExtents()))
      if (ShapedType::isStatic(fixed) &&
          matchPattern(extent, m_ConstantInt(&given)) &&
          given.getSExtValue() != fixed)
        return op->emitOpError("expected extent ")
               << fixed << " to match the type, got " << given.getSExtValue();
  return success();
}

static LogicalResult checkStorageFloats(Operation *op) {
  if (!isa<arith::ArithDialect, math::MathDialect>(op->getDialect()) ||
      isa<arith::BitcastOp, arith::ConstantOp, arith::ExtFOp, arith::SelectOp,
          arith::TruncFOp>(op))
    return success();
  for (Type type : {op->getOperand(0).getType(), op->getResult(0).getType()})
    if (Type element = getElementTypeOrSelf(type); isStorageFloat(element))
      return op->emitOpError("cannot compute in ")
             << element << "; convert to a wider float first";
  return success();
}

static LogicalResult checkOperation(Operation *op, StringRef also) {
  bool known =
      isFrom(also, op->getDialect()) ||
      isa_and_present<TileDialect, arith::ArithDialect, math::MathDialect>(
          op->getDialect()) ||
      isa<scf::ForOp, scf::IfOp, scf::WhileOp, scf::ConditionOp, scf::YieldOp,
          func::CallOp, func::ReturnOp>(op) ||
      (isa<func::FuncOp>(op) && isa<ModuleOp>(op->getParentOp()));
  if (!known || isa<arith::ScalingExtFOp, arith::ScalingTruncFOp>(op))
    return op->emitOpError("cannot be used in a tile program");

  if (auto narrow = dyn_cast<arith::TruncFOp>(op))
    if (narrow.getRoundingmode().value_or(
            arith::RoundingMode::to_nearest_even) !=
        arith::RoundingMode::to_nearest_even)
      return op->emitOpError("must round to nearest even in a tile program");
  if (auto constant = dyn_cast<arith::ConstantOp>(op))
    if (!isa<IntegerAttr, FloatAttr, DenseIntOrFPElementsAttr>(
            constant.getValue()))
      return op->emitOpError("must be a number or dense in a tile program");

  for (Type type : op->getResultTypes())
    if (failed(checkType(op->getLoc(), type, also)))
      return failure();
  for (Region &region : op->getRegions())
    for (BlockArgument argument :
         region.empty() ? Block::BlockArgListType() : region.getArguments())
      if (failed(checkType(argument.getLoc(), argument.getType(), also)))
        return failure();
  return success(succeeded(checkStorageFloats(op)) &&
                 succeeded(checkConstantOperands(op)));
}

/// Checks the attributes that tie a kernel to the name and parameters that its
/// callers know.
static LogicalResult checkSignatures(ModuleOp module) {
  TileDialect::VariantOfAttrHelper variantOf(module.getContext());
  DenseMap<StringAttr, std::pair<KernelOp, SmallVector<Type>>> known;
  for (KernelOp kernel : module.getOps<KernelOp>()) {
    StringAttr name = variantOf.isAttrPresent(kernel)
                          ? variantOf.getAttr(kernel)
                          : kernel.getSymNameAttr();
    SmallVector<Type> parameters(kernel.getArgumentTypes());
    if (int64_t views = llvm::count_if(parameters, llvm::IsaPred<ViewType>);
        views > kMaxViewParameters)
      return emitError(kernel.getLoc(), "expected at most ")
             << kMaxViewParameters << " arrays as parameters, got " << views;
    if (InterfaceAttr interface = getInterface(kernel)) {
      name = interface.getKernel();
      parameters.clear();
      SmallVector<Type> slots;
      for (ParameterAttr parameter : interface.getParameters()) {
        parameters.push_back(parameter.getType());
        slots.append(getSlotTypes(parameter.getType()));
      }
      if (!llvm::equal(slots, kernel.getArgumentTypes()))
        return kernel.emitOpError("expected arguments (")
               << slots << ") to match its interface, got ("
               << kernel.getArgumentTypes() << ")";
    }

    auto &[first, expected] =
        known.try_emplace(name, kernel, parameters).first->second;
    if (parameters != expected) {
      InFlightDiagnostic error = kernel.emitOpError("expected parameters (")
                                 << expected << ") like every variant of "
                                 << name << ", got (" << parameters << ")";
      error.attachNote(first.getLoc()) << "the first variant is here";
      return error;
    }
  }
  return success();
}

namespace {
struct CheckProgram : tile::impl::CheckProgramPassBase<CheckProgram> {
  using Base::Base;

  void runOnOperation() override {
    if (failed(check(getOperation())))
      signalPassFailure();
    markAllAnalysesPreserved();
  }

  LogicalResult check(ModuleOp module) {
    bool hasOtherEntry = false;
    for (Operation &function : module.getOps()) {
      if (isa<FunctionOpInterface>(function) &&
          isFrom(allowedDialect, function.getDialect()))
        hasOtherEntry = true;
      else if (!isa<KernelOp, func::FuncOp>(function))
        return function.emitOpError(
            "is neither a kernel nor a helper function");
      if (!function.getRegion(0).hasOneBlock())
        return function.emitOpError("expected a body of one block");
      if (function
              .walk<WalkOrder::PreOrder>([&](Operation *op) {
                return WalkResult(checkOperation(op, allowedDialect));
              })
              .wasInterrupted())
        return failure();
    }
    if (!hasOtherEntry && module.getOps<KernelOp>().empty())
      return emitError(module.getLoc(), "expected at least one 'tile.kernel'");
    if (!hasOtherEntry && llvm::none_of(module.getOps<KernelOp>(),
                                        std::mem_fn(&KernelOp::isPublic)))
      return emitError(module.getLoc(),
                       "expected a kernel that is not private");
    return success(succeeded(checkSignatures(module)) &&
                   succeeded(checkInlinedSize(module)) &&
                   succeeded(checkWaits(module)));
  }
};
} // namespace
