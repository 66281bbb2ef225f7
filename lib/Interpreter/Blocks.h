//===- Blocks.h - Running one block -----------------------------*- C++ -*-===//

#ifndef TILE_LIB_INTERPRETER_BLOCKS_H
#define TILE_LIB_INTERPRETER_BLOCKS_H

#include "Memory.h"

namespace mlir::tile::interpreter {

/// One launch of a kernel, by the host or by a block.
struct Task {
  KernelOp kernel;
  Data arguments;
  std::array<int64_t, 3> grid;
  /// How many spawns lead to it, continuations aside.
  int64_t depth = 0;
  /// What its blocks know when they start.
  Clock known = {};

  /// What its blocks have spawned, and has not started.
  std::vector<Task> children = {}, continuations = {};
};

/// What all the blocks of the host's launch share.
struct World {
  KernelOp root;
  SymbolTable symbols;
  Memory memory;
  function_ref<bool()> shouldStop;
  SpawnLimits limits;
  /// How many tasks are held in memory.
  int64_t tasks = 1;
};

/// How far a block has come.
struct Progress {
  BlockPosition position;
  /// One table serves every call, because helpers do not recurse.
  DenseMap<Value, DatumRef> values = DenseMap<Value, DatumRef>();
  /// The barrier that it waits at, then each operation around that. Empty
  /// before the block starts, and once it has ended.
  SmallVector<Operation *> waitsAt = {};
};

/// Runs a block of `task` until it ends or comes to a barrier.
LogicalResult advance(World &world, Task &task, Progress &progress);

} // namespace mlir::tile::interpreter

#endif // TILE_LIB_INTERPRETER_BLOCKS_H
