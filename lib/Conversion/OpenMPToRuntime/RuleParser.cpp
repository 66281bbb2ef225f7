//===- RuleParser.cpp - Reading rule files --------------------------------===//

#include "Expander.h"

#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace mlir::tile::openmp;

static constexpr std::pair<StringLiteral, StringLiteral> kShippedRules[] = {
#include "tile/ShippedRules.inc"
};

/// From the loosest to the tightest.
static constexpr StringLiteral kOperators[] = {"||", "&&", "== != <= >= < >",
                                               "+ -", "* / %"};
static constexpr unsigned kMaxNesting = 200;

static bool hasWord(StringRef words, StringRef word) {
  return llvm::is_contained(llvm::split(words, ' '), word);
}

namespace {
/// What a file shares with those that it includes.
struct Loader {
  /// A file is read only once.
  LogicalResult read(StringRef name, StringRef folder, Location user);
  LogicalResult checkCalls() const;

  RuleSet rules;
  llvm::StringSet<> seen;
  /// A file may call what a later one defines. Each has its number of
  /// arguments.
  SmallVector<std::tuple<Location, std::string, size_t>> calls;
};

/// After an error the text is taken to have ended, so every loop stops.
class RuleParser {
public:
  RuleParser(StringRef text, StringAttr file, Loader &loader)
      : rest(text), lineStart(text.data()), file(file), loader(loader) {}

  LogicalResult parseFile() {
    rest.consume_front("\xEF\xBB\xBF");
    std::vector<Definition> own;
    while (!peek().empty()) {
      Location location = locate();
      if (accept("include"))
        parseInclude(location);
      else if (accept("link"))
        rules.linkerFlags.push_back(parseString());
      else if (accept("extern"))
        parseExtern();
      else if (accept("def"))
        define(rules.definitions, "");
      else if (accept("replace"))
        define(rules.replacements, "replace ");
      else if (accept("rule"))
        own.push_back(parseRule());
      else
        expected("include, link, extern, def, replace or rule");
    }
    rules.rules.insert(rules.rules.begin(), own.begin(), own.end());
    return failure(hasFailed);
  }

private:
  /// The next token, which is empty at the end.
  StringRef peek() {
    while (!rest.empty() && (llvm::isSpace(rest[0]) || rest[0] == '#')) {
      if (rest[0] == '\n')
        ++line, lineStart = rest.data() + 1;
      rest = rest.substr(rest[0] == '#' ? rest.find('\n') : 1);
    }
    if (rest.starts_with('"'))
      return rest.take_front(
          std::min(rest.find_first_of("\"\n", 1), rest.size()) + 1);
    for (StringRef sign : {"...", "->", "==", "!=", "<=", ">=", "&&", "||"})
      if (rest.starts_with(sign))
        return sign;
    StringRef word =
        rest.take_while([](char c) { return llvm::isAlnum(c) || c == '_'; });
    return word.empty() ? rest.take_front() : word;
  }

  std::string take() {
    StringRef token = peek();
    rest = rest.drop_front(token.size());
    return token.str();
  }

  bool accept(StringRef token) { return peek() == token && !take().empty(); }

  Location locate() {
    peek();
    return FileLineColLoc::get(file, line, rest.data() - lineStart + 1);
  }

  void fail(Location location, const Twine &message) {
    if (!std::exchange(hasFailed, true))
      emitError(location, message);
    rest = rest.take_back(0);
  }

  void expected(const Twine &what) {
    std::string token;
    llvm::raw_string_ostream stream(token);
    llvm::printEscapedString(peek().rtrim(), stream);
    fail(locate(), "expected " + what + ", got " +
                       (token.empty() ? "the end" : "'" + token + "'"));
  }

  void expect(StringRef token) {
    if (!accept(token))
      expected("'" + token + "'");
  }

  bool isAtName() {
    return !peek().empty() && (llvm::isAlpha(rest[0]) || rest[0] == '_');
  }

