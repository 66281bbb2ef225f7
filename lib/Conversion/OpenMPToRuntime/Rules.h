//===- Rules.h - The syntax tree of a rule file -----------------*- C++ -*-===//
//
// docs/openmp-rules.md describes the language.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_CONVERSION_OPENMPTORUNTIME_RULES_H
#define TILE_LIB_CONVERSION_OPENMPTORUNTIME_RULES_H

#include "mlir/IR/Location.h"

#include <map>

namespace mlir::tile::openmp {

inline constexpr StringLiteral kTypeNames[] = {"i8",    "i16", "i32", "i64",
                                               "isize", "f64", "ptr"};

struct Expression {
  enum Kind { Integer, String, Name, Address, Call, Operator };

  Kind kind;
  Location location;
  /// The string, the name, or the operator.
  std::string text;
  int64_t integer = 0;
  std::vector<Expression> operands = {};
};

struct Parameter {
  std::string name;
  /// Of an outlined function; empty for `captures`.
  std::string type = {};
  /// Of a rule: the value of the clause where a construct lacks it.
  std::optional<Expression> fallback = {};
};

struct Statement {
  enum Kind { Let, Var, Assign, If, While, Outline, Return, Evaluate };

  Kind kind;
  Location location;
  std::string name = {};
  /// Of a variable, or of an outlined function's result.
  std::string type = {};
  std::optional<Expression> value = {};
  std::vector<Parameter> parameters = {};
  std::vector<Statement> body = {}, otherwise = {};
};

struct Extern {
  std::vector<std::string> parameters;
  /// Empty if there is none.
  std::string result;
  bool isVariadic = false, isPure = false;
};

/// A `def`, a `replace` or a `rule`.
struct Definition {
  Location location;
  std::string name;
  std::vector<Parameter> parameters = {};
  std::optional<Expression> guard = {};
  std::vector<Statement> body = {};
};

struct RuleSet {
  std::map<std::string, Extern> externs;
  std::map<std::string, Definition> definitions, replacements;
  /// In the order in which they are tried.
  std::vector<Definition> rules;
  SmallVector<std::string> linkerFlags;
};

/// Reads and checks the rules that are shipped as `runtime`, or else that file.
FailureOr<RuleSet> loadRules(StringRef runtime, MLIRContext *context);

} // namespace mlir::tile::openmp

#endif // TILE_LIB_CONVERSION_OPENMPTORUNTIME_RULES_H
