//===- AtomicInterface.td - What atomic accesses share -----*- tablegen -*-===//

#ifndef TILE_ATOMIC_INTERFACE_TD
#define TILE_ATOMIC_INTERFACE_TD

include "mlir/IR/Interfaces.td"

def Tile_AtomicAccess : OpInterface<"AtomicAccess"> {
  let cppNamespace = "::mlir::tile";
  let description = "An atomic access through pointers, under a mask.";
  let methods = [
    InterfaceMethod<"A pointer or a tile of them.", "::mlir::Value",
                    "getPointers">,
    InterfaceMethod<"Null if every pointer is used.", "::mlir::Value",
                    "getMask">,
    InterfaceMethod<"What else it orders.", "::mlir::tile::MemoryOrder",
                    "getOrder">,
    InterfaceMethod<"Whom it is atomic for.", "::mlir::tile::MemoryScope",
                    "getScope">
  ];
  let extraClassDeclaration = [{
    bool acquires() {
      return getOrder() == MemoryOrder::Acquire ||
             getOrder() == MemoryOrder::AcquireRelease;
    }
    bool releases() {
      return getOrder() == MemoryOrder::Release ||
             getOrder() == MemoryOrder::AcquireRelease;
    }
  }];
}

#endif // TILE_ATOMIC_INTERFACE_TD
