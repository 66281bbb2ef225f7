//===- LaneOps.td - Vector accesses through pointers -------*- tablegen -*-===//

#ifndef TILE_CPU_LANE_OPS_TD
#define TILE_CPU_LANE_OPS_TD

include "tile/Dialect/TileCPU/IR/TileCPUBase.td"

def TileCPU_Stored : Type<And<[Tile_Number.predicate, Neg<I1.predicate>]>,
                          "number other than i1">;
defvar TileCPU_Vector = FixedVectorOfRankAndType<[1], [TileCPU_Stored]>;
defvar TileCPU_Addresses = FixedVectorOfRankAndType<[1], [Index]>;
def TileCPU_Lanes : AnyTypeOf<[TileCPU_Stored, TileCPU_Vector]>;

class TileCPU_MaskFor<string lanes>
    : OptionalTypesMatchWith<"mask has one i1 for each lane", lanes, "mask",
        "::mlir::tile::cpu::withLaneType($_self, "
        "::mlir::IntegerType::get($_self.getContext(), 1))">;
class TileCPU_AddressesFor<string lanes>
    : TypesMatchWith<"there is one address for each lane", lanes, "addresses",
        "::mlir::tile::cpu::withLaneType($_self, "
        "::mlir::IndexType::get($_self.getContext()))">;

def TileCPU_LoadLanesOp : TileCPU_Op<"load_lanes", [SameVariadicOperandSize,
    TileCPU_MaskFor<"result">,
    OptionalTypesMatchWith<"fallback has the result's type", "result",
                           "fallback", "$_self">]> {
  let summary = "Reads a scalar or a contiguous vector";
  let description = [{
    `offset` counts elements of the result, whatever `pointer` points to. Where
    `mask` is false, memory is not touched and the lane comes from `fallback`.

    ```mlir
    func.func @tail(%p: !tile.ptr<f32>, %i: index, %valid: vector<8xi1>, %else: vector<8xf32>)
        -> vector<8xf32> {
      %lanes = tilecpu.load_lanes %p[%i] mask %valid, %else : <f32> -> vector<8xf32>
      return %lanes : vector<8xf32>
    }
    ```
  }];
  let arguments = (ins Arg<Tile_PointerType, "", [MemRead]>:$pointer,
                       Index:$offset, Optional<AnyType>:$mask,
                       Optional<TileCPU_Lanes>:$fallback);
  let results = (outs TileCPU_Lanes:$result);
  let assemblyFormat = [{
    $pointer `[` $offset `]` (`mask` $mask^ `,` $fallback)? attr-dict
    `:` type($pointer) `->` type($result)
  }];
}

def TileCPU_StoreLanesOp : TileCPU_Op<"store_lanes",
    [TileCPU_MaskFor<"value">]> {
  let summary = "Writes a scalar or a contiguous vector";
  let description = [{
    `offset` counts elements of `value`, whatever `pointer` points to. Where
    `mask` is false, memory is not touched.

    ```mlir
    func.func @put(%lanes: vector<8xf32>, %p: !tile.ptr<f32>, %i: index) {
      tilecpu.store_lanes %lanes, %p[%i] : vector<8xf32>, <f32>
      return
    }
    ```
  }];
  let arguments = (ins TileCPU_Lanes:$value,
                       Arg<Tile_PointerType, "", [MemWrite]>:$pointer,
                       Index:$offset, Optional<AnyType>:$mask);
  let assemblyFormat = [{
    $value `,` $pointer `[` $offset `]` (`mask` $mask^)? attr-dict
    `:` type($value) `,` type($pointer)
  }];
}

def TileCPU_StreamLanesOp : TileCPU_Op<"stream_lanes"> {
  let summary = "Writes an aligned vector without bringing it into the caches";
  let description = [{
    `offset` counts elements of `value`. Other threads may not see the write
    until this one has run a `tilecpu.drain`. This is x86's `movntps`.

    Undefined: an address that is not a multiple of the vector's size.

    ```mlir
    func.func @put(%words: vector<16xi32>, %p: !tile.ptr<f32>, %i: index) {
      tilecpu.stream_lanes %words, %p[%i] : vector<16xi32>, <f32>
      return
    }
    ```
  }];
  let arguments = (ins FixedVectorOfLengthAndType<[4, 8, 16], [I32]>:$value,
                       Arg<Tile_PointerType, "", [MemWrite]>:$pointer,
                       Index:$offset);
  let assemblyFormat = [{
    $value `,` $pointer `[` $offset `]` attr-dict
    `:` type($value) `,` type($pointer)
  }];
}

