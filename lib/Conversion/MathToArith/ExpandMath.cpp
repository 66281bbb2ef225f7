//===- ExpandMath.cpp - Expand math into arithmetic -----------------------===//
//
// Chooses a formula for each operation, and takes f16 and bf16 through f32.
//
//===----------------------------------------------------------------------===//

#include "Formulas.h"
#include "tile/Conversion/MathToArith/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/StringSwitch.h"

namespace mlir::tile {
#define GEN_PASS_DEF_EXPANDMATHPASS
#include "tile/Conversion/MathToArith/Passes.h.inc"
} // namespace mlir::tile

namespace mlir::tile::formula {

static std::optional<Machine> parseMachine(StringRef target,
                                           StringRef features) {
  Machine machine;
  if (target.consume_front("sm_")) {
    if (target.consumeInteger(10, machine.computeCapability) ||
        machine.computeCapability < 75 || target.size() > 1)
      return std::nullopt;
    machine.hasFma = machine.hasRounding = true;
    machine.hasF16Conversion = machine.hasMaxNumber = true;
    return machine;
  }
  if (target != "cpu")
    return std::nullopt;

  DenseSet<StringRef> enabled;
  for (StringRef feature : llvm::split(features, ',')) {
    if (feature.consume_front("+"))
      enabled.insert(feature);
    else if (feature.consume_front("-"))
      enabled.erase(feature);
  }
  auto has = [&](auto... names) { return (enabled.contains(names) || ...); };
  machine.hasAvx512 = has("avx512f");
  machine.hasMaxNumber = has("neon", "fp-armv8");
  bool hasAll = machine.hasAvx512 || machine.hasMaxNumber;
  machine.hasFma = hasAll || has("fma");
  machine.hasF16Conversion = hasAll || has("f16c");
  machine.hasRounding = hasAll || has("sse4.1", "sse4.2", "avx", "avx2");
  return machine;
}

static bool hasFlag(Operation *op, arith::FastMathFlags flag) {
  auto flagged = dyn_cast<arith::ArithFastMathInterface>(op);
  return flagged && flagged.getFastMathFlagsAttr() &&
         bitEnumContainsAll(flagged.getFastMathFlagsAttr().getValue(), flag);
}

/// Drops the promises that LLVM would punish with poison, since padding may
/// break them.
static void dropPoisonFlags(Operation *op) {
  using arith::FastMathFlags;
  if (auto flagged = dyn_cast<arith::ArithFastMathInterface>(op))
    if (arith::FastMathFlagsAttr flags = flagged.getFastMathFlagsAttr())
      op->setAttr(flagged.getFastMathAttrName(),
                  arith::FastMathFlagsAttr::get(
                      op->getContext(),
                      bitEnumClear(flags.getValue(),
                                   FastMathFlags::nnan | FastMathFlags::ninf)));
  if (auto flagged = dyn_cast<arith::ArithIntegerOverflowFlagsInterface>(op))
    op->setAttr(flagged.getIntegerOverflowAttrName(),
                arith::IntegerOverflowFlagsAttr::get(
                    op->getContext(), arith::IntegerOverflowFlags::none));
}

//===----------------------------------------------------------------------===//
// Maxima and minima
//===----------------------------------------------------------------------===//

/// Whether `value` is surely a number, as a running maximum that starts from
/// -inf is. Loop arguments in `assumed` are taken to be, for induction.
static bool isNeverNaN(Value value, SmallVector<Value> &assumed, int &budget) {
  if (--budget < 0)
    return false;
  if (APFloat constant(0.0); matchPattern(value, m_ConstantFloat(&constant)))
    return !constant.isNaN();
  auto holds = [&](Value other) { return isNeverNaN(other, assumed, budget); };

  Operation *op = value.getDefiningOp();
  if (isa_and_present<arith::MaxNumFOp, arith::MinNumFOp>(op))
    return llvm::any_of(op->getOperands(), holds);
  if (auto choice = dyn_cast_if_present<arith::SelectOp>(op))
    return holds(choice.getTrueValue()) && holds(choice.getFalseValue());
  if (auto loop = dyn_cast_if_present<scf::ForOp>(op))
    return holds(loop.getTiedLoopRegionIterArg(cast<OpResult>(value)));

  auto loop = dyn_cast<scf::ForOp>(value.getParentBlock()->getParentOp());
  if (op || !loop)
    return false;
  if (llvm::is_contained(assumed, value))
    return true;
  auto argument = cast<BlockArgument>(value);
  if (!holds(loop.getTiedLoopInit(argument)->get()))
    return false;
  assumed.push_back(value);
  bool kept = holds(loop.getTiedLoopYieldedValue(argument)->get());
  assumed.pop_back();
  return kept;
}

/// x86 needs three instructions for `maxnumf` or `minnumf`, but only one if it
/// is known which operand cannot be NaN. Returns that operand's number.
static std::optional<unsigned> findNumberOperand(Operation *op) {
  if (!isa<arith::MaxNumFOp, arith::MinNumFOp>(op))
    return std::nullopt;
  for (OpOperand &operand : op->getOpOperands()) {
    SmallVector<Value> assumed;
    int budget = 128;
    if (hasFlag(op, arith::FastMathFlags::nnan) ||
        isNeverNaN(operand.get(), assumed, budget))
      return operand.getOperandNumber();
  }
  return std::nullopt;
}

//===----------------------------------------------------------------------===//
// Choosing formulas
//===----------------------------------------------------------------------===//

static Expr (*findUnaryFormula(Operation *op))(Expr) {
  return llvm::StringSwitch<Expr (*)(Expr)>(op->getName().getStringRef())
      .Case("math.acos", acos)
      .Case("math.acosh", acosh)
      .Case("math.asin", asin)
      .Case("math.asinh", asinh)
      .Case("math.atan", atan)
      .Case("math.atanh", atanh)
      .Case("math.cbrt", cbrt)
      .Case("math.ceil", ceil)
      .Case("math.cos", cos)
      .Case("math.cosh", cosh)
      .Case("math.erf", erf)
      .Case("math.erfc", erfc)
      .Case("math.exp", exp)
      .Case("math.exp2", exp2)
      .Case("math.expm1", expm1)
      .Case("math.floor", floor)
      .Case("math.isfinite", isFinite)
      .Case("math.isinf", isInfinite)
      .Case("math.isnan", isNaN)
      .Case("math.log", log)
      .Case("math.log10", log10)
      .Case("math.log1p", log1p)
      .Case("math.log2", log2)
      .Case("math.round", round)
      .Case("math.roundeven", roundEven)
      .Case("math.rsqrt", rsqrt)
      .Case("math.sin", sin)
      .Case("math.sinh", sinh)
      .Case("math.tan", tan)
      .Case("math.tanh", tanh)
      .Case("math.trunc", trunc)
      .Default(nullptr);
}

static Expr (*findBinaryFormula(Operation *op))(Expr, Expr) {
  return llvm::StringSwitch<Expr (*)(Expr, Expr)>(op->getName().getStringRef())
      .Case("arith.ceildivsi", ceilDivideSigned)
      .Case("arith.ceildivui", ceilDivideUnsigned)
      .Case("arith.divsi", divideSigned)
      .Case("arith.divui", divideUnsigned)
      .Case("arith.floordivsi", floorDivideSigned)
      .Case("arith.remf", remainder)
      .Case("arith.remsi", remainderSigned)
      .Case("arith.remui", remainderUnsigned)
      .Case("arith.shli", [](Expr a, Expr b) { return a << validShift(b); })
      .Case("arith.shrsi", [](Expr a, Expr b) { return a >> validShift(b); })
      .Case("arith.shrui",
            [](Expr a, Expr b) { return unsignedShiftRight(a, validShift(b)); })
      .Case("math.atan2", atan2)
      .Case("math.fpowi", powInteger)
      .Case("math.ipowi", integerPower)
      .Case("math.powf", pow)
      .Default(nullptr);
}

/// A copy of `op` on operands `x`, giving elements of type `element`.
static Expr recreate(Operation *op, ArrayRef<Expr> x, Type element) {
  Operation *copy = x[0].getEmitter().builder.clone(*op);
  for (auto [operand, value] : llvm::zip_equal(copy->getOpOperands(), x))
    operand.set(value.getValue());
  copy->getResult(0).setType(x[0].shaped(element));
  return x[0].wrap(copy->getResult(0));
}

/// Expands `op` as if its operands were `x`, none of which is f16 or bf16.
/// Returns nothing if the target has an instruction for it.
static Exprs expandWide(Operation *op, ArrayRef<Expr> x,
                        std::optional<unsigned> numberOperand) {
  if (auto *formula = findUnaryFormula(op))
    return {formula(x[0])};
  if (auto *formula = findBinaryFormula(op))
    return {formula(x[0], x[1])};
  if (isa<math::SincosOp>(op))
    return sinCos(x[0]);
  // Upstream cannot convert this one for `index`.
  if (isa<arith::AddUIExtendedOp>(op)) {
    Expr sum = x[0] + x[1];
    return {sum, unsignedLess(sum, x[0])};
  }
  if (isa<math::ClampFOp>(op)) {
    Expr capped =
        x[0].create<arith::MinimumFOp>(x[0].getValue(), x[2].getValue());
    return {x[0].create<arith::MaximumFOp>(capped.getValue(), x[1].getValue())};
  }
  if (isa<arith::FPToSIOp, arith::FPToUIOp>(op))
    return {convert(x[0], getElementTypeOrSelf(op->getResult(0)),
                    isa<arith::FPToSIOp>(op))};
  if (isa<arith::MaxNumFOp, arith::MinNumFOp>(op) &&
      !x[0].getMachine().hasMaxNumber) {
    unsigned first = numberOperand.value_or(0);
    Expr a = x[first], b = x[1 - first];
    Expr extreme = isa<arith::MaxNumFOp>(op) ? atLeast(a, b) : atMost(a, b);
    return {numberOperand ? extreme : select(isNaN(a), b, extreme)};
  }
  if (isa<arith::DivFOp>(op) && x[0].mayApproximate())
    return {x[0] * gpuReciprocal(x[1])};
  if (isa<math::SqrtOp>(op) && x[0].mayApproximate())
    return {callIntrinsic("llvm.nvvm.sqrt.approx.ftz.f", x[0])};
  return {};
}

/// Expands an operation on f16 or bf16 that needs no rounding to its bits.
static std::optional<Expr> expandOnBits(Operation *op, ArrayRef<Expr> x) {
  constexpr int kSign = 0x8000;
  if (isa<arith::NegFOp>(op))
    return bitsOf(x[0]) ^ kSign;
  if (isa<math::AbsFOp>(op))
    return bitsOf(x[0]) & ~kSign;
  if (isa<math::CopySignOp>(op))
    return (bitsOf(x[0]) & ~kSign) | (bitsOf(x[1]) & kSign);
  return std::nullopt;
}

/// Expands an operation on f16 or bf16. An f32 has over twice their precision,
/// so the basic operations come out as if they were rounded once.
static Exprs expandNarrow(Operation *op, ArrayRef<Expr> x,
                          std::optional<unsigned> numberOperand) {
  Type narrow = x[0].getElementType();
  if (x[0].getMachine().isGpu()) {
    if (isa<arith::AddFOp, arith::SubFOp, arith::MulFOp, arith::NegFOp,
            arith::MaxNumFOp, arith::MinNumFOp, arith::MaximumFOp,
            arith::MinimumFOp, arith::CmpFOp, math::AbsFOp, math::CopySignOp>(
            op))
      return {};
  } else if (std::optional<Expr> bits = expandOnBits(op, x)) {
    return {fromBits(*bits, narrow)};
  }

  Exprs wide;
  for (Expr operand : x)
    wide.push_back(operand.getElementType() == narrow ? widen(operand)
                                                      : operand);
  Type result = getElementTypeOrSelf(op->getResult(0));
  Exprs results = expandWide(op, wide, numberOperand);
  if (results.empty())
    results = {recreate(op, wide,
                        result == narrow ? wide[0].getElementType() : result)};
  if (result == narrow)
    for (Expr &value : results)
      value = floatToFloat(value, narrow);
  return results;
}

static Exprs expand(Operation *op, ArrayRef<Expr> x,
                    std::optional<unsigned> numberOperand) {
  Type result = getElementTypeOrSelf(op->getResult(0));
  if (isa<arith::ExtFOp, arith::TruncFOp>(op))
    return {floatToFloat(x[0], result)};
  if (isa<arith::SIToFPOp, arith::UIToFPOp>(op))
    return {integerToFloat(x[0], result, isa<arith::SIToFPOp>(op))};
  if (isa<math::FmaOp>(op))
    return {fusedMultiplyAdd(x[0], x[1], x[2])};
  if (isa<math::IsNormalOp>(op))
    return {isNormal(x[0])};
  if (isa<Float16Type, BFloat16Type>(x[0].getElementType()))
    return expandNarrow(op, x, numberOperand);
  return expandWide(op, x, numberOperand);
}

//===----------------------------------------------------------------------===//
// The pass
//===----------------------------------------------------------------------===//

/// Whether `op` does arithmetic, rather than only making or moving bits.
static bool computes(Operation *op) {
  return isa_and_present<arith::ArithDialect, math::MathDialect>(
             op->getDialect()) &&
         !isa<arith::ConstantOp, arith::SelectOp, arith::BitcastOp,
              arith::IndexCastOp, arith::IndexCastUIOp>(op);
}

static LogicalResult checkExpandable(Operation *op) {
  for (Type type :
       llvm::concat<Type>(SmallVector<Type>(op->getOperandTypes()),
                          SmallVector<Type>(op->getResultTypes()))) {
    auto vector = dyn_cast<VectorType>(type);
    Type element = vector && vector.getRank() == 1 && !vector.isScalable()
                       ? vector.getElementType()
                       : type;
    if (!isa<IntegerType, IndexType, Float16Type, BFloat16Type, Float32Type,
             Float64Type>(element))
      return op->emitOpError("expected a scalar or 1-D vector of integers, "
                             "f16, bf16, f32 or f64, got ")
             << type;
  }
  if (auto narrow = dyn_cast<arith::TruncFOp>(op))
    if (narrow.getRoundingmode().value_or(
            arith::RoundingMode::to_nearest_even) !=
        arith::RoundingMode::to_nearest_even)
      return op->emitOpError("expected rounding to nearest even, got ")
             << stringifyRoundingMode(*narrow.getRoundingmode());
  return success();
}

static void rewrite(Operation *op, const Machine &machine,
                    std::optional<unsigned> numberOperand) {
  dropPoisonFlags(op);
  OpBuilder builder(op);
  Emitter emitter{builder, op->getLoc(), machine,
                  hasFlag(op, arith::FastMathFlags::afn)};
  Exprs operands;
  for (Value operand : op->getOperands())
    operands.emplace_back(emitter, operand);

  Operation *before = op->getPrevNode();
  Exprs results = expand(op, operands, numberOperand);
  if (results.empty())
    return;
  for (auto [old, result] : llvm::zip_equal(op->getResults(), results))
    old.replaceAllUsesWith(result.getValue());

  // Formulas compute more than each of their callers uses.
  for (Operation *last = op; last != before;) {
    Operation *emitted = std::exchange(last, last->getPrevNode());
    if (emitted->use_empty())
      emitted->erase();
  }
}

namespace {
struct ExpandMath : impl::ExpandMathPassBase<ExpandMath> {
  using Base::Base;

  void runOnOperation() override {
    std::optional<Machine> machine = parseMachine(target, features);
    if (!machine) {
      emitError(getOperation()->getLoc(),
                "expected the target 'cpu', or 'sm_75' or later, got '")
          << target << "'";
      return signalPassFailure();
    }

    // Rewriting hides what `findNumberOperand` looks for, so that comes first.
    SmallVector<std::pair<Operation *, std::optional<unsigned>>> work;
    WalkResult walked = getOperation()->walk([&](Operation *op) -> WalkResult {
      if (!computes(op))
        return success();
      if (failed(checkExpandable(op)))
        return failure();
      work.emplace_back(op, machine->hasMaxNumber ? std::nullopt
                                                  : findNumberOperand(op));
      return success();
    });
    if (walked.wasInterrupted())
      return signalPassFailure();
    for (auto [op, numberOperand] : work)
      rewrite(op, *machine, numberOperand);
  }
};
} // namespace

} // namespace mlir::tile::formula
