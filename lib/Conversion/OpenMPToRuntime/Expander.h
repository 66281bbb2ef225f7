//===- Expander.h - Running a rule ------------------------------*- C++ -*-===//

#ifndef TILE_LIB_CONVERSION_OPENMPTORUNTIME_EXPANDER_H
#define TILE_LIB_CONVERSION_OPENMPTORUNTIME_EXPANDER_H

#include "Construct.h"
#include "Rules.h"

namespace mlir::tile::openmp {

/// Replaces one operation by the code that a rule describes. What is known now
/// is computed now, and the rest becomes `llvm` operations.
///
/// Only the first error is reported. After it, every function gives a value of
/// the type asked for, so that none has to check.
class Expander {
public:
  Expander(const RuleSet &rules, Symbols &symbols, Operation *op);

  /// Lowers the construct by the first rule that covers it.
  LogicalResult lowerConstruct();

  /// Replaces the call by the body of a `replace`.
  LogicalResult replaceCall(const Definition &replacement);

  struct Argument {
    Datum datum;
    Location location;
  };
  using Arguments = ArrayRef<Argument>;
  using Expansion = Datum(Location, Arguments);

  struct Builtin {
    StringLiteral name;
    unsigned numArguments;
    Expansion Expander::*expand;
  };
  static const Builtin *findBuiltin(StringRef name);

private:
  /// These stop a `def` that calls itself.
  static constexpr unsigned kMaxDepth = 400, kMaxSteps = 100'000;

  // Expander.cpp
  std::monostate fail(Location location, const Twine &message);
  LogicalResult findProperties(Bindings &properties);
  bool covers(const Definition &rule);
  Datum expand(ArrayRef<Statement> block);
  void expand(const Statement &statement);
  void expandWhile(const Statement &statement);
  void expandOutline(const Statement &statement);
  void expandIf(const Statement &statement, const Datum &condition);
  /// Fills `block` with `body`, and a branch to `next`.
  void expandInto(Block *block, ArrayRef<Statement> body, Block *next);
  Block *addBlock();

  // Expressions.cpp
  Argument evaluate(const Expression &expression);
  Datum lookUp(const std::string &name, Location location);
  LLVM::LLVMFuncOp findOutlined(const std::string &name);
  Datum evaluateCall(const Expression &call);
  Datum buildCall(Location location, LLVM::LLVMFuncOp callee,
                  LLVM::LLVMFunctionType type, Arguments arguments);
  Datum evaluateOperator(const Expression &expression);
  Type getType(StringRef name);
  static bool isPointer(const Datum &datum);
  Value toValue(const Argument &argument, Type type);
  /// An integer if it is known now, and otherwise an i1.
  Datum toCondition(const Argument &argument);
  template <typename Known>
  Known getKnown(const Argument &argument, const char *what) {
    if (const auto *known = std::get_if<Known>(&argument.datum))
      return *known;
    fail(argument.location, Twine("expected ") + what);
    return {};
  }

  // Builtins.cpp
  /// Says whether the construct's code can be placed here, and by `verb`.
  bool takeBody(Location location, bool isAllowed, StringRef verb);
  /// Says whether this is the function that has the captured values.
  bool isAtConstruct(Location location);
  int64_t getBytes(const Argument &argument);
  Type getTypeArgument(const Argument &argument);
  Expansion expandBody, expandRun, expandAtomically, expandPack, expandUnpack,
      expandStack, expandShared, expandRecord, expandLoad, expandStore,
      expandSelect;

  const RuleSet &rules;
  Symbols &symbols;
  Operation *op;
  ImplicitLocOpBuilder builder;
  Type i64, pointer;
  Bindings scope;
  unsigned depth = 0, steps = 0;
  bool hasFailed = false, hasPlacedBody = false;
  bool hasPacked = false, hasUnpacked = false;

  Construct construct;
  std::optional<LoopNest> nest;
  std::optional<AtomicAccess> atomic;
  std::optional<Captures> captures;
  /// The captures, as the function that is being outlined has them.
  std::optional<SmallVector<Value>> received;
};

} // namespace mlir::tile::openmp

#endif // TILE_LIB_CONVERSION_OPENMPTORUNTIME_EXPANDER_H
