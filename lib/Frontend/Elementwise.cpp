//===- Elementwise.cpp - Arithmetic, math and comparisons -----------------===//

#include "State.h"

#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::frontend;
using arith::FastMathFlags;

static constexpr int64_t kZero = 0, kOne = 1;

static void checkArithmetic(DType dtype) {
  if (isRestricted(dtype))
    typeError("{0} has no arithmetic; convert it with astype", dtype);
}

static bool isDirected(Rounding rounding) {
  return rounding != Rounding::Nearest && rounding != Rounding::Approximate;
}

static void checkNumerics(DType dtype, const Numerics &numerics, bool mayDirect,
                          bool mayApproximate) {
  if (numerics.mayFlush && dtype != DType::Float32)
    typeError("flush_to_zero applies only to float32, got {0}", dtype);
  if (numerics.rounding == Rounding::Nearest)
    return;
  bool applies =
      numerics.rounding == Rounding::Approximate
          ? mayApproximate && dtype == DType::Float32
          : mayDirect && isFloat(dtype) && numerics.rounding != Rounding::Away;
  if (!applies)
    typeError("this rounding mode does not apply to this operation on {0}",
              dtype);
  if (dtype == DType::Float64)
    fail(Error::Kind::Unsupported,
         "float64 arithmetic rounds only to nearest even");
}

template <typename Op, typename... Extra>
static Tile apply(KernelBuilder &b, const Tile &x, Extra... extra) {
  return b.getState().make<Op>(x.dtype, b.getState().get(x), extra...);
}

template <typename Op, typename... Extra>
static Tile combine(KernelBuilder &b, const Tile &x, const Tile &y,
                    Extra... extra) {
  return apply<Op>(b, x, b.getState().get(y), extra...);
}

template <typename FloatOp, typename SignedOp, typename UnsignedOp = SignedOp>
static Tile combineByKind(KernelBuilder &b, const Tile &x, const Tile &y) {
  return isFloat(x.dtype)    ? combine<FloatOp>(b, x, y)
         : isSigned(x.dtype) ? combine<SignedOp>(b, x, y)
                             : combine<UnsignedOp>(b, x, y);
}

//===----------------------------------------------------------------------===//
// One operand
//===----------------------------------------------------------------------===//

static Tile applyFunction(KernelBuilder &b, Unary kind, const Tile &x,
                          FastMathFlags flags) {
  switch (kind) {
  case Unary::Exp:
    return apply<math::ExpOp>(b, x, flags);
  case Unary::Exp2:
    return apply<math::Exp2Op>(b, x, flags);
  case Unary::Expm1:
    return apply<math::ExpM1Op>(b, x, flags);
  case Unary::Log:
    return apply<math::LogOp>(b, x, flags);
  case Unary::Log2:
    return apply<math::Log2Op>(b, x, flags);
  case Unary::Log1p:
    return apply<math::Log1pOp>(b, x, flags);
  case Unary::Sqrt:
    return apply<math::SqrtOp>(b, x, flags);
  case Unary::Rsqrt:
    return apply<math::RsqrtOp>(b, x, flags);
  case Unary::Sin:
    return apply<math::SinOp>(b, x, flags);
  case Unary::Cos:
    return apply<math::CosOp>(b, x, flags);
  case Unary::Tan:
    return apply<math::TanOp>(b, x, flags);
  case Unary::Sinh:
    return apply<math::SinhOp>(b, x, flags);
  case Unary::Cosh:
    return apply<math::CoshOp>(b, x, flags);
  case Unary::Tanh:
    return apply<math::TanhOp>(b, x, flags);
  case Unary::Erf:
    return apply<math::ErfOp>(b, x, flags);
  default:
    llvm_unreachable("not a function of real numbers");
  }
}

