//===- Globals.cpp - The functions and variables of a C file --------------===//

#include "Globals.h"
#include "FunctionImporter.h"

#include "clang/AST/Attr.h"
#include "clang/Basic/Builtins.h"
#include "clang/Basic/SourceManager.h"
#include "clang/Basic/TargetInfo.h"

using namespace mlir;
using namespace mlir::tile::c;

Globals::Globals(clang::ASTContext &ast, ModuleOp module, bool isAliasingStrict)
    : ast(ast), types(ast, module.getContext(), isAliasingStrict),
      module(module), builder(module.getContext()), symbols(module) {}

Location Globals::locate(clang::SourceLocation place) {
  clang::PresumedLoc where = ast.getSourceManager().getPresumedLoc(place);
  if (where.isInvalid())
    return module.getLoc();
  return FileLineColLoc::get(builder.getContext(), where.getFilename(),
                             where.getLine(), where.getColumn());
}

void Globals::checkAttributes(const clang::Decl *declaration) {
  using namespace clang;
  for (const Attr *attribute : declaration->attrs()) {
    if (isa<OMPThreadPrivateDeclAttr, OMPDeclareSimdDeclAttr,
            OMPDeclareTargetDeclAttr, OMPDeclareVariantAttr,
            OMPAllocateDeclAttr>(attribute))
      throw Unsupported{attribute->getLocation(), "this directive"};
    if (isa<AliasAttr, CleanupAttr, ConstructorAttr, DestructorAttr, IFuncAttr,
            NakedAttr, OverloadableAttr, ReturnsTwiceAttr, SectionAttr,
            TargetAttr, TargetClonesAttr, UsedAttr, WeakAttr, WeakRefAttr>(
            attribute))
      throw Unsupported{
          attribute->isImplicit() ? SourceLocation() : attribute->getLocation(),
          "the attribute '" + std::string(attribute->getSpelling()) + "'"};
  }
}

static std::string getSymbolName(const clang::NamedDecl *declaration) {
  if (const auto *label = declaration->getAttr<clang::AsmLabelAttr>())
    return label->getLabel().str();
  StringRef name = declaration->getName();
  name.consume_front("__builtin_");
  return name.str();
}

static LLVM::Visibility getVisibility(const clang::NamedDecl *declaration) {
  if (!declaration->isExternallyVisible() ||
      declaration->getVisibility() == clang::DefaultVisibility)
    return LLVM::Visibility::Default;
  return declaration->getVisibility() == clang::HiddenVisibility
             ? LLVM::Visibility::Hidden
             : LLVM::Visibility::Protected;
}

/// C's `inline` alone leaves the symbol to another file.
static bool isExported(const clang::FunctionDecl *function) {
  return function->isExternallyVisible() &&
         (!function->isInlined() ||
          function->isInlineDefinitionExternallyVisible());
}

void Globals::importAll() {
  const clang::TargetInfo &target = ast.getTargetInfo();
  module->setAttr(LLVM::LLVMDialect::getTargetTripleAttrName(),
                  builder.getStringAttr(target.getTriple().str()));
  module->setAttr(LLVM::LLVMDialect::getDataLayoutAttrName(),
                  builder.getStringAttr(target.getDataLayoutString()));
  for (const clang::Decl *declaration : ast.getTranslationUnitDecl()->decls()) {
    blame(declaration->getLocation(), [&] {
      if (const auto *function = dyn_cast<clang::FunctionDecl>(declaration)) {
        if (function->isThisDeclarationADefinition())
          checkAttributes(function);
        if (function->doesThisDeclarationHaveABody() && isExported(function))
          getFunction(function);
      } else if (const auto *variable = dyn_cast<clang::VarDecl>(declaration)) {
        if (variable->isThisDeclarationADefinition())
          checkAttributes(variable);
        if (variable->isThisDeclarationADefinition() &&
            variable->isExternallyVisible())
          getVariable(variable);
      } else if (!isa<clang::TypeDecl, clang::StaticAssertDecl,
                      clang::EmptyDecl>(declaration)) {
        throw Unsupported{{}, "this kind of declaration"};
      }
    });
  }
  while (!unbuilt.empty()) {
    const clang::FunctionDecl *function = unbuilt.pop_back_val();
    blame(function->getLocation(), [&] {
      FunctionImporter(*this).importBody(function, getFunction(function));
    });
  }
}

