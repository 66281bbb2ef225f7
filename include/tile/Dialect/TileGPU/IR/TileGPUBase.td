//===- TileGPUBase.td - The tilegpu dialect and its types --*- tablegen -*-===//

#ifndef TILEGPU_BASE_TD
#define TILEGPU_BASE_TD

include "mlir/IR/EnumAttr.td"
include "mlir/IR/TensorEncoding.td"
include "mlir/Interfaces/SideEffectInterfaces.td"
include "tile/Dialect/Tile/IR/TileBase.td"

def TileGPU_Dialect : Dialect {
  let name = "tilegpu";
  let cppNamespace = "::mlir::tile::tilegpu";
  let summary = "How a tile program uses an NVIDIA GPU";
  let description = [{
    These operations stand among those of `tile`, in a `tile.kernel`, and say
    what the target-free program leaves open: which thread holds which element,
    what lies in shared memory, and what runs asynchronously. Passes derive them,
    and they can be written by hand: each pass leaves alone what is already
    decided.

    Every operation is carried out by a *team* of warps, together: those of the
    enclosing `tilegpu.role`, or else the whole CUDA block. Each thread of a team
    computes every scalar, so control flow never diverges.

    | Attribute | On | Meaning |
    |---|---|---|
    | `tilegpu.warps` | a kernel | The warps of a CUDA block, if it has no roles. |
    | `tilegpu.slots` | a kernel | The slots of each ring that is formed in a loop. |
    | `tilegpu.cluster` | a kernel | The most CUDA blocks that may share copies. Above 1, they do wherever they can. |
    | `tilegpu.standalone` | a kernel | It needs nothing of its launcher but its arguments and its grid. |
    | `tilegpu.native_spawn` | a kernel | Its tasks are launched by CUDA, and not through our queue. |
    | `tilegpu.shared_bytes` | a kernel | The shared memory that a CUDA block needs. |
    | `tilegpu.offset` | an operation | Where its shared memory starts. |
    | `tilegpu.scratch_bytes` | an operation | The size of the scratch through which it moves elements between threads. |
  }];
  let dependentDialects = ["::mlir::tile::TileDialect"];
  let hasOperationAttrVerify = 1;
  let useDefaultAttributePrinterParser = 1;
  let useDefaultTypePrinterParser = 1;
  let discardableAttrs = (ins
    "::mlir::IntegerAttr":$warps,
    "::mlir::IntegerAttr":$slots,
    "::mlir::IntegerAttr":$cluster,
    "::mlir::IntegerAttr":$shared_bytes,
    "::mlir::IntegerAttr":$offset,
    "::mlir::IntegerAttr":$scratch_bytes
  );
}

class TileGPU_Op<string mnemonic, list<Trait> traits = []>
    : Op<TileGPU_Dialect, mnemonic, traits>;

def TileGPU_LayoutAttr : AttrDef<TileGPU_Dialect, "Layout",
    [DeclareAttrInterfaceMethods<VerifiableTensorEncoding>]> {
  let mnemonic = "layout";
  let summary = "Which thread holds which element of a tile";
  let description = [{
    The encoding of a tile's type. The numbers of a lane and of its warp are
    written as digits, from the least significant. The digit `4: d1 * 2` takes
    four values, each two elements further along axis 1; the threads that differ
    only in `4: copy` hold the same elements. A thread holds, in registers, every
    element whose coordinates have its digits.

    The lanes' sizes multiply to 32. Along an axis, each stride is a multiple of
    the next shorter one times its size.

    Example: `#tilegpu.layout<lanes = [4: d1 * 2, 8: d0 * 1], warps = [8: d0 * 16]>`.
  }];
  let parameters = (ins AttrParameter<"Layout", "", "const Layout &">:$value);
  let hasCustomAssemblyFormat = 1;
  let genVerifyDecl = 1;
}

def TileGPU_BufferType : TypeDef<TileGPU_Dialect, "Buffer"> {
  let mnemonic = "buffer";
  let summary = "buffer";
  let description = [{
    A matrix in shared memory, arranged as TMA and wgmma need: in panels of the
    most bytes, of 16, 32, 64 and 128, that divide a row, and swizzled. A buffer
    cannot be carried by control flow.

    Example: `!tilegpu.buffer<128x64xbf16>`.
  }];
  let parameters = (ins "int64_t":$rows, "int64_t":$columns,
                        "::mlir::Type":$elementType);
  let hasCustomAssemblyFormat = 1;
  let genVerifyDecl = 1;
  let extraClassDeclaration = [{
    Coordinate getShape() const { return {getRows(), getColumns()}; }
    BufferLayout getLayout() const;
  }];
}

def TileGPU_RingType : TypeDef<TileGPU_Dialect, "Ring"> {
  let mnemonic = "ring";
  let summary = "ring";
  let description = [{
    A queue of slots in shared memory, each holding these buffers.

    Example: `!tilegpu.ring<!tilegpu.buffer<128x64xf16>, !tilegpu.buffer<64x256xf16>>`.
  }];
  let parameters = (ins ArrayRefParameter<"::mlir::Type">:$buffers);
  let assemblyFormat = "`<` $buffers `>`";
  let genVerifyDecl = 1;
  let extraClassDeclaration = [{
    /// Where a buffer starts in its slot; past the last, where the slot ends.
    int64_t getBufferOffset(size_t index) const;
    int64_t getSlotBytes() const { return getBufferOffset(getBuffers().size()); }
    int64_t getAlignment() const;

    static constexpr int64_t kBarrierBytes = 8, kMaxSlots = 64;
    /// The shared memory for `slots` slots, followed by their barriers.
    int64_t getBytes(int64_t slots) const {
      return slots * (getSlotBytes() + 2 * kBarrierBytes);
    }
  }];
}

def TileGPU_Format : I32EnumAttr<"Format", "the float that a carrier's bits stand for", [
    I32EnumAttrCase<"E4M3", 0, "e4m3">,
    I32EnumAttrCase<"E5M2", 1, "e5m2">,
    I32EnumAttrCase<"TF32", 2, "tf32">]> {
  let cppNamespace = "::mlir::tile::tilegpu";
}

// A count, as a plain signed integer in C++.
class TileGPU_Count<int min, int max>
    : ConfinedAttr<Tile_Axis, [IntMinValue<min>, IntMaxValue<max>]> {
  let summary = "integer from " # min # " to " # max;
}

#endif // TILEGPU_BASE_TD
