//===- Parser.h - Loads PTX -------------------------------------*- C++ -*-===//

#ifndef TILE_SIMULATOR_PARSER_H
#define TILE_SIMULATOR_PARSER_H

#include "Lexer.h"
#include "Numbers.h"
#include "Program.h"

#include "tile/Runtime/GpuDriver.h"

namespace mlir::tile::simulator {

/// Decodes every kernel in `module.text`, for a device of `architecture`.
runtime::Outcome parseModule(Module &module, const Architecture &architecture);

//===----------------------------------------------------------------------===//
// Shared by the parsers of modules and of kernels
//===----------------------------------------------------------------------===//

struct Variable {
  std::string_view name = {};
  Space space = Space::Generic;
  const Type *type = nullptr;
  uint64_t alignment = 1;
  /// 0 for an array of unstated size.
  uint64_t size = 0;
  /// In its space. Shared variables get theirs kernel by kernel instead.
  uint64_t address = 0;
};

/// Reads what follows a state space, such as `.align 8 .b8 table[64]`.
Variable parseVariable(TokenStream &tokens, Space space);

/// The bits of `literal` as a value of `type`.
uint64_t convertLiteral(Literal literal, const Type &type);

struct Function {
  std::vector<Variable> results, parameters;
  /// The position of the first token after the parameters, if there is a body.
  std::optional<size_t> definition;
};

struct ModuleScope {
  /// What `.target` names, such as "sm_90a", and its number.
  std::string_view target;
  unsigned targetVersion = 0;
  std::map<std::string_view, Variable> variables;
  std::map<std::string_view, Function> functions;
};

void parseKernel(TokenStream &tokens, const ModuleScope &module,
                 const Function &entry, Kernel &kernel);

} // namespace mlir::tile::simulator

#endif // TILE_SIMULATOR_PARSER_H
