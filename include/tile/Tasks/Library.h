//===- Library.h - Linking the task library ---------------------*- C++ -*-===//
//
// The code that schedules tasks and barriers is written in C, in
// lib/Tasks/Library, and is part of the compiler as `llvm` operations. So an
// artifact needs no library beside it, and the scheduler is optimised together
// with the kernels.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_TASKS_LIBRARY_H
#define TILE_TASKS_LIBRARY_H

#include "mlir/IR/Operation.h"

namespace mlir::tile {

enum class TaskTarget : uint8_t { Cpu, Gpu };

/// Defines each function of the task library that `module` declares, and all
/// that those need. `module` holds operations of the `llvm` dialect, and for a
/// CPU `omp` must be loaded.
void linkTaskLibrary(Operation *module, TaskTarget target);

} // namespace mlir::tile

#endif // TILE_TASKS_LIBRARY_H
