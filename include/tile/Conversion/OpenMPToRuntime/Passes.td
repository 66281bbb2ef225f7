//===- Passes.td - From OpenMP to the calls of a runtime ---*- tablegen -*-===//

#ifndef TILE_CONVERSION_OPENMPTORUNTIME_PASSES_TD
#define TILE_CONVERSION_OPENMPTORUNTIME_PASSES_TD

include "mlir/Pass/PassBase.td"

def ConvertToRuntimePass : Pass<"tile-omp-to-runtime", "::mlir::ModuleOp"> {
  let summary = "Lower `omp` operations by the rules of a runtime";
  let description = [{
    Requires `llvm` and `omp` operations. Guarantees that only `llvm` operations
    are left. A construct or a clause that no rule covers is an error.
    `tile-opt --omp-runtime=NAME` runs this after the passes on constructs.
  }];
  let options = [
    Option<"runtime", "runtime", "std::string", "\"libomp\"",
           "`libomp`, `libgomp`, `pool`, `pmsis`, or the path of a rule file">
  ];
  let dependentDialects = ["::mlir::LLVM::LLVMDialect"];
}

#endif // TILE_CONVERSION_OPENMPTORUNTIME_PASSES_TD
