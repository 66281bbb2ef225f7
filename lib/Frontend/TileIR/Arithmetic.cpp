//===- Arithmetic.cpp - Elementwise operations and products ---------------===//

#include "Importer.h"

#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::frontend;
using namespace mlir::tile::tileir;

static bool takesFloats(Opcode opcode) {
  using enum Opcode;
  return !llvm::is_contained({AbsI, AddI, AndI, CmpI, DivI, MaxI, MinI, MulHiI,
                              MulI, NegI, OrI, RemI, ShLI, ShRI, SubI, XOrI},
                             opcode);
}

/// The operands of `op`, which must all be of `type`.
SmallVector<Value> Importer::getArithmeticOperands(const Instruction &op,
                                                   const TypeInfo &type) {
  const Element &element = getElement(type);
  if (element.isFloat != takesFloats(op.opcode) || element.isEmulated() ||
      isRestricted(element.dtype))
    typeError("this operation does not take {0}", element.name);
  SmallVector<Value> operands;
  for (unsigned field : llvm::seq(op.operands.size()))
    operands.push_back(
        state.get(getNumbers(conform(getOperand(op, field), type))));
  return operands;
}

/// Promises that nothing overflows are dropped.
template <typename Op>
Tile Importer::apply(const Instruction &op) {
  SmallVector<Value> operands = getArithmeticOperands(op, getResultType(op));
  return state.wrap(Op::create(state.ir, operands.front().getType(), operands),
                    getElement(getResultType(op)).dtype);
}

template <typename SignedOp, typename UnsignedOp>
Tile Importer::applyBySign(const Instruction &op) {
  return isSigned(op, 0) ? apply<SignedOp>(op) : apply<UnsignedOp>(op);
}

Rounding Importer::getRounding(const Instruction &op, unsigned field) {
  using enum Rounding;
  // The sixth asks for full precision, and the seventh is for integers.
  static constexpr Rounding kModes[] = {Nearest,     Zero,    Down, Up,
                                        Approximate, Nearest, Zero, Away};
  return kModes[getChoice(op, field, std::size(kModes))];
}

template <typename Op>
Tile Importer::applyRounded(const Instruction &op, Binary kind) {
  Rounding rounding = getRounding(op, 0);
  if (rounding == Rounding::Nearest)
    return apply<Op>(op);
  getArithmeticOperands(op, getResultType(op));
  return binary(b, kind, getNumbers(op, 0), getNumbers(op, 1),
                {.rounding = rounding});
}

Tile Importer::importFma(const Instruction &op) {
  Rounding rounding = getRounding(op, 0);
  if (rounding == Rounding::Nearest)
    return apply<math::FmaOp>(op);
  getArithmeticOperands(op, getResultType(op));
  DType dtype = getNumbers(op, 0).dtype;
  if (dtype == DType::Float64)
    fail(frontend::Error::Kind::Unsupported,
         "with f64, it rounds only to nearest even");
  // The product is exact, and two roundings in one direction make one.
  auto widen = [&](unsigned field) {
    return astype(b, getNumbers(op, field), DType::Float64);
  };
  Tile product = binary(b, Binary::Mul, widen(0), widen(1));
  return astype(
      b, binary(b, Binary::Add, product, widen(2), {.rounding = rounding}),
      dtype, rounding);
}

Tile Importer::importDivision(const Instruction &op) {
  switch (getRounding(op, 1)) {
  case Rounding::Up:
    return applyBySign<arith::CeilDivSIOp, arith::CeilDivUIOp>(op);
  case Rounding::Down:
    return applyBySign<arith::FloorDivSIOp, arith::DivUIOp>(op);
  case Rounding::Zero:
    return applyBySign<arith::DivSIOp, arith::DivUIOp>(op);
  default:
    valueError("expected a division that rounds up, down or towards zero");
  }
}

