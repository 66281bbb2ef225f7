//===- Kernel.h - A kernel that a program launches --------------*- C++ -*-===//

#ifndef TILE_LIB_NEST_KERNEL_H
#define TILE_LIB_NEST_KERNEL_H

#include "Evaluator.h"
#include "tile/Nest/Program.h"

#include "mlir/IR/OwningOpRef.h"

namespace mlir::tile::nest {

/// Keeps the first error that a context reports while this lives.
class ErrorTrap {
public:
  explicit ErrorTrap(MLIRContext *context);
  /// Throws that error if `result` is a failure.
  void require(LogicalResult result) const;

private:
  Message first = {Message::Severity::Error, "", {}};
  ScopedDiagnosticHandler handler;
};

/// A module of just `kernel` and those that it spawns, with helpers inlined.
OwningOpRef<ModuleOp> isolate(KernelOp kernel);
KernelOp getEntry(ModuleOp isolated);

/// A module in a context of its own.
struct Parsed {
  explicit Parsed(const std::string &text);

  MLIRContext context;
  OwningOpRef<ModuleOp> module;
};

/// Is compiled on demand. Any number of threads may launch it.
class Kernel {
public:
  Kernel(KernelOp op, Compiler compiler);

  /// For the cost model.
  KernelOp getOp() const { return getEntry(*simplified); }
  bool writes(size_t argument) const { return written[argument]; }

  /// The arrays are in the memory of `device`. `shouldStop` is for the
  /// interpreter.
  void launch(Device &device, const runtime::Grid &grid,
              ArrayRef<Item> arguments,
              function_ref<bool()> shouldStop = nullptr);

private:
  /// What is true of an array, and whether it overlaps no other.
  using Facts = SmallVector<std::optional<std::pair<runtime::ViewFacts, bool>>>;

  std::shared_ptr<const std::string> getImage(const std::string &architecture,
                                              const Facts &facts);

  OwningOpRef<ModuleOp> simplified;
  std::string text;
  std::vector<bool> written;
  Compiler compiler;

  std::mutex mutex;
  std::map<std::pair<std::string, std::vector<int64_t>>,
           std::shared_ptr<const std::string>>
      images;
};

} // namespace mlir::tile::nest

#endif // TILE_LIB_NEST_KERNEL_H