void Globals::setTarget(LLVM::LLVMFuncOp function) {
  const clang::TargetOptions &target = ast.getTargetInfo().getTargetOpts();
  function.setTargetCpu(target.CPU);
  if (!target.TuneCPU.empty())
    function.setTuneCpu(target.TuneCPU);
  SmallVector<StringRef> features;
  for (StringRef feature : target.Features)
    if (feature.starts_with("+"))
      features.push_back(feature);
  function.setTargetFeaturesAttr(
      LLVM::TargetFeaturesAttr::get(builder.getContext(), features));
  if (ast.getTargetInfo().getTriple().isOSLinux())
    function.setUwtableKindAttr(LLVM::UWTableKindAttr::get(
        builder.getContext(), LLVM::uwtable::UWTableKind::Async));
}

LLVM::LLVMFuncOp Globals::getFunction(const clang::FunctionDecl *function) {
  if (Operation *known = declared.lookup(function->getCanonicalDecl()))
    return cast<LLVM::LLVMFuncOp>(known);
  function = function->getMostRecentDecl();
  checkAttributes(function);
  const clang::FunctionDecl *definition = function->getDefinition();
  function = definition ? definition : function;
  std::string name = getSymbolName(function);
  auto op = symbols.lookup<LLVM::LLVMFuncOp>(name);
  if (op && !definition)
    return op;
  if (symbols.lookup(name))
    throw Unsupported{{}, "a second use of the symbol '" + name + "'"};
  if (definition && !function->hasWrittenPrototype() &&
      function->getNumParams())
    throw Unsupported{function->getLocation(), "an old-style definition"};

  op = LLVM::LLVMFuncOp::create(
      builder, locate(function->getLocation()), name,
      types.getFunction(function->getType()->castAs<clang::FunctionType>()),
      definition && !isExported(definition) ? LLVM::Linkage::Internal
                                            : LLVM::Linkage::External);
  symbols.insert(op);
  declared[function->getCanonicalDecl()] = op;
  for (auto [index, parameter] : llvm::enumerate(function->parameters())) {
    NamedAttrList attributes = types.getExtension(parameter->getType());
    if (definition && parameter->getType().isRestrictQualified())
      attributes.set(LLVM::LLVMDialect::getNoAliasAttrName(),
                     builder.getUnitAttr());
    op.setArgAttrs(index, attributes.getAttrs());
  }
  if (!function->getReturnType()->isVoidType())
    op.setResultAttrs(0,
                      types.getExtension(function->getReturnType()).getAttrs());
  if (op.getLinkage() == LLVM::Linkage::External)
    op.setVisibility_(getVisibility(function));
  op.setNoUnwind(true);
  op.setNoInline(function->hasAttr<clang::NoInlineAttr>());
  op.setInlineHint(function->isInlined());
  if (function->isNoReturn())
    op.setPassthroughAttr(builder.getStrArrayAttr({"noreturn"}));
  if (definition) {
    setTarget(op);
    unbuilt.push_back(definition);
  }
  return op;
}

