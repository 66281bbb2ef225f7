//===- KernelOps.td - Kernels and their grid ---------------*- tablegen -*-===//

#ifndef TILE_KERNEL_OPS_TD
#define TILE_KERNEL_OPS_TD

include "mlir/IR/OpAsmInterface.td"
include "mlir/Interfaces/ControlFlowInterfaces.td"
include "mlir/Interfaces/FunctionInterfaces.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"
include "tile/Dialect/Tile/IR/TileBase.td"

def Tile_KernelOp : Op<Tile_Dialect, "kernel",
    [FunctionOpInterface, IsolatedFromAbove, AutomaticAllocationScope,
     HasParent<"::mlir::ModuleOp">]> {
  let summary = "An entry point, run once for each point of a grid";
  let description = [{
    The caller chooses the grid and the arguments. A kernel gives its results by
    writing to memory. One that is `private` can only be spawned.

    - C1: each argument is a number, a pointer or a view.
    - C2: there are no results.
    - C3: the body is one block that ends in `tile.return`.
    - C4: `tile.facts` stands only on views and pointers, and fits their type.

    Unspecified: the order of blocks, and the outcome when one block writes what
    another reads or writes, unless atomic operations order the two. Blocks need
    not run at the same time, so one may wait only for a block that is known to
    have started, such as the holder of a lock.

    ```mlir
    tile.kernel @fill(%out: !tile.view<?xf32>, %value: f32) {
      %c128 = arith.constant 128 : index
      %block = tile.block_id 0
      %start = arith.muli %block, %c128 : index
      %tile = tile.broadcast %value : f32 -> tensor<128xf32>
      tile.store %tile, %out[%start] : tensor<128xf32>, !tile.view<?xf32>
      tile.return
    }
    ```
  }];
  let arguments = (ins SymbolNameAttr:$sym_name,
                       TypeAttrOf<FunctionType>:$function_type,
                       OptionalAttr<DictArrayAttr>:$arg_attrs,
                       OptionalAttr<DictArrayAttr>:$res_attrs);
  let regions = (region SizedRegion<1>:$body);
  let builders = [OpBuilder<(ins "::llvm::StringRef":$name,
                                 "::mlir::TypeRange":$argumentTypes)>];
  let skipDefaultBuilders = 1;
  let hasCustomAssemblyFormat = 1;
  let hasVerifier = 1;
  let extraClassDeclaration = [{
    ::llvm::ArrayRef<::mlir::Type> getArgumentTypes() {
      return getFunctionType().getInputs();
    }
    ::llvm::ArrayRef<::mlir::Type> getResultTypes() {
      return getFunctionType().getResults();
    }
    ::mlir::Region *getCallableRegion() { return &getBody(); }

    /// The facts about an argument; empty ones if it states none.
    FactsAttr getFacts(unsigned argument);
    void setFacts(unsigned argument, FactsAttr facts);

    /// The argument's name location, or else `arg<number>`.
    std::string getArgumentName(unsigned argument);
  }];
}

def Tile_ReturnOp : Tile_Op<"return",
    [Pure, ReturnLike, Terminator, HasParent<"KernelOp">]> {
  let summary = "Ends a block of the grid";
  let description = [{
    Other blocks go on. To leave early, put the rest of the kernel in an
    `scf.if`.

    - C1: it is the last operation of a `tile.kernel`.

    ```mlir
    tile.kernel @nothing() {
      tile.return
    }
    ```
  }];
  let assemblyFormat = "attr-dict";
}

class Tile_GridOp<string mnemonic> : Tile_Op<mnemonic, [Pure]> {
  let arguments = (ins
    ConfinedAttr<Tile_Axis, [IntMinValue<0>, IntMaxValue<2>]>:$axis);
  let results = (outs Index:$result);
  let assemblyFormat = "$axis attr-dict";
}

def Tile_BlockIdOp : Tile_GridOp<"block_id"> {
  let summary = "This block's position along an axis of the grid";
  let description = [{
    The result is at least 0 and less than `tile.num_blocks` of the same axis.

    - C1: `axis` is 0, 1 or 2.

    ```mlir
    func.func @row() -> index {
      %row = tile.block_id 0
      return %row : index
    }
    ```
  }];
}

def Tile_NumBlocksOp : Tile_GridOp<"num_blocks"> {
  let summary = "The size of the grid along an axis";
  let description = [{
    It is at least 1 and below 2^31. An axis that the launch leaves out has size
    1.

    - C1: `axis` is 0, 1 or 2.

    ```mlir
    func.func @columns() -> index {
      %columns = tile.num_blocks 1
      return %columns : index
    }
    ```
  }];
}

def Tile_AssumeOp : Tile_Op<"assume",
    [Pure, AllTypesMatch<["value", "result"]>]> {
  let summary = "Tells the compiler about a scalar";
  let description = [{
    Returns `value`, which the program promises to be a multiple of
    `multiple_of` (in bytes, for a pointer) and to lie between `min` and `max`,
    both included, as a signed number.

    - C1: `multiple_of` is a power of two.
    - C2: `min` is at most `max`.

    Unspecified: everything, if the promise is false and the result is used.
    The interpreter reports a false promise; compiled code does not check.

    Folds: to `value` if that is constant or nothing is promised, and to a
    constant if `min` equals `max`.

    ```mlir
    func.func @aligned(%start: index) -> index {
      %aligned = tile.assume %start multiple_of 8 min 0 : index
      return %aligned : index
    }
    ```
  }];
  let arguments = (ins AnyTypeOf<[Tile_Integer, Tile_PointerType]>:$value,
                       DefaultValuedAttr<I64Attr, "1">:$multiple_of,
                       OptionalAttr<I64Attr>:$min,
                       OptionalAttr<I64Attr>:$max);
  let results = (outs AnyTypeOf<[Tile_Integer, Tile_PointerType]>:$result);
  let assemblyFormat = [{
    $value (`multiple_of` $multiple_of^)? (`min` $min^)? (`max` $max^)?
    attr-dict `:` type($value)
  }];
  let hasFolder = 1;
  let hasVerifier = 1;
  let extraClassDeclaration = [{
    int64_t getLowerBound();
    int64_t getUpperBound();
  }];
}

#endif // TILE_KERNEL_OPS_TD
