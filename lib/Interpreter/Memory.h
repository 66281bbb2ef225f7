//===- Memory.h - Checked access to a kernel's arguments --------*- C++ -*-===//

#ifndef TILE_LIB_INTERPRETER_MEMORY_H
#define TILE_LIB_INTERPRETER_MEMORY_H

#include "Races.h"
#include "tile/Interpreter/Datum.h"
#include "tile/Interpreter/Interpreter.h"

namespace mlir::tile::interpreter {

/// Starts an error about the running operation.
using Reporter = function_ref<InFlightDiagnostic()>;

/// Fails if `load`, the source of an element's undefined padding, is not null.
/// `use` says what the element is to the running operation.
LogicalResult checkDefined(Operation *load, StringRef use, Reporter report);

/// The size of the numbers that a value of `type` holds or refers to.
int64_t getElementBytes(Type type);

class Memory {
public:
  /// Reports an argument that does not fit its type or breaks a fact.
  static FailureOr<Memory> create(KernelOp kernel, ArrayRef<Argument> arguments,
                                  bool hasManyBlocks);

  /// As those of `RaceDetector`.
  void startBlock(BlockPosition position, const Clock &known) {
    if (races)
      races->startBlock(position, known);
  }
  Clock publish() { return races ? races->publish() : Clock(); }
  Clock endBlock() { return races ? races->endBlock() : Clock(); }

  /// Runs a load, store, gather, scatter or atomic access.
  FailureOr<Data> access(Operation *op, const Data &operands, Reporter report);
  /// Takes or releases the lock of `op`, to which `pointer` points.
  LogicalResult setLock(CriticalOp op, const DatumRef &pointer, bool takes,
                        Reporter report);

  /// How many writes have changed an element.
  uint64_t countChanges() const { return changes; }

private:
  /// What can be reached through one argument.
  struct Reach {
    std::string name;
    uint64_t base = 0;
    uint64_t begin = 0;
    uint64_t end = 0;
    /// An overlapping argument that `noalias` rules out if either is written.
    std::optional<unsigned> forbiddenAlias;
  };

  class Access;

  SmallVector<Reach> reaches;
  std::optional<RaceDetector> races;
  uint64_t changes = 0;
};

} // namespace mlir::tile::interpreter

#endif // TILE_LIB_INTERPRETER_MEMORY_H
