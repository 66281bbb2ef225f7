//===- RecursiveCode.h - A recursive program that is ready to run -*- C++
//-*-===//

#ifndef TILE_PYTHON_NATIVE_RECURSIVECODE_H
#define TILE_PYTHON_NATIVE_RECURSIVECODE_H

#include "tile/Tasks/Call.h"

#include <memory>
#include <span>
#include <string>

namespace mlir::tile::python {

/// The memory of one call. Its results last as long as it does.
class CallMemory {
public:
  virtual ~CallMemory() = default;

  /// Where the heap starts, as the program sees it.
  virtual uint64_t getAddress() const = 0;
  /// Copies `image` to the start of the heap, and runs the program. `call`
  /// lacks only `words`, and how to stop.
  virtual void run(TileCall &call, std::span<uint64_t> words,
                   std::string_view image) = 0;
  /// The address at which the host can read the heap's first `bytes`.
  virtual uint64_t fetch(size_t bytes) = 0;
};

class RecursiveCode {
public:
  /// `image` is IR, an object or PTX, as `target` needs. Its public function is
  /// `main`.
  static std::unique_ptr<RecursiveCode> load(const std::string &image,
                                             const std::string &target);
  virtual ~RecursiveCode() = default;

  /// It must not outlive this.
  virtual std::unique_ptr<CallMemory> reserve(size_t heapBytes) = 0;
};

} // namespace mlir::tile::python

#endif // TILE_PYTHON_NATIVE_RECURSIVECODE_H
