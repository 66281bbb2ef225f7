//===- Move.cpp - Moves, comparisons and conversions ----------------------===//

#include "Execution.h"

#include <algorithm>
#include <cmath>

namespace mlir::tile::simulator {

static constexpr std::string_view registerTypes =
    "b16 b32 b64 s16 s32 s64 u16 u32 u64 f32 f64 pred";

//===----------------------------------------------------------------------===//
// Moves
//===----------------------------------------------------------------------===//

/// How many parts the vector operand of a `mov` splits `type` into.
static size_t countParts(Decoder &d, const Type &type) {
  size_t count = d.peek().elements.size();
  if (type.kind == Type::Bits && (count == 2 || count == 4) &&
      type.bits / count >= 8)
    return count;
  d.fail(concat("cannot be split into ", count, " parts"));
  return 1;
}

static Action decodeMove(Decoder &d) {
  const Type &type = d.takeType(registerTypes);
  if (d.peek().kind == Operand::Vector) {
    size_t count = countParts(d, type);
    unsigned bits = type.bits / count;
    std::vector<Row> parts = d.takeResults(count, bits);
    Row whole = d.takeSource(type);
    return [=](Warp &warp, LaneMask lanes) {
      for (unsigned lane : EachLane{lanes}) {
        uint64_t value = warp[whole][lane];
        for (size_t i = 0; i < parts.size(); ++i)
          warp[parts[i]][lane] = value >> i * bits;
      }
    };
  }

  Row result = d.takeResult(type.bits);
  const Operand &source = d.peek();
  if (source.kind == Operand::Vector) {
    size_t count = countParts(d, type);
    Type part{"", Type::Bits, unsigned(type.bits / count)};
    std::vector<Row> parts = d.takeSources(count, part);
    return [=](Warp &warp, LaneMask lanes) {
      for (unsigned lane : EachLane{lanes}) {
        uint64_t value = 0;
        for (size_t i = 0; i < parts.size(); ++i)
          value |= part.extend(warp[parts[i]][lane]) << i * part.bits;
        warp[result][lane] = value;
      }
    };
  }
  if (source.kind == Operand::Timer) {
    d.skipOperand();
    return [=](Warp &warp, LaneMask lanes) {
      setLanes(warp, result, lanes, warp.launch.steps);
    };
  }
  if (source.kind == Operand::Register && result != noRow)
    d.instruction.kind = Instruction::Move;
  if (source.kind == Operand::Immediate && result != noRow)
    d.instruction.kind = Instruction::Constant;
  return mapLanes([offset = source.offset](uint64_t a) { return a + offset; },
                  result, d.takeSource(type));
}

static Action decodeSelect(Decoder &d) {
  const Type &type = d.takeType(registerTypes);
  Row result = d.takeResult(type.bits);
  Row a = d.takeSource(type), b = d.takeSource(type);
  Predicate condition = d.takePredicate();
  if (condition.negated)
    std::swap(a, b);
  return mapLanes(
      [](uint64_t a, uint64_t b, uint64_t c) { return c & 1 ? a : b; }, result,
      a, b, condition.row);
}

//===----------------------------------------------------------------------===//
// Comparisons
//===----------------------------------------------------------------------===//

namespace {
enum Relation { Less = 1, Equal = 2, Greater = 4, Unordered = 8 };
} // namespace

/// Returns the relations in which the comparison holds.
static unsigned takeComparison(Decoder &d, const Type &type) {
  std::string_view name = d.expectOneOf(
      type.isFloat() ? "eq ne lt le gt ge equ neu ltu leu gtu geu num nan"
      : type.kind == Type::Bits ? "eq ne"
      : type.isSigned()         ? "eq ne lt le gt ge"
                                : "eq ne lt le gt ge lo ls hi hs");
  if (name == "nan")
    return Unordered;
  if (name == "num")
    return Less | Equal | Greater;
  unsigned relations = name.size() == 3 ? Unordered : 0;
  if (name.starts_with("eq"))
    return relations | Equal;
  if (name.starts_with("ne"))
    return relations | Less | Greater;
  return relations | (name[0] == 'l' ? Less : Greater) |
         (name[1] == 'e' || name[1] == 's' ? Equal : 0);
}

template <typename Number>
static unsigned relate(Number a, Number b) {
  return (a < b) * Less | (a == b) * Equal | (a > b) * Greater;
}

static unsigned relate(uint64_t a, uint64_t b, const Type &type, bool flushes) {
  if (!type.isFloat()) {
    uint64_t bias = uint64_t(type.isSigned()) << 63;
    return relate(type.extend(a) ^ bias, type.extend(b) ^ bias);
  }
  unsigned relation =
      relate(decodeFloat(flushes ? flushSubnormal(a, type) : a, type),
             decodeFloat(flushes ? flushSubnormal(b, type) : b, type));
  return relation ? relation : unsigned(Unordered);
}

static constexpr std::string_view comparedTypes =
    "b16 b32 b64 s16 s32 s64 u16 u32 u64 f16 f16x2 bf16 bf16x2 f32 f64";

/// Truth is 1.0 in a float, and all ones in an integer.
static Action decodeSet(Decoder &d) {
  const Type &to = d.takeType("s16 s32 u16 u32 f16 f16x2 bf16 bf16x2 f32");
  const Type &type = d.takeType(comparedTypes);
  d.require(90, to.isBF16() || type.isBF16());
  unsigned relations = takeComparison(d, type);
  bool flushes = (type.isF32() || type.isF16()) && d.take("ftz");
  uint64_t truth =
      to.isFloat() ? encodeFloat(1, to) : lowBits(to.bits / type.count);
  Row result = d.takeResult(to.getWidth());
  Row a = d.takeSource(type), b = d.takeSource(type);
  return mapLanes(
      [=](uint64_t x, uint64_t y) {
        uint64_t value = 0;
        for (unsigned shift = 0; shift < type.getWidth(); shift += type.bits)
          if (relate(x >> shift, y >> shift, type, flushes) & relations)
            value |= truth << shift;
        return value;
      },
      result, a, b);
}

static Action decodeSetPredicate(Decoder &d) {
  const Type &type = d.takeType(comparedTypes);
  d.require(90, type.isBF16());
  unsigned relations = takeComparison(d, type);
  bool flushes = (type.isF32() || type.isF16()) && d.take("ftz");
  std::string_view combiner = d.takeOneOf("and or xor");
  auto [first, second] = d.takeResultAndPredicate(1);
  Row a = d.takeSource(type), b = d.takeSource(type);
  auto compare = [=](uint64_t x, uint64_t y) -> uint64_t {
    return (relate(x, y, type, flushes) & relations) != 0;
  };
  if (combiner.empty() && second == noRow)
    return mapLanes(compare, first, a, b);

  Predicate other =
      combiner.empty() ? Predicate{d.kernel.getConstant(0)} : d.takePredicate();
  return [=](Warp &warp, LaneMask lanes) {
    for (unsigned lane : EachLane{lanes}) {
      uint64_t x = warp[a][lane], y = warp[b][lane];
      bool c = (warp[other.row][lane] & 1) != other.negated;
      auto combine = [&](bool p) {
        return combiner == "and" ? p && c : combiner == "or" ? p || c : p != c;
      };
      // The second result is the upper half's, or else the first's complement.
      warp[first][lane] = combine(compare(x, y));
      warp[second][lane] =
          combine(type.count == 2 ? compare(x >> 16, y >> 16) : !compare(x, y));
    }
  };
}

//===----------------------------------------------------------------------===//
// Conversions
//===----------------------------------------------------------------------===//

static uint64_t saturate(__int128 value, const Type &type) {
  __int128 most = lowBits(type.bits - type.isSigned());
  return uint64_t(
      std::clamp<__int128>(value, type.isSigned() ? -most - 1 : 0, most));
}

static double roundToIntegral(double value, Rounding rounding) {
  return rounding == Rounding::Zero   ? std::trunc(value)
         : rounding == Rounding::Down ? std::floor(value)
         : rounding == Rounding::Up   ? std::ceil(value)
                                      : std::nearbyint(value);
}

namespace {

/// Converts one element.
struct Conversion {
  const Type &to, &from;
  std::optional<Rounding> rounding = {}, integralRounding = {};
  bool flushes = false, finite = false;
  Clamp clamp = Clamp::None;

