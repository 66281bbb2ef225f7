//===- Types.cpp - C's types, as LLVM's -----------------------------------===//

#include "Types.h"

#include "clang/AST/Attr.h"

using namespace mlir;
using namespace mlir::tile::c;

Types::Types(clang::ASTContext &ast, MLIRContext *context,
             bool isAliasingStrict)
    : size(IntegerType::get(context, ast.getTypeSize(ast.getSizeType()))),
      pointer(LLVM::LLVMPointerType::get(context)), ast(ast), builder(context),
      isAliasingStrict(isAliasingStrict) {}

Type Types::getScalar(clang::QualType type) {
  if (type->isPointerType() && !type->getPointeeType().hasAddressSpace())
    return pointer;
  if (type->isIntegerType() && !type->isBitIntType() &&
      ast.getTypeSize(type) <= 64)
    return builder.getIntegerType(ast.getTypeSize(type));
  if (type->isSpecificBuiltinType(clang::BuiltinType::Float))
    return builder.getF32Type();
  if (type->isSpecificBuiltinType(clang::BuiltinType::Double))
    return builder.getF64Type();
  throw Unsupported{{}, "a value of type '" + type.getAsString() + "'"};
}

Type Types::getStorage(clang::QualType type) {
  if (const auto *array = ast.getAsConstantArrayType(type))
    return LLVM::LLVMArrayType::get(getStorage(array->getElementType()),
                                    array->getZExtSize());
  if (!type->isRecordType())
    return getScalar(type);
  unsigned word = std::min(getAlignment(type.getCanonicalType()), 8u);
  return LLVM::LLVMArrayType::get(builder.getIntegerType(8 * word),
                                  getSize(type) / word);
}

LLVM::LLVMFunctionType Types::getFunction(const clang::FunctionType *type,
                                          ArrayRef<clang::QualType> arguments) {
  if (type->getCallConv() != clang::CC_C)
    throw Unsupported{{}, "this calling convention"};
  const auto *prototype = dyn_cast<clang::FunctionProtoType>(type);
  SmallVector<Type> parameters;
  for (clang::QualType parameter :
       prototype ? prototype->getParamTypes() : arguments)
    parameters.push_back(getScalar(parameter));
  clang::QualType result = type->getReturnType();
  return LLVM::LLVMFunctionType::get(
      result->isVoidType() ? builder.getType<LLVM::LLVMVoidType>()
                           : getScalar(result),
      parameters, prototype ? prototype->isVariadic() : !arguments.empty());
}

NamedAttrList Types::getExtension(clang::QualType type) {
  NamedAttrList attributes;
  if (type->isIntegerType() && ast.getTypeSize(type) < 32)
    attributes.set(type->isSignedIntegerOrEnumerationType()
                       ? LLVM::LLVMDialect::getSExtAttrName()
                       : LLVM::LLVMDialect::getZExtAttrName(),
                   builder.getUnitAttr());
  return attributes;
}

ArrayAttr Types::getAliasTags(clang::QualType type) {
  if (!isAliasingStrict || type->isCharType() || type->isEnumeralType())
    return nullptr;
  for (const auto *name = type->getAs<clang::TypedefType>(); name;
       name = name->desugar()->getAs<clang::TypedefType>())
    if (name->getDecl()->hasAttr<clang::MayAliasAttr>())
      return nullptr;
  // Signedness makes no difference, and nor does what a pointer points to.
  std::string name;
  llvm::raw_string_ostream(name) << getScalar(type);
  MLIRContext *context = builder.getContext();
  auto root = LLVM::TBAARootAttr::get(context, builder.getStringAttr("C"));
  auto own = LLVM::TBAATypeDescriptorAttr::get(
      context, name, LLVM::TBAAMemberAttr::get(root, 0));
  return builder.getArrayAttr(LLVM::TBAATagAttr::get(own, own, 0));
}

int64_t Types::getSize(clang::QualType type) {
  return ast.getTypeSizeInChars(type).getQuantity();
}

unsigned Types::getAlignment(clang::QualType type) {
  if (type->isFunctionType() ||
      ast.getBaseElementType(type)->isIncompleteType())
    return 1;
  return ast.getTypeAlignInChars(type).getQuantity();
}

int64_t Types::getOffset(const clang::FieldDecl *field) {
  if (field->isBitField())
    throw Unsupported{{}, "a bit-field"};
  return ast.getFieldOffset(field) / 8;
}
