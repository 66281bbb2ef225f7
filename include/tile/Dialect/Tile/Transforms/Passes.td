//===- Passes.td - Passes that every target shares ---------*- tablegen -*-===//

#ifndef TILE_TRANSFORMS_PASSES_TD
#define TILE_TRANSFORMS_PASSES_TD

include "mlir/Pass/PassBase.td"

def CheckProgramPass : Pass<"tile-check-program", "::mlir::ModuleOp"> {
  let summary = "Reject what is valid MLIR but not a tile program";
  let description = [{
    Changes nothing. Guarantees that:

    - the module holds at least one public kernel, and otherwise only defined,
      single-block helpers that do not recurse;
    - every operation is from `tile`, `arith` or `math`, or is `scf.for`,
      `scf.if`, `scf.while` or `func.call`;
    - every value is a number, a pointer, a view or a tile;
    - there is no arithmetic on storage floats;
    - no loop has a constant step that is not positive, and no `tile.make_view`
      a constant extent that contradicts its type;
    - no critical section reaches a barrier or another section, even through
      helpers; a kernel's barriers are all alike; and a kernel that has any
      neither spawns nor is spawned;
    - `tile.interface` and `tile.variant_of`, which later passes add, agree with
      the kernels' signatures;
    - the program is within the [limits](limits.md) of every target.
  }];
  let options = [
    Option<"allowedDialect", "allow-dialect", "std::string", "",
           "A target's dialect, which the program may use as well">
  ];
}

def InlineHelpersPass : Pass<"tile-inline-helpers", "::mlir::ModuleOp"> {
  let summary = "Inline every helper function into the kernels";
  let description = [{
    Guarantees that only kernels are left, whatever `no_inline` says. Fails on
    recursion, and past the limits of `tile-check-program`.
  }];
}

