//===- AtomicOps.td - Accesses that blocks may share -------*- tablegen -*-===//

#ifndef TILE_ATOMIC_OPS_TD
#define TILE_ATOMIC_OPS_TD

include "mlir/IR/EnumAttr.td"
include "tile/Dialect/Tile/IR/AtomicInterface.td"
include "tile/Dialect/Tile/IR/MemoryOps.td"

let cppNamespace = "::mlir::tile" in {
def Tile_AtomicKind : I32EnumAttr<"AtomicKind", "atomic update", [
  I32EnumAttrCase<"Exchange", 0, "exchange">,
  I32EnumAttrCase<"Add", 1, "add">,
  I32EnumAttrCase<"Min", 2, "min">,
  I32EnumAttrCase<"Max", 3, "max">,
  I32EnumAttrCase<"UMin", 4, "umin">,
  I32EnumAttrCase<"UMax", 5, "umax">,
  I32EnumAttrCase<"And", 6, "and">,
  I32EnumAttrCase<"Or", 7, "or">,
  I32EnumAttrCase<"Xor", 8, "xor">
]>;

def Tile_MemoryOrder : I32EnumAttr<"MemoryOrder", "memory order", [
  I32EnumAttrCase<"Relaxed", 0, "relaxed">,
  I32EnumAttrCase<"Acquire", 1, "acquire">,
  I32EnumAttrCase<"Release", 2, "release">,
  I32EnumAttrCase<"AcquireRelease", 3, "acq_rel">
]>;

def Tile_MemoryScope : I32EnumAttr<"MemoryScope", "memory scope", [
  I32EnumAttrCase<"Block", 0, "block">,
  I32EnumAttrCase<"Device", 1, "device">,
  I32EnumAttrCase<"System", 2, "system">
]>;
}

class Tile_PointeeMatches<string name>
    : TypesMatchWith<name # " has the type that the pointers point to",
        "pointers", name, "::mlir::tile::getPointeeType($_self)">;

class Tile_AtomicAccessOp<string mnemonic, list<Trait> traits>
    : Tile_Op<mnemonic, traits # [Tile_AtomicAccess,
        Tile_MaskMatches<"pointers">,
        DeclareOpInterfaceMethods<MemoryEffectsOpInterface>]> {
  dag orderingArguments = (ins Optional<Tile_Mask>:$mask,
      Tile_MemoryOrder:$order, Tile_MemoryScope:$scope);
  string orderingFormat = [{
    (`mask` $mask^)? $order $scope attr-dict `:` type($pointers)
  }];
  let hasVerifier = 1;
}

def Tile_AtomicOp : Tile_AtomicAccessOp<"atomic",
    [Tile_PointeeMatches<"values">, Tile_PointeeMatches<"result">]> {
  let summary = "Updates memory indivisibly, and gives what it held";
  let description = [{
    Each element is updated once, in one step, by `exchange`, `add`, `min`,
    `max`, `umin`, `umax`, `and`, `or` or `xor`. Of floats, `min` and `max` skip
    NaN. Where `mask` is false, memory is not touched and the result is zero.

    The scope says for whom the step is indivisible: this `block`, every block
    on the `device`, or the whole `system`. The order says what else it orders:

    | Order | Meaning |
    |---|---|
    | `relaxed` | Nothing. |
    | `release` | All that this block did before is seen by a block that acquires what is written here. |
    | `acquire` | All that this block does afterwards sees what was released with the value read here. |
    | `acq_rel` | Both. |

    - C1: `values`, `mask` and the result have the shape of `pointers`, and
      `values` and the result hold the type that is pointed to.
    - C2: that type is `i32`, `i64`, `f32` or `f64`; `add` also takes `f16` and
      `bf16`.
    - C3: `umin`, `umax`, `and`, `or` and `xor` take only integers.

    Unspecified: the order of the elements' updates; whether `add` of `f32`
    treats subnormal numbers as zero; which of two zeros `min` and `max` keep;
    and everything, if a pointer that is used lies outside the argument that it
    came from.

    ```mlir
    func.func @count(%bins: tensor<8x!tile.ptr<i32>>, %ones: tensor<8xi32>, %valid: tensor<8xi1>)
        -> tensor<8xi32> {
      %before = tile.atomic add %bins, %ones mask %valid relaxed device : tensor<8x!tile.ptr<i32>>
      return %before : tensor<8xi32>
    }
    ```
  }];
  let arguments = !con((ins Tile_AtomicKind:$kind, Tile_Pointers:$pointers,
                            Tile_Numbers:$values), orderingArguments);
  let results = (outs Tile_Numbers:$result);
  let assemblyFormat = "$kind $pointers `,` $values" # orderingFormat;
}

def Tile_AtomicCasOp : Tile_AtomicAccessOp<"atomic_cas",
    [Tile_PointeeMatches<"expected">, Tile_PointeeMatches<"desired">,
     Tile_PointeeMatches<"result">]> {
  let summary = "Replaces what has the expected bits, and gives what was there";
  let description = [{
    Writes `desired` where memory holds the same bits as `expected`. The mask,
    order and scope are those of `tile.atomic`.

    - C1: `expected`, `desired`, `mask` and the result have the shape of
      `pointers`, and all but the mask hold the type that is pointed to.
    - C2: that type is `i32`, `i64`, `f32` or `f64`.

    ```mlir
    func.func @try_lock(%lock: !tile.ptr<i32>, %free: i32, %held: i32) -> i32 {
      %before = tile.atomic_cas %lock, %free, %held acquire device : !tile.ptr<i32>
      return %before : i32
    }
    ```
  }];
  let arguments = !con((ins Tile_Pointers:$pointers, Tile_Numbers:$expected,
                            Tile_Numbers:$desired), orderingArguments);
  let results = (outs Tile_Numbers:$result);
  let assemblyFormat = "$pointers `,` $expected `,` $desired" # orderingFormat;
}

def Tile_AtomicLoadOp : Tile_AtomicAccessOp<"atomic_load",
    [Tile_PointeeMatches<"result">]> {
  let summary = "Reads what another block may be writing";
  let description = [{
    Memory is read anew each time. The mask, order and scope are those of
    `tile.atomic`.

    - C1: `mask` and the result have the shape of `pointers`, and the result
      holds the type that is pointed to.
    - C2: the order is `relaxed` or `acquire`.

    ```mlir
    func.func @poll(%flag: !tile.ptr<i8>) -> i8 {
      %ready = tile.atomic_load %flag acquire device : !tile.ptr<i8>
      return %ready : i8
    }
    ```
  }];
  let arguments = !con((ins Tile_Pointers:$pointers), orderingArguments);
  let results = (outs Tile_Numbers:$result);
  let assemblyFormat = "$pointers" # orderingFormat;
}

def Tile_AtomicStoreOp : Tile_AtomicAccessOp<"atomic_store",
    [Tile_PointeeMatches<"values">]> {
  let summary = "Writes what another block may be reading";
  let description = [{
    The mask, order and scope are those of `tile.atomic`.

    - C1: `values` and `mask` have the shape of `pointers`, and `values` holds
      the type that is pointed to.
    - C2: the order is `relaxed` or `release`.

    ```mlir
    func.func @signal(%ready: i8, %flag: !tile.ptr<i8>) {
      tile.atomic_store %ready, %flag release device : !tile.ptr<i8>
      return
    }
    ```
  }];
  let arguments = !con((ins Tile_Numbers:$values, Tile_Pointers:$pointers),
                       orderingArguments);
  let assemblyFormat = "$values `,` $pointers" # orderingFormat;
}

#endif // TILE_ATOMIC_OPS_TD
