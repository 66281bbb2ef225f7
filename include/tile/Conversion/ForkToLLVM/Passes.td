//===- Passes.td - Lowering recursive programs -------------*- tablegen -*-===//

#ifndef TILE_CONVERSION_FORKTOLLVM_PASSES_TD
#define TILE_CONVERSION_FORKTOLLVM_PASSES_TD

include "mlir/Pass/PassBase.td"

def ForkToLLVMPass : Pass<"fork-convert-to-llvm", "::mlir::ModuleOp"> {
  let summary = "Lower a recursive program to one function over a stack of frames";
  let description = [{
    Requires counted references. All functions become blocks of `tileRunSteps`, where a call
    pushes a [frame](../include/tile/Tasks/Frames.h) and branches, and a tail call only
    branches. It can pause on entering a function and at the end of an iteration. On a GPU it
    does so at each call, so that a warp's lanes come together again.

    The public function `NAME` becomes `NAME_call`, which takes a
    [`TileCall`](../include/tile/Tasks/Call.h), and the scheduler is linked in. Operations of
    `arith`, `cf`, `math` and `omp` are left.
  }];
  let dependentDialects = [
    "::mlir::LLVM::LLVMDialect", "::mlir::NVVM::NVVMDialect", "::mlir::cf::ControlFlowDialect",
    "::mlir::gpu::GPUDialect", "::mlir::omp::OpenMPDialect"
  ];
  let options = [
    Option<"target", "target", "std::string", "\"cpu\"",
           "'cpu', or a GPU architecture such as 'sm_90a'">
  ];
}

#endif // TILE_CONVERSION_FORKTOLLVM_PASSES_TD
