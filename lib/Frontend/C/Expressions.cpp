//===- Expressions.cpp - C's expressions ----------------------------------===//

#include "FunctionImporter.h"

#include "clang/Basic/Builtins.h"

using namespace mlir;
using namespace mlir::tile::c;

Value FunctionImporter::evaluate(const Expr *expression) {
  return at(expression,
            [&] { return evaluateHere(expression->IgnoreParens()); });
}

Value FunctionImporter::evaluateHere(const Expr *expression) {
  if (const auto *cast = dyn_cast<clang::CastExpr>(expression))
    return evaluateCast(cast);
  if (const auto *unary = dyn_cast<clang::UnaryOperator>(expression))
    return evaluateUnary(unary);
  if (const auto *binary = dyn_cast<clang::BinaryOperator>(expression))
    return evaluateBinary(binary);
  if (const auto *call = dyn_cast<clang::CallExpr>(expression))
    return evaluateCall(call);
  if (const auto *statements = dyn_cast<clang::StmtExpr>(expression))
    return evaluateStatements(statements);
  if (const auto *full = dyn_cast<clang::FullExpr>(expression))
    return evaluate(full->getSubExpr());
  if (const auto *choice = dyn_cast<clang::ConditionalOperator>(expression))
    return choose(
        evaluateCondition(choice->getCond()),
        [&] { return evaluate(choice->getTrueExpr()); },
        [&] { return evaluate(choice->getFalseExpr()); });
  if (const auto *size = dyn_cast<clang::UnaryExprOrTypeTraitExpr>(expression);
      size && size->getKind() == clang::UETT_SizeOf &&
      size->getTypeOfArgument()->isVariableArrayType()) {
    if (size->isArgumentType())
      evaluateLengths(size->getArgumentType());
    else
      discard(size->getArgumentExpr());
    return getSize(size->getTypeOfArgument());
  }
  if (Value operand = operands.lookup(expression))
    return operand;
  if (Value constant = evaluateConstant(expression))
    return constant;
  if (isa<clang::VAArgExpr>(expression))
    throw Unsupported{{}, "'va_arg'"};
  throw Unsupported{{}, "this kind of expression"};
}

/// Null unless it is a number that Clang can work out.
Value FunctionImporter::evaluateConstant(const Expr *expression) {
  clang::Expr::EvalResult result;
  if (!expression->EvaluateAsRValue(result, ast) || result.HasSideEffects ||
      !(result.Val.isInt() || result.Val.isFloat()))
    return nullptr;
  Type type = types.getScalar(expression->getType());
  if (result.Val.isFloat())
    return LLVM::ConstantOp::create(builder, type, result.Val.getFloat());
  return LLVM::ConstantOp::create(
      builder, type,
      result.Val.getInt().extOrTrunc(type.getIntOrFloatBitWidth()));
}

void FunctionImporter::discard(const Expr *expression) {
  const auto *assignment =
      dyn_cast<clang::BinaryOperator>(expression->IgnoreParens());
  if (!expression->getType()->isRecordType() && !expression->isLValue() &&
      !expression->getType()->isFunctionType())
    evaluate(expression);
  else if (assignment && assignment->getOpcode() == clang::BO_Assign)
    copy(getPlace(assignment->getLHS()), assignment->getRHS());
  else
    getPlace(expression);
}

Value FunctionImporter::evaluateCondition(const Expr *expression) {
  return isNonzero(evaluate(expression));
}

Value FunctionImporter::choose(Value condition, function_ref<Value()> yes,
                               function_ref<Value()> no) {
  Block *first = addBlock(), *second = addBlock(), *after = addBlock();
  LLVM::CondBrOp::create(builder, condition, first, second);
  for (auto [block, evaluateSide] :
       {std::pair(first, yes), std::pair(second, no)}) {
    builder.setInsertionPointToEnd(block);
    Value value = evaluateSide();
    if (value && block == first)
      after->addArgument(value.getType(), builder.getLoc());
    LLVM::BrOp::create(builder, value ? ValueRange(value) : ValueRange(),
                       after);
  }
  after->moveBefore(after->getParent(), after->getParent()->end());
  builder.setInsertionPointToEnd(after);
  return after->args_empty() ? nullptr : after->getArgument(0);
}

