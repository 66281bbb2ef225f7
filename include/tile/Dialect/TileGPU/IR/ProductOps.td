//===- ProductOps.td - Products of buffers -----------------*- tablegen -*-===//

#ifndef TILEGPU_PRODUCT_OPS_TD
#define TILEGPU_PRODUCT_OPS_TD

include "mlir/Interfaces/InferTypeOpInterface.td"
include "tile/Dialect/TileGPU/IR/TileGPUBase.td"

def TileGPU_IsProduct : NativeOpTrait<"IsProduct"> {
  let cppNamespace = "::mlir::tile::tilegpu";
}

class TileGPU_ProductOp<string mnemonic, TypeConstraint left, dag options = (ins),
                        string optionsFormat = "", list<Trait> traits = []>
    : TileGPU_Op<mnemonic,
                 traits # [AllTypesMatch<["acc", "result"]>, TileGPU_IsProduct]> {
  let arguments = !con((ins Arg<left, "", [MemRead]>:$lhs,
                            UnitAttr:$lhs_transposed,
                            Arg<TileGPU_BufferType, "", [MemRead]>:$rhs,
                            UnitAttr:$rhs_transposed,
                            Tile_NumberTile:$acc), options);
  let results = (outs Tile_NumberTile:$result);
  let assemblyFormat = [{
    $lhs (`transposed` $lhs_transposed^)? `,`
    $rhs (`transposed` $rhs_transposed^)? `,` $acc }] # optionsFormat # [{ attr-dict
    `:` qualified(type($lhs)) `,` qualified(type($rhs)) `->` type($result)
  }];
  let hasVerifier = 1;
  code commonDeclarations = [{
    /// The two operands, in order.
    std::array<Factor, 2> getFactors() {
      return {Factor::of(getLhs(), getLhsTransposed() ? 0 : 1),
              Factor::of(getRhs(), getRhsTransposed() ? 1 : 0)};
    }
  }];
  let extraClassDeclaration = commonDeclarations;
}

def TileGPU_LeftOperand : AnyTypeOf<[TileGPU_BufferType, Tile_NumberTile]>;

def TileGPU_FmaOp : TileGPU_ProductOp<"fma", TileGPU_BufferType> {
  let summary = "A matrix product by ordinary multiply-adds";
  let description = [{
    As `tile.dot`, for operands in buffers. A `transposed` buffer holds the
    transpose of its operand. The accumulator may have any layout.

    - C1: the operands and the accumulator have the shapes of a product.
    - C2: the operands have one element type, and the accumulator has it too, or
      a wider one of its kind.

    ```mlir
    func.func @step(%a: !tilegpu.buffer<5x7xf32>, %b: !tilegpu.buffer<3x7xf32>, %acc: tensor<5x3xf32>)
        -> tensor<5x3xf32> {
      %sum = tilegpu.fma %a, %b transposed, %acc
          : !tilegpu.buffer<5x7xf32>, !tilegpu.buffer<3x7xf32> -> tensor<5x3xf32>
      return %sum : tensor<5x3xf32>
    }
    ```
  }];
}

def TileGPU_MmaOp : TileGPU_ProductOp<"mma", TileGPU_LeftOperand> {
  let summary = "A matrix product on each warp's tensor cores";
  let description = [{
    As `tilegpu.fma`, by `ldmatrix` and `mma.sync`. The accumulator's lanes are
    `[4: d1 * 2, 8: d0 * 1]`, and its warps share out whole blocks of 16 x 8.
    `lhs` may be a tile. Each warp then holds the rows that it needs, and each
    of the four lanes along a row holds 4 bytes at a time.

    - C1: the operands and the accumulator have the shapes of a product.
    - C2: `f16` or `bf16` is summed in `f32`, or `i8` in `i32`.
    - C3: K is a multiple of 16 bytes.
    - C4: unless the elements have 16 bits, K runs along the rows of both buffers.
    - C5: a tile `lhs` is a matrix of a multiple of 16 rows, and is not `transposed`.

    ```mlir
    func.func @step(%a: !tilegpu.buffer<20x24xf16>, %b: !tilegpu.buffer<24x5xf16>, %acc: tensor<20x5xf32>)
        -> tensor<20x5xf32> {
      %sum = tilegpu.mma %a, %b, %acc
          : !tilegpu.buffer<20x24xf16>, !tilegpu.buffer<24x5xf16> -> tensor<20x5xf32>
      return %sum : tensor<20x5xf32>
    }
    ```
  }];
}

