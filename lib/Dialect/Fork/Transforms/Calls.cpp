//===- Calls.cpp - Who calls whom -----------------------------------------===//

#include "tile/Dialect/Fork/Transforms/Calls.h"

#include "mlir/IR/RegionGraphTraits.h"
#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/ADT/SCCIterator.h"

#include <deque>

using namespace mlir;
using namespace mlir::tile::fork;

bool tile::fork::isTailCall(Operation *op) {
  auto next = dyn_cast_or_null<func::ReturnOp>(op->getNextNode());
  return next && isa<func::CallOp>(op) &&
         llvm::equal(next.getOperands(), op->getResults());
}

SmallVector<BlockOperand *> tile::fork::findBackEdges(func::FuncOp function) {
  SmallVector<BlockOperand *> edges;
  DenseSet<Block *> finished;
  for (Block *block : llvm::post_order(&function.front())) {
    for (BlockOperand &edge : block->getTerminator()->getBlockOperands())
      if (!finished.contains(edge.get()))
        edges.push_back(&edge);
    finished.insert(block);
  }
  return edges;
}

namespace {
/// Upstream's call graph leaves out private functions that nothing calls.
struct Caller {
  func::FuncOp function;
  SmallVector<Caller *> callees;
};
} // namespace

template <>
struct llvm::GraphTraits<Caller *> {
  using NodeRef = Caller *;
  using ChildIteratorType = Caller **;
  static NodeRef getEntryNode(NodeRef node) { return node; }
  // NOLINTBEGIN(readability-identifier-naming): LLVM fixes these names.
  static Caller **child_begin(NodeRef node) { return node->callees.begin(); }
  static Caller **child_end(NodeRef node) { return node->callees.end(); }
  // NOLINTEND(readability-identifier-naming)
};

Calls::Calls(ModuleOp module) : symbols(module) {
  Caller root;
  std::deque<Caller> storage;
  DenseMap<func::FuncOp, Caller *> callers;
  for (func::FuncOp function : module.getOps<func::FuncOp>())
    root.callees.push_back(callers[function] =
                               &storage.emplace_back(Caller{function, {}}));
  for (Caller &caller : storage)
    caller.function.walk([&](Operation *op) {
      if (func::FuncOp callee = getCallee(op))
        caller.callees.push_back(callers.at(callee));
    });

  for (auto cycle = llvm::scc_begin(&root); cycle->front() != &root; ++cycle) {
    size_t number = functions.size();
    for (Caller *caller : *cycle) {
      functions.push_back(caller->function);
      cycles[caller->function] = number;
      if (cycle.hasCycle() || !findBackEdges(caller->function).empty() ||
          llvm::any_of(caller->callees, [&](Caller *callee) {
            return isLengthy(callee->function);
          }))
        lengthy.insert(caller->function);
    }
  }
}

func::FuncOp Calls::getCallee(Operation *op) const {
  auto name = op->getAttrOfType<FlatSymbolRefAttr>("callee");
  return name ? symbols.lookup<func::FuncOp>(name.getAttr()) : nullptr;
}