Tile Importer::importComparison(const Instruction &op) {
  using F = arith::CmpFPredicate;
  using I = arith::CmpIPredicate;
  static constexpr F kOfFloats[][6] = {
      {F::UEQ, F::UNE, F::ULT, F::ULE, F::UGT, F::UGE},
      {F::OEQ, F::ONE, F::OLT, F::OLE, F::OGT, F::OGE}};
  static constexpr I kOfIntegers[][6] = {
      {I::eq, I::ne, I::ult, I::ule, I::ugt, I::uge},
      {I::eq, I::ne, I::slt, I::sle, I::sgt, I::sge}};
  SmallVector<Value> x = getArithmeticOperands(op, *getOperand(op, 0).type);
  unsigned relation = getChoice(op, 0, 6), variety = getChoice(op, 1, 2);
  if (op.opcode == Opcode::CmpF)
    return state.wrap(arith::CmpFOp::create(
                          state.ir, kOfFloats[variety][relation], x[0], x[1]),
                      DType::Bool);
  return state.wrap(arith::CmpIOp::create(
                        state.ir, kOfIntegers[variety][relation], x[0], x[1]),
                    DType::Bool);
}

/// The first operand, in a dtype of at least 8 bits that has its values.
Tile Importer::getIntegers(const Instruction &op, bool isSigned) {
  const Element &from = getElement(*getOperand(op, 0).type);
  if (from.isFloat)
    typeError("expected integers, got {0}", from.name);
  Tile x = getNumbers(op, 0);
  if (from.bits >= 8)
    return withSign(b, x, isSigned);
  x = astype(b, x, DType::Int8);
  int64_t spare = 8 - from.bits;
  return isSigned ? binary(b, Binary::ShiftRight,
                           binary(b, Binary::ShiftLeft, x, spare), spare)
                  : x;
}

Tile Importer::importFloatToInteger(const Instruction &op) {
  const Element &from = getElement(*getOperand(op, 0).type),
                &to = getElement(getResultType(op));
  if (!from.isFloat || to.isFloat || to.bits == 4)
    typeError("cannot convert {0} to {1}", from.name, to.name);
  Tile x = decodeFloat(b, getNumbers(op, 0), from);
  // cuTile counts on any number but zero to be true.
  if (to.bits == 1)
    return astype(b, x, DType::Bool);
  bool hasSign = isSigned(op, 0);
  DType dtype = withSign(b, astype(b, false, to.dtype), hasSign).dtype;
  Tile whole = astype(b, x, dtype);
  if (!op.hasFlag(0))
    return whole;
  Tile wide = getBitWidth(x.dtype) < 32 ? astype(b, x, DType::Float32) : x;
  double limit = std::ldexp(1, to.bits - hasSign);
  Operand least = hasSign ? llvm::minIntN(to.bits) : 0;
  Operand greatest =
      hasSign ? uint64_t(llvm::maxIntN(to.bits)) : llvm::maxUIntN(to.bits);
  whole = where(b, compare(b, Comparison::GreaterEqual, wide, limit),
                astype(b, greatest, dtype), whole);
  whole =
      where(b, compare(b, Comparison::LessEqual, wide, hasSign ? -limit : 0.0),
            astype(b, least, dtype), whole);
  return where(b, unary(b, Unary::IsNaN, wide), int64_t(0), whole);
}

