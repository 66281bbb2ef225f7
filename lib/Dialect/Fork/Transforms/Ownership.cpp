//===- Ownership.cpp - Which references are counted -----------------------===//

#include "Ownership.h"
#include "tile/Dialect/Fork/IR/Fork.h"
#include "tile/Dialect/Fork/Transforms/Calls.h"
#include "tile/Dialect/Fork/Transforms/Flow.h"

using namespace mlir;
using namespace mlir::tile::fork;

DenseSet<Value> tile::fork::findOwners(ModuleOp module) {
  Calls calls(module);
  SetVector<Value> owners;
  // If a value owns its reference, then so do these.
  DenseMap<Value, SmallVector<Value>> followers;
  auto tie = [&](Value a, Value b) {
    followers[a].push_back(b);
    followers[b].push_back(a);
  };

  for (func::FuncOp function : module.getOps<func::FuncOp>()) {
    for (Block &block : llvm::drop_begin(function))
      for (BlockArgument argument : block.getArguments())
        for (Value incoming : getIncoming(argument))
          tie(argument, incoming);
    DenseSet<size_t> sizesMade;
    for (MakeOp make : function.getOps<MakeOp>())
      sizesMade.insert(make.getFields().size());

    for (Operation &op : function.getOps()) {
      if (isa<JoinOp, MakeOp, func::CallOp>(op))
        owners.insert_range(op.getResults());
      if (isa<MakeOp, func::ReturnOp>(op))
        owners.insert_range(op.getOperands());
      if (auto open = dyn_cast<OpenOp>(op)) {
        for (Value field :
             llvm::make_filter_range(op.getResults(), isReference))
          tie(field, open.getNode());
        // Its place may be reused.
        if (sizesMade.contains(op.getNumResults()))
          owners.insert(open.getNode());
      }
      func::FuncOp callee = calls.getCallee(&op);
      if (!callee)
        continue;
      for (auto [given, parameter] :
           llvm::zip_equal(op.getOperands(), callee.getArguments())) {
        followers[parameter].push_back(given);
        // Otherwise each level would keep its own alive, and no call of these
        // could be a tail call.
        if (calls.areInCycle(function, callee))
          followers[given].push_back(parameter);
      }
    }
  }

  for (size_t index = 0; index < owners.size(); ++index)
    owners.insert_range(followers[owners[index]]);
  return {llvm::from_range, llvm::make_filter_range(owners, isReference)};
}
