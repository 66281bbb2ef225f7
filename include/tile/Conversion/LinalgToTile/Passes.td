//===- Passes.td - From linalg to tile kernels -------------*- tablegen -*-===//

#ifndef TILE_CONVERSION_LINALGTOTILE_PASSES_TD
#define TILE_CONVERSION_LINALGTOTILE_PASSES_TD

include "mlir/Pass/PassBase.td"

def ConvertLinalgToTilePass : Pass<"convert-linalg-to-tile", "::mlir::ModuleOp"> {
  let summary = "Make a kernel of each function of linalg operations";
  let description = [{
    Requires functions that compute one tensor with `linalg` operations;
    [embedding.md](embedding.md#from-linalg) lists those. Guarantees a kernel
    of the same name in the place of each, which takes a view for each tensor,
    and then one for the result.

    The pass decides the tile of the result that a block computes, and records
    it as `tile.result_tile`. Upstream's `TilingInterface` says which tiles of
    its operands an operation then needs. Those are computed in the same block,
    so nothing but the result is stored.

    ```
    func.func @negate(%x: tensor<?xf32>) -> tensor<?xf32> {
      %y = linalg.negf ins(%x : tensor<?xf32>) outs(%x : tensor<?xf32>) -> tensor<?xf32>
    ```

    becomes

    ```
    tile.kernel @negate(%x: !tile.view<?xf32>, %result: !tile.view<?xf32>)
        attributes {tile.result_tile = array<i64: 4096>} {
      %tile = tile.load %x[%start] : !tile.view<?xf32> -> tensor<4096xf32>
      %y = arith.negf %tile : tensor<4096xf32>
      tile.store %y, %result[%start] : tensor<4096xf32>, !tile.view<?xf32>
    ```
  }];
  let dependentDialects = [
    "::mlir::affine::AffineDialect", "::mlir::arith::ArithDialect",
    "::mlir::scf::SCFDialect", "::mlir::tensor::TensorDialect",
    "::mlir::tile::TileDialect"
  ];
  let options = [
    ListOption<"tileSizes", "tile-sizes", "int64_t",
               "The tile's extents along the result's last axis, or last two">,
    Option<"productDepth", "product-depth", "int64_t", "64",
           "How many terms a matrix product sums in one step">
  ];
}

#endif // TILE_CONVERSION_LINALGTOTILE_PASSES_TD
