//===- ThreadOps.td - Sharing work among threads -----------*- tablegen -*-===//

#ifndef TILEGPU_THREAD_OPS_TD
#define TILEGPU_THREAD_OPS_TD

include "tile/Dialect/TileGPU/IR/TileGPUBase.td"

def TileGPU_GridLoopOp : TileGPU_Op<"grid_loop",
    [NoTerminator, RecursiveMemoryEffects, SingleBlock,
     ParentOneOf<["::mlir::tile::KernelOp", "RoleOp"]>]> {
  let summary = "Runs the points of the grid that fall to this CUDA block";
  let description = [{
    Makes the kernel persistent: only as many CUDA blocks are launched as the
    device runs at once, and they take the points of the grid in turn. The
    argument numbers the point, from 0; `tile.block_id` in the body gives its
    position.

    - C1: the body has one argument, an `index`.

    ```mlir
    tile.kernel @number(%out: !tile.view<?xindex>) {
      tilegpu.grid_loop {
      ^bb0(%point: index):
        %tile = tile.broadcast %point : index -> tensor<1xindex>
        tile.store %tile, %out[%point] : tensor<1xindex>, !tile.view<?xindex>
      }
      tile.return
    }
    ```
  }];
  let regions = (region SizedRegion<1>:$region);
  let builders = [OpBuilder<(ins)>];
  let skipDefaultBuilders = 1;
  let assemblyFormat = "attr-dict-with-keyword $region";
  let hasVerifier = 1;
  let extraClassDeclaration = [{
    ::mlir::Value getPoint() { return getBody()->getArgument(0); }
  }];
}

def TileGPU_RoleOp : TileGPU_Op<"role",
    [NoTerminator, NoRegionArguments, SingleBlock,
     HasParent<"::mlir::tile::KernelOp">]> {
  let summary = "Gives some warps a program of their own";
  let description = [{
    A kernel's roles run at the same time, on consecutive warps. They may use
    the scalars, views and rings defined before them, and meet only in rings. In
    a `single` role one thread works, and the others stop. `registers` sets how
    many each thread keeps; together the roles may keep no more than the block
    started with.

    - C1: only roles and the return follow a role.
    - C2: a kernel has at most 15 roles, of at most 32 warps in all.
    - C3: `registers` is a multiple of 8, and then every role is made of whole
      warpgroups and states its registers too.
    - C4: it uses no tile or buffer from outside, and a `single` role has no
      tiles.

    ```mlir
    tile.kernel @idle() {
      tilegpu.role warps 8 registers 232 {
      }
      tilegpu.role warps 4 registers 40 single {
      }
      tile.return
    }
    ```
  }];
  let arguments = (ins TileGPU_Count<1, 32>:$warps,
                       OptionalAttr<TileGPU_Count<24, 256>>:$registers,
                       UnitAttr:$single);
  let regions = (region SizedRegion<1>:$region);
  let builders = [OpBuilder<(ins "int64_t":$warps,
      "std::optional<int64_t>":$registers, "bool":$single)>];
  let skipDefaultBuilders = 1;
  let assemblyFormat = [{
    `warps` $warps (`registers` $registers^)? (`single` $single^)?
    attr-dict-with-keyword $region
  }];
  let hasVerifier = 1;
}

def TileGPU_BarrierOp : TileGPU_Op<"barrier"> {
  let summary = "Waits for every thread of the team";
  let description = [{
    What any of them did to memory before it, all of them see after it.

    ```mlir
    tile.kernel @meet() {
      tilegpu.barrier
      tile.return
    }
    ```
  }];
  let assemblyFormat = "attr-dict";
}

def TileGPU_ConvertLayoutOp : TileGPU_Op<"convert_layout",
    [Pure, AllShapesMatch<["source", "result"]>,
     AllElementTypesMatch<["source", "result"]>]> {
  let summary = "Moves a tile's elements to other threads";
  let description = [{
    - C1: the source and the result differ only in their layouts.

    ```mlir
    #rows = #tilegpu.layout<lanes = [32: d1 * 1], warps = []>
    #columns = #tilegpu.layout<lanes = [32: d0 * 1], warps = []>
    func.func @turn(%tile: tensor<32x32xf32, #rows>) -> tensor<32x32xf32, #columns> {
      %turned = tilegpu.convert_layout %tile : tensor<32x32xf32, #rows> -> tensor<32x32xf32, #columns>
      return %turned : tensor<32x32xf32, #columns>
    }
    ```
  }];
  let arguments = (ins Tile_Tile:$source);
  let results = (outs Tile_Tile:$result);
  let assemblyFormat = "$source attr-dict `:` type($source) `->` type($result)";
  let hasFolder = 1;
}

def TileGPU_SlicesOp : TileGPU_Op<"slices",
    [Pure, SameOperandsAndResultElementType]> {
  let summary = "Takes several slices of one shape from a tile";
  let description = [{
    `offsets` lists the first element of each result in turn. The tile goes
    through shared memory once at most, and a thread reads from there only what
    it does not hold.

    - C1: there are results, of one type and of the source's rank.
    - C2: there is an offset for each axis of each result.
    - C3: each result lies inside the source.

    ```mlir
    func.func @neighbours(%row: tensor<130xf32>) -> (tensor<128xf32>, tensor<128xf32>) {
      %left, %right = tilegpu.slices %row [0, 2] : tensor<130xf32> -> tensor<128xf32>, tensor<128xf32>
      return %left, %right : tensor<128xf32>, tensor<128xf32>
    }
    ```
  }];
  let arguments = (ins Tile_Tile:$source, DenseI64ArrayAttr:$offsets);
  let results = (outs Variadic<Tile_Tile>:$results);
  let assemblyFormat =
      "$source $offsets attr-dict `:` type($source) `->` type($results)";
  let hasVerifier = 1;
  let extraClassDeclaration = [{
    ::mlir::RankedTensorType getSliceType() {
      return ::llvm::cast<::mlir::RankedTensorType>(getResult(0).getType());
    }
    ::llvm::ArrayRef<int64_t> getStart(size_t result) {
      size_t rank = getSliceType().getRank();
      return getOffsets().slice(result * rank, rank);
    }
  }];
}

def TileGPU_PointerAtOp : TileGPU_Op<"pointer_at", [Pure]> {
  let summary = "The pointer to an address that a table holds";
  let description = [{
    A foreign launcher may pass arrays as a table of their addresses. For
    `noalias`, and for what a kernel writes, the memory at `address` counts as
    reached through `table`.

    Undefined: an access, if `address` is not that of aligned global memory.

    ```mlir
    func.func @first(%table: !tile.ptr<i64>) -> !tile.ptr<f32> {
      %address = tile.gather %table : !tile.ptr<i64>
      %array = tilegpu.pointer_at %address in %table : !tile.ptr<i64> -> !tile.ptr<f32>
      return %array : !tile.ptr<f32>
    }
    ```
  }];
  let arguments = (ins I64:$address, Tile_PointerType:$table);
  let results = (outs Tile_PointerType:$result);
  let assemblyFormat = [{
    $address `in` $table attr-dict `:` qualified(type($table)) `->` qualified(type($result))
  }];
}

#endif // TILEGPU_THREAD_OPS_TD
