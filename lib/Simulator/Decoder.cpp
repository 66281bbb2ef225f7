//===- Decoder.cpp - Turns an instruction into an action ------------------===//

#include "Decoder.h"

#include <algorithm>
#include <unordered_map>

namespace mlir::tile::simulator {

static std::vector<std::string_view> split(std::string_view text,
                                           char separator) {
  std::vector<std::string_view> parts;
  while (!text.empty()) {
    parts.push_back(text.substr(0, text.find(separator)));
    text.remove_prefix(std::min(parts.back().size() + 1, text.size()));
  }
  return parts;
}

static bool isOneOf(std::string_view word, std::string_view choices) {
  for (size_t start = 0, end = 0; start < choices.size(); start = end + 1) {
    end = std::min(choices.find(' ', start), choices.size());
    if (choices.substr(start, end - start) == word)
      return true;
  }
  return false;
}

using OpcodeTable = std::unordered_map<std::string_view, Action (*)(Decoder &)>;

/// The first family to have an opcode keeps it.
static OpcodeTable makeTable(bool floatsFirst) {
  OpcodeTable table;
  for (std::span<const Opcode> family :
       {floatsFirst ? getFloatOpcodes() : getIntegerOpcodes(),
        floatsFirst ? getIntegerOpcodes() : getFloatOpcodes(), getMoveOpcodes(),
        getMemoryOpcodes(), getWarpOpcodes(), getBarrierOpcodes(),
        getCopyOpcodes(), getTensorMapOpcodes(), getMatrixOpcodes(),
        getWgmmaOpcodes()})
    for (const Opcode &opcode : family)
      for (std::string_view name : split(opcode.names, ' '))
        table.try_emplace(name, opcode.decode);
  return table;
}

void Decoder::decode(std::vector<Operand> parsedOperands) {
  static const OpcodeTable tables[] = {makeTable(false), makeTable(true)};
  operands = std::move(parsedOperands);
  std::string_view opcode = instruction.opcode;
  const Type *lastType = findType(opcode.substr(opcode.rfind('.') + 1));
  const OpcodeTable &table = tables[lastType && lastType->isFloat()];

  // The longest name wins, so `cp.async.bulk` is not a kind of `cp.async`.
  for (name = opcode; !table.contains(name);
       name = name.substr(0, name.rfind('.')))
    if (name.find('.') == std::string_view::npos)
      return tokens.fail(concat("unknown instruction '", opcode, "'"));
  modifiers =
      split(opcode.substr(std::min(name.size() + 1, opcode.size())), '.');

  instruction.action = table.at(name)(*this);
  if (!modifiers.empty())
    fail(concat("has the unknown modifier '.", modifiers.front(), "'"));
  if (countOperandsLeft())
    fail(concat("expected ", position, " operands, got ", operands.size()));
}

void Decoder::fail(const std::string &message) {
  tokens.fail(concat("'", instruction.opcode, "' ", message));
}

void Decoder::require(unsigned version, bool applies) {
  if (applies && module.targetVersion < version)
    fail(concat("needs sm_", version, ", but the target is ", module.target));
}

void Decoder::requireSm90a() {
  if (module.target != "sm_90a")
    fail(concat("needs sm_90a, but the target is ", module.target));
}

//===----------------------------------------------------------------------===//
// Modifiers
//===----------------------------------------------------------------------===//

template <typename Test>
static std::string_view takeFirst(std::vector<std::string_view> &modifiers,
                                  Test test) {
  auto found = std::ranges::find_if(modifiers, test);
  if (found == modifiers.end())
    return "";
  std::string_view modifier = *found;
  modifiers.erase(found);
  return modifier;
}

bool Decoder::take(std::string_view modifier) {
  return !takeOneOf(modifier).empty();
}

void Decoder::expect(std::string_view modifier) {
  if (!take(modifier))
    fail(concat("expected the modifier '.", modifier, "'"));
}

std::string_view Decoder::takeOneOf(std::string_view choices) {
  return takeFirst(modifiers, [&](std::string_view modifier) {
    return isOneOf(modifier, choices);
  });
}

std::string_view Decoder::expectOneOf(std::string_view choices) {
  std::string_view modifier = takeOneOf(choices);
  if (!modifier.empty())
    return modifier;
  fail(concat("expected one of the modifiers {", choices, "}"));
  return choices.substr(0, choices.find(' '));
}

std::string_view Decoder::takeStartingWith(std::string_view prefix) {
  return takeFirst(modifiers, [&](std::string_view modifier) {
    return modifier.starts_with(prefix);
  });
}

const Type &Decoder::takeType(std::string_view choices) {
  std::string_view type = takeFirst(modifiers, findType);
  if (isOneOf(type, choices))
    return *findType(type);
  fail(concat("expected one of the types {", choices, "}"));
  return *findType(choices.substr(0, choices.find(' ')));
}

Space Decoder::takeSpace(std::string_view choices) {
  std::string_view space = takeFirst(modifiers, [&](std::string_view modifier) {
    return isOneOf(modifier, choices) ||
           (isOneOf(modifier, "shared::cta param::entry param::func") &&
            isOneOf(modifier.substr(0, modifier.find(':')), choices));
  });
  if (space == "shared::cluster") {
    require(90);
    return Space::Cluster;
  }
  if (space.starts_with("shared"))
    return Space::Shared;
  if (space.starts_with("param"))
    return inFunction ? Space::Local : Space::Param;
  return space == "global"  ? Space::Global
         : space == "local" ? Space::Local
         : space == "const" ? Space::Constant
                            : Space::Generic;
}

std::optional<Rounding> Decoder::takeRounding(std::string_view choices) {
  std::string_view mode = takeOneOf(choices);
  if (mode.empty())
    return std::nullopt;
  return mode == "rna"    ? Rounding::NearestAway
         : mode[1] == 'n' ? Rounding::NearestEven
         : mode[1] == 'z' ? Rounding::Zero
         : mode[1] == 'm' ? Rounding::Down
                          : Rounding::Up;
}

//===----------------------------------------------------------------------===//
// Operands
//===----------------------------------------------------------------------===//

const Operand &Decoder::peek() const {
  static const Operand absent;
  return countOperandsLeft() ? operands[position] : absent;
}

const Operand &Decoder::next() {
  const Operand &operand = peek();
  if (countOperandsLeft())
    ++position;
  else
    fail(concat("expected more than ", operands.size(), " operands"));
  return operand;
}

void Decoder::failOperand(const std::string &expected) {
  fail(concat("expected ", expected, " as operand ", position));
}

static bool fits(const Operand &operand, unsigned bits) {
  return bits == 1 ? operand.bits == 1 : operand.bits >= bits;
}

static std::string describeRegister(unsigned bits) {
  return bits == 1 ? "a predicate" : concat("a register of ", bits, " bits");
}

Row Decoder::getResult(const Operand &operand, unsigned bits) {
  if (operand.kind == Operand::Sink)
    return noRow;
  if (operand.kind != Operand::Register || !fits(operand, bits) ||
      operand.negated || operand.offset)
    failOperand(describeRegister(bits));
  return instruction.writes.emplace_back(operand.row);
}

Row Decoder::getSource(const Operand &operand, const Type &type) {
  if (operand.kind == Operand::Immediate)
    return kernel.getConstant(convertLiteral(operand.literal, type));
  bool isRegister = operand.kind == Operand::Register;
  bool isValid = isRegister ? fits(operand, type.getWidth()) && !operand.offset
                            : operand.kind == Operand::SpecialRegister ||
                                  operand.kind == Operand::Symbol;
  // Only `mov` and `cvta` add an offset, which they read for themselves.
  if (!isValid || operand.negated ||
      (operand.offset && name != "mov" && name != "cvta"))
    failOperand(describeRegister(type.getWidth()) + " or a constant");
  if (isRegister)
    instruction.reads.push_back(operand.row);
  return operand.row;
}

Row Decoder::takeResult(unsigned bits) { return getResult(next(), bits); }

std::pair<Row, Row> Decoder::takeResultAndPredicate(unsigned bits) {
  const Operand &operand = next();
  if (operand.kind != Operand::Pair)
    return {getResult(operand, bits), noRow};
  return {getResult(operand.elements[0], bits),
          getResult(operand.elements[1], 1)};
}

Row Decoder::takeSource(const Type &type) { return getSource(next(), type); }

Row Decoder::takeSource(std::string_view type) {
  return takeSource(*findType(type));
}

Predicate Decoder::takePredicate() {
  Operand operand = next();
  bool negated = operand.negated;
  operand.negated = false;
  return {getSource(operand, *findType("pred")), negated};
}

std::span<const Operand> Decoder::nextVector(size_t count) {
  const Operand &operand = next();
  std::span<const Operand> elements(&operand, 1);
  if (operand.kind == Operand::Vector)
    elements = operand.elements;
  if (elements.size() != count)
    failOperand(concat("a vector of ", count));
  return elements;
}

std::vector<Row> Decoder::takeResults(size_t count, unsigned bits) {
  std::vector<Row> rows;
  for (const Operand &element : nextVector(count))
    rows.push_back(getResult(element, bits));
  rows.resize(count);
  return rows;
}

std::vector<Row> Decoder::takeSources(size_t count, const Type &type) {
  std::vector<Row> rows;
  for (const Operand &element : nextVector(count))
    rows.push_back(getSource(element, type));
  rows.resize(count);
  return rows;
}

int64_t Decoder::takeImmediate(int64_t least, int64_t most) {
  const Operand &operand = next();
  auto value = int64_t(operand.literal.bits);
  if (operand.kind == Operand::Immediate && value >= least && value <= most)
    return value;
  failOperand(concat("an integer from ", least, " to ", most));
  return least;
}

Address Decoder::getAddress(const Operand &operand, Space space) {
  if (operand.kind == Operand::Immediate)
    return {space, kernel.getConstant(operand.literal.bits)};
  if (operand.kind == Operand::Symbol) {
    bool matches =
        space == Space::Generic || space == operand.space ||
        (space == Space::Cluster && operand.space == Space::Shared) ||
        (space == Space::Param && operand.space == Space::Local);
    if (!matches)
      failOperand("a variable in the instruction's state space");
    return {operand.space, operand.row, operand.offset};
  }
  unsigned bits = getWindow(space) ? 32 : 64;
  if (operand.kind != Operand::Register || !fits(operand, bits))
    failOperand(concat("an address of ", bits, " bits"));
  return {space, instruction.reads.emplace_back(operand.row), operand.offset};
}

Address Decoder::takeAddress(Space space) {
  const Operand &operand = next();
  if (operand.kind == Operand::Address && operand.elements.size() == 1)
    return getAddress(operand.elements[0], space);
  failOperand("an address");
  return {};
}

std::pair<Address, std::vector<Row>> Decoder::takeTensorAddress(size_t rank) {
  const Operand &operand = next();
  if (operand.kind != Operand::Address || operand.elements.size() != 2 ||
      operand.elements[1].elements.size() != rank) {
    failOperand(concat("a tensor map and ", rank, " coordinates"));
    return {};
  }
  std::vector<Row> coordinates;
  for (const Operand &element : operand.elements[1].elements)
    coordinates.push_back(getSource(element, *findType("s32")));
  return {getAddress(operand.elements[0], Space::Generic), coordinates};
}

void Decoder::takeCacheHint() {
  if (!take("L2::cache_hint"))
    return;
  require(80);
  takeSource("b64");
}

} // namespace mlir::tile::simulator
