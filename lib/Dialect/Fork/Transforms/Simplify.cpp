//===- Simplify.cpp - Lay a function's flow of data bare ------------------===//

#include "tile/Dialect/Fork/IR/Fork.h"
#include "tile/Dialect/Fork/Transforms/Flow.h"
#include "tile/Dialect/Fork/Transforms/Passes.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/Transforms/RegionUtils.h"
#include "llvm/ADT/PostOrderIterator.h"

namespace mlir::tile::fork {
#define GEN_PASS_DEF_SIMPLIFYPASS
#include "tile/Dialect/Fork/Transforms/Passes.h.inc"
} // namespace mlir::tile::fork

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::fork;

static void hoistConstants(func::FuncOp function) {
  DenseMap<Attribute, Value> known;
  for (Operation &op : llvm::make_early_inc_range(function.getOps())) {
    Attribute number;
    if (!matchPattern(&op, m_Constant(&number)))
      continue;
    auto [first, isNew] = known.try_emplace(number, op.getResult(0));
    if (!isNew)
      op.getResult(0).replaceAllUsesWith(first->second);
    else if (&op != &function.front().front())
      op.moveBefore(&function.front().front());
  }
}

/// Replaces each block argument that is always given the same value.
static void forwardArguments(func::FuncOp function) {
  for (bool changed = true; std::exchange(changed, false);)
    for (Block &block : llvm::drop_begin(function))
      for (BlockArgument argument : block.getArguments()) {
        SmallVector<Value> incoming = getIncoming(argument);
        llvm::erase(incoming, argument);
        if (argument.use_empty() || !llvm::all_equal(incoming))
          continue;
        argument.replaceAllUsesWith(incoming.front());
        changed = true;
      }
}

/// Merges a block with one way in, and copies one that only returns.
static void removeJumps(func::FuncOp function, RewriterBase &rewriter) {
  for (bool changed = true; std::exchange(changed, false);)
    for (Block &block : function)
      while (auto jump = dyn_cast<cf::BranchOp>(block.back())) {
        Block *next = jump.getDest();
        SmallVector<Value> passed(jump.getOperands());
        if (next != &block && next->hasOneUse()) {
          rewriter.eraseOp(jump);
          rewriter.mergeBlocks(next, &block, passed);
        } else if (isa<func::ReturnOp>(next->front())) {
          IRMapping arguments;
          arguments.map(next->getArguments(), passed);
          OpBuilder(jump).clone(next->front(), arguments);
          rewriter.eraseOp(jump);
        } else {
          break;
        }
        changed = true;
      }
}

/// A later opening would keep the node alive, and so its fields shared.
static void mergeOpenings(func::FuncOp function) {
  DominanceInfo dominance(function);
  DenseMap<std::pair<Value, Attribute>, SmallVector<OpenOp>> openings;
  for (Block *block :
       llvm::ReversePostOrderTraversal<Block *>(&function.front()))
    for (OpenOp open : llvm::make_early_inc_range(block->getOps<OpenOp>())) {
      auto &earlier = openings[{open.getNode(), open.getConstructorAttr()}];
      auto *first = llvm::find_if(earlier, [&](Operation *other) {
        return dominance.dominates(other, open);
      });
      if (first == earlier.end()) {
        earlier.push_back(open);
      } else {
        open->replaceAllUsesWith(*first);
        open.erase();
      }
    }
}

namespace {
struct Simplify : tile::fork::impl::SimplifyPassBase<Simplify> {
  void runOnOperation() override {
    if (failed(checkStage(getOperation(), Stage::Written)))
      return signalPassFailure();
    func::FuncOp function = getOperation();
    IRRewriter rewriter(function);
    (void)eraseUnreachableBlocks(rewriter, function.getBody());
    hoistConstants(function);
    forwardArguments(function);
    mergeOpenings(function);
    (void)simplifyRegions(rewriter, function.getBody(), /*mergeBlocks=*/false);
    removeJumps(function, rewriter);
    (void)eraseUnreachableBlocks(rewriter, function.getBody());
  }
};
} // namespace
