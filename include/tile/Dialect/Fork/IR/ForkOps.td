//===- ForkOps.td - Recursive data -------------------------*- tablegen -*-===//

#ifndef TILE_DIALECT_FORK_IR_FORKOPS_TD
#define TILE_DIALECT_FORK_IR_FORKOPS_TD

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/OpBase.td"
include "mlir/IR/SymbolInterfaces.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Fork_Dialect : Dialect {
  let name = "fork";
  let cppNamespace = "::mlir::tile::fork";
  let summary = "Pure, recursive programs over immutable data";
  let description = [{
    A program is `func` functions, which may recurse, of which one is public. They
    use `cf` for control flow, and `arith` and `math` on scalars. Arguments, results
    and fields are `i1`, `i64`, `f64` or references. A closure is a node that holds
    what it captures. The compiler takes a module for such a program if its public
    function has the attribute `fork.entry`.

    In memory a node is a word of 64 bits for each field, after a
    [header](../include/tile/Tasks/Heap.h). Its tag is its constructor's place among
    those of the module.
  }];
  let useDefaultTypePrinterParser = 1;
}

def Fork_RefType : TypeDef<Fork_Dialect, "Ref"> {
  let mnemonic = "ref";
  let summary = "reference";
  let description = [{
    Refers to a node, which never changes, and lasts as long as it can be reached.

    Example: `!fork.ref`.
  }];
}

def Fork_FutureType : TypeDef<Fork_Dialect, "Future"> {
  let mnemonic = "future";
  let summary = "future";
  let description = [{
    Stands for the results of a call that may still be running.

    Example: `!fork.future`.
  }];
}

def Fork_CellType : TypeDef<Fork_Dialect, "Cell"> {
  let mnemonic = "cell";
  let summary = "cell";
  let description = [{
    The memory of a dead node, or nothing. It is used once on each path that does not
    fail.

    Example: `!fork.cell`.
  }];
}

class Fork_Op<string mnemonic, list<Trait> traits = []>
    : Op<Fork_Dialect, mnemonic, traits>;

// These have no memory effects in principle, but must stay where they are once
// references are counted.
class Fork_NodeOp<string mnemonic>
    : Fork_Op<mnemonic, [DeclareOpInterfaceMethods<SymbolUserOpInterface>]>;

def Fork_ConstructorOp : Fork_Op<"constructor",
    [Symbol, HasParent<"::mlir::ModuleOp">]> {
  let summary = "Declares a kind of node";
  let description = [{
    - C1: there are at most 255 fields, each an `i1`, `i64`, `f64` or reference, and
      the references come first.

    ```mlir
    fork.constructor @Link [!fork.ref, i64]
    ```
  }];
  let arguments = (ins SymbolNameAttr:$sym_name, TypeArrayAttr:$fields);
  let assemblyFormat = "$sym_name $fields attr-dict";
  let hasVerifier = 1;
}

def Fork_MakeOp : Fork_NodeOp<"make"> {
  let summary = "Makes a node";
  let description = [{
    The program fails with a `MemoryError` if the heap has no room.

    - C1: the operands have the types of the constructor's fields.

    ```mlir
    fork.constructor @Leaf [i64]
    func.func @wrap(%key: i64) -> !fork.ref {
      %leaf = fork.make @Leaf(%key : i64)
      return %leaf : !fork.ref
    }
    ```
  }];
  let arguments = (ins FlatSymbolRefAttr:$constructor, Variadic<AnyType>:$fields);
  let results = (outs Fork_RefType:$result);
  let assemblyFormat = "$constructor `` `(` ($fields^ `:` type($fields))? `)` attr-dict";
}