LLVM::GlobalOp Globals::getVariable(const clang::VarDecl *variable) {
  if (Operation *known = declared.lookup(variable->getCanonicalDecl()))
    return cast<LLVM::GlobalOp>(known);
  variable = variable->getMostRecentDecl();
  checkAttributes(variable);
  if (variable->getTLSKind() != clang::VarDecl::TLS_None ||
      variable->getStorageClass() == clang::SC_Register)
    throw Unsupported{{}, "a thread-local or register variable"};
  const clang::VarDecl *definition = variable->getDefinition();
  for (const clang::VarDecl *other : variable->redecls())
    if (!definition && other->isThisDeclarationADefinition())
      definition = other;
  std::string name = getSymbolName(variable);
  if (variable->isStaticLocal())
    name = "static." + name;
  else if (symbols.lookup(name))
    throw Unsupported{{}, "a second use of the symbol '" + name + "'"};
  auto global = LLVM::GlobalOp::create(
      builder, locate(variable->getLocation()), builder.getI8Type(),
      /*isConstant=*/false,
      variable->isExternallyVisible() ? LLVM::Linkage::External
                                      : LLVM::Linkage::Internal,
      name, Attribute());
  global.setVisibility_(getVisibility(variable));
  symbols.insert(global);
  declared[variable->getCanonicalDecl()] = global;
  if (definition)
    defineVariable(global, definition);
  return global;
}

void Globals::forEachPart(
    const clang::Expr *initializer, int64_t offset,
    function_ref<void(const clang::Expr *, int64_t)> visit) {
  initializer = initializer->IgnoreParens();
  if (isa<clang::ImplicitValueInitExpr>(initializer))
    return;
  if (isa<clang::EmbedExpr>(initializer->IgnoreImpCasts()))
    throw Unsupported{initializer->getExprLoc(), "'#embed'"};
  const auto *list = dyn_cast<clang::InitListExpr>(initializer);
  if (!list)
    return blame(initializer->getExprLoc(),
                 [&] { visit(initializer, offset); });
  if (list->getNumInits() == 0)
    return;
  clang::QualType type = list->getType();
  if (type->isScalarType() || list->isStringLiteralInit())
    return forEachPart(list->getInit(0), offset, visit);
  if (const auto *array = ast.getAsConstantArrayType(type)) {
    for (auto [index, element] : llvm::enumerate(list->inits()))
      forEachPart(element,
                  offset + index * types.getSize(array->getElementType()),
                  visit);
    return;
  }
  if (type->isUnionType())
    return forEachPart(
        list->getInit(0),
        offset + types.getOffset(list->getInitializedFieldInUnion()), visit);
  if (!type->isRecordType() ||
      type->getAsRecordDecl()->hasFlexibleArrayMember())
    throw Unsupported{list->getExprLoc(), "this initializer"};
  for (auto [field, part] :
       llvm::zip(type->getAsRecordDecl()->fields(), list->inits()))
    forEachPart(part, offset + types.getOffset(field), visit);
}

Value Globals::getConstantPointer(ImplicitLocOpBuilder &at,
                                  const clang::APValue &value) {
  clang::APValue::LValueBase base = value.getLValueBase();
  const auto *source = base.dyn_cast<const clang::Expr *>();
  Value address;
  if (const auto *global = base.dyn_cast<const clang::ValueDecl *>())
    address = getAddress(at, global);
  else if (const auto *text = dyn_cast_or_null<clang::StringLiteral>(source))
    address = getAddress(at, text);
  else
    throw Unsupported{{}, "this address in an initializer"};
  return LLVM::GEPOp::create(
      at, types.pointer, at.getI8Type(), address,
      ValueRange(openmp::makeConstant(at, types.size,
                                      value.getLValueOffset().getQuantity())));
}

