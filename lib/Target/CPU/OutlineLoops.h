//===- OutlineLoops.h - Cutting long functions into pieces ------*- C++ -*-===//

#ifndef TILE_LIB_TARGET_CPU_OUTLINELOOPS_H
#define TILE_LIB_TARGET_CPU_OUTLINELOOPS_H

namespace llvm {
class Module;
} // namespace llvm

namespace mlir::tile::cpu {

/// Gives each loop nest of a long function a function of its own. LLVM's work
/// on a loop grows with all the code before it.
void outlineLoops(llvm::Module &module);

} // namespace mlir::tile::cpu

#endif // TILE_LIB_TARGET_CPU_OUTLINELOOPS_H
