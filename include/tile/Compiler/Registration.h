//===- Registration.h - Dialects and passes of the compiler -----*- C++ -*-===//

#ifndef TILE_COMPILER_REGISTRATION_H
#define TILE_COMPILER_REGISTRATION_H

namespace mlir {
class DialectRegistry;
} // namespace mlir

namespace mlir::tile {

/// Adds every dialect and extension that any stage of the compiler uses.
void registerDialects(DialectRegistry &registry);

/// Registers our passes and pipelines, and the upstream passes that they use,
/// so that they can be named on a command line.
void registerPasses();

} // namespace mlir::tile

#endif // TILE_COMPILER_REGISTRATION_H
