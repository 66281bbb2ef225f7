//===- ShapeOps.td - Making and rearranging tiles ----------*- tablegen -*-===//

#ifndef TILE_SHAPE_OPS_TD
#define TILE_SHAPE_OPS_TD

include "mlir/Interfaces/SideEffectInterfaces.td"
include "tile/Dialect/Tile/IR/TileBase.td"

def Tile_IotaOp : Tile_Op<"iota", [Pure]> {
  let summary = "The integers 0, 1, 2, ...";
  let description = [{
    Element `i` of the result is `i`.

    - C1: the result has rank 1.
    - C2: the last value fits the element type as a signed number.

    Folds: one element, to zero.

    ```mlir
    func.func @lanes() -> tensor<96xi32> {
      %lanes = tile.iota : tensor<96xi32>
      return %lanes : tensor<96xi32>
    }
    ```
  }];
  let results = (outs Tile_TileOf<Tile_Integer, "integers">:$result);
  let assemblyFormat = "attr-dict `:` type($result)";
  let hasFolder = 1;
  let hasVerifier = 1;
}

class Tile_RearrangeOp<string mnemonic>
    : Tile_Op<mnemonic, [Pure, AllElementTypesMatch<["source", "result"]>]> {
  let hasFolder = 1;
  let hasVerifier = 1;
}

def Tile_BroadcastOp : Tile_RearrangeOp<"broadcast"> {
  let summary = "Repeats a scalar or tile along new or unit axes";
  let description = [{
    As in NumPy, the source's axes line up with the last axes of the result.

    - C1: the source's rank is at most the result's.
    - C2: each extent of the source is 1 or equals the result's.
    - C3: the element types are the same.

    Folds: to a source of the same type; two in a row to one; a uniform constant
    to another.

    ```mlir
    func.func @rows(%bias: tensor<64xf32>) -> tensor<32x64xf32> {
      %rows = tile.broadcast %bias : tensor<64xf32> -> tensor<32x64xf32>
      return %rows : tensor<32x64xf32>
    }
    ```
  }];
  let arguments = (ins Tile_Value:$source);
  let results = (outs Tile_Tile:$result);
  let assemblyFormat = "$source attr-dict `:` type($source) `->` type($result)";
}

def Tile_ReshapeOp : Tile_RearrangeOp<"reshape"> {
  let summary = "The same elements, in row-major order, in another shape";
  let description = [{
    Either side may be a scalar, which counts as one element.

    - C1: the source and the result have the same number of elements.
    - C2: the element types are the same.

    Folds: to a source of the same type; two in a row to one; a uniform constant
    to another.

    ```mlir
    func.func @column(%sums: tensor<32xf32>) -> tensor<32x1xf32> {
      %column = tile.reshape %sums : tensor<32xf32> -> tensor<32x1xf32>
      return %column : tensor<32x1xf32>
    }
    ```
  }];
  let arguments = (ins Tile_Value:$source);
  let results = (outs Tile_Value:$result);
  let assemblyFormat = "$source attr-dict `:` type($source) `->` type($result)";
}

def Tile_PermuteOp : Tile_RearrangeOp<"permute"> {
  let summary = "Reorders the axes of a tile";
  let description = [{
    Axis `i` of the result is axis `order[i]` of the source.

    - C1: `order` names each axis of the source once.
    - C2: extent `i` of the result is extent `order[i]` of the source.
    - C3: the element types are the same.

    Folds: to the source if no axis moves; two in a row to one; a uniform
    constant to another.

    ```mlir
    func.func @transpose(%tile: tensor<8x24xf16>) -> tensor<24x8xf16> {
      %transposed = tile.permute %tile [1, 0] : tensor<8x24xf16> -> tensor<24x8xf16>
      return %transposed : tensor<24x8xf16>
    }
    ```
  }];
  let arguments = (ins Tile_Tile:$source, DenseI64ArrayAttr:$order);
  let results = (outs Tile_Tile:$result);
  let assemblyFormat = [{
    $source $order attr-dict `:` type($source) `->` type($result)
  }];
}

