//===- Numbers.h - PTX's types and their rounding ---------------*- C++ -*-===//

#ifndef TILE_SIMULATOR_NUMBERS_H
#define TILE_SIMULATOR_NUMBERS_H

#include "Support.h"

namespace mlir::tile::simulator {

/// A PTX type: one element, or `count` of them packed from the low bits up.
struct Type {
  enum Kind { Predicate, Bits, Unsigned, Signed, Float };

  std::string_view name;
  Kind kind = Bits;
  /// The size of one element.
  unsigned bits = 0;
  unsigned count = 1;
  unsigned exponentBits = 0;
  unsigned fractionBits = 0;

  unsigned getWidth() const { return bits * count; }
  bool isFloat() const { return kind == Float; }
  bool isSigned() const { return kind == Signed; }
  bool isF32() const { return fractionBits == 23; }
  bool isF64() const { return fractionBits == 52; }
  bool isF16() const { return fractionBits == 10 && exponentBits == 5; }
  bool isBF16() const { return fractionBits == 7; }
  bool isTF32() const { return fractionBits == 10 && exponentBits == 8; }
  uint64_t getSignBit() const { return uint64_t(1) << (bits - 1); }

  /// The low element of `value`, extended to 64 bits as its sign requires.
  uint64_t extend(uint64_t value) const {
    unsigned shift = 64 - bits;
    return isSigned() ? int64_t(value << shift) >> shift
                      : value << shift >> shift;
  }
};

/// Returns null if `name`, such as "f16x2", is not a type.
const Type *findType(std::string_view name);

enum class Rounding { NearestEven, Zero, Down, Up, NearestAway };

inline float toF32(uint64_t bits) {
  return std::bit_cast<float>(uint32_t(bits));
}

/// A GPU's single-precision arithmetic yields only one NaN.
inline uint64_t fromF32(float value) {
  return value != value ? 0x7fffffff : std::bit_cast<uint32_t>(value);
}

double decodeNarrowFloat(uint64_t bits, const Type &type);

/// The exact value of the low element of `bits`.
inline double decodeFloat(uint64_t bits, const Type &type) {
  if (type.isF32())
    return toF32(bits);
  if (type.isBF16())
    return toF32(bits << 16);
  if (type.isF64())
    return std::bit_cast<double>(bits);
  return decodeNarrowFloat(bits, type);
}

/// Rounds `value` to one element of `type`. With `finite`, what would overflow
/// becomes the largest finite number.
uint64_t encodeFloat(double value, const Type &type,
                     Rounding rounding = Rounding::NearestEven,
                     bool finite = false);

/// Rounds an integer to one element of the float `type`.
uint64_t encodeInteger(bool negative, uint64_t magnitude, const Type &type,
                       Rounding rounding);

/// Replaces a subnormal low element of `bits` with a zero of the same sign.
inline uint64_t flushSubnormal(uint64_t bits, const Type &type) {
  bool subnormal = !(bits >> type.fractionBits & lowBits(type.exponentBits));
  return subnormal ? bits & type.getSignBit() : bits;
}

/// The `.sat` and `.relu` modifiers.
enum class Clamp { None, UnitInterval, NonNegative };

inline double applyClamp(double value, Clamp clamp) {
  if (clamp == Clamp::UnitInterval)
    return value > 1 ? 1 : value > 0 ? value : 0;
  return clamp == Clamp::NonNegative && value <= 0 ? 0 : value;
}

/// These skip NaN, and order -0 before +0.
double minimumNumber(double a, double b);
double maximumNumber(double a, double b);

} // namespace mlir::tile::simulator

#endif // TILE_SIMULATOR_NUMBERS_H
