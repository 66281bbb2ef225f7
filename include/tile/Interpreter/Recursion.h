//===- Recursion.h - Runs recursive programs as written ---------*- C++ -*-===//

#ifndef TILE_INTERPRETER_RECURSION_H
#define TILE_INTERPRETER_RECURSION_H

#include "tile/Tasks/Heap.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::tile::interpreter {

/// Calls `entry`, of a module that has passed `fork-check-program`, with
/// `words` as its arguments, and leaves its results there. Returns the report
/// of a failure, or nothing. It frees no node, and nests at most `mostCalls`.
std::string interpretRecursion(func::FuncOp entry,
                               MutableArrayRef<uint64_t> words,
                               TileRecursion &run, size_t mostCalls);

} // namespace mlir::tile::interpreter

#endif // TILE_INTERPRETER_RECURSION_H
