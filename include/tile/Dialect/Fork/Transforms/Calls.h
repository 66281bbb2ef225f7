//===- Calls.h - Who calls whom ---------------------------------*- C++ -*-===//

#ifndef TILE_DIALECT_FORK_TRANSFORMS_CALLS_H
#define TILE_DIALECT_FORK_TRANSFORMS_CALLS_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"

namespace mlir::tile::fork {

/// Whether the function returns just what `op` gives, at once.
bool isTailCall(Operation *op);

/// The branches that close a cycle, of which every loop has one.
SmallVector<BlockOperand *> findBackEdges(func::FuncOp function);

/// The graph of a program's calls and spawns, as it was when this was made.
class Calls {
public:
  explicit Calls(ModuleOp module);

  /// Null if `op` is not a call or a spawn.
  func::FuncOp getCallee(Operation *op) const;

  /// Whether it loops or recurses, or calls what does. Only such a function is
  /// worth a task.
  bool isLengthy(func::FuncOp function) const {
    return lengthy.contains(function);
  }

  /// Whether each leads to the other.
  bool areInCycle(func::FuncOp caller, func::FuncOp callee) const {
    return cycles.at(caller) == cycles.at(callee);
  }

  /// Outside cycles, a function comes after those that it calls.
  ArrayRef<func::FuncOp> getFunctions() const { return functions; }

private:
  SymbolTable symbols;
  SmallVector<func::FuncOp> functions;
  DenseMap<func::FuncOp, size_t> cycles;
  DenseSet<func::FuncOp> lengthy;
};

} // namespace mlir::tile::fork

#endif // TILE_DIALECT_FORK_TRANSFORMS_CALLS_H
