//===- Emit.h - From optimised LLVM IR to code ------------------*- C++ -*-===//

#ifndef TILE_LIB_TARGET_CPU_EMIT_H
#define TILE_LIB_TARGET_CPU_EMIT_H

#include "tile/Target/CPU/Export.h"
#include "tile/Target/LLVM/Support.h"

namespace mlir::tile::cpu {

/// `code` lives in `context`.
FailureOr<std::string> emitCode(llvm::Module &code,
                                const ReportingLLVMContext &context,
                                llvm::TargetMachine &machine, CodeForm form,
                                Location location);

} // namespace mlir::tile::cpu

#endif // TILE_LIB_TARGET_CPU_EMIT_H
