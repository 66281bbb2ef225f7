//===- MemoryOps.td - Views, pointers and their accesses ---*- tablegen -*-===//

#ifndef TILE_MEMORY_OPS_TD
#define TILE_MEMORY_OPS_TD

include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"
include "tile/Dialect/Tile/IR/TileBase.td"

def Tile_MakeViewOp : Tile_Op<"make_view",
    [Pure, AttrSizedOperandSegments,
     TypesMatchWith<"base points to the view's elements", "result", "base",
       "::llvm::cast<::mlir::tile::ViewType>($_self).getPointerType()">]> {
  let summary = "Builds a view from a pointer, extents and strides";
  let description = [{
    Element `(i, j, ...)` of the view is at
    `base + i * strides[0] + j * strides[1] + ...`. A negative extent makes the
    view empty, as zero does.

    - C1: there is one extent and one stride for each axis of the result.
    - C2: a constant extent equals the one that the result type fixes, if any.
      `tile-check-program` checks this, since folding can make an extent constant
      in code that never runs.

    Unspecified: everything, if an access touches an element of the view that
    lies outside the argument that `base` came from, or if a run-time extent
    differs from a fixed one.

    Folds: the parts of a view, put together again, to that view.

    ```mlir
    func.func @matrix(%p: !tile.ptr<f32>, %m: index, %n: index) -> !tile.view<?x?xf32> {
      %c1 = arith.constant 1 : index
      %view = tile.make_view %p extents [%m, %n] strides [%n, %c1] : !tile.view<?x?xf32>
      return %view : !tile.view<?x?xf32>
    }
    ```
  }];
  let arguments = (ins Tile_PointerType:$base, Variadic<Index>:$extents,
                       Variadic<Index>:$strides);
  let results = (outs Tile_ViewType:$result);
  let assemblyFormat = [{
    $base `extents` ` ` `[` $extents `]` `strides` ` ` `[` $strides `]`
    attr-dict `:` qualified(type($result))
  }];
  let hasFolder = 1;
  let hasVerifier = 1;
}

def Tile_BaseOp : Tile_Op<"base",
    [Pure, TypesMatchWith<"result points to the view's elements",
       "view", "result",
       "::llvm::cast<::mlir::tile::ViewType>($_self).getPointerType()">]> {
  let summary = "The address of a view's first element";
  let description = [{
    That is the element whose indices are all zero. With negative strides,
    others lie before it.

    - C1: the result points to the view's element type.

    Folds: to the base of a `tile.make_view`.

    ```mlir
    func.func @first(%view: !tile.view<?xf32>) -> !tile.ptr<f32> {
      %first = tile.base %view : !tile.view<?xf32>
      return %first : !tile.ptr<f32>
    }
    ```
  }];
  let arguments = (ins Tile_ViewType:$view);
  let results = (outs Tile_PointerType:$result);
  let assemblyFormat = "$view attr-dict `:` qualified(type($view))";
  let hasFolder = 1;
}

class Tile_ViewAxisOp<string mnemonic> : Tile_Op<mnemonic, [Pure]> {
  let arguments = (ins Tile_ViewType:$view, Tile_Axis:$axis);
  let results = (outs Index:$result);
  let assemblyFormat = "$view `,` $axis attr-dict `:` qualified(type($view))";
  let hasFolder = 1;
  let hasVerifier = 1;
}

def Tile_ExtentOp : Tile_ViewAxisOp<"extent"> {
  let summary = "The number of elements along an axis of a view";
  let description = [{
    A negative extent that `tile.make_view` was given comes back unchanged.

    - C1: `axis` is an axis of the view.

    Folds: to the extent that the type fixes, or that of a `tile.make_view`.

    ```mlir
    func.func @columns(%view: !tile.view<?x?xf32>) -> index {
      %columns = tile.extent %view, 1 : !tile.view<?x?xf32>
      return %columns : index
    }
    ```
  }];
}

def Tile_StrideOp : Tile_ViewAxisOp<"stride"> {
  let summary = "The distance, in elements, between neighbours along an axis";
  let description = [{
    It may be zero or negative.

    - C1: `axis` is an axis of the view.

    Folds: to the stride of a `tile.make_view`.

    ```mlir
    func.func @pitch(%view: !tile.view<?x?xf32>) -> index {
      %pitch = tile.stride %view, 0 : !tile.view<?x?xf32>
      return %pitch : index
    }
    ```
  }];
}

