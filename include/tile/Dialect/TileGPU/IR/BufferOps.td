//===- BufferOps.td - Matrices in shared memory ------------*- tablegen -*-===//

#ifndef TILEGPU_BUFFER_OPS_TD
#define TILEGPU_BUFFER_OPS_TD

include "tile/Dialect/TileGPU/IR/TileGPUBase.td"

def TileGPU_AllocOp : TileGPU_Op<"alloc"> {
  let summary = "Reserves a buffer until its last use";
  let description = [{
    Unspecified: what the buffer holds at first.

    ```mlir
    tile.kernel @reserve() {
      %buffer = tilegpu.alloc : !tilegpu.buffer<64x32xf16>
      tile.return
    }
    ```
  }];
  let results = (outs Res<TileGPU_BufferType, "", [MemAlloc]>:$result);
  let assemblyFormat = "attr-dict `:` qualified(type($result))";
}

def TileGPU_WriteOp : TileGPU_Op<"write"> {
  let summary = "Writes a tile into a buffer";
  let description = [{
    The tile fills the buffer's rows from `row`, or from the first. With
    `rounded`, which needs Hopper, each element is first rounded to `tf32`.

    - C1: the tile has the buffer's element type and columns, and at most its
      rows.
    - C2: a `rounded` tile holds `f32`.

    Unspecified: everything, unless `row` is a multiple of 8 at which the tile
    fits.

    ```mlir
    func.func @put(%tile: tensor<16x32xf16>, %buffer: !tilegpu.buffer<64x32xf16>, %row: index) {
      tilegpu.write %tile, %buffer row %row : tensor<16x32xf16>, !tilegpu.buffer<64x32xf16>
      return
    }
    ```
  }];
  let arguments = (ins Tile_NumberTile:$value,
                       Arg<TileGPU_BufferType, "", [MemWrite]>:$buffer,
                       Optional<Index>:$row, UnitAttr:$rounded);
  let assemblyFormat = [{
    $value `,` $buffer (`row` $row^)? (`rounded` $rounded^)? attr-dict
    `:` type($value) `,` qualified(type($buffer))
  }];
  let hasVerifier = 1;
}

def TileGPU_ReadOp : TileGPU_Op<"read"> {
  let summary = "Reads a buffer into a tile";
  let description = [{
    - C1: the tile has the buffer's element type and shape.

    ```mlir
    func.func @get(%buffer: !tilegpu.buffer<64x32xf16>) -> tensor<64x32xf16> {
      %tile = tilegpu.read %buffer : !tilegpu.buffer<64x32xf16> -> tensor<64x32xf16>
      return %tile : tensor<64x32xf16>
    }
    ```
  }];
  let arguments = (ins Arg<TileGPU_BufferType, "", [MemRead]>:$buffer);
  let results = (outs Tile_NumberTile:$result);
  let assemblyFormat = [{
    $buffer attr-dict `:` qualified(type($buffer)) `->` type($result)
  }];
  let hasVerifier = 1;
}

def TileGPU_AsyncFenceOp : TileGPU_Op<"async_fence"> {
  let summary = "Lets the tensor cores see earlier writes to buffers";
  let description = [{
    Stands between a `tilegpu.write` and the barrier ahead of a `tilegpu.wgmma`.

    ```mlir
    tile.kernel @publish() {
      tilegpu.async_fence
      tile.return
    }
    ```
  }];
  let assemblyFormat = "attr-dict";
}

#endif // TILEGPU_BUFFER_OPS_TD
