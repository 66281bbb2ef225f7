//===- ModuleParser.cpp - Reads a module's declarations -------------------===//

#include "Parser.h"

#include <algorithm>
#include <charconv>
#include <cstring>

namespace mlir::tile::simulator {

Variable parseVariable(TokenStream &tokens, Space space) {
  Variable variable{.space = space, .type = findType("b8")};
  if (tokens.consume(".align"))
    variable.alignment = tokens.expectInteger(1, 1 << 16);
  std::string_view typeName = tokens.peek().text;
  const Type *type = findType(typeName.substr(1));
  if (!type || type->kind == Type::Predicate) {
    tokens.failExpecting("a type");
    return variable;
  }
  tokens.next();
  variable.type = type;
  variable.size = type->getWidth() / 8;
  variable.alignment = std::max(variable.alignment, variable.size);

  // A parameter may describe what it points to.
  while (tokens.peek().text.starts_with('.'))
    if (tokens.next().text == ".align")
      tokens.expectInteger();
  variable.name = tokens.expectName();
  while (tokens.consume("[")) {
    variable.size *=
        tokens.peek().text == "]"
            ? 0
            : tokens.expectInteger(0, UINT32_MAX / (variable.size + 1));
    tokens.expect("]");
  }
  return variable;
}

namespace {

class ModuleParser {
public:
  ModuleParser(Module &module, const Architecture &architecture)
      : module(module), architecture(architecture), tokens(module.text) {}

  runtime::Outcome parse();

private:
  void parseTarget();
  void parseFile();
  void parseDirective();
  void parseModuleVariable(Space space);
  void parseInitializer(const Variable &variable, std::byte *data);
  uint64_t parseInitialValue();
  std::vector<Variable> parseParameters();
  std::pair<std::string_view, Function> parseFunction();