Tile frontend::unary(KernelBuilder &b, Unary kind, const Operand &operand,
                     const Numerics &numerics) {
  Tile x = toTile(b, operand);
  checkArithmetic(x.dtype);
  bool real = isFloat(x.dtype);
  switch (kind) {
  case Unary::Negative:
    return real ? apply<arith::NegFOp>(b, x) : binary(b, Binary::Sub, kZero, x);
  case Unary::Abs:
    return real                ? apply<math::AbsFOp>(b, x)
           : isSigned(x.dtype) ? apply<math::AbsIOp>(b, x)
                               : x;
  case Unary::Invert:
    return binary(b, Binary::Xor, x, astype(b, int64_t(-1), x.dtype));
  case Unary::Floor:
    return real ? apply<math::FloorOp>(b, x) : x;
  case Unary::Ceil:
    return real ? apply<math::CeilOp>(b, x) : x;
  case Unary::Round:
    return real ? apply<math::RoundEvenOp>(b, x) : x;
  case Unary::IsNaN:
    return compare(b, Comparison::NotEqual, x, x);
  case Unary::IsInf:
    return compare(b, Comparison::Equal, unary(b, Unary::Abs, x), HUGE_VAL);
  default:
    break;
  }

  if (!real)
    x = astype(b, x, DType::Float32);
  checkNumerics(x.dtype, numerics, /*mayDirect=*/kind == Unary::Sqrt,
                /*mayApproximate=*/true);
  if (isDirected(numerics.rounding))
    return astype(b, unary(b, kind, astype(b, x, DType::Float64)), x.dtype,
                  numerics.rounding);
  // For these two, handling subnormal numbers is all that the usual form adds.
  bool approximates =
      numerics.rounding == Rounding::Approximate ||
      (numerics.mayFlush && (kind == Unary::Exp2 || kind == Unary::Rsqrt));
  return applyFunction(b, kind, x,
                       approximates ? FastMathFlags::afn : FastMathFlags::none);
}

//===----------------------------------------------------------------------===//
// Two operands
//===----------------------------------------------------------------------===//

/// Whether `remainder`, from a division towards zero, needs the divisor added.
static Tile hasWrongSign(KernelBuilder &b, const Tile &remainder,
                         const Tile &divisor) {
  return where(b, compare(b, Comparison::Less, divisor, kZero),
               compare(b, Comparison::Greater, remainder, kZero),
               compare(b, Comparison::Less, remainder, kZero));
}

static Tile modulo(KernelBuilder &b, const Tile &x, const Tile &y) {
  Tile remainder =
      combineByKind<arith::RemFOp, arith::RemSIOp, arith::RemUIOp>(b, x, y);
  if (isUnsigned(x.dtype))
    return remainder;
  remainder = where(b, hasWrongSign(b, remainder, y),
                    binary(b, Binary::Add, remainder, y), remainder);
  return isFloat(x.dtype) ? combine<math::CopySignOp>(b, remainder, y)
                          : remainder;
}

/// Flooring the rounded quotient would make `1 // 0.1` ten.
static Tile floorDivideFloats(KernelBuilder &b, const Tile &x, const Tile &y) {
  if (getBitWidth(x.dtype) < 32)
    return astype(b,
                  floorDivideFloats(b, astype(b, x, DType::Float32),
                                    astype(b, y, DType::Float32)),
                  x.dtype);
  Tile remainder = combine<arith::RemFOp>(b, x, y);
  Tile whole = unary(
      b, Unary::Round,
      binary(b, Binary::TrueDiv, binary(b, Binary::Sub, x, remainder), y));
  whole = where(b, hasWrongSign(b, remainder, y),
                binary(b, Binary::Sub, whole, kOne), whole);
  Tile quotient = binary(b, Binary::TrueDiv, x, y);
  return where(b, compare(b, Comparison::Equal, y, kZero), quotient,
               combine<math::CopySignOp>(b, whole, quotient));
}

