//===- Elements.cpp - Tile IR's kinds of number ---------------------------===//

#include "Elements.h"

#include <cmath>

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::frontend;
using namespace mlir::tile::tileir;

static constexpr Element kElements[] = {
    {TypeKind::I1, "i1", DType::Bool, 1, false},
    {TypeKind::I4, "i4", DType::Int8, 4, false},
    {TypeKind::I8, "i8", DType::Int8, 8, false},
    {TypeKind::I16, "i16", DType::Int16, 16, false},
    {TypeKind::I32, "i32", DType::Int32, 32, false},
    {TypeKind::I64, "i64", DType::Int64, 64, false},
    {TypeKind::F16, "f16", DType::Float16, 16, true},
    {TypeKind::BF16, "bf16", DType::BFloat16, 16, true},
    {TypeKind::F32, "f32", DType::Float32, 32, true},
    {TypeKind::TF32, "tf32", DType::TFloat32, 19, true},
    {TypeKind::F64, "f64", DType::Float64, 64, true},
    {TypeKind::F8E4M3FN, "f8E4M3FN", DType::Float8E4M3FN, 8, true},
    {TypeKind::F8E5M2, "f8E5M2", DType::Float8E5M2, 8, true},
    {TypeKind::F8E8M0FNU, "f8E8M0FNU", DType::Int8, 8, true},
    {TypeKind::F8E5M3FNU, "f8E5M3FNU", DType::Int8, 8, true},
    {TypeKind::F4E2M1FN, "f4E2M1FN", DType::Int8, 4, true},
};

const Element &Element::get(const TypeInfo &type) {
  for (const Element &element : kElements)
    if (element.kind == type.kind)
      return element;
  typeError("expected a type of number");
}

Tile tileir::withSign(KernelBuilder &b, const Tile &x, bool isSigned) {
  if (!isInteger(x.dtype) || frontend::isSigned(x.dtype) == isSigned)
    return x;
  DType narrowest = isSigned ? DType::Int8 : DType::UInt8;
  return bitcast(b, x,
                 static_cast<DType>(llvm::to_underlying(narrowest) +
                                    llvm::Log2_32(getBitWidth(x.dtype) / 8)));
}

namespace {
/// The magnitudes of a narrow float, as codes that count up from its least.
struct Format {
  explicit Format(TypeKind kind)
      : fractionBits(kind == TypeKind::F4E2M1FN    ? 1
                     : kind == TypeKind::F8E5M3FNU ? 3
                                                   : 0),
        leastExponent(kind == TypeKind::F4E2M1FN    ? 0
                      : kind == TypeKind::F8E5M3FNU ? -14
                                                    : -127),
        greatestCode(kind == TypeKind::F4E2M1FN ? 7 : 254),
        hasSign(kind == TypeKind::F4E2M1FN) {}

  /// Without a fraction there is no zero, and code 0 is the least normal
  /// number. Otherwise that comes after the subnormal ones.
  int64_t getFirstNormalCode() const {
    return fractionBits ? 1 << fractionBits : 0;
  }

  int64_t fractionBits, leastExponent, greatestCode;
  /// The bit above the greatest code is a sign. If not, the next code is NaN.
  bool hasSign;
};

/// Short forms for arithmetic.
struct Calculator {
  Tile operator()(Binary kind, const Operand &x, const Operand &y) const {
    return binary(b, kind, x, y);
  }
  Tile is(Comparison kind, const Operand &x, const Operand &y) const {
    return compare(b, kind, x, y);
  }

  KernelBuilder &b;
};
} // namespace

static constexpr int64_t kF32FractionBits = 23, kF32Bias = 127;
static constexpr int64_t kF64FractionBits = 52, kF64Bias = 1023;

