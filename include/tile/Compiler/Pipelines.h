//===- Pipelines.h - The compiler's pass pipelines --------------*- C++ -*-===//

#ifndef TILE_COMPILER_PIPELINES_H
#define TILE_COMPILER_PIPELINES_H

#include "mlir/Pass/PassManager.h"
#include "mlir/Pass/PassOptions.h"

namespace mlir::tile {

/// The start of every target's pipeline: checks the program, inlines helpers,
/// makes variants if `variants` is set (for rows aligned to `alignment` bytes),
/// and flattens views. The program may also use `allowedDialect`.
void buildPreparePipeline(OpPassManager &pm, bool variants, int64_t alignment,
                          StringRef allowedDialect = "");

} // namespace mlir::tile

#endif // TILE_COMPILER_PIPELINES_H