static Tile power(KernelBuilder &b, const Tile &x, Tile exponent) {
  if (isUnsigned(x.dtype)) {
    // The IR takes the top bit for a sign. Powers repeat with this period.
    uint64_t period = uint64_t(1) << (getBitWidth(x.dtype) - 2);
    exponent =
        where(b, compare(b, Comparison::Less, exponent, period), exponent,
              binary(b, Binary::Or,
                     binary(b, Binary::And, exponent, period - 1), period));
  }
  return combineByKind<math::PowFOp, math::IPowIOp>(b, x, exponent);
}

/// An f64 is close enough to tell on which side of an f32 the exact result
/// lies, except for a sum, whose error has to be computed.
static Tile combineDirected(KernelBuilder &b, Binary kind, const Tile &x,
                            const Tile &y, Rounding rounding) {
  if (kind == Binary::Sub)
    return combineDirected(b, Binary::Add, x, unary(b, Unary::Negative, y),
                           rounding);
  auto negate = [&](const Tile &value) {
    return unary(b, Unary::Negative, value);
  };
  // This way round, an exact zero gets the sign that IEEE 754 asks for.
  if (kind == Binary::Add && rounding == Rounding::Down)
    return negate(combineDirected(b, kind, negate(x), negate(y), Rounding::Up));

  Tile first = astype(b, x, DType::Float64),
       second = astype(b, y, DType::Float64);
  Tile wide = binary(b, kind, first, second);
  if (kind != Binary::Add)
    return astype(b, wide, x.dtype, rounding);
  auto subtract = [&](const Tile &from, const Tile &part) {
    return binary(b, Binary::Sub, from, part);
  };
  Tile added = subtract(wide, first);
  Tile lost = binary(b, Binary::Add, subtract(first, subtract(wide, added)),
                     subtract(second, added));
  Tile nearest = astype(b, wide, x.dtype);
  return redirect(b, nearest,
                  binary(b, Binary::Add, subtract(wide, nearest), lost),
                  rounding);
}

static DType getResultType(Binary kind, const Operand &x, const Operand &y) {
  DType dtype = getCommonType(x, y);
  checkArithmetic(dtype);
  if (kind == Binary::TrueDiv || kind == Binary::Atan2)
    return isFloat(dtype) ? dtype : DType::Float32;
  if (isFloat(dtype) && (kind >= Binary::And || kind == Binary::CeilDiv))
    typeError("expected integers for this operation, got {0}", dtype);
  if (dtype == DType::Bool && (kind < Binary::Minimum || kind > Binary::Xor))
    typeError("bool has no arithmetic; convert it with astype");
  return dtype;
}

/// Where the result wraps anyway, a loose integer may have either signedness,
/// as masks and hash constants do.
static Operand allowWrapping(KernelBuilder &b, Binary kind, const Operand &x,
                             DType dtype) {
  bool wraps =
      kind <= Binary::Mul || (kind >= Binary::And && kind <= Binary::Xor);
  if (!wraps || !isInteger(dtype) || asTile(x))
    return x;
  const auto *number = std::get_if<int64_t>(&x);
  unsigned width = getBitWidth(dtype);
  bool fits =
      number ? llvm::isIntN(width, *number) || llvm::isUIntN(width, *number)
             : width == 64;
  return fits ? astype(b, x, dtype) : x;
}

