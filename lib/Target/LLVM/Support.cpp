//===- Support.cpp - LLVM as a guest in someone else's process ------------===//

#include "tile/Target/LLVM/Support.h"

#include "mlir/IR/Diagnostics.h"
#include "llvm/IR/DiagnosticHandler.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/DiagnosticPrinter.h"
#include "llvm/Support/TargetSelect.h"

using namespace mlir;
using namespace mlir::tile;

void tile::initializeLLVMTargets() {
  [[maybe_unused]] static const bool isInitialized = [] {
    LLVMInitializeX86TargetInfo();
    LLVMInitializeX86Target();
    LLVMInitializeX86TargetMC();
    LLVMInitializeX86AsmParser();
    LLVMInitializeX86AsmPrinter();
    LLVMInitializeAArch64TargetInfo();
    LLVMInitializeAArch64Target();
    LLVMInitializeAArch64TargetMC();
    LLVMInitializeAArch64AsmPrinter();
    LLVMInitializeNVPTXTargetInfo();
    LLVMInitializeNVPTXTarget();
    LLVMInitializeNVPTXTargetMC();
    LLVMInitializeNVPTXAsmPrinter();
    return true;
  }();
}

namespace {
struct Reporter : llvm::DiagnosticHandler {
  explicit Reporter(Location location) : location(location) {}

  bool handleDiagnostics(const llvm::DiagnosticInfo &info) override {
    llvm::DiagnosticSeverity severity = info.getSeverity();
    if (severity != llvm::DS_Error && severity != llvm::DS_Warning)
      return true;
    std::string text;
    llvm::raw_string_ostream stream(text);
    llvm::DiagnosticPrinterRawOStream printer(stream);
    info.print(printer);
    (severity == llvm::DS_Error ? emitError(location) : emitWarning(location))
        << text;
    return true;
  }

  Location location;
};
} // namespace

ReportingLLVMContext::ReportingLLVMContext(Location location) {
  setDiagnosticHandler(std::make_unique<Reporter>(location));
}

bool ReportingLLVMContext::hasReportedError() const {
  return getDiagHandlerPtr()->HasErrors;
}
