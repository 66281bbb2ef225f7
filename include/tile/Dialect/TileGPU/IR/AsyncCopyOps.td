//===- AsyncCopyOps.td - Asynchronous copies ---------------*- tablegen -*-===//

#ifndef TILEGPU_ASYNC_COPY_OPS_TD
#define TILEGPU_ASYNC_COPY_OPS_TD

include "mlir/Interfaces/InferTypeOpInterface.td"
include "tile/Dialect/TileGPU/IR/TileGPUBase.td"

def TileGPU_RingOp : TileGPU_Op<"ring", [HasParent<"::mlir::tile::KernelOp">]> {
  let summary = "A queue of buffers that one team fills and one team reads";
  let description = [{
    Each slot goes round three steps, and each step takes the slots in order:
    `tilegpu.ring_fill`, `tilegpu.ring_wait`, `tilegpu.ring_release`. Two
    mbarriers a slot keep them in step, so ring buffers need no other barrier.
    Without `slots`, the ring grows into whatever shared memory is free, and has
    at least two slots if it is filled in an `scf` loop. TMA makes the copies
    or, with `cp_async`, all the threads of the team that fills it.

    If a ring is `paired` and the grid's first size is even, CUDA blocks 2i and
    2i + 1 form a cluster, and can share copies. Both must take the same number
    of steps, and a slot is free only when both have released it.

    - C1: it is used only by those three operations.
    - C2: one team fills it, and one team waits for and releases it.
    - C3: a `paired` ring does not use `cp_async`, and no `single` role reads it.

    ```mlir
    tile.kernel @queue() {
      %ring = tilegpu.ring slots 4 : !tilegpu.ring<!tilegpu.buffer<128x64xbf16>>
      tile.return
    }
    ```
  }];
  let arguments = (ins OptionalAttr<TileGPU_Count<1, 64>>:$slots, UnitAttr:$cp_async,
                       UnitAttr:$paired);
  let results = (outs Res<TileGPU_RingType, "", [MemAlloc]>:$result);
  let assemblyFormat = [{
    (`slots` $slots^)? (`cp_async` $cp_async^)? (`paired` $paired^)? attr-dict
    `:` qualified(type($result))
  }];
  let hasVerifier = 1;
  let extraClassDeclaration = [{
    bool isFilledInLoop();
    /// The slots that it has, or else the fewest that it will get.
    int64_t getLeastSlots() { return getSlots().value_or(isFilledInLoop() ? 2 : 1); }
  }];
}

def TileGPU_RingFillOp : TileGPU_Op<"ring_fill", [AttrSizedOperandSegments]> {
  let summary = "Waits for a free slot, and starts copies into it";
  let description = [{
    Each of the slot's buffers gets a matrix from a view, from the given offsets,
    with zeros past the view's edges. `axes` names the axes of the view along
    which the buffer's rows and its columns are counted. The kernel must not
    write to these views. They must meet TMA's conditions or, for `cp_async`,
    allow aligned copies of at least 4 bytes along the columns. With `rounded`,
    TMA rounds each `f32` to `tf32`.

    `shared` says of each matrix whether the other block of a pair copies the same
    one, and must be the same in both. Each block then fetches half, for both.

    - C1: there is one view for each buffer, with its element type.
    - C2: each view has an offset for every axis, and two different `axes`.
    - C3: there is one `shared` flag for each view, or none. With flags the ring is
      `paired`, and with `rounded` it does not use `cp_async`.

    ```mlir
    !ring = !tilegpu.ring<!tilegpu.buffer<128x64xf16>>
    func.func @fill(%ring: !ring, %a: !tile.view<?x?xf16>, %i: index, %k: index) {
      tilegpu.ring_fill %ring : !ring from %a[%i, %k] axes [0, 1] : !tile.view<?x?xf16>
      return
    }
    ```
  }];
  let arguments = (ins Arg<TileGPU_RingType, "", [MemWrite]>:$ring,
                       Arg<Variadic<Tile_ViewType>, "", [MemRead]>:$views,
                       Variadic<Index>:$offsets, DenseI64ArrayAttr:$axes,
                       Variadic<I1>:$shared, UnitAttr:$rounded);
  let builders = [OpBuilder<(ins "::mlir::Value":$ring,
                                 "::llvm::ArrayRef<ViewMatrix>":$sources)>];
  let assemblyFormat = [{
    $ring attr-dict `:` qualified(type($ring))
    `from` custom<Sources>($views, type($views), $offsets, $axes)
    (`shared` $shared^)? (`rounded` $rounded^)?
  }];
  let hasVerifier = 1;
  let extraClassDeclaration = [{
    ::llvm::SmallVector<ViewMatrix, 2> getSources();
  }];
}

