//===- Call.h - A launch's arguments, read from Python ----------*- C++ -*-===//

#ifndef TILE_PYTHON_NATIVE_CALL_H
#define TILE_PYTHON_NATIVE_CALL_H

#include "ElementTypes.h"
#include "Errors.h"
#include "tile/Runtime/Facts.h"
#include "tile/Runtime/Module.h"

#include "llvm/ADT/SmallVector.h"

#include <forward_list>

namespace mlir::tile::python {

/// What a kernel's annotations say of one parameter, or of an item of one.
struct Formal {
  std::string name;
  bool isConstant = false;
  const ElementType *scalarType = nullptr;
  bool isWide = false;
  /// The axes whose extents, and whose strides, are compiled in; negative ones
  /// count from the end.
  std::vector<int64_t> staticExtents, staticStrides;
  /// For a tuple or a list: one for each item or, if `repeats`, one for all.
  std::vector<Formal> items;
  bool repeats = false;

  template <typename... Values>
  [[noreturn]] void reject(LaunchError::Kind kind, const char *format,
                           Values &&...values) const {
    python::reject(kind, "argument '{0}': {1}", name,
                   llvm::formatv(format, values...).str());
  }
};

struct Signature {
  std::vector<Formal> formals;
  /// The class of dtypes, which are constants without being annotated.
  PyTypeObject *dtypeClass = nullptr;
  /// Whether a value is another library's dtype.
  nanobind::callable isDType;
  /// Gives a dict of a frozen dataclass's attributes, or None for other values.
  nanobind::callable getFields;
};

/// A CUDA device's number, or this for the host.
inline constexpr int kHost = -1;

/// An argument that is passed at run time: a scalar or an array.
struct Actual {
  const Formal *formal = nullptr;
  const ElementType *type = nullptr;
  size_t firstSlot = 0;
  bool isArray = false;

  size_t rank = 0;
  int device = kHost;
  bool readOnly = false;
  /// Whether an extent, a stride or an element's offset is beyond 32 bits.
  bool isWide = false;
  runtime::AddressRange range = {};
  runtime::ViewFacts facts = {};
  bool isAlone = false;
};

struct Call {
  /// Reads `arguments`, a tuple with an item for each formal.
  Call(const Signature &signature, nanobind::handle stream,
       nanobind::handle arguments);

  std::span<const int64_t> getSlots(const Actual &actual) const {
    return {slots.data() + actual.firstSlot, 1 + 2 * actual.rank};
  }

  /// Finds the facts that code for `target` is specialised on, and completes
  /// the key.
  void specialize(std::string_view target);

  runtime::Grid grid = {1, 1, 1};
  void *stream = nullptr;
  int device = kHost;
  llvm::SmallVector<Actual, 8> actuals;
  llvm::SmallVector<int64_t, 48> slots;

  /// The arguments, depth first: each is one of these, or a number of items.
  static constexpr int kConstant = -1, kActual = -2;
  llvm::SmallVector<int, 16> outline;
  /// Those of the items of tuples, lists and dataclasses.
  std::forward_list<Formal> itemFormals;

  /// Calls with equal keys can run the same code.
  llvm::SmallVector<int64_t, 64> key;
  /// The constants that the key knows by their addresses.
  llvm::SmallVector<nanobind::object, 4> identities;
  /// What keeps the arrays alive, and their memory exported.
  llvm::SmallVector<nanobind::object, 4> owners;
};

runtime::Grid readGrid(nanobind::handle grid);

/// Each fills in `actual` and adds its slots to `call`, or returns false if
/// `value` is not of its kind.
bool readScalar(nanobind::handle value, Actual &actual, Call &call);
bool readArray(nanobind::handle value, Actual &actual, Call &call);

inline const char *getTypeName(nanobind::handle value) {
  return Py_TYPE(value.ptr())->tp_name;
}

} // namespace mlir::tile::python

#endif // TILE_PYTHON_NATIVE_CALL_H
