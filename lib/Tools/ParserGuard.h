//===- ParserGuard.h - Text that MLIR's parser cannot survive ---*- C++ -*-===//

#ifndef TILE_LIB_TOOLS_PARSERGUARD_H
#define TILE_LIB_TOOLS_PARSERGUARD_H

#include "mlir/Support/LLVM.h"
#include "llvm/Support/MemoryBufferRef.h"

namespace mlir::tile::tools {

/// Prints a located error for text that would crash upstream's parser: brackets
/// deep enough to overflow its stack, or a dense array of `index`.
LogicalResult guardParser(llvm::MemoryBufferRef source);

} // namespace mlir::tile::tools

#endif // TILE_LIB_TOOLS_PARSERGUARD_H