def Tile_SliceOp : Tile_RearrangeOp<"slice"> {
  let summary = "Evenly spaced elements of a tile";
  let description = [{
    Element `i` of the result is element `offsets + i * steps` of the source.
    Steps are 1 by default; a negative step walks backwards. An offset is a
    number or a run-time value. A run-time offset is clamped so that the whole
    slice lies inside the source.

    - C1: the result has the source's rank, with one offset and step an axis.
    - C2: no step is zero.
    - C3: the slice fits inside the source.
    - C4: the element types are the same.

    Folds: to the source if it takes all of it in order; a uniform constant to
    another; a run-time offset that can have only one value to a number.

    ```mlir
    func.func @part(%tile: tensor<8x16xf32>, %row: index) -> tensor<3x8xf32> {
      %part = tile.slice %tile[%row, 1] steps [1, 2] : tensor<8x16xf32> -> tensor<3x8xf32>
      return %part : tensor<3x8xf32>
    }
    ```
  }];
  let arguments = (ins Tile_Tile:$source, Variadic<Index>:$dynamic_offsets,
                       DenseI64ArrayAttr:$static_offsets,
                       OptionalAttr<DenseI64ArrayAttr>:$steps);
  let results = (outs Tile_Tile:$result);
  let assemblyFormat = [{
    $source `` custom<DynamicIndexList>($dynamic_offsets, $static_offsets)
    (`steps` $steps^)? attr-dict `:` type($source) `->` type($result)
  }];
  let extraClassDeclaration = [{
    ::llvm::SmallVector<::mlir::OpFoldResult> getMixedOffsets();
    int64_t getStep(int64_t axis) {
      return getSteps() ? (*getSteps())[axis] : 1;
    }
    /// The least and the greatest offset that keep the slice inside the source.
    std::pair<int64_t, int64_t> getOffsetRange(int64_t axis);
  }];
}

def Tile_ConcatOp : Tile_Op<"concat", [Pure, SameOperandsAndResultElementType]> {
  let summary = "Joins tiles along an axis";
  let description = [{
    The parts may differ in length.

    - C1: there is at least one part, and `axis` is an axis of the result.
    - C2: each part has the result's rank and, off `axis`, its extents.
    - C3: along `axis`, the parts' extents add up to the result's.
    - C4: the element types are the same.

    Folds: to its only part; uniform constants of one value to another.

    ```mlir
    func.func @join(%head: tensor<4x3xi32>, %tail: tensor<4x7xi32>) -> tensor<4x10xi32> {
      %whole = tile.concat %head, %tail axis 1 : tensor<4x3xi32>, tensor<4x7xi32> -> tensor<4x10xi32>
      return %whole : tensor<4x10xi32>
    }
    ```
  }];
  let arguments = (ins Variadic<Tile_Tile>:$parts, Tile_Axis:$axis);
  let results = (outs Tile_Tile:$result);
  let assemblyFormat = [{
    $parts `axis` $axis attr-dict `:` type($parts) `->` type($result)
  }];
  let hasFolder = 1;
  let hasVerifier = 1;
}

def Tile_TakeOp : Tile_Op<"take",
    [Pure, AllElementTypesMatch<["source", "result"]>,
     AllShapesMatch<["positions", "result"]>]> {
  let summary = "The elements of a tile at given positions";
  let description = [{
    Element `i` of the result is element `positions[i]` of the source. Positions
    are signed, and are clamped to the source.

    - C1: the source has rank 1.
    - C2: the result has the shape of `positions`.
    - C3: the source and the result have the same element type.
    - C4: the positions are not `i1`.

    Folds: a uniform constant to another.

    ```mlir
    func.func @look_up(%table: tensor<16xf32>, %codes: tensor<8x24xi8>) -> tensor<8x24xf32> {
      %values = tile.take %table[%codes] : tensor<16xf32>, tensor<8x24xi8> -> tensor<8x24xf32>
      return %values : tensor<8x24xf32>
    }
    ```
  }];
  let arguments = (ins Tile_NumberTile:$source,
                       Tile_TileOf<Tile_Integer, "integers">:$positions);
  let results = (outs Tile_NumberTile:$result);
  let assemblyFormat = [{
    $source `[` $positions `]` attr-dict
    `:` type($source) `,` type($positions) `->` type($result)
  }];
  let hasFolder = 1;
  let hasVerifier = 1;
}

#endif // TILE_SHAPE_OPS_TD
