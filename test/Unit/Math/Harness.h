//===- Harness.h - Runs the expansion of one operation ----------*- C++ -*-===//

#ifndef TILE_TEST_UNIT_MATH_HARNESS_H
#define TILE_TEST_UNIT_MATH_HARNESS_H

#include "mlir/Support/LLVM.h"
#include "llvm/ADT/APFloat.h"
#include "gtest/gtest.h"

#include <memory>
#include <vector>

namespace llvm::orc {
class LLJIT;
} // namespace llvm::orc

namespace mlir::tile::test {

/// Numbers of one type, each as its bits.
using Column = std::vector<uint64_t>;

struct Target {
  std::string name;
  /// The options of `tile-expand-math`.
  std::string architecture, features;
  /// The LLVM processor that runs the result; empty for the host.
  std::string processor;
  int lanes;

  bool isGpu() const { return architecture != "cpu"; }
  bool runsHere() const;
};

inline std::ostream &operator<<(std::ostream &stream, const Target &target) {
  return stream << target.name;
}

/// The CPUs of the host's kind, and a GPU whose formulas run on the host.
std::vector<Target> getTargets();

class TargetTest : public testing::TestWithParam<Target> {
  void SetUp() override {
    if (!GetParam().runsHere())
      GTEST_SKIP() << "this CPU lacks " << GetParam().features;
  }
};

/// Whether `--exhaustive` was given.
bool isExhaustive();

/// Machine code that applies an operation to each row of some columns. It is
/// linked against no library.
class Compiled {
public:
  /// `body` computes `%r` from `%x0`, `%x1`, .... `types` are their element
  /// types, the result's last, and `$0`, `$1`, ... stand for their whole types.
  Compiled(const Target &target, std::string body, ArrayRef<StringRef> types);
  ~Compiled();

  Column operator()(std::vector<Column> operands) const;

private:
  std::unique_ptr<llvm::orc::LLJIT> jit;
  void (*function)(uint64_t **operands, uint64_t *results, int64_t count);
  int lanes;
};

/// A stand-in for the NVIDIA instruction behind an intrinsic, or null.
float (*findGpuModel(StringRef intrinsic))(float);

const llvm::fltSemantics &getSemantics(StringRef type);
APFloat toFloat(uint64_t bits, StringRef type);
/// `value` rounded to `type`, as bits.
uint64_t toBits(APFloat value, StringRef type);
uint64_t toBits(double value, StringRef type);

/// Zeros, infinities, NaN, the ends of each range and other troublemakers.
Column getSpecialFloats(StringRef type);
/// Half any bits at all, half of modest size with few or many digits.
Column getRandomFloats(StringRef type, size_t count, uint64_t seed);
/// Adds a row to `columns` for every combination of `values`.
void addCombinations(std::vector<Column> &columns, const Column &values);

} // namespace mlir::tile::test

#endif // TILE_TEST_UNIT_MATH_HARNESS_H
