//===- Recursion.h - Runs recursive programs as written ---------*- C++ -*-===//

#ifndef TILE_INTERPRETER_RECURSION_H
#define TILE_INTERPRETER_RECURSION_H

#include "tile/Tasks/Call.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::tile::interpreter {

/// Does as the compiled `entry` would, for a module that has passed
/// `fork-check-program`. It has one thread, frees no node and measures nothing.
void interpretRecursion(func::FuncOp entry, TileCall &call);

} // namespace mlir::tile::interpreter

#endif // TILE_INTERPRETER_RECURSION_H
