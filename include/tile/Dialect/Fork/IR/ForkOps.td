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
    what it captures.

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
    Once references are counted, the results are borrowed from the node. With `last`
    they are owned instead, and the reference to the node is given up.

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
  let arguments = (ins Fork_RefType:$node, FlatSymbolRefAttr:$constructor, UnitAttr:$last);
  let results = (outs Variadic<AnyType>:$fields);
  let assemblyFormat = [{
    (`last` $last^)? $node `,` $constructor attr-dict (`:` type($fields)^)?
  }];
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

def Fork_WantedOp : Fork_Op<"wanted"> {
  let summary = "Whether other workers seem to be short of tasks";
  let description = [{
    It chooses between two ways to the same result, of which one makes more tasks.

    - C1: the result is an `i1`.

    Unspecified: the result. On the interpreter it is true.

    ```mlir
    func.func @should_look_ahead() -> i1 {
      %wanted = fork.wanted
      return %wanted : i1
    }
    ```
  }];
  let results = (outs I1:$result);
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

#endif // TILE_DIALECT_FORK_IR_FORKOPS_TD