Value FunctionImporter::evaluateStatements(const clang::StmtExpr *expression) {
  const clang::CompoundStmt *block = expression->getSubStmt();
  Value result;
  inScope([&] {
    for (const clang::Stmt *statement : block->body()) {
      if (statement != block->body_back() ||
          expression->getType()->isVoidType())
        import(statement);
      else if (const auto *last = dyn_cast<Expr>(statement))
        result = evaluate(last);
      else
        throw Unsupported{{}, "this kind of expression"};
    }
  });
  return result;
}

Value FunctionImporter::evaluateCast(const clang::CastExpr *cast) {
  const Expr *operand = cast->getSubExpr();
  if (isa<clang::ExplicitCastExpr>(cast))
    evaluateLengths(cast->getType());
  switch (cast->getCastKind()) {
  case clang::CK_LValueToRValue:
    return load(getPlace(operand));
  case clang::CK_ArrayToPointerDecay:
  case clang::CK_FunctionToPointerDecay:
    return getPlace(operand).address;
  case clang::CK_ToVoid:
    return discard(operand), nullptr;
  case clang::CK_NullToPointer:
    return getConstant(types.pointer, 0);
  default:
    // Every cast between the types that there are values of is a conversion.
    if (cast->getType()->isVoidType())
      return evaluate(operand);
    return convert(evaluate(operand), operand->getType(), cast->getType());
  }
}

/// Whether a built-in stands for a function that has a symbol.
static bool isLibraryFunction(StringRef name, clang::ASTContext &ast) {
  name.consume_front("__builtin_");
  unsigned builtin = ast.Idents.get(name).getBuiltinID();
  return builtin && ast.BuiltinInfo.isPredefinedLibFunction(builtin) &&
         name != "alloca" && !name.starts_with("va_");
}

/// Null unless `builtin` is what `isnan`, `isfinite` or `isinf` expands to.
Value FunctionImporter::classifyFloat(unsigned builtin, const Expr *operand) {
  using namespace clang::Builtin;
  if (!llvm::is_contained<unsigned>(
          {BI__builtin_isnan, BI__builtin_isfinite, BI__builtin_isinf_sign},
          builtin))
    return nullptr;
  Value value = evaluate(operand);
  auto is = [&](llvm::FPClassTest kinds) {
    return resize(
        LLVM::IsFPClass::create(builder, builder.getI1Type(), value, kinds),
        builder.getI32Type(), /*isSigned=*/false);
  };
  if (builtin != BI__builtin_isinf_sign)
    return is(builtin == BI__builtin_isnan ? llvm::fcNan : llvm::fcFinite);
  Value positive = is(llvm::fcPosInf);
  return LLVM::SubOp::create(builder, positive, is(llvm::fcNegInf));
}

Value FunctionImporter::evaluateCall(const clang::CallExpr *call) {
  const clang::FunctionDecl *function = call->getDirectCallee();
  unsigned builtin = function ? function->getBuiltinID() : 0;
  if (builtin == clang::Builtin::BI__builtin_expect) {
    discard(call->getArg(1));
    return evaluate(call->getArg(0));
  }
  if (builtin && call->getNumArgs() == 1)
    if (Value kind = classifyFloat(builtin, call->getArg(0)))
      return kind;
  if (builtin && !isLibraryFunction(function->getName(), ast)) {
    if (Value constant = evaluateConstant(call))
      return constant;
    throw Unsupported{{}, "the built-in '" + function->getNameAsString() + "'"};
  }

  SmallVector<Value> values;
  SmallVector<QualType> argumentTypes;
  SmallVector<Attribute> extensions;
  for (const Expr *argument : call->arguments()) {
    values.push_back(evaluate(argument));
    argumentTypes.push_back(argument->getType());
    extensions.push_back(types.getExtension(argument->getType())
                             .getDictionary(builder.getContext()));
  }
  QualType callee = call->getCallee()->getType()->getPointeeType();
  LLVM::LLVMFunctionType type =
      types.getFunction(callee->castAs<clang::FunctionType>(), argumentTypes);
  LLVM::LLVMFuncOp direct = function ? globals.getFunction(function) : nullptr;
  if (direct && direct.getFunctionType() == type)
    return LLVM::CallOp::create(builder, direct, values).getResult();
  values.insert(values.begin(), function ? globals.getAddress(builder, function)
                                         : evaluate(call->getCallee()));
  auto op = LLVM::CallOp::create(builder, type, values);
  op.setArgAttrsAttr(builder.getArrayAttr(extensions));
  return op.getResult();
}
