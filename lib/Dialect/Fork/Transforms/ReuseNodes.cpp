//===- ReuseNodes.cpp - Make nodes in the places of dead ones -------------===//

#include "tile/Dialect/Fork/IR/Fork.h"
#include "tile/Dialect/Fork/Transforms/Flow.h"
#include "tile/Dialect/Fork/Transforms/Passes.h"

namespace mlir::tile::fork {
#define GEN_PASS_DEF_REUSENODESPASS
#include "tile/Dialect/Fork/Transforms/Passes.h.inc"
} // namespace mlir::tile::fork

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::fork;

namespace {
/// Finds a later use for the cell of one `fork.free`.
class Search {
public:
  Search(FreeOp free, size_t fields, const Meetings &meetings)
      : free(free), fields(fields), meetings(meetings) {}

  /// If it returns true, each path from `op` now uses the cell.
  bool reuseFrom(Operation *op, unsigned depth = 0) {
    Block *block = op->getBlock();
    if (depth > kMostBlocks || isFailing(block) || !seen.insert(block).second)
      return false;
    for (; op; op = op->getNextNode())
      if (auto make = dyn_cast<MakeOp>(op);
          make && make.getFields().size() == fields) {
        IRRewriter(make).replaceOpWithNewOp<RemakeOp>(
            make, free.getCell(), make.getConstructorAttr(), make.getFields());
        return true;
      }
    SetVector<Block *> between;
    Block *meeting = meetings.find(block, between);
    if (meeting && reuseFrom(&meeting->front(), depth + 1))
      return true;

    if (!llvm::all_of(block->getSuccessors(), std::mem_fn(&Block::hasOneUse)))
      return false;
    SmallVector<Block *> unused;
    for (Block *side : block->getSuccessors())
      if (!reuseFrom(&side->front(), depth + 1))
        unused.push_back(side);
    if (unused.size() == block->getNumSuccessors())
      return false;
    for (Block *side : unused)
      if (!isFailing(side))
        OpBuilder::atBlockBegin(side).clone(*free);
    return true;
  }

private:
  /// A cell that is kept for long is no longer in the cache.
  static constexpr unsigned kMostBlocks = 64;

  FreeOp free;
  size_t fields;
  const Meetings &meetings;
  DenseSet<Block *> seen;
};

struct ReuseNodes : tile::fork::impl::ReuseNodesPassBase<ReuseNodes> {
  void runOnOperation() override {
    if (failed(checkStage(getOperation(), Stage::Counted)))
      return signalPassFailure();
    func::FuncOp function = getOperation();
    Meetings meetings(function);
    SymbolTableCollection symbols;
    for (FreeOp free : llvm::to_vector(function.getOps<FreeOp>())) {
      auto constructor = symbols.lookupNearestSymbolFrom<ConstructorOp>(
          free, free.getConstructorAttr());
      if (Search(free, constructor.getFields().size(), meetings)
              .reuseFrom(free))
        free.erase();
    }
  }
};
} // namespace
