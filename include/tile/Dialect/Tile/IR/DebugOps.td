//===- DebugOps.td - Printing and assertions ---------------*- tablegen -*-===//

#ifndef TILE_DEBUG_OPS_TD
#define TILE_DEBUG_OPS_TD

include "mlir/Interfaces/SideEffectInterfaces.td"
include "tile/Dialect/Tile/IR/TileBase.td"

def Tile_PrintOp : Tile_Op<"print",
    [DeclareOpInterfaceMethods<MemoryEffectsOpInterface>]> {
  let summary = "Writes formatted text to standard output";
  let description = [{
    `format` is that of C's `printf`, without length modifiers: a value's type
    says how long it is. A tile prints as nested lists, `[[1, 2], [3, 4]]`, with
    its conversion applied to each element.

    - C1: each conversion is `%`, any of the flags `-+ #0`, a width and a
      precision of at most three digits each, and one of `diuoxXaAeEfFgG`. `%%`
      is a percent sign. The format holds no null character.
    - C2: there is one value for each conversion.
    - C3: `diuoxX` take integers, and the others `f64`.

    Unspecified: the order of different blocks' output.

    ```mlir
    func.func @show(%step: i32, %tile: tensor<2x2xf64>) {
      tile.print "step %d: %.2f\n", %step, %tile : i32, tensor<2x2xf64>
      return
    }
    ```
  }];
  let arguments = (ins StrAttr:$format, Variadic<Tile_Numbers>:$values);
  let assemblyFormat = "$format attr-dict (`,` $values^ `:` type($values))?";
  let hasVerifier = 1;
}

def Tile_AssertOp : Tile_Op<"assert",
    [DeclareOpInterfaceMethods<MemoryEffectsOpInterface>]> {
  let summary = "Fails the launch unless a condition holds";
  let description = [{
    If any element of `condition` is false, the block stops and the launch
    fails, with `message` and this operation's source line.

    - C1: `condition` is an `i1` or a tile of them.

    Unspecified: how far the other blocks get.

    Folds: an assertion of a true constant is erased.

    ```mlir
    func.func @check(%valid: tensor<8xi1>) {
      tile.assert %valid, "an index is out of range" : tensor<8xi1>
      return
    }
    ```
  }];
  let arguments = (ins Tile_Mask:$condition, StrAttr:$message);
  let assemblyFormat = "$condition `,` $message attr-dict `:` type($condition)";
  let hasCanonicalizeMethod = 1;
  let extraClassDeclaration = [{
    /// What a failure says: `file:line: assertion failed: message`.
    std::string getReport();
  }];
}

#endif // TILE_DEBUG_OPS_TD
