//===- AccuracyTest.cpp - The error bounds of docs/math.md ----------------===//
//
// The reference is the C library in the next wider type. Each test prints the
// largest error that it met.
//
//===----------------------------------------------------------------------===//

#include "Harness.h"

#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <bit>
#include <cmath>
#include <fstream>
#include <random>

using namespace mlir;
using namespace mlir::tile::test;

using Precise = long double;
static_assert(std::numeric_limits<Precise>::digits >= 64);

namespace {
struct Function {
  std::string name;
  int arity;
  double (*forF32)(double, double);
  Precise (*forF64)(Precise, Precise);
};

std::ostream &operator<<(std::ostream &stream, const Function &function) {
  return stream << function.name;
}

/// Measures errors in a float type.
class Scale {
public:
  explicit Scale(StringRef type)
      : type(type), isF32(type == "f32"),
        precision(APFloat::semanticsPrecision(getSemantics(type))),
        least(APFloat::semanticsMinExponent(getSemantics(type))),
        overflow(std::ldexp(Precise(1), 2 - least)) {}

  double decode(uint64_t bits) const {
    return isF32 ? std::bit_cast<float>(uint32_t(bits))
                 : toFloat(bits, type).convertToDouble();
  }

  /// An infinity counts as the number after the largest. A wrong special value
  /// or sign is infinitely far off.
  double getUlps(double got, Precise exact) const {
    if (std::isnan(got) || std::isnan(exact))
      return std::isnan(got) && std::isnan(exact) ? 0 : INFINITY;
    if (std::signbit(got) != std::signbit(exact))
      return INFINITY;
    if (exact == 0 || std::isinf(exact))
      return got == exact ? 0 : INFINITY;
    exact = std::min(std::abs(exact), overflow);
    int exponent = std::clamp(std::ilogb(double(exact)), least, 1 - least);
    Precise error = std::min<Precise>(std::abs(got), overflow) - exact;
    return std::abs(error) / std::ldexp(1, exponent - precision + 1);
  }

private:
  StringRef type;
  bool isF32;
  int precision, least;
  Precise overflow;
};

struct Worst {
  double error = 0, x = 0, y = 0;

  void add(double newError, double newX, double newY = 0) {
    if (!(newError <= error))
      *this = {std::isnan(newError) ? INFINITY : newError, newX, newY};
  }

  void expectWithin(double bound, const std::string &what) const {
    std::printf("%-24s %.3f at (%a, %a)\n", what.c_str(), error, x, y);
    EXPECT_LE(error, bound) << what;
  }
};
} // namespace

#define FUNCTION(name, arity, ...)                                             \
  {#name, arity, [](double x, double y) { return __VA_ARGS__; },               \
   [](Precise x, Precise y) { return __VA_ARGS__; }}
#define UNARY(name) FUNCTION(name, 1, std::name(x))

static const Function kFunctions[] = {
    UNARY(acos),
    UNARY(acosh),
    UNARY(asin),
    UNARY(asinh),
    UNARY(atan),
    UNARY(atanh),
    UNARY(cbrt),
    UNARY(cos),
    UNARY(cosh),
    UNARY(erf),
    UNARY(erfc),
    UNARY(exp),
    UNARY(exp2),
    UNARY(expm1),
    UNARY(log),
    UNARY(log10),
    UNARY(log1p),
    UNARY(log2),
    UNARY(sin),
    UNARY(sinh),
    UNARY(tan),
    UNARY(tanh),
    FUNCTION(rsqrt, 1, 1 / std::sqrt(x)),
    FUNCTION(atan2, 2, std::atan2(x, y)),
    FUNCTION(powf, 2, std::pow(x, y)),
};

/// The bound that the manual's table gives.
static double getBound(StringRef function, const Target &target,
                       StringRef type) {
  std::ifstream manual(TILE_MATH_MANUAL);
  for (std::string line; std::getline(manual, line);) {
    SmallVector<StringRef> cells(llvm::split(line, '|'));
    if (cells.size() > 5 && cells[1].contains(("`" + function + "`").str()))
      return std::stod(cells[type == "f64" ? 4 : target.isGpu() ? 3 : 2].str());
  }
  ADD_FAILURE() << "the manual has no bound for " << function.str();
  return 0;
}

static size_t getSampleCount() { return isExhaustive() ? 1 << 22 : 1 << 15; }

