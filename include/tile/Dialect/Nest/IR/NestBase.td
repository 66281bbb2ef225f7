//===- NestBase.td - The nest dialect and its type ---------*- tablegen -*-===//

#ifndef TILE_DIALECT_NEST_IR_NESTBASE_TD
#define TILE_DIALECT_NEST_IR_NESTBASE_TD

include "tile/Dialect/Tile/IR/TileBase.td"

def Nest_Dialect : Dialect {
  let name = "nest";
  let cppNamespace = "::mlir::tile::nest";
  let summary = "Supersteps that nest over the levels of a machine";
  let description = [{
    A [machine](machines.md) is a tree of *sites*. A program starts at the top
    one, and `nest.pardo` takes it a level down. A site with nothing below it is
    its own only child, so any program runs on any machine. The children of one
    site are *peers*.

    A site reaches only its own arrays. What it gets from another is a copy, as
    far as the program can tell; sites that share a memory put off making it until
    one of them writes. Arrays are cut and joined along axis 0, whose entries are
    *rows*.

    Beside these operations, a program may use `arith`, `math`, `scf`, and those of
    `tile` that compute values, make views, load, store, print or assert. They are
    evaluated one by one, so they are for control; the work belongs in kernels.
  }];
  let dependentDialects = ["::mlir::tile::TileDialect"];
  let useDefaultTypePrinterParser = 1;
}

def Nest_PartsType : TypeDef<Nest_Dialect, "Parts"> {
  let mnemonic = "parts";
  let summary = "parts";
  let description = [{
    An array for each child of a site. It stays with the child, and keeps what the
    child writes to it. The view has a rank of 1 or more, and no static extent.

    Example: `!nest.parts<!tile.view<?x?xf32>>`.
  }];
  let parameters = (ins "::mlir::tile::ViewType":$view);
  let builders = [
    TypeBuilderWithInferredContext<(ins "::mlir::tile::ViewType":$view), [{
      return $_get(view.getContext(), view);
    }]>
  ];
  let assemblyFormat = "`<` qualified($view) `>`";
  let genVerifyDecl = 1;
}

def Nest_Rows : Type<And<[Tile_ViewType.predicate,
    CPred<"::llvm::cast<::mlir::tile::ViewType>($_self).getRank() > 0">]>,
    "view of rank 1 or more", "::mlir::tile::ViewType">;

def Nest_List : Type<CPred<"::mlir::tile::nest::isList($_self)">,
                     "view or tile of numbers, of rank 1">;

class Nest_Op<string mnemonic, list<Trait> traits = []>
    : Op<Nest_Dialect, mnemonic, traits # [PredOpTrait<"it is inside a program",
        CPred<"::mlir::tile::nest::isInProgram(&$_op)">>]>;

#endif // TILE_DIALECT_NEST_IR_NESTBASE_TD