def ExpandCriticalPass : Pass<"tile-expand-critical", "::mlir::ModuleOp"> {
  let summary = "Take and release locks with atomic accesses";
  let description = [{
    Requires inlined helpers. Guarantees that no `tile.critical` is left. Each
    becomes a loop around a compare-and-swap that acquires, then its body, then a
    store that releases. An assertion in the body gets such a store too, for when
    it fails.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect",
                           "::mlir::scf::SCFDialect"];
}

def DesynchronizePass : Pass<"tile-desynchronize", "::mlir::ModuleOp"> {
  let summary = "Drop the barriers that nothing needs, and gate the memory";
  let description = [{
    Requires inlined helpers and normal loops. Acts on kernels with the attribute
    `tile.desynchronize`, which promise that no array they write overlaps itself.

    A grid barrier goes if no block writes, on one side of it, what another reads or writes
    on the other. Accesses are known to be apart if their arrays are, or if each
    block keeps to its own tiles: those whose index is its `tile.block_id`, or goes
    from there in steps of `tile.num_blocks`. The kernel then asserts that the grid
    has one block along axis 1 or 2, if it never asks for that axis.

    Unless the attribute is 0, each stretch between barriers that mostly moves memory
    is put inside a gate that admits so many blocks. Remarks give each decision.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect"];
}

def NormalizeLoopsPass : Pass<"tile-normalize-loops", "::mlir::ModuleOp"> {
  let summary = "Give every loop a signed `index` and a positive step";
  let description = [{
    Upstream lets a narrow index wrap, and leaves a step that is not positive
    undefined. Run before canonicalization, this gives `scf.for` the meaning that
    the `tile` dialect promises. Guarantees that every loop counts in signed
    `index` values, and is reached only with a positive step.

    ```
    scf.for %i = %from to %to step %by : i8 { ... }
    ```

    becomes, once the three are cast to `index`,

    ```
    %advances = arith.cmpi sgt, %by, %c0 : index
    scf.if %advances {
      scf.for %wide = %from to %to step %by {
        %i = arith.index_cast %wide : index to i8
        ...
      }
    }
    ```
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect"];
}

def MakeVariantsPass : Pass<"tile-make-variants", "::mlir::ModuleOp"> {
  let summary = "Put a copy for dense, separate arrays ahead of each kernel";
  let description = [{
    Code compiled ahead of time cannot see its arguments. So each kernel gets a
    copy, `<name>_dense`, which adds the facts that fresh row-major arrays
    usually meet to those that the kernel states. The original stays as the
    fallback, and each launch picks one. A kernel that already has a variant, or
    whose views are flattened, is left alone.

    ```
    tile.kernel @scale_dense(%x: !tile.view<?xf32> {tile.facts = #tile.facts<unit_stride = 0, noalias = true>})
        attributes {tile.variant_of = "scale"} { ... }
    tile.kernel @scale(%x: !tile.view<?xf32>) { ... }
    ```
  }];
  let options = [
    Option<"alignment", "alignment", "int64_t", "1",
           "Also assume rows aligned to this many bytes, and bounded extents">
  ];
  let dependentDialects = ["::mlir::tile::TileDialect"];
}

def FormFamiliesPass : Pass<"tile-form-families", "::mlir::ModuleOp"> {
  let summary = "Give each entry point its own copies of the kernels it spawns";
  let description = [{
    Requires inlined helpers. A *family* is a public kernel that spawns, and a
    private copy, with no facts, of each kernel that it may lead to, itself
    included. Guarantees that each member names the public one in `tile.family`,
    that each spawn names a private member of its own family, and that no other
    private kernel is left.
  }];
}

def InferSpawnFactsPass : Pass<"tile-infer-spawn-facts", "::mlir::ModuleOp"> {
  let summary = "Tell each spawned kernel what holds of all its arguments";
  let description = [{
    Requires families and flattened views. The ranges, divisibility and
    separateness that every spawn of a kernel can prove of an argument become
    `tile.assume` operations and `noalias` facts there. So an array that the host
    passed dense is still dense at the bottom of a recursion.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect"];
}

def FlattenViewsPass : Pass<"tile-flatten-views", "::mlir::ModuleOp"> {
  let summary = "Pass and carry views as pointers, extents and strides";
  let description = [{
    Requires inlined helpers. Guarantees that a kernel has one scalar argument
    for each slot of its calling convention, with the original signature kept in
    `tile.interface`, and that every load and store takes its view straight from
    a `tile.make_view`. Facts become `tile.assume` operations or constants,
    except `noalias`, which moves to the base pointer.

    ```
    tile.kernel @scale(%x: !tile.view<?xf32>) { ... }
    ```

    becomes

    ```
    tile.kernel @scale(%base: !tile.ptr<f32>, %extent: index, %stride: index)
        attributes {tile.interface = ...} {
      %aligned = tile.assume %base multiple_of 4 : !tile.ptr<f32>
      %length = tile.assume %extent min 0 : index
      %x = tile.make_view %aligned extents [%length] strides [%stride] : !tile.view<?xf32>
      ...
    }
    ```
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect"];
}

def EmulateStorageFloatsPass
    : Pass<"tile-emulate-storage-floats", "::mlir::ModuleOp"> {
  let summary = "Carry 8-bit floats as `i8`, and `tf32` as `f32`";
  let description = [{
    Requires flattened views. Guarantees that a storage float is left only in
    `tile.interface`. Conversions become integer arithmetic that rounds once,
    and a dot takes its operands widened to 16 bits, or as `f32`.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect"];
}

def ScalarizeLoadsPass : Pass<"tile-scalarize-loads", "::mlir::tile::KernelOp"> {
  let summary = "Read a single element with no tile";
  let description = [{
    A load whose one element is only used as a scalar becomes a `tile.gather`
    through one pointer. An address that follows from it then depends on no tile.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect"];
}

def ExpandThinDotsPass : Pass<"tile-expand-thin-dots", "::mlir::tile::KernelOp"> {
  let summary = "Multiply a matrix by a few vectors straight from memory";
  let description = [{
    Such a product uses each element of the matrix too seldom to repay packing it,
    so it becomes multiplications and a `tile.reduce`. Requires flattened
    views. Takes a `tile.dot` that sums 256 terms or more in `f32` or
    `f64`, and whose operands are loads that are contiguous along the sum.
  }];
  let options = [
    Option<"maxVectors", "max-vectors", "int64_t", /*default=*/"4",
           "The most rows, or columns, of a product that counts as thin">
  ];
  let dependentDialects = ["::mlir::arith::ArithDialect"];
}

def GuardMasksPass : Pass<"tile-guard-masks", "::mlir::tile::KernelOp"> {
  let summary = "Apply a mask only to the tiles that it cuts";
  let description = [{
    In a loop with a `tile.dot`, an `arith.select` between a tile and a filler is
    put under a test of scalars, which bounds the positions that its mask compares.
    A tile that the mask keeps whole then costs nothing.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect",
                           "::mlir::scf::SCFDialect"];
}

def ScalarizeDebuggingPass
    : Pass<"tile-scalarize-debugging", "::mlir::ModuleOp"> {
  let summary = "Make prints and assertions take scalars";
  let description = [{
    Guarantees that each `tile.assert` takes a scalar, and each `tile.print` at
    most one value, an `i64` or an `f64`. Where one print becomes many, all but
    the first get `tile.continues` and all but the last `tile.continued`, so that
    a back end can keep other blocks' output from coming between them.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect",
                           "::mlir::scf::SCFDialect"];
}

#endif // TILE_TRANSFORMS_PASSES_TD
