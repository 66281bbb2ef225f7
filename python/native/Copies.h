//===- Copies.h - Running a call on copies of its arrays --------*- C++ -*-===//

#ifndef TILE_PYTHON_NATIVE_COPIES_H
#define TILE_PYTHON_NATIVE_COPIES_H

#include "Call.h"

#include "llvm/ADT/STLFunctionalExtras.h"

namespace mlir::tile::python {

/// Copies of a call's arrays, which overlap and are aligned as the arrays are.
class Copies {
public:
  /// Copies each array whose number among the actuals is `chosen`, and those
  /// that overlap it, to the memory of `driver`, or of the host if that is
  /// null. `given` stands for the call's slots.
  Copies(const Call &call, std::span<const int64_t> given,
         runtime::GpuDriver *driver, llvm::function_ref<bool(size_t)> chosen);

  /// The call's slots, pointing to the copies.
  std::span<const int64_t> getSlots() const { return slots; }

  /// Gives the copies the content that the arrays had at first.
  void reset();
  /// Writes what has changed in a device's copies to the host's arrays.
  void writeBack();

private:
  /// Memory that arrays share.
  struct Region {
    uint64_t begin = 0;
    uint64_t end = 0;
    bool isChosen = false;
    std::vector<std::byte> original = {};
    std::shared_ptr<void> allocation = nullptr;
    /// Where `begin` lies in the allocation.
    uint64_t copy = 0;
  };

  void allocate(Region &region);

  runtime::GpuDriver *driver;
  std::vector<Region> regions;
  std::vector<int64_t> slots;
};

} // namespace mlir::tile::python

#endif // TILE_PYTHON_NATIVE_COPIES_H