Tile frontend::binary(KernelBuilder &b, Binary kind, const Operand &first,
                      const Operand &second, const Numerics &numerics) {
  DType dtype = getResultType(kind, first, second);
  Shape shape = getCommonShape(getShape(first), getShape(second));
  Tile x = conform(b, allowWrapping(b, kind, first, dtype), dtype, shape);
  Tile y = conform(b, allowWrapping(b, kind, second, dtype), dtype, shape);
  checkNumerics(dtype, numerics, /*mayDirect=*/kind <= Binary::TrueDiv,
                /*mayApproximate=*/kind == Binary::TrueDiv);
  if (isDirected(numerics.rounding))
    return combineDirected(b, kind, x, y, numerics.rounding);

  using namespace arith;
  switch (kind) {
  case Binary::Add:
    return combineByKind<AddFOp, AddIOp>(b, x, y);
  case Binary::Sub:
    return combineByKind<SubFOp, SubIOp>(b, x, y);
  case Binary::Mul:
    return combineByKind<MulFOp, MulIOp>(b, x, y);
  case Binary::TrueDiv:
    return combine<DivFOp>(b, x, y,
                           numerics.rounding == Rounding::Approximate
                               ? FastMathFlags::afn
                               : FastMathFlags::none);
  case Binary::FloorDiv:
    return isFloat(dtype)
               ? floorDivideFloats(b, x, y)
               : combineByKind<DivFOp, FloorDivSIOp, DivUIOp>(b, x, y);
  case Binary::CeilDiv:
    return combineByKind<DivFOp, CeilDivSIOp, CeilDivUIOp>(b, x, y);
  case Binary::Mod:
    return modulo(b, x, y);
  case Binary::Pow:
    return getKnownInteger(b, second) == 2 ? binary(b, Binary::Mul, x, x)
                                           : power(b, x, y);
  case Binary::Atan2:
    return combine<math::Atan2Op>(b, x, y);
  case Binary::Minimum:
    return numerics.propagateNaN
               ? combineByKind<MinimumFOp, MinSIOp, MinUIOp>(b, x, y)
               : combineByKind<MinNumFOp, MinSIOp, MinUIOp>(b, x, y);
  case Binary::Maximum:
    return numerics.propagateNaN
               ? combineByKind<MaximumFOp, MaxSIOp, MaxUIOp>(b, x, y)
               : combineByKind<MaxNumFOp, MaxSIOp, MaxUIOp>(b, x, y);
  case Binary::And:
    return combine<AndIOp>(b, x, y);
  case Binary::Or:
    return combine<OrIOp>(b, x, y);
  case Binary::Xor:
    return combine<XOrIOp>(b, x, y);
  case Binary::ShiftLeft:
    return combine<ShLIOp>(b, x, y);
  case Binary::ShiftRight:
    return isSigned(dtype) ? combine<ShRSIOp>(b, x, y)
                           : combine<ShRUIOp>(b, x, y);
  }
  llvm_unreachable("unknown operation");
}

Tile frontend::compare(KernelBuilder &b, Comparison kind, const Operand &first,
                       const Operand &second) {
  using I = arith::CmpIPredicate;
  using F = arith::CmpFPredicate;
  static constexpr std::tuple<F, I, I> kPredicates[] = {
      {F::OEQ, I::eq, I::eq},   {F::UNE, I::ne, I::ne},
      {F::OLT, I::slt, I::ult}, {F::OLE, I::sle, I::ule},
      {F::OGT, I::sgt, I::ugt}, {F::OGE, I::sge, I::uge}};
  auto [ofFloats, ofSigned, ofUnsigned] =
      kPredicates[llvm::to_underlying(kind)];

  DType dtype = getCommonType(first, second);
  checkArithmetic(dtype);
  Shape shape = getCommonShape(getShape(first), getShape(second));
  State &state = b.getState();
  Value x = state.get(conform(b, first, dtype, shape));
  Value y = state.get(conform(b, second, dtype, shape));
  if (isFloat(dtype))
    return state.make<arith::CmpFOp>(DType::Bool, ofFloats, x, y);
  return state.make<arith::CmpIOp>(
      DType::Bool, isSigned(dtype) ? ofSigned : ofUnsigned, x, y);
}

Tile frontend::where(KernelBuilder &b, const Operand &condition,
                     const Operand &first, const Operand &second) {
  DType dtype = getCommonType(first, second);
  Shape shape = getCommonShape(
      getShape(condition), getCommonShape(getShape(first), getShape(second)));
  State &state = b.getState();
  Value chosen =
      state.get(broadcastTo(b, astype(b, condition, DType::Bool), shape));
  Value x = state.get(conform(b, first, dtype, shape));
  Value y = state.get(conform(b, second, dtype, shape));
  return state.make<arith::SelectOp>(dtype, chosen, x, y);
}
