//===- Support.h - LLVM as a guest in someone else's process ----*- C++ -*-===//

#ifndef TILE_TARGET_LLVM_SUPPORT_H
#define TILE_TARGET_LLVM_SUPPORT_H

#include "mlir/IR/Location.h"
#include "llvm/IR/LLVMContext.h"

namespace mlir::tile {

/// Registers all the targets that we compile for. LLVM's registry has no lock,
/// so none may be registered while another thread looks one up.
void initializeLLVMTargets();

/// A context that reports at `location`, where LLVM would print and exit.
class ReportingLLVMContext : public llvm::LLVMContext {
public:
  explicit ReportingLLVMContext(Location location);

  bool hasReportedError() const;
};

} // namespace mlir::tile

#endif // TILE_TARGET_LLVM_SUPPORT_H
