//===- Exact.cpp - Operations that round once, or not at all --------------===//

#include "Formulas.h"

#include "mlir/Dialect/Math/IR/Math.h"

#include <cmath>

namespace mlir::tile::formula {

//===----------------------------------------------------------------------===//
// Sums and products with their rounding errors
//===----------------------------------------------------------------------===//

Pair exactSum(Expr a, Expr b) {
  Expr sum = a + b;
  Expr shareOfB = sum - a;
  return {sum, (a - (sum - shareOfB)) + (b - shareOfB)};
}

Pair exactOrderedSum(Expr larger, Expr smaller) {
  Expr sum = larger + smaller;
  return {sum, (larger - sum) + smaller};
}

/// Halves of the significand, short enough that their products are exact.
static Pair splitInHalves(Expr x) {
  Expr spread = x * (std::ldexp(1, (x.getPrecision() + 1) / 2) + 1);
  Expr high = spread - (spread - x);
  return {high, x - high};
}

Pair exactProduct(Expr a, Expr b) {
  Expr product = a * b;
  if (a.getMachine().hasFma)
    return {product, mad(a, b, -product)};
  auto [a1, a0] = splitInHalves(a);
  auto [b1, b0] = splitInHalves(a.like(b));
  return {product, a1 * b1 - product + a1 * b0 + a0 * b1 + a0 * b0};
}

Expr exactResidual(Expr c, Expr a, Expr b) {
  if (a.getMachine().hasFma)
    return mad(-a, b, c);
  Pair product = exactProduct(a, b);
  return c - product.high - product.low;
}

//===----------------------------------------------------------------------===//
// Exponents
//===----------------------------------------------------------------------===//

Whole nearestWhole(Expr x, double factor) {
  // Floats near this one are 1 apart, so the sum ends in the integer's bits.
  Expr shifter = x.like(std::ldexp(1.5, x.getPrecision() - 1));
  Expr shifted = factor == 1 ? x + shifter : mad(x, factor, shifter);
  return {shifted - shifter, bitsOf(shifted) - bitsOf(shifter)};
}

Expr toFloat(Expr integer, Expr model) {
  // Before AVX-512, x86 has no vector conversion from i64.
  return convert(toInteger(integer, 32), model.getElementType());
}

Expr powerOfTwo(Expr n, Expr model) {
  return fromBits((n + model.getBias()) << (model.getPrecision() - 1),
                  model.getElementType());
}

Expr scale(Expr x, Expr n) {
  Expr half = n >> 1;
  return x * powerOfTwo(half, x) * powerOfTwo(n - half, x);
}

Expr scale(Expr x, Whole n) {
  return x.fillsAvx512() ? callAvx512("mask.scalef", {x, n.real})
                         : scale(x, n.integer);
}

static double getLeastNormal(Expr x) { return std::ldexp(1, 1 - x.getBias()); }

Decomposed decompose(Expr x, double least) {
  int fractionBits = x.getPrecision() - 1;
  Expr subnormal = x < getLeastNormal(x);
  Expr bits = bitsOf(select(subnormal, x * std::ldexp(1, fractionBits), x));
  Expr exponent = (bits - bitsOf(x.like(least))) >> fractionBits;
  return {fromBits(bits - (exponent << fractionBits), x.getElementType()),
          select(subnormal, exponent - fractionBits, exponent)};
}

//===----------------------------------------------------------------------===//
// Classes and whole numbers
//===----------------------------------------------------------------------===//

Expr isNaN(Expr x) { return operator!=(x, x); }
Expr isInfinite(Expr x) { return abs(x) == kInfinity; }
Expr isFinite(Expr x) { return abs(x) < kInfinity; }

Expr isNormal(Expr x) {
  Expr wide = widen(x);
  return (abs(wide) >= getLeastNormal(x)) & isFinite(wide);
}

Expr roundEven(Expr x) {
  if (x.getMachine().hasRounding)
    return x.create<math::RoundEvenOp>(x.getValue());
  double whole = std::ldexp(1, x.getPrecision() - 1);
  return select(abs(x) < whole, copySign(abs(x) + whole - whole, x), x);
}

Expr floor(Expr x) {
  if (x.getMachine().hasRounding)
    return x.create<math::FloorOp>(x.getValue());
  Expr nearest = roundEven(x);
  return select(nearest > x, nearest - 1, nearest);
}

Expr ceil(Expr x) {
  if (x.getMachine().hasRounding)
    return x.create<math::CeilOp>(x.getValue());
  return -floor(-x);
}

Expr trunc(Expr x) {
  if (x.getMachine().hasRounding)
    return x.create<math::TruncOp>(x.getValue());
  return copySign(floor(abs(x)), x);
}

Expr round(Expr x) {
  // Adding 1/2 itself would carry the float just below 1/2 up to 1.
  double belowHalf = 0.5 - std::ldexp(0.5, -x.getPrecision());
  return trunc(x + copySign(belowHalf, x));
}

//===----------------------------------------------------------------------===//
// Remainder and fused multiply-add
//===----------------------------------------------------------------------===//

/// Long division of the significands, nearly a float's worth of bits a step.
Expr remainder(Expr x, Expr y) {
  Decomposed dividend = decompose(abs(x)), divisor = decompose(abs(y));
  Expr valid = isFinite(x) & (abs(y) > 0);
  Expr divides = valid & (abs(x) >= abs(y));

  auto reduce = [&](Expr rest) {
    Expr by = divisor.significand;
    // Rounding can make the quotient one too large, but never too small.
    rest = exactResidual(rest, trunc(rest / by), by);
    return select(rest < 0, rest + by, rest);
  };
  Exprs done = repeatUntilZero(
      {select(divides, dividend.exponent - divisor.exponent, 0),
       reduce(dividend.significand)},
      [&](const Exprs &state) -> Exprs {
        Expr bitsLeft = state[0], rest = state[1];
        Expr step = atMost(bitsLeft, x.getPrecision() - 2);
        return {bitsLeft - step, reduce(rest * powerOfTwo(step, x))};
      });
  Expr result = copySign(scale(done[1], divisor.exponent), x);
  return select(divides, result, select(valid, x, kNaN));
}

/// An f64 fused multiply-add from separate operations. Works on significands,
/// so that nothing overflows or underflows before the last step.
static Expr emulateF64Fma(Expr a, Expr b, Expr c) {
  Decomposed x = decompose(abs(a)), y = decompose(abs(b)),
             z = decompose(abs(c));
  Expr exponent = x.exponent + y.exponent;
  // Past this gap, the smaller term is less than any bit of the larger.
  constexpr int kFar = 120;
  Expr gap = z.exponent - exponent;
  Expr addend =
      copySign(z.significand, c) * powerOfTwo(clamp(gap, -kFar, kFar), c);
  Pair product =
      exactProduct(copySign(x.significand, a), copySign(y.significand, b));
  Pair leading = exactSum(addend, product.high);
  Pair sum =
      exactSum(leading.high, roundToOdd(exactSum(leading.low, product.low)));

  int widest = 2 * (c.getBias() - 1);
  exponent = clamp(exponent, -widest, widest);
  Expr result = scale(sum.high, exponent);

  // Scaling to a subnormal number rounds again. If it met a tie that the first
  // rounding made, `sum.low` says which way was right.
  constexpr double kLeast = std::numeric_limits<double>::denorm_min();
  Expr lost = sum.high - scale(result, -exponent);
  Expr tie = 2 * abs(lost) == scale(c.like(kLeast), -exponent);
  result = select(tie & (lost * sum.low > 0), result + copySign(kLeast, lost),
                  result);

  result = select((gap > kFar) | ~isFinite(c), c, result);
  result = select(c == 0, a * b, result);
  Expr ordinary = isFinite(a) & isFinite(b) & (a != 0) & (b != 0);
  return select(ordinary, result, a * b + c);
}

Expr fusedMultiplyAdd(Expr a, Expr b, Expr c) {
  const Machine &machine = a.getMachine();
  Type element = a.getElementType();
  bool native = element.isBF16()  ? machine.computeCapability >= 80
                : element.isF16() ? machine.isGpu()
                                  : machine.hasFma;
  if (native)
    return mad(a, b, c);
  if (element.isF64())
    return emulateF64Fma(a, b, c);
  Expr product = toF64(widen(a)) * toF64(widen(b));
  return floatToFloat(roundToOdd(exactSum(product, toF64(widen(c)))), element);
}

} // namespace mlir::tile::formula
