//===- Passes.td - Passes on OpenMP constructs -------------*- tablegen -*-===//

#ifndef TILE_DIALECT_OPENMP_TRANSFORMS_PASSES_TD
#define TILE_DIALECT_OPENMP_TRANSFORMS_PASSES_TD

include "mlir/Pass/PassBase.td"

def ExpandSharingPass : Pass<"tile-omp-expand-sharing", "::mlir::ModuleOp"> {
  let summary = "Turn private variables and reductions into plain code";
  let description = [{
    Requires `llvm` and `omp` operations. Guarantees that no `omp.parallel`,
    `omp.wsloop` or `omp.single` has a private or a reduction clause. Each
    thread adds its part of a reduction in the critical section
    `tile.reduction`. Tasks are left, since their data travels with them.
  }];
  let dependentDialects = ["::mlir::LLVM::LLVMDialect"];
}

def MergeRegionsPass : Pass<"tile-omp-merge-regions", "::mlir::ModuleOp"> {
  let summary = "Run adjacent parallel regions on one team";
  let description = [{
    Joins two `omp.parallel` with a barrier, if they ask for the same team, have
    no data clauses, and have only pure operations between them. The first may
    call nothing that could change OpenMP's settings, and only one may have a
    large stack frame.
  }];
  let dependentDialects = ["::mlir::LLVM::LLVMDialect"];
}

def RemoveBarriersPass : Pass<"tile-omp-remove-barriers", "::mlir::ModuleOp"> {
  let summary = "Remove the barriers that order nothing";
  let description = [{
    Removes a barrier, or makes a loop or a `single` `nowait`, if threads touch
    only their own variables between it and another barrier, or the start or the
    end of the parallel region. The last barrier stays if a task or another
    thread might still use a variable of the region.
  }];
}

def ForwardScalarsPass : Pass<"tile-omp-forward-scalars", "::mlir::ModuleOp"> {
  let summary = "Share by value what a parallel region only reads";
  let description = [{
    Loads a local variable once, before the `omp.parallel` that reads it, if no
    region writes it and its address goes nowhere. Stores in the region then
    cannot be taken to change it.
  }];
}

#endif // TILE_DIALECT_OPENMP_TRANSFORMS_PASSES_TD