def TileGPU_WgmmaOp : TileGPU_ProductOp<"wgmma", TileGPU_LeftOperand,
    (ins OptionalAttr<TileGPU_Format>:$format, UnitAttr:$in_parts),
    "(`as` $format^)? (`in_parts` $in_parts^)?",
    // Waits count the products that were started, so none may be merged.
    [MemoryEffects<[MemWrite]>]> {
  let summary = "Starts a matrix product on Hopper's tensor cores";
  let description = [{
    As `tilegpu.fma`, but asynchronous. Until a `tilegpu.wgmma_wait` has seen it
    finish, the buffers must not change, and the result may only be carried by
    control flow, waited for, or used as another wgmma's accumulator. The team is
    made of whole warpgroups. `lhs` may be a tile, as for `tilegpu.mma`; the
    product must then finish before it is started again.

    With a `format`, `i8` operands hold 8-bit floats, and `f32` operands `tf32`:
    a tile is rounded to that, and a buffer's low bits are ignored. `in_parts`
    sums up to 128 bytes of K from zero, waits for every wgmma, and adds the part
    to the accumulator in `f32`; no wgmma may still be writing that.

    - C1: the operands and the accumulator have the shapes of a product.
    - C2: `f16`, `bf16` or a `format` is summed in `f32`, or `i8` in `i32`.
    - C3: M is a multiple of 64, N of 8 (16 for `i8`), and K of 32 bytes.
    - C4: unless the elements have 16 bits, K runs along the rows of both buffers.
    - C5: a tile `lhs` is a matrix, and is not `transposed`.
    - C6: `in_parts` sums in `f32`.

    ```mlir
    func.func @step(%a: !tilegpu.buffer<128x64xbf16>, %b: !tilegpu.buffer<64x176xbf16>,
                    %acc: tensor<128x176xf32>) -> tensor<128x176xf32> {
      %started = tilegpu.wgmma %a, %b, %acc
          : !tilegpu.buffer<128x64xbf16>, !tilegpu.buffer<64x176xbf16> -> tensor<128x176xf32>
      return %started : tensor<128x176xf32>
    }
    ```
  }];
  let extraClassDeclaration = commonDeclarations # [{
    /// What the operands' elements stand for.
    ::mlir::Type getOperandElementType();
  }];
}

def TileGPU_WgmmaWaitOp : TileGPU_Op<"wgmma_wait",
    // It matters even where nothing uses its result.
    [AllTypesMatch<["acc", "result"]>, MemoryEffects<[MemWrite]>]> {
  let summary = "Waits for products to finish";
  let description = [{
    Waits until only the latest `pending` of the wgmmas that were started may
    still be running, and returns `acc`. Buffers from `tilegpu.alloc` that those
    products read are named after `reading`, which keeps them reserved until
    here.

    - C1: `acc` holds `f32` or `i32`.

    ```mlir
    func.func @finish(%started: tensor<64x8xf32>, %a: !tilegpu.buffer<64x16xf16>) -> tensor<64x8xf32> {
      %sum = tilegpu.wgmma_wait %started pending 0 : tensor<64x8xf32> reading %a : !tilegpu.buffer<64x16xf16>
      return %sum : tensor<64x8xf32>
    }
    ```
  }];
  let arguments = (ins Tile_NumberTile:$acc, TileGPU_Count<0, 7>:$pending,
                       Arg<Variadic<TileGPU_BufferType>, "", [MemRead]>:$buffers);
  let results = (outs Tile_NumberTile:$result);
  let assemblyFormat = [{
    $acc `pending` $pending attr-dict `:` type($acc)
    (`reading` $buffers^ `:` qualified(type($buffers)))?
  }];
  let hasVerifier = 1;
  let extraClassDeclaration = [{
    static constexpr int64_t kMostPending = 7;
  }];
}

#endif // TILEGPU_PRODUCT_OPS_TD
