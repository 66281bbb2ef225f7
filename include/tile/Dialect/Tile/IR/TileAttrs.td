//===- TileAttrs.td - Attributes of the tile dialect -------*- tablegen -*-===//

#ifndef TILE_ATTRS_TD
#define TILE_ATTRS_TD

include "tile/Dialect/Tile/IR/TileBase.td"

class Tile_Attr<string name, string attrMnemonic>
    : AttrDef<Tile_Dialect, name> {
  let mnemonic = attrMnemonic;
  let assemblyFormat = "`<` struct(params) `>`";
}

def Tile_FactsAttr : Tile_Attr<"Facts", "facts"> {
  let summary = "What may be assumed of a view or pointer argument";
  let description = [{
    Without facts, a kernel's arguments may have any strides, may overlap, and
    are aligned only to their element size. Facts, given as the argument
    attribute `tile.facts`, narrow that. Each launch checks them and fails if
    one is false.

    | Fact | Meaning |
    |---|---|
    | `align` | The base address is a multiple of this many bytes. |
    | `unit_stride` | The stride of this axis is 1. |
    | `stride_align` | Every other stride is a multiple of this many bytes. |
    | `extent_align` | The `unit_stride` axis is a multiple of this many bytes long. |
    | `bounded` | Every extent is in [1, 2^30] and every stride in [1, 2^36]. |
    | `narrow` | Every extent and stride fits 32 signed bits. |
    | `noalias` | It overlaps no other argument, unless the kernel writes neither. |

    Alignments are powers of two up to 4096. A pointer takes only `align` and
    `noalias`. It has no extent, so overlap with a pointer cannot be checked:
    there `noalias` is the caller's promise.

    Example: `#tile.facts<align = 16, unit_stride = 1, noalias = true>`.
  }];
  let parameters = (ins
    DefaultValuedParameter<"int64_t", "1">:$align,
    OptionalParameter<"std::optional<int64_t>">:$unit_stride,
    DefaultValuedParameter<"int64_t", "1">:$stride_align,
    DefaultValuedParameter<"int64_t", "1">:$extent_align,
    DefaultValuedParameter<"bool", "false">:$bounded,
    DefaultValuedParameter<"bool", "false">:$noalias,
    DefaultValuedParameter<"bool", "false">:$narrow
  );
  let builders = [
    AttrBuilder<(ins), [{
      return $_get($_ctxt, 1, std::nullopt, 1, 1, false, false, false);
    }]>
  ];
  let genVerifyDecl = 1;
  let extraClassDeclaration = [{
    static constexpr int64_t kMaxBoundedExtent = int64_t(1) << 30;
    static constexpr int64_t kMaxBoundedStride = int64_t(1) << 36;

    /// Checks that these facts make sense for an argument of `type`.
    ::llvm::LogicalResult verifyFor(::mlir::Type type,
        ::llvm::function_ref<::mlir::InFlightDiagnostic()> emitError) const;
  }];
}

def Tile_ParameterAttr : Tile_Attr<"Parameter", "parameter"> {
  let summary = "One parameter of a kernel, as its caller sees it";
  let description = [{
    `type` is a number, a pointer or a view. `written` is true if the kernel may
    store through it.

    Example: `#tile.parameter<name = "out", type = !tile.view<?xf32>, written = true>`.
  }];
  let parameters = (ins
    "::mlir::StringAttr":$name,
    "::mlir::Type":$type,
    DefaultValuedParameter<"bool", "false">:$written,
    OptionalParameter<"FactsAttr">:$facts
  );
  let genVerifyDecl = 1;
}

def Tile_InterfaceAttr : Tile_Attr<"Interface", "interface"> {
  let summary = "How a kernel is called";
  let description = [{
    Keeps a kernel's name and parameters, as the function attribute
    `tile.interface`, once lowering has flattened its signature. Functions with
    the same `kernel` are variants of it; a launch takes the first, in module
    order, whose facts hold. Before flattening, a variant names its kernel in
    the string attribute `tile.variant_of`.

    Example: `#tile.interface<"scale"(<name = "x", type = !tile.ptr<f32>>, <name = "by", type = f32>)>`.
  }];
  let parameters = (ins
    "::mlir::StringAttr":$kernel,
    OptionalArrayRefParameter<"ParameterAttr">:$parameters
  );
  let assemblyFormat = "`<` $kernel `(` (`)`) : ($parameters^ `)`)? `>`";
}

#endif // TILE_ATTRS_TD
