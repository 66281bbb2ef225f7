//===- Float.cpp - Floating-point arithmetic ------------------------------===//
//
// Results are computed in double precision and rounded to their type. That
// rounds twice, yet exactly: a double has more than twice the digits of any
// narrower type, which is enough for + - * / and square roots; fma rounds to
// odd first; and two directed roundings the same way equal one.
//
//===----------------------------------------------------------------------===//

#include "Execution.h"

#include <cfenv>
#include <cmath>

namespace mlir::tile::simulator {

static constexpr std::string_view floats = "f32 f64 f16 f16x2 bf16 bf16x2";
static constexpr std::string_view roundings = "rn rz rm rp";

namespace {

/// An elementwise operation on up to three operands.
struct FloatOperation {
  const Type &type;
  double (*compute)(double, double, double) = nullptr;
  Rounding rounding = Rounding::NearestEven;
  bool flushes = false;
  Clamp clamp = Clamp::None;
  Row result = noRow;
  std::array<Row, 3> sources = {};
  unsigned arity = 0;

  /// Takes the operands, and the `.ftz` that most operations allow.
  void takeOperands(Decoder &d, unsigned count) {
    flushes |= !type.isF64() && d.take("ftz");
    result = d.takeResult(type.getWidth());
    for (; arity < count; ++arity)
      sources[arity] = d.takeSource(type);
  }

  uint64_t computeElement(Warp &warp, unsigned lane, unsigned shift) const {
    std::array<double, 3> values = {};
    for (unsigned i = 0; i < arity; ++i) {
      uint64_t bits = warp[sources[i]][lane] >> shift;
      values[i] =
          decodeFloat(flushes ? flushSubnormal(bits, type) : bits, type);
    }
    double value = applyClamp(compute(values[0], values[1], values[2]), clamp);
    uint64_t bits = encodeFloat(value, type, rounding);
    return (flushes ? flushSubnormal(bits, type) : bits) << shift;
  }

