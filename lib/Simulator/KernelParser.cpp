//===- KernelParser.cpp - Reads a kernel's body ---------------------------===//
//
// Resolves names to rows and labels to positions, inlines calls, and hands
// every other instruction to the decoder.
//
//===----------------------------------------------------------------------===//

#include "Decoder.h"
#include "Parser.h"

#include <algorithm>
#include <charconv>
#include <ranges>
#include <utility>

namespace mlir::tile::simulator {

/// Inlining could otherwise grow a small file without bound.
static constexpr size_t mostInstructions = 1 << 22;
static constexpr size_t deepestCall = 64;
static constexpr uint64_t mostLocalBytes = 512 << 10;
static constexpr uint64_t mostParameterBytes = 32764;

namespace {

/// What one pair of braces declares.
struct Scope {
  /// `%r<9>` declares `%r0` to `%r8`, which get rows when they are first used.
  struct RegisterRange {
    unsigned bits;
    uint64_t count;
  };
  /// A branch target whose label may be yet to come.
  struct LabelUse {
    std::string_view label;
    size_t pc, index, position;
  };

  uint64_t localBytesOutside = 0;
  std::map<std::string_view, RegisterRange> registerRanges = {};
  std::map<std::string_view, Operand> registers = {};
  std::map<std::string_view, Variable> variables = {};
  std::map<std::string_view, uint32_t> labels = {};
  std::map<std::string_view, std::vector<std::string_view>> branchTables = {};
  std::vector<LabelUse> labelUses = {};
};

class KernelParser {
public:
  KernelParser(TokenStream &tokens, const ModuleScope &module, Kernel &kernel)
      : tokens(tokens), module(module), kernel(kernel) {}

  void parse(const Function &entry);

private:
  Kernel::Extents parseExtents();
  void parseAttributes();
  /// `arguments` holds the function's parameters and results.
  void parseBody(Scope arguments);
  void closeScope();
  void parseLabel();
  void parseDirective();
  void parseRegisters();
  void parseInstruction();
  bool parseControlFlow(Instruction &instruction);
  void useLabel(Instruction &instruction, std::string_view label);
  std::vector<Variable> parseCallVariables();
  void parseCall(Instruction &instruction);

  Operand parseOperand();
  Operand parseList(Operand::Kind kind, std::string_view close);
  Operand parseScalar();
  std::optional<Operand> findRegister(Scope &scope, std::string_view name);
  Operand resolve(std::string_view name);
  Operand getAddressOf(const Variable &variable);

  TokenStream &tokens;
  const ModuleScope &module;
  Kernel &kernel;

