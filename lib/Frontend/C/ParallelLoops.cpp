//===- ParallelLoops.cpp - The loops that a team shares -------------------===//

#include "FunctionImporter.h"

#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace mlir::tile::c;
using enum clang::BinaryOperatorKind;

/// `for (variable = first; variable RELATION limit; variable += step)`.
struct FunctionImporter::CountedLoop {
  const clang::VarDecl *variable;
  /// That in which they are compared, and in which the bounds are given.
  QualType type;
  clang::BinaryOperatorKind relation;
  Value first, limit;
  /// In 64 bits.
  Value step;
  const clang::Stmt *body;
};

static bool refersTo(const clang::Expr *expression,
                     const clang::Decl *variable) {
  const auto *name =
      dyn_cast<clang::DeclRefExpr>(expression->IgnoreParenImpCasts());
  return name && name->getDecl()->getCanonicalDecl() == variable;
}

/// Clang has checked that the loop has OpenMP's canonical form.
FunctionImporter::CountedLoop
FunctionImporter::analyzeLoop(const clang::Stmt *statement) {
  const auto *source = dyn_cast<clang::ForStmt>(statement->IgnoreContainers());
  if (!source)
    throw Unsupported{statement->getBeginLoc(), "code between collapsed loops"};
  CountedLoop loop;
  loop.body = source->getBody();
  const Expr *first;
  if (const auto *declaration = dyn_cast<clang::DeclStmt>(source->getInit())) {
    loop.variable = cast<clang::VarDecl>(declaration->getSingleDecl());
    evaluateLengths(loop.variable->getType());
    first = loop.variable->getInit();
  } else {
    const auto *assignment = cast<clang::BinaryOperator>(
        cast<Expr>(source->getInit())->IgnoreParens());
    const auto *name =
        cast<clang::DeclRefExpr>(assignment->getLHS()->IgnoreParens());
    loop.variable = cast<clang::VarDecl>(name->getDecl())->getCanonicalDecl();
    first = assignment->getRHS();
  }

  const auto *test =
      cast<clang::BinaryOperator>(source->getCond()->IgnoreParenImpCasts());
  bool isLeft = refersTo(test->getLHS(), loop.variable);
  loop.relation =
      isLeft ? test->getOpcode()
             : clang::BinaryOperator::reverseComparisonOp(test->getOpcode());
  loop.type = test->getLHS()->getType();
  if (loop.type->isFloatingType())
    throw Unsupported{test->getExprLoc(), "a floating-point bound"};
  loop.first = convert(evaluate(first), loop.variable->getType(), loop.type);
  loop.limit = evaluate(isLeft ? test->getRHS() : test->getLHS());

  const Expr *increment = source->getInc()->IgnoreParens();
  Type i64 = builder.getI64Type();
  if (const auto *unary = dyn_cast<clang::UnaryOperator>(increment)) {
    loop.step = getConstant(i64, unary->isIncrementOp() ? 1 : -1);
    return loop;
  }
  const auto *sum = cast<clang::BinaryOperator>(increment);
  if (sum->getOpcode() == BO_Assign)
    sum = cast<clang::BinaryOperator>(sum->getRHS()->IgnoreParenImpCasts());
  // Its conversion to an unsigned type would hide that a step is negative.
  const Expr *amount =
      refersTo(sum->getLHS(), loop.variable) ? sum->getRHS() : sum->getLHS();
  if (const auto *cast = dyn_cast<clang::ImplicitCastExpr>(amount))
    if (cast->getCastKind() == clang::CK_IntegralCast)
      amount = cast->getSubExpr();
  loop.step = convert(evaluate(amount), amount->getType(), ast.LongLongTy);
  if (sum->getOpcode() == BO_Sub || sum->getOpcode() == BO_SubAssign)
    loop.step = LLVM::SubOp::create(builder, getConstant(i64, 0), loop.step);
  return loop;
}

