//===- Operators.cpp - C's operators and conversions ----------------------===//

#include "FunctionImporter.h"

using namespace mlir;
using namespace mlir::tile::c;
using clang::BinaryOperatorKind;
using enum clang::BinaryOperatorKind;
using enum clang::UnaryOperatorKind;

static bool isSigned(clang::QualType type) {
  return type->isSignedIntegerOrEnumerationType();
}

Value FunctionImporter::getConstant(Type type, int64_t value) {
  if (isa<LLVM::LLVMPointerType>(type))
    return LLVM::ZeroOp::create(builder, type);
  if (isa<FloatType>(type))
    return LLVM::ConstantOp::create(builder, builder.getFloatAttr(type, value));
  return openmp::makeConstant(builder, type, value);
}

Value FunctionImporter::isNonzero(Value value) {
  Value zero = getConstant(value.getType(), 0);
  if (isa<FloatType>(value.getType()))
    return LLVM::FCmpOp::create(builder, LLVM::FCmpPredicate::une, value, zero);
  return LLVM::ICmpOp::create(builder, LLVM::ICmpPredicate::ne, value, zero);
}

Value FunctionImporter::resize(Value value, Type type, bool isSigned) {
  if (value.getType() == type)
    return value;
  if (value.getType().getIntOrFloatBitWidth() > type.getIntOrFloatBitWidth())
    return LLVM::TruncOp::create(builder, type, value);
  if (isSigned)
    return LLVM::SExtOp::create(builder, type, value);
  return LLVM::ZExtOp::create(builder, type, value);
}

Value FunctionImporter::convert(Value value, QualType from, QualType to) {
  Type source = types.getScalar(from), type = types.getScalar(to);
  if (to->isBooleanType())
    return resize(isNonzero(value), type, /*isSigned=*/false);
  if (source == type)
    return value;
  if (source == types.pointer)
    return LLVM::PtrToIntOp::create(builder, type, value);
  if (type == types.pointer)
    return LLVM::IntToPtrOp::create(builder, type,
                                    resize(value, types.size, isSigned(from)));
  if (source.isInteger() && type.isInteger())
    return resize(value, type, isSigned(from));
  if (source.isInteger())
    return isSigned(from) ? Value(LLVM::SIToFPOp::create(builder, type, value))
                          : LLVM::UIToFPOp::create(builder, type, value);
  if (type.isInteger())
    return isSigned(to) ? Value(LLVM::FPToSIOp::create(builder, type, value))
                        : LLVM::FPToUIOp::create(builder, type, value);
  return type.isF64() ? Value(LLVM::FPExtOp::create(builder, type, value))
                      : LLVM::FPTruncOp::create(builder, type, value);
}

Value FunctionImporter::evaluateUnary(const clang::UnaryOperator *unary) {
  const Expr *operand = unary->getSubExpr();
  QualType type = unary->getType();
  if (unary->isIncrementDecrementOp()) {
    Place place = getPlace(operand);
    Value old = load(place), updated;
    int64_t step = unary->isIncrementOp() ? 1 : -1;
    if (type->isPointerType()) {
      updated =
          advance(old, type->getPointeeType(), getConstant(types.size, step));
    } else {
      QualType wide = ast.isPromotableIntegerType(type)
                          ? ast.getPromotedIntegerType(type)
                          : type;
      Value sum = computeArithmetic(BO_Add, wide, convert(old, type, wide),
                                    getConstant(types.getScalar(wide), step));
      updated = convert(sum, wide, type);
    }
    store(updated, place);
    return unary->isPrefix() ? updated : old;
  }
  if (unary->getOpcode() == UO_AddrOf)
    return getPlace(operand).address;
  if (unary->getOpcode() == UO_Deref)
    return discard(operand), nullptr;
  Value value = evaluate(operand);
  switch (unary->getOpcode()) {
  case UO_Plus:
    return value;
  case UO_Minus:
    if (type->isFloatingType())
      return LLVM::FNegOp::create(builder, value);
    return computeArithmetic(BO_Sub, type, getConstant(value.getType(), 0),
                             value);
  case UO_Not:
    return LLVM::XOrOp::create(builder, value,
                               getConstant(value.getType(), -1));
  case UO_LNot:
    return resize(compare(BO_EQ, operand->getType(), value,
                          getConstant(value.getType(), 0)),
                  types.getScalar(type), /*isSigned=*/false);
  default:
    throw Unsupported{{}, "this operator"};
  }
}

