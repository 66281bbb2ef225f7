//===- Exponentials.cpp - exp and the functions built on it ---------------===//

#include "Coefficients.h"
#include "Formulas.h"

#include <cmath>
#include <numbers>

namespace mlir::tile::formula {

using std::numbers::ln2;
using std::numbers::log2e;

/// An exponent that overflows, and whose negation underflows to zero.
static int getExponentLimit(Expr x) {
  return x.getBias() + x.getPrecision() + 10;
}

static double getExpLimit(Expr x) { return getExponentLimit(x) * ln2; }

namespace {
/// `n * ln(2) + rest`, where `|rest| <= ln(2) / 2`.
struct Reduced {
  Whole n;
  Expr rest;
};
} // namespace

static Reduced reduce(Expr x) {
  Whole n = nearestWhole(x, log2e);
  for (double term : kLn2.of(x))
    x = mad(n.real, -term, x);
  return {n, x};
}

static Expr expNearZero(Expr x) {
  return mad(mad(polynomial(x, kExp), x, 1), x, 1);
}

static Expr gpuExp2(Expr x) {
  return callIntrinsic("llvm.nvvm.ex2.approx.ftz", x);
}

/// `2^n * exp2(x * log2(e) - n)`. Any normal `2^n` near the result will do. A
/// saturating multiply-add keeps `n` in that range at no cost; beyond it, `ex2`
/// takes up the excess, and overflows or underflows by itself.
static Expr gpuExp(Expr x) {
  constexpr double kLeast = -126, kSpan = 253, kShifter = 0x1.8p23 + 127;
  Expr share = callIntrinsic("llvm.nvvm.saturate.f",
                             mad(x, log2e / kSpan, -kLeast / kSpan));
  Expr biased = mad(share, kSpan, kShifter + kLeast);
  Expr rest = kShifter - biased;
  for (double term : kLog2E.of(x))
    rest = mad(x, term, rest);
  return gpuExp2(rest) * fromBits(bitsOf(biased) << 23, x.getElementType());
}

Expr exp(Expr x) {
  if (x.mayApproximate())
    return gpuExp2(x * log2e);
  if (x.isGpuF32())
    return gpuExp(x);
  auto [n, rest] = reduce(atMost(x, getExpLimit(x)));
  // Selecting zero spares masked elements the slow underflow of x86.
  return select(x < -getExpLimit(x), 0, scale(expNearZero(rest), n));
}

Expr scaledExp(Pair x, Expr factor) {
  double limit = getExpLimit(x.high);
  auto [n, rest] = reduce(clamp(x.high, -limit, limit));
  rest = rest + select(abs(x.high) < limit, x.low, 0);
  return scale(expNearZero(rest) * factor, n);
}

static Expr exp2NearZero(Expr x) { return mad(polynomial(x, kExp2), x, 1); }

Expr exp2(Expr x) {
  if (x.mayApproximate())
    return gpuExp2(x);
  if (x.isGpuF32())
    return callIntrinsic("llvm.nvvm.ex2.approx", x);
  Expr bounded = atMost(x, getExponentLimit(x));
  Whole n = nearestWhole(bounded);
  return select(x < -getExponentLimit(x), 0,
                scale(exp2NearZero(bounded - n.real), n));
}

/// `exp2(x)`, where the result is a normal number.
static Expr exp2Normal(Expr x) {
  if (x.isGpuF32())
    return gpuExp2(x);
  Whole n = nearestWhole(x);
  Expr near = exp2NearZero(x - n.real);
  return x.fillsAvx512() ? scale(near, n) : near * powerOfTwo(n.integer, x);
}

static Expr expm1NearZero(Expr x) {
  return mad(x * x, polynomial(x, kExpm1), x);
}

/// `expm1(x)`, where `exp(x)` is a normal number, well short of overflow.
static Expr expm1Normal(Expr x) {
  auto [n, rest] = reduce(x);
  Expr power = powerOfTwo(n.integer, x);
  return mad(power, expm1NearZero(rest), power - 1);
}

/// Past this, 1 is lost beside `exp(x)`.
static double getDominantLimit(Expr x) { return (x.getPrecision() + 3) * ln2; }

Expr expm1(Expr x) {
  double dominant = getDominantLimit(x);
  auto [n, rest] = reduce(clamp(x, -dominant, getExpLimit(x)));
  Expr near = expm1NearZero(rest), power = powerOfTwo(n.integer, x);
  return select(x > dominant, scale(near + 1, n),
                copySign(mad(power, near, power - 1), x));
}

//===----------------------------------------------------------------------===//
// Hyperbolic functions
//===----------------------------------------------------------------------===//

/// `exp(|x|) / 2`, which is finite a little longer than `exp` is.
static Expr halfExp(Expr x) {
  auto [n, rest] = reduce(atMost(abs(x), getExpLimit(x)));
  return scale(expNearZero(rest) * 0.5, n);
}

Expr sinh(Expr x) {
  Expr half = halfExp(x);
  return copySign(
      select(abs(x) < 1, oddPolynomial(x, kSinh), half - 0.25 / half), x);
}

Expr cosh(Expr x) {
  Expr half = halfExp(x);
  return half + 0.25 / half;
}

Expr tanh(Expr x) {
  if (x.mayApproximate())
    return callIntrinsic("llvm.tanh", x);
  Expr a = abs(x);
  if (x.isGpuF32()) {
    Expr far = mad(gpuReciprocal(gpuExp2(a * (2 * log2e)) + 1), -2, 1);
    return copySign(select(a < 0.625, oddPolynomial(a, kTanh), far), x);
  }
  Expr grown = expm1Normal(atMost(a + a, getDominantLimit(x)));
  return copySign(grown / (grown + 2), x);
}

//===----------------------------------------------------------------------===//
// Error functions
//===----------------------------------------------------------------------===//

/// Here erf has just passed 1/2, so `1 - erfc` no longer magnifies errors.
static constexpr double kErfMiddle = 0.48;

static Expr erfNearZero(Expr x) { return mad(x, polynomial(x * x, kErf), x); }

/// `erfc(x)` for `x >= kErfMiddle`.
static Expr erfcTail(Expr x) {
  x = atMost(x, x.isF32() ? 10.5 : 27.5);
  Expr ratio = polynomial((x - 3) / (x + 3), kErfc) / mad(x, 2, 1);
  return scaledExp(exactProduct(x, -x), ratio);
}

Expr erf(Expr x) {
  Expr a = abs(x);
  if (x.mayApproximate())
    return copySign(1 - gpuExp2(a * polynomial(a, kErfRough)), x);
  if (!x.isF32())
    return select(a >= 1, copySign(1 - erfcTail(a), x), erfNearZero(x));
  // A NaN takes the other side of the select, so it need not pass this limit.
  Expr tail = exp2Normal(polynomial(select(a < 4, a, 4), kErfTail));
  return select(a >= kErfMiddle, copySign(1 - tail, x), erfNearZero(x));
}

Expr erfc(Expr x) {
  Expr tail = erfcTail(abs(x));
  return select(abs(x) < kErfMiddle, 1 - erfNearZero(x),
                select(x < 0, 2 - tail, tail));
}

} // namespace mlir::tile::formula
