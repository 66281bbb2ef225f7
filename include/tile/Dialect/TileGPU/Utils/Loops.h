//===- Loops.h - Hints for the loops that we make ---------------*- C++ -*-===//

#ifndef TILE_DIALECT_TILEGPU_UTILS_LOOPS_H
#define TILE_DIALECT_TILEGPU_UTILS_LOOPS_H

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::tile::tilegpu {

/// Stops LLVM and ptxas from unrolling a loop whose body we have sized.
inline void keepRolled(scf::ForOp loop) {
  MLIRContext *context = loop.getContext();
  auto unroll = LLVM::LoopUnrollAttr::get(
      context, /*disable=*/BoolAttr::get(context, true), {}, {}, {}, {}, {},
      {});
  loop->setAttr("llvm.loop_annotation",
                LLVM::LoopAnnotationAttr::get(context, {}, {}, {}, unroll, {},
                                              {}, {}, {}, {}, {}, {}, {}, {},
                                              {}, {}));
}

} // namespace mlir::tile::tilegpu

#endif // TILE_DIALECT_TILEGPU_UTILS_LOOPS_H