def Tile_LoadOp : Tile_Op<"load", [AttrSizedOperandSegments,
    OptionalTypesMatchWith<"padding has the view's element type", "view",
      "padding",
      "::llvm::cast<::mlir::tile::ViewType>($_self).getElementType()">]> {
  let summary = "Reads a tile from a view, padding past its edges";
  let description = [{
    Element `i` of the result is element `offsets + i` of the view, or `padding`
    (zero by default) where that is outside the view. Offsets count elements,
    and may be negative or past the end. A view of rank 0 gives a scalar.

    With `undefined_padding`, the program promises that no element from outside
    the view affects what it does. With `in_bounds`, it promises that there is
    no such element.

    - C1: there is one offset for each axis of the view.
    - C2: the result has the view's rank.
    - C3: the result and `padding` have the view's element type.
    - C4: `undefined_padding` does not come with `padding`.

    Unspecified: everything, if a promise is false. The interpreter reports it.

    Folds: a padding of zero is dropped, and a load that is known to miss the
    view becomes its padding.

    ```mlir
    func.func @row(%view: !tile.view<?x?xf32>, %i: index, %j: index, %low: f32)
        -> tensor<1x100xf32> {
      %row = tile.load %view[%i, %j] padding %low : !tile.view<?x?xf32> -> tensor<1x100xf32>
      return %row : tensor<1x100xf32>
    }
    ```
  }];
  let arguments = (ins Arg<Tile_ViewType, "", [MemRead]>:$view,
                       Variadic<Index>:$offsets,
                       Optional<Tile_Number>:$padding,
                       UnitAttr:$undefined_padding, UnitAttr:$in_bounds);
  let results = (outs Tile_Numbers:$result);
  let assemblyFormat = [{
    $view `[` $offsets `]` (`padding` $padding^)?
    (`undefined_padding` $undefined_padding^)? (`in_bounds` $in_bounds^)?
    attr-dict
    `:` qualified(type($view)) `->` type($result)
  }];
  let hasCanonicalizeMethod = 1;
  let hasFolder = 1;
  let hasVerifier = 1;
}

def Tile_StoreOp : Tile_Op<"store"> {
  let summary = "Writes a tile to a view, clipped at its edges";
  let description = [{
    Element `i` of `value` goes to element `offsets + i` of the view, or is
    dropped where that is outside the view. With `in_bounds`, the program
    promises that none is.

    - C1: there is one offset for each axis of the view.
    - C2: `value` has the view's rank.
    - C3: `value` has the view's element type.

    Unspecified: which element is kept, when the strides put several at one
    address; and everything, if `in_bounds` is false, which the interpreter
    reports.

    Folds: a store that is known to miss the view is erased.

    ```mlir
    func.func @put(%tile: tensor<3x5xi8>, %view: !tile.view<?x?xi8>, %i: index, %j: index) {
      tile.store %tile, %view[%i, %j] : tensor<3x5xi8>, !tile.view<?x?xi8>
      return
    }
    ```
  }];
  let arguments = (ins Tile_Numbers:$value,
                       Arg<Tile_ViewType, "", [MemWrite]>:$view,
                       Variadic<Index>:$offsets, UnitAttr:$in_bounds);
  let assemblyFormat = [{
    $value `,` $view `[` $offsets `]` (`in_bounds` $in_bounds^)? attr-dict
    `:` type($value) `,` qualified(type($view))
  }];
  let hasCanonicalizeMethod = 1;
  let hasVerifier = 1;
}