Tile Importer::importConversion(const Instruction &op) {
  const Element &from = getElement(*getOperand(op, 0).type),
                &to = getElement(getResultType(op));
  auto require = [&](bool fits) {
    if (!fits)
      typeError("cannot convert {0} to {1}", from.name, to.name);
  };
  switch (op.opcode) {
  case Opcode::Bitcast:
    require(from.bits == to.bits || getBitWidth(from.dtype) == 32);
    return bitcast(b, getNumbers(op, 0), to.dtype);
  case Opcode::FToF:
    require(from.isFloat && to.isFloat);
    return encodeFloat(b, decodeFloat(b, getNumbers(op, 0), from), to,
                       getRounding(op, 0));
  case Opcode::IToF: {
    require(to.isFloat);
    Tile x = getIntegers(op, isSigned(op, 0));
    Rounding rounding = getRounding(op, 1);
    if (rounding == Rounding::Nearest && to.bits > 8)
      return astype(b, x, to.dtype);
    if (rounding != Rounding::Nearest && from.bits == 64)
      fail(frontend::Error::Kind::Unsupported,
           "from i64, it rounds only to nearest even");
    return encodeFloat(b, astype(b, x, DType::Float64), to, rounding);
  }
  default: {
    require(!to.isFloat);
    Tile x = getIntegers(op, op.opcode == Opcode::TruncI || isSigned(op, 0));
    if (to.bits >= 8)
      return resize(x, to.dtype);
    return astype(b,
                  binary(b, Binary::And, x, int64_t(llvm::maxUIntN(to.bits))),
                  to.dtype);
  }
  }
}

std::optional<Tile> Importer::importElementwise(const Instruction &op) {
  // Where it only saves time, a request to flush subnormal numbers is followed.
  auto approximate = [&](Unary kind, Numerics numerics) {
    getArithmeticOperands(op, getResultType(op));
    Tile x = getNumbers(op, 0);
    numerics.mayFlush &= x.dtype == DType::Float32;
    return unary(b, kind, x, numerics);
  };
  using namespace arith;
  using enum Opcode;
  switch (op.opcode) {
  case AbsF:
    return apply<math::AbsFOp>(op);
  case AbsI:
    return apply<math::AbsIOp>(op);
  case AddI:
    return apply<AddIOp>(op);
  case AndI:
    return apply<AndIOp>(op);
  case Atan2:
    return apply<math::Atan2Op>(op);
  case Ceil:
    return apply<math::CeilOp>(op);
  case Cos:
    return apply<math::CosOp>(op);
  case CosH:
    return apply<math::CoshOp>(op);
  case Floor:
    return apply<math::FloorOp>(op);
  case Log:
    return apply<math::LogOp>(op);
  case Log2:
    return apply<math::Log2Op>(op);
  case MulI:
    return apply<MulIOp>(op);
  case NegF:
    return apply<NegFOp>(op);
  case OrI:
    return apply<OrIOp>(op);
  case PowF:
    return apply<math::PowFOp>(op);
  case RemF:
    return apply<RemFOp>(op);
  case ShLI:
    return apply<ShLIOp>(op);
  case Sin:
    return apply<math::SinOp>(op);
  case SinH:
    return apply<math::SinhOp>(op);
  case SubI:
    return apply<SubIOp>(op);
  case Tan:
    return apply<math::TanOp>(op);
  case XOrI:
    return apply<XOrIOp>(op);
  case AddF:
    return applyRounded<AddFOp>(op, Binary::Add);
  case SubF:
    return applyRounded<SubFOp>(op, Binary::Sub);
  case MulF:
    return applyRounded<MulFOp>(op, Binary::Mul);
  case DivF:
    return applyRounded<DivFOp>(op, Binary::TrueDiv);
  case MaxI:
    return applyBySign<MaxSIOp, MaxUIOp>(op);
  case MinI:
    return applyBySign<MinSIOp, MinUIOp>(op);
  case RemI:
    return applyBySign<RemSIOp, RemUIOp>(op);
  case ShRI:
    return applyBySign<ShRSIOp, ShRUIOp>(op);
  case MaxF:
    return op.hasFlag(0) ? apply<MaximumFOp>(op) : apply<MaxNumFOp>(op);
  case MinF:
    return op.hasFlag(0) ? apply<MinimumFOp>(op) : apply<MinNumFOp>(op);
  case Exp:
    return approximate(Unary::Exp, {.rounding = getRounding(op, 0)});
  case TanH:
    return approximate(Unary::Tanh, {.rounding = getRounding(op, 0)});
  case Sqrt:
    return approximate(Unary::Sqrt, {.rounding = getRounding(op, 0)});
  case Exp2:
    return approximate(Unary::Exp2, {.mayFlush = op.hasFlag(0)});
  case Rsqrt:
    return approximate(Unary::Rsqrt, {.mayFlush = op.hasFlag(0)});
  case Fma:
    return importFma(op);
  case DivI:
    return importDivision(op);
  case CmpF:
  case CmpI:
    return importComparison(op);
  case FToI:
    return importFloatToInteger(op);
  case Bitcast:
  case ExtI:
  case FToF:
  case IToF:
  case TruncI:
    return importConversion(op);
  case NegI: {
    Value x = getArithmeticOperands(op, getResultType(op)).front();
    Value zero =
        ConstantOp::create(state.ir, state.ir.getZeroAttr(x.getType()));
    return state.wrap(SubIOp::create(state.ir, zero, x),
                      getNumbers(op, 0).dtype);
  }
  case MulHiI: {
    // Tile IR defines it only for unsigned integers.
    SmallVector<Value> x = getArithmeticOperands(op, getResultType(op));
    return state.wrap(MulUIExtendedOp::create(state.ir, x[0], x[1]).getHigh(),
                      getNumbers(op, 0).dtype);
  }
  case PowI: {
    Tile x = getNumbers(op, 0), power = getNumbers(op, 1);
    if (!isFloat(x.dtype) || isRestricted(x.dtype) || isFloat(power.dtype) ||
        x.shape != power.shape)
      typeError("expected floats and integers of one shape");
    power = power.dtype == DType::Bool ? astype(b, power, DType::Int32) : power;
    return state.wrap(
        math::FPowIOp::create(state.ir, state.get(x), state.get(power)),
        x.dtype);
  }
  default:
    return std::nullopt;
  }
}

