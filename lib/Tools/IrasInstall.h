//===- IrasInstall.h - Where front ends find tile-iras ----------*- C++ -*-===//

#ifndef TILE_LIB_TOOLS_IRASINSTALL_H
#define TILE_LIB_TOOLS_IRASINSTALL_H

#include "mlir/Support/LLVM.h"

namespace mlir::tile::tools {

/// Links `folder`/tileiras to the tool that was called as `command`, and warns
/// if front ends would take another.
LogicalResult installIras(StringRef command, StringRef folder);

} // namespace mlir::tile::tools

#endif // TILE_LIB_TOOLS_IRASINSTALL_H
