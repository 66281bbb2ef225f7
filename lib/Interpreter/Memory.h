//===- Memory.h - Checked access to a kernel's arguments --------*- C++ -*-===//

#ifndef TILE_LIB_INTERPRETER_MEMORY_H
#define TILE_LIB_INTERPRETER_MEMORY_H

#include "Datum.h"
#include "tile/Interpreter/Interpreter.h"

#include "llvm/Support/Error.h"

namespace mlir::tile::interpreter {

class Memory {
public:
  /// Reports an argument that does not fit its type or breaks a fact.
  static FailureOr<Memory> create(KernelOp kernel,
                                  ArrayRef<Argument> arguments);

  /// Runs a load, store, gather or scatter.
  llvm::Expected<Data> access(Operation *op, const Data &operands);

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

  /// Where one element of an access lies.
  struct Place {
    uint64_t address = 0;
    unsigned origin = 0;
    /// False where the element is masked off or past an edge.
    bool active = false;
  };

  static std::vector<Place> getViewPlaces(Value tile, const Datum &view,
                                          ArrayRef<DatumRef> offsets);
  static std::vector<Place> getPointerPlaces(const Datum &pointers,
                                             const Datum *mask);
  llvm::Error check(Value tile, ArrayRef<Place> places, bool isWrite);
  llvm::Expected<Data> read(Value tile, ArrayRef<Place> places,
                            const Datum *fallback);
  llvm::Expected<Data> write(Value tile, ArrayRef<Place> places,
                             const Datum &values);

  SmallVector<Reach> reaches;
};

} // namespace mlir::tile::interpreter

#endif // TILE_LIB_INTERPRETER_MEMORY_H
