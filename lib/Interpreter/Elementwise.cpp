//===- Elementwise.cpp - The meaning of arith and math --------------------===//

#include "tile/Interpreter/Operations.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "llvm/ADT/APSInt.h"
#include "llvm/ADT/StringMap.h"

#include <cmath>

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::interpreter;
namespace APIntOps = llvm::APIntOps;

namespace {
/// An operation on integers of one width. A unary one ignores `b`.
using IntegerFunction = APInt (*)(const APInt &a, const APInt &b);
/// A correctly rounded operation. A double has over twice the precision of
/// each narrower float, so rounding its result again does no harm.
using ExactFunction = double (*)(double a, double b);
/// A function from libm, in more precision than any tile has.
using LibmFunction = long double (*)(long double a, long double b);
} // namespace

#define INTEGER(expression)                                                    \
  [](const APInt &a, const APInt &b) -> APInt { return expression; }
#define REAL(expression)                                                       \
  [](auto a, auto b) -> decltype(a) { return expression; }

static APInt power(APInt base, const APInt &exponent) {
  APInt product(base.getBitWidth(), 1);
  if (exponent.isNegative() && !base.isOne() && !base.isAllOnes())
    return APInt::getZero(base.getBitWidth());
  for (unsigned bit = 0; bit < exponent.getBitWidth(); ++bit, base *= base)
    if (exponent[bit])
      product *= base;
  return product;
}

static APInt inWidthOf(const APInt &model, uint64_t value) {
  return {model.getBitWidth(), value};
}

/// Dividing by zero gives an unspecified element, and must not trap.
static APInt nonZero(const APInt &divisor) {
  return divisor.isZero() ? inWidthOf(divisor, 1) : divisor;
}

static IntegerFunction findIntegerFunction(StringRef name) {
  constexpr auto up = APInt::Rounding::UP, down = APInt::Rounding::DOWN;
  static const llvm::StringMap<IntegerFunction> functions = {
      {"arith.addi", INTEGER(a + b)},
      {"arith.subi", INTEGER(a - b)},
      {"arith.muli", INTEGER(a * b)},
      {"arith.divsi", INTEGER(a.sdiv(nonZero(b)))},
      {"arith.divui", INTEGER(a.udiv(nonZero(b)))},
      {"arith.remsi", INTEGER(a.srem(nonZero(b)))},
      {"arith.remui", INTEGER(a.urem(nonZero(b)))},
      {"arith.ceildivsi", INTEGER(APIntOps::RoundingSDiv(a, nonZero(b), up))},
      {"arith.ceildivui", INTEGER(APIntOps::RoundingUDiv(a, nonZero(b), up))},
      {"arith.floordivsi",
       INTEGER(APIntOps::RoundingSDiv(a, nonZero(b), down))},
      {"arith.andi", INTEGER(a & b)},
      {"arith.ori", INTEGER(a | b)},
      {"arith.xori", INTEGER(a ^ b)},
      {"arith.shli", INTEGER(a.shl(b))},
      {"arith.shrsi", INTEGER(a.ashr(b))},
      {"arith.shrui", INTEGER(a.lshr(b))},
      {"arith.maxsi", INTEGER(APIntOps::smax(a, b))},
      {"arith.maxui", INTEGER(APIntOps::umax(a, b))},
      {"arith.minsi", INTEGER(APIntOps::smin(a, b))},
      {"arith.minui", INTEGER(APIntOps::umin(a, b))},
      {"math.absi", INTEGER(a.abs())},
      {"math.ctlz", INTEGER(inWidthOf(a, a.countl_zero()))},
      {"math.cttz", INTEGER(inWidthOf(a, a.countr_zero()))},
      {"math.ctpop", INTEGER(inWidthOf(a, a.popcount()))},
      {"math.ipowi", INTEGER(power(a, b))},
  };
  return functions.lookup(name);
}

/// IEEE 754's maximum: NaN spreads, and -0 is less than +0.
static double maximum(double a, double b) {
  if (std::isunordered(a, b))
    return a + b;
  return a > b || (a == b && std::signbit(b)) ? a : b;
}

static double maximumNumber(double a, double b) {
  return std::isunordered(a, b) ? (std::isnan(a) ? b : a) : maximum(a, b);
}

static ExactFunction findExactFunction(StringRef name) {
  static const llvm::StringMap<ExactFunction> functions = {
      {"arith.addf", REAL(a + b)},
      {"arith.subf", REAL(a - b)},
      {"arith.mulf", REAL(a * b)},
      {"arith.divf", REAL(a / b)},
      {"arith.remf", REAL(std::fmod(a, b))},
      {"arith.maximumf", REAL(maximum(a, b))},
      {"arith.minimumf", REAL(-maximum(-a, -b))},
      {"arith.maxnumf", REAL(maximumNumber(a, b))},
      {"arith.minnumf", REAL(-maximumNumber(-a, -b))},
      {"arith.extf", REAL(a)},
      {"arith.truncf", REAL(a)},
      {"math.ceil", REAL(std::ceil(a))},
      {"math.floor", REAL(std::floor(a))},
      {"math.round", REAL(std::round(a))},
      {"math.roundeven", REAL(std::nearbyint(a))},
      {"math.trunc", REAL(std::trunc(a))},
      {"math.sqrt", REAL(std::sqrt(a))},
  };
  return functions.lookup(name);
}

