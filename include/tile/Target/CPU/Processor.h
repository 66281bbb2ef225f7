//===- Processor.h - The CPU that code is compiled for ----------*- C++ -*-===//

#ifndef TILE_TARGET_CPU_PROCESSOR_H
#define TILE_TARGET_CPU_PROCESSOR_H

#include "llvm/Support/Error.h"
#include "llvm/TargetParser/Triple.h"

#include <memory>
#include <vector>

namespace llvm {
class TargetMachine;
} // namespace llvm

namespace mlir::tile::cpu {

/// A feature of x86, and how a running program can tell that it has it.
struct X86Feature {
  enum Register { Eax, Ebx, Ecx, Edx };

  llvm::StringLiteral name;
  uint32_t leaf, subleaf;
  Register reg;
  uint32_t bit;
  /// The bits of XCR0 by which the system shows that it saves the registers.
  uint32_t savedState;
};

struct Processor {
  /// `cpu` is one of LLVM's names or "native"; an empty `triple` is the host's.
  static llvm::Expected<Processor> get(llvm::StringRef cpu,
                                       llvm::StringRef triple);

  /// The processor that every one of this architecture can stand in for.
  llvm::StringRef getBaseline() const;
  /// LLVM's list of the features that code may use, such as "+sse2,+avx".
  std::string getFeatures() const;
  /// For the baseline; functions name their own features.
  std::unique_ptr<llvm::TargetMachine> createTargetMachine() const;

  llvm::Triple triple;
  /// What to schedule instructions for.
  std::string name;
  /// What code may use beyond the baseline. A feature that could not be checked
  /// at run time is never used.
  std::vector<X86Feature> extensions;
};

} // namespace mlir::tile::cpu

#endif // TILE_TARGET_CPU_PROCESSOR_H
