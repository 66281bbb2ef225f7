//===- Provenance.h - Which arguments a pointer comes from ------*- C++ -*-===//

#ifndef TILE_ANALYSIS_PROVENANCE_H
#define TILE_ANALYSIS_PROVENANCE_H

#include "mlir/IR/ValueRange.h"
#include "llvm/ADT/SmallVector.h"

namespace mlir::tile {

/// The kernel arguments that `references` (pointers, tiles of pointers or
/// views) may derive from. Helpers must have been inlined.
SmallVector<BlockArgument> getRootArguments(ValueRange references);

/// Whether two references may reach the same memory, given that the kernel
/// writes through at least one of them.
bool mayAlias(Value first, Value second);

/// Whether anything nested in `scope` may write what `reference` reaches. In a
/// family, other tasks always may.
bool mayBeWrittenIn(Operation *scope, Value reference);

/// Calls `visit` with each reference that `op` itself reads or writes through.
void forEachAccess(Operation *op,
                   function_ref<void(Value reference, bool isWrite)> visit);

/// Whether the block's accesses to every argument must keep their side of `op`.
bool ordersAllAccesses(Operation *op);

} // namespace mlir::tile

#endif // TILE_ANALYSIS_PROVENANCE_H
