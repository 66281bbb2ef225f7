//===- Directives.cpp - OpenMP's directives -------------------------------===//

#include "FunctionImporter.h"

#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace mlir::tile::c;
using enum llvm::omp::Directive;

void FunctionImporter::fillRegion(Region &region, const Clauses &clauses,
                                  function_ref<void()> fill) {
  OpBuilder::InsertionGuard guard(builder);
  llvm::SaveAndRestore restore(addresses);
  Block *entry = builder.createBlock(&region);
  for (const clang::VarDecl *variable : clauses.variables)
    addresses[variable] = entry->addArgument(types.pointer, builder.getLoc());
  inScope(fill);
  if (!isa<omp::WsloopOp>(region.getParentOp()))
    omp::TerminatorOp::create(builder);
}

void FunctionImporter::importAtomic(const clang::OMPAtomicDirective *atomic,
                                    const Clauses &clauses) {
  Place target = getPlace(atomic->getX());
  Type type = types.getScalar(target.type);
  if (target.alignment < types.getSize(target.type))
    throw Unsupported{atomic->getX()->getExprLoc(),
                      "a misaligned atomic access"};
  const Expr *operand = atomic->getExpr(), *update = atomic->getUpdateExpr();
  Value value = operand ? evaluate(operand) : nullptr;
  if (operand && !update)
    value = convert(value, operand->getType(), target.type);
  // The variable that is read into may have another type.
  Place result =
      atomic->getV() ? allocate(target.type.getUnqualifiedType()) : Place();

  bool captures = operand && result.address;
  IntegerAttr hint = captures ? nullptr : clauses.hint;
  omp::ClauseMemoryOrderKindAttr order = captures ? nullptr : clauses.order;
  auto read = [&] {
    omp::AtomicReadOp::create(builder, target.address, result.address,
                              TypeAttr::get(type), hint, order);
  };
  auto change = [&] {
    if (!update) {
      omp::AtomicWriteOp::create(builder, target.address, value, hint, order);
      return;
    }
    auto op = omp::AtomicUpdateOp::create(builder, target.address, nullptr,
                                          hint, order);
    OpBuilder::InsertionGuard guard(builder);
    Value old =
        builder.createBlock(&op.getRegion(), {}, type, builder.getLoc())
            ->getArgument(0);
    const auto *binary = cast<clang::BinaryOperator>(update->IgnoreImpCasts());
    bool isOldLeft = atomic->isXLHSInRHSPart();
    operands[binary->getLHS()->IgnoreImpCasts()] = isOldLeft ? old : value;
    operands[binary->getRHS()->IgnoreImpCasts()] = isOldLeft ? value : old;
    omp::YieldOp::create(builder, evaluate(update));
  };
  if (captures) {
    auto op =
        omp::AtomicCaptureOp::create(builder, clauses.hint, clauses.order);
    fillRegion(op.getRegion(), {}, [&] {
      atomic->isPostfixUpdate() ? (read(), change()) : (change(), read());
    });
  } else {
    operand ? change() : read();
  }
  if (result.address)
    store(convert(load(result), result.type, atomic->getV()->getType()),
          getPlace(atomic->getV()));
}

void FunctionImporter::importDirective(const Directive *directive) {
  llvm::omp::Directive kind = directive->getDirectiveKind();
  if (!llvm::is_contained({OMPD_parallel, OMPD_parallel_for, OMPD_for,
                           OMPD_single, OMPD_master, OMPD_masked, OMPD_critical,
                           OMPD_atomic, OMPD_barrier, OMPD_task, OMPD_taskwait},
                          kind))
    throw Unsupported{
        {}, "the directive '" + getOpenMPDirectiveName(kind).str() + "'"};
  Clauses clauses = readClauses(directive);
  auto fill = [&](Operation *op) {
    fillRegion(op->getRegion(0), clauses,
               [&] { import(directive->getRawStmt()); });
  };
  auto withPrivates = [&](auto operands) {
    static_cast<omp::PrivateClauseOps &>(operands) = clauses.privates;
    return operands;
  };
  const auto *loop = dyn_cast<clang::OMPLoopDirective>(directive);
  switch (kind) {
  case OMPD_parallel:
    static_cast<omp::ReductionClauseOps &>(clauses.parallel) =
        clauses.reductions;
    return fill(
        omp::ParallelOp::create(builder, withPrivates(clauses.parallel)));
  case OMPD_parallel_for:
    // The loop takes the data clauses, so that its bounds see the originals.
    return fillRegion(
        omp::ParallelOp::create(builder, clauses.parallel).getRegion(), {},
        [&] { importParallelLoop(loop, clauses); });
  case OMPD_for:
    return importParallelLoop(loop, clauses);
  case OMPD_single: {
    omp::SingleOperands single;
    single.nowait = clauses.nowait;
    return fill(omp::SingleOp::create(builder, withPrivates(single)));
  }
  case OMPD_master:
    return fill(omp::MasterOp::create(builder));
  case OMPD_masked:
    return fill(omp::MaskedOp::create(builder, clauses.filter));
  case OMPD_critical: {
    std::string name = cast<clang::OMPCriticalDirective>(directive)
                           ->getDirectiveName()
                           .getAsString();
    auto declare = [&](StringRef symbol) {
      OpBuilder detached(builder.getContext());
      return omp::CriticalDeclareOp::create(detached, builder.getLoc(),
                                            builder.getStringAttr(symbol),
                                            clauses.hint);
    };
    return fill(omp::CriticalOp::create(
        builder, name.empty() ? nullptr
                              : globals.declareOnce(
                                    openmp::kCriticalPrefix + name, declare)));
  }
  case OMPD_atomic:
    return importAtomic(cast<clang::OMPAtomicDirective>(directive), clauses);
  case OMPD_task:
    return fill(omp::TaskOp::create(builder, withPrivates(clauses.task)));
  case OMPD_taskwait:
    omp::TaskwaitOp::create(builder, nullptr, ValueRange(), clauses.nowait);
    return;
  default:
    omp::BarrierOp::create(builder);
  }
}