def Fork_RemakeOp : Fork_NodeOp<"remake"> {
  let summary = "Makes a node in the place of a dead one";
  let description = [{
    As `fork.make`, if the cell is nothing. Only `fork-reuse-nodes` should add these.

    - C1: the fields have the types of the constructor's.

    Unspecified: everything, if the dead node had another number of fields.

    ```mlir
    fork.constructor @Leaf [i64]
    func.func @replace(%leaf: !fork.ref, %key: i64) -> !fork.ref {
      %cell = fork.vacate %leaf, @Leaf
      %new = fork.remake %cell, @Leaf(%key : i64)
      return %new : !fork.ref
    }
    ```
  }];
  let arguments = (ins Fork_CellType:$cell, FlatSymbolRefAttr:$constructor,
                       Variadic<AnyType>:$fields);
  let results = (outs Fork_RefType:$result);
  let assemblyFormat = "$cell `,` $constructor `` `(` $fields `:` type($fields) `)` attr-dict";
}

def Fork_IsOp : Fork_NodeOp<"is"> {
  let summary = "Whether a node is of one constructor";
  let description = [{
    - C1: `constructor` names one.

    ```mlir
    fork.constructor @Nil []
    func.func @is_empty(%list: !fork.ref) -> i1 {
      %empty = fork.is %list, @Nil
      return %empty : i1
    }
    ```
  }];
  let arguments = (ins Fork_RefType:$node, FlatSymbolRefAttr:$constructor);
  let results = (outs I1:$result);
  let assemblyFormat = "$node `,` $constructor attr-dict";
}

def Fork_OpenOp : Fork_NodeOp<"open"> {
  let summary = "Gives the fields of a node";
  let description = [{
    Once references are counted, the results are borrowed from the node.

    - C1: the results have the types of the constructor's fields.

    Unspecified: everything, if the node is of another constructor. The interpreter
    reports it.

    ```mlir
    fork.constructor @Leaf [i64]
    func.func @unwrap(%leaf: !fork.ref) -> i64 {
      %key = fork.open %leaf, @Leaf : i64
      return %key : i64
    }
    ```
  }];
  let arguments = (ins Fork_RefType:$node, FlatSymbolRefAttr:$constructor);
  let results = (outs Variadic<AnyType>:$fields);
  let assemblyFormat = "$node `,` $constructor attr-dict (`:` type($fields)^)?";
}

def Fork_ReadOp : Fork_Op<"read", [MemoryEffects<[MemRead]>]> {
  let summary = "Reads a number from an array of the caller's";
  let description = [{
    - C1: the result is an integer of 8, 16, 32 or 64 bits, an `f32` or an `f64`.

    Unspecified: everything, if there is no such number at the address.

    ```mlir
    func.func @first(%address: i64) -> f64 {
      %number = fork.read %address : f64
      return %number : f64
    }
    ```
  }];
  let arguments = (ins I64:$address);
  let results = (outs AnyTypeOf<[I8, I16, I32, I64, F32, F64]>:$result);
  let assemblyFormat = "$address attr-dict `:` type($result)";
}

def Fork_SpawnOp : Fork_Op<"spawn", [DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
  let summary = "Calls a function, and lets what follows run beside it";
  let description = [{
    The program's result, or its failure, is that of a `func.call` in this place. Only
    `fork-spawn-calls` should add these.

    - C1: the operands and the join's results have the types of the function's.
    - C2: the future has one use, a `fork.join`, which each path from here reaches unless
      it fails or never ends.
    - C3: spawns and joins nest, like brackets.

    ```mlir
    func.func @both(%a: i64, %b: i64) -> i64 {
      %future = fork.spawn @both(%b, %a : i64, i64)
      %second = call @both(%a, %a) : (i64, i64) -> i64
      %first = fork.join %future : i64
      %sum = arith.addi %first, %second : i64
      return %sum : i64
    }
    ```
  }];
  let arguments = (ins FlatSymbolRefAttr:$callee, Variadic<AnyType>:$arguments);
  let results = (outs Fork_FutureType:$future);
  let assemblyFormat = "$callee `` `(` ($arguments^ `:` type($arguments))? `)` attr-dict";
  let extraClassDeclaration = "JoinOp getJoin();";
  let hasVerifier = 1;
}

