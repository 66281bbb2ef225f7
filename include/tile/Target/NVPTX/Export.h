//===- Export.h - LLVM IR, PTX and cubins for a GPU -------------*- C++ -*-===//

#ifndef TILE_TARGET_NVPTX_EXPORT_H
#define TILE_TARGET_NVPTX_EXPORT_H

#include "mlir/Dialect/GPU/IR/GPUDialect.h"

#include <string>

namespace mlir::tile::nvptx {

/// Optimised LLVM IR for `module`, which holds only `llvm` and `nvvm`
/// operations and has one `#nvvm.target`.
FailureOr<std::string> exportLLVM(gpu::GPUModuleOp module);

/// PTX for such a module.
FailureOr<std::string> exportPtx(gpu::GPUModuleOp module);

/// Runs NVIDIA's `ptxas`, from `$TILEC_PTXAS`, `PATH` or the CUDA Toolkit. Its
/// errors and warnings are reported at `loc`.
FailureOr<std::string> assembleCubin(StringRef ptx, StringRef architecture,
                                     Location loc);

} // namespace mlir::tile::nvptx

#endif // TILE_TARGET_NVPTX_EXPORT_H