Value FunctionImporter::evaluateBinary(const clang::BinaryOperator *binary) {
  const Expr *left = binary->getLHS(), *right = binary->getRHS();
  BinaryOperatorKind kind = binary->getOpcode();
  if (kind == BO_Comma)
    return discard(left), evaluate(right);
  Type type = types.getScalar(binary->getType());
  if (binary->isLogicalOp()) {
    Value first = evaluateCondition(left);
    auto same = [&] { return getConstant(first.getType(), kind == BO_LOr); };
    auto second = [&] { return evaluateCondition(right); };
    return resize(kind == BO_LAnd ? choose(first, second, same)
                                  : choose(first, same, second),
                  type, /*isSigned=*/false);
  }
  if (!binary->isAssignmentOp()) {
    Value first = evaluate(left), second = evaluate(right);
    if (binary->isComparisonOp())
      return resize(compare(kind, left->getType(), first, second), type,
                    /*isSigned=*/false);
    return compute(binary, first, left->getType(), second, right->getType());
  }
  Value value = evaluate(right);
  Place place = getPlace(left);
  if (const auto *update = dyn_cast<clang::CompoundAssignOperator>(binary)) {
    QualType wide = update->getComputationLHSType();
    value = compute(binary, convert(load(place), place.type, wide), wide, value,
                    right->getType());
    value = convert(value, update->getComputationResultType(), place.type);
  }
  store(value, place);
  return value;
}

Value FunctionImporter::compute(const clang::BinaryOperator *binary, Value left,
                                QualType leftType, Value right,
                                QualType rightType) {
  BinaryOperatorKind kind = binary->getOpcode();
  if (binary->isCompoundAssignmentOp())
    kind = clang::BinaryOperator::getOpForCompoundAssignment(kind);
  if (leftType->isPointerType() && rightType->isPointerType()) {
    Value bytes = LLVM::SubOp::create(
        builder, LLVM::PtrToIntOp::create(builder, types.size, left),
        LLVM::PtrToIntOp::create(builder, types.size, right));
    return LLVM::SDivOp::create(builder, bytes,
                                getSize(leftType->getPointeeType()),
                                /*isExact=*/true);
  }
  if (rightType->isPointerType()) {
    std::swap(left, right);
    std::swap(leftType, rightType);
  }
  if (leftType->isPointerType()) {
    Value index = resize(right, types.size, isSigned(rightType));
    if (kind == BO_Sub)
      index = LLVM::SubOp::create(builder, getConstant(types.size, 0), index);
    return advance(left, leftType->getPointeeType(), index);
  }
  if (leftType->isFloatingType() && (kind == BO_Add || kind == BO_Sub) &&
      binary->getFPFeaturesInEffect(ast.getLangOpts())
          .allowFPContractWithinStatement())
    if (Value fused = fuseMultiplyAdd(kind == BO_Sub, left, right))
      return fused;
  if (clang::BinaryOperator::isShiftOp(kind))
    right = resize(right, left.getType(), /*isSigned=*/false);
  return computeArithmetic(kind, leftType, left, right);
}