Value FunctionImporter::countIterations(const CountedLoop &loop) {
  Type i64 = builder.getI64Type();
  Value zero = getConstant(i64, 0);
  Value goesUp = compare(BO_GT, ast.LongLongTy, loop.step, zero);
  auto orient = [&](Value number) -> Value {
    return LLVM::SelectOp::create(builder, goesUp, number,
                                  LLVM::SubOp::create(builder, zero, number));
  };
  auto widen = [&](Value bound) {
    return convert(bound, loop.type, ast.LongLongTy);
  };
  Value span = orient(
      LLVM::SubOp::create(builder, widen(loop.limit), widen(loop.first)));
  if (loop.type->isPointerType())
    span = LLVM::UDivOp::create(
        builder, span,
        resize(getSize(loop.variable->getType()->getPointeeType()), i64,
               /*isSigned=*/false));
  bool isInclusive = loop.relation == BO_LE || loop.relation == BO_GE;
  span = LLVM::SubOp::create(builder, span, getConstant(i64, !isInclusive));
  // A loop that does not run may have a step of 0.
  Value stride =
      LLVM::UMaxOp::create(builder, orient(loop.step), getConstant(i64, 1));
  Value count =
      LLVM::AddOp::create(builder, LLVM::UDivOp::create(builder, span, stride),
                          getConstant(i64, 1));
  return LLVM::SelectOp::create(
      builder, compare(loop.relation, loop.type, loop.first, loop.limit), count,
      zero);
}

void FunctionImporter::importParallelLoop(
    const clang::OMPLoopDirective *directive, Clauses clauses) {
  for (const Expr *counter : directive->dependent_counters())
    if (counter)
      throw Unsupported{{}, "a collapsed loop whose bounds depend on another"};
  SmallVector<CountedLoop> loops;
  const clang::Stmt *body = directive->getRawStmt();
  while (loops.size() < directive->getLoopsNumber())
    body = loops.emplace_back(analyzeLoop(body)).body;

  // `omp.loop_nest` takes signed bounds of one type. Other loops count from 0.
  bool isDirect = loops.size() == 1 && loops[0].type->isSignedIntegerType();
  omp::LoopNestOperands bounds;
  bounds.collapseNumLoops = builder.getI64IntegerAttr(loops.size());
  if (isDirect && (loops[0].relation == BO_LE || loops[0].relation == BO_GE))
    bounds.loopInclusive = builder.getUnitAttr();
  Type type = isDirect ? loops[0].first.getType() : builder.getI64Type();
  for (const CountedLoop &loop : loops) {
    bounds.loopLowerBounds.push_back(isDirect ? loop.first
                                              : getConstant(type, 0));
    bounds.loopUpperBounds.push_back(isDirect ? loop.limit
                                              : countIterations(loop));
    bounds.loopSteps.push_back(isDirect
                                   ? resize(loop.step, type, /*isSigned=*/true)
                                   : getConstant(type, 1));
  }

  static_cast<omp::PrivateClauseOps &>(clauses.loop) = clauses.privates;
  static_cast<omp::ReductionClauseOps &>(clauses.loop) = clauses.reductions;
  clauses.loop.nowait = clauses.nowait;
  fillRegion(
      omp::WsloopOp::create(builder, clauses.loop).getRegion(), clauses, [&] {
        auto nest = omp::LoopNestOp::create(builder, bounds);
        Block *entry = builder.createBlock(&nest.getRegion());
        for (const CountedLoop &loop : loops) {
          QualType own = loop.variable->getType();
          Value index = entry->addArgument(type, builder.getLoc());
          if (!isDirect) {
            index = LLVM::MulOp::create(builder, index, loop.step);
            if (own->isPointerType())
              index = advance(loop.first, own->getPointeeType(),
                              resize(index, types.size, /*isSigned=*/true));
            else
              index = LLVM::AddOp::create(
                  builder, loop.first,
                  resize(index, loop.first.getType(), /*isSigned=*/true));
          }
          Place place = allocate(own);
          store(convert(index, loop.type, own), place);
          addresses[loop.variable] = place.address;
        }
        Block *latch = addBlock();
        llvm::SaveAndRestore restore(onContinue, {latch, savedStacks.size()});
        import(body);
        continueIn(latch);
        omp::YieldOp::create(builder, ValueRange());
      });
}