def TileCPU_DrainOp : TileCPU_Op<"drain"> {
  let summary = "Orders this thread's streamed writes before its later writes";
  let description = [{
    This is x86's `sfence`.

    ```mlir
    func.func @finish() {
      tilecpu.drain
      return
    }
    ```
  }];
  let assemblyFormat = "attr-dict";
}

def TileCPU_GatherLanesOp : TileCPU_Op<"gather_lanes",
    [MemoryEffects<[MemRead]>, TileCPU_AddressesFor<"result">,
     TileCPU_MaskFor<"result">, AllTypesMatch<["fallback", "result"]>]> {
  let summary = "Reads each lane from its own address";
  let description = [{
    Where `mask` is false, memory is not touched and the lane comes from
    `fallback`.

    ```mlir
    func.func @read(%at: vector<8xindex>, %valid: vector<8xi1>, %else: vector<8xf32>)
        -> vector<8xf32> {
      %lanes = tilecpu.gather_lanes %at mask %valid, %else : vector<8xf32>
      return %lanes : vector<8xf32>
    }
    ```
  }];
  let arguments = (ins TileCPU_Addresses:$addresses, AnyType:$mask,
                       TileCPU_Vector:$fallback);
  let results = (outs TileCPU_Vector:$result);
  let assemblyFormat = [{
    $addresses `mask` $mask `,` $fallback attr-dict `:` type($result)
  }];
}

def TileCPU_ScatterLanesOp : TileCPU_Op<"scatter_lanes",
    [MemoryEffects<[MemWrite]>, TileCPU_AddressesFor<"value">,
     TileCPU_MaskFor<"value">]> {
  let summary = "Writes each lane to its own address";
  let description = [{
    Where `mask` is false, memory is not touched.

    ```mlir
    func.func @write(%lanes: vector<8xf32>, %at: vector<8xindex>, %valid: vector<8xi1>) {
      tilecpu.scatter_lanes %lanes, %at mask %valid : vector<8xf32>
      return
    }
    ```
  }];
  let arguments = (ins TileCPU_Vector:$value, TileCPU_Addresses:$addresses,
                       AnyType:$mask);
  let assemblyFormat = [{
    $value `,` $addresses `mask` $mask attr-dict `:` type($value)
  }];
}

def TileCPU_PrefetchOp : TileCPU_Op<"prefetch"> {
  let summary = "Asks for a cache line to be brought to the second-level cache";
  let description = [{
    `offset` counts bytes. Any address will do: a prefetch never faults.

    ```mlir
    func.func @ahead(%p: !tile.ptr<f32>, %bytes: index) {
      tilecpu.prefetch %p[%bytes] : <f32>
      return
    }
    ```
  }];
  let arguments = (ins Tile_PointerType:$pointer, Index:$offset);
  let assemblyFormat = "$pointer `[` $offset `]` attr-dict `:` type($pointer)";
}

def TileCPU_CastOp : TileCPU_Op<"cast", [Pure]> {
  let summary = "The same address, as a pointer, an index or a memref";
  let description = [{
    A memref has one axis, whose extent is unspecified. It is how upstream's
    `amx` operations reach scratch memory.

    ```mlir
    func.func @address(%p: !tile.ptr<f32>) -> index {
      %address = tilecpu.cast %p : !tile.ptr<f32> to index
      return %address : index
    }
    ```
  }];
  let arguments = (ins AnyTypeOf<[Tile_PointerType, Index]>:$source);
  let results = (outs AnyTypeOf<[Tile_PointerType, Index,
                                 MemRefRankOf<[TileCPU_Stored], [1]>]>:$result);
  let assemblyFormat = "$source attr-dict `:` type($source) `to` type($result)";
  let hasFolder = 1;
}

#endif // TILE_CPU_LANE_OPS_TD
