//===- Arguments.h - A kernel's arguments from the command line -*- C++ -*-===//

#ifndef TILE_LIB_TOOLS_ARGUMENTS_H
#define TILE_LIB_TOOLS_ARGUMENTS_H

#include "Array.h"
#include "tile/Dialect/Tile/IR/Tile.h"
#include "tile/Runtime/LaunchDescription.h"

namespace mlir::tile::tools {

/// A number, or a strided window onto an array.
struct Argument {
  runtime::Parameter parameter;
  int64_t scalar = 0;

  /// Shared by all the arguments that name one file.
  std::shared_ptr<Array> array;
  /// The array's file, if it has one.
  std::string path;
  /// In elements. A pointer has no extents or strides.
  int64_t offset = 0;
  SmallVector<int64_t> extents;
  SmallVector<int64_t> strides;

  /// Its slots, given the address of the array's first element.
  SmallVector<int64_t> getSlots(uint64_t arrayAddress) const;
};

/// Reads one argument for each parameter of `kernel`: a number, `zeros:3x4`, or
/// a .npy file, then perhaps slices and transpositions, as in
/// `a.npy[1:,::2].T`.
FailureOr<std::vector<Argument>> readArguments(const runtime::Kernel &kernel,
                                               ArrayRef<std::string> texts);

/// Adds what is true of `arguments` to the facts that `kernel` states, with
/// alignments of at most `maxAlignment` bytes.
void stateFacts(KernelOp kernel, ArrayRef<Argument> arguments,
                int64_t maxAlignment);

} // namespace mlir::tile::tools

#endif // TILE_LIB_TOOLS_ARGUMENTS_H
