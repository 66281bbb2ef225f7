//===- Integer.cpp - Integer and bitwise instructions ---------------------===//

#include "Execution.h"

#include <algorithm>

namespace mlir::tile::simulator {

using U64 = uint64_t;

static constexpr std::string_view integers = "s16 s32 s64 u16 u32 u64";
static constexpr std::string_view integersAndPairs =
    "s16 s32 s64 u16 u32 u64 s16x2 u16x2";

static U64 saturate32(int64_t value) {
  return std::clamp<int64_t>(value, INT32_MIN, INT32_MAX);
}

/// Takes `d, a` of one type.
template <typename Compute>
static Action unary(Decoder &d, const Type &type, Compute compute) {
  Row result = d.takeResult(type.getWidth());
  return mapLanes(compute, result, d.takeSource(type));
}

/// Takes `d, a, b` of one type.
template <typename Compute>
static Action binary(Decoder &d, const Type &type, Compute compute) {
  Row result = d.takeResult(type.getWidth());
  Row a = d.takeSource(type);
  return mapLanes(compute, result, a, d.takeSource(type));
}

/// Takes `d, a, b, c` of one type.
template <typename Compute>
static Action ternary(Decoder &d, const Type &type, Compute compute) {
  Row result = d.takeResult(type.getWidth());
  Row a = d.takeSource(type), b = d.takeSource(type);
  return mapLanes(compute, result, a, b, d.takeSource(type));
}

/// Takes `d, a, b`, and applies `compute` to both halves.
template <typename Compute>
static Action binaryPairs(Decoder &d, const Type &type, Compute compute) {
  d.require(90);
  return binary(d, type, [=](U64 a, U64 b) {
    return (compute(a, b) & 0xffff) | compute(a >> 16, b >> 16) << 16;
  });
}

//===----------------------------------------------------------------------===//
// Arithmetic
//===----------------------------------------------------------------------===//

/// The upper half of the product of two extended values.
static U64 multiplyHigh(const Type &type, U64 a, U64 b) {
  if (type.bits < 64)
    return a * b >> type.bits;
  return type.isSigned() ? U64(__int128(int64_t(a)) * int64_t(b) >> 64)
                         : U64(static_cast<unsigned __int128>(a) * b >> 64);
}

/// The forms of `add`, `sub` and `mad` that read or write the carry.
static Action decodeCarrying(Decoder &d, bool writesCarry) {
  std::string_view name = d.getName();
  bool readsCarry = name.ends_with('c'), subtracts = name.starts_with("sub");
  bool multiplies = name.starts_with("mad");
  bool high = multiplies && d.expectOneOf("lo hi") == "hi";
  const Type &type = d.takeType("s32 s64 u32 u64");
  Row result = d.takeResult(type.bits), a = d.takeSource(type);
  Row factor = multiplies ? d.takeSource(type) : d.kernel.getConstant(1);
  Row b = d.takeSource(type), carry = d.kernel.carry;
  return [=](Warp &warp, LaneMask lanes) {
    for (unsigned lane : EachLane{lanes}) {
      U64 x = type.extend(warp[a][lane]), y = type.extend(warp[factor][lane]);
      __int128 left =
          (high ? multiplyHigh(type, x, y) : x * y) & lowBits(type.bits);
      __int128 right = warp[b][lane] & lowBits(type.bits);
      right += readsCarry && (warp[carry][lane] & 1);
      __int128 total = subtracts ? left - right : left + right;
      warp[result][lane] = U64(total);
      if (writesCarry)
        warp[carry][lane] = U64(total >> type.bits);
    }
  };
}

static Action decodeAddOrSubtract(Decoder &d) {
  if (d.take("cc"))
    return decodeCarrying(d, /*writesCarry=*/true);
  bool subtracts = d.getName() == "sub";
  if (d.take("sat"))
    return binary(d, d.takeType("s32"), [=](U64 a, U64 b) {
      int64_t x = int32_t(a), y = int32_t(b);
      return saturate32(subtracts ? x - y : x + y);
    });
  if (subtracts)
    return binary(d, d.takeType(integers), std::minus<U64>());
  const Type &type = d.takeType(integersAndPairs);
  return type.count == 2 ? binaryPairs(d, type, std::plus<U64>())
                         : binary(d, type, std::plus<U64>());
}

static Action decodeMultiply(Decoder &d) {
  bool adds = d.getName().starts_with("mad");
  bool is24 = d.getName().ends_with("24");
  if (d.getName() == "mad" && d.take("cc"))
    return decodeCarrying(d, /*writesCarry=*/true);
  std::string_view mode = d.expectOneOf(is24 ? "lo hi" : "lo hi wide");
  Type type = d.takeType(is24             ? "s32 u32"
                         : mode == "wide" ? "s16 s32 u16 u32"
                                          : integers);
  Type resultType = type;
  resultType.bits *= mode == "wide" ? 2 : 1;
  Row result = d.takeResult(resultType.bits);
  Row a = d.takeSource(type), b = d.takeSource(type);
  Row c = adds ? d.takeSource(resultType) : d.kernel.getConstant(0);
  if (mode == "lo" && !is24)
    return mapLanes([](U64 a, U64 b, U64 c) { return a * b + c; }, result, a, b,
                    c);
  if (mode == "hi" && !is24)
    return mapLanes(
        [=](U64 a, U64 b, U64 c) {
          return multiplyHigh(type, type.extend(a), type.extend(b)) + c;
        },
        result, a, b, c);
  type.bits = is24 ? 24 : type.bits;
  unsigned shift = mode == "hi" ? 16 : 0;
  return mapLanes(
      [=](U64 a, U64 b, U64 c) {
        return (type.extend(a) * type.extend(b) >> shift) + c;
      },
      result, a, b, c);
}

/// A GPU does not trap on a zero divisor or on overflow.
static Action decodeDivide(Decoder &d) {
  const Type &type = d.takeType(integers);
  bool remainder = d.getName() == "rem";
  return binary(d, type, [=](U64 a, U64 b) -> U64 {
    a = type.extend(a);
    b = type.extend(b);
    if (!b)
      return ~U64(0);
    if (!type.isSigned())
      return remainder ? a % b : a / b;
    if (int64_t(b) == -1)
      return remainder ? 0 : -a;
    return remainder ? int64_t(a) % int64_t(b) : int64_t(a) / int64_t(b);
  });
}

static bool isLess(const Type &type, U64 a, U64 b) {
  a = type.extend(a);
  b = type.extend(b);
  return type.isSigned() ? int64_t(a) < int64_t(b) : a < b;
}

static Action decodeMinOrMax(Decoder &d) {
  bool relu = d.take("relu"), isMax = d.getName() == "max";
  d.require(90, relu);
  const Type &type = d.takeType(relu ? "s32 s16x2" : integersAndPairs);
  auto choose = [=](U64 a, U64 b) -> U64 {
    U64 chosen = isLess(type, a, b) == isMax ? b : a;
    return relu && isLess(type, chosen, 0) ? 0 : chosen;
  };
  return type.count == 2 ? binaryPairs(d, type, choose)
                         : binary(d, type, choose);
}

static Action decodeNegOrAbs(Decoder &d) {
  const Type &type = d.takeType("s16 s32 s64");
  bool always = d.getName() == "neg";
  return unary(d, type,
               [=](U64 a) { return always || a & type.getSignBit() ? -a : a; });
}

static Action decodeSad(Decoder &d) {
  const Type &type = d.takeType(integers);
  return ternary(d, type, [=](U64 a, U64 b, U64 c) {
    return c + (isLess(type, a, b) ? b - a : a - b);
  });
}

static Action decodeDotProduct(Decoder &d) {
  unsigned terms = d.getName() == "dp4a" ? 4 : 2;
  unsigned skipped = terms == 2 && d.expectOneOf("lo hi") == "hi" ? 16 : 0;
  Type left = d.takeType("s32 u32"), right = d.takeType("s32 u32");
  left.bits /= terms;
  right.bits = 8;
  return ternary(d, *findType("b32"), [=](U64 a, U64 b, U64 sum) {
    for (unsigned i = 0; i < terms; ++i)
      sum += left.extend(a >> i * left.bits) *
             right.extend(b >> (skipped + i * 8));
    return sum;
  });
}

//===----------------------------------------------------------------------===//
// Bits
//===----------------------------------------------------------------------===//

static Action decodeLogic(Decoder &d) {
  const Type &type = d.takeType("b16 b32 b64 pred");
  std::string_view name = d.getName();
  if (name == "and")
    return binary(d, type, std::bit_and<U64>());
  if (name == "or")
    return binary(d, type, std::bit_or<U64>());
  if (name == "xor")
    return binary(d, type, std::bit_xor<U64>());
  if (name == "not")
    return unary(d, type, std::bit_not<U64>());
  return unary(d, type, [=](U64 a) -> U64 { return !type.extend(a); });
}

static Action decodeLookUpLogic(Decoder &d) {
  const Type &type = d.takeType("b32");
  Row result = d.takeResult(32);
  Row a = d.takeSource(type), b = d.takeSource(type), c = d.takeSource(type);
  int64_t table = d.takeImmediate(0, 255);
  return mapLanes(
      [=](U64 a, U64 b, U64 c) {
        U64 value = 0;
        for (unsigned i = 0; i < 8; ++i)
          if (table >> i & 1)
            value |= (i & 4 ? a : ~a) & (i & 2 ? b : ~b) & (i & 1 ? c : ~c);
        return value;
      },
      result, a, b, c);
}

static Action decodeShift(Decoder &d) {
  bool left = d.getName() == "shl";
  const Type &type =
      d.takeType(left ? "b16 b32 b64" : "b16 b32 b64 s16 s32 s64 u16 u32 u64");
  Row result = d.takeResult(type.bits), a = d.takeSource(type);
  Row amount = d.takeSource();
  if (left)
    return mapLanes([](U64 a, uint32_t n) { return n < 64 ? a << n : 0; },
                    result, a, amount);
  return mapLanes(
      [=](U64 a, uint32_t n) -> U64 {
        if (type.isSigned())
          return int64_t(type.extend(a)) >> std::min(n, 63u);
        return n < 64 ? type.extend(a) >> n : 0;
      },
      result, a, amount);
}

/// Applies `.clamp` or `.wrap` to a number of bits.
static unsigned limitCount(uint32_t count, bool clamps) {
  return clamps ? std::min(count, 32u) : count % 32;
}

static Action decodeFunnelShift(Decoder &d) {
  bool left = d.expectOneOf("l r") == "l";
  bool clamps = d.expectOneOf("clamp wrap") == "clamp";
  return ternary(d, d.takeType("b32"), [=](uint32_t a, U64 b, U64 c) {
    unsigned count = limitCount(c, clamps);
    return (b << 32 | a) >> (left ? 32 - count : count);
  });
}

static Action decodeBitCount(Decoder &d) {
  bool finds = d.getName() == "bfind", population = d.getName() == "popc";
  bool fromTop = !finds || d.take("shiftamt");
  const Type &type = d.takeType(finds ? "s32 s64 u32 u64" : "b32 b64");
  Row result = d.takeResult(32);
  return mapLanes(
      [=](U64 a) -> U64 {
        a = type.extend(a);
        if (population)
          return std::popcount(a);
        U64 width = std::bit_width(type.isSigned() && int64_t(a) < 0 ? ~a : a);
        return fromTop && (width || !finds) ? type.bits - width : width - 1;
      },
      result, d.takeSource(type));
}

static Action decodeBitReverse(Decoder &d) {
  const Type &type = d.takeType("b32 b64");
  return unary(d, type, [bits = type.bits](U64 a) {
    U64 reversed = 0;
    for (unsigned i = 0; i < bits; ++i)
      reversed = reversed << 1 | (a >> i & 1);
    return reversed;
  });
}

static U64 extendField(U64 value, unsigned length, bool isSigned) {
  if (!length)
    return 0;
  return Type{"", isSigned ? Type::Signed : Type::Unsigned, length}.extend(
      value);
}

static Action decodeExtractField(Decoder &d) {
  const Type &type = d.takeType("s32 s64 u32 u64");
  Row result = d.takeResult(type.bits), a = d.takeSource(type);
  Row start = d.takeSource(), length = d.takeSource();
  return mapLanes(
      [=](U64 a, uint8_t start, uint8_t length) -> U64 {
        if (start >= type.bits)
          return length && type.isSigned() ? -(a >> (type.bits - 1) & 1) : 0;
        return extendField(a >> start,
                           std::min<unsigned>(length, type.bits - start),
                           type.isSigned());
      },
      result, a, start, length);
}

static Action decodeInsertField(Decoder &d) {
  const Type &type = d.takeType("b32 b64");
  Row result = d.takeResult(type.bits);
  Row field = d.takeSource(type), base = d.takeSource(type);
  Row start = d.takeSource(), length = d.takeSource();
  return mapLanes(
      [](U64 field, U64 base, uint8_t start, uint8_t length) {
        if (start >= 64)
          return base;
        U64 mask = lowBits(length) << start;
        return (base & ~mask) | (field << start & mask);
      },
      result, field, base, start, length);
}

static Action decodeExtend(Decoder &d) {
  bool clamps = d.expectOneOf("clamp wrap") == "clamp";
  const Type &type = d.takeType("s32 u32");
  return binary(d, type, [=](U64 a, U64 length) {
    return extendField(a, limitCount(length, clamps), type.isSigned());
  });
}

static Action decodeBitMask(Decoder &d) {
  bool clamps = d.expectOneOf("clamp wrap") == "clamp";
  return binary(d, d.takeType("b32"), [=](U64 start, U64 length) {
    return lowBits(limitCount(length, clamps)) << limitCount(start, clamps);
  });
}

static Action decodeFindNthBit(Decoder &d) {
  return ternary(d, d.takeType("b32"), [](U64 mask, uint32_t bit, int32_t n) {
    int64_t left = std::abs(int64_t(n));
    for (; bit < 32; bit += n > 0 ? 1 : -1) {
      if ((mask >> bit & 1) && --left <= 0)
        return U64(bit);
      if (n == 0)
        break;
    }
    return ~U64(0);
  });
}

static Action decodePermute(Decoder &d) {
  // Each special mode stands for four selectors of the general one.
  using Selectors = std::array<uint16_t, 4>;
  static constexpr std::pair<std::string_view, Selectors> modes[] = {
      {"f4e", {0x3210, 0x4321, 0x5432, 0x6543}},
      {"b4e", {0x5670, 0x6701, 0x7012, 0x0123}},
      {"rc8", {0x0000, 0x1111, 0x2222, 0x3333}},
      {"ecl", {0x3210, 0x3211, 0x3222, 0x3333}},
      {"ecr", {0x0000, 0x1110, 0x2210, 0x3210}},
      {"rc16", {0x1010, 0x3232, 0x1010, 0x3232}}};
  const Selectors *special = nullptr;
  for (const auto &[name, selectors] : modes)
    if (!special && d.take(name))
      special = &selectors;
  return ternary(d, d.takeType("b32"), [=](uint32_t a, U64 b, U64 c) {
    U64 selector = special ? (*special)[c % 4] : c, value = 0;
    for (unsigned i = 0; i < 4; ++i, selector >>= 4) {
      auto byte = int8_t((b << 32 | a) >> selector % 8 * 8);
      value |= U64(uint8_t(selector & 8 ? byte >> 7 : byte)) << i * 8;
    }
    return value;
  });
}

std::span<const Opcode> getIntegerOpcodes() {
  static constexpr Opcode opcodes[] = {
      {"add sub", decodeAddOrSubtract},
      {"addc subc madc",
       [](Decoder &d) { return decodeCarrying(d, d.take("cc")); }},
      {"mul mad mul24 mad24", decodeMultiply},
      {"div rem", decodeDivide},
      {"min max", decodeMinOrMax},
      {"neg abs", decodeNegOrAbs},
      {"sad", decodeSad},
      {"dp2a dp4a", decodeDotProduct},
      {"and or xor not cnot", decodeLogic},
      {"lop3", decodeLookUpLogic},
      {"shl shr", decodeShift},
      {"shf", decodeFunnelShift},
      {"popc clz bfind", decodeBitCount},
      {"brev", decodeBitReverse},
      {"bfe", decodeExtractField},
      {"bfi", decodeInsertField},
      {"szext", decodeExtend},
      {"bmsk", decodeBitMask},
      {"fns", decodeFindNthBit},
      {"prmt", decodePermute},
  };
  return opcodes;
}

} // namespace mlir::tile::simulator
