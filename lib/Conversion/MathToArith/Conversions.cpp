//===- Conversions.cpp - Conversions that round once ----------------------===//
//
// Two roundings to nearest can differ from one: 1 + 2^-8 + 2^-30 is nearer to
// the bf16 above it, but as an f32 it is a tie, which goes to the one below. So
// every rounding but the last is to odd, which keeps a trace of lost bits.
//
//===----------------------------------------------------------------------===//

#include "Formulas.h"

namespace mlir::tile::formula {

static constexpr int kF16Rebias = (127 - 15) << 23;
static constexpr int kF16Shift = 24 - 11;

static Expr widenF16(Expr x) {
  Type f32 = x.getEmitter().builder.getF32Type();
  Expr bits = toInteger(bitsOf(x), 32);
  Expr magnitude = bits & 0x7FFF;
  Expr normal = (magnitude << kF16Shift) + kF16Rebias;
  Expr subnormal = bitsOf(toF32(magnitude) * 0x1p-24);
  Expr wide = select(magnitude < 0x0400, subnormal,
                     select(magnitude < 0x7C00, normal, normal + kF16Rebias));
  return fromBits(wide | (bits & 0x80000000), f32);
}

Expr widen(Expr x) {
  if (x.getWidth() >= 32)
    return x;
  if (x.getElementType().isF16())
    return x.getMachine().hasF16Conversion ? toF32(x) : widenF16(x);
  if (x.getMachine().isGpu())
    return toF32(x);
  return fromBits(toInteger(bitsOf(x), 32, /*isSigned=*/false) << 16,
                  x.getEmitter().builder.getF32Type());
}

/// `bits / 2^count`, rounded to nearest even.
static Expr shiftRounding(Expr bits, int count) {
  Expr odd = unsignedShiftRight(bits, count) & 1;
  return unsignedShiftRight(bits + ((1 << (count - 1)) - 1) + odd, count);
}

static Expr getF16Bits(Expr x) {
  Expr magnitude = abs(x);
  Expr normal = shiftRounding(bitsOf(magnitude) - kF16Rebias, kF16Shift);
  // Above 1/2, f32 numbers are as far apart as subnormal f16 numbers.
  Expr subnormal = bitsOf(magnitude + 0.5) - bitsOf(x.like(0.5));
  Expr bits = select(magnitude < 0x1p-14, subnormal, atMost(normal, 0x7C00));
  return select(isNaN(x), 0x7E00, bits | ((bitsOf(x) >> 16) & 0x8000));
}

// x86 has an instruction for this, but it flushes subnormal numbers.
static Expr getBF16Bits(Expr x) {
  return select(isNaN(x), 0x7FC0, shiftRounding(bitsOf(x), 16));
}

/// `nearest` rounded to odd, given how it differs from the exact value.
static Expr makeOdd(Expr nearest, Expr tooLarge, Expr tooSmall) {
  Expr bits = bitsOf(nearest);
  return fromBits(
      select(tooLarge, (bits - 1) | 1, select(tooSmall, bits | 1, bits)),
      nearest.getElementType());
}

Expr roundToOdd(Pair x) {
  Expr outwards = select(x.high < 0, -x.low, x.low);
  return makeOdd(x.high, outwards < 0, outwards > 0);
}

Expr floatToFloat(Expr x, Type element) {
  if (element.getIntOrFloatBitWidth() >= 32)
    return convert(widen(x), element);
  // Before sm_90, LLVM would merge this with an exact conversion from an
  // integer, and then round twice.
  const Machine &machine = x.getMachine();
  if (machine.isGpu() && (element.isF16() || machine.computeCapability >= 90))
    return convert(x, element);
  if (!x.isF32()) {
    Expr nearest = toF32(x);
    Expr rounded = abs(toF64(nearest));
    x = makeOdd(nearest, rounded > abs(x), rounded < abs(x));
  }
  if (machine.isGpu() || (element.isF16() && machine.hasF16Conversion))
    return convert(x, element);
  return fromBits(
      toInteger(element.isF16() ? getF16Bits(x) : getBF16Bits(x), 16), element);
}

Expr integerToFloat(Expr x, Type element, bool isSigned) {
  if (element.getIntOrFloatBitWidth() >= 32 ||
      x.getMachine().computeCapability >= 90)
    return convert(x, element, isSigned);
  // An integer too long for an f32 overflows an f16 anyway.
  Builder &builder = x.getEmitter().builder;
  if (element.isF16() || x.getWidth() <= 24)
    return floatToFloat(convert(x, builder.getF32Type(), isSigned), element);
  if (x.getWidth() > 53) {
    constexpr int64_t kExact = int64_t(1) << 53, kLowBits = 0x7FF;
    Expr exact = isSigned ? unsignedLess(x + kExact, 2 * kExact)
                          : unsignedLess(x, kExact);
    x = select(exact, x, (x | ((x & kLowBits) + kLowBits)) & ~kLowBits);
  }
  return floatToFloat(convert(x, builder.getF64Type(), isSigned), element);
}

} // namespace mlir::tile::formula
