//===- ExactTest.cpp - Operations with one right answer -------------------===//
//
// The reference is LLVM's software arithmetic.
//
//===----------------------------------------------------------------------===//

#include "Harness.h"

#include "llvm/ADT/APSInt.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <random>

using namespace mlir;
using namespace mlir::tile::test;

static constexpr auto kNearest = APFloat::rmNearestTiesToEven;
static constexpr StringRef kIntegers[] = {"i1", "i8", "i16", "i32", "i64"};

static size_t getSampleCount() { return isExhaustive() ? 1 << 21 : 1 << 12; }

static unsigned getWidth(StringRef type) {
  return std::stoi(type.ltrim("bfi").str());
}

static APInt toInteger(uint64_t bits, StringRef type) {
  return APInt(64, bits).trunc(getWidth(type));
}

/// Integers of every length, many of them at or beside a tie for some float.
static Column getRandomIntegers(uint64_t seed) {
  std::mt19937_64 random(seed);
  Column column;
  while (column.size() < getSampleCount()) {
    uint64_t value = int64_t(random()) >> (random() % 64);
    if (column.size() % 2)
      value = ((value % 4096) << (random() % 64)) + random() % 3 - 1;
    column.push_back(value);
  }
  return column;
}

static Column getSpecialIntegers(StringRef type) {
  uint64_t least = uint64_t(1) << (getWidth(type) - 1);
  return {0, 1, 2, 3, 7, -1UL, -2UL, -7UL, least, least + 1, least - 1};
}

/// Every value of a narrow type; otherwise a sample that is rich in ties.
static Column getFloats(StringRef type) {
  Column column = getSpecialFloats(type);
  if (getWidth(type) == 16) {
    for (uint64_t bits = 0; bits < 0x10000; ++bits)
      column.push_back(bits);
    return column;
  }
  llvm::append_range(column, getRandomFloats(type, getSampleCount(), 0));
  for (StringRef narrow : {"f16", "bf16"}) {
    Column below = getRandomFloats(narrow, getSampleCount(), 1);
    llvm::append_range(below, getSpecialFloats(narrow));
    for (uint64_t bits : below) {
      double value = toFloat(bits, narrow).convertToDouble();
      double gap = value - toFloat(bits - 1, narrow).convertToDouble();
      uint64_t tie = toBits(value + gap / 2, type);
      column.insert(column.end(), {tie - 1, tie, tie + 1});
    }
  }
  return column;
}

namespace {
class Exact : public TargetTest {
protected:
  /// The right bits for a row of operands, unless they are unspecified.
  using Reference = function_ref<std::optional<uint64_t>(ArrayRef<uint64_t>)>;

  void check(const Twine &body, ArrayRef<StringRef> types,
             const std::vector<Column> &columns, Reference reference) {
    Column results = Compiled(GetParam(), body.str(), types)(columns);
    StringRef type = types.back();
    auto isNaN = [&](uint64_t bits) {
      return !type.starts_with("i") && toFloat(bits, type).isNaN();
    };
    size_t checked = 0;
    for (auto [row, got] : llvm::enumerate(results)) {
      SmallVector<uint64_t, 3> x;
      for (const Column &column : columns)
        x.push_back(column[row]);
      std::optional<uint64_t> expected = reference(x);
      checked += expected.has_value();
      if (expected && got != *expected && !(isNaN(got) && isNaN(*expected)))
        FAIL() << llvm::formatv("{0} for {1} of {2:@[x]} gave {3:x}, not {4:x}",
                                body.str(), llvm::join(types, ", "),
                                llvm::make_range(x.begin(), x.end()), got,
                                *expected)
                      .str();
    }
    EXPECT_GT(checked, 0U) << body.str();
  }

  /// A GPU's f16 and bf16 are its own instructions, which a CPU cannot run.
  SmallVector<StringRef> getFloatTypes() const {
    if (GetParam().isGpu())
      return {"f32", "f64"};
    return {"f16", "bf16", "f32", "f64"};
  }
};
} // namespace

TEST_P(Exact, FloatToFloat) {
  for (StringRef from : getFloatTypes())
    for (StringRef to : getFloatTypes())
      if (getWidth(from) != getWidth(to))
        check(getWidth(from) < getWidth(to)
                  ? "%r = arith.extf %x0 : $0 to $1"
                  : "%r = arith.truncf %x0 : $0 to $1",
              {from, to}, {getFloats(from)}, [&](ArrayRef<uint64_t> x) {
                return toBits(toFloat(x[0], from), to);
              });
}

