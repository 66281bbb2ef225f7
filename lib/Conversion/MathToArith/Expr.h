//===- Expr.h - Formulas that emit arithmetic -------------------*- C++ -*-===//
//
// An `Expr` is a scalar or vector value whose C++ operators create `arith`
// operations, so that `select(x < 0, -x, 2 * x + 1)` emits what it says. A C++
// number takes the type of the value that it meets.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_CONVERSION_MATHTOARITH_EXPR_H
#define TILE_CONVERSION_MATHTOARITH_EXPR_H

#include "mlir/IR/Builders.h"
#include "mlir/IR/TypeUtilities.h"

#include <concepts>
#include <limits>

namespace mlir::tile::formula {

/// The instructions that formulas may count on.
struct Machine {
  /// 90 for sm_90a; 0 for a CPU.
  int computeCapability = 0;
  bool hasFma = false;
  /// Whether it rounds floats to whole numbers.
  bool hasRounding = false;
  /// Whether it converts between f16 and f32.
  bool hasF16Conversion = false;
  /// Whether it has a maximum and a minimum that skip NaN.
  bool hasMaxNumber = false;
  bool hasAvx512 = false;

  bool isGpu() const { return computeCapability != 0; }
};

/// Where the expansion of one operation goes.
struct Emitter {
  OpBuilder &builder;
  Location loc;
  const Machine &machine;
  /// Whether the operation has the `afn` flag.
  bool approximate;
};

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();
inline constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();

class Expr {
public:
  Expr(Emitter &emitter, Value value) : emitter(&emitter), value(value) {}
  template <std::integral T>
  Expr(T literal) : real(double(literal)), integer(literal) {}
  Expr(double literal) : real(literal) {}

  bool isLiteral() const { return !value; }
  Value getValue() const { return value; }
  Type getType() const { return value.getType(); }
  Type getElementType() const { return getElementTypeOrSelf(value); }
  Emitter &getEmitter() const { return *emitter; }
  const Machine &getMachine() const { return emitter->machine; }

  /// Of one element. An `index` has 64 bits.
  int getWidth() const;
  /// The bits of a float's significand, the implicit one included.
  int getPrecision() const;
  /// A float's exponent bias, which is also its greatest exponent.
  int getBias() const;
  bool isF32() const { return getElementType().isF32(); }
  bool isGpuF32() const { return isF32() && getMachine().isGpu(); }
  /// Whether the GPU's rough single instructions will do.
  bool mayApproximate() const { return isGpuF32() && emitter->approximate; }
  /// Whether this fills a whole number of AVX-512 registers.
  bool fillsAvx512() const;

  /// `element` in this value's shape.
  Type shaped(Type element) const;
  /// `other`, as a constant of this value's type if it is a literal.
  Expr like(Expr other) const;
  Expr wrap(Value other) const { return {*emitter, other}; }

  template <typename OpT, typename... Args>
  Expr create(Args... arguments) const {
    return wrap(emitter->builder.createOrFold<OpT>(emitter->loc, arguments...));
  }

private:
  Emitter *emitter = nullptr;
  Value value;
  double real = 0;
  int64_t integer = 0;
};

/// Numbers that differ between f32 and f64.
struct Table {
  std::initializer_list<double> f32, f64;

  ArrayRef<double> of(Expr x) const { return x.isF32() ? f32 : f64; }
};

// Integers wrap, and count as signed. Of float comparisons, only `!=` holds for
// a NaN.
Expr operator+(Expr a, Expr b);
Expr operator-(Expr a, Expr b);
Expr operator*(Expr a, Expr b);
Expr operator/(Expr a, Expr b);
Expr operator-(Expr a);
Expr operator&(Expr a, Expr b);
Expr operator|(Expr a, Expr b);
Expr operator^(Expr a, Expr b);
Expr operator~(Expr a);
Expr operator<<(Expr a, Expr b);
Expr operator>>(Expr a, Expr b);
Expr operator==(Expr a, Expr b);
Expr operator!=(Expr a, Expr b);
Expr operator<(Expr a, Expr b);
Expr operator<=(Expr a, Expr b);
Expr operator>(Expr a, Expr b);
Expr operator>=(Expr a, Expr b);

Expr unsignedLess(Expr a, Expr b);
Expr unsignedShiftRight(Expr a, Expr b);
/// At least one of `a` and `b` must have a type.
Expr select(Expr condition, Expr a, Expr b);

// These keep a NaN in `x`.
Expr atMost(Expr x, Expr limit);
Expr atLeast(Expr x, Expr limit);
Expr clamp(Expr x, Expr low, Expr high);

Expr abs(Expr x);
Expr copySign(Expr magnitude, Expr sign);
Expr sqrt(Expr x);
/// `a * b + c`, fused if the machine can.
Expr mad(Expr a, Expr b, Expr c);
/// The polynomial with these coefficients, lowest first, at `x`.
Expr polynomial(Expr x, const Table &coefficients);
/// `x + x^3 P(x^2)`.
Expr oddPolynomial(Expr x, const Table &coefficients);

/// A float's bits, as an integer.
Expr bitsOf(Expr x);
Expr fromBits(Expr bits, Type element);
/// Converts to `element` with the one `arith` cast that does so. A float must
/// fit the integer type; otherwise the result is unspecified, but not poison.
Expr convert(Expr x, Type element, bool isSigned = true);
/// Converts to the integer type of `width` bits.
Expr toInteger(Expr x, int width, bool isSigned = true);
Expr toF32(Expr x);
Expr toF64(Expr x);

/// Calls a scalar LLVM intrinsic on each element.
Expr callIntrinsic(StringRef name, Expr x);
/// Calls `llvm.x86.avx512.<name>.{ps,pd}.512`, unmasked, on each register of
/// the operands. `immediate` follows them if the instruction has one.
Expr callAvx512(StringRef name, ArrayRef<Expr> operands,
                std::optional<int> immediate = std::nullopt);

using Exprs = SmallVector<Expr, 3>;

/// `rare()` in the elements where `condition` holds and `usual` in the others.
/// Branches around `rare` when no element needs it.
Exprs rarely(Expr condition, function_ref<Exprs()> rare, const Exprs &usual);
/// Applies `step` to `state` for as long as any element of its first entry is
/// not zero.
Exprs repeatUntilZero(const Exprs &state,
                      function_ref<Exprs(const Exprs &)> step);

} // namespace mlir::tile::formula

#endif // TILE_CONVERSION_MATHTOARITH_EXPR_H
