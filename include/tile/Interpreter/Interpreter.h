//===- Interpreter.h - Runs tile programs as they are written ---*- C++ -*-===//
//
// The reference that compiled code is checked against. It shares no code with
// any lowering, and reports what compiled code leaves unspecified.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_INTERPRETER_INTERPRETER_H
#define TILE_INTERPRETER_INTERPRETER_H

#include "tile/Dialect/Tile/IR/Tile.h"

#include <array>
#include <span>

namespace mlir::tile::interpreter {

struct Argument {
  /// As LaunchDescription.h lays them out, with host addresses.
  SmallVector<int64_t> slots;
  /// For a pointer, the memory that may be reached through it. A view reaches
  /// from its lowest element to its highest.
  std::span<std::byte> memory;
};

/// Runs `kernel` for each point of `grid`, stopping at the first error, which
/// goes to the context's diagnostic handler. Its module must have passed
/// `tile-check-program`. `shouldStop` is asked often, and makes it fail.
LogicalResult interpret(KernelOp kernel, ArrayRef<Argument> arguments,
                        std::array<int64_t, 3> grid,
                        function_ref<bool()> shouldStop = nullptr);

} // namespace mlir::tile::interpreter

#endif // TILE_INTERPRETER_INTERPRETER_H
