//===- Launchers.h - From kernels to functions ------------------*- C++ -*-===//

#ifndef TILE_LIB_DIALECT_TILECPU_TRANSFORMS_LAUNCHERS_H
#define TILE_LIB_DIALECT_TILECPU_TRANSFORMS_LAUNCHERS_H

#include "tile/Analysis/Families.h"
#include "tile/Dialect/TileCPU/Utils/Emitter.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::tile::cpu {

/// Calls a function of libc, OpenMP or the task library, declaring it on first
/// use. Null if it has no result.
Value callLibrary(Emitter &emitter, ModuleOp module, StringRef name,
                  TypeRange results, ValueRange arguments);

/// A private function with an empty body, named for `kernel`.
func::FuncOp declareFunction(Emitter &emitter, StringRef prefix,
                             KernelOp kernel, TypeRange inputs,
                             TypeRange results);

/// The same with the interface of `kernel`. It takes the slots and the grid's
/// sizes, and returns a `TileStatus`.
func::FuncOp declareLauncher(Emitter &emitter, KernelOp kernel);

/// Moves the operations of `kernel`, but for its return, to the end of `body`.
/// The other arguments stand for the kernel's own, and for what it asks about.
void moveKernel(KernelOp kernel, Block &body, ValueRange slots,
                ValueRange sizes, ValueRange position, Value arena);

/// Whether the `TileStatus` at `address`, which other threads may write, is
/// still a success.
Value isSuccess(Emitter &emitter, Value address);

/// A loop around an atomic access may be waiting for a block that has failed.
void stopWaitsOnFailure(func::FuncOp block, Value status);

/// These replace kernels by functions that the task library calls.
void launchFamily(const Family &family);
void launchInPhases(KernelOp kernel);

} // namespace mlir::tile::cpu

#endif // TILE_LIB_DIALECT_TILECPU_TRANSFORMS_LAUNCHERS_H