TEST_P(Exact, IntegerToFloat) {
  for (StringRef from : kIntegers) {
    Column integers = getRandomIntegers(0);
    llvm::append_range(integers, getSpecialIntegers(from));
    for (StringRef to : getFloatTypes())
      for (bool isSigned : {true, false})
        check(isSigned ? "%r = arith.sitofp %x0 : $0 to $1"
                       : "%r = arith.uitofp %x0 : $0 to $1",
              {from, to}, {integers}, [&](ArrayRef<uint64_t> x) {
                APFloat value(getSemantics(to));
                value.convertFromAPInt(toInteger(x[0], from), isSigned,
                                       kNearest);
                return toBits(value, to);
              });
  }
}

TEST_P(Exact, FloatToInteger) {
  for (StringRef from : getFloatTypes())
    for (StringRef to : {"i8", "i64"})
      for (bool isSigned : {true, false})
        check(
            isSigned ? "%r = arith.fptosi %x0 : $0 to $1"
                     : "%r = arith.fptoui %x0 : $0 to $1",
            {from, to}, {getFloats(from)},
            [&](ArrayRef<uint64_t> x) -> std::optional<uint64_t> {
              llvm::APSInt whole(getWidth(to), !isSigned);
              bool exact;
              if (toFloat(x[0], from)
                      .convertToInteger(whole, APFloat::rmTowardZero, &exact) &
                  APFloat::opInvalidOp)
                return std::nullopt;
              return whole.getZExtValue();
            });
}

TEST_P(Exact, WholeNumbers) {
  const std::pair<StringRef, llvm::RoundingMode> cases[] = {
      {"ceil", APFloat::rmTowardPositive},
      {"floor", APFloat::rmTowardNegative},
      {"round", APFloat::rmNearestTiesToAway},
      {"roundeven", kNearest},
      {"trunc", APFloat::rmTowardZero}};
  for (StringRef type : getFloatTypes())
    for (auto [name, mode] : cases)
      check("%r = math." + name + " %x0 : $0", {type, type}, {getFloats(type)},
            [&](ArrayRef<uint64_t> x) {
              APFloat value = toFloat(x[0], type);
              value.roundToIntegral(mode);
              return toBits(value, type);
            });
}

TEST_P(Exact, Classes) {
  const std::pair<StringRef, bool (APFloat::*)() const> cases[] = {
      {"isfinite", &APFloat::isFinite},
      {"isinf", &APFloat::isInfinity},
      {"isnan", &APFloat::isNaN},
      {"isnormal", &APFloat::isNormal}};
  for (StringRef type : getFloatTypes())
    for (auto [name, holds] : cases)
      check(
          "%r = math." + name + " %x0 : $0", {type, "i1"}, {getFloats(type)},
          [&](ArrayRef<uint64_t> x) { return (toFloat(x[0], type).*holds)(); });
}

TEST_P(Exact, FloatArithmetic) {
  using F = const APFloat &;
  const std::pair<StringRef, APFloat (*)(F, F)> cases[] = {
      {"arith.addf", [](F a, F b) { return a + b; }},
      {"arith.mulf", [](F a, F b) { return a * b; }},
      {"arith.divf", [](F a, F b) { return a / b; }},
      {"arith.maximumf", llvm::maximum},
      {"arith.minimumf", llvm::minimum},
      {"arith.maxnumf", llvm::maximumnum},
      {"arith.minnumf", llvm::minimumnum},
      {"math.copysign", [](F a, F b) { return APFloat::copySign(a, b); }},
      {"arith.remf",
       [](F a, F b) {
         return APFloat(std::fmod(a.convertToDouble(), b.convertToDouble()));
       }},
  };
  for (StringRef type : getFloatTypes()) {
    std::vector<Column> rows = {getRandomFloats(type, getSampleCount(), 0),
                                getRandomFloats(type, getSampleCount(), 1)};
    addCombinations(rows, getSpecialFloats(type));
    for (auto [name, reference] : cases)
      check("%r = " + name + " %x0, %x1 : $0", {type, type, type}, rows,
            [&](ArrayRef<uint64_t> x) -> std::optional<uint64_t> {
              APFloat a = toFloat(x[0], type), b = toFloat(x[1], type);
              if (name.ends_with("numf") &&
                  ((a.isZero() && b.isZero()) || a.isSignaling() ||
                   b.isSignaling()))
                return std::nullopt;
              return toBits(reference(a, b), type);
            });
  }
}

