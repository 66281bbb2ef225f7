//===- Passes.td - Passes on recursive programs ------------*- tablegen -*-===//

#ifndef TILE_DIALECT_FORK_TRANSFORMS_PASSES_TD
#define TILE_DIALECT_FORK_TRANSFORMS_PASSES_TD

include "mlir/Pass/PassBase.td"

def CheckRecursionPass : Pass<"fork-check-program", "::mlir::ModuleOp"> {
  let summary = "Reject what is not a recursive program";
  let description = [{
    Guarantees that the module has only what the [`fork` dialect](fork-dialect.md)
    allows, with one public function, at most 65,536 constructors, and no spawns or
    counting of references yet.
  }];
}

def InlineShortCallsPass : Pass<"fork-inline-short-calls", "::mlir::ModuleOp"> {
  let summary = "Inline the functions that are not worth a frame";
  let description = [{
    A function is *lengthy* if it loops or recurses, or calls one that does. Any other is
    inlined where it is small or has one caller.
  }];
  let dependentDialects = ["::mlir::cf::ControlFlowDialect"];
}

def SimplifyPass : Pass<"fork-simplify", "::mlir::func::FuncOp"> {
  let summary = "Lay a function's flow of data bare";
  let description = [{
    Guarantees that constants start the function, that no block or block argument could
    plainly go, that a tail call is followed by its return, and that a node is not opened
    twice. Canonicalisation would also select between references, which cannot be counted.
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
    Where an innermost loop has a lengthy call whose results decide neither its course, its
    failures nor the arguments of its lengthy calls, new functions make the coming calls and
    list their results. The loop turns to them while tasks are `fork.wanted`, and uses the
    results in order. Failures keep their order, but for the overflow of an integer.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect", "::mlir::cf::ControlFlowDialect",
                           "::mlir::tile::fork::ForkDialect"];
}

def SplitBranchesPass : Pass<"fork-split-branches", "::mlir::ModuleOp"> {
  let summary = "Part a conditional call from what waits for an earlier one";
  let description = [{
    In `a = f(x); if c: a += f(y)`, the branch as a whole needs the first call. It becomes
    `if c: b = f(y)`, which does not, and then `if c: a += b`. The same goes for sides that
    return.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect", "::mlir::cf::ControlFlowDialect",
                           "::mlir::tile::fork::ForkDialect"];
}

def SpawnCallsPass : Pass<"fork-spawn-calls", "::mlir::ModuleOp"> {
  let summary = "Let independent calls and loops run in parallel";
  let description = [{
    Finds a stretch of code that starts with a lengthy call or a loop, and is followed by
    more of those that use none of its values. The stretch becomes a `fork.spawn`, of a new
    function unless it is one call, and is joined at the first use. Nothing is reordered.
  }];
  let dependentDialects = ["::mlir::cf::ControlFlowDialect", "::mlir::tile::fork::ForkDialect"];
}

def CountReferencesPass : Pass<"fork-count-references", "::mlir::ModuleOp"> {
  let summary = "Free each node at its last use";
  let description = [{
    A parameter that is only looked at is marked `fork.borrowed`, and neither it nor what
    comes out of it is counted. Any other value owns a reference. Calls, returns, branches
    and `fork.make` take over those of their operands, so an operand that is used again is
    retained first. A value that is not used again is released at once, or vacated if its
    last use opens it.
  }];
  let dependentDialects = ["::mlir::cf::ControlFlowDialect", "::mlir::tile::fork::ForkDialect"];
}

def ReuseNodesPass : Pass<"fork-reuse-nodes", "::mlir::func::FuncOp"> {
  let summary = "Make nodes in the places of dead ones";
  let description = [{
    Requires counted references. Puts off each `fork.free` along the paths that make a node
    of the same size, which becomes a `fork.remake`.
  }];
}

#endif // TILE_DIALECT_FORK_TRANSFORMS_PASSES_TD
