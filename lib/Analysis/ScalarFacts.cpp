//===- ScalarFacts.cpp - Ranges and divisibility of scalars ---------------===//

#include "tile/Analysis/ScalarFacts.h"
#include "tile/Dialect/Tile/IR/Tile.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace mlir::tile;
using llvm::ConstantRange;

/// Address arithmetic is shallow; this only guards the stack.
static constexpr int kMaxDepth = 64;

static unsigned getWidth(Type type) {
  return type.isInteger() ? type.getIntOrFloatBitWidth() : 64;
}

static unsigned getElementShift(Type pointer) {
  return llvm::Log2_64(getStorageBytes(getPointeeType(pointer)));
}

static ScalarFacts getUnknown(Type type) {
  return {isa<PointerType>(type) ? getElementShift(type) : 0,
          ConstantRange::getFull(getWidth(type))};
}

/// From `min` to `max`, both included, as far as `width` bits reach.
static ConstantRange getSignedRange(unsigned width, int64_t min, int64_t max) {
  return ConstantRange::getNonEmpty(
      APInt(64, min, /*isSigned=*/true).truncSSat(width),
      APInt(64, max, /*isSigned=*/true).truncSSat(width) + 1);
}

ScalarFacts ScalarAnalysis::get(Value value) {
  if (auto found = known.find(value); found != known.end())
    return found->second;
  if (depth == kMaxDepth)
    return getUnknown(value.getType());
  llvm::SaveAndRestore deeper(depth, depth + 1);
  ScalarFacts facts = derive(value);
  facts.trailingZeros = std::min(facts.trailingZeros, 64u);
  // An empty range means dead code, of which anything is true.
  if (facts.range.isEmptySet())
    facts.range = getUnknown(value.getType()).range;
  known.try_emplace(value, facts);
  return facts;
}

ScalarFacts ScalarAnalysis::derive(Value value) {
  ScalarFacts facts = getUnknown(value.getType());
  if (APInt constant; matchPattern(value, m_ConstantInt(&constant)))
    return {constant.countr_zero(), ConstantRange(constant)};
  if (Operation *op = value.getDefiningOp())
    return deriveResult(op, facts);

  auto argument = cast<BlockArgument>(value);
  auto loop = dyn_cast<scf::ForOp>(argument.getOwner()->getParentOp());
  if (!loop)
    return facts;
  if (value == loop.getInductionVar()) {
    ScalarFacts first = get(loop.getLowerBound()), step = get(loop.getStep());
    facts.trailingZeros = std::min(first.trailingZeros, step.trailingZeros);
    if (!loop.getUnsignedCmp())
      facts.range = getSignedRange(
          getWidth(value.getType()), first.getMin(),
          std::max(first.getMin(), get(loop.getUpperBound()).getMax()));
    return facts;
  }

  // A position that each iteration advances by a fixed amount.
  Operation *next =
      loop.getTiedLoopYieldedValue(argument)->get().getDefiningOp();
  if (isa_and_present<arith::AddIOp, arith::SubIOp, OffsetOp>(next) &&
      next->getOperand(0) == value &&
      loop.isDefinedOutsideOfLoop(next->getOperand(1)))
    facts.trailingZeros =
        std::min(get(loop.getTiedLoopInit(argument)->get()).trailingZeros,
                 get(next->getOperand(1)).trailingZeros + facts.trailingZeros);
  return facts;
}

ScalarFacts ScalarAnalysis::deriveResult(Operation *op,
                                         const ScalarFacts &unknown) {
  unsigned width = unknown.range.getBitWidth();
  // For operations whose result every common divisor of two operands divides.
  auto combine = [&](Value lhs, Value rhs, auto combineRanges) -> ScalarFacts {
    ScalarFacts a = get(lhs), b = get(rhs);
    return {std::min(a.trailingZeros, b.trailingZeros),
            std::invoke(combineRanges, a.range, b.range)};
  };
  auto binary = [&](auto combineRanges) {
    return combine(op->getOperand(0), op->getOperand(1), combineRanges);
  };

  return TypeSwitch<Operation *, ScalarFacts>(op)
      .Case<BlockIdOp, NumBlocksOp>([&](auto) -> ScalarFacts {
        return {0, getSignedRange(width, 0, INT32_MAX)};
      })
      .Case([&](AssumeOp assume) -> ScalarFacts {
        ScalarFacts source = get(assume.getValue());
        return {std::max(source.trailingZeros,
                         llvm::Log2_64(assume.getMultipleOf())),
                source.range.intersectWith(
                    getSignedRange(width, assume.getLowerBound(),
                                   assume.getUpperBound()),
                    ConstantRange::Signed)};
      })
      .Case([&](OffsetOp offset) -> ScalarFacts {
        return {std::min(get(offset.getPointers()).trailingZeros,
                         get(offset.getDistances()).trailingZeros +
                             unknown.trailingZeros),
                unknown.range};
      })
      .Case([&](arith::AddIOp) { return binary(&ConstantRange::add); })
      .Case([&](arith::SubIOp) { return binary(&ConstantRange::sub); })
      .Case([&](arith::MinSIOp) { return binary(&ConstantRange::smin); })
      .Case([&](arith::MaxSIOp) { return binary(&ConstantRange::smax); })
      .Case([&](arith::SelectOp select) {
        return combine(select.getTrueValue(), select.getFalseValue(),
                       [](const ConstantRange &a, const ConstantRange &b) {
                         return a.unionWith(b, ConstantRange::Signed);
                       });
      })
      .Case([&](arith::MulIOp multiply) -> ScalarFacts {
        ScalarFacts a = get(multiply.getLhs()), b = get(multiply.getRhs());
        return {a.trailingZeros + b.trailingZeros, a.range.multiply(b.range)};
      })
      .Case<arith::DivSIOp, arith::DivUIOp, arith::FloorDivSIOp, arith::RemSIOp,
            arith::RemUIOp>([&](auto divide) -> ScalarFacts {
        // Signed and unsigned agree here, and the result is always specified.
        ScalarFacts a = get(divide.getLhs()), b = get(divide.getRhs());
        if (a.getMin() < 0 || b.getMin() < 1)
          return unknown;
        if (isa<arith::RemSIOp, arith::RemUIOp>(divide))
          return binary(&ConstantRange::urem);
        return {0, a.range.udiv(b.range)};
      })
      .Case([&](arith::ShLIOp shift) -> ScalarFacts {
        ScalarFacts a = get(shift.getLhs()), b = get(shift.getRhs());
        if (b.getMin() < 0 || b.getMax() >= width)
          return unknown;
        return {a.trailingZeros + static_cast<unsigned>(b.getMin()),
                a.range.shl(b.range)};
      })
      .Case<arith::IndexCastOp, arith::ExtSIOp, arith::TruncIOp>(
          [&](auto cast) -> ScalarFacts {
            ScalarFacts source = get(cast.getIn());
            return {source.trailingZeros, source.range.sextOrTrunc(width)};
          })
      .Case<arith::IndexCastUIOp, arith::ExtUIOp>(
          [&](auto cast) -> ScalarFacts {
            ScalarFacts source = get(cast.getIn());
            return {source.trailingZeros, source.range.zextOrTrunc(width)};
          })
      .Default(unknown);
}
