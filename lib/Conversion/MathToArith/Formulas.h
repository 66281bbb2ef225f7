//===- Formulas.h - What operations expand to -------------------*- C++ -*-===//
//
// Floats are f32 or f64 unless a comment says otherwise. docs/math.md gives the
// error bounds.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_CONVERSION_MATHTOARITH_FORMULAS_H
#define TILE_CONVERSION_MATHTOARITH_FORMULAS_H

#include "Expr.h"

namespace mlir::tile::formula {

//===----------------------------------------------------------------------===//
// Exact.cpp: operations that round once, or not at all
//===----------------------------------------------------------------------===//

/// The unevaluated sum `high + low`, which has twice a float's precision.
struct Pair {
  Expr high, low;
};

Pair exactSum(Expr a, Expr b);
/// The same in half the operations, if `|larger| >= |smaller|`.
Pair exactOrderedSum(Expr larger, Expr smaller);
/// Exact unless the factors or their product are near overflow or underflow.
Pair exactProduct(Expr a, Expr b);
/// `c - a * b`, if that is representable and `c` is close to the product.
Expr exactResidual(Expr c, Expr a, Expr b);

/// A small whole number, both as a float and as an integer of the same width.
struct Whole {
  Expr real, integer;
};

/// The whole number nearest to `x * factor`.
Whole nearestWhole(Expr x, double factor = 1);
/// `integer`, which fits in 32 bits, as a float of `model`'s type.
Expr toFloat(Expr integer, Expr model);
/// `2^n`, which must be a normal number of `model`'s type.
Expr powerOfTwo(Expr n, Expr model);
/// `x * 2^n`, where the integer `|n|` is at most twice the bias less one.
Expr scale(Expr x, Expr n);
Expr scale(Expr x, Whole n);

/// `significand * 2^exponent`, with an integer exponent.
struct Decomposed {
  Expr significand, exponent;
};

/// Splits a positive, finite `x` so that `least <= significand < 2 * least`.
Decomposed decompose(Expr x, double least = 1);

Expr isNaN(Expr x);
Expr isInfinite(Expr x);
Expr isFinite(Expr x);
/// For any float type.
Expr isNormal(Expr x);

Expr roundEven(Expr x);
Expr round(Expr x);
Expr floor(Expr x);
Expr ceil(Expr x);
Expr trunc(Expr x);
Expr remainder(Expr x, Expr y);
/// For any float type.
Expr fusedMultiplyAdd(Expr a, Expr b, Expr c);

//===----------------------------------------------------------------------===//
// Conversions.cpp: for any float type
//===----------------------------------------------------------------------===//

/// f32 for an f16 or bf16; otherwise `x` itself.
Expr widen(Expr x);
Expr floatToFloat(Expr x, Type element);
Expr integerToFloat(Expr x, Type element, bool isSigned);
/// `x.high`, or its odd neighbour towards `x.low` if it is even and inexact.
/// Rounding that to a narrower type is like rounding the exact sum.
Expr roundToOdd(Pair x);

//===----------------------------------------------------------------------===//
// Integers.cpp: never poison and never a trap
//===----------------------------------------------------------------------===//

Expr divideSigned(Expr a, Expr b);
Expr divideUnsigned(Expr a, Expr b);
Expr remainderSigned(Expr a, Expr b);
Expr remainderUnsigned(Expr a, Expr b);
Expr ceilDivideSigned(Expr a, Expr b);
Expr ceilDivideUnsigned(Expr a, Expr b);
Expr floorDivideSigned(Expr a, Expr b);
/// `amount`, if a value of its type may be shifted that far.
Expr validShift(Expr amount);
Expr integerPower(Expr base, Expr exponent);

//===----------------------------------------------------------------------===//
// Exponentials.cpp
//===----------------------------------------------------------------------===//

Expr exp(Expr x);
/// `factor * exp(x)`, for a factor between 2^-8 and 2.
Expr scaledExp(Pair x, Expr factor);
Expr exp2(Expr x);
Expr expm1(Expr x);
Expr sinh(Expr x);
Expr cosh(Expr x);
Expr tanh(Expr x);
Expr erf(Expr x);
Expr erfc(Expr x);

//===----------------------------------------------------------------------===//
// Logarithms.cpp: and the powers and roots
//===----------------------------------------------------------------------===//

Expr log(Expr x);
Expr log2(Expr x);
Expr log10(Expr x);
Expr log1p(Expr x);
Expr asinh(Expr x);
Expr acosh(Expr x);
Expr atanh(Expr x);
Expr pow(Expr x, Expr y);
/// `n` is an integer of any width.
Expr powInteger(Expr x, Expr n);
Expr rsqrt(Expr x);
Expr cbrt(Expr x);
/// `1 / x` to one ulp, for a GPU's f32, with subnormal numbers read as zero.
Expr gpuReciprocal(Expr x);

//===----------------------------------------------------------------------===//
// Trigonometry.cpp
//===----------------------------------------------------------------------===//

Expr sin(Expr x);
Expr cos(Expr x);
Exprs sinCos(Expr x);
Expr tan(Expr x);
Expr asin(Expr x);
Expr acos(Expr x);
Expr atan(Expr x);
Expr atan2(Expr y, Expr x);

} // namespace mlir::tile::formula

#endif // TILE_CONVERSION_MATHTOARITH_FORMULAS_H
