//===- DotOps.td - Dots on packed panels -------------------*- tablegen -*-===//

#ifndef TILE_CPU_DOT_OPS_TD
#define TILE_CPU_DOT_OPS_TD

include "tile/Dialect/TileCPU/IR/TileCPUBase.td"

def TileCPU_Unit : I32EnumAttr<"Unit", "the instructions that multiply", [
    I32EnumAttrCase<"Fma", 0, "fma">,
    I32EnumAttrCase<"Pairs", 1, "pairs">,
    I32EnumAttrCase<"Amx", 2, "amx">,
    I32EnumAttrCase<"Quads", 3, "quads">]> {
  let cppNamespace = "::mlir::tile::cpu";
}

def TileCPU_AccumulateOp : TileCPU_Op<"accumulate"> {
  let summary = "A `tile.dot` whose accumulator lies in scratch memory";
  let description = [{
    The accumulator's rows are `pitch` elements apart. If it is `padded`, the
    buffer goes on to whole blocks of 16 by 16, whose extra elements may be
    overwritten.

    - C1: the operands are matrices of one element type, and the columns of
      `lhs` equal the rows of `rhs`.
    - C2: `sum_type` has 32 or 64 bits, and is of the operands' kind.

    ```mlir
    func.func @step(%a: tensor<8x4xbf16>, %b: tensor<4x16xbf16>, %acc: !tile.ptr<i8>) {
      tilecpu.accumulate %a, %b into %acc pitch 16 : tensor<8x4xbf16>, tensor<4x16xbf16> -> f32
      return
    }
    ```
  }];
  let arguments = (ins Tile_NumberTile:$lhs, Tile_NumberTile:$rhs,
                       Arg<TileCPU_Scratch, "", [MemRead, MemWrite]>:$buffer,
                       TileCPU_Size:$pitch, UnitAttr:$padded,
                       TypeAttr:$sum_type);
  let assemblyFormat = [{
    $lhs `,` $rhs `into` $buffer `pitch` $pitch (`padded` $padded^)? attr-dict
    `:` type($lhs) `,` type($rhs) `->` $sum_type
  }];
  let hasVerifier = 1;
  let extraClassDeclaration = [{
    int64_t getM() { return getLhs().getType().getDimSize(0); }
    int64_t getN() { return getRhs().getType().getDimSize(1); }
    int64_t getK() { return getLhs().getType().getDimSize(1); }
  }];
}

def TileCPU_FindPanelOp : TileCPU_Op<"find_panel"> {
  let summary = "Looks up a packed panel in a cache that blocks share";
  let description = [{
    Gives the `bytes` of memory that were last given for the same `keys`, and
    true; or else memory for the caller to fill, and false. `state` is 64 bytes
    that start as zero. `storage` holds a table of keys, then `capacity` panels.

    The rest only guides eviction and the order of blocks. The cache is emptied
    when `scope` changes. The keys depend on the grid's `axes`, and one block
    asks for about `per_block` panels. If that is above `capacity`, no panel
    would be found again, and one entry is used for all.

    - C1: `axes` are 0, 1 or 2.

    Unspecified: when a panel is forgotten.

    ```mlir
    func.func @find(%state: !tile.ptr<i8>, %storage: !tile.ptr<i8>, %row: index, %n: index) -> i1 {
      %c0 = arith.constant 0 : index
      %panel, %found = tilecpu.find_panel [%row] in %state, %storage scope %c0 per_block %n
          {axes = array<i64: 0>, bytes = 4096, capacity = 8}
      return %found : i1
    }
    ```
  }];
  let arguments = (ins Variadic<Index>:$keys,
                       Arg<TileCPU_Scratch, "", [MemRead, MemWrite]>:$state,
                       Arg<TileCPU_Scratch, "", [MemRead, MemWrite]>:$storage,
                       Index:$scope, Index:$per_block, DenseI64ArrayAttr:$axes,
                       TileCPU_Size:$bytes, TileCPU_Size:$capacity);
  let results = (outs TileCPU_Scratch:$panel, I1:$found);
  let assemblyFormat = [{
    ` ` `[` $keys `]` `in` $state `,` $storage `scope` $scope
    `per_block` $per_block attr-dict
  }];
  let hasVerifier = 1;
  let extraClassDeclaration = [{
    /// The bytes of `storage` that come before the first panel.
    static int64_t getTableBytes(int64_t numKeys, int64_t capacity) {
      return ::llvm::alignTo(numKeys * capacity * 8, kCacheLineBytes);
    }
  }];
}

