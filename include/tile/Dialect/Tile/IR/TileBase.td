//===- TileBase.td - The tile dialect and its types --------*- tablegen -*-===//

#ifndef TILE_BASE_TD
#define TILE_BASE_TD

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/OpBase.td"

def Tile_Dialect : Dialect {
  let name = "tile";
  let cppNamespace = "::mlir::tile";
  let summary = "Target-free programs over tiles";
  let description = [{
    A kernel is sequential code over *tiles*, run once for each point of a
    three-dimensional grid. Each run is a *block*. Blocks run in any order,
    perhaps at once; inside a block, memory effects appear in program order.

    A tile is a builtin tensor value of rank 1 or more with static, positive
    extents, which need not be powers of two. What would be a tile of rank 0 is
    a scalar. Elements are `i1`, `i8`, `i16`, `i32`, `i64`, `index` (64 bits),
    `f16`, `bf16`, `f32`, `f64`, pointers, or one of the *storage floats*
    `tf32`, `f8E4M3FN` and `f8E5M2`. A storage float can be moved, selected,
    converted by `arith.extf` and `arith.truncf` and multiplied by `tile.dot`,
    and one of 8 bits can be bitcast; it has no other arithmetic. A number too
    large for `f8E4M3FN`, which has no infinity, becomes NaN. In memory a `tf32`
    is an `f32` whose 13 lowest bits are written as zeros and ignored when read.

    Upstream dialects supply the rest: `arith` and `math` for elementwise work,
    `scf.for`, `scf.if` and `scf.while` for control flow, and `func.func` for
    helper functions, which may not recurse. Their meaning is upstream's, with
    these additions:

    - Where upstream gives poison or undefined behaviour for a value (integer
      division by zero, an oversized shift, a float that does not fit its
      integer type), the element is unspecified and nothing traps. Padding
      therefore needs no masking before arithmetic.
    - A multiplication and an addition may fuse into one rounding. So may the
      conversion of an integer to a float and the narrowing of that float.
      Conversions round to nearest even.
      [math.md](math.md) gives each function's error bound.
    - The index of an `scf.for` may be of any integer type, signed or unsigned,
      and does not wrap. The step must be positive: a constant that is not is an
      error; if a run-time step is not, the interpreter reports it and compiled
      code skips the loop. For a signed index of 64 bits, everything is
      unspecified if `upper - lower` or `upper + step` overflows.

    `tile-check-program` holds a program to these operations and types, and to
    limits on size; see [passes.md](passes.md).
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect"];
  let hasCanonicalizer = 1;
  let hasConstantMaterializer = 1;
  let hasOperationAttrVerify = 1;
  let hasRegionArgAttrVerify = 1;
  let useDefaultAttributePrinterParser = 1;
  let useDefaultTypePrinterParser = 1;
  let discardableAttrs = (ins
    "::mlir::tile::InterfaceAttr":$interface,
    "::mlir::StringAttr":$variant_of,
    "::mlir::StringAttr":$family,
    "::mlir::IntegerAttr":$max_depth,
    "::mlir::IntegerAttr":$max_tasks,
    "::mlir::IntegerAttr":$desynchronize
  );
  let extraClassDeclaration = [{
    /// The argument attribute that holds a `FactsAttr`.
    static constexpr ::llvm::StringLiteral kFactsAttrName = "tile.facts";

  private:
    void registerAttributes();
    void registerTypes();

  public:
  }];
}

// Directly in a module, a value could depend on itself, and fold for ever.
def Tile_InFunction : PredOpTrait<"it is inside a function", CPred<
    "!::llvm::isa_and_present<::mlir::ModuleOp>($_op.getParentOp())">>;

class Tile_Op<string mnemonic, list<Trait> traits = []>
    : Op<Tile_Dialect, mnemonic, traits # [Tile_InFunction]>;

class Tile_Type<string name, string typeMnemonic>
    : TypeDef<Tile_Dialect, name> {
  let mnemonic = typeMnemonic;
  let genVerifyDecl = 1;
}

def Tile_PointerType : Tile_Type<"Pointer", "ptr"> {
  let summary = "pointer";
  let description = [{
    The address of a number in memory, aligned to that number's size. A tile of
    pointers is the general way to memory; prefer a view where one fits. An `i1`
    takes one byte, is read as true unless it is zero, and is written as 0 or 1.

    Example: `!tile.ptr<f32>`, `tensor<128x!tile.ptr<f32>>`.
  }];
  let parameters = (ins "::mlir::Type":$elementType);
  let builders = [
    TypeBuilderWithInferredContext<(ins "::mlir::Type":$elementType), [{
      return $_get(elementType.getContext(), elementType);
    }]>
  ];
  let assemblyFormat = "`<` $elementType `>`";
}

def Tile_ViewType : Tile_Type<"View", "view"> {
  let summary = "view";
  let description = [{
    An array in memory: a base pointer and, for each axis, an extent and a
    stride in elements. Strides are run-time values and may be zero or negative.
    An extent is a run-time value (`?`) or fixed by the type; it may be zero.

    Example: `!tile.view<?x?xbf16>`, `!tile.view<?x3xf32>`, `!tile.view<f32>`.
  }];
  let parameters = (ins ArrayRefParameter<"int64_t">:$shape,
                        "::mlir::Type":$elementType);
  let hasCustomAssemblyFormat = 1;
  let extraClassDeclaration = [{
    int64_t getRank() const { return getShape().size(); }
    PointerType getPointerType() const {
      return PointerType::get(getElementType());
    }
  }];
}

def Tile_Number : Type<CPred<"::mlir::tile::isNumberType($_self)">,
                       "number">;
def Tile_Element : AnyTypeOf<[Tile_Number, Tile_PointerType],
                             "number or pointer">;

class Tile_TileOf<Type element, string what>
    : Type<And<[CPred<"::mlir::tile::hasTileShape($_self)">,
                SubstLeaves<"$_self", "::mlir::getElementTypeOrSelf($_self)",
                            element.predicate>]>,
           "statically shaped, non-empty tile of " # what,
           "::mlir::RankedTensorType">;

class Tile_ScalarOrTileOf<Type element, string what>
    : AnyTypeOf<[element, Tile_TileOf<element, what>],
                "scalar or statically shaped, non-empty tile of " # what>;

def Tile_Integer : Type<And<[Tile_Number.predicate,
                             CPred<"$_self.isIntOrIndex()">]>, "integer">;

def Tile_Tile : Tile_TileOf<Tile_Element, "numbers or pointers">;
def Tile_NumberTile : Tile_TileOf<Tile_Number, "numbers">;
def Tile_Value : Tile_ScalarOrTileOf<Tile_Element, "numbers or pointers">;
def Tile_Numbers : Tile_ScalarOrTileOf<Tile_Number, "numbers">;
def Tile_Integers : Tile_ScalarOrTileOf<Tile_Integer, "integers">;
def Tile_Pointers : Tile_ScalarOrTileOf<Tile_PointerType, "pointers">;
def Tile_Mask : Tile_ScalarOrTileOf<I1, "i1">;

// An axis number, as a plain signed integer in C++.
def Tile_Axis : TypedSignlessIntegerAttrBase<I64, "int64_t", "axis number"> {
  let convertFromStorage = "$_self.getInt()";
}

#endif // TILE_BASE_TD