  /// Those of the function being read, innermost last.
  std::vector<Scope> scopes;
  std::vector<std::string_view> callStack;
  size_t instructionsRead = 0;
  Instruction::Source source;
  uint64_t localBytes = 0;
  std::map<std::string_view, Operand> specialRegisters;
  /// By where each variable's name is declared, and so unique to it.
  std::map<const char *, Row> sharedAddresses;
  uint64_t dynamicSharedAlignment = 1;
};

} // namespace

/// No label can be spelled so.
static constexpr std::string_view returnLabel = "<return>";

//===----------------------------------------------------------------------===//
// Operands
//===----------------------------------------------------------------------===//

Operand KernelParser::getAddressOf(const Variable &variable) {
  Operand operand{.kind = Operand::Symbol, .space = variable.space};
  if (variable.space != Space::Shared) {
    operand.row = kernel.getConstant(variable.address);
    return operand;
  }
  Row &row = sharedAddresses[variable.name.data()];
  if (row == noRow) {
    std::optional<uint64_t> offset;
    if (variable.size) {
      offset = alignTo(kernel.staticSharedBytes, variable.alignment);
      kernel.staticSharedBytes = *offset + variable.size;
    } else {
      dynamicSharedAlignment =
          std::max(dynamicSharedAlignment, variable.alignment);
    }
    row = addSharedAddress(kernel, offset);
  }
  operand.row = row;
  return operand;
}

std::optional<Operand> KernelParser::findRegister(Scope &scope,
                                                  std::string_view name) {
  if (auto found = scope.registers.find(name); found != scope.registers.end())
    return found->second;
  size_t digits = name.find_last_not_of("0123456789") + 1;
  auto range = scope.registerRanges.find(name.substr(0, digits));
  uint64_t index = UINT64_MAX;
  std::from_chars(name.data() + digits, name.data() + name.size(), index);
  if (range == scope.registerRanges.end() || index >= range->second.count)
    return std::nullopt;
  return scope.registers[name] = {Operand::Register, kernel.addRow(),
                                  range->second.bits};
}

Operand KernelParser::resolve(std::string_view name) {
  for (Scope &scope : std::views::reverse(scopes)) {
    if (std::optional<Operand> operand = findRegister(scope, name))
      return *operand;
    if (auto found = scope.variables.find(name); found != scope.variables.end())
      return getAddressOf(found->second);
  }
  if (auto found = module.variables.find(name); found != module.variables.end())
    return getAddressOf(found->second);
  if (auto found = specialRegisters.find(name); found != specialRegisters.end())
    return found->second;
  if (std::optional<Operand> operand =
          addSpecialRegister(kernel, name, module.targetVersion))
    return specialRegisters[name] = *operand;
  tokens.fail(
      concat("'", name, "' is neither declared nor part of ", module.target));
  return {};
}

Operand KernelParser::parseScalar() {
  bool negated = tokens.consume("!");
  if (tokens.peek().kind != Token::Word)
    return {.kind = Operand::Immediate, .literal = tokens.expectLiteral()};
  if (tokens.consume("_"))
    return {Operand::Sink};
  Operand operand = resolve(tokens.next().text);
  operand.negated = negated;
  if (tokens.consume("+") || tokens.peek().text == "-")
    operand.offset = tokens.expectLiteral().bits;
  return operand;
}

Operand KernelParser::parseList(Operand::Kind kind, std::string_view close) {
  Operand list{kind};
  do
    list.elements.push_back(kind == Operand::Address && tokens.consume("{")
                                ? parseList(Operand::Vector, "}")
                                : parseScalar());
  while (tokens.consume(","));
  tokens.expect(close);
  return list;
}

Operand KernelParser::parseOperand() {
  if (tokens.consume("["))
    return parseList(Operand::Address, "]");
  if (tokens.consume("{"))
    return parseList(Operand::Vector, "}");
  Operand first = parseScalar();
  if (!tokens.consume("|"))
    return first;
  return {.kind = Operand::Pair, .elements = {first, parseScalar()}};
}

//===----------------------------------------------------------------------===//
// Instructions
//===----------------------------------------------------------------------===//

void KernelParser::useLabel(Instruction &instruction, std::string_view label) {
  instruction.kind = Instruction::Branch;
  scopes.back().labelUses.push_back({label, kernel.code.size(),
                                     instruction.targets.size(),
                                     tokens.getPosition()});
  instruction.targets.push_back(0);
}

bool KernelParser::parseControlFlow(Instruction &instruction) {
  std::string_view opcode = instruction.opcode;
  if (opcode.ends_with(".uni"))
    opcode.remove_suffix(4);
  if (opcode == "bra") {
    useLabel(instruction, tokens.expectName());
  } else if (opcode == "ret" && !callStack.empty()) {
    useLabel(instruction, returnLabel);
  } else if (opcode == "ret" || opcode == "exit") {
    instruction.kind = Instruction::Exit;
  } else if (opcode == "brx.idx") {
    instruction.selector = resolve(tokens.expectName()).row;
    tokens.expect(",");
    std::string_view name = tokens.expectName();
    auto scope = std::find_if(scopes.rbegin(), scopes.rend(), [&](Scope &s) {
      return s.branchTables.contains(name);
    });
    if (scope == scopes.rend())
      tokens.fail(concat("'", name, "' is not a list of branch targets"));
    else
      for (std::string_view label : scope->branchTables[name])
        useLabel(instruction, label);
  } else {
    return false;
  }
  return true;
}

std::vector<Variable> KernelParser::parseCallVariables() {
  std::vector<Variable> variables;
  if (!tokens.consume("(") || tokens.consume(")"))
    return variables;
  do {
    std::string_view name = tokens.expectName();
    auto scope = std::find_if(scopes.rbegin(), scopes.rend(), [&](Scope &s) {
      return s.variables.contains(name);
    });
    if (scope == scopes.rend())
      tokens.fail(concat("'", name, "' is not a declared parameter"));
    else
      variables.push_back(scope->variables[name]);
  } while (tokens.consume(","));
  tokens.expect(")");
  return variables;
}

/// A call's parameters are local memory, which the callee knows by other names.
void KernelParser::parseCall(Instruction &instruction) {
  std::vector<Variable> results = parseCallVariables();
  tokens.consume(",");
  std::string_view name = tokens.expectName();
  tokens.consume(",");
  std::vector<Variable> arguments = parseCallVariables();

  auto found = module.functions.find(name);
  if (found == module.functions.end())
    return tokens.fail(concat("cannot call '", name, "': not a function"));
  tokens.expect(";");
  const Function &callee = found->second;
  if (results.size() != callee.results.size() ||
      arguments.size() != callee.parameters.size())
    return tokens.fail(concat("the call does not match '", name, "'"));
  if (!callee.definition) {
    instruction.action = makeSystemCall(name, arguments, results);
    if (!instruction.action)
      tokens.fail(concat("cannot call '", name, "': it has no body"));
    return kernel.code.push_back(std::move(instruction));
  }
  if (std::ranges::count(callStack, name) || callStack.size() == deepestCall)
    return tokens.fail(concat("the simulator cannot follow calls that recurse "
                              "or nest more than ",
                              deepestCall, " deep, as '", name, "' does"));

  Scope bindings{localBytes};
  for (size_t i = 0; i < results.size(); ++i)
    bindings.variables[callee.results[i].name] = results[i];
  for (size_t i = 0; i < arguments.size(); ++i)
    bindings.variables[callee.parameters[i].name] = arguments[i];

  std::vector<Scope> callerScopes = std::exchange(scopes, {});
  size_t start = kernel.code.size(), resume = tokens.getPosition();
  bool isGuarded = instruction.guard.row != noRow;
  if (isGuarded) {
    instruction.kind = Instruction::Branch;
    instruction.guard.negated ^= true;
    kernel.code.push_back(instruction);
  }
  callStack.push_back(name);
  tokens.seek(*callee.definition);
  parseBody(std::move(bindings));
  tokens.seek(resume);
  callStack.pop_back();
  if (isGuarded)
    kernel.code[start].targets.push_back(kernel.code.size());
  scopes = std::move(callerScopes);
  source = instruction.source;
}

void KernelParser::parseInstruction() {
  Instruction instruction;
  instruction.source = source;
  instruction.ptxLine = tokens.peek().line;
  if (tokens.consume("@")) {
    Operand guard = parseScalar();
    if (guard.bits != 1)
      tokens.fail("expected a predicate register after '@'");
    instruction.guard = {guard.row, guard.negated};
  }
  instruction.opcode = tokens.expectName();
  if (++instructionsRead > mostInstructions)
    tokens.fail(concat("expected at most ", mostInstructions, " instructions"));
  if (instruction.opcode == "call" || instruction.opcode == "call.uni")
    return parseCall(instruction);

  if (!parseControlFlow(instruction)) {
    Decoder decoder(tokens, module, kernel, instruction, !callStack.empty());
    std::vector<Operand> operands;
    if (tokens.peek().text != ";") {
      do
        operands.push_back(parseOperand());
      while (tokens.consume(","));
    }
    decoder.decode(std::move(operands));
  }
  tokens.expect(";");
  kernel.code.push_back(std::move(instruction));
}

//===----------------------------------------------------------------------===//
// Declarations
//===----------------------------------------------------------------------===//

void KernelParser::parseRegisters() {
  const Type *type = findType(tokens.peek().text.substr(1));
  if (!type)
    return tokens.failExpecting("the type of a register");
  tokens.next();
  do {
    std::string_view name = tokens.expectName();
    if (tokens.consume("<")) {
      scopes.back().registerRanges[name] = {type->getWidth(),
                                            tokens.expectInteger()};
      tokens.expect(">");
    } else {
      scopes.back().registers[name] = {Operand::Register, kernel.addRow(),
                                       type->getWidth()};
    }
  } while (tokens.consume(","));
}

void KernelParser::parseDirective() {
  std::string_view directive = tokens.next().text;
  if (directive == ".loc") {
    source = {tokens.expectInteger(), tokens.expectInteger(),
              tokens.expectInteger()};
    return tokens.skipLine();
  }
  if (directive == ".reg") {
    parseRegisters();
  } else if (directive == ".shared") {
    Variable variable = parseVariable(tokens, Space::Shared);
    scopes.back().variables[variable.name] = variable;
  } else if (directive == ".local" || directive == ".param") {
    Variable variable = parseVariable(tokens, Space::Local);
    variable.address = alignTo(localBytes, variable.alignment);
    localBytes = variable.address + variable.size;
    kernel.localBytes = std::max(kernel.localBytes, localBytes);
    if (localBytes > mostLocalBytes)
      tokens.fail(concat("expected at most ", mostLocalBytes,
                         " bytes of local memory, got ", localBytes));
    scopes.back().variables[variable.name] = variable;
  } else if (directive == ".pragma") {
    while (tokens.peek().kind == Token::String || tokens.peek().text == ",")
      tokens.next();
  } else {
    tokens.fail(concat("unknown directive '", directive, "'"));
  }
  tokens.expect(";");
}

void KernelParser::parseLabel() {
  std::string_view name = tokens.expectName();
  tokens.expect(":");
  Scope &scope = scopes.back();
  if (tokens.consume(".branchtargets")) {
    do
      scope.branchTables[name].push_back(tokens.expectName());
    while (tokens.consume(","));
    tokens.expect(";");
  } else if (!scope.labels.try_emplace(name, kernel.code.size()).second) {
    tokens.fail(concat("label '", name, "' is defined twice"));
  }
}

void KernelParser::closeScope() {
  Scope scope = std::move(scopes.back());
  scopes.pop_back();
  localBytes = scope.localBytesOutside;
  if (scopes.empty())
    scope.labels[returnLabel] = kernel.code.size();
  for (const Scope::LabelUse &use : scope.labelUses) {
    if (auto found = scope.labels.find(use.label);
        found != scope.labels.end()) {
      kernel.code[use.pc].targets[use.index] = found->second;
    } else if (!scopes.empty()) {
      scopes.back().labelUses.push_back(use);
    } else {
      tokens.seek(use.position);
      tokens.fail(concat("label '", use.label, "' is not defined"));
    }
  }
}

void KernelParser::parseBody(Scope arguments) {
  tokens.expect("{");
  scopes.push_back(std::move(arguments));
  while (!scopes.empty() && !tokens.getError()) {
    if (tokens.consume("{"))
      scopes.push_back({localBytes});
    else if (tokens.consume("}"))
      closeScope();
    else if (tokens.peek(1).text == ":")
      parseLabel();
    else if (tokens.peek().text.starts_with('.'))
      parseDirective();
    else
      parseInstruction();
  }
}

Kernel::Extents KernelParser::parseExtents() {
  Kernel::Extents extents = {tokens.expectInteger(1, 1024), 1, 1};
  for (size_t axis = 1; axis < extents.size() && tokens.consume(","); ++axis)
    extents[axis] = tokens.expectInteger(1, 1024);
  return extents;
}

void KernelParser::parseAttributes() {
  while (tokens.peek().text.starts_with('.')) {
    std::string_view name = tokens.next().text;
    bool hasClusters = module.targetVersion >= 90;
    if (name == ".reqntid") {
      kernel.requiredThreads = parseExtents();
    } else if (name == ".maxntid") {
      kernel.mostThreads = parseExtents();
    } else if (name == ".minnctapersm") {
      kernel.leastResidentBlocks = tokens.expectInteger(1);
    } else if (name == ".maxnreg") {
      kernel.mostRegisters = tokens.expectInteger(1);
    } else if (name == ".pragma") {
      tokens.skipLine();
    } else if (hasClusters && name == ".explicitcluster") {
      kernel.hasExplicitCluster = true;
    } else if (hasClusters && name == ".maxclusterrank") {
      tokens.expectInteger();
    } else if (hasClusters && name == ".reqnctapercluster") {
      auto [x, y, z] = parseExtents();
      if (x > 8 || y * z > 1)
        tokens.fail(concat("expected a cluster of at most 8x1x1 blocks, got ",
                           x, "x", y, "x", z));
      kernel.clusterSize = x;
      kernel.hasExplicitCluster = true;
    } else {
      tokens.fail(concat("unknown directive '", name, "' for ", module.target));
    }
  }
}

void KernelParser::parse(const Function &entry) {
  Scope arguments;
  for (Variable parameter : entry.parameters) {
    parameter.address = alignTo(kernel.parameterBytes, parameter.alignment);
    kernel.parameterBytes = parameter.address + parameter.size;
    kernel.parameters.push_back({parameter.address, parameter.size});
    arguments.variables[parameter.name] = parameter;
  }
  if (kernel.parameterBytes > mostParameterBytes)
    tokens.fail(concat("expected at most ", mostParameterBytes,
                       " bytes of parameters, got ", kernel.parameterBytes));
  parseAttributes();
  parseBody(std::move(arguments));

  uint64_t mostStaticBytes = module.target == "sm_90a" ? 228 << 10 : 48 << 10;
  if (kernel.staticSharedBytes > mostStaticBytes)
    tokens.fail(concat(module.target, " allows ", mostStaticBytes,
                       " bytes of static shared memory, got ",
                       kernel.staticSharedBytes));
  if (tokens.getError())
    return;
  kernel.staticSharedBytes =
      alignTo(kernel.staticSharedBytes, dynamicSharedAlignment);
  Instruction &end = kernel.code.emplace_back();
  end.kind = Instruction::Exit;
  end.ptxLine = tokens.getPreviousLine();
  kernel.analyzeControlFlow();
}

void parseKernel(TokenStream &tokens, const ModuleScope &module,
                 const Function &entry, Kernel &kernel) {
  KernelParser(tokens, module, kernel).parse(entry);
}

} // namespace mlir::tile::simulator
