//===- BufferOps.td - Tiles in scratch memory --------------*- tablegen -*-===//

#ifndef TILE_CPU_BUFFER_OPS_TD
#define TILE_CPU_BUFFER_OPS_TD

include "tile/Dialect/TileCPU/IR/TileCPUBase.td"

def TileCPU_AllocOp : TileCPU_Op<"alloc"> {
  let summary = "Scratch memory, aligned to a cache line";
  let description = [{
    The memory lasts until its last use. If it is `kept`, it holds its content
    from one block of the grid to the next that the same thread runs. If it is
    also `zeroed`, the thread's first block finds it zero.

    - C1: `zeroed` comes only with `kept`.

    Unspecified: the content of memory that has not been written.

    ```mlir
    func.func @scratch() -> !tile.ptr<i8> {
      %buffer = tilecpu.alloc 4096
      return %buffer : !tile.ptr<i8>
    }
    ```
  }];
  let arguments = (ins TileCPU_Size:$bytes, UnitAttr:$kept, UnitAttr:$zeroed);
  let results = (outs Res<TileCPU_Scratch, "", [MemAlloc]>:$result);
  let assemblyFormat = "$bytes (`kept` $kept^)? (`zeroed` $zeroed^)? attr-dict";
  let hasVerifier = 1;
}

def TileCPU_ArenaOp : TileCPU_Op<"arena", [Pure]> {
  let summary = "All the scratch memory of the thread that runs this block";
  let description = [{
    It is aligned to a cache line, and holds its content between blocks. The
    thread's first block finds the first `zeroed` bytes zero.

    - C1: `zeroed` is at most `bytes`, and a multiple of 64.

    ```mlir
    func.func @all() -> !tile.ptr<i8> {
      %arena = tilecpu.arena 65536 zeroed 64
      return %arena : !tile.ptr<i8>
    }
    ```
  }];
  let arguments = (ins TileCPU_Size:$bytes,
                       ConfinedAttr<TileCPU_Integer, [IntNonNegative]>:$zeroed);
  let results = (outs TileCPU_Scratch:$result);
  let assemblyFormat = "$bytes `zeroed` $zeroed attr-dict";
  let hasVerifier = 1;
}

def TileCPU_TableOp : TileCPU_Op<"table", [Pure]> {
  let summary = "The address of a constant tile, in row-major order";
  let description = [{
    The memory must not be written.

    ```mlir
    func.func @primes() -> !tile.ptr<i8> {
      %primes = tilecpu.table dense<[2, 3, 5]> : tensor<3xi32>
      return %primes : !tile.ptr<i8>
    }
    ```
  }];
  let arguments = (ins ElementsAttr:$value);
  let results = (outs TileCPU_Scratch:$result);
  let assemblyFormat = "attr-dict $value";
}

def TileCPU_ReadOp : TileCPU_Op<"read"> {
  let summary = "Reads a tile from scratch memory";
  let description = [{
    Strides count elements of the tile. An `i1` takes one byte.

    - C1: there is one stride for each axis.

    ```mlir
    func.func @rows(%buffer: !tile.ptr<i8>) -> tensor<4x10xf32> {
      %rows = tilecpu.read %buffer strides [16, 1] : tensor<4x10xf32>
      return %rows : tensor<4x10xf32>
    }
    ```
  }];
  let arguments = (ins Arg<TileCPU_Scratch, "", [MemRead]>:$buffer,
                       DenseI64ArrayAttr:$strides);
  let results = (outs Tile_Tile:$result);
  let assemblyFormat = "$buffer `strides` $strides attr-dict `:` type($result)";
  let hasVerifier = 1;
}

def TileCPU_WriteOp : TileCPU_Op<"write"> {
  let summary = "Writes a tile to scratch memory";
  let description = [{
    Strides count elements of the tile. With `strips [width, stride]`, the last
    axis is cut into strips: its element `j` lies at
    `j / width * stride + j % width`.

    - C1: there is one stride for each axis.
    - C2: `strips` holds a power of two and a stride, and the last of `strides`
      is then 1.

    ```mlir
    func.func @pack(%tile: tensor<8x64xf32>, %panel: !tile.ptr<i8>) {
      tilecpu.write %tile, %panel strides [32, 1] strips [32, 256] : tensor<8x64xf32>
      return
    }
    ```
  }];
  let arguments = (ins Tile_Tile:$value,
                       Arg<TileCPU_Scratch, "", [MemWrite]>:$buffer,
                       DenseI64ArrayAttr:$strides,
                       OptionalAttr<DenseI64ArrayAttr>:$strips);
  let builders = [
    OpBuilder<(ins "::mlir::Value":$value, "::mlir::Value":$buffer,
                   "::llvm::ArrayRef<int64_t>":$strides), [{
      build($_builder, $_state, value, buffer, strides, nullptr);
    }]>
  ];
  let assemblyFormat = [{
    $value `,` $buffer `strides` $strides (`strips` $strips^)? attr-dict
    `:` type($value)
  }];
  let hasVerifier = 1;
}

def TileCPU_WriteEachOp : TileCPU_Op<"write_each"> {
  let summary = "Writes several tiles in one loop nest";
  let description = [{
    What the tiles' expressions share is computed once, and stays in registers.
    Offsets and strides count elements.

    - C1: there is one offset for each tile, and at least one tile.
    - C2: the tiles have one type, with one axis for each stride.

    ```mlir
    func.func @interleave(%even: tensor<64xf32>, %odd: tensor<64xf32>, %buffer: !tile.ptr<i8>) {
      tilecpu.write_each %even, %odd to %buffer offsets [0, 1] strides [2]
          : tensor<64xf32>, tensor<64xf32>
      return
    }
    ```
  }];
  let arguments = (ins Variadic<Tile_Tile>:$tiles,
                       Arg<TileCPU_Scratch, "", [MemWrite]>:$buffer,
                       DenseI64ArrayAttr:$offsets, DenseI64ArrayAttr:$strides);
  let assemblyFormat = [{
    $tiles `to` $buffer `offsets` $offsets `strides` $strides attr-dict
    `:` type($tiles)
  }];
  let hasVerifier = 1;
}

def TileCPU_ExpectOp : TileCPU_Op<"expect"> {
  let summary = "Says that a tile of a view will soon be read or written";
  let description = [{
    Changes no result. The next loop nest prefetches the tile as it goes, if it
    walks a tile of the same `shape` along an axis whose stride is 1.

    - C1: there is one offset and one extent for each axis of the view.

    ```mlir
    func.func @next_row(%view: !tile.view<?x?xf32>, %i: index, %j: index) {
      tilecpu.expect %view[%i, %j] shape [1, 4096] : !tile.view<?x?xf32>
      return
    }
    ```
  }];
  let arguments = (ins Tile_ViewType:$view, Variadic<Index>:$offsets,
                       DenseI64ArrayAttr:$shape);
  let assemblyFormat = [{
    $view `[` $offsets `]` `shape` $shape attr-dict `:` qualified(type($view))
  }];
  let hasVerifier = 1;
}

def TileCPU_WorkOp : TileCPU_Op<"work"> {
  let summary = "Says roughly how many operations on elements a block is";
  let description = [{
    Changes no result. It is heeded if the launcher can work out `amount` too.

    ```mlir
    func.func @estimate(%amount: index) {
      tilecpu.work %amount
      return
    }
    ```
  }];
  let arguments = (ins Index:$amount);
  let assemblyFormat = "$amount attr-dict";
}

#endif // TILE_CPU_BUFFER_OPS_TD
