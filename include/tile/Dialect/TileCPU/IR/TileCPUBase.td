//===- TileCPUBase.td - The tilecpu dialect ----------------*- tablegen -*-===//

#ifndef TILE_CPU_BASE_TD
#define TILE_CPU_BASE_TD

include "mlir/IR/EnumAttr.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"
include "tile/Dialect/Tile/IR/TileBase.td"

def TileCPU_Dialect : Dialect {
  let name = "tilecpu";
  let cppNamespace = "::mlir::tile::cpu";
  let summary = "The stages between tiles and vector loops on a CPU";
  let description = [{
    States what the CPU back end decides: which tiles lie in scratch memory, how
    the operands of a dot are packed and shared between blocks, and which
    accesses are contiguous. It is internal, and may change between releases.

    Scratch memory is untyped and belongs to one thread. It is reached through
    `!tile.ptr<i8>`, and never overlaps a kernel's arguments.
  }];
  let dependentDialects = ["::mlir::tile::TileDialect"];
}

class TileCPU_Op<string mnemonic, list<Trait> traits = []>
    : Op<TileCPU_Dialect, mnemonic, traits>;

def TileCPU_Scratch
    : Type<CPred<"$_self == ::mlir::tile::cpu::getScratchType($_self.getContext())">,
           "pointer to i8", "::mlir::tile::PointerType">,
      BuildableType<"::mlir::tile::cpu::getScratchType($_builder.getContext())">;

// Sizes, as plain signed integers in C++.
def TileCPU_Integer : TypedSignlessIntegerAttrBase<I64, "int64_t", "integer"> {
  let convertFromStorage = "$_self.getInt()";
}
defvar TileCPU_Size = ConfinedAttr<TileCPU_Integer, [IntPositive]>;

#endif // TILE_CPU_BASE_TD
