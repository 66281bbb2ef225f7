//===- FunctionImporter.h - The body of a C function ------------*- C++ -*-===//

#ifndef TILE_LIB_FRONTEND_C_FUNCTIONIMPORTER_H
#define TILE_LIB_FRONTEND_C_FUNCTIONIMPORTER_H

#include "Globals.h"
#include "tile/Dialect/OpenMP/Transforms/Utils.h"

#include "mlir/Dialect/OpenMP/OpenMPDialect.h"
#include "clang/AST/StmtOpenMP.h"
#include "llvm/ADT/ScopeExit.h"

namespace mlir::tile::c {

/// An object in memory.
struct Place {
  Value address;
  clang::QualType type;
  unsigned alignment;
  /// Members of a union may be read as another type than they were written.
  bool isInUnion = false;
};

/// The clauses of a directive, as the operations take them.
struct Clauses {
  omp::ParallelOperands parallel;
  omp::WsloopOperands loop;
  omp::TaskOperands task;
  omp::PrivateClauseOps privates;
  omp::ReductionClauseOps reductions;
  /// Those of `privates`, then those of `reductions`.
  SmallVector<const clang::VarDecl *> variables;
  omp::ClauseMemoryOrderKindAttr order;
  IntegerAttr hint;
  Value filter;
  UnitAttr nowait;
};

/// Every variable lies in memory, as with Clang; LLVM takes it from there.
class FunctionImporter {
public:
  explicit FunctionImporter(Globals &globals);

  void importBody(const clang::FunctionDecl *function, LLVM::LLVMFuncOp op);

private:
  using Expr = clang::Expr;
  using QualType = clang::QualType;
  using Directive = clang::OMPExecutableDirective;

  /// Runs `work` with the location of `node`, for its operations and errors.
  template <typename Work>
  auto at(const clang::Stmt *node, Work work) {
    const auto *expression = dyn_cast<Expr>(node);
    clang::SourceLocation place =
        expression ? expression->getExprLoc() : node->getBeginLoc();
    llvm::scope_exit restore(
        [&, outer = builder.getLoc()] { builder.setLoc(outer); });
    builder.setLoc(globals.locate(place));
    return blame(place, work);
  }

  // Statements.cpp
  struct JumpTarget {
    Block *block = nullptr;
    size_t numSavedStacks = 0;
  };
  void import(const clang::Stmt *statement);
  void importStatement(const clang::Stmt *statement);
  void importDeclaration(const clang::Decl *declaration);
  void importIf(const clang::IfStmt *statement);
  void importLoop(const Expr *condition, const Expr *step,
                  const clang::Stmt *body, bool testsFirst);
  void importSwitch(const clang::SwitchStmt *statement);
  /// Frees the arrays and structures that `work` declares.
  void inScope(function_ref<void()> work);
  Block *addBlock();
  void continueIn(Block *block);
  void jumpTo(JumpTarget target);

  // Places.cpp
  Place getPlace(const Expr *expression);
  Place findPlace(const Expr *expression);
  Place getPointee(const Expr *pointer);
  Place allocate(QualType type, unsigned alignment = 0);
  Value load(const Place &place);
  void store(Value value, const Place &place);
  void initialize(const Place &place, const Expr *initializer);
  void copy(const Place &place, const Expr *source);
  /// Computes the lengths of the variable-length arrays in `type`.
  void evaluateLengths(QualType type);
  /// Strips those arrays from `type`, and returns `count` times their lengths.
  Value multiplyByLengths(Value count, QualType &type);
  Value getSize(QualType type);
  Value advance(Value pointer, QualType element, Value index);

  // Expressions.cpp
  /// Null for an expression that is void.
  Value evaluate(const Expr *expression);
  Value evaluateHere(const Expr *expression);
  void discard(const Expr *expression);
  Value evaluateCondition(const Expr *expression);
  Value evaluateCast(const clang::CastExpr *cast);
  Value evaluateCall(const clang::CallExpr *call);
  Value classifyFloat(unsigned builtin, const Expr *operand);
  Value evaluateConstant(const Expr *expression);
  Value evaluateStatements(const clang::StmtExpr *expression);
  /// Evaluates one of two alternatives, whose values may be null.
  Value choose(Value condition, function_ref<Value()> yes,
               function_ref<Value()> no);

  // Operators.cpp
  Value evaluateUnary(const clang::UnaryOperator *unary);
  Value evaluateBinary(const clang::BinaryOperator *binary);
  Value compute(const clang::BinaryOperator *binary, Value left,
                QualType leftType, Value right, QualType rightType);
  Value computeArithmetic(clang::BinaryOperatorKind kind, QualType type,
                          Value left, Value right);
  Value fuseMultiplyAdd(bool subtracts, Value left, Value right);
  Value compare(clang::BinaryOperatorKind kind, QualType type, Value left,
                Value right);
  Value isNonzero(Value value);
  Value resize(Value value, Type type, bool isSigned);
  Value convert(Value value, QualType from, QualType to);
  Value getConstant(Type type, int64_t value);

  // Clauses.cpp
  Clauses readClauses(const Directive *directive);
  void readClause(const clang::OMPClause *clause, Clauses &clauses);
  void addPrivate(const Expr *item, bool isFirst, Clauses &clauses);
  void addReduction(const Expr *item, StringRef sign, Clauses &clauses);
  Value getIdentity(StringRef sign, QualType type);
  Value combine(StringRef sign, QualType type, Value left, Value right);

  // Directives.cpp
  void importDirective(const Directive *directive);
  /// Builds `region`, whose arguments stand for the variables of `clauses`.
  void fillRegion(Region &region, const Clauses &clauses,
                  function_ref<void()> fill);
  void importAtomic(const clang::OMPAtomicDirective *atomic,
                    const Clauses &clauses);

  // ParallelLoops.cpp
  struct CountedLoop;
  CountedLoop analyzeLoop(const clang::Stmt *statement);
  Value countIterations(const CountedLoop &loop);
  void importParallelLoop(const clang::OMPLoopDirective *directive,
                          Clauses clauses);

  Globals &globals;
  clang::ASTContext &ast;
  Types &types;
  ImplicitLocOpBuilder builder;
  DenseMap<const clang::Decl *, Value> addresses;
  /// The lengths of arrays, and the operands of an atomic update.
  DenseMap<const Expr *, Value> lengths, operands;
  DenseMap<const clang::SwitchCase *, Block *> cases;
  SmallVector<Value> savedStacks;
  /// Variables whose memory can be reused once their scope ends.
  SmallVector<Value> liveVariables;
  /// A case may jump past a declaration, and so past the start of its life.
  bool isInSwitch = false;
  JumpTarget onBreak, onContinue;
};

} // namespace mlir::tile::c

#endif // TILE_LIB_FRONTEND_C_FUNCTIONIMPORTER_H
