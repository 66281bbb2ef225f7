//===- Call.cpp - A launch's arguments, read from Python ------------------===//

#include "Call.h"

#include <bit>
#include <cstring>

using namespace mlir::tile;
using namespace mlir::tile::python;
namespace nb = nanobind;

namespace {
/// Starts each part of a key, so that no two lists of parts read the same.
enum class Tag : uint8_t { Scalar, Array, Integer, Float, Text, List, Object };
} // namespace

static constexpr unsigned kMaxDepth = 64;

static int64_t toWord(Tag tag) { return static_cast<int64_t>(tag); }
static int64_t toWord(const void *pointer) {
  return reinterpret_cast<intptr_t>(pointer);
}

static void addText(std::string_view text, Call &call) {
  call.key.append({toWord(Tag::Text), static_cast<int64_t>(text.size())});
  size_t start = call.key.size();
  call.key.append((text.size() + 7) / 8, 0);
  std::memcpy(call.key.data() + start, text.data(), text.size());
}

static void addIdentity(nb::handle value, Call &call) {
  call.key.append({toWord(Tag::Object), toWord(value.ptr())});
  call.identities.push_back(nb::borrow(value));
}

namespace {
/// Adds arguments to a call.
class Reader {
public:
  Reader(const Signature &signature, Call &call)
      : signature(signature), call(call) {}

  void read(nb::handle value, const Formal &formal, unsigned depth = 0);

private:
  void readConstant(nb::handle value, const Formal &formal, unsigned depth);
  bool readActual(nb::handle value, const Formal &formal);
  void readItems(const nb::tuple &items, const nb::tuple &names,
                 const Formal &formal, unsigned depth);
  /// Adds the kind of a tuple, list or frozen dataclass to the key, and gives
  /// its items, with a dataclass's names for them.
  bool open(nb::handle value, const Formal &formal, unsigned depth,
            nb::tuple &items, nb::tuple &names);

  const Signature &signature;
  Call &call;
};
} // namespace

bool Reader::open(nb::handle value, const Formal &formal, unsigned depth,
                  nb::tuple &items, nb::tuple &names) {
  static const nb::handle kFields = intern("__dataclass_fields__");
  if (PyTuple_Check(value.ptr()) || PyList_CheckExact(value.ptr())) {
    // A subclass may keep more than its items.
    if (Py_TYPE(value.ptr())->tp_dictoffset &&
        nb::len(nb::getattr(value, "__dict__", nb::tuple())))
      return false;
    items = PyTuple_Check(value.ptr()) ? nb::borrow<nb::tuple>(value)
                                       : nb::tuple(value);
  } else {
    if (!nb::hasattr(value.type(), kFields))
      return false;
    nb::object fields = signature.getFields(value);
    if (fields.is_none())
      return false;
    names = nb::tuple(fields);
    items = nb::tuple(fields.attr("values")());
  }
  if (depth == kMaxDepth)
    formal.reject(LaunchError::Value,
                  "expected a value nested at most {0} deep", depth);
  call.key.append({toWord(Tag::List), static_cast<int64_t>(items.size())});
  addIdentity(value.type(), call);
  for (nb::handle name : names)
    addIdentity(name, call);
  return true;
}