def Fork_JoinOp : Fork_Op<"join"> {
  let summary = "Waits for the results of a spawn";
  let description = [{
    - C1: the future comes straight from a `fork.spawn`.

    ```mlir
    func.func @wait(%node: !fork.ref) -> i64 {
      %future = fork.spawn @wait(%node : !fork.ref)
      %result = fork.join %future : i64
      return %result : i64
    }
    ```
  }];
  let arguments = (ins Fork_FutureType:$future);
  let results = (outs Variadic<AnyType>:$results);
  let assemblyFormat = "$future attr-dict (`:` type($results)^)?";
  let hasVerifier = 1;
}

def Fork_WantedOp : Fork_Op<"wanted"> {
  let summary = "How many tasks it seems worth making";
  let description = [{
    It chooses between ways to the same result. It gives up to 32 for each worker while
    one is idle and memory is ample, and otherwise 0.

    - C1: the result is an `i64`.

    Unspecified: the result. On the interpreter it is 1,024.

    ```mlir
    func.func @how_far_ahead() -> i64 {
      %wanted = fork.wanted
      return %wanted : i64
    }
    ```
  }];
  let results = (outs I64:$result);
  let assemblyFormat = "attr-dict";
}

def Fork_FailOp : Fork_Op<"fail", [Terminator]> {
  let summary = "Ends the whole program with an error";
  let description = [{
    - C1: it is the last operation of a block.

    ```mlir
    func.func @refuse() -> i64 {
      fork.fail "ValueError", "there is no answer"
    }
    ```
  }];
  let arguments = (ins StrAttr:$kind, StrAttr:$message);
  let assemblyFormat = "$kind `,` $message attr-dict";
}

class Fork_CountOp<string mnemonic> : Fork_Op<mnemonic> {
  let arguments = (ins Fork_RefType:$node);
  let assemblyFormat = "$node attr-dict";
}

def Fork_RetainOp : Fork_CountOp<"retain"> {
  let summary = "Counts one more reference to a node";
  let description = [{
    Only `fork-count-references` should add these.

    - C1: the operand is a reference.

    ```mlir
    func.func @twice(%node: !fork.ref) -> (!fork.ref, !fork.ref) {
      fork.retain %node
      return %node, %node : !fork.ref, !fork.ref
    }
    ```
  }];
}

def Fork_ReleaseOp : Fork_CountOp<"release"> {
  let summary = "Gives up a reference, and frees the node if it was the last";
  let description = [{
    Only `fork-count-references` should add these.

    - C1: the operand is a reference.

    ```mlir
    func.func @ignore(%node: !fork.ref) {
      fork.release %node
      return
    }
    ```
  }];
}

def Fork_VacateOp : Fork_NodeOp<"vacate"> {
  let summary = "Trades a reference to a node for one to each of its fields";
  let description = [{
    It gives the node's memory if that reference was the last, and then counts nothing.
    Only `fork-count-references` should add these.

    - C1: `constructor` names one.

    Unspecified: everything, if the node is of another constructor or has no fields.

    ```mlir
    fork.constructor @Box [!fork.ref]
    func.func @unwrap(%box: !fork.ref) -> !fork.ref {
      %content = fork.open %box, @Box : !fork.ref
      %cell = fork.vacate %box, @Box
      fork.free %cell, @Box
      return %content : !fork.ref
    }
    ```
  }];
  let arguments = (ins Fork_RefType:$node, FlatSymbolRefAttr:$constructor);
  let results = (outs Fork_CellType:$cell);
  let assemblyFormat = "$node `,` $constructor attr-dict";
}

def Fork_FreeOp : Fork_NodeOp<"free"> {
  let summary = "Returns a cell to the heap";
  let description = [{
    Only `fork-count-references` and `fork-reuse-nodes` should add these.

    - C1: `constructor` names one.

    Unspecified: everything, if the dead node was of another constructor.

    ```mlir
    fork.constructor @Leaf [i64]
    func.func @discard(%leaf: !fork.ref) {
      %cell = fork.vacate %leaf, @Leaf
      fork.free %cell, @Leaf
      return
    }
    ```
  }];
  let arguments = (ins Fork_CellType:$cell, FlatSymbolRefAttr:$constructor);
  let assemblyFormat = "$cell `,` $constructor attr-dict";
}

#endif // TILE_DIALECT_FORK_IR_FORKOPS_TD