/// The first value is a packed structure: runs of bytes, between addresses.
void Globals::defineVariable(LLVM::GlobalOp global,
                             const clang::VarDecl *variable) {
  clang::QualType type = variable->getType();
  if (type->isIncompleteType())
    throw Unsupported{variable->getLocation(), "an array without a size"};
  global.setConstant(type.isConstant(ast) && !type.isVolatileQualified());
  global.setAlignment(ast.getDeclAlign(variable).getQuantity());
  ImplicitLocOpBuilder at(global.getLoc(), builder);
  at.createBlock(&global.getInitializerRegion());

  SmallVector<Value> pieces;
  std::string bytes;
  int64_t start = 0;
  auto endRun = [&] {
    if (!bytes.empty())
      pieces.push_back(LLVM::ConstantOp::create(
          at, LLVM::LLVMArrayType::get(at.getI8Type(), bytes.size()),
          at.getStringAttr(bytes)));
    start += std::exchange(bytes, {}).size();
  };
  auto addPart = [&](const clang::Expr *part, int64_t offset) {
    bytes.resize(offset - start);
    int64_t size = types.getSize(part->getType());
    if (const auto *text = dyn_cast<clang::StringLiteral>(part)) {
      bytes += text->getBytes().take_front(size);
      return;
    }
    types.getScalar(part->getType());
    clang::Expr::EvalResult result;
    if (!part->EvaluateAsRValue(result, ast))
      throw Unsupported{{}, "this initializer"};
    const clang::APValue &value = result.Val;
    if (value.isLValue() && value.getLValueBase()) {
      endRun();
      pieces.push_back(getConstantPointer(at, value));
      start += size;
      return;
    }
    if (!value.isInt() && !value.isFloat() && !value.isLValue())
      throw Unsupported{{}, "this initializer"};
    uint64_t bits = value.isInt() ? value.getInt().getZExtValue()
                    : value.isFloat()
                        ? value.getFloat().bitcastToAPInt().getZExtValue()
                        : value.getLValueOffset().getQuantity();
    for (int64_t index = 0; index < size; ++index)
      bytes += char(bits >> (8 * index));
  };
  if (variable->getInit())
    forEachPart(variable->getInit(), 0, addPart);
  bytes.resize(bytes.find_last_not_of('\0') + 1);
  endRun();

  Type whole = types.getStorage(type);
  if (!pieces.empty()) {
    auto fields = llvm::to_vector(ValueRange(pieces).getTypes());
    fields.push_back(
        LLVM::LLVMArrayType::get(at.getI8Type(), types.getSize(type) - start));
    whole = LLVM::LLVMStructType::getLiteral(at.getContext(), fields,
                                             /*isPacked=*/true);
  }
  Value value = LLVM::ZeroOp::create(at, whole);
  for (auto [index, piece] : llvm::enumerate(pieces))
    value =
        LLVM::InsertValueOp::create(at, value, piece, ArrayRef<int64_t>(index));
  LLVM::ReturnOp::create(at, value);
  global.setGlobalType(whole);
}

Value Globals::getAddress(ImplicitLocOpBuilder &at,
                          const clang::ValueDecl *global) {
  if (const auto *function = dyn_cast<clang::FunctionDecl>(global))
    return LLVM::AddressOfOp::create(at, getFunction(function));
  return LLVM::AddressOfOp::create(at,
                                   getVariable(cast<clang::VarDecl>(global)));
}

Value Globals::getAddress(ImplicitLocOpBuilder &at,
                          const clang::StringLiteral *text) {
  std::string bytes = text->getBytes().str();
  bytes.resize(types.getSize(text->getType()));
  StringAttr content = builder.getStringAttr(bytes);
  LLVM::GlobalOp &global = strings[content];
  if (!global) {
    global = LLVM::GlobalOp::create(
        builder, at.getLoc(),
        LLVM::LLVMArrayType::get(builder.getI8Type(), bytes.size()),
        /*isConstant=*/true, LLVM::Linkage::Private, "c.string", content);
    global.setUnnamedAddr(LLVM::UnnamedAddr::Global);
    symbols.insert(global);
  }
  global.setAlignment(std::max<uint64_t>(global.getAlignment().value_or(1),
                                         text->getCharByteWidth()));
  return LLVM::AddressOfOp::create(at, global);
}

FlatSymbolRefAttr
Globals::declareOnce(const Twine &name,
                     function_ref<Operation *(StringRef)> build) {
  StringAttr symbol = builder.getStringAttr(name);
  if (!symbols.lookup(symbol))
    symbols.insert(build(symbol), module.getBody()->begin());
  return FlatSymbolRefAttr::get(symbol);
}
