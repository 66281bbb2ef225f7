//===- Trigonometry.cpp - Circular functions and their inverses -----------===//

#include "Coefficients.h"
#include "Formulas.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

#include <cmath>
#include <numbers>

namespace mlir::tile::formula {

namespace {
/// `quadrant * pi / 2 + rest`, less whole turns, with `|rest|` about pi / 4 at
/// most. Only the last two bits of the integer `quadrant` count.
struct Angle {
  Expr quadrant, rest;
};
} // namespace

/// Subtracts a multiple of pi / 2, known to three times the precision.
static Angle reduceModerate(Expr x) {
  ArrayRef<double> halfPi = kHalfPi.of(x);
  Whole n = nearestWhole(x, 2 / std::numbers::pi);
  Pair middle = exactProduct(n.real, -halfPi[1]);
  Pair rest = exactSum(exactResidual(x, n.real, halfPi[0]), middle.high);
  return {n.integer,
          rest.high + mad(n.real, -halfPi[2], rest.low + middle.low)};
}

/// Word `index` of 2 / pi, cut into words of `width` bits. Word 0 comes just
/// before the binary point.
static uint64_t getTwoOverPiWord(int index, int width) {
  int end = index * width;
  if (index == 0 || end > 64 * int(std::size(kTwoOverPi)))
    return 0;
  return kTwoOverPi[(end - 1) / 64] >> (end % 64);
}

/// Three words of 2 / pi from bit `start` on. The words are chosen by selects,
/// one bit of their index at a time, so that no table lies in memory.
static Exprs getTwoOverPiWindow(Expr start, int greatestStart) {
  int width = start.getWidth();
  int stride = llvm::bit_floor(unsigned(greatestStart / width));
  Exprs words;
  for (int index = 0; index < 2 * stride + 3; ++index)
    words.push_back(start.like(getTwoOverPiWord(index, width)));
  for (; stride > 0; stride /= 2) {
    Expr skip = (start & (stride * width)) != 0;
    for (int index = 0; index < stride + 3; ++index)
      words[index] = select(skip, words[index + stride], words[index]);
  }
  Expr shift = start & (width - 1), back = (width - 1) - shift;
  Exprs window;
  for (int index = 0; index < 3; ++index)
    window.push_back(
        (words[index] << shift) |
        unsignedShiftRight(unsignedShiftRight(words[index + 1], 1), back));
  return window;
}

static Expr multiplyHigh(Expr a, Expr b) {
  Emitter &emitter = a.getEmitter();
  return a.wrap(arith::MulUIExtendedOp::create(emitter.builder, emitter.loc,
                                               a.getValue(), b.getValue())
                    .getHigh());
}

/// Payne and Hanek's reduction. Write `x = m * 2^k` for an integer `m`. In
/// `x * 2 / pi`, the bits of 2 / pi worth `2^(2 - k)` or more add only whole
/// turns, and those three words further on are negligible. So one short integer
/// product gives the quadrant in its top two bits, and the fraction below them.
static Angle reduceHuge(Expr x) {
  int width = x.getWidth(), fractionBits = x.getPrecision() - 1;
  int64_t leadingOne = int64_t(1) << fractionBits;
  Expr bits = bitsOf(x);
  Expr m = (bits & (leadingOne - 1)) | leadingOne;
  int startOffset = width - 2 - x.getBias() - fractionBits;
  Exprs window = getTwoOverPiWindow((bits >> fractionBits) + startOffset,
                                    2 * x.getBias() + startOffset);

  Expr middle = m * window[1];
  Expr low = middle + multiplyHigh(m, window[2]);
  Expr high = m * window[0] + multiplyHigh(m, window[1]);
  high = select(unsignedLess(low, middle), high + 1, high);

  // Read as signed, the fraction is the distance to the nearest quadrant.
  Expr quadrant = (high + (int64_t(1) << (width - 3))) >> (width - 2);
  high = (high << 2) | unsignedShiftRight(low, width - 2);
  low = low << 2;

  // Half a word converts to a float exactly.
  int half = width / 2;
  int64_t mask = (int64_t(1) << half) - 1;
  auto digit = [&](Expr value, int place) {
    return convert(value, x.getElementType()) * std::ldexp(1, -half * place);
  };
  Pair top = exactSum(digit(high >> half, 1), digit(high & mask, 2));
  Pair fraction = exactSum(top.high, digit(unsignedShiftRight(low, half), 3));
  Expr tail = top.low + fraction.low + digit(low & mask, 4);

  ArrayRef<double> halfPi = kHalfPi.of(x);
  Pair rest = exactProduct(fraction.high, halfPi[0]);
  return {quadrant, rest.high + mad(tail, halfPi[0],
                                    mad(fraction.high, halfPi[1], rest.low))};
}

/// Reduces `|x|`. An infinity leaves a NaN.
static Angle reduce(Expr x) {
  Expr a = abs(x);
  Angle moderate = reduceModerate(a);
  Exprs angle = rarely((a > (x.isF32() ? 0x1p17 : 0x1p40)) & (a < kInfinity),
                       [&]() -> Exprs {
                         Angle huge = reduceHuge(a);
                         return {huge.quadrant, huge.rest};
                       },
                       {moderate.quadrant, moderate.rest});
  return {angle[0], angle[1]};
}

static Expr sinNearZero(Expr x) { return oddPolynomial(x, kSin); }

static Expr cosNearZero(Expr x) {
  Expr square = x * x;
  return mad(polynomial(square, kCos), square, 1);
}

/// `x`, negated where the integer `sign` is negative.
static Expr flipSign(Expr x, Expr sign) {
  return fromBits(bitsOf(x) ^ (sign & bitsOf(x.like(-0.0))),
                  x.getElementType());
}

static Expr sinOf(Angle angle) {
  auto [quadrant, rest] = angle;
  return flipSign(
      select((quadrant & 1) != 0, cosNearZero(rest), sinNearZero(rest)),
      quadrant << (rest.getWidth() - 2));
}

Exprs sinCos(Expr x) {
  if (x.mayApproximate())
    return {callIntrinsic("llvm.nvvm.sin.approx.ftz.f", x),
            callIntrinsic("llvm.nvvm.cos.approx.ftz.f", x)};
  Angle angle = reduce(x);
  return {flipSign(sinOf(angle), bitsOf(x)),
          sinOf({angle.quadrant + 1, angle.rest})};
}

Expr sin(Expr x) { return sinCos(x)[0]; }
Expr cos(Expr x) { return sinCos(x)[1]; }

Expr tan(Expr x) {
  auto [quadrant, rest] = reduce(x);
  Expr odd = (quadrant & 1) != 0;
  Expr sine = sinNearZero(rest), cosine = cosNearZero(rest);
  return flipSign(select(odd, -cosine, sine) / select(odd, sine, cosine),
                  bitsOf(x));
}

//===----------------------------------------------------------------------===//
// Inverses
//===----------------------------------------------------------------------===//

/// `quarters * pi / 2 + x`, for 0, 1 or 2 quarter turns.
static Expr turn(Expr quarters, Expr x) {
  ArrayRef<double> halfPi = kHalfPi.of(x);
  quarters = x.like(quarters);
  return mad(quarters, halfPi[0], mad(quarters, halfPi[1], x));
}

/// `asin(|x|)` up to 1/2, and past that `acos(|x|) / 2`.
static Expr asinOfReduced(Expr x) {
  Expr a = abs(x), far = a > 0.5;
  Expr square = select(far, mad(a, -0.5, 0.5), a * a);
  Expr root = select(far, sqrt(square), a);
  return mad(polynomial(square, kAsin) * square, root, root);
}

Expr asin(Expr x) {
  Expr angle = asinOfReduced(x);
  return copySign(select(abs(x) > 0.5, turn(1, -2 * angle), angle), x);
}

Expr acos(Expr x) {
  Expr angle = copySign(asinOfReduced(x), x);
  return select(abs(x) > 0.5, turn(select(x < 0, 2, x.like(0)), 2 * angle),
                turn(1, -angle));
}

Expr atan(Expr x) {
  Expr a = abs(x), steep = a > 1;
  Expr angle = oddPolynomial(select(steep, 1 / a, a), kAtan);
  return copySign(select(steep, turn(1, -angle), angle), x);
}

Expr atan2(Expr y, Expr x) {
  Expr rise = abs(y), run = abs(x), steep = rise > run;
  Expr slope = select(steep, run, rise) / select(steep, rise, run);
  // Two zeros, or two infinities, have no quotient.
  slope = select(rise == run, select(rise == 0, 0, x.like(1)), slope);
  Expr angle = oddPolynomial(slope, kAtan);
  Expr backwards = bitsOf(x) < 0;
  Expr quarters = select(steep, 1, select(backwards, 2, x.like(0)));
  return copySign(turn(quarters, select(steep ^ backwards, -angle, angle)), y);
}

} // namespace mlir::tile::formula