void Reader::readConstant(nb::handle value, const Formal &formal,
                          unsigned depth) {
  PyObject *object = value.ptr();
  if (PyLong_CheckExact(object)) {
    int overflow = 0;
    int64_t number = PyLong_AsLongLongAndOverflow(object, &overflow);
    call.key.append({toWord(Tag::Integer), number, overflow});
    if (overflow)
      addText(nb::steal<nb::str>(PyNumber_ToBase(object, 16)).c_str(), call);
  } else if (PyFloat_CheckExact(object)) {
    call.key.append({toWord(Tag::Float),
                     std::bit_cast<int64_t>(PyFloat_AS_DOUBLE(object))});
  } else if (PyUnicode_CheckExact(object)) {
    addText({static_cast<const char *>(PyUnicode_DATA(object)),
             static_cast<size_t>(PyUnicode_GET_LENGTH(object)) *
                 PyUnicode_KIND(object)},
            call);
    call.key.push_back(PyUnicode_KIND(object));
  } else if (PyBool_Check(object) || value.is_none() ||
             PyObject_TypeCheck(object, signature.dtypeClass)) {
    addIdentity(value, call);
  } else if (nb::tuple items, names; open(value, formal, depth, items, names)) {
    for (nb::handle item : items)
      readConstant(item, formal, depth + 1);
  } else if (isNumPyScalar(value)) {
    addIdentity(value.type(), call);
    auto bytes = nb::cast<nb::bytes>(value.attr("tobytes")());
    addText({bytes.c_str(), bytes.size()}, call);
  } else if (Py_TYPE(object)->tp_hash == PyObject_HashNotImplemented ||
             nb::hasattr(value.type(), "__dlpack__")) {
    formal.reject(LaunchError::Type,
                  "expected a constant that cannot change, got {0}",
                  getTypeName(value));
  } else {
    addIdentity(value, call);
  }
}

static void addArrayType(const Actual &array, Call &call) {
  auto rank = static_cast<int64_t>(array.rank);
  call.key.append({toWord(Tag::Array), toWord(array.type), rank, array.isWide});
  auto addStatic = [&](const std::vector<int64_t> &axes, size_t firstSlot) {
    for (int64_t axis : axes) {
      if (axis < -rank || axis >= rank)
        array.formal->reject(LaunchError::Type,
                             "expected an array with the static axis {0}, got "
                             "one of rank {1}",
                             axis, rank);
      call.key.push_back(
          call.getSlots(array)[firstSlot + (axis + rank) % rank]);
    }
  };
  addStatic(array.formal->staticExtents, 1);
  addStatic(array.formal->staticStrides, 1 + rank);
}

bool Reader::readActual(nb::handle value, const Formal &formal) {
  Actual &actual = call.actuals.emplace_back();
  actual.formal = &formal;
  actual.firstSlot = call.slots.size();
  if (readScalar(value, actual, call)) {
    call.key.append({toWord(Tag::Scalar), toWord(actual.type)});
  } else if (formal.scalarType) {
    formal.reject(LaunchError::Type, "expected a number, got {0}",
                  getTypeName(value));
  } else if (readArray(value, actual, call)) {
    addArrayType(actual, call);
  } else {
    call.actuals.pop_back();
    return false;
  }
  return true;
}

void Reader::readItems(const nb::tuple &items, const nb::tuple &names,
                       const Formal &formal, unsigned depth) {
  if (!formal.items.empty() && !formal.repeats &&
      formal.items.size() != items.size())
    formal.reject(LaunchError::Type, "expected {0} items, got {1}",
                  formal.items.size(), items.size());
  call.outline.push_back(items.size());
  // Another thread may empty a list while the kernel runs.
  call.owners.push_back(items);
  for (size_t index = 0; index < items.size(); ++index) {
    Formal &own = call.itemFormals.emplace_front();
    if (!formal.items.empty())
      own = formal.items[formal.repeats ? 0 : index];
    own.name = names.empty()
                   ? formal.name + "[" + std::to_string(index) + "]"
                   : formal.name + "." + nb::str(names[index]).c_str();
    read(items[index], own, depth + 1);
  }
}

void Reader::read(nb::handle value, const Formal &formal, unsigned depth) {
  if (!formal.isConstant && !value.is_none() &&
      !PyObject_TypeCheck(value.ptr(), signature.dtypeClass)) {
    if (formal.items.empty() && readActual(value, formal))
      return call.outline.push_back(Call::kActual);
    if (nb::tuple items, names; open(value, formal, depth, items, names))
      return readItems(items, names, formal, depth);
    if (!formal.items.empty())
      formal.reject(LaunchError::Type, "expected a tuple or a list, got {0}",
                    getTypeName(value));
    if (!nb::cast<bool>(signature.isDType(value)))
      formal.reject(LaunchError::Type,
                    "expected an array or a number, or a tuple, list or frozen "
                    "dataclass of them, "
                    "as it is not a Constant, got {0}",
                    getTypeName(value));
  }
  readConstant(value, formal, depth);
  call.outline.push_back(Call::kConstant);
}