  std::string parseName() {
    if (!isAtName())
      expected("a name");
    return take();
  }

  std::string parseType() {
    if (!llvm::is_contained(kTypeNames, peek()))
      expected("one of the types " + llvm::join(ArrayRef(kTypeNames), ", "));
    return take();
  }

  std::string parseString() {
    StringRef token = peek();
    if (token.size() < 2 || token.front() != '"' || token.back() != '"')
      expected("a string in quotes, on one line");
    return StringRef(take()).slice(1, token.size() - 1).str();
  }

  void parseList(function_ref<void()> parseItem) {
    expect("(");
    if (accept(")"))
      return;
    do
      parseItem();
    while (accept(","));
    expect(")");
  }

  void parseInclude(Location location) {
    std::string name = parseString();
    if (!hasFailed &&
        failed(loader.read(name, llvm::sys::path::parent_path(file), location)))
      hasFailed = true, rest = rest.take_back(0);
  }

  /// A file may override what an included file has defined.
  void claim(const std::string &name, Location location) {
    if (Expander::findBuiltin(name))
      fail(location, "'" + name + "' is built in");
    if (!ownNames.insert(name).second)
      fail(location, "'" + name + "' is already defined in this file");
    rules.externs.erase(name);
    rules.definitions.erase(name);
  }

  bool isKnown(const std::string &name) {
    return locals.contains(name) || llvm::is_contained(kTypeNames, name) ||
           hasWord("true false null pointer_bytes", name) ||
           (construct && hasWord(construct->properties, name));
  }

  std::string parseNewName() {
    if (isKnown(peek().str()))
      fail(locate(), "the name '" + peek() + "' is already in use");
    return parseName();
  }

  void checkUse(const Expression &name, bool needsVariable) {
    if (!isKnown(name.text))
      fail(name.location, "unknown name '" + name.text + "'");
    if (needsVariable && locals[name.text] != Statement::Var)
      fail(name.location,
           "expected a name that 'var' declares, got '" + name.text + "'");
  }

  void parseExtern() {
    Extern function;
    function.isPure = accept("pure");
    Location location = locate();
    std::string name = parseName();
    parseList([&] {
      if (function.isVariadic)
        expected("nothing after '...'");
      if (!(function.isVariadic = accept("...")))
        function.parameters.push_back(parseType());
    });
    if (accept("->"))
      function.result = parseType();
    claim(name, location);
    rules.externs.emplace(name, std::move(function));
  }

  void define(std::map<std::string, Definition> &table, const char *prefix) {
    Definition definition = parseDefinition();
    claim(prefix + definition.name, definition.location);
    table.insert_or_assign(definition.name, definition);
  }

  Definition parseRule() {
    const auto *kind =
        std::ranges::find(kConstructKinds, peek(), &ConstructKind::name);
    if (kind == std::end(kConstructKinds)) {
      kind = nullptr;
      expected("one of the constructs " +
               llvm::join(llvm::map_range(kConstructKinds,
                                          std::mem_fn(&ConstructKind::name)),
                          ", "));
    }
    llvm::SaveAndRestore restore(construct, kind);
    return parseDefinition();
  }

  Definition parseDefinition() {
    llvm::SaveAndRestore scope(locals);
    Definition definition{locate(), parseName()};
    parseList([&] {
      if (construct && !hasWord(construct->clauses, peek()))
        expected("a clause of '" + construct->name + "' (" +
                 construct->clauses + ")");
      Parameter parameter{parseNewName()};
      if (construct && accept("="))
        parameter.fallback = parseExpression();
      locals[parameter.name] = Statement::Let;
      definition.parameters.push_back(std::move(parameter));
    });
    if (construct && accept("when"))
      definition.guard = parseExpression();
    definition.body = parseBlock();
    for (const auto &[name, location] : unusedOutlines)
      fail(location, "'" + name + "' is never called or passed");
    return definition;
  }

