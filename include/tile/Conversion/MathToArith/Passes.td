//===- Passes.td - Expansion of math into arithmetic -------*- tablegen -*-===//

#ifndef TILE_CONVERSION_MATHTOARITH_PASSES_TD
#define TILE_CONVERSION_MATHTOARITH_PASSES_TD

include "mlir/Pass/PassBase.td"

def ExpandMathPass : Pass<"tile-expand-math"> {
  let summary = "Expand math and arithmetic that the target has no instruction for";
  let options = [
    Option<"target", "target", "std::string", "\"cpu\"",
           "'cpu', or a GPU architecture such as 'sm_90a'">,
    Option<"features", "features", "std::string", "\"\"",
           "For a CPU: LLVM's feature list, such as '+avx2,+fma,+f16c'">
  ];
}

#endif // TILE_CONVERSION_MATHTOARITH_PASSES_TD
