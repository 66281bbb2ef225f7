//===- LongCode.h - Keeping LLVM's time in proportion -----------*- C++ -*-===//

#ifndef TILE_LIB_TARGET_NVPTX_LONGCODE_H
#define TILE_LIB_TARGET_NVPTX_LONGCODE_H

#include "llvm/ADT/SmallPtrSet.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/OptBisect.h"
#include "llvm/IR/PassInstrumentation.h"

namespace mlir::tile::nvptx {

/// Many of LLVM's passes take time in the square of a block's or a function's
/// length. This keeps them from long functions, and leaves their work to ptxas.
/// As a gate, it does so for the code generator.
class LongCodeFilter : public llvm::OptPassGate {
public:
  /// Cuts the long functions of `module` into short blocks.
  explicit LongCodeFilter(llvm::Module &module);

  /// Does the same for the optimiser.
  void addTo(llvm::PassInstrumentationCallbacks &callbacks) const;

  bool isEnabled() const override { return true; }
  bool shouldRunPass(llvm::StringRef pass, llvm::StringRef) const override;

private:
  llvm::SmallPtrSet<const llvm::Function *, 2> longFunctions;
  unsigned longest = 0;
};

} // namespace mlir::tile::nvptx

#endif // TILE_LIB_TARGET_NVPTX_LONGCODE_H