  /// Later stages recurse over the tree.
  void deepen() {
    if (++nesting > kMaxNesting)
      fail(locate(),
           "this is nested more than " + Twine(kMaxNesting) + " deep");
  }

  std::vector<Statement> parseBlock() {
    llvm::SaveAndRestore scope(locals);
    std::vector<Statement> block;
    expect("{");
    while (!peek().empty() && peek() != "}")
      block.push_back(parseStatement());
    expect("}");
    return block;
  }

  Statement parseStatement() {
    llvm::SaveAndRestore restore(nesting);
    deepen();
    Statement statement{Statement::Evaluate, locate()};
    auto startsWith = [&](StringRef keyword, Statement::Kind kind) {
      return accept(keyword) && (statement.kind = kind, true);
    };
    if (startsWith("let", Statement::Let) ||
        startsWith("var", Statement::Var)) {
      statement.name = parseNewName();
      if (statement.kind == Statement::Var)
        statement.type = accept(":") ? parseType() : "i64";
      expect("=");
      statement.value = parseExpression();
    } else if (startsWith("if", Statement::If) ||
               startsWith("while", Statement::While)) {
      statement.value = parseExpression();
      statement.body = parseBlock();
      if (statement.kind == Statement::If && accept("else"))
        statement.otherwise =
            peek() == "if" ? std::vector{parseStatement()} : parseBlock();
    } else if (startsWith("outline", Statement::Outline)) {
      parseOutline(statement);
    } else if (startsWith("return", Statement::Return)) {
      statement.value = parseExpression();
      if (construct || nesting > 1 || peek() != "}")
        fail(statement.location,
             "'return' can only end a 'def' or a 'replace'");
    } else if (isAtName()) {
      statement.value = parseOperand();
      if (statement.value->kind == Expression::Name) {
        statement.kind = Statement::Assign;
        statement.name = statement.value->text;
        checkUse(*statement.value, /*needsVariable=*/true);
        expect("=");
        statement.value = parseExpression();
      }
    } else {
      expected("a statement");
    }
    if (!statement.name.empty())
      locals.try_emplace(statement.name, statement.kind);
    return statement;
  }

  void parseOutline(Statement &statement) {
    if (!construct || !hasWord(construct->properties, "capture_bytes"))
      fail(statement.location,
           "only a rule for 'parallel' or 'task' can outline");
    statement.name = parseNewName();
    unusedOutlines.emplace(statement.name, statement.location);
    llvm::SaveAndRestore scope(locals);
    parseList([&] {
      if (peek() == "captures")
        return statement.parameters.push_back({parseOperand().text});
      std::string name = parseNewName();
      expect(":");
      locals[name] = Statement::Let;
      statement.parameters.push_back({name, parseType()});
    });
    if (accept("->"))
      statement.type = parseType();
    statement.body = parseBlock();
  }

  /// As a call of `select`, which is 1 or 0.
  static Expression test(Expression condition, bool ifTrue = true) {
    Location at = condition.location;
    Expression yes{Expression::Integer, at, "", ifTrue}, no = yes;
    no.integer = !ifTrue;
    return {Expression::Call, at, "select", 0, {std::move(condition), yes, no}};
  }

  Expression parseExpression(size_t level = 0) {
    if (level == std::size(kOperators))
      return parseOperand();
    llvm::SaveAndRestore restore(nesting);
    Expression left = parseExpression(level + 1);
    while (hasWord(kOperators[level], peek())) {
      deepen();
      Expression both{Expression::Operator, locate(), take()};
      both.operands = {std::move(left), parseExpression(level + 1)};
      if (both.text == "&&" || both.text == "||") {
        left = test(both.operands[0]);
        left.operands[both.text == "&&" ? 1 : 2] = test(both.operands[1]);
      } else {
        left = std::move(both);
      }
    }
    return left;
  }

