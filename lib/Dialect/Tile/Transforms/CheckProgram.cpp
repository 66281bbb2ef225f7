//===- CheckProgram.cpp - Reject what is not a tile program ---------------===//

#include "tile/Dialect/Tile/IR/Tile.h"
#include "tile/Dialect/Tile/Transforms/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::tile {
#define GEN_PASS_DEF_CHECKPROGRAMPASS
#include "tile/Dialect/Tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

static constexpr int64_t kMaxRank = 8;
static constexpr int64_t kMaxTileElements = int64_t(1) << 24;
static constexpr int64_t kMaxInlinedOps = int64_t(1) << 20;

static LogicalResult checkType(Location loc, Type type) {
  int64_t rank = getTileShape(type).size();
  if (auto view = dyn_cast<ViewType>(type))
    rank = view.getRank();
  if (rank > kMaxRank)
    return emitError(loc, "expected a rank of at most ")
           << kMaxRank << ", got " << type;
  if (isa<ViewType>(type))
    return success();

  Type element = type;
  if (hasTileShape(type)) {
    auto tile = cast<RankedTensorType>(type);
    if (tile.getEncoding())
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
                        "f32, f64 or pointers, got ")
         << type;
}

static LogicalResult checkOperation(Operation *op) {
  bool known =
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
    if (failed(checkType(op->getLoc(), type)))
      return failure();
  for (Region &region : op->getRegions())
    for (BlockArgument argument :
         region.empty() ? Block::BlockArgListType() : region.getArguments())
      if (failed(checkType(argument.getLoc(), argument.getType())))
        return failure();
  return success();
}

namespace {
/// Follows calls, to find recursion and to bound what inlining will produce.
class CallChecker {
public:
  explicit CallChecker(ModuleOp module) : symbols(module) {}

  /// The number of operations in `function` once its helpers are inlined.
  FailureOr<int64_t> measure(Operation *function, int depth = 0) {
    if (auto known = sizes.find(function); known != sizes.end())
      return known->second;
    active.insert(function);
    int64_t size = 0;
    WalkResult walked = function->walk([&](Operation *op) -> WalkResult {
      FailureOr<int64_t> added = 1;
      if (auto call = dyn_cast<func::CallOp>(op))
        added = measureCall(call, depth);
      if (failed(added))
        return failure();
      if ((size += *added) > kMaxInlinedOps)
        return function->emitOpError("expected at most ")
               << kMaxInlinedOps << " operations with helpers inlined";
      return success();
    });
    active.erase(function);
    if (walked.wasInterrupted())
      return failure();
    return sizes[function] = size;
  }

private:
  static constexpr int kMaxDepth = 256;

  FailureOr<int64_t> measureCall(func::CallOp call, int depth) {
    Operation *callee = symbols.lookup(call.getCallee());
    if (active.contains(callee))
      return call.emitOpError("calls ")
             << call.getCalleeAttr() << " recursively; helpers may not recurse";
    if (depth == kMaxDepth)
      return call.emitOpError("expected calls nested at most ")
             << kMaxDepth << " deep";
    return measure(callee, depth + 1);
  }

  SymbolTable symbols;
  DenseMap<Operation *, int64_t> sizes;
  DenseSet<Operation *> active;
};

struct CheckProgram : tile::impl::CheckProgramPassBase<CheckProgram> {
  void runOnOperation() override {
    if (failed(check(getOperation())))
      signalPassFailure();
    markAllAnalysesPreserved();
  }

  static LogicalResult check(ModuleOp module) {
    for (Operation &function : module.getOps()) {
      if (!isa<KernelOp, func::FuncOp>(function))
        return function.emitOpError(
            "is neither a kernel nor a helper function");
      if (!function.getRegion(0).hasOneBlock())
        return function.emitOpError("expected a body of one block");
      if (function
              .walk<WalkOrder::PreOrder>(
                  [](Operation *op) { return WalkResult(checkOperation(op)); })
              .wasInterrupted())
        return failure();
    }
    if (module.getOps<KernelOp>().empty())
      return emitError(module.getLoc(), "expected at least one 'tile.kernel'");

    CallChecker calls(module);
    for (Operation &function : module.getOps())
      if (failed(calls.measure(&function)))
        return failure();
    return success();
  }
};
} // namespace
