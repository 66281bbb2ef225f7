//===- Interface.h - From kernel interfaces to launch terms -----*- C++ -*-===//

#ifndef TILE_ANALYSIS_INTERFACE_H
#define TILE_ANALYSIS_INTERFACE_H

#include "tile/Dialect/Tile/IR/Tile.h"
#include "tile/Runtime/Facts.h"
#include "tile/Runtime/LaunchDescription.h"

namespace mlir::tile {

/// The `tile.interface` of a function, or null.
InterfaceAttr getInterface(Operation *function);

/// What the parameters' types and facts say of each slot. Slots of which they
/// say nothing are left out.
std::vector<runtime::SlotCondition> getSlotConditions(InterfaceAttr interface);

/// Adds what was `seen` of a real argument. It is never weaker than `stated`,
/// so a launch still fails if that is false.
FactsAttr strengthenFacts(FactsAttr stated, const runtime::ViewFacts &seen,
                          bool isAlone);

/// Adds the function `symbol` to `description` as the next variant of its
/// kernel, and returns it for the back end to complete.
runtime::Variant &addVariant(runtime::LaunchDescription &description,
                             InterfaceAttr interface, StringRef symbol);

} // namespace mlir::tile

#endif // TILE_ANALYSIS_INTERFACE_H
