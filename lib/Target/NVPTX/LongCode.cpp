//===- LongCode.cpp - Keeping LLVM's time in proportion -------------------===//

#include "LongCode.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;
using mlir::tile::nvptx::LongCodeFilter;

/// In instructions.
static constexpr unsigned kLongFunction = 16'000, kLongBlock = 4'000,
                          kShortBlock = 1'000;

/// None of these merges blocks.
static constexpr StringLiteral kLinearPasses[] = {
    "ADCEPass", "EarlyCSEPass", "InstSimplifyPass", "NVVMIntrRangePass",
    "SROAPass"};

/// These merge blocks, or visit all of a value's uses at each of them.
static constexpr StringLiteral kSlowMachinePasses[] = {
    "codegenprepare", "gvn", "loop-reduce", "peephole-opt"};

static void splitLongBlocks(Function &function) {
  SmallVector<Instruction *> starts;
  for (BasicBlock &block : function) {
    unsigned length = 0;
    for (Instruction &instruction :
         make_range(block.getFirstNonPHIOrDbgOrAlloca(), block.end()))
      if (++length % kShortBlock == 0)
        starts.push_back(&instruction);
  }
  for (Instruction *start : reverse(starts))
    start->getParent()->splitBasicBlock(start);
}

/// To use one, a pass numbers its block anew after every change.
static void dropAssumptions(BasicBlock &block) {
  for (Instruction &instruction : make_early_inc_range(block))
    if (isa<AssumeInst>(instruction))
      instruction.eraseFromParent();
}

LongCodeFilter::LongCodeFilter(Module &module) {
  for (Function &function : module) {
    for (BasicBlock &block : function)
      if (block.size() > kLongBlock)
        dropAssumptions(block);
    longest = std::max(longest, function.getInstructionCount());
    if (function.getInstructionCount() <= kLongFunction)
      continue;
    longFunctions.insert(&function);
    splitLongBlocks(function);
  }
}

void LongCodeFilter::addTo(PassInstrumentationCallbacks &callbacks) const {
  callbacks.registerShouldRunOptionalPassCallback(
      [this](StringRef pass, const Any &unit) {
        if (const auto *loop = any_cast<const Loop *>(&unit))
          return !longFunctions.contains((*loop)->getHeader()->getParent());
        const auto *function = any_cast<const Function *>(&unit);
        return !function || !longFunctions.contains(*function) ||
               is_contained(kLinearPasses, pass);
      });
}

bool LongCodeFilter::shouldRunPass(StringRef pass, StringRef) const {
  if (pass == "slsr")
    return longest <= kLongBlock;
  return longest <= kLongFunction || !is_contained(kSlowMachinePasses, pass);
}