def TileGPU_RingWaitOp : TileGPU_Op<"ring_wait",
    [RangedTypesMatchWith<"results are the ring's buffers", "ring", "buffers",
       "::llvm::cast<RingType>($_self).getBuffers()">]> {
  let summary = "Waits for the next slot to be filled";
  let description = [{
    The buffers may be read until the slot is released.

    - C1: the results are the ring's buffers.

    ```mlir
    !ring = !tilegpu.ring<!tilegpu.buffer<128x64xf16>, !tilegpu.buffer<64x8xf16>>
    func.func @wait(%ring: !ring) {
      %a, %b = tilegpu.ring_wait %ring : !ring
      return
    }
    ```
  }];
  let arguments = (ins Arg<TileGPU_RingType, "", [MemWrite]>:$ring);
  let results = (outs Variadic<TileGPU_BufferType>:$buffers);
  let assemblyFormat = "$ring attr-dict `:` qualified(type($ring))";
}

def TileGPU_RingReleaseOp : TileGPU_Op<"ring_release"> {
  let summary = "Frees the oldest slot that was waited for";
  let description = [{
    ```mlir
    !ring = !tilegpu.ring<!tilegpu.buffer<128x64xf16>>
    func.func @release(%ring: !ring) {
      tilegpu.ring_release %ring : !ring
      return
    }
    ```
  }];
  let arguments = (ins Arg<TileGPU_RingType, "", [MemWrite]>:$ring);
  let assemblyFormat = "$ring attr-dict `:` qualified(type($ring))";
}

def TileGPU_AsyncStoreOp : TileGPU_Op<"async_store"> {
  let summary = "Starts to write a matrix to a view";
  let description = [{
    Each warp stages its part in shared memory, 16 rows of a panel at a time, and
    hands it to TMA; no warp waits for another. The tile must have the layout of
    a tensor-core accumulator. The view must meet TMA's conditions, and the
    offsets must not be negative. Nothing orders the write against the block's
    other accesses, and a `tilegpu.async_store_wait` must follow before the team
    ends.

    - C1: `value` is a matrix of the view's element type.
    - C2: the view has an offset for every axis, and two different `axes`.

    ```mlir
    func.func @put(%tile: tensor<128x256xbf16>, %c: !tile.view<?x?xbf16>, %i: index, %j: index) {
      tilegpu.async_store %tile, %c[%i, %j] axes [0, 1] : tensor<128x256xbf16>, !tile.view<?x?xbf16>
      return
    }
    ```
  }];
  let arguments = (ins Tile_NumberTile:$value,
                       Arg<Tile_ViewType, "", [MemWrite]>:$view,
                       Variadic<Index>:$offsets,
                       ConfinedAttr<DenseI64ArrayAttr, [DenseArrayCount<2>]>:$axes);
  let assemblyFormat = [{
    $value `,` $view `[` $offsets `]` `axes` $axes attr-dict
    `:` type($value) `,` qualified(type($view))
  }];
  let hasVerifier = 1;
  let extraClassDeclaration = [{
    /// What one warp hands to TMA at a time, for a tile of type `matrix`.
    static BufferType getPieceType(::mlir::RankedTensorType matrix);
    /// The shared memory that each of a team's `warps` keeps for staging.
    static int64_t getStagingBytesPerWarp(int64_t warps);
    ViewMatrix getTarget() {
      return {getView(), getOffsets(), getAxes()[0], getAxes()[1]};
    }
  }];
}

def TileGPU_AsyncStoreWaitOp : TileGPU_Op<"async_store_wait"> {
  let summary = "Waits until the team's stores have left shared memory";
  let description = [{
    ```mlir
    tile.kernel @drain() {
      tilegpu.async_store_wait
      tile.return
    }
    ```
  }];
  let assemblyFormat = "attr-dict";
}

#endif // TILEGPU_ASYNC_COPY_OPS_TD
