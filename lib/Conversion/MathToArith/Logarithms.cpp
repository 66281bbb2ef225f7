//===- Logarithms.cpp - Logarithms, powers and roots ----------------------===//

#include "Coefficients.h"
#include "Formulas.h"

#include "mlir/IR/Matchers.h"

#include <cmath>
#include <numbers>

namespace mlir::tile::formula {

using std::numbers::ln2;
using std::numbers::log10e;

namespace {
/// `2^exponent * (1 + fraction)`, where `-1/4 <= fraction < 1/2`.
struct Reduced {
  Expr exponent, fraction;

  /// `log(1 + fraction) - fraction`.
  Expr getCurvature() const {
    return fraction * fraction * polynomial(fraction, kLog);
  }
};
} // namespace

static Expr gpuLog2(Expr x) {
  return callIntrinsic("llvm.nvvm.lg2.approx.ftz.f", x);
}

/// Where the logarithm is infinite or NaN, so is one of the parts.
static Reduced reduce(Expr x) {
  if (x.fillsAvx512()) {
    constexpr int kAroundOneOrNaNIfNegative = 0b1011;
    Expr significand = callAvx512("mask.getmant", x, kAroundOneOrNaNIfNegative);
    Expr exponent = callAvx512("mask.getexp", x);
    return {exponent - callAvx512("mask.getexp", significand), significand - 1};
  }
  auto [significand, exponent] = decompose(x, 0.75);
  Expr ordinary = unsignedLess(bitsOf(x) - 1, bitsOf(x.like(kInfinity)) - 1);
  // Scaled, a negative subnormal number does not count as zero.
  Expr special = x.isGpuF32()
                     ? gpuLog2(x * 0x1p23)
                     : select(x == 0, -kInfinity, select(x < 0, kNaN, x));
  return {select(ordinary, toFloat(exponent, x), special), significand - 1};
}

/// `log(x) + small`.
static Expr logPlus(Expr x, std::optional<Expr> small) {
  Reduced parts = reduce(x);
  Expr sum = mad(parts.exponent, kLn2.of(x)[1], parts.getCurvature());
  if (small)
    sum = sum + *small;
  return mad(parts.exponent, kLn2.of(x)[0], sum + parts.fraction);
}

Expr log(Expr x) {
  return x.mayApproximate() ? gpuLog2(x) * ln2 : logPlus(x, std::nullopt);
}

/// `log(1 + parts.fraction) * factor`.
static Expr scaledLog(const Reduced &parts, const Table &factor) {
  Expr f = parts.fraction;
  ArrayRef<double> terms = factor.of(f);
  return mad(f, terms[0], mad(parts.getCurvature(), terms[0], f * terms[1]));
}

Expr log2(Expr x) {
  if (x.mayApproximate())
    return gpuLog2(x);
  Reduced parts = reduce(x);
  return parts.exponent + scaledLog(parts, kLog2E);
}

Expr log10(Expr x) {
  if (x.mayApproximate())
    return gpuLog2(x) * (ln2 * log10e);
  Reduced parts = reduce(x);
  ArrayRef<double> terms = kLog10Of2.of(x);
  return mad(parts.exponent, terms[0],
             mad(parts.exponent, terms[1], scaledLog(parts, kLog10E)));
}

Expr log1p(Expr x) {
  Expr sum = x + 1;
  Expr lost = x - (sum - 1);
  Expr correction = select(abs(lost) > 0, lost / sum, 0);
  return select(sum == 1, x, logPlus(sum, correction));
}

//===----------------------------------------------------------------------===//
// Inverse hyperbolic functions
//===----------------------------------------------------------------------===//

/// `log1p(excess)`, where `excess` tends to `2x` but overflows on the way.
static Expr log1pTendingToTwice(Expr x, Expr excess) {
  Expr huge = x > std::ldexp(1, x.getPrecision());
  Expr result = log1p(select(huge, x, excess));
  return select(huge, result + ln2, result);
}

Expr asinh(Expr x) {
  Expr a = abs(x);
  return copySign(log1pTendingToTwice(a, a + a * a / (1 + sqrt(mad(a, a, 1)))),
                  x);
}

Expr acosh(Expr x) {
  Expr t = x - 1;
  return select(x < 1, kNaN,
                log1pTendingToTwice(x, t + sqrt(mad(t, t, t + t))));
}

Expr atanh(Expr x) {
  Expr a = abs(x), twice = a + a, gap = 1 - a;
  Expr excess = select(a < 0.5, mad(twice, a / gap, twice), twice / gap);
  return copySign(0.5 * log1p(excess), x);
}

//===----------------------------------------------------------------------===//
// Powers
//===----------------------------------------------------------------------===//

static Pair multiply(Pair a, Pair b) {
  Pair product = exactProduct(a.high, b.high);
  return {product.high, mad(a.high, b.low, mad(a.low, b.high, product.low))};
}

static Pair addOrdered(Pair larger, Pair smaller) {
  Pair sum = exactOrderedSum(larger.high, smaller.high);
  return exactOrderedSum(sum.high, sum.low + (larger.low + smaller.low));
}

/// `log(x)` of a positive, finite `x`, with the ten more bits that multiplying
/// it by an exponent can use up. Uses `log(m) = 2 atanh((m - 1) / (m + 1))`.
static Pair preciseLog(Expr x) {
  auto [significand, exponent] = decompose(x, 0.75);
  Expr numerator = significand - 1;
  Pair denominator = exactOrderedSum(2, numerator);
  Expr inverse = 1 / denominator.high;
  Expr ratio = numerator / denominator.high;
  Expr residual = exactResidual(numerator, ratio, denominator.high);
  Pair s = {ratio, mad(-ratio, denominator.low, residual) * inverse};

  Pair square = multiply(s, s);
  Pair series = exactOrderedSum(
      kThird.of(x)[0],
      mad(square.high, polynomial(square.high, kAtanh), kThird.of(x)[1]));
  Pair half = addOrdered(s, multiply(multiply(square, s), series));
  Expr n = toFloat(exponent, x);
  return addOrdered(exactOrderedSum(n * kLn2.of(x)[0], n * kLn2.of(x)[1]),
                    {2 * half.high, 2 * half.low});
}

/// `|x|^y`, or with the sign of `x` where `odd` holds.
static Expr signedPower(Expr x, Pair y, Expr odd) {
  // An exponent this large saturates every base but 1.
  double huge = std::ldexp(1, x.getPrecision() + 12);
  Expr a = abs(x);
  Expr power = scaledExp(
      multiply(preciseLog(a), {clamp(y.high, -huge, huge), y.low}), 1);
  Expr extreme = select((a == 0) ^ (y.high > 0), kInfinity, x.like(0));
  power = select((a == 0) | (a == kInfinity), extreme, power);
  power = select(isNaN(x) | isNaN(y.high), kNaN, power);
  return select((y.high == 0) | (x == 1), 1,
                select(odd, copySign(power, x), power));
}

Expr pow(Expr x, Expr y) {
  if (APFloat constant(0.0);
      matchPattern(y.getValue(), m_ConstantFloat(&constant))) {
    if (constant.isExactlyValue(2))
      return x * x;
    if (constant.isExactlyValue(3))
      return x * x * x;
  }
  Expr whole = trunc(y) == y, half = y * 0.5;
  Expr power = signedPower(x, {y, y.like(0)}, whole & (trunc(half) != half));
  return select((x < 0) & isFinite(x) & ~whole, kNaN, power);
}

Expr powInteger(Expr x, Expr n) {
  Type element = x.getElementType();
  if (APInt constant; matchPattern(n.getValue(), m_ConstantInt(&constant)) &&
                      constant.isSignedIntN(16))
    return pow(x, x.like(constant.getSExtValue()));
  // Each part converts exactly, unless the power saturates anyway.
  n = toInteger(n, std::max(n.getWidth(), 32));
  Pair y = exactSum(convert(n & ~0xFFF, element), toFloat(n & 0xFFF, x));
  return signedPower(x, y, (n & 1) != 0);
}

//===----------------------------------------------------------------------===//
// Roots
//===----------------------------------------------------------------------===//

Expr gpuReciprocal(Expr x) {
  return callIntrinsic("llvm.nvvm.rcp.approx.ftz.f", x);
}

Expr rsqrt(Expr x) {
  if (x.isGpuF32())
    return callIntrinsic(x.mayApproximate() ? "llvm.nvvm.rsqrt.approx.ftz.f"
                                            : "llvm.nvvm.rsqrt.approx.f",
                         x);
  if (!x.isF32() || !x.fillsAvx512())
    return 1 / sqrt(x);
  // One step of Newton's method, unless the guess is zero or infinite.
  Expr guess = callAvx512("rsqrt14", x);
  Expr error = mad(-(x * guess), guess, 1);
  return select(isNaN(error), guess, mad(guess * 0.5, error, guess));
}

Expr cbrt(Expr x) {
  auto [significand, exponent] = decompose(abs(x));
  // Divides by 3, rounding down; exact for every exponent.
  Expr third = (exponent * 21845 + 10923) >> 16;
  Expr cube = significand * powerOfTwo(exponent - third * 3, x);
  Expr root = polynomial(cube, kCbrt);
  for (int bits = 8; bits < x.getPrecision(); bits *= 2) {
    Pair square = exactProduct(root, root);
    Expr excess =
        mad(square.low, root, -exactResidual(cube, square.high, root));
    root = root - excess / (3 * square.high);
  }
  return select((x != 0) & isFinite(x),
                copySign(root * powerOfTwo(third, x), x), x);
}

} // namespace mlir::tile::formula
