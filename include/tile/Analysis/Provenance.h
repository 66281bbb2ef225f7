//===- Provenance.h - Which arguments a pointer comes from ------*- C++ -*-===//

#ifndef TILE_ANALYSIS_PROVENANCE_H
#define TILE_ANALYSIS_PROVENANCE_H

#include "mlir/IR/Value.h"
#include "llvm/ADT/SmallVector.h"

namespace mlir::tile {

/// The kernel arguments that `reference` (a pointer, a tile of pointers or a
/// view) may derive from. Helpers must have been inlined.
SmallVector<BlockArgument> getRootArguments(Value reference);

/// Whether two references may reach the same memory, given that the kernel
/// writes through at least one of them.
bool mayAlias(Value first, Value second);

/// Whether anything nested in `scope` may write what `reference` reaches.
bool mayBeWrittenIn(Operation *scope, Value reference);

/// Calls `visit` with each reference that `op` itself reads or writes through.
void forEachAccess(Operation *op,
                   function_ref<void(Value reference, bool isWrite)> visit);

} // namespace mlir::tile

#endif // TILE_ANALYSIS_PROVENANCE_H
