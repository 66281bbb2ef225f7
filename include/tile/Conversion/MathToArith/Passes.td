//===- Passes.td - Expansion of math into arithmetic -------*- tablegen -*-===//

#ifndef TILE_CONVERSION_MATHTOARITH_PASSES_TD
#define TILE_CONVERSION_MATHTOARITH_PASSES_TD

include "mlir/Pass/PassBase.td"

def ExpandMathPass : Pass<"tile-expand-math"> {
  let summary = "Expand math and arithmetic that the target has no instruction for";
  let description = [{
    Requires `arith` and `math` operations on scalars and 1-D vectors.
    Guarantees that upstream's conversions and LLVM can finish them without
    calling a library, and that no operand makes one trap or give poison. It
    may emit `scf.if`, `scf.while`, `vector` and `llvm` operations.

    The pass decides how results are rounded; [math.md](math.md) gives each
    function's error bound. The formulas depend on their own roundings, so later
    steps may fuse only operations that have the `contract` flag.

    ```
    %q = arith.divui %a, %b : i32
    ```

    becomes

    ```
    %zero = arith.cmpi eq, %b, %c0 : i32
    %safe = arith.select %zero, %c1, %b : i32
    %q = arith.divui %a, %safe : i32
    ```
  }];
  let dependentDialects = [
    "::mlir::LLVM::LLVMDialect", "::mlir::arith::ArithDialect",
    "::mlir::math::MathDialect", "::mlir::scf::SCFDialect",
    "::mlir::vector::VectorDialect"
  ];
  let options = [
    Option<"target", "target", "std::string", "\"cpu\"",
           "'cpu', or a GPU architecture such as 'sm_90a'">,
    Option<"features", "features", "std::string", "\"\"",
           "For a CPU: LLVM's feature list, such as '+avx2,+fma,+f16c'">
  ];
}

#endif // TILE_CONVERSION_MATHTOARITH_PASSES_TD
