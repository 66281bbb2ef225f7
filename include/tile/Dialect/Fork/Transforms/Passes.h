//===- Passes.h - Passes on recursive programs ------------------*- C++ -*-===//

#ifndef TILE_DIALECT_FORK_TRANSFORMS_PASSES_H
#define TILE_DIALECT_FORK_TRANSFORMS_PASSES_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Pass/Pass.h"

namespace mlir::tile::fork {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "tile/Dialect/Fork/Transforms/Passes.h.inc"

/// How far along its passes a program is.
enum class Stage : uint8_t { Written, Spawned, Counted };

/// Reports what `root`, a module or a function, could not hold by that stage.
LogicalResult checkStage(Operation *root, Stage stage);

/// The public function of a checked module.
func::FuncOp getEntry(ModuleOp module);

/// Checks a program, and adds its spawns and its counting of references.
void buildParallelPipeline(OpPassManager &pm);

} // namespace mlir::tile::fork

#endif // TILE_DIALECT_FORK_TRANSFORMS_PASSES_H
