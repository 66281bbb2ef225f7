//===- Numbers.cpp - PTX's types and their rounding -----------------------===//

#include "Numbers.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace mlir::tile::simulator {

static constexpr Type types[] = {
    {"pred", Type::Predicate, 1},
    {"b8", Type::Bits, 8},
    {"b16", Type::Bits, 16},
    {"b32", Type::Bits, 32},
    {"b64", Type::Bits, 64},
    {"u8", Type::Unsigned, 8},
    {"u16", Type::Unsigned, 16},
    {"u32", Type::Unsigned, 32},
    {"u64", Type::Unsigned, 64},
    {"u16x2", Type::Unsigned, 16, 2},
    {"s8", Type::Signed, 8},
    {"s16", Type::Signed, 16},
    {"s32", Type::Signed, 32},
    {"s64", Type::Signed, 64},
    {"s16x2", Type::Signed, 16, 2},
    {"e4m3", Type::Float, 8, 1, 4, 3},
    {"e4m3x2", Type::Float, 8, 2, 4, 3},
    {"e5m2", Type::Float, 8, 1, 5, 2},
    {"e5m2x2", Type::Float, 8, 2, 5, 2},
    {"f16", Type::Float, 16, 1, 5, 10},
    {"f16x2", Type::Float, 16, 2, 5, 10},
    {"bf16", Type::Float, 16, 1, 8, 7},
    {"bf16x2", Type::Float, 16, 2, 8, 7},
    {"tf32", Type::Float, 32, 1, 8, 10},
    {"f32", Type::Float, 32, 1, 8, 23},
    {"f64", Type::Float, 64, 1, 11, 52},
};

const Type *findType(std::string_view name) {
  for (const Type &type : types)
    if (type.name == name)
      return &type;
  return nullptr;
}

/// e4m3 spends its top exponent on numbers, but for one NaN.
static bool hasInfinity(const Type &type) { return type.exponentBits != 4; }

static uint64_t getLargestFinite(const Type &type) {
  uint64_t ones = lowBits(type.exponentBits + type.fractionBits);
  return ones - (hasInfinity(type) ? uint64_t(1) << type.fractionBits : 1);
}

static int getBias(const Type &type) {
  return (1 << (type.exponentBits - 1)) - 1;
}

/// The unused low bits of tf32.
static unsigned getPadding(const Type &type) {
  return type.bits - 1 - type.exponentBits - type.fractionBits;
}

double decodeNarrowFloat(uint64_t bits, const Type &type) {
  uint64_t magnitude = (bits & lowBits(type.bits - 1)) >> getPadding(type);
  uint64_t largest = getLargestFinite(type);
  double value = std::numeric_limits<double>::quiet_NaN();
  if (magnitude <= largest) {
    // Line the fields up with a double's, then correct the exponent's bias.
    // A subnormal is read with exponent 1, less the leading bit that implies.
    uint64_t unit = uint64_t(1) << type.fractionBits;
    uint64_t rebias = uint64_t(1023 - getBias(type)) << 52;
    auto widen = [&](uint64_t fields) {
      return std::bit_cast<double>((fields << (52 - type.fractionBits)) +
                                   rebias);
    };
    value = magnitude < unit ? widen(magnitude + unit) - widen(unit)
                             : widen(magnitude);
  } else if (hasInfinity(type) && magnitude == largest + 1) {
    value = std::numeric_limits<double>::infinity();
  }
  uint64_t sign = bits >> (type.bits - 1) << 63;
  return std::bit_cast<double>(std::bit_cast<uint64_t>(value) | sign);
}

static uint64_t assemble(bool negative, uint64_t magnitude, const Type &type) {
  return (negative ? type.getSignBit() : 0) | magnitude << getPadding(type);
}

/// Rounds `significand` * 2^`exponent`.
static uint64_t roundToType(bool negative, uint64_t significand, int exponent,
                            const Type &type, Rounding rounding, bool finite) {
  if (!significand)
    return assemble(negative, 0, type);
  int least = 1 - getBias(type);
  int leading =
      std::max(int(std::bit_width(significand)) - 1 + exponent, least);
  // Only a double's 53 bits can lie this far below the least subnormal.
  int dropped = std::min(leading - int(type.fractionBits) - exponent, 63);
  bool outwards = rounding == (negative ? Rounding::Down : Rounding::Up);
  bool nearest =
      rounding == Rounding::NearestEven || rounding == Rounding::NearestAway;

  uint64_t kept =
      dropped > 0 ? significand >> dropped : significand << -dropped;
  if (dropped > 0) {
    uint64_t rest = significand & lowBits(dropped);
    uint64_t half = uint64_t(1) << (dropped - 1);
    bool tieRises = rounding == Rounding::NearestAway || kept % 2;
    kept +=
        nearest ? rest > half || (rest == half && tieRises) : outwards && rest;
  }
  // The leading bit of `kept` carries into the exponent field.
  uint64_t magnitude = (uint64_t(leading - least) << type.fractionBits) + kept;
  if (uint64_t largest = getLargestFinite(type); magnitude > largest)
    magnitude = largest + (!finite && (nearest || outwards));
  return assemble(negative, magnitude, type);
}

uint64_t encodeFloat(double value, const Type &type, Rounding rounding,
                     bool finite) {
  auto bits = std::bit_cast<uint64_t>(value);
  if (type.isF64())
    return bits;
  if (type.isF32() && rounding == Rounding::NearestEven)
    return fromF32(float(value));
  if (std::isnan(value))
    return assemble(false, lowBits(type.exponentBits + type.fractionBits),
                    type);
  bool negative = std::signbit(value);
  if (std::isinf(value))
    return assemble(negative, getLargestFinite(type) + !finite, type);
  int field = int(bits >> 52 & 0x7ff);
  uint64_t significand = (bits & lowBits(52)) | uint64_t(field != 0) << 52;
  return roundToType(negative, significand, std::max(field, 1) - 1075, type,
                     rounding, finite);
}

uint64_t encodeInteger(bool negative, uint64_t magnitude, const Type &type,
                       Rounding rounding) {
  return roundToType(negative, magnitude, 0, type, rounding, /*finite=*/false);
}

double minimumNumber(double a, double b) {
  return std::isnan(b) || a < b || (a == b && std::signbit(a)) ? a : b;
}

double maximumNumber(double a, double b) {
  return std::isnan(b) || a > b || (a == b && !std::signbit(a)) ? a : b;
}

} // namespace mlir::tile::simulator
