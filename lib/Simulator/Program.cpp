//===- Program.cpp - A loaded PTX module ----------------------------------===//

#include "Program.h"

namespace mlir::tile::simulator {

Row Kernel::getConstant(uint64_t value) {
  auto [entry, isNew] = constants.try_emplace(value);
  if (isNew)
    entry->second = addRow();
  return entry->second;
}

void Kernel::analyzeControlFlow() {
  struct Visit {
    uint32_t pc;
    size_t nextSuccessor = 0;
  };
  std::vector<bool> seen(code.size());
  std::vector<Visit> stack = {{0}};
  seen[0] = true;
  auto rank = uint32_t(code.size());
  while (!stack.empty()) {
    uint32_t pc = stack.back().pc;
    size_t index = stack.back().nextSuccessor++;
    Instruction &instruction = code[pc];
    bool leaves = instruction.kind == Instruction::Branch ||
                  instruction.kind == Instruction::Exit;
    bool fallsThrough = !leaves || instruction.guard.row != noRow;
    if (index == instruction.targets.size() + fallsThrough) {
      instruction.rank = --rank;
      stack.pop_back();
      continue;
    }
    uint32_t successor = pc + 1;
    if (index < instruction.targets.size()) {
      successor = instruction.targets[index];
      code[successor].isBranchTarget = true;
    }
    if (!seen[successor]) {
      seen[successor] = true;
      stack.push_back({successor});
    }
  }
}

std::string Kernel::describeLocation(const Instruction &instruction) const {
  std::string inPtx = concat("PTX line ", instruction.ptxLine);
  const Instruction::Source &source = instruction.source;
  auto file = module->files.find(source.file);
  if (!source.line || file == module->files.end())
    return inPtx;
  return concat(file->second, ":", source.line, ":", source.column, " (", inPtx,
                ")");
}

Module::~Module() {
  for (uint64_t address : globalVariables)
    memory.release(address);
}

} // namespace mlir::tile::simulator
