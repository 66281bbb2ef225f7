//===- Header.h - The C header of a recursive program -----------*- C++ -*-===//

#ifndef TILE_LIB_COMPILER_RECURSION_HEADER_H
#define TILE_LIB_COMPILER_RECURSION_HEADER_H

#include "mlir/IR/BuiltinOps.h"

namespace mlir::tile::fork {

/// For a checked module whose public function has a name that C allows.
std::string exportCpuHeader(ModuleOp module, ArrayRef<std::string> linkerFlags);
std::string exportGpuHeader(ModuleOp module);

} // namespace mlir::tile::fork

#endif // TILE_LIB_COMPILER_RECURSION_HEADER_H
