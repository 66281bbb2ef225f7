//===- Passes.td - Passes that every target shares ---------*- tablegen -*-===//

#ifndef TILE_TRANSFORMS_PASSES_TD
#define TILE_TRANSFORMS_PASSES_TD

include "mlir/Pass/PassBase.td"

def CheckProgramPass : Pass<"tile-check-program", "::mlir::ModuleOp"> {
  let summary = "Reject what is valid MLIR but not a tile program";
  let description = [{
    Changes nothing. Guarantees that the module holds at least one kernel and
    otherwise only defined, single-block helpers that do not recurse; that every
    operation is from `tile`, `arith` or `math`, or is `scf.for`, `scf.if`,
    `scf.while` or `func.call`; and that every value is a number, pointer, view
    or tile within the limits on rank and size.
  }];
}

def InlineHelpersPass : Pass<"tile-inline-helpers", "::mlir::ModuleOp"> {
  let summary = "Inline every helper function into the kernels";
  let description = [{
    Requires a checked program. Guarantees that only kernels are left.
  }];
}

def MakeVariantsPass : Pass<"tile-make-variants", "::mlir::ModuleOp"> {
  let summary = "Put a copy for dense, separate arrays ahead of each kernel";
  let description = [{
    Code compiled ahead of time cannot see its arguments. So each kernel gets a
    copy, `<name>_dense`, which adds the facts that fresh row-major arrays
    usually meet to those that the kernel states. The original stays as the
    fallback, and each launch picks one.
  }];
  let options = [
    Option<"alignment", "alignment", "int64_t", "1",
           "Also assume rows aligned to this many bytes, and bounded extents">
  ];
  let dependentDialects = ["::mlir::tile::TileDialect"];
}

def FlattenViewsPass : Pass<"tile-flatten-views", "::mlir::ModuleOp"> {
  let summary = "Pass and carry views as pointers, extents and strides";
  let description = [{
    Requires inlined helpers. Guarantees that a kernel has one scalar argument
    for each slot of its calling convention, with the original signature kept in
    `tile.interface`, and that every load and store takes its view straight from
    a `tile.make_view`. Facts become `tile.assume` operations or constants,
    except `noalias`, which moves to the base pointer.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect"];
}

#endif // TILE_TRANSFORMS_PASSES_TD
