//===- Integers.cpp - Integer operations that never trap ------------------===//
//
// Every guard depends on the second operand alone, so it folds away for a
// constant and leaves a loop in which that operand is fixed.
//
//===----------------------------------------------------------------------===//

#include "Formulas.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"

namespace mlir::tile::formula {

namespace {
struct Division {
  Expr quotient, remainder;
};
} // namespace

/// Division by a `b` that is safe.
static Division divideSafely(Expr a, Expr b, bool isSigned) {
  // CPUs divide vectors of floats, but integers only one at a time. The float
  // has bits enough that rounding cannot reach the next whole quotient.
  if (!a.getMachine().isGpu() && isa<VectorType>(a.getType()) &&
      a.getWidth() <= 32 && !matchPattern(b.getValue(), m_Constant())) {
    Builder &builder = a.getEmitter().builder;
    Type real =
        a.getWidth() <= 16 ? builder.getF32Type() : builder.getF64Type();
    Expr ratio = convert(a, real, isSigned) / convert(b, real, isSigned);
    Expr quotient = convert(ratio, a.getElementType(), isSigned);
    return {quotient, a - quotient * b};
  }
  if (isSigned)
    return {a / b, a.create<arith::RemSIOp>(a.getValue(), b.getValue())};
  return {a.create<arith::DivUIOp>(a.getValue(), b.getValue()),
          a.create<arith::RemUIOp>(a.getValue(), b.getValue())};
}

static Division divide(Expr a, Expr b, bool isSigned) {
  if (a.getWidth() == 1)
    return {a, a.like(0)};
  if (!isSigned)
    return divideSafely(a, select(b == 0, 1, b), isSigned);
  Expr zeroOrMinusOne = unsignedLess(b + 1, 2);
  Division division = divideSafely(a, select(zeroOrMinusOne, 1, b), isSigned);
  return {select(zeroOrMinusOne, -a, division.quotient), division.remainder};
}

Expr divideSigned(Expr a, Expr b) {
  return divide(a, b, /*isSigned=*/true).quotient;
}

Expr divideUnsigned(Expr a, Expr b) {
  return divide(a, b, /*isSigned=*/false).quotient;
}

Expr remainderSigned(Expr a, Expr b) {
  return divide(a, b, /*isSigned=*/true).remainder;
}

Expr remainderUnsigned(Expr a, Expr b) {
  return divide(a, b, /*isSigned=*/false).remainder;
}

Expr ceilDivideSigned(Expr a, Expr b) {
  auto [quotient, rest] = divide(a, b, /*isSigned=*/true);
  return select(select(b < 0, rest < 0, rest > 0), quotient + 1, quotient);
}

Expr ceilDivideUnsigned(Expr a, Expr b) {
  auto [quotient, rest] = divide(a, b, /*isSigned=*/false);
  return select(rest != 0, quotient + 1, quotient);
}

Expr floorDivideSigned(Expr a, Expr b) {
  if (APInt divisor; matchPattern(b.getValue(), m_ConstantInt(&divisor)) &&
                     divisor.isStrictlyPositive() && divisor.isPowerOf2())
    return a >> divisor.logBase2();
  auto [quotient, rest] = divide(a, b, /*isSigned=*/true);
  return select(select(b < 0, rest > 0, rest < 0), quotient - 1, quotient);
}

Expr validShift(Expr amount) {
  int width = amount.getWidth();
  if (llvm::isPowerOf2_32(width))
    return amount & (width - 1);
  return select(unsignedLess(amount, width), amount, 0);
}

Expr integerPower(Expr base, Expr exponent) {
  if (base.getWidth() == 1)
    return base | ~exponent;
  // A negative power rounds to 0, except of 1 and -1, where its parity counts.
  Expr negative = exponent < 0;
  Exprs done = repeatUntilZero(
      {select(negative, exponent & 1, exponent), base, base.like(1)},
      [](const Exprs &state) -> Exprs {
        Expr bits = state[0], square = state[1], product = state[2];
        return {bits >> 1, square * square,
                select((bits & 1) != 0, product * square, product)};
      });
  return select(negative & (base != 1) & (base != -1), 0, done[2]);
}

} // namespace mlir::tile::formula