static LibmFunction findLibmFunction(StringRef name) {
  static const llvm::StringMap<LibmFunction> functions = {
      {"math.acos", REAL(std::acos(a))},
      {"math.acosh", REAL(std::acosh(a))},
      {"math.asin", REAL(std::asin(a))},
      {"math.asinh", REAL(std::asinh(a))},
      {"math.atan", REAL(std::atan(a))},
      {"math.atan2", REAL(std::atan2(a, b))},
      {"math.atanh", REAL(std::atanh(a))},
      {"math.cbrt", REAL(std::cbrt(a))},
      {"math.cos", REAL(std::cos(a))},
      {"math.cosh", REAL(std::cosh(a))},
      {"math.erf", REAL(std::erf(a))},
      {"math.erfc", REAL(std::erfc(a))},
      {"math.exp", REAL(std::exp(a))},
      {"math.exp2", REAL(std::exp2(a))},
      {"math.expm1", REAL(std::expm1(a))},
      {"math.log", REAL(std::log(a))},
      {"math.log10", REAL(std::log10(a))},
      {"math.log1p", REAL(std::log1p(a))},
      {"math.log2", REAL(std::log2(a))},
      {"math.powf", REAL(std::pow(a, b))},
      {"math.rsqrt", REAL(1 / std::sqrt(a))},
      {"math.sin", REAL(std::sin(a))},
      {"math.sinh", REAL(std::sinh(a))},
      {"math.tan", REAL(std::tan(a))},
      {"math.tanh", REAL(std::tanh(a))},
  };
  return functions.lookup(name);
}

namespace {
/// One operation and its operands. Each family of operations gives no results
/// for a member of another.
class Evaluation {
public:
  Evaluation(Operation *op, const Data &operands)
      : op(op), name(op->getName().getStringRef()), operands(operands),
        in(op->getOperand(0).getType()), out(op->getResult(0).getType()) {}

  Data evaluate() const {
    for (auto family : {&Evaluation::onIntegers, &Evaluation::onFloats,
                        &Evaluation::onFloatParts, &Evaluation::convert})
      if (Data results = (this->*family)(); !results.empty())
        return results;
    return {};
  }

private:
  /// Applies `function` to the bits of the first three operands. The last
  /// operand stands in for any that are missing.
  DatumRef
  map(function_ref<uint64_t(uint64_t, uint64_t, uint64_t)> function) const {
    const Datum &a = *operands.front(), &c = *operands.back(),
                &b = operands.size() > 1 ? *operands[1] : a;
    Datum result;
    result.bits.resize(std::max({a.size(), b.size(), c.size()}));
    for (size_t i = 0; i < result.size(); ++i)
      result.bits[i] = function(a[i], b[i], c[i]);
    for (const DatumRef &operand : operands)
      if (!operand->taints.empty())
        for (size_t i = 0; i < result.size(); ++i)
          if (!settles(a, i) && !settles(b, i))
            result.taint(i, operand->getTaint(i));
    return share(std::move(result));
  }

  /// Whether an element of `operand` fixes the result, whatever the other is.
  bool settles(const Datum &operand, size_t i) const {
    return !operand.getTaint(i) &&
           ((isa<arith::AndIOp, arith::MulIOp>(op) && operand[i] == 0) ||
            (isa<arith::OrIOp>(op) && in.toAPInt(operand[i]).isAllOnes()));
  }

  DatumRef mapUnary(function_ref<uint64_t(uint64_t)> function) const {
    return map([&](uint64_t a, uint64_t, uint64_t) { return function(a); });
  }

  DatumRef
  mapBinary(function_ref<uint64_t(uint64_t, uint64_t)> function) const {
    return map(
        [&](uint64_t a, uint64_t b, uint64_t) { return function(a, b); });
  }

  DatumRef mapIntegers(IntegerFunction function) const {
    return mapBinary([&](uint64_t a, uint64_t b) {
      return function(in.toAPInt(a), in.toAPInt(b)).getZExtValue();
    });
  }

  template <typename Real>
  DatumRef mapReals(Real (*function)(Real, Real)) const {
    return mapBinary([&](uint64_t a, uint64_t b) {
      return out.fromDouble(function(in.toDouble(a), in.toDouble(b)));
    });
  }

  Data onIntegers() const {
    if (IntegerFunction function = findIntegerFunction(name))
      return {mapIntegers(function)};
    if (name == "arith.addui_extended")
      return {mapIntegers(INTEGER(a + b)),
              mapIntegers(INTEGER(APInt(1, (a + b).ult(a))))};
    if (name == "arith.mulsi_extended")
      return {mapIntegers(INTEGER(a * b)), mapIntegers(APIntOps::mulhs)};
    if (name == "arith.mului_extended")
      return {mapIntegers(INTEGER(a * b)), mapIntegers(APIntOps::mulhu)};
    if (auto compare = dyn_cast<arith::CmpIOp>(op))
      return {mapBinary([&](uint64_t a, uint64_t b) {
        return arith::applyCmpPredicate(compare.getPredicate(), in.toAPInt(a),
                                        in.toAPInt(b));
      })};
    return {};
  }