static void *readStream(nb::handle stream) {
  static const nb::handle kHandle = intern("cuda_stream");
  if (stream.is_none())
    return nullptr;
  nb::object handle = nb::borrow(stream);
  if (!PyLong_Check(stream.ptr())) {
    // PyTorch's way, then the protocol, then CuPy's way.
    handle = nb::getattr(stream, kHandle, nb::none());
    if (handle.is_none() && nb::hasattr(stream, "__cuda_stream__"))
      handle = stream.attr("__cuda_stream__")()[1];
    if (handle.is_none())
      handle = nb::getattr(stream, "ptr", nb::none());
  }
  uintptr_t address = 0;
  if (!PyLong_CheckExact(handle.ptr()) || !nb::try_cast(handle, address))
    reject(LaunchError::Type,
           "expected a CUDA stream, its handle or None as the stream, got {0}",
           getTypeName(stream));
  return reinterpret_cast<void *>(address);
}

runtime::Grid python::readGrid(nb::handle given) {
  if (!PyTuple_Check(given.ptr()) && !PyList_Check(given.ptr()))
    reject(LaunchError::Type, "expected a tuple as the grid, got {0}",
           getTypeName(given));
  nb::tuple sizes(given);
  runtime::Grid grid = {1, 1, 1};
  if (sizes.empty() || sizes.size() > grid.size())
    reject(LaunchError::Value, "expected a grid of 1 to 3 axes, got {0}",
           sizes.size());
  for (size_t axis = 0; axis < sizes.size(); ++axis) {
    nb::handle size = PyTuple_GET_ITEM(sizes.ptr(), axis);
    int overflow = 0;
    grid[axis] = PyLong_AsLongLongAndOverflow(size.ptr(), &overflow);
    if (overflow)
      reject(
          LaunchError::Value,
          "expected a grid of at most {0} blocks, got an axis beyond 64 bits",
          runtime::kMaxBlocks);
    if (grid[axis] == -1 && PyErr_Occurred()) {
      PyErr_Clear();
      reject(LaunchError::Type,
             "expected an integer for axis {0} of the grid, got {1}", axis,
             getTypeName(size));
    }
  }
  int64_t blocks = 0;
  require(runtime::countBlocks(grid, blocks));
  return grid;
}

static std::string nameDevice(int device) {
  return device == kHost ? "the CPU" : "GPU " + std::to_string(device);
}

/// The one device that holds every array, if there are any.
static std::optional<int> findDevice(const Call &call) {
  const Actual *first = nullptr;
  for (const Actual &actual : call.actuals) {
    if (!actual.isArray)
      continue;
    first = first ? first : &actual;
    if (actual.device != first->device)
      actual.formal->reject(
          LaunchError::Value,
          "expected an array on {0}, as '{1}' is, got one on {2}",
          nameDevice(first->device), first->formal->name,
          nameDevice(actual.device));
  }
  return first ? std::optional(first->device) : std::nullopt;
}

Call::Call(const Signature &signature, nb::handle givenStream,
           nb::handle arguments)
    : stream(readStream(givenStream)) {
  Reader reader(signature, *this);
  for (auto [index, formal] : llvm::enumerate(signature.formals))
    reader.read(PyTuple_GET_ITEM(arguments.ptr(), index), formal);
  device = findDevice(*this).value_or(givenStream.is_none() ? kHost : 0);
}

void Call::specialize(std::string_view target) {
  addText(target, *this);
  key.push_back(device);
  if (target == "interp")
    return;
  bool forGpu = !target.starts_with("cpu");
  for (Actual &array : actuals) {
    if (!array.isArray)
      continue;
    array.facts =
        runtime::observeCoarseFacts(getSlots(array), array.type->bytes, forGpu);
    array.isAlone = llvm::none_of(actuals, [&](const Actual &other) {
      return &other != &array && other.range.overlaps(array.range);
    });
    key.push_back(2 * runtime::encodeCoarseFacts(array.facts) + array.isAlone);
  }
}
