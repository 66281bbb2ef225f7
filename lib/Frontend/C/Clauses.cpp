//===- Clauses.cpp - OpenMP's clauses -------------------------------------===//

#include "FunctionImporter.h"

#include "clang/AST/OpenMPClause.h"

using namespace mlir;
using namespace mlir::tile::c;
using enum llvm::omp::Clause;

static std::string spell(Type type) {
  std::string text;
  llvm::raw_string_ostream(text) << type;
  llvm::erase_if(text, [](char c) { return !llvm::isAlnum(c); });
  return text;
}

static const clang::VarDecl *getVariable(const clang::Expr *item) {
  const auto *name = dyn_cast<clang::DeclRefExpr>(item->IgnoreParenImpCasts());
  if (!name || name->getType()->isVariableArrayType())
    throw Unsupported{
        item->getExprLoc(),
        "an array section or a variable-length array in a clause"};
  return cast<clang::VarDecl>(name->getDecl())->getCanonicalDecl();
}

void FunctionImporter::addPrivate(const Expr *item, bool isFirst,
                                  Clauses &clauses) {
  clauses.variables.insert(clauses.variables.begin() +
                               clauses.privates.privateVars.size(),
                           getVariable(item));
  Place original = getPlace(item);
  Type type = types.getStorage(original.type);
  auto build = [&](StringRef name) {
    OpBuilder::InsertionGuard guard(builder);
    builder.clearInsertionPoint();
    auto recipe = omp::PrivateClauseOp::create(
        builder, name, type,
        isFirst ? omp::DataSharingClauseType::FirstPrivate
                : omp::DataSharingClauseType::Private);
    if (!isFirst)
      return recipe;
    Block *block = builder.createBlock(&recipe.getCopyRegion(), {},
                                       {types.pointer, types.pointer},
                                       {builder.getLoc(), builder.getLoc()});
    Value from = block->getArgument(0), to = block->getArgument(1);
    if (isa<LLVM::LLVMArrayType>(type))
      LLVM::MemcpyOp::create(builder, to, from, getSize(original.type),
                             /*isVolatile=*/false);
    else
      LLVM::StoreOp::create(builder, LLVM::LoadOp::create(builder, type, from),
                            to);
    omp::YieldOp::create(builder, to);
    return recipe;
  };
  // A copy is aligned as its type is, or as an original on the stack.
  if (!original.address.getDefiningOp<LLVM::AllocaOp>() &&
      (types.getAlignment(original.type) > 8 ||
       getVariable(item)->getMostRecentDecl()->getMaxAlignment()))
    throw Unsupported{item->getExprLoc(),
                      "a private copy of this over-aligned variable"};
  clauses.privates.privateVars.push_back(original.address);
  clauses.privates.privateSyms.push_back(globals.declareOnce(
      (isFirst ? "firstprivate." : "private.") + spell(type), build));
}

Value FunctionImporter::getIdentity(StringRef sign, QualType type) {
  Type scalar = types.getScalar(type);
  bool isMax = sign == "max";
  if (sign != "min" && !isMax)
    return getConstant(scalar,
                       sign == "&" && !type->isBooleanType()
                           ? -1
                           : sign == "*" || sign == "&" || sign == "&&");
  if (auto real = dyn_cast<FloatType>(scalar))
    return LLVM::ConstantOp::create(
        builder, scalar, APFloat::getInf(real.getFloatSemantics(), isMax));
  unsigned bits = ast.getIntWidth(type);
  bool isUnsigned = !type->isSignedIntegerOrEnumerationType();
  llvm::APSInt limit = isMax ? llvm::APSInt::getMinValue(bits, isUnsigned)
                             : llvm::APSInt::getMaxValue(bits, isUnsigned);
  return LLVM::ConstantOp::create(
      builder, scalar, limit.extOrTrunc(scalar.getIntOrFloatBitWidth()));
}