  Data onFloats() const {
    if (ExactFunction function = findExactFunction(name))
      return {mapReals(function)};
    if (LibmFunction function = findLibmFunction(name))
      return {mapReals(function)};
    if (name == "math.sincos")
      return {mapReals(findLibmFunction("math.sin")),
              mapReals(findLibmFunction("math.cos"))};
    if (name == "math.fpowi")
      return {mapBinary([&, exponent = Format(op->getOperand(1).getType())](
                            uint64_t a, uint64_t b) {
        return out.fromDouble(std::pow(static_cast<long double>(in.toDouble(a)),
                                       exponent.toSigned(b)));
      })};
    if (name == "math.fma")
      return {map([&](uint64_t a, uint64_t b, uint64_t c) {
        APFloat value = in.toAPFloat(a);
        value.fusedMultiplyAdd(in.toAPFloat(b), in.toAPFloat(c),
                               APFloat::rmNearestTiesToEven);
        return value.bitcastToAPInt().getZExtValue();
      })};
    if (name == "math.clampf")
      return {map([&](uint64_t value, uint64_t low, uint64_t high) {
        double capped = -maximum(-in.toDouble(value), -in.toDouble(high));
        return out.fromDouble(maximum(capped, in.toDouble(low)));
      })};
    if (auto compare = dyn_cast<arith::CmpFOp>(op))
      return {mapBinary([&](uint64_t a, uint64_t b) {
        return arith::applyCmpPredicate(compare.getPredicate(), in.toAPFloat(a),
                                        in.toAPFloat(b));
      })};
    return {};
  }

  /// Operations on a float's sign or class, which never round.
  Data onFloatParts() const {
    uint64_t sign = uint64_t(1) << (in.getWidth() - 1);
    if (name == "arith.negf")
      return {mapUnary([&](uint64_t a) { return a ^ sign; })};
    if (name == "math.absf")
      return {mapUnary([&](uint64_t a) { return a & ~sign; })};
    if (name == "math.copysign")
      return {mapBinary(
          [&](uint64_t a, uint64_t b) { return (a & ~sign) | (b & sign); })};

    static const llvm::StringMap<llvm::FPClassTest> classes = {
        {"math.isfinite", llvm::fcFinite},
        {"math.isinf", llvm::fcInf},
        {"math.isnan", llvm::fcNan},
        {"math.isnormal", llvm::fcNormal}};
    if (llvm::FPClassTest wanted = classes.lookup(name))
      return {mapUnary([&](uint64_t a) {
        return (in.toAPFloat(a).classify() & wanted) != llvm::fcNone;
      })};
    return {};
  }

  Data convert() const {
    if (isa<arith::ExtSIOp, arith::IndexCastOp>(op))
      return {mapUnary(
          [&](uint64_t a) { return out.fromInteger(in.toSigned(a)); })};
    if (isa<arith::BitcastOp, arith::ExtUIOp, arith::IndexCastUIOp,
            arith::TruncIOp>(op))
      return {mapUnary([&](uint64_t a) { return out.fromInteger(a); })};
    if (isa<arith::SIToFPOp, arith::UIToFPOp>(op))
      return {mapUnary([&](uint64_t a) {
        APFloat value(out.getSemantics());
        value.convertFromAPInt(in.toAPInt(a), isa<arith::SIToFPOp>(op),
                               APFloat::rmNearestTiesToEven);
        return value.bitcastToAPInt().getZExtValue();
      })};
    if (isa<arith::FPToSIOp, arith::FPToUIOp>(op))
      return {mapUnary([&](uint64_t a) {
        llvm::APSInt value(out.getWidth(), isa<arith::FPToUIOp>(op));
        bool exact = false;
        in.toAPFloat(a).convertToInteger(value, APFloat::rmTowardZero, &exact);
        return value.getZExtValue();
      })};
    return {};
  }

  Operation *op;
  StringRef name;
  const Data &operands;
  Format in, out;
};
} // namespace

static DatumRef choose(const Datum &condition, const DatumRef &ifTrue,
                       const DatumRef &ifFalse) {
  if (condition.size() == 1 && !condition.getTaint(0))
    return condition[0] ? ifTrue : ifFalse;
  Datum result;
  for (size_t i : llvm::seq(
           std::max({condition.size(), ifTrue->size(), ifFalse->size()}))) {
    const Datum &chosen = condition[i] ? *ifTrue : *ifFalse;
    result.append(chosen, i);
    result.taint(i, condition.getTaint(i));
  }
  return share(std::move(result));
}

Data interpreter::evaluateElementwise(Operation *op, const Data &operands) {
  if (auto constant = dyn_cast<arith::ConstantOp>(op))
    return {share(readAttribute(constant.getValue()))};
  if (isa<arith::SelectOp>(op))
    return {choose(*operands[0], operands[1], operands[2])};
  return Evaluation(op, operands).evaluate();
}
