//===- Ownership.h - Which references are counted ---------------*- C++ -*-===//

#ifndef TILE_LIB_DIALECT_FORK_TRANSFORMS_OWNERSHIP_H
#define TILE_LIB_DIALECT_FORK_TRANSFORMS_OWNERSHIP_H

#include "mlir/IR/BuiltinOps.h"

namespace mlir::tile::fork {

/// The values that are to own their references. The rest are parameters that
/// are only looked at, and what comes out of those.
DenseSet<Value> findOwners(ModuleOp module);

} // namespace mlir::tile::fork

#endif // TILE_LIB_DIALECT_FORK_TRANSFORMS_OWNERSHIP_H
