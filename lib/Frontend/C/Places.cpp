//===- Places.cpp - Objects in memory, and their sizes --------------------===//

#include "FunctionImporter.h"

using namespace mlir;
using namespace mlir::tile::c;

Place FunctionImporter::getPlace(const Expr *expression) {
  return at(expression, [&] { return findPlace(expression->IgnoreParens()); });
}

Place FunctionImporter::findPlace(const Expr *expression) {
  QualType type = expression->getType();
  auto whole = [&](Value address) {
    return Place{address, type, types.getAlignment(type)};
  };
  if (const auto *name = dyn_cast<clang::DeclRefExpr>(expression)) {
    const clang::ValueDecl *declaration = name->getDecl();
    if (Value address = addresses.lookup(declaration->getCanonicalDecl()))
      return whole(address);
    const auto *variable = dyn_cast<clang::VarDecl>(declaration);
    if (!variable || variable->hasGlobalStorage())
      return whole(globals.getAddress(builder, declaration));
  }
  if (const auto *text = dyn_cast<clang::StringLiteral>(expression))
    return whole(globals.getAddress(builder, text));
  if (const auto *name = dyn_cast<clang::PredefinedExpr>(expression))
    return whole(globals.getAddress(builder, name->getFunctionName()));
  if (const auto *literal = dyn_cast<clang::CompoundLiteralExpr>(expression)) {
    evaluateLengths(type);
    Place place = allocate(type);
    initialize(place, literal->getInitializer());
    return place;
  }
  if (const auto *unary = dyn_cast<clang::UnaryOperator>(expression))
    if (unary->getOpcode() == clang::UO_Deref)
      return getPointee(unary->getSubExpr());
  if (const auto *element = dyn_cast<clang::ArraySubscriptExpr>(expression)) {
    Place place = getPointee(element->getBase());
    const Expr *index = element->getIdx();
    place.address = advance(
        place.address, type,
        convert(evaluate(index), index->getType(), ast.getPointerDiffType()));
    return place;
  }
  if (const auto *member = dyn_cast<clang::MemberExpr>(expression)) {
    Place outer = member->isArrow() ? getPointee(member->getBase())
                                    : getPlace(member->getBase());
    const auto *field = cast<clang::FieldDecl>(member->getMemberDecl());
    int64_t offset = types.getOffset(field);
    return {advance(outer.address, ast.CharTy, getConstant(types.size, offset)),
            type, unsigned(llvm::MinAlign(outer.alignment, offset)),
            outer.isInUnion || field->getParent()->isUnion()};
  }
  if (const auto *cast = dyn_cast<clang::CastExpr>(expression))
    if (cast->getCastKind() == clang::CK_LValueToRValue ||
        cast->getCastKind() == clang::CK_NoOp)
      return getPlace(cast->getSubExpr());
  throw Unsupported{{}, "this expression of type '" + type.getAsString() + "'"};
}

Place FunctionImporter::getPointee(const Expr *pointer) {
  if (!pointer->getType()->isPointerType())
    throw Unsupported{{}, "a vector"};
  QualType type = pointer->getType()->getPointeeType();
  unsigned alignment = types.getAlignment(type);
  const auto *cast = dyn_cast<clang::CastExpr>(pointer->IgnoreParens());
  if (!cast || cast->getCastKind() != clang::CK_ArrayToPointerDecay)
    return {evaluate(pointer), type, alignment};
  Place array = getPlace(cast->getSubExpr());
  return {array.address, type, std::min(alignment, array.alignment),
          array.isInUnion};
}

Place FunctionImporter::allocate(QualType type, unsigned alignment) {
  alignment = std::max(alignment, types.getAlignment(type));
  if (!type->isVariableArrayType())
    return {openmp::allocate(builder, types.getStorage(type), alignment), type,
            alignment};
  QualType element = type;
  Value count = multiplyByLengths(getConstant(types.size, 1), element);
  savedStacks.push_back(LLVM::StackSaveOp::create(builder, types.pointer));
  return {LLVM::AllocaOp::create(builder, types.pointer,
                                 types.getStorage(element), count, alignment),
          type, alignment};
}

