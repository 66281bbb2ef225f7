//===- Decoder.h - Turns an instruction into an action ----------*- C++ -*-===//
//
// Each instruction has one function, under Instructions/, that takes its
// modifiers and operands from a `Decoder` and returns a closure that carries it
// out. Whatever the function leaves untaken is an error.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_SIMULATOR_DECODER_H
#define TILE_SIMULATOR_DECODER_H

#include "Parser.h"

#include <span>

namespace mlir::tile::simulator {

struct Operand {
  enum Kind {
    Sink,
    Register,
    SpecialRegister,
    /// A special register that counts time.
    Timer,
    Immediate,
    /// The address of a variable.
    Symbol,
    /// `{a, b}`
    Vector,
    /// `[a]` or `[map, {x, y}]`
    Address,
    /// `d|p`
    Pair,
  };

  Kind kind = Sink;
  Row row = noRow;
  /// A register's width, which is 1 for a predicate.
  unsigned bits = 0;
  bool negated = false;
  Space space = Space::Generic;
  uint64_t offset = 0;
  Literal literal = {};
  std::vector<Operand> elements = {};
};

struct Address {
  Space space = Space::Generic;
  Row base = noRow;
  uint64_t offset = 0;
};

/// After an error its methods return harmless values, as `TokenStream`'s do.
class Decoder {
public:
  Decoder(TokenStream &tokens, const ModuleScope &module, Kernel &kernel,
          Instruction &instruction, bool inFunction)
      : kernel(kernel), instruction(instruction), tokens(tokens),
        module(module), inFunction(inFunction) {}

  /// Fills in the instruction.
  void decode(std::vector<Operand> operands);

  /// Reports "'<opcode>' <message>".
  void fail(const std::string &message);
  /// Fails if `applies` and the target is older than `version`.
  void require(unsigned version, bool applies = true);
  void requireSm90a();

  /// The opcode without its modifiers.
  std::string_view getName() const { return name; }

  // Modifiers, which have no dots here and may come in any order. `choices` is
  // a list such as "lo hi wide".
  bool take(std::string_view modifier);
  void expect(std::string_view modifier);
  /// Returns the first modifier that is one of `choices`, or "".
  std::string_view takeOneOf(std::string_view choices);
  std::string_view expectOneOf(std::string_view choices);
  std::string_view takeStartingWith(std::string_view prefix);
  /// Takes the first type, which must be one of `choices`.
  const Type &takeType(std::string_view choices);
  /// Generic if there is none.
  Space takeSpace(std::string_view choices);
  std::optional<Rounding> takeRounding(std::string_view choices);

  // Operands, in order.
  const Operand &peek() const;
  size_t countOperandsLeft() const { return operands.size() - position; }
  void skipOperand() { next(); }
  /// A register may be wider than `bits`.
  Row takeResult(unsigned bits);
  /// Takes `d` or `d|p`.
  std::pair<Row, Row> takeResultAndPredicate(unsigned bits);
  Row takeSource(const Type &type);
  Row takeSource(std::string_view type = "b32");
  Predicate takePredicate();
  /// Takes a vector, for which a lone scalar may stand.
  std::vector<Row> takeResults(size_t count, unsigned bits);
  std::vector<Row> takeSources(size_t count, const Type &type);
  int64_t takeImmediate(int64_t least, int64_t most);
  Address takeAddress(Space space);
  /// Takes `[map, {x, y, ...}]`.
  std::pair<Address, std::vector<Row>> takeTensorAddress(size_t rank);
  /// Takes `.L2::cache_hint` and the policy that it adds as the last operand.
  void takeCacheHint();

  /// Makes the instruction wait for all the warp's lanes.
  void requireWarp(Rendezvous kind = Rendezvous::SameInstruction) {
    instruction.rendezvous = kind;
  }
  void takeSyncAligned() {
    expect("sync");
    expect("aligned");
    requireWarp();
  }
  /// Takes a member mask, and makes the instruction wait for those lanes.
  Row takeMembers(Rendezvous kind = Rendezvous::SameInstruction) {
    instruction.rendezvous = kind;
    return instruction.members = takeSource();
  }

  Kernel &kernel;
  Instruction &instruction;

private:
  const Operand &next();
  void failOperand(const std::string &expected);
  std::span<const Operand> nextVector(size_t count);
  Row getResult(const Operand &operand, unsigned bits);
  Row getSource(const Operand &operand, const Type &type);
  Address getAddress(const Operand &operand, Space space);

  TokenStream &tokens;
  const ModuleScope &module;
  /// In a function, `.param` names the local memory of a call.
  bool inFunction;
  std::string_view name;
  std::vector<std::string_view> modifiers;
  std::vector<Operand> operands;
  size_t position = 0;
};

struct Opcode {
  /// A list such as "add sub".
  std::string_view names;
  Action (*decode)(Decoder &);
};

// The families of instructions, one for each file under Instructions/. An
// opcode that two of them have goes to the float one if its type is a float.
std::span<const Opcode> getIntegerOpcodes();
std::span<const Opcode> getFloatOpcodes();
std::span<const Opcode> getMoveOpcodes();
std::span<const Opcode> getMemoryOpcodes();
std::span<const Opcode> getWarpOpcodes();
std::span<const Opcode> getBarrierOpcodes();
std::span<const Opcode> getCopyOpcodes();
std::span<const Opcode> getTensorMapOpcodes();
std::span<const Opcode> getMatrixOpcodes();
std::span<const Opcode> getWgmmaOpcodes();

/// Returns nothing if the target has no special register of that name.
std::optional<Operand> addSpecialRegister(Kernel &kernel, std::string_view name,
                                          unsigned targetVersion);

/// A row with the address of a shared variable, which depends on the block.
/// Dynamic shared memory has no `offset`.
Row addSharedAddress(Kernel &kernel, std::optional<uint64_t> offset);

/// A call of a function that the driver supplies, or null if it has none such.
Action makeSystemCall(std::string_view name,
                      std::span<const Variable> arguments,
                      std::span<const Variable> results);

} // namespace mlir::tile::simulator

#endif // TILE_SIMULATOR_DECODER_H