Value FunctionImporter::combine(StringRef sign, QualType type, Value left,
                                Value right) {
  if (sign == "min" || sign == "max")
    return LLVM::SelectOp::create(
        builder,
        compare(sign == "min" ? clang::BO_LT : clang::BO_GT, type, left, right),
        left, right);
  auto kind = llvm::StringSwitch<clang::BinaryOperatorKind>(sign)
                  .Cases({"&", "&&"}, clang::BO_And)
                  .Cases({"|", "||"}, clang::BO_Or)
                  .Case("^", clang::BO_Xor)
                  .Case("*", clang::BO_Mul)
                  .Default(clang::BO_Add);
  // Parts may overflow where the whole does not, so integers wrap.
  QualType wide = type->isFloatingType() && sign.size() == 1
                      ? type
                      : QualType(ast.UnsignedLongLongTy);
  QualType read = sign.size() == 1 ? type : QualType(ast.BoolTy);
  for (Value *operand : {&left, &right})
    *operand = convert(convert(*operand, type, read), read, wide);
  return convert(computeArithmetic(kind, wide, left, right), wide, type);
}

void FunctionImporter::addReduction(const Expr *item, StringRef sign,
                                    Clauses &clauses) {
  clauses.variables.push_back(getVariable(item));
  QualType type = item->getType();
  if (!type->isArithmeticType())
    throw Unsupported{item->getExprLoc(),
                      "a reduction of '" + type.getAsString() + "'"};
  Type scalar = types.getScalar(type);
  auto build = [&](StringRef name) {
    OpBuilder::InsertionGuard guard(builder);
    builder.clearInsertionPoint();
    Location location = builder.getLoc();
    auto recipe =
        omp::DeclareReductionOp::create(builder, name, scalar, nullptr);
    builder.createBlock(&recipe.getInitializerRegion(), {}, scalar, location);
    omp::YieldOp::create(builder, getIdentity(sign, type));
    Block *block = builder.createBlock(&recipe.getReductionRegion(), {},
                                       {scalar, scalar}, {location, location});
    omp::YieldOp::create(builder, combine(sign, type, block->getArgument(0),
                                          block->getArgument(1)));
    return recipe;
  };
  StringRef flavor = type->isBooleanType()                        ? ".bool"
                     : type->isUnsignedIntegerOrEnumerationType() ? ".unsigned"
                                                                  : "";
  clauses.reductions.reductionVars.push_back(getPlace(item).address);
  clauses.reductions.reductionByref.push_back(false);
  clauses.reductions.reductionSyms.push_back(globals.declareOnce(
      "reduction." + sign + "." + spell(scalar) + flavor, build));
}

static void readSchedule(const clang::OMPScheduleClause *schedule,
                         omp::WsloopOperands &loop, MLIRContext *context) {
  auto name = [](unsigned value) {
    return clang::getOpenMPSimpleClauseTypeName(OMPC_schedule, value);
  };
  loop.scheduleKind = omp::ClauseScheduleKindAttr::get(
      context,
      *omp::symbolizeClauseScheduleKind(name(schedule->getScheduleKind())));
  for (auto modifier : {schedule->getFirstScheduleModifier(),
                        schedule->getSecondScheduleModifier()}) {
    if (modifier == clang::OMPC_SCHEDULE_MODIFIER_simd)
      loop.scheduleSimd = UnitAttr::get(context);
    else if (modifier != clang::OMPC_SCHEDULE_MODIFIER_unknown)
      loop.scheduleMod = omp::ScheduleModifierAttr::get(
          context, *omp::symbolizeScheduleModifier(name(modifier)));
  }
}