  uint64_t fromInteger(uint64_t bits) const {
    bits = from.extend(bits);
    bool negative = from.isSigned() && int64_t(bits) < 0;
    if (!to.isFloat())
      return saturate(negative ? __int128(int64_t(bits)) : bits, to);
    if (clamp != Clamp::None)
      return encodeFloat(bits && !negative, to);
    return encodeInteger(negative, negative ? -bits : bits, to, *rounding);
  }

  uint64_t operator()(uint64_t bits) const {
    if (!from.isFloat())
      return fromInteger(bits);
    if (flushes && from.isF32())
      bits = flushSubnormal(bits, from);
    double value = decodeFloat(bits, from);
    if (integralRounding)
      value = roundToIntegral(value, *integralRounding);
    if (to.isFloat()) {
      bits = encodeFloat(applyClamp(value, clamp), to,
                         rounding.value_or(Rounding::NearestEven), finite);
      return flushes && to.isF32() ? flushSubnormal(bits, to) : bits;
    }
    if (std::isnan(value))
      return from.isF64() || to.bits == 64 ? to.extend(to.getSignBit()) : 0;
    return saturate(__int128(std::clamp(value, -0x1p64, 0x1p64)), to);
  }
};

} // namespace

static void checkConversion(Decoder &d, const Conversion &conversion) {
  const Type &to = conversion.to, &from = conversion.from;
  bool hasFloat8 =
      (to.isFloat() && to.bits == 8) || (from.isFloat() && from.bits == 8);
  d.require(89, hasFloat8);
  d.require(80, to.isTF32() || to.count == 2 || conversion.finite ||
                    conversion.clamp == Clamp::NonNegative);
  d.require(90, to.isTF32() && conversion.rounding != Rounding::NearestAway);
  d.require(to.isF32() || from.isF32() ? 80 : 90, to.isBF16() || from.isBF16());

  if (from.count != to.count && !from.isF32())
    d.fail("converts between types that do not match");
  if (to.isFloat() && to.bits == 8 && !conversion.finite)
    d.fail("expected the modifier '.satfinite'");
  if (from.isFloat() && !to.isFloat() && !conversion.integralRounding)
    d.fail("expected one of the roundings {rni rzi rmi rpi}");
  if (to.isFloat() && (!from.isFloat() || to.bits < from.bits) &&
      !conversion.rounding)
    d.fail("expected one of the roundings {rn rz rm rp}");
}

static Action decodeConvert(Decoder &d) {
  constexpr std::string_view types =
      "s8 s16 s32 s64 u8 u16 u32 u64 f16 f16x2 bf16 bf16x2 tf32 f32 f64 e4m3x2 "
      "e5m2x2";
  const Type &to = d.takeType(types), &from = d.takeType(types);
  Conversion convert{to, from};
  if (from.isFloat())
    convert.integralRounding = d.takeRounding("rni rzi rmi rpi");
  if (to.isFloat()) {
    convert.rounding =
        d.takeRounding(to.isTF32() ? "rn rz rna" : "rn rz rm rp");
    convert.finite = to.fractionBits <= 10 && d.take("satfinite");
  }
  convert.flushes = (to.isF32() || from.isF32()) && d.take("ftz");
  if (d.take("sat"))
    convert.clamp = Clamp::UnitInterval;
  else if (to.isFloat() && from.isFloat() && d.take("relu"))
    convert.clamp = Clamp::NonNegative;
  checkConversion(d, convert);

  Row result = d.takeResult(to.getWidth()), a = d.takeSource(from);
  if (!to.isFloat() && !from.isFloat() && convert.clamp == Clamp::None)
    return mapLanes([=](uint64_t x) { return to.extend(from.extend(x)); },
                    result, a);
  if (to.count == 1)
    return mapLanes(convert, result, a);
  // The upper element comes from the first of two operands, or from the upper
  // half of the only one.
  Row b = from.count == 2 ? a : d.takeSource(from);
  unsigned shift = from.count == 2 ? from.bits : 0;
  return mapLanes(
      [=](uint64_t x, uint64_t y) {
        return convert(x >> shift) << convert.to.bits | convert(y);
      },
      result, a, b);
}

static Action decodePack(Decoder &d) {
  d.expect("sat");
  const Type &to = d.takeType("s8 u8 s16 u16"), &from = d.takeType("s32");
  Row result = d.takeResult(32), a = d.takeSource(from), b = d.takeSource(from);
  Row rest =
      to.bits == 8 ? d.takeSource(d.takeType("b32")) : d.kernel.getConstant(0);
  return mapLanes(
      [=](int32_t a, int32_t b, uint64_t rest) {
        for (int32_t value : {a, b})
          rest = rest << to.bits | (saturate(value, to) & lowBits(to.bits));
        return rest;
      },
      result, a, b, rest);
}

std::span<const Opcode> getMoveOpcodes() {
  static constexpr Opcode opcodes[] = {
      {"mov", decodeMove},          {"selp", decodeSelect},
      {"setp", decodeSetPredicate}, {"cvt", decodeConvert},
      {"cvt.pack", decodePack},     {"set", decodeSet},
  };
  return opcodes;
}

} // namespace mlir::tile::simulator
