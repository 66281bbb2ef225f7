//===- Passes.td - Passes on recursive programs ------------*- tablegen -*-===//

#ifndef TILE_DIALECT_FORK_TRANSFORMS_PASSES_TD
#define TILE_DIALECT_FORK_TRANSFORMS_PASSES_TD

include "mlir/Pass/PassBase.td"

def CheckRecursionPass : Pass<"fork-check-program", "::mlir::ModuleOp"> {
  let summary = "Reject what is not a recursive program";
  let description = [{
    Guarantees that the module has only what the [`fork` dialect](fork-dialect.md)
    allows, with one public function, at most 65,536 constructors, and no counting of
    references yet.
  }];
}

def LoopTailCallsPass : Pass<"fork-loop-tail-calls", "::mlir::func::FuncOp"> {
  let summary = "Turn a function's tail calls of itself into a loop";
  let description = [{
    Guarantees that the function returns the results of no call of itself.
  }];
  let dependentDialects = ["::mlir::cf::ControlFlowDialect"];
}

def LookAheadPass : Pass<"fork-look-ahead", "::mlir::ModuleOp"> {
  let summary = "Make the independent calls of a loop's iterations ahead of time";
  let description = [{
    Where neither a loop's course nor the arguments of a lengthy call in it depend on that
    call's earlier results, a new function makes the coming calls and lists their results.
    The loop turns to it while tasks are `fork.wanted`, and uses the results in order.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect", "::mlir::cf::ControlFlowDialect",
                           "::mlir::tile::fork::ForkDialect"];
}

def CountReferencesPass : Pass<"fork-count-references", "::mlir::func::FuncOp"> {
  let summary = "Free each node at its last use";
  let description = [{
    Each value owns a reference. Calls, returns, branches and `fork.make` take over
    those of their operands, so an operand that is used again is retained first. A value
    that is not used again is released at once, or opened as `last`.
  }];
  let dependentDialects = ["::mlir::cf::ControlFlowDialect", "::mlir::tile::fork::ForkDialect"];
}

def LowerRecursionPass : Pass<"fork-lower-to-llvm", "::mlir::ModuleOp"> {
  let summary = "Lower a recursive program to the llvm dialect, for one thread";
  let description = [{
    Requires counted references. Each function gets the state of the run as a last
    argument. It checks the stack on entry and in each loop, and returns as soon as a
    failure is recorded. The function `tilec_run` takes that state and an array of words,
    which holds the arguments and then the results.
  }];
  let dependentDialects = ["::mlir::LLVM::LLVMDialect", "::mlir::cf::ControlFlowDialect"];
}

#endif // TILE_DIALECT_FORK_TRANSFORMS_PASSES_TD
