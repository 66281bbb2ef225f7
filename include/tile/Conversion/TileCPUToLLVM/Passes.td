//===- Passes.td - From vector loops to a CPU's LLVM IR ----*- tablegen -*-===//

#ifndef TILE_CONVERSION_TILECPUTOLLVM_PASSES_TD
#define TILE_CONVERSION_TILECPUTOLLVM_PASSES_TD

include "mlir/Pass/PassBase.td"

defvar TileCPU_ProcessorOptions = [
  Option<"cpu", "cpu", "std::string", "\"native\"",
         "One of LLVM's processor names, or 'native'">,
  Option<"triple", "triple", "std::string", "\"\"",
         "The target triple; the host's by default">
];

def AddEntryPointsPass : Pass<"tilecpu-add-entry-points", "::mlir::ModuleOp"> {
  let summary = "Export each variant behind checks, with the launch description";
  let description = [{
    Requires a distributed grid. Guarantees that each launcher has an exported
    `runtime::CpuFunction` that checks the processor, the grid and the variant's
    assumptions before it calls the launcher, and that the module defines
    `tile_launch_description`. That symbol is weak, so objects can be linked
    together. The processor is examined once, and AMX is requested from Linux if
    the module uses it.
  }];
  let options = TileCPU_ProcessorOptions;
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::func::FuncDialect",
    "::mlir::LLVM::LLVMDialect", "::mlir::scf::SCFDialect",
    "::mlir::tile::cpu::TileCPUDialect"
  ];
}

def ConvertToLLVMPass : Pass<"tilecpu-to-llvm", "::mlir::ModuleOp"> {
  let summary = "Convert vector loops to the `llvm` and `omp` dialects";
  let description = [{
    Requires entry points, expanded math, and no `scf`. Guarantees that only
    `llvm` and `omp` operations are left. The entry points and their check
    of the processor run on any processor of the architecture; the functions
    behind them may use this one's features.

    A function with barriers is made to return at each, and to go on from there
    when it is next called. What the module needs of the task library is copied
    in.
  }];
  let options = TileCPU_ProcessorOptions;
  let dependentDialects = ["::mlir::LLVM::LLVMDialect",
                           "::mlir::omp::OpenMPDialect"];
}

#endif // TILE_CONVERSION_TILECPUTOLLVM_PASSES_TD