/// Arguments at which some function overflows, underflows or cancels.
static void addHardArguments(Column &column, StringRef type) {
  const llvm::fltSemantics &semantics = getSemantics(type);
  int greatest = APFloat::semanticsMaxExponent(semantics) + 1;
  int least = 3 - greatest - APFloat::semanticsPrecision(semantics);
  auto addAround = [&](double value) {
    for (double middle : {value, -value})
      for (int step = -4; step <= 4; ++step)
        column.push_back(toBits(middle, type) + step);
  };
  for (int exponent :
       {least - 1, least, 2 - greatest, greatest, greatest + 1}) {
    addAround(exponent);
    addAround(exponent * M_LN2);
  }
  for (int n = 1; n < 200; ++n) {
    addAround(n * M_PI_2);
    addAround(1 + std::ldexp(n, -n / 4));
  }
  // The f32 and the f64 that come nearest to a multiple of pi / 2.
  addAround(std::ldexp(16367173, 72));
  addAround(std::ldexp(6381956970095103, 797));
}

/// Powers whose results span the whole range, many with bases near 1.
static void addHardPowers(std::vector<Column> &columns, StringRef type) {
  std::mt19937_64 random(1);
  std::uniform_real_distribution<double> uniform(-1, 1);
  double range = 1.2 * APFloat::semanticsMaxExponent(getSemantics(type));
  for (size_t i = 0; i < getSampleCount(); ++i) {
    double x = std::exp2(std::ldexp(uniform(random), i % 2 ? 0 : -(i % 24)));
    columns[0].push_back(toBits(x, type));
    columns[1].push_back(toBits(range * uniform(random) / std::log2(x), type));
  }
}

static std::vector<Column> getArguments(const Function &function,
                                        StringRef type) {
  std::vector<Column> columns;
  for (int i = 0; i < function.arity; ++i)
    columns.push_back(getRandomFloats(type, getSampleCount(), i));
  addCombinations(columns, getSpecialFloats(type));
  if (function.arity == 1)
    addHardArguments(columns[0], type);
  else
    addHardPowers(columns, type);
  return columns;
}

namespace {
/// One function on every target, which share the slow reference.
class Accuracy : public testing::TestWithParam<Function> {
protected:
  void compile(StringRef type) {
    const Function &function = GetParam();
    std::string body = "%r = math." + function.name +
                       (function.arity == 1 ? " %x0 : $0" : " %x0, %x1 : $0");
    for (const Target &target : getTargets()) {
      if (!target.runsHere())
        std::printf("skipping %s, which this CPU lacks\n", target.name.c_str());
      else
        runs.push_back({target,
                        std::make_unique<Compiled>(
                            target, body,
                            SmallVector<StringRef>(function.arity + 1, type)),
                        {}});
    }
  }

  void measure(const std::vector<Column> &arguments, StringRef type) {
    Scale scale(type);
    std::vector<Column> results;
    for (Run &run : runs)
      results.push_back((*run.code)(arguments));
    for (size_t row = 0; row < arguments[0].size(); ++row) {
      // Whether a signalling NaN is special is left open.
      auto quiet = [](double x) { return std::isnan(x) ? NAN : x; };
      double x = quiet(scale.decode(arguments.front()[row]));
      double y = quiet(scale.decode(arguments.back()[row]));
      Precise exact =
          type == "f64" ? GetParam().forF64(x, y) : GetParam().forF32(x, y);
      double error = 0;
      for (size_t i = 0; i < runs.size(); ++i) {
        if (i == 0 || results[i][row] != results[i - 1][row])
          error = scale.getUlps(scale.decode(results[i][row]), exact);
        runs[i].worst.add(error, x, y);
      }
    }
  }

  void expectBounds(StringRef type) {
    for (const Run &run : runs)
      run.worst.expectWithin(
          getBound(GetParam().name, run.target, type),
          llvm::join_items(' ', GetParam().name, type, run.target.name));
  }

private:
  struct Run {
    Target target;
    std::unique_ptr<Compiled> code;
    Worst worst;
  };
  std::vector<Run> runs;
};

class Powers : public TargetTest {};
} // namespace

TEST_P(Accuracy, F32) {
  compile("f32");
  measure(getArguments(GetParam(), "f32"), "f32");
  constexpr uint64_t kChunk = 1 << 12;
  if (isExhaustive() && GetParam().arity == 1)
    for (uint64_t first = 0; first < uint64_t(1) << 32; first += kChunk) {
      auto chunk = llvm::seq(first, first + kChunk);
      measure({Column(chunk.begin(), chunk.end())}, "f32");
    }
  expectBounds("f32");
}

TEST_P(Accuracy, F64) {
  compile("f64");
  measure(getArguments(GetParam(), "f64"), "f64");
  expectBounds("f64");
}

INSTANTIATE_TEST_SUITE_P(Math, Accuracy, testing::ValuesIn(kFunctions),
                         testing::PrintToStringParamName());