Value FunctionImporter::load(const Place &place) {
  auto op =
      LLVM::LoadOp::create(builder, types.getScalar(place.type), place.address,
                           place.alignment, place.type.isVolatileQualified());
  op.setTbaaAttr(place.isInUnion ? nullptr : types.getAliasTags(place.type));
  return op;
}

void FunctionImporter::store(Value value, const Place &place) {
  LLVM::StoreOp::create(builder, value, place.address, place.alignment,
                        place.type.isVolatileQualified())
      .setTbaaAttr(place.isInUnion ? nullptr : types.getAliasTags(place.type));
}

void FunctionImporter::copy(const Place &place, const Expr *source) {
  Place from = getPlace(source);
  LLVM::MemmoveOp::create(
      builder, place.address, from.address, getSize(place.type),
      place.type.isVolatileQualified() || from.type.isVolatileQualified());
}

void FunctionImporter::initialize(const Place &place, const Expr *initializer) {
  if (isa<clang::InitListExpr>(initializer))
    LLVM::MemsetOp::create(builder, place.address,
                           getConstant(builder.getI8Type(), 0),
                           getSize(place.type), /*isVolatile=*/false);
  globals.forEachPart(initializer, 0, [&](const Expr *part, int64_t offset) {
    // The part may be a member of a union.
    Place target = {place.address, part->getType(),
                    unsigned(llvm::MinAlign(place.alignment, offset)),
                    !place.type->isScalarType()};
    if (place.type->isScalarType())
      target = place;
    if (offset)
      target.address =
          advance(place.address, ast.CharTy, getConstant(types.size, offset));
    if (target.type->isArrayType() || target.type->isRecordType())
      copy(target, part);
    else
      store(evaluate(part), target);
  });
}

void FunctionImporter::evaluateLengths(QualType type) {
  while (type->isVariablyModifiedType()) {
    if (const auto *array = ast.getAsVariableArrayType(type))
      if (const Expr *length = array->getSizeExpr();
          length && !lengths.contains(length)) {
        Value value =
            convert(evaluate(length), length->getType(), ast.getSizeType());
        lengths[length] = value;
      }
    if (const clang::ArrayType *array = ast.getAsArrayType(type))
      type = array->getElementType();
    else if (type->isPointerType())
      type = type->getPointeeType();
    else
      throw Unsupported{{}, "the type '" + type.getAsString() + "'"};
  }
}

Value FunctionImporter::multiplyByLengths(Value count, QualType &type) {
  while (const auto *array = ast.getAsVariableArrayType(type)) {
    Value length = lengths.lookup(array->getSizeExpr());
    if (!length)
      throw Unsupported{{}, "an array whose length is not in scope"};
    count = LLVM::MulOp::create(builder, count, length,
                                LLVM::IntegerOverflowFlags::nsw);
    type = array->getElementType();
  }
  return count;
}

Value FunctionImporter::getSize(QualType type) {
  if (type->isVoidType() || type->isFunctionType())
    return getConstant(types.size, 1);
  if (!type->isVariableArrayType())
    return getConstant(types.size, types.getSize(type));
  Value count = multiplyByLengths(getConstant(types.size, 1), type);
  return LLVM::MulOp::create(builder, count, getSize(type));
}

Value FunctionImporter::advance(Value pointer, QualType element, Value index) {
  index = multiplyByLengths(index, element);
  bool isByte = element->isVoidType() || element->isFunctionType();
  return LLVM::GEPOp::create(builder, types.pointer,
                             types.getStorage(isByte ? ast.CharTy : element),
                             pointer, ValueRange(index),
                             ast.getLangOpts().PointerOverflowDefined
                                 ? LLVM::GEPNoWrapFlags::none
                                 : LLVM::GEPNoWrapFlags::inbounds);
}