  Expression parseOperand() {
    llvm::SaveAndRestore restore(nesting);
    deepen();
    Location location = locate();
    Expression zero{Expression::Integer, location, ""};
    if (accept("-"))
      return {Expression::Operator, location, "-", 0, {zero, parseOperand()}};
    if (accept("!"))
      return test(parseOperand(), /*ifTrue=*/false);
    if (peek().starts_with('"'))
      return {Expression::String, location, parseString()};
    if (accept("(")) {
      Expression inner = parseExpression();
      expect(")");
      return inner;
    }
    if (!isAtName() && peek() != "&") {
      StringRef digits = peek();
      unsigned radix = digits.consume_front("0x") ? 16 : 10;
      if (digits.getAsInteger(radix, zero.integer))
        expected("a name, a string or a 64-bit integer");
      take();
      return zero;
    }
    Expression named{accept("&") ? Expression::Address : Expression::Name,
                     location, parseName()};
    unusedOutlines.erase(named.text);
    if (named.kind == Expression::Address || peek() != "(") {
      checkUse(named, /*needsVariable=*/named.kind == Expression::Address);
      return named;
    }
    named.kind = Expression::Call;
    parseList([&] { named.operands.push_back(parseExpression()); });
    if (!locals.contains(named.text) ||
        locals[named.text] != Statement::Outline)
      loader.calls.emplace_back(location, named.text, named.operands.size());
    return named;
  }

  StringRef rest;
  const char *lineStart;
  unsigned line = 1, nesting = 0;
  bool hasFailed = false;
  StringAttr file;
  Loader &loader;
  RuleSet &rules = loader.rules;
  llvm::StringSet<> ownNames;
  /// Null outside a rule.
  const ConstructKind *construct = nullptr;
  std::map<std::string, Statement::Kind> locals;
  std::map<std::string, Location> unusedOutlines;
};
} // namespace

LogicalResult Loader::read(StringRef name, StringRef folder, Location user) {
  auto parse = [&](StringRef text, const Twine &file, StringRef identity) {
    RuleParser parser(text, StringAttr::get(user.getContext(), file), *this);
    return seen.insert(identity).second ? parser.parseFile() : success();
  };
  for (auto [shipped, text] : kShippedRules)
    if (name == shipped)
      return parse(text, name + ".rules", name);

  SmallString<128> path(llvm::sys::path::is_absolute(name) ? "" : folder), real;
  llvm::sys::path::append(path, name);
  auto buffer = llvm::MemoryBuffer::getFile(path);
  if (!buffer)
    return emitError(user, "expected the OpenMP runtime to be libomp, libgomp, "
                           "pool, pmsis or a rule file, but cannot read '")
           << path << "': " << buffer.getError().message();
  return parse((*buffer)->getBuffer(), path,
               llvm::sys::fs::real_path(path, real) ? path : real);
}

LogicalResult Loader::checkCalls() const {
  for (const auto &[location, name, given] : calls) {
    size_t least = 0;
    bool takesMore = name == "record";
    if (const Expander::Builtin *builtin = Expander::findBuiltin(name)) {
      least = builtin->numArguments;
    } else if (rules.definitions.contains(name)) {
      least = rules.definitions.at(name).parameters.size();
    } else if (rules.externs.contains(name)) {
      least = rules.externs.at(name).parameters.size();
      takesMore = rules.externs.at(name).isVariadic;
    } else {
      return emitError(location,
                       "no 'def' or 'extern' declares '" + name + "'");
    }
    if (given < least || (given > least && !takesMore))
      return emitError(location, "expected ")
             << least << " arguments for '" << name << "', got " << given;
  }
  return success();
}

FailureOr<RuleSet> tile::openmp::loadRules(StringRef runtime,
                                           MLIRContext *context) {
  Loader loader;
  if (failed(loader.read(runtime, "", UnknownLoc::get(context))) ||
      failed(loader.checkCalls()))
    return failure();
  return std::move(loader.rules);
}