def Tile_OffsetOp : Tile_Op<"offset",
    [Pure, Elementwise, AllTypesMatch<["pointers", "result"]>]> {
  let summary = "Advances pointers by a number of elements";
  let description = [{
    Distances are signed, and are widened to 64 bits before they are scaled. A
    pointer may leave its array as long as it is not used there.

    - C1: `pointers` and `distances` have the same shape.
    - C2: the distances are not `i1`.

    Folds: to `pointers` if the distances are zero.

    ```mlir
    func.func @advance(%p: tensor<8x!tile.ptr<f32>>, %by: tensor<8xi32>)
        -> tensor<8x!tile.ptr<f32>> {
      %next = tile.offset %p, %by : tensor<8x!tile.ptr<f32>>, tensor<8xi32>
      return %next : tensor<8x!tile.ptr<f32>>
    }
    ```
  }];
  let arguments = (ins Tile_Pointers:$pointers, Tile_Integers:$distances);
  let results = (outs Tile_Pointers:$result);
  let assemblyFormat = [{
    $pointers `,` $distances attr-dict `:` type($pointers) `,` type($distances)
  }];
  let hasFolder = 1;
  let hasVerifier = 1;
}

class Tile_MaskMatches<string pointers>
    : OptionalTypesMatchWith<"mask is i1 in the shape of the pointers",
        pointers, "mask", "::mlir::tile::getMaskType($_self)">;

def Tile_GatherOp : Tile_Op<"gather", [AttrSizedOperandSegments,
    TypesMatchWith<"result is what the pointers point to", "pointers", "result",
                   "::mlir::tile::getPointeeType($_self)">,
    Tile_MaskMatches<"pointers">,
    OptionalTypesMatchWith<"fallback has the result's type", "pointers",
                           "fallback", "::mlir::tile::getPointeeType($_self)">]> {
  let summary = "Reads through pointers, under a mask";
  let description = [{
    Where `mask` is false, memory is not touched and the result is that element
    of `fallback`, or zero without one. Without a mask, every pointer is read.

    - C1: `mask`, `fallback` and the result have the shape of `pointers`.
    - C2: `fallback` and the result hold the type that is pointed to.
    - C3: `fallback` comes only with a mask.

    Unspecified: everything, if a pointer that is read lies outside the argument
    that it came from. The interpreter reports it.

    Folds: a mask that is all true is dropped; one that is all false gives the
    fallback.

    ```mlir
    func.func @read(%p: tensor<8x!tile.ptr<f32>>, %valid: tensor<8xi1>, %else: tensor<8xf32>)
        -> tensor<8xf32> {
      %values = tile.gather %p mask %valid fallback %else : tensor<8x!tile.ptr<f32>>
      return %values : tensor<8xf32>
    }
    ```
  }];
  let arguments = (ins Arg<Tile_Pointers, "", [MemRead]>:$pointers,
                       Optional<Tile_Mask>:$mask,
                       Optional<Tile_Numbers>:$fallback);
  let results = (outs Tile_Numbers:$result);
  let assemblyFormat = [{
    $pointers (`mask` $mask^)? (`fallback` $fallback^)? attr-dict
    `:` type($pointers)
  }];
  let hasFolder = 1;
  let hasVerifier = 1;
}

def Tile_ScatterOp : Tile_Op<"scatter", [
    TypesMatchWith<"values are what the pointers point to", "pointers",
                   "values", "::mlir::tile::getPointeeType($_self)">,
    Tile_MaskMatches<"pointers">]> {
  let summary = "Writes through pointers, under a mask";
  let description = [{
    Where `mask` is false, memory is not touched.

    - C1: `values` and `mask` have the shape of `pointers`.
    - C2: `values` holds the type that is pointed to.

    Unspecified: which value is kept when pointers repeat; and everything, if a
    pointer that is written lies outside the argument that it came from.

    Folds: a mask that is all true is dropped; one that is all false erases the
    operation.

    ```mlir
    func.func @write(%values: tensor<8xf32>, %p: tensor<8x!tile.ptr<f32>>, %valid: tensor<8xi1>) {
      tile.scatter %values, %p mask %valid : tensor<8x!tile.ptr<f32>>
      return
    }
    ```
  }];
  let arguments = (ins Tile_Numbers:$values,
                       Arg<Tile_Pointers, "", [MemWrite]>:$pointers,
                       Optional<Tile_Mask>:$mask);
  let assemblyFormat = [{
    $values `,` $pointers (`mask` $mask^)? attr-dict `:` type($pointers)
  }];
  let hasCanonicalizeMethod = 1;
}

#endif // TILE_MEMORY_OPS_TD