static Tile decodeEmulated(KernelBuilder &b, const Tile &x, Format format) {
  using enum Binary;
  Calculator c{b};
  Tile bits = astype(b, withSign(b, x, false), DType::Int32);
  Tile code = format.hasSign ? c(And, bits, format.greatestCode) : bits;
  int64_t rebias =
      (format.leastExponent + kF32Bias) * (1 << format.fractionBits) -
      format.getFirstNormalCode();
  Tile normal = bitcast(b,
                        c(ShiftLeft, c(Add, code, rebias),
                          kF32FractionBits - format.fractionBits),
                        DType::Float32);
  double unit = std::ldexp(1, format.leastExponent - format.fractionBits);
  Operand small = unit;
  if (format.fractionBits)
    small = c(Mul, astype(b, code, DType::Float32), unit);
  Tile magnitude =
      where(b, c.is(Comparison::Less, code, int64_t(1) << format.fractionBits),
            small, normal);
  Operand other = double(NAN);
  if (format.hasSign)
    other = unary(b, Unary::Negative, magnitude);
  return where(b, c.is(Comparison::Greater, bits, format.greatestCode), other,
               magnitude);
}

Tile tileir::decodeFloat(KernelBuilder &b, const Tile &x, const Element &from) {
  if (from.isEmulated())
    return decodeEmulated(b, x, Format(from.kind));
  return isRestricted(x.dtype) ? astype(b, x, DType::Float32) : x;
}

/// Rounds a magnitude, of a number that may be negative, to a whole number.
static Tile roundMagnitude(KernelBuilder &b, const Tile &x,
                           const Tile &isNegative, Rounding rounding) {
  Tile down = unary(b, Unary::Floor, x), up = unary(b, Unary::Ceil, x);
  switch (rounding) {
  case Rounding::Zero:
    return down;
  case Rounding::Up:
    return where(b, isNegative, down, up);
  case Rounding::Down:
    return where(b, isNegative, up, down);
  case Rounding::Away:
    return where(
        b, compare(b, Comparison::Less, binary(b, Binary::Sub, x, down), 0.5),
        down, up);
  default:
    return unary(b, Unary::Round, x);
  }
}

/// In f64, every source is exact, and every result is a normal number.
static Tile encodeEmulated(KernelBuilder &b, const Tile &source, Format format,
                           Rounding rounding) {
  using enum Binary;
  Calculator c{b};
  Tile x = astype(b, source, DType::Float64);
  Tile isNegative =
      format.hasSign
          ? c.is(Comparison::Less, bitcast(b, x, DType::Int64), int64_t(0))
          : toTile(b, false);
  // This is beyond every format, and NaN becomes it too.
  Tile magnitude = c(Minimum, unary(b, Unary::Abs, x), 0x1p200);
  Tile exponent =
      c(Maximum,
        c(Sub,
          c(ShiftRight, bitcast(b, magnitude, DType::Int64), kF64FractionBits),
          kF64Bias),
        format.leastExponent);
  Tile scale =
      bitcast(b,
              c(ShiftLeft, c(Sub, kF64Bias + format.fractionBits, exponent),
                kF64FractionBits),
              DType::Float64);
  Tile units = astype(
      b, roundMagnitude(b, c(Mul, magnitude, scale), isNegative, rounding),
      DType::Int64);
  Tile code = c(
      Add,
      c(ShiftLeft, c(Sub, exponent, format.leastExponent), format.fractionBits),
      c(Add, units, format.getFirstNormalCode() - (1 << format.fractionBits)));
  code = c(Maximum, c(Minimum, code, format.greatestCode), int64_t(0));
  Tile isNaN = unary(b, Unary::IsNaN, x);
  int64_t next = format.greatestCode + 1;
  code = format.hasSign
             ? where(b, c(And, isNegative, unary(b, Unary::Invert, isNaN)),
                     c(Or, code, next), code)
             : where(b, isNaN, next, code);
  return astype(b, code, DType::Int8);
}

Tile tileir::encodeFloat(KernelBuilder &b, const Tile &x, const Element &to,
                         Rounding rounding) {
  if (to.isEmulated())
    return encodeEmulated(b, x, Format(to.kind), rounding);
  if (to.bits > 8)
    return astype(b, x, to.dtype, rounding);
  double greatest = to.dtype == DType::Float8E5M2 ? 57344 : 448;
  Numerics keepsNaN = {.propagateNaN = true};
  Tile clamped = binary(b, Binary::Maximum,
                        binary(b, Binary::Minimum, x, greatest, keepsNaN),
                        -greatest, keepsNaN);
  return astype(b, clamped, to.dtype, rounding);
}
