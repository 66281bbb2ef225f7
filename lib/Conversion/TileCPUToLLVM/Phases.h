//===- Phases.h - Functions that return at each barrier ---------*- C++ -*-===//

#ifndef TILE_LIB_CONVERSION_TILECPUTOLLVM_PHASES_H
#define TILE_LIB_CONVERSION_TILECPUTOLLVM_PHASES_H

#include "mlir/IR/BuiltinOps.h"

namespace mlir::tile::cpu {

/// Replaces the barriers in functions of the `llvm` dialect, whose first
/// argument is a frame that lasts from call to call, and defines the functions
/// that give the frames' sizes.
LogicalResult cutPhases(ModuleOp module);

} // namespace mlir::tile::cpu

#endif // TILE_LIB_CONVERSION_TILECPUTOLLVM_PHASES_H
