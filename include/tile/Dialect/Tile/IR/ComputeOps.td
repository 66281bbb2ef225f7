//===- ComputeOps.td - Reductions and matrix products ------*- tablegen -*-===//

#ifndef TILE_COMPUTE_OPS_TD
#define TILE_COMPUTE_OPS_TD

include "mlir/Interfaces/ControlFlowInterfaces.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"
include "tile/Dialect/Tile/IR/TileBase.td"

def Tile_ReduceOp : Tile_Op<"reduce",
    [Pure, SingleBlockImplicitTerminator<"YieldOp">]> {
  let summary = "Combines the elements along an axis";
  let description = [{
    Reduces one or more tiles together, dropping `axis`; tiles of rank 1 give
    scalars. The combiner takes one scalar for each input, then a second such
    set, and yields the two sets combined. It must be associative and
    commutative, and combining with `identities` must change nothing. It may use
    scalars defined outside it.

    - C1: there is at least one input, and all have the same shape.
    - C2: `axis` is an axis of the inputs.
    - C3: each result has its input's element type and shape, without `axis`.
    - C4: there is one identity for each input, of its element type.
    - C5: the combiner's arguments are the inputs' element types twice over, and
      it yields them once.
    - C6: the combiner holds only elementwise operations on scalar numbers.

    Unspecified: the order of combining, and how often the identities join in.
    Both are fixed for a compiled kernel, so runs repeat bit for bit.

    Folds: along an axis of one element, to a `tile.reshape`.

    ```mlir
    func.func @row_sums(%tile: tensor<4x96xf32>) -> tensor<4xf32> {
      %sums = tile.reduce %tile axis 1 identities [0.0 : f32] : tensor<4x96xf32> -> tensor<4xf32> {
      ^bb0(%a: f32, %b: f32):
        %sum = arith.addf %a, %b : f32
        tile.yield %sum : f32
      }
      return %sums : tensor<4xf32>
    }
    ```
  }];
  let arguments = (ins Variadic<Tile_NumberTile>:$inputs, Tile_Axis:$axis,
                       ArrayAttr:$identities);
  let results = (outs Variadic<Tile_Numbers>:$results);
  let regions = (region SizedRegion<1>:$combiner);
  let assemblyFormat = [{
    $inputs `axis` $axis `identities` $identities attr-dict-with-keyword
    `:` type($inputs) `->` type($results) $combiner
  }];
  let hasCanonicalizeMethod = 1;
  let hasVerifier = 1;
  let hasRegionVerifier = 1;
  let extraClassDeclaration = [{
    ::llvm::ArrayRef<int64_t> getInputShape() {
      return getTileShape(getInputs().front().getType());
    }
  }];
}

def Tile_ScanOp : Tile_Op<"scan",
    [Pure, SingleBlockImplicitTerminator<"YieldOp">]> {
  let summary = "Running combinations along an axis";
  let description = [{
    Element `i` along `axis` combines the inputs' elements 0 to `i`, or with
    `reverse` those from the last down to `i`. The combiner is like that of
    `tile.reduce`, but need not be commutative: its first set of scalars stands
    for the elements that the scan met earlier.

    - C1: there is at least one input, and all have the same shape.
    - C2: `axis` is an axis of the inputs.
    - C3: each result has its input's type.
    - C4: there is one identity for each input, of its element type.
    - C5: the combiner's arguments are the inputs' element types twice over, and
      it yields them once.
    - C6: the combiner holds only elementwise operations on scalar numbers.

    Unspecified: how the combinations are grouped, and how often the identities
    join in. Both are fixed for a compiled kernel.

    Folds: along an axis of one element, to the inputs.

    ```mlir
    func.func @running_sums(%tile: tensor<4x96xf32>) -> tensor<4x96xf32> {
      %sums = tile.scan %tile axis 1 reverse identities [0.0 : f32] : tensor<4x96xf32> -> tensor<4x96xf32> {
      ^bb0(%earlier: f32, %later: f32):
        %sum = arith.addf %earlier, %later : f32
        tile.yield %sum : f32
      }
      return %sums : tensor<4x96xf32>
    }
    ```
  }];
  let arguments = (ins Variadic<Tile_NumberTile>:$inputs, Tile_Axis:$axis,
                       UnitAttr:$reverse, ArrayAttr:$identities);
  let results = (outs Variadic<Tile_NumberTile>:$results);
  let regions = (region SizedRegion<1>:$combiner);
  let assemblyFormat = [{
    $inputs `axis` $axis (`reverse` $reverse^)? `identities` $identities
    attr-dict-with-keyword `:` type($inputs) `->` type($results) $combiner
  }];
  let hasFolder = 1;
  let hasVerifier = 1;
  let hasRegionVerifier = 1;
  let extraClassDeclaration = [{
    ::llvm::ArrayRef<int64_t> getInputShape() {
      return getTileShape(getInputs().front().getType());
    }
  }];
}

