//===- ParserGuard.h - Text that MLIR's parser cannot survive ---*- C++ -*-===//

#ifndef TILE_LIB_TOOLS_PARSERGUARD_H
#define TILE_LIB_TOOLS_PARSERGUARD_H

#include "mlir/Support/LLVM.h"
#include "llvm/Support/MemoryBuffer.h"

namespace mlir::tile::tools {

/// Prints a located error for input that would crash upstream's parsers:
/// brackets deep enough to overflow the stack, a dense array of `index`, or
/// damaged bytecode.
LogicalResult guardParser(llvm::MemoryBufferRef source,
                          bool allowUnregistered = false);

} // namespace mlir::tile::tools

#endif // TILE_LIB_TOOLS_PARSERGUARD_H
