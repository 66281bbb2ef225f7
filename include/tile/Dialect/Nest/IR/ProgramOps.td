//===- ProgramOps.td - Programs ----------------------------*- tablegen -*-===//

#ifndef TILE_DIALECT_NEST_IR_PROGRAMOPS_TD
#define TILE_DIALECT_NEST_IR_PROGRAMOPS_TD

include "mlir/IR/EnumAttr.td"
include "mlir/IR/SymbolInterfaces.td"
include "mlir/Interfaces/FunctionInterfaces.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"
include "tile/Dialect/Nest/IR/NestBase.td"

def Nest_ProgramOp : Op<Nest_Dialect, "program",
    [FunctionOpInterface, IsolatedFromAbove, HasParent<"::mlir::ModuleOp">]> {
  let summary = "An entry point that runs on a whole machine";
  let description = [{
    Under MPI every rank starts the program. The top site is then the network,
    whose children are the ranks, and the arguments that count are those of rank 0.
    With the attribute `peers` there is no such master: each rank is a top site
    with arguments of its own, and the other ranks are its peers.

    - C1: each argument is a number or a view.
    - C2: there are no results, and the body ends in a `nest.yield` of nothing.

    ```mlir
    nest.program @nothing(%x: !tile.view<?xf32>) attributes {peers} {
      nest.yield
    }
    ```
  }];
  let arguments = (ins SymbolNameAttr:$sym_name,
                       TypeAttrOf<FunctionType>:$function_type, UnitAttr:$peers,
                       OptionalAttr<DictArrayAttr>:$arg_attrs,
                       OptionalAttr<DictArrayAttr>:$res_attrs);
  let regions = (region SizedRegion<1>:$body);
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
  }];
}

def Nest_YieldOp : Nest_Op<"yield",
    [Pure, Terminator, ParentOneOf<["ProgramOp", "PardoOp"]>]> {
  let summary = "Ends a program, or a child's share of a `nest.pardo`";
  let description = [{
    - C1: it is the last operation of either.

    ```mlir
    nest.program @nothing() {
      nest.yield
    }
    ```
  }];
  let arguments = (ins Variadic<Nest_Rows>:$values);
  let assemblyFormat = "attr-dict ($values^ `:` type($values))?";
}

def Nest_Query : I32EnumAttr<"Query", "question about a site", [
  I32EnumAttrCase<"Position", 0, "position">,
  I32EnumAttrCase<"Peers", 1, "peers">,
  I32EnumAttrCase<"Children", 2, "children">,
  I32EnumAttrCase<"Workers", 3, "workers">,
  I32EnumAttrCase<"OnGpu", 4, "on_gpu">]> {
  let cppNamespace = "::mlir::tile::nest";
}

def Nest_SiteOp : Nest_Op<"site", [MemoryEffects<[MemRead]>]> {
  let summary = "Asks about the site that is running";
  let description = [{
    `position` counts from 0 among the `peers`, which include this site. `workers`
    are the cores or multiprocessors that its launches have. `on_gpu` is 0 or 1.

    - C1: the result is an `index`.

    ```mlir
    nest.program @greet() attributes {peers} {
      %me = nest.site position
      tile.print "I am rank %d\n", %me : index
      nest.yield
    }
    ```
  }];
  let arguments = (ins Nest_Query:$query);
  let results = (outs Index:$result);
  let assemblyFormat = "$query attr-dict";
}

def Nest_EmptyOp : Nest_Op<"empty"> {
  let summary = "Makes a dense array in the site's memory";
  let description = [{
    It lasts as long as anything refers to it. A negative extent is an error.

    - C1: there is one extent for each axis, and the type fixes none.

    Unspecified: the elements, unless they are `zeroed`.

    ```mlir
    nest.program @square(%n: index) {
      %zeros = nest.empty zeroed [%n, %n] : !tile.view<?x?xf32>
      nest.yield
    }
    ```
  }];
  let arguments = (ins Variadic<Index>:$extents, UnitAttr:$zeroed);
  let results = (outs Res<Tile_ViewType, "", [MemAlloc]>:$result);
  let assemblyFormat = [{
    (`zeroed` $zeroed^)? ` ` `[` $extents `]` attr-dict `:` qualified(type($result))
  }];
  let hasVerifier = 1;
}

def Nest_CopyOp : Nest_Op<"copy"> {
  let summary = "Copies one of the site's arrays to another";
  let description = [{
    They may overlap. It is an error if their extents differ.

    - C1: the two have one rank and one element type.

    ```mlir
    nest.program @assign(%x: !tile.view<?xf32>, %y: !tile.view<?xf32>) {
      nest.copy %x to %y : !tile.view<?xf32>, !tile.view<?xf32>
      nest.yield
    }
    ```
  }];
  let arguments = (ins Arg<Tile_ViewType, "", [MemRead]>:$source,
                       Arg<Tile_ViewType, "", [MemWrite]>:$target);
  let assemblyFormat = [{
    $source `to` $target attr-dict
    `:` qualified(type($source)) `,` qualified(type($target))
  }];
  let hasVerifier = 1;
}

def Nest_LaunchOp : Nest_Op<"launch",
    [DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
  let summary = "Runs a kernel on all the site's workers";
  let description = [{
    The kernel is compiled for the site's target and for these arguments. A site
    with both cores and GPUs below it uses the cores.

    - C1: `kernel` names a `tile.kernel`, whose argument types are those of
      `arguments`.
    - C2: each argument is a number or a view.

    ```mlir
    tile.kernel private @work(%x: !tile.view<?xf32>) {
      tile.return
    }
    nest.program @once(%x: !tile.view<?xf32>, %n: index) {
      nest.launch @work[%n, %n, %n](%x) : (!tile.view<?xf32>)
      nest.yield
    }
    ```
  }];
  let arguments = (ins FlatSymbolRefAttr:$kernel, Index:$x, Index:$y, Index:$z,
      Variadic<AnyTypeOf<[Tile_Number, Tile_ViewType]>>:$arguments);
  let assemblyFormat = [{
    $kernel `` `[` $x `,` $y `,` $z `]` `` `(` $arguments `)`
    attr-dict (`:` ` ` `(` type($arguments)^ `)`)?
  }];
}

#endif // TILE_DIALECT_NEST_IR_PROGRAMOPS_TD