Tile Importer::importProduct(const Instruction &op) {
  auto getFactor = [&](unsigned field) {
    const Element &element = getElement(*getOperand(op, field).type);
    Tile x = getNumbers(op, field);
    if (element.isFloat != (op.opcode == Opcode::MmaF) ||
        element.kind == TypeKind::I4)
      typeError("this operation does not take {0}", element.name);
    if (!element.isFloat)
      return withSign(b, x, isSigned(op, field));
    return element.isEmulated()
               ? astype(b, decodeFloat(b, x, element), DType::Float16)
               : x;
  };
  Tile lhs = getFactor(0), rhs = getFactor(1);
  return mma(b, lhs, rhs, getNumbers(op, 2), /*fastSum=*/op.hasFlag(0));
}

/// An element times its scale has at most 8 significant bits, as a bf16 does.
Tile Importer::importScaledProduct(const Instruction &op) {
  auto decode = [&](unsigned field) {
    const Element &element = getElement(*getOperand(op, field).type);
    if (!element.isFloat || element.bits > 8)
      typeError("this operation does not take {0}", element.name);
    return decodeFloat(b, getNumbers(op, field), element);
  };
  auto getFactor = [&](unsigned side) {
    Tile x = decode(side), scales = decode(3 + side);
    if (x.shape.size() < 2 || x.shape.size() != scales.shape.size())
      typeError("expected matrices and scales of one rank");
    size_t axis = x.shape.size() - 1 - side;
    Shape blocks = scales.shape;
    blocks.insert(blocks.begin() + axis + 1,
                  std::max<int64_t>(x.shape[axis] / scales.shape[axis], 1));
    scales = reshape(b, broadcastTo(b, expandDims(b, scales, axis + 1), blocks),
                     x.shape);
    return astype(b, binary(b, Binary::Mul, x, scales), DType::BFloat16);
  };
  Tile lhs = getFactor(0), rhs = getFactor(1);
  return mma(b, lhs, rhs, getNumbers(op, 2));
}