void FunctionImporter::readClause(const clang::OMPClause *clause,
                                  Clauses &clauses) {
  MLIRContext *context = builder.getContext();
  auto evaluateAs = [&](QualType type, const Expr *number) {
    return convert(evaluate(number), number->getType(), type);
  };
  // Clang moves some operands into variables of its own.
  if (const auto *early = clang::OMPClauseWithPreInit::get(clause))
    import(early->getPreInitStmt());
  switch (clause->getClauseKind()) {
  case OMPC_if:
    clauses.parallel.ifExpr = clauses.task.ifExpr =
        evaluateCondition(cast<clang::OMPIfClause>(clause)->getCondition());
    return;
  case OMPC_num_threads:
    if (cast<clang::OMPNumThreadsClause>(clause)->getModifier() !=
        clang::OMPC_NUMTHREADS_unknown)
      break;
    clauses.parallel.numThreads = evaluateAs(
        ast.IntTy, cast<clang::OMPNumThreadsClause>(clause)->getNumThreads());
    return;
  case OMPC_proc_bind:
    clauses.parallel.procBindKind = omp::ClauseProcBindKindAttr::get(
        context,
        *omp::symbolizeClauseProcBindKind(clang::getOpenMPSimpleClauseTypeName(
            OMPC_proc_bind,
            unsigned(
                cast<clang::OMPProcBindClause>(clause)->getProcBindKind()))));
    return;
  case OMPC_private:
    for (const Expr *item : cast<clang::OMPPrivateClause>(clause)->varlist())
      addPrivate(item, /*isFirst=*/false, clauses);
    return;
  case OMPC_firstprivate:
    for (const Expr *item :
         cast<clang::OMPFirstprivateClause>(clause)->varlist())
      addPrivate(item, /*isFirst=*/true, clauses);
    return;
  case OMPC_reduction: {
    const auto *reduction = cast<clang::OMPReductionClause>(clause);
    if (reduction->getModifier() != clang::OMPC_REDUCTION_unknown &&
        reduction->getModifier() != clang::OMPC_REDUCTION_default)
      throw Unsupported{{}, "a modifier of 'reduction'"};
    std::string name = reduction->getNameInfo().getAsString();
    StringRef sign = name;
    sign.consume_front("operator");
    for (const Expr *item : reduction->varlist())
      addReduction(item, sign, clauses);
    return;
  }
  case OMPC_schedule: {
    const auto *schedule = cast<clang::OMPScheduleClause>(clause);
    readSchedule(schedule, clauses.loop, context);
    if (schedule->getChunkSize())
      clauses.loop.scheduleChunk =
          evaluateAs(ast.LongLongTy, schedule->getChunkSize());
    return;
  }
  case OMPC_nowait:
    if (cast<clang::OMPNowaitClause>(clause)->getCondition())
      break;
    clauses.nowait = builder.getUnitAttr();
    return;
  case OMPC_final:
    clauses.task.final =
        evaluateCondition(cast<clang::OMPFinalClause>(clause)->getCondition());
    return;
  case OMPC_priority:
    clauses.task.priority = evaluateAs(
        ast.IntTy, cast<clang::OMPPriorityClause>(clause)->getPriority());
    return;
  case OMPC_untied:
    clauses.task.untied = builder.getUnitAttr();
    return;
  case OMPC_mergeable:
    clauses.task.mergeable = builder.getUnitAttr();
    return;
  case OMPC_filter:
    clauses.filter = evaluateAs(
        ast.IntTy, cast<clang::OMPFilterClause>(clause)->getThreadID());
    return;
  case OMPC_hint:
    clauses.hint = builder.getI64IntegerAttr(cast<clang::OMPHintClause>(clause)
                                                 ->getHint()
                                                 ->EvaluateKnownConstInt(ast)
                                                 .getZExtValue());
    return;
  case OMPC_seq_cst:
  case OMPC_acq_rel:
  case OMPC_acquire:
  case OMPC_release:
    clauses.order = omp::ClauseMemoryOrderKindAttr::get(
        context, omp::ClauseMemoryOrderKind::Seq_cst);
    return;
  // These state the default, or Clang has worked them into the directive.
  case OMPC_shared:
  case OMPC_default:
  case OMPC_collapse:
  case OMPC_relaxed:
  case OMPC_read:
  case OMPC_write:
  case OMPC_update:
  case OMPC_capture:
    return;
  default:
    break;
  }
  throw Unsupported{{},
                    "the clause '" +
                        getOpenMPClauseName(clause->getClauseKind()).str() +
                        "'"};
}

Clauses FunctionImporter::readClauses(const Directive *directive) {
  Clauses clauses;
  for (const clang::OMPClause *clause : directive->clauses())
    blame(clause->getBeginLoc(), [&] { readClause(clause, clauses); });
  return clauses;
}