def TileCPU_MultiplyOp : TileCPU_Op<"multiply", [AttrSizedOperandSegments]> {
  let summary = "Adds the product of two packed panels to an accumulator";
  let description = [{
    Everything counts *words*, which have the size of `sum_type`. A word of a
    panel holds as many `operand_type` neighbours along the summed axis as fit.
    `lhs` has `rows` rows, `lhs_pitch` apart. `rhs` is cut into strips of
    `strip_width` columns, `strip_stride` apart, and each strip is dense and
    row-major. The sum runs over `depth` words, which is a positive multiple of
    `depth_granule`.

    | Unit | `operand_type` | Reaches |
    |---|---|---|
    | `fma` | `sum_type` | `rhs` up to a whole vector of columns |
    | `pairs` | `bf16`, `i16` | the same |
    | `quads` | `i8` | the same |
    | `amx` | `bf16`, `i8` | all three, up to whole blocks of 16 by 16 |

    For `quads`, `rhs` holds each number plus 128, as an unsigned byte.

    If `fresh`, the accumulator is taken to be zero, and is not read.

    Each address in `ahead` starts a rectangle of memory to prefetch on the way.
    It has `ahead_rows` rows of `ahead_bytes`, which are `ahead_pitches` bytes
    apart.

    - C1: the types suit the unit.
    - C2: `strip_width` is a power of two. For `amx` it is 32, and
      `depth_granule` is a multiple of 16.
    - C3: each rectangle has one positive number of rows, and one of bytes.

    ```mlir
    func.func @run(%lhs: !tile.ptr<i8>, %rhs: !tile.ptr<i8>, %acc: !tile.ptr<i8>, %depth: index) {
      tilecpu.multiply fma %lhs, %rhs into %acc depth %depth
          {rows = 12, columns = 64, lhs_pitch = 272, strip_width = 32, strip_stride = 8192,
           acc_pitch = 64, depth_granule = 32} : f32 -> f32
      return
    }
    ```
  }];
  let arguments = (ins TileCPU_Unit:$unit,
                       Arg<TileCPU_Scratch, "", [MemRead]>:$lhs,
                       Arg<TileCPU_Scratch, "", [MemRead]>:$rhs,
                       Arg<TileCPU_Scratch, "", [MemRead, MemWrite]>:$acc,
                       Index:$depth, Variadic<Index>:$ahead,
                       Variadic<Index>:$ahead_pitches,
                       TileCPU_Size:$rows, TileCPU_Size:$columns,
                       TileCPU_Size:$lhs_pitch, TileCPU_Size:$strip_width,
                       TileCPU_Size:$strip_stride, TileCPU_Size:$acc_pitch,
                       TileCPU_Size:$depth_granule,
                       TypeAttr:$operand_type, TypeAttr:$sum_type,
                       UnitAttr:$fresh,
                       DefaultValuedAttr<DenseI64ArrayAttr, "{}">:$ahead_rows,
                       DefaultValuedAttr<DenseI64ArrayAttr, "{}">:$ahead_bytes);
  let assemblyFormat = [{
    $unit $lhs `,` $rhs `into` (`fresh` $fresh^)? $acc `depth` $depth
    (`ahead` `[` $ahead^ `]` `pitches` `[` $ahead_pitches `]`)? attr-dict
    `:` $operand_type `->` $sum_type
  }];
  let hasVerifier = 1;
}

def TileCPU_StreamTileOp : TileCPU_Op<"stream_tile"> {
  let summary = "Loads an AMX tile that will not be used again soon";
  let description = [{
    Rows are `pitch` bytes apart. This is x86's `tileloaddt1`, which the `amx`
    dialect lacks: it leaves the first-level cache to the other operand.

    ```mlir
    func.func @next(%panel: !tile.ptr<i8>) -> !amx.tile<16x32xbf16> {
      %tile = tilecpu.stream_tile %panel pitch 128 : !amx.tile<16x32xbf16>
      return %tile : !amx.tile<16x32xbf16>
    }
    ```
  }];
  let arguments = (ins Arg<TileCPU_Scratch, "", [MemRead]>:$buffer,
                       TileCPU_Size:$pitch);
  let results = (outs Type<CPred<"::llvm::isa<::mlir::amx::TileType>($_self)">,
                           "AMX tile">:$result);
  let assemblyFormat = "$buffer `pitch` $pitch attr-dict `:` type($result)";
}

def TileCPU_PairDotOp : TileCPU_Op<"pair_dot",
    [Pure, AllTypesMatch<["lhs", "rhs"]>, AllTypesMatch<["acc", "result"]>]> {
  let summary = "Adds the products of two pairs of 16-bit numbers to each lane";
  let description = [{
    Each lane of `lhs` and `rhs` holds two `bf16` numbers if `acc` is `f32`, and
    two `i16` numbers if it is `i32`. This is x86's `vdpbf16ps`, or `pmaddwd`
    and an addition.

    - C1: all operands have the same number of lanes.

    ```mlir
    func.func @step(%a: vector<16xi32>, %b: vector<16xi32>, %acc: vector<16xf32>) -> vector<16xf32> {
      %sum = tilecpu.pair_dot %a, %b, %acc : vector<16xi32> -> vector<16xf32>
      return %sum : vector<16xf32>
    }
    ```
  }];
  let arguments = (ins
    FixedVectorOfLengthAndType<[4, 8, 16], [I32]>:$lhs,
    FixedVectorOfLengthAndType<[4, 8, 16], [I32]>:$rhs,
    FixedVectorOfLengthAndType<[4, 8, 16], [F32, I32]>:$acc);
  let results = (outs FixedVectorOfLengthAndType<[4, 8, 16], [F32, I32]>:$result);
  let assemblyFormat = [{
    $lhs `,` $rhs `,` $acc attr-dict `:` type($lhs) `->` type($result)
  }];
  let hasVerifier = 1;
}

def TileCPU_QuadDotOp : TileCPU_Op<"quad_dot",
    [Pure, SameOperandsAndResultType]> {
  let summary = "Adds four products of bytes to each lane";
  let description = [{
    Each lane of `lhs` holds four signed bytes, and each of `rhs` four unsigned
    ones. The sum wraps. This is x86's `vpdpbusd`.

    ```mlir
    func.func @step(%a: vector<16xi32>, %b: vector<16xi32>, %acc: vector<16xi32>) -> vector<16xi32> {
      %sum = tilecpu.quad_dot %a, %b, %acc : vector<16xi32>
      return %sum : vector<16xi32>
    }
    ```
  }];
  defvar Words = FixedVectorOfLengthAndType<[4, 8, 16], [I32]>;
  let arguments = (ins Words:$lhs, Words:$rhs, Words:$acc);
  let results = (outs Words:$result);
  let assemblyFormat = "$lhs `,` $rhs `,` $acc attr-dict `:` type($result)";
}

#endif // TILE_CPU_DOT_OPS_TD