def Tile_YieldOp : Tile_Op<"yield",
    [Pure, ReturnLike, Terminator, ParentOneOf<["ReduceOp", "ScanOp"]>]> {
  let summary = "Gives the result of a combiner";
  let description = [{
    Yields one scalar for each input of the enclosing `tile.reduce` or
    `tile.scan`.

    - C1: it is the last operation of a combiner.

    ```mlir
    func.func @any(%flags: tensor<8xi1>) -> i1 {
      %any = tile.reduce %flags axis 0 identities [false] : tensor<8xi1> -> i1 {
      ^bb0(%a: i1, %b: i1):
        %either = arith.ori %a, %b : i1
        tile.yield %either : i1
      }
      return %any : i1
    }
    ```
  }];
  let arguments = (ins Variadic<Tile_Number>:$values);
  let builders = [OpBuilder<(ins), [{ /* yields nothing */ }]>];
  let assemblyFormat = "attr-dict ($values^ `:` type($values))?";
}

def Tile_DotOp : Tile_Op<"dot", [Pure, AllTypesMatch<["acc", "result"]>]> {
  let summary = "Adds a matrix product to an accumulator";
  let description = [{
    Computes `acc + lhs * rhs`. Operands are widened to the accumulator's type,
    integers by sign extension, and integer sums wrap. An `f32` product is
    computed in `f32`, never in a narrower format. Hopper's tensor cores sum
    8-bit floats with about 13 bits of precision. They do so for up to 128 terms
    at a time or, with `fast_sum`, for all of them and `acc`.

    - C1: all three operands have rank 2.
    - C2: the columns of `lhs` equal the rows of `rhs`.
    - C3: `acc` has the rows of `lhs` and the columns of `rhs`.
    - C4: `lhs` and `rhs` have the same element type, a float or an integer of 8
      bits or more.
    - C5: the element type of `acc` is that type, or a wider one of its kind,
      and is not a storage float.

    Unspecified: the order of summation, whether partial sums keep more
    precision than the accumulator, and whether `bf16` products treat subnormal
    numbers as zero.

    Folds: to `acc` if an integer operand is zero.

    ```mlir
    func.func @step(%a: tensor<128x64xbf16>, %b: tensor<64x176xbf16>, %acc: tensor<128x176xf32>)
        -> tensor<128x176xf32> {
      %sum = tile.dot %a, %b, %acc : tensor<128x64xbf16>, tensor<64x176xbf16> -> tensor<128x176xf32>
      return %sum : tensor<128x176xf32>
    }
    ```
  }];
  let arguments = (ins Tile_NumberTile:$lhs, Tile_NumberTile:$rhs,
                       Tile_NumberTile:$acc, UnitAttr:$fast_sum);
  let results = (outs Tile_NumberTile:$result);
  let assemblyFormat = [{
    $lhs `,` $rhs `,` $acc (`fast_sum` $fast_sum^)? attr-dict
    `:` type($lhs) `,` type($rhs) `->` type($result)
  }];
  let hasFolder = 1;
  let hasVerifier = 1;
  let extraClassDeclaration = [{
    int64_t getM() { return getType().getDimSize(0); }
    int64_t getN() { return getType().getDimSize(1); }
    int64_t getK() { return getLhs().getType().getDimSize(1); }
  }];
}

#endif // TILE_COMPUTE_OPS_TD
