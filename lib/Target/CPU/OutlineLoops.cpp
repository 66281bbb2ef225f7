//===- OutlineLoops.cpp - Cutting long functions into pieces --------------===//

#include "OutlineLoops.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/CodeExtractor.h"

using namespace llvm;

/// In instructions. Calls would only slow a shorter function down.
static constexpr size_t kLongCode = 8'000;

static void findShortNests(ArrayRef<Loop *> loops,
                           std::vector<std::vector<BasicBlock *>> &nests) {
  for (Loop *loop : loops) {
    size_t length = 0;
    for (BasicBlock *block : loop->blocks())
      length += block->size();
    if (length > kLongCode)
      findShortNests(loop->getSubLoops(), nests);
    else
      nests.push_back(loop->getBlocksVector());
  }
}

void mlir::tile::cpu::outlineLoops(Module &module) {
  for (Function *function : to_vector(make_pointer_range(module))) {
    if (function->getInstructionCount() <= kLongCode)
      continue;
    std::vector<std::vector<BasicBlock *>> nests;
    findShortNests(LoopInfo(DominatorTree(*function)).getTopLevelLoops(),
                   nests);
    CodeExtractorAnalysisCache cache(*function);
    for (const std::vector<BasicBlock *> &nest : nests)
      CodeExtractor(nest).extractCodeRegion(cache);
  }
}