TEST_P(Powers, IntegerExponent) {
  for (StringRef type : {"f32", "f64"}) {
    std::vector<Column> rows(2);
    for (uint64_t x : getSpecialFloats(type))
      for (int64_t n : {int64_t(0), int64_t(1), int64_t(2), int64_t(77),
                        (int64_t(1) << 29) + 31, (int64_t(1) << 60) + 127,
                        std::numeric_limits<int64_t>::max()}) {
        rows[0].insert(rows[0].end(), 3, x);
        rows[1].insert(rows[1].end(),
                       {uint64_t(n), uint64_t(-n), uint64_t(~n)});
      }
    Column results = Compiled(GetParam(), "%r = math.fpowi %x0, %x1 : $0, $1",
                              {type, "i64", type})(rows);
    Scale scale(type);
    Worst worst;
    for (auto [bits, n, result] : llvm::zip(rows[0], rows[1], results)) {
      double x = scale.decode(bits);
      Precise exact = std::pow(std::abs(Precise(x)), int64_t(n));
      exact = std::copysign(exact, n % 2 ? x : 1);
      worst.add(scale.getUlps(scale.decode(result), exact), x, int64_t(n));
    }
    worst.expectWithin(getBound("fpowi", GetParam(), type),
                       ("fpowi " + type).str());
  }
}

TEST_P(Powers, ConstantExponent) {
  Column bases = getRandomFloats("f32", getSampleCount(), 0);
  llvm::append_range(bases, getSpecialFloats("f32"));
  Scale scale("f32");
  Worst worst;
  for (int n : {2, 3, -5}) {
    std::string body = llvm::formatv(
        GetParam().lanes == 1 ? "%n = arith.constant {0} : $1"
                              : "%n = arith.constant dense<{0}> : $1",
        n);
    Column results =
        Compiled(GetParam(), body + "\n%r = math.fpowi %x0, %n : $0, $1",
                 {"f32", "i32", "f32"})({bases, bases});
    for (auto [bits, result] : llvm::zip(bases, results)) {
      double x = scale.decode(bits);
      worst.add(scale.getUlps(scale.decode(result), std::pow(x, n)), x, n);
    }
  }
  worst.expectWithin(getBound("fpowi", GetParam(), "f32"), "constant fpowi");
}

INSTANTIATE_TEST_SUITE_P(Math, Powers, testing::ValuesIn(getTargets()),
                         testing::PrintToStringParamName());

TEST(Approximations, StayWithinTheirBounds) {
  Target gpu = getTargets().back();
  if (!gpu.runsHere())
    GTEST_SKIP() << "this CPU lacks " << gpu.features;
  struct Case {
    StringRef name;
    double low, high;
    /// The error allowed at `x`, where the exact result is `y`.
    double (*bound)(double x, double y);
  };
  auto logarithm = [](double, double y) { return 0x1p-21 * (1 + std::abs(y)); };
  auto circular = [](double, double) { return 0x1p-20; };
  const Case cases[] = {
      {"exp", -87, 88,
       [](double x, double y) { return (3 + std::abs(x)) * 0x1p-23 * y; }},
      {"exp2", -125, 127, [](double, double y) { return 3 * 0x1p-23 * y; }},
      {"log", 0.001, 9, logarithm},
      {"log2", 0.001, 9, logarithm},
      {"log10", 0.001, 9, logarithm},
      {"sin", -M_PI, M_PI, circular},
      {"cos", -M_PI, M_PI, circular},
      {"erf", -40, 40, circular},
      {"tanh", -9, 9, [](double, double y) { return 0x1p-11 * std::abs(y); }},
      {"rsqrt", 0.001, 9, [](double, double y) { return 0x1p-22 * y; }},
  };
  Scale scale("f32");
  for (const Case &tried : cases) {
    Column xs;
    for (int i = 0, count = 20000; i <= count; ++i)
      xs.push_back(
          toBits(std::lerp(tried.low, tried.high, 1.0 * i / count), "f32"));
    Column ys = Compiled(
        gpu, ("%r = math." + tried.name + " %x0 fastmath<afn> : $0").str(),
        {"f32", "f32"})({xs});
    const Function *function = llvm::find_if(
        kFunctions, [&](const Function &f) { return f.name == tried.name; });
    for (auto [bits, y] : llvm::zip(xs, ys)) {
      double x = scale.decode(bits), exact = function->forF32(x, 0);
      ASSERT_NEAR(scale.decode(y), exact, tried.bound(x, exact))
          << tried.name.str() << " of " << x;
    }
  }
}