  void operator()(Warp &warp, LaneMask lanes) const {
    if (rounding != Rounding::NearestEven)
      std::fesetround(rounding == Rounding::Zero   ? FE_TOWARDZERO
                      : rounding == Rounding::Down ? FE_DOWNWARD
                                                   : FE_UPWARD);
    for (unsigned lane : EachLane{lanes})
      warp[result][lane] =
          computeElement(warp, lane, 0) |
          (type.count == 2 ? computeElement(warp, lane, type.bits) : 0);
    if (rounding != Rounding::NearestEven)
      std::fesetround(FE_TONEAREST);
  }
};

} // namespace

static Rounding expectRounding(Decoder &d, std::string_view choices) {
  std::optional<Rounding> rounding = d.takeRounding(choices);
  if (!rounding)
    d.fail(concat("expected one of the roundings {", choices, "}"));
  return rounding.value_or(Rounding::NearestEven);
}

/// For operands narrower than a double, whose product is exact. An inexact sum
/// gets an odd last digit, so that it never passes for a tie.
static double fmaRoundedToOdd(double a, double b, double c) {
  double product = a * b, sum = product + c;
  double partOfC = sum - product;
  double error = (product - (sum - partOfC)) + (c - partOfC);
  if (!std::isfinite(sum) || error == 0 || std::bit_cast<uint64_t>(sum) % 2)
    return sum;
  return std::nextafter(sum, error > 0 ? INFINITY : -INFINITY);
}

/// The host does plain single precision by itself, several times faster.
static Action mapSingles(std::string_view name, const FloatOperation &op) {
  auto [a, b, c] = op.sources;
  auto binary = [&, a = a, b = b](auto compute) {
    return mapLanes(
        [=](uint64_t x, uint64_t y) {
          return fromF32(compute(toF32(x), toF32(y)));
        },
        op.result, a, b);
  };
  if (name == "add")
    return binary(std::plus<float>());
  if (name == "sub")
    return binary(std::minus<float>());
  if (name == "mul")
    return binary(std::multiplies<float>());
  return mapLanes(
      [](uint64_t x, uint64_t y, uint64_t z) {
        return fromF32(std::fma(toF32(x), toF32(y), toF32(z)));
      },
      op.result, a, b, c);
}

static Action decodeArithmetic(Decoder &d) {
  std::string_view name = d.getName();
  bool fused = name == "fma" || name == "mad";
  FloatOperation op{d.takeType(floats)};
  bool isHalf = op.type.bits == 16;
  d.require(fused ? 80 : 90, op.type.isBF16());
  std::string_view choices = isHalf ? "rn" : roundings;
  op.rounding = fused ? expectRounding(d, choices)
                      : d.takeRounding(choices).value_or(op.rounding);
  if ((op.type.isF32() || op.type.isF16()) && d.take("sat")) {
    op.clamp = Clamp::UnitInterval;
  } else if (fused && isHalf && d.take("relu")) {
    d.require(80);
    op.clamp = Clamp::NonNegative;
  }
  op.takeOperands(d, fused ? 3 : 2);

  bool nearest = op.rounding == Rounding::NearestEven;
  if (op.type.isF32() && nearest && !op.flushes && op.clamp == Clamp::None)
    return mapSingles(name, op);
  if (name == "add")
    op.compute = [](double a, double b, double) { return a + b; };
  else if (name == "sub")
    op.compute = [](double a, double b, double) { return a - b; };
  else if (name == "mul")
    op.compute = [](double a, double b, double) { return a * b; };
  else if (nearest && !op.type.isF64())
    op.compute = fmaRoundedToOdd;
  else
    op.compute = [](double a, double b, double c) { return std::fma(a, b, c); };
  return op;
}

static Action decodeDivide(Decoder &d) {
  FloatOperation op{d.takeType("f32 f64")};
  op.compute = [](double a, double b, double) { return a / b; };
  if (op.type.isF32() && d.take("approx"))
    op.compute = [](double a, double b, double) {
      return std::abs(b) > 0x1p126 ? a * std::copysign(0.0, b) : a / b;
    };
  else if (!op.type.isF32() || !d.take("full"))
    op.rounding = expectRounding(d, roundings);
  op.takeOperands(d, 2);
  return op;
}

/// `rcp.approx.ftz.f64` and its like work on the upper 32 bits alone.
static double keepUpperHalf(double value) {
  return std::bit_cast<double>(std::bit_cast<uint64_t>(value) >> 32 << 32);
}

static Action decodeRoot(Decoder &d) {
  std::string_view name = d.getName();
  FloatOperation op{d.takeType("f32 f64")};
  bool isApproximate = d.take("approx");
  if (!isApproximate && name == "rsqrt")
    d.expect("approx");
  else if (!isApproximate)
    op.rounding = expectRounding(d, roundings);
  op.flushes = isApproximate && d.take("ftz");
  bool isCoarse = op.flushes && op.type.isF64();
  if (name == "sqrt")
    op.compute = [](double a, double, double) { return std::sqrt(a); };
  else if (name == "rcp" && isCoarse)
    op.compute = [](double a, double, double) {
      return std::isnan(a) ? a : keepUpperHalf(1 / keepUpperHalf(a));
    };
  else if (name == "rcp")
    op.compute = [](double a, double, double) { return 1 / a; };
  else if (isCoarse)
    op.compute = [](double a, double, double) {
      return std::isnan(a) ? a : keepUpperHalf(1 / std::sqrt(keepUpperHalf(a)));
    };
  else
    op.compute = [](double a, double, double) { return 1 / std::sqrt(a); };
  op.takeOperands(d, 1);
  return op;
}

/// These give the nearest result, which is within any documented error.
static Action decodeApproximation(Decoder &d) {
  std::string_view name = d.getName();
  bool hasHalves = name == "ex2" || name == "tanh";
  d.expect("approx");
  FloatOperation op{
      d.takeType(hasHalves ? "f32 f16 f16x2 bf16 bf16x2" : "f32")};
  d.require(90, op.type.isBF16());
  if (name == "ex2")
    op.compute = [](double a, double, double) { return std::exp2(a); };
  else if (name == "lg2")
    op.compute = [](double a, double, double) { return std::log2(a); };
  else if (name == "sin")
    op.compute = [](double a, double, double) { return std::sin(a); };
  else if (name == "cos")
    op.compute = [](double a, double, double) { return std::cos(a); };
  else
    op.compute = [](double a, double, double) { return std::tanh(a); };
  op.takeOperands(d, 1);
  return op;
}

template <bool IsMax, bool KeepsNaN, bool XorsSigns>
static double chooseExtreme(double a, double b, double) {
  if (KeepsNaN && std::isunordered(a, b))
    return a + b;
  auto choose = IsMax ? maximumNumber : minimumNumber;
  if (!XorsSigns)
    return choose(a, b);
  double magnitude = choose(std::abs(a), std::abs(b));
  return std::signbit(a) != std::signbit(b) ? -magnitude : magnitude;
}

template <bool IsMax>
static Action decodeExtreme(Decoder &d) {
  FloatOperation op{d.takeType(floats)};
  bool keepsNaN = !op.type.isF64() && d.take("NaN");
  d.require(80, keepsNaN || op.type.bits == 16);
  op.compute = keepsNaN ? chooseExtreme<IsMax, true, false>
                        : chooseExtreme<IsMax, false, false>;
  if (!op.type.isF64() && d.take("xorsign")) {
    d.require(86);
    d.expect("abs");
    op.compute = keepsNaN ? chooseExtreme<IsMax, true, true>
                          : chooseExtreme<IsMax, false, true>;
  }
  op.takeOperands(d, 2);
  return op;
}

static Action decodeSign(Decoder &d) {
  std::string_view name = d.getName();
  bool copies = name == "copysign";
  FloatOperation op{d.takeType(copies ? "f32 f64" : floats)};
  d.require(80, op.type.isBF16());
  op.takeOperands(d, copies ? 2 : 1);
  bool negates = name == "neg";
  if (op.flushes) {
    op.compute = negates
                     ? +[](double a, double, double) { return -a; }
                     : +[](double a, double, double) { return std::abs(a); };
    return op;
  }
  uint64_t sign = op.type.getSignBit();
  sign |= op.type.count == 2 ? sign << op.type.bits : 0;
  if (copies)
    return mapLanes(
        [=](uint64_t a, uint64_t b) { return (a & sign) | (b & ~sign); },
        op.result, op.sources[0], op.sources[1]);
  return mapLanes([=](uint64_t a) { return negates ? a ^ sign : a & ~sign; },
                  op.result, op.sources[0]);
}

static Action decodeClassTest(Decoder &d) {
  std::string_view test =
      d.expectOneOf("finite infinite number notanumber normal subnormal");
  const Type &type = d.takeType("f32 f64");
  Row result = d.takeResult(1);
  return mapLanes(
      [=](uint64_t bits) -> uint64_t {
        double value = decodeFloat(bits, type);
        bool subnormal =
            value != 0 && decodeFloat(flushSubnormal(bits, type), type) == 0;
        // Zero counts as normal here.
        return test == "finite"       ? std::isfinite(value)
               : test == "infinite"   ? std::isinf(value)
               : test == "number"     ? !std::isnan(value)
               : test == "notanumber" ? std::isnan(value)
               : test == "normal"     ? std::isfinite(value) && !subnormal
                                      : subnormal;
      },
      result, d.takeSource(type));
}

std::span<const Opcode> getFloatOpcodes() {
  static constexpr Opcode opcodes[] = {
      {"add sub mul fma mad", decodeArithmetic},
      {"div", decodeDivide},
      {"rcp sqrt rsqrt", decodeRoot},
      {"ex2 lg2 sin cos tanh", decodeApproximation},
      {"min", decodeExtreme<false>},
      {"max", decodeExtreme<true>},
      {"neg abs copysign", decodeSign},
      {"testp", decodeClassTest},
  };
  return opcodes;
}

} // namespace mlir::tile::simulator
