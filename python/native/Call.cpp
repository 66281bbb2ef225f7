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

/// The widest access of a GPU. Nothing on a CPU gains from alignment.
static constexpr int64_t kGpuAlignment = 16;
static constexpr unsigned kMaxConstantDepth = 64;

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

static void addConstant(nb::handle value, const Formal &formal, Call &call,
                        unsigned depth = 0) {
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
    Py_ssize_t size = 0;
    const char *text = PyUnicode_AsUTF8AndSize(object, &size);
    if (!text)
      throw nb::python_error();
    addText(std::string_view(text, size), call);
  } else if (PyTuple_Check(object) || PyList_CheckExact(object)) {
    if (depth == kMaxConstantDepth)
      formal.reject(LaunchError::Value,
                    "expected a constant nested at most {0} deep", depth);
    nb::tuple items(value);
    call.key.append({toWord(Tag::List), static_cast<int64_t>(items.size())});
    addIdentity(value.type(), call);
    for (nb::handle item : items)
      addConstant(item, formal, call, depth + 1);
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

static void addArrayType(const Actual &array, Call &call) {
  auto rank = static_cast<int64_t>(array.rank);
  call.key.append({toWord(Tag::Array), toWord(array.type), rank, array.isWide});
  for (int64_t axis : array.formal->staticAxes) {
    if (axis < -rank || axis >= rank)
      array.formal->reject(LaunchError::Type,
                           "expected an array with the static axis {0}, got "
                           "one of rank {1}",
                           axis, rank);
    call.key.push_back(call.getSlots(array)[1 + (axis + rank) % rank]);
  }
}

Call::Call(const Signature &signature, nb::handle givenStream,
           nb::handle arguments)
    : stream(readStream(givenStream)) {
  for (size_t index = 0; index < signature.formals.size(); ++index) {
    const Formal &formal = signature.formals[index];
    nb::handle value = PyTuple_GET_ITEM(arguments.ptr(), index);
    if (formal.isConstant || value.is_none() ||
        PyObject_TypeCheck(value.ptr(), signature.dtypeClass)) {
      addConstant(value, formal, *this);
      continue;
    }
    Actual &actual = actuals.emplace_back();
    actual.formal = &formal;
    actual.firstSlot = slots.size();
    if (readScalar(value, actual, *this))
      key.append({toWord(Tag::Scalar), toWord(actual.type)});
    else if (!formal.scalarType && readArray(value, actual, *this))
      addArrayType(actual, *this);
    else
      formal.reject(LaunchError::Type, "expected {0}, got {1}",
                    formal.scalarType
                        ? "a number"
                        : "an array or a number, as it is not a Constant",
                    getTypeName(value));
  }
  device = findDevice(*this).value_or(givenStream.is_none() ? kHost : 0);
}

void Call::specialize(std::string_view target) {
  addText(target, *this);
  key.push_back(device);
  if (target == "interp")
    return;
  int64_t alignment = target == "cpu" ? 1 : kGpuAlignment;
  for (Actual &array : actuals) {
    if (!array.isArray)
      continue;
    std::span<const int64_t> view = getSlots(array);
    runtime::ViewFacts &facts = array.facts;
    facts = runtime::observeFacts(view, array.type->bytes,
                                  runtime::findUnitStride(view), alignment);
    array.isAlone = llvm::none_of(actuals, [&](const Actual &other) {
      return &other != &array && other.range.overlaps(array.range);
    });
    int64_t word = facts.unitStride.value_or(-1) + 1;
    // All or nothing, so that a kernel has few variants.
    for (int64_t *bytes :
         {&facts.align, &facts.strideAlign, &facts.extentAlign}) {
      *bytes = *bytes == alignment ? alignment : 1;
      word = 2 * word + (*bytes > 1);
    }
    key.push_back(4 * word + (facts.bounded ? 2 : 0) + array.isAlone);
  }
}