/// Null unless an operand is a product of this same expression. The choice is
/// Clang's, so that results agree to the bit.
Value FunctionImporter::fuseMultiplyAdd(bool subtracts, Value left,
                                        Value right) {
  auto negateIf = [&](bool negates, Value value) -> Value {
    return negates ? LLVM::FNegOp::create(builder, value) : value;
  };
  for (bool isLeft : {true, false}) {
    Value term = isLeft ? left : right;
    auto negation = term.getDefiningOp<LLVM::FNegOp>();
    Value inner = negation ? negation.getOperand() : term;
    auto product = inner.getDefiningOp<LLVM::FMulOp>();
    if (!product || !term.use_empty() || (negation && !inner.hasOneUse()))
      continue;
    Value factor =
        negateIf(bool(negation) != (subtracts && !isLeft), product.getLhs());
    Value addend = isLeft ? negateIf(subtracts, right) : left;
    return LLVM::FMulAddOp::create(builder, factor, product.getRhs(), addend);
  }
  return nullptr;
}

Value FunctionImporter::computeArithmetic(BinaryOperatorKind kind,
                                          QualType type, Value left,
                                          Value right) {
  bool isFloat = type->isFloatingType();
  auto wrapping = isSigned(type) && !ast.getLangOpts().isSignedOverflowDefined()
                      ? LLVM::IntegerOverflowFlags::nsw
                      : LLVM::IntegerOverflowFlags::none;
  switch (kind) {
  case BO_Add:
    return isFloat ? Value(LLVM::FAddOp::create(builder, left, right))
                   : LLVM::AddOp::create(builder, left, right, wrapping);
  case BO_Sub:
    return isFloat ? Value(LLVM::FSubOp::create(builder, left, right))
                   : LLVM::SubOp::create(builder, left, right, wrapping);
  case BO_Mul:
    return isFloat ? Value(LLVM::FMulOp::create(builder, left, right))
                   : LLVM::MulOp::create(builder, left, right, wrapping);
  case BO_Div:
    if (isFloat)
      return LLVM::FDivOp::create(builder, left, right);
    return isSigned(type) ? Value(LLVM::SDivOp::create(builder, left, right))
                          : LLVM::UDivOp::create(builder, left, right);
  case BO_Rem:
    return isSigned(type) ? Value(LLVM::SRemOp::create(builder, left, right))
                          : LLVM::URemOp::create(builder, left, right);
  case BO_Shr:
    return isSigned(type) ? Value(LLVM::AShrOp::create(builder, left, right))
                          : LLVM::LShrOp::create(builder, left, right);
  case BO_Shl:
    return LLVM::ShlOp::create(builder, left, right);
  case BO_And:
    return LLVM::AndOp::create(builder, left, right);
  case BO_Or:
    return LLVM::OrOp::create(builder, left, right);
  case BO_Xor:
    return LLVM::XOrOp::create(builder, left, right);
  default:
    throw Unsupported{{}, "this operator"};
  }
}

Value FunctionImporter::compare(BinaryOperatorKind kind, QualType type,
                                Value left, Value right) {
  using Float = LLVM::FCmpPredicate;
  using Integer = LLVM::ICmpPredicate;
  static constexpr struct Comparison {
    BinaryOperatorKind kind;
    Float ofFloats;
    Integer ofSigned, ofUnsigned;
  } kComparisons[] = {
      {BO_LT, Float::olt, Integer::slt, Integer::ult},
      {BO_GT, Float::ogt, Integer::sgt, Integer::ugt},
      {BO_LE, Float::ole, Integer::sle, Integer::ule},
      {BO_GE, Float::oge, Integer::sge, Integer::uge},
      {BO_EQ, Float::oeq, Integer::eq, Integer::eq},
      {BO_NE, Float::une, Integer::ne, Integer::ne},
  };
  const Comparison *found =
      std::ranges::find(kComparisons, kind, &Comparison::kind);
  if (type->isFloatingType())
    return LLVM::FCmpOp::create(builder, found->ofFloats, left, right);
  return LLVM::ICmpOp::create(
      builder, isSigned(type) ? found->ofSigned : found->ofUnsigned, left,
      right);
}