TEST_P(Exact, MaximumOfAKnownNumber) {
  std::string limit = GetParam().lanes == 1 ? "2.0" : "dense<2.0>";
  std::vector<Column> rows(2);
  addCombinations(rows, getSpecialFloats("f32"));
  check("%limit = arith.constant " + limit + R"( : $0
        %low = arith.minnumf %x0, %limit : $0
        %high = arith.maxnumf %low, %x1 : $0
        %r = arith.addf %high, %limit : $0)",
        {"f32", "f32", "f32"}, rows, [&](ArrayRef<uint64_t> x) {
          APFloat two(2.0F), low = minnum(toFloat(x[0], "f32"), two);
          return toBits(maxnum(low, toFloat(x[1], "f32")) + two, "f32");
        });
}

TEST_P(Exact, FusedMultiplyAdd) {
  for (StringRef type : getFloatTypes()) {
    std::vector<Column> rows;
    for (int seed = 0; seed < 3; ++seed)
      rows.push_back(getRandomFloats(type, getSampleCount(), seed));
    // Addends that cancel most of the product.
    for (size_t i = 0; i < getSampleCount(); ++i) {
      APFloat product = toFloat(rows[0][i], type) * toFloat(rows[1][i], type);
      rows[0].push_back(rows[0][i]);
      rows[1].push_back(rows[1][i]);
      rows[2].push_back(toBits(-product, type) + i % 3);
    }
    addCombinations(rows, getSpecialFloats(type));
    check("%r = math.fma %x0, %x1, %x2 : $0", {type, type, type, type}, rows,
          [&](ArrayRef<uint64_t> x) {
            APFloat value = toFloat(x[0], type);
            value.fusedMultiplyAdd(toFloat(x[1], type), toFloat(x[2], type),
                                   kNearest);
            return toBits(value, type);
          });
  }
}

static APInt raise(const APInt &base, const APInt &exponent) {
  if (exponent.isNegative() && !base.abs().isOne())
    return APInt::getZero(base.getBitWidth());
  APInt power(base.getBitWidth(), 1);
  for (int bit = exponent.getBitWidth() - 1; bit >= 0; --bit)
    power = exponent[bit] ? power * power * base : power * power;
  return power;
}

// The rows with unspecified results run too, and would trap without a guard.
TEST_P(Exact, Integers) {
  using namespace llvm::APIntOps;
  using I = const APInt &;
  static constexpr auto kUp = APInt::Rounding::UP,
                        kDown = APInt::Rounding::DOWN;
  const std::pair<StringRef, APInt (*)(I, I)> cases[] = {
      {"arith.divsi", [](I a, I b) { return a.sdiv(b); }},
      {"arith.divui", [](I a, I b) { return a.udiv(b); }},
      {"arith.remsi", [](I a, I b) { return a.srem(b); }},
      {"arith.remui", [](I a, I b) { return a.urem(b); }},
      {"arith.ceildivsi", [](I a, I b) { return RoundingSDiv(a, b, kUp); }},
      {"arith.ceildivui", [](I a, I b) { return RoundingUDiv(a, b, kUp); }},
      {"arith.floordivsi", [](I a, I b) { return RoundingSDiv(a, b, kDown); }},
      {"arith.shli", [](I a, I b) { return a.shl(b); }},
      {"arith.shrsi", [](I a, I b) { return a.ashr(b); }},
      {"arith.shrui", [](I a, I b) { return a.lshr(b); }},
      {"math.ipowi", raise},
  };
  for (StringRef type : kIntegers) {
    std::vector<Column> rows = {getRandomIntegers(0), getRandomIntegers(1)};
    addCombinations(rows, getSpecialIntegers(type));
    for (auto [name, reference] : cases)
      check("%r = " + name + " %x0, %x1 : $0", {type, type, type}, rows,
            [&](ArrayRef<uint64_t> x) -> std::optional<uint64_t> {
              APInt a = toInteger(x[0], type), b = toInteger(x[1], type);
              bool divides = name.contains("div") || name.contains("rem");
              if ((divides && b.isZero()) ||
                  (name.contains(".sh") && b.uge(b.getBitWidth())))
                return std::nullopt;
              return reference(a, b).getZExtValue();
            });
  }
}

INSTANTIATE_TEST_SUITE_P(Math, Exact, testing::ValuesIn(getTargets()),
                         testing::PrintToStringParamName());
