//===- Parser.h - Reading and joining programs ------------------*- C++ -*-===//

#ifndef TILE_COMPILER_PARSER_H
#define TILE_COMPILER_PARSER_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"
#include "llvm/Support/MemoryBuffer.h"

namespace mlir::tile {

/// Text that would crash upstream's parser.
struct ParserHazard {
  const char *position;
  std::string message;
};

/// Finds brackets deep enough to overflow the stack, or a dense array of
/// `index`.
std::optional<ParserHazard> findParserHazard(StringRef text);

/// `buffer` as UTF-8 with no byte order mark.
std::unique_ptr<llvm::MemoryBuffer>
dropByteOrderMark(std::unique_ptr<llvm::MemoryBuffer> buffer);

/// Parses and verifies `text`, which a NUL must follow, and keeps the names of
/// kernels' arguments. Null once an error is reported.
OwningOpRef<ModuleOp> parseProgram(llvm::MemoryBufferRef text,
                                   MLIRContext *context);

/// Moves the content of `other` to `module`. Helpers whose names clash are
/// renamed; kernels are an error.
LogicalResult joinPrograms(ModuleOp module, ModuleOp other);

} // namespace mlir::tile

#endif // TILE_COMPILER_PARSER_H
