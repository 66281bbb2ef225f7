//===- Expr.cpp - Formulas that emit arithmetic ---------------------------===//

#include "Expr.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

namespace mlir::tile::formula {

using arith::CmpFPredicate;
using arith::CmpIPredicate;

static constexpr int kAvx512Bits = 512;

static bool isFloat(Expr x) { return isa<FloatType>(x.getElementType()); }

static int64_t getLanes(Expr x) {
  auto vector = dyn_cast<VectorType>(x.getType());
  return vector ? vector.getNumElements() : 1;
}

static int getElementWidth(Type element) {
  return element.isIndex() ? 64 : element.getIntOrFloatBitWidth();
}

int Expr::getWidth() const { return getElementWidth(getElementType()); }

int Expr::getPrecision() const {
  return cast<FloatType>(getElementType()).getFPMantissaWidth();
}

int Expr::getBias() const {
  return (1 << (getWidth() - getPrecision() - 1)) - 1;
}

bool Expr::fillsAvx512() const {
  int64_t bits = getLanes(*this) * getWidth();
  return getMachine().hasAvx512 && bits >= kAvx512Bits &&
         llvm::isPowerOf2_64(bits);
}

Type Expr::shaped(Type element) const {
  auto vector = dyn_cast<VectorType>(getType());
  return vector ? vector.clone(element) : element;
}

Expr Expr::like(Expr other) const {
  if (!other.isLiteral())
    return other;
  TypedAttr constant;
  if (isFloat(*this))
    constant = FloatAttr::get(getElementType(), other.real);
  else
    constant = IntegerAttr::get(
        getElementType(), APInt(64, other.integer).sextOrTrunc(getWidth()));
  if (auto vector = dyn_cast<VectorType>(getType()))
    constant = DenseElementsAttr::get(vector, Attribute(constant));
  return wrap(
      arith::ConstantOp::create(emitter->builder, emitter->loc, constant));
}

//===----------------------------------------------------------------------===//
// Operators
//===----------------------------------------------------------------------===//

static Expr typedOf(Expr a, Expr b) { return a.isLiteral() ? b : a; }

template <typename OpT, typename... Leading>
static Expr binary(Expr a, Expr b, Leading... leading) {
  Expr typed = typedOf(a, b);
  return typed.create<OpT>(leading..., typed.like(a).getValue(),
                           typed.like(b).getValue());
}

template <typename FloatOpT, typename IntegerOpT>
static Expr arithmetic(Expr a, Expr b) {
  return isFloat(typedOf(a, b)) ? binary<FloatOpT>(a, b)
                                : binary<IntegerOpT>(a, b);
}

static Expr compare(Expr a, Expr b, CmpFPredicate real, CmpIPredicate integer) {
  return isFloat(typedOf(a, b)) ? binary<arith::CmpFOp>(a, b, real)
                                : binary<arith::CmpIOp>(a, b, integer);
}

Expr operator+(Expr a, Expr b) {
  return arithmetic<arith::AddFOp, arith::AddIOp>(a, b);
}
Expr operator-(Expr a, Expr b) {
  return arithmetic<arith::SubFOp, arith::SubIOp>(a, b);
}
Expr operator*(Expr a, Expr b) {
  return arithmetic<arith::MulFOp, arith::MulIOp>(a, b);
}
Expr operator/(Expr a, Expr b) {
  return arithmetic<arith::DivFOp, arith::DivSIOp>(a, b);
}
Expr operator-(Expr a) {
  return isFloat(a) ? a.create<arith::NegFOp>(a.getValue()) : 0 - a;
}
Expr operator&(Expr a, Expr b) { return binary<arith::AndIOp>(a, b); }
Expr operator|(Expr a, Expr b) { return binary<arith::OrIOp>(a, b); }
Expr operator^(Expr a, Expr b) { return binary<arith::XOrIOp>(a, b); }
Expr operator~(Expr a) { return a ^ -1; }
Expr operator<<(Expr a, Expr b) { return binary<arith::ShLIOp>(a, b); }
Expr operator>>(Expr a, Expr b) { return binary<arith::ShRSIOp>(a, b); }
Expr operator==(Expr a, Expr b) {
  return compare(a, b, CmpFPredicate::OEQ, CmpIPredicate::eq);
}
Expr operator!=(Expr a, Expr b) {
  return compare(a, b, CmpFPredicate::UNE, CmpIPredicate::ne);
}
Expr operator<(Expr a, Expr b) {
  return compare(a, b, CmpFPredicate::OLT, CmpIPredicate::slt);
}
Expr operator<=(Expr a, Expr b) {
  return compare(a, b, CmpFPredicate::OLE, CmpIPredicate::sle);
}
Expr operator>(Expr a, Expr b) {
  return compare(a, b, CmpFPredicate::OGT, CmpIPredicate::sgt);
}
Expr operator>=(Expr a, Expr b) {
  return compare(a, b, CmpFPredicate::OGE, CmpIPredicate::sge);
}

Expr unsignedLess(Expr a, Expr b) {
  return binary<arith::CmpIOp>(a, b, CmpIPredicate::ult);
}

Expr unsignedShiftRight(Expr a, Expr b) { return binary<arith::ShRUIOp>(a, b); }

Expr select(Expr condition, Expr a, Expr b) {
  return binary<arith::SelectOp>(a, b, condition.getValue());
}

// In this order, each is one instruction on x86.
Expr atMost(Expr x, Expr limit) { return select(limit < x, limit, x); }
Expr atLeast(Expr x, Expr limit) { return select(limit > x, limit, x); }

Expr clamp(Expr x, Expr low, Expr high) {
  return atMost(atLeast(x, low), high);
}

Expr abs(Expr x) { return x.create<math::AbsFOp>(x.getValue()); }

Expr copySign(Expr magnitude, Expr sign) {
  return binary<math::CopySignOp>(magnitude, sign);
}

Expr sqrt(Expr x) { return x.create<math::SqrtOp>(x.getValue()); }

Expr mad(Expr a, Expr b, Expr c) {
  Expr typed = typedOf(a, b);
  if (!typed.getMachine().hasFma)
    return a * b + c;
  return typed.create<math::FmaOp>(typed.like(a).getValue(),
                                   typed.like(b).getValue(),
                                   typed.like(c).getValue());
}

Expr polynomial(Expr x, const Table &coefficients) {
  Expr sum = coefficients.of(x).back();
  for (double coefficient : llvm::reverse(coefficients.of(x).drop_back()))
    sum = mad(sum, x, coefficient);
  return sum;
}

Expr oddPolynomial(Expr x, const Table &coefficients) {
  Expr square = x * x;
  return mad(polynomial(square, coefficients) * square, x, x);
}

//===----------------------------------------------------------------------===//
// Casts
//===----------------------------------------------------------------------===//

template <typename OpT>
static Expr castTo(Expr x, Type element) {
  return x.create<OpT>(x.shaped(element), x.getValue());
}

Expr bitsOf(Expr x) {
  return fromBits(x, x.getEmitter().builder.getIntegerType(x.getWidth()));
}

Expr fromBits(Expr bits, Type element) {
  return castTo<arith::BitcastOp>(bits, element);
}

Expr convert(Expr x, Type element, bool isSigned) {
  if (x.getElementType() == element)
    return x;
  bool widens = getElementWidth(element) > x.getWidth();
  if (x.getElementType().isIndex() || element.isIndex())
    return castTo<arith::IndexCastOp>(x, element);
  if (isFloat(x) && isa<FloatType>(element))
    return widens ? castTo<arith::ExtFOp>(x, element)
                  : castTo<arith::TruncFOp>(x, element);
  // LLVM's NVPTX back end converts a float to i1 by testing it for zero.
  if (isFloat(x) && element.isInteger(1))
    return convert(toInteger(x, 32, isSigned), element);
  if (isFloat(x)) {
    Expr whole = isSigned ? castTo<arith::FPToSIOp>(x, element)
                          : castTo<arith::FPToUIOp>(x, element);
    return x.create<LLVM::FreezeOp>(whole.getValue());
  }
  if (isa<FloatType>(element))
    return isSigned ? castTo<arith::SIToFPOp>(x, element)
                    : castTo<arith::UIToFPOp>(x, element);
  if (!widens)
    return castTo<arith::TruncIOp>(x, element);
  return isSigned ? castTo<arith::ExtSIOp>(x, element)
                  : castTo<arith::ExtUIOp>(x, element);
}

Expr toInteger(Expr x, int width, bool isSigned) {
  return convert(x, x.getEmitter().builder.getIntegerType(width), isSigned);
}

Expr toF32(Expr x) { return convert(x, x.getEmitter().builder.getF32Type()); }
Expr toF64(Expr x) { return convert(x, x.getEmitter().builder.getF64Type()); }

//===----------------------------------------------------------------------===//
// Intrinsics
//===----------------------------------------------------------------------===//

static SmallVector<Value> getValues(ArrayRef<Expr> exprs) {
  return llvm::map_to_vector(exprs, [](Expr x) { return x.getValue(); });
}

/// The result has the type of the first operand.
static Expr call(const Twine &name, ArrayRef<Expr> operands) {
  Emitter &emitter = operands.front().getEmitter();
  auto op = LLVM::CallIntrinsicOp::create(
      emitter.builder, emitter.loc, operands.front().getType(),
      emitter.builder.getStringAttr(name), getValues(operands));
  if (emitter.approximate)
    op.setFastmathFlags(LLVM::FastmathFlags::afn);
  return {emitter, op.getResult(0)};
}

Expr callIntrinsic(StringRef name, Expr x) {
  if (!isa<VectorType>(x.getType()))
    return call(name, x);
  Expr result = x;
  for (int64_t lane = 0; lane < getLanes(x); ++lane) {
    Expr element = call(name, x.create<vector::ExtractOp>(x.getValue(), lane));
    result =
        x.create<vector::InsertOp>(element.getValue(), result.getValue(), lane);
  }
  return result;
}

/// Lanes `[begin, end)` of `a` followed by `b`.
static Expr shuffle(Expr a, Expr b, int64_t begin, int64_t end) {
  return a.create<vector::ShuffleOp>(a.getValue(), b.getValue(),
                                     llvm::to_vector(llvm::seq(begin, end)));
}

Expr callAvx512(StringRef name, ArrayRef<Expr> operands,
                std::optional<int> immediate) {
  Expr x = operands.front();
  int64_t lanes = getLanes(x);
  if (lanes * x.getWidth() > kAvx512Bits) {
    Exprs low, high;
    for (Expr operand : operands) {
      low.push_back(shuffle(operand, operand, 0, lanes / 2));
      high.push_back(shuffle(operand, operand, lanes / 2, lanes));
    }
    Expr first = callAvx512(name, low, immediate);
    return shuffle(first, callAvx512(name, high, immediate), 0, lanes);
  }

  auto integer = [&](int64_t value, int64_t width) {
    return x.create<arith::ConstantIntOp>(value, unsigned(width));
  };
  Exprs arguments(operands);
  if (immediate)
    arguments.push_back(integer(*immediate, 32));
  arguments.append({x, integer(-1, lanes)});
  constexpr int kCurrentRounding = 4;
  if (name.starts_with("mask."))
    arguments.push_back(integer(kCurrentRounding, 32));
  return call("llvm.x86.avx512." + name + (x.isF32() ? ".ps.512" : ".pd.512"),
              arguments);
}

//===----------------------------------------------------------------------===//
// Control flow
//===----------------------------------------------------------------------===//

static Value anyOf(Expr mask) {
  if (!isa<VectorType>(mask.getType()))
    return mask.getValue();
  return mask
      .create<vector::ReductionOp>(vector::CombiningKind::OR, mask.getValue())
      .getValue();
}

static Exprs wrapAll(Expr origin, ValueRange values) {
  Exprs exprs;
  for (Value value : values)
    exprs.push_back(origin.wrap(value));
  return exprs;
}

Exprs rarely(Expr condition, function_ref<Exprs()> rare, const Exprs &usual) {
  Emitter &emitter = condition.getEmitter();
  auto branch = scf::IfOp::create(
      emitter.builder, emitter.loc, anyOf(condition),
      [&](OpBuilder &builder, Location loc) {
        Exprs results = rare();
        for (auto [result, other] : llvm::zip_equal(results, usual))
          result = select(condition, result, other);
        scf::YieldOp::create(builder, loc, getValues(results));
      },
      [&](OpBuilder &builder, Location loc) {
        scf::YieldOp::create(builder, loc, getValues(usual));
      });
  return wrapAll(condition, branch.getResults());
}

Exprs repeatUntilZero(const Exprs &state,
                      function_ref<Exprs(const Exprs &)> step) {
  Expr origin = state.front();
  SmallVector<Value> initial = getValues(state);
  auto loop = scf::WhileOp::create(
      origin.getEmitter().builder, origin.getEmitter().loc,
      ValueRange(initial).getTypes(), initial,
      [&](OpBuilder &builder, Location loc, ValueRange current) {
        Value more = anyOf(origin.wrap(current.front()) != 0);
        scf::ConditionOp::create(builder, loc, more, current);
      },
      [&](OpBuilder &builder, Location loc, ValueRange current) {
        scf::YieldOp::create(builder, loc,
                             getValues(step(wrapAll(origin, current))));
      });
  return wrapAll(origin, loop.getResults());
}

} // namespace mlir::tile::formula