  Module &module;
  const Architecture &architecture;
  TokenStream tokens;
  ModuleScope scope;
  std::vector<std::pair<std::string_view, Function>> entries;
  TileStatus failure = TILE_ERROR_INVALID_ARTIFACT;
};

} // namespace

void ModuleParser::parseTarget() {
  tokens.expect(".target");
  if (!tokens.peek().text.starts_with("sm_"))
    return tokens.failExpecting("a target such as 'sm_80'");
  scope.target = tokens.next().text;
  const char *end = scope.target.data() + scope.target.size();
  bool hasSuffix =
      std::from_chars(scope.target.data() + 3, end, scope.targetVersion).ptr !=
      end;
  // Code for a target with a suffix runs on that chip alone.
  if (hasSuffix ? scope.target != architecture.name
                : scope.targetVersion > architecture.version) {
    failure = TILE_ERROR_UNSUPPORTED_MACHINE;
    tokens.fail(concat("code for ", scope.target, " cannot run on ",
                       architecture.name));
  }
  while (tokens.consume(","))
    tokens.expectName();
}

/// Undoes the escapes that LLVM writes: a character, or three octal digits.
static std::string unquote(std::string_view text) {
  std::string result;
  for (size_t i = 1; i + 1 < text.size(); ++i) {
    char c = text[i];
    if (c == '\\') {
      c = text[++i];
      unsigned code = 0;
      const char *digits = text.data() + i;
      if (i + 3 < text.size() &&
          std::from_chars(digits, digits + 3, code, 8).ptr == digits + 3) {
        c = char(code);
        i += 2;
      }
    }
    result += c;
  }
  return result;
}

void ModuleParser::parseFile() {
  std::string &path = module.files[tokens.expectInteger()];
  // A directory may come before the name.
  while (tokens.peek().kind == Token::String) {
    std::string part = unquote(tokens.next().text);
    path = path.empty() || part.starts_with('/') ? part : path + "/" + part;
  }
  tokens.skipLine();
}

uint64_t ModuleParser::parseInitialValue() {
  if (tokens.peek().kind != Token::Word)
    return tokens.expectLiteral().bits;
  bool isGeneric = tokens.consume("generic");
  if (isGeneric)
    tokens.expect("(");
  std::string_view name = tokens.expectName();
  auto found = scope.variables.find(name);
  if (found == scope.variables.end() || found->second.space == Space::Shared) {
    tokens.fail(concat("'", name, "' is not a global or constant variable"));
    return 0;
  }
  uint64_t address = found->second.address;
  if (isGeneric) {
    tokens.expect(")");
    address += getWindow(found->second.space);
  }
  return address + (tokens.consume("+") ? tokens.expectLiteral().bits : 0);
}

void ModuleParser::parseInitializer(const Variable &variable, std::byte *data) {
  bool isList = tokens.consume("{");
  uint64_t elementBytes = variable.type->getWidth() / 8, offset = 0;
  do {
    size_t start = tokens.getPosition();
    uint64_t value = parseInitialValue();
    if (variable.type->isFloat()) {
      tokens.seek(start);
      value = convertLiteral(tokens.expectLiteral(), *variable.type);
    }
    if (offset == variable.size)
      return tokens.fail(concat("too many values for '", variable.name, "'"));
    std::memcpy(data + offset, &value, elementBytes);
    offset += elementBytes;
  } while (isList && tokens.consume(","));
  if (isList)
    tokens.expect("}");
}

void ModuleParser::parseModuleVariable(Space space) {
  constexpr uint64_t constantBankBytes = 64 << 10;
  Variable variable = parseVariable(tokens, space);
  std::byte *data = nullptr;
  if (space == Space::Constant) {
    variable.address = alignTo(module.constantBank.size(), variable.alignment);
    uint64_t end = variable.address + variable.size;
    if (end > constantBankBytes)
      return tokens.fail(concat("expected at most ", constantBankBytes,
                                " bytes of constants, got ", end));
    module.constantBank.resize(end);
    data = module.constantBank.data() + variable.address;
  } else if (space == Space::Global) {
    variable.address = module.memory.allocate(variable.size);
    if (!variable.address)
      return tokens.fail(concat("cannot allocate '", variable.name, "'"));
    module.globalVariables.push_back(variable.address);
    data = module.memory.find(variable.address, variable.size);
    std::fill_n(data, variable.size, std::byte(0));
  }
  scope.variables[variable.name] = variable;
  if (data && tokens.consume("="))
    parseInitializer(variable, data);
  tokens.expect(";");
}

std::vector<Variable> ModuleParser::parseParameters() {
  std::vector<Variable> parameters;
  if (!tokens.consume("(") || tokens.consume(")"))
    return parameters;
  do {
    tokens.expect(".param");
    parameters.push_back(parseVariable(tokens, Space::Param));
  } while (tokens.consume(","));
  tokens.expect(")");
  return parameters;
}

/// Bodies are skipped for now, since they may name what is declared later.
std::pair<std::string_view, Function> ModuleParser::parseFunction() {
  Function function;
  function.results = parseParameters();
  std::string_view name = tokens.expectName();
  function.parameters = parseParameters();
  tokens.consume(".noreturn");
  if (!tokens.consume(";")) {
    function.definition = tokens.getPosition();
    while (!tokens.atEnd() && tokens.peek().text != "{")
      tokens.next();
    tokens.skipBrackets("{", "}");
  }
  return {name, function};
}

void ModuleParser::parseDirective() {
  std::string_view directive = tokens.next().text;
  if (directive == ".visible" || directive == ".extern" || directive == ".weak")
    directive = tokens.next().text;

  if (directive == ".entry") {
    if (auto entry = parseFunction(); entry.second.definition)
      entries.push_back(std::move(entry));
  } else if (directive == ".func") {
    if (auto [name, function] = parseFunction();
        !scope.functions[name].definition)
      scope.functions[name] = function;
  } else if (directive == ".global") {
    parseModuleVariable(Space::Global);
  } else if (directive == ".const") {
    parseModuleVariable(Space::Constant);
  } else if (directive == ".shared") {
    parseModuleVariable(Space::Shared);
  } else if (directive == ".file") {
    parseFile();
  } else if (directive == ".section") {
    tokens.next();
    tokens.skipBrackets("{", "}");
  } else if (directive == ".pragma") {
    tokens.skipLine();
  } else {
    tokens.fail(concat("unknown directive '", directive, "'"));
  }
}

runtime::Outcome ModuleParser::parse() {
  tokens.expect(".version");
  tokens.expectLiteral();
  parseTarget();
  tokens.expect(".address_size");
  tokens.expect("64");
  while (!tokens.atEnd())
    parseDirective();

  for (const auto &[name, entry] : entries) {
    tokens.seek(*entry.definition);
    auto [kernel, isNew] = module.kernels.try_emplace(name);
    if (!isNew)
      tokens.fail(concat("kernel '", name, "' is defined twice"));
    kernel->second.module = &module;
    kernel->second.name = name;
    parseKernel(tokens, scope, entry, kernel->second);
  }
  if (tokens.getError())
    return {failure, *tokens.getError()};
  return {};
}

uint64_t convertLiteral(Literal literal, const Type &type) {
  if (literal.kind == Literal::F32 && type.isF64())
    return encodeFloat(toF32(literal.bits), type);
  if (literal.kind == Literal::F64 && type.isFloat())
    return encodeFloat(std::bit_cast<double>(literal.bits), type);
  return literal.bits;
}

runtime::Outcome parseModule(Module &module, const Architecture &architecture) {
  return ModuleParser(module, architecture).parse();
}

} // namespace mlir::tile::simulator
