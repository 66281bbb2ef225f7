//===- Passes.td - From tilegpu to one thread's program ----*- tablegen -*-===//

#ifndef TILE_CONVERSION_TILEGPUTONVVM_PASSES_TD
#define TILE_CONVERSION_TILEGPUTONVVM_PASSES_TD

include "mlir/Pass/PassBase.td"

def ConvertToNVVMPass : Pass<"convert-tilegpu-to-nvvm", "::mlir::ModuleOp"> {
  let summary = "Turn each kernel into the program of one thread";
  let description = [{
    Requires a scheduled grid, layouts, allocated shared memory and barriers.
    Guarantees one `gpu.module` that holds a function for each kernel, and the
    launch description. A tile becomes the scalars that one thread holds of it;
    what is left is `arith`, `math`, `scf`, `llvm` and `nvvm`.
  }];
  let dependentDialects = [
    "::mlir::LLVM::LLVMDialect", "::mlir::NVVM::NVVMDialect",
    "::mlir::arith::ArithDialect", "::mlir::gpu::GPUDialect",
    "::mlir::math::MathDialect", "::mlir::scf::SCFDialect",
    "::mlir::tile::tilegpu::TileGPUDialect"
  ];
  let options = [
    Option<"arch", "arch", "std::string", "\"sm_90a\"", "The GPU architecture">
  ];
}

#endif // TILE_CONVERSION_TILEGPUTONVVM_PASSES_TD
