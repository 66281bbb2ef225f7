//===- Arrays.cpp - Reading arrays into slots, without copies -------------===//

#include "Call.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/MathExtras.h"

using namespace mlir::tile;
using namespace mlir::tile::python;
namespace nb = nanobind;
using namespace nb::literals;

/// Turns the error that an array's library has raised into one of ours.
[[noreturn]] static void rejectExport(const Actual &actual,
                                      const nb::python_error &error) {
  if (!error.matches(PyExc_Exception))
    throw nb::python_error(error);
  std::string text = nb::str(error.value()).c_str();
  actual.formal->reject(LaunchError::Type, "cannot use its memory: {0}",
                        text.substr(0, text.find('\n')));
}

/// The buffer protocol, unlike DLPack, also carries the types of ml_dtypes.
static void readNumPyArray(nb::handle value, Actual &actual, Call &call) {
  actual.type = ElementType::findFor(value);
  if (!actual.type)
    actual.formal->reject(LaunchError::Type,
                          "expected a dtype that kernels have, got {0}",
                          nb::str(nb::getattr(value, "dtype")).c_str());
  Py_buffer buffer;
  if (PyObject_GetBuffer(value.ptr(), &buffer, PyBUF_STRIDES))
    throw nb::python_error();
  // The array itself keeps the memory, and the caller keeps the array.
  llvm::scope_exit release([&] { PyBuffer_Release(&buffer); });
  actual.rank = buffer.ndim;
  actual.readOnly = buffer.readonly;
  call.slots.push_back(reinterpret_cast<intptr_t>(buffer.buf));
  call.slots.append(buffer.shape, buffer.shape + buffer.ndim);
  for (int axis = 0; axis < buffer.ndim; ++axis) {
    if (buffer.strides[axis] % actual.type->bytes && buffer.shape[axis] > 1)
      actual.formal->reject(LaunchError::Value,
                            "expected the stride of axis {0} to be a multiple "
                            "of {1} bytes, got {2}",
                            axis, actual.type->bytes, buffer.strides[axis]);
    call.slots.push_back(buffer.strides[axis] / actual.type->bytes);
  }
}

static bool isOnGpu(int type) {
  return type == dlpack::Cuda || type == dlpack::CudaManaged;
}

static void readTensor(const dlpack::Tensor &tensor, Actual &actual,
                       Call &call) {
  if (isOnGpu(tensor.deviceType))
    actual.device = tensor.deviceId;
  else if (tensor.deviceType != dlpack::Cpu &&
           tensor.deviceType != dlpack::CudaHost)
    actual.formal->reject(LaunchError::Value,
                          "expected an array on the CPU or a CUDA device, got "
                          "one on DLPack's device type {0}",
                          static_cast<int>(tensor.deviceType));
  actual.type = ElementType::find(tensor.code, tensor.bits * tensor.lanes);
  if (!actual.type || tensor.lanes != 1)
    actual.formal->reject(LaunchError::Type,
                          "expected a dtype that kernels have, got DLPack's "
                          "type {0} of {1} bits",
                          static_cast<int>(tensor.code),
                          tensor.bits * tensor.lanes);
  actual.rank = tensor.rank;
  call.slots.push_back(reinterpret_cast<intptr_t>(tensor.data) +
                       tensor.byteOffset);
  call.slots.append(tensor.extents, tensor.extents + tensor.rank);
  if (tensor.strides)
    return call.slots.append(tensor.strides, tensor.strides + tensor.rank);
  call.slots.append(tensor.rank, 1);
  int64_t *strides = call.slots.end() - tensor.rank;
  for (int axis = tensor.rank - 1; axis > 0; --axis)
    strides[axis - 1] = strides[axis] * tensor.extents[axis];
}

/// PyTorch negates some views lazily, and exports them with the wrong sign.
static void rejectLazyNegation(nb::handle value, const Actual &actual,
                               std::span<const int64_t> view) {
  // Asking can take microseconds. Such a view is the imaginary part of a
  // conjugate, so it steps over every other element.
  for (size_t axis = 0; axis < actual.rank; ++axis)
    if (view[1 + axis] > 1 && view[1 + actual.rank + axis] % 2)
      return;
  static const nb::handle kIsNegated = intern("is_neg");
  nb::object isNegated = nb::getattr(value.type(), kIsNegated, nb::none());
  if (!isNegated.is_none() && isNegated(value).is(nb::handle(Py_True)))
    actual.formal->reject(LaunchError::Value,
                          "expected a tensor whose memory holds its values, "
                          "got a negated view: call resolve_neg() on it");
}

/// DLPack's way that runs no Python code.
static bool readThroughExchangeApi(nb::handle value, Actual &actual,
                                   Call &call) {
  static const nb::handle kName = intern("__dlpack_c_exchange_api__");
  static constexpr const char *kCapsuleName = "dlpack_exchange_api";
  nb::object capsule = nb::getattr(value.type(), kName, nb::none());
  if (!PyCapsule_IsValid(capsule.ptr(), kCapsuleName))
    return false;
  const auto *api = static_cast<const dlpack::ExchangeApi *>(
      PyCapsule_GetPointer(capsule.ptr(), kCapsuleName));
  while (api && api->majorVersion != dlpack::kMajorVersion)
    api = api->older;
  if (!api || !api->borrow)
    return false;
  dlpack::Tensor tensor;
  if (api->borrow(value.ptr(), &tensor))
    throw nb::python_error();
  readTensor(tensor, actual, call);
  return true;
}

static nb::object exportCapsule(nb::handle value, const Call &call) {
  // The producer orders its work before ours. To it, 1 is the default stream.
  nb::object stream = nb::none();
  if (isOnGpu(nb::cast<int>(nb::int_(value.attr("__dlpack_device__")()[0]))))
    stream =
        nb::int_(call.stream ? reinterpret_cast<uintptr_t>(call.stream) : 1);
  nb::object method = value.attr("__dlpack__");
  try {
    return method("stream"_a = stream, "copy"_a = false,
                  "max_version"_a = nb::make_tuple(dlpack::kMajorVersion, 1));
  } catch (const nb::python_error &error) {
    if (!error.matches(PyExc_TypeError))
      throw;
  }
  return method("stream"_a = stream);
}

static bool readThroughCapsule(nb::handle value, Actual &actual, Call &call) {
  if (!nb::hasattr(value.type(), "__dlpack__"))
    return false;
  // It is left unconsumed, so that it frees the tensor by itself.
  PyObject *capsule =
      call.owners.emplace_back(exportCapsule(value, call)).ptr();
  if (PyCapsule_IsValid(capsule, "dltensor")) {
    readTensor(*static_cast<const dlpack::Tensor *>(
                   PyCapsule_GetPointer(capsule, "dltensor")),
               actual, call);
    return true;
  }
  const auto *owned = static_cast<const dlpack::VersionedTensor *>(
      PyCapsule_GetPointer(capsule, "dltensor_versioned"));
  if (!owned)
    throw nb::python_error();
  if (owned->majorVersion != dlpack::kMajorVersion)
    actual.formal->reject(LaunchError::Type,
                          "expected version {0} of DLPack, got {1}",
                          dlpack::kMajorVersion, owned->majorVersion);
  actual.readOnly = owned->flags & (dlpack::ReadOnly | dlpack::IsCopy);
  readTensor(owned->tensor, actual, call);
  return true;
}

bool python::readArray(nb::handle value, Actual &actual, Call &call) {
  try {
    if (isNumPyArray(value))
      readNumPyArray(value, actual, call);
    else if (readThroughExchangeApi(value, actual, call) ||
             readThroughCapsule(value, actual, call))
      rejectLazyNegation(value, actual, call.getSlots(actual));
    else
      return false;
  } catch (const nb::python_error &error) {
    rejectExport(actual, error);
  }
  actual.isArray = true;
  std::span<const int64_t> view = call.getSlots(actual);
  actual.range = runtime::getAddressRange(view, actual.type->bytes);
  actual.isWide = actual.formal->isWide ||
                  !llvm::all_of(view.subspan(1), llvm::isInt<32>) ||
                  actual.range.end - actual.range.begin >
                      __int128(INT32_MAX) * actual.type->bytes;
  if (actual.range.isEmpty())
    call.slots[actual.firstSlot] = 0;
  else if (view[0] == 0)
    actual.formal->reject(LaunchError::Value,
                          "expected an array with memory, got one without");
  if (int64_t excess = view[0] & (actual.type->bytes - 1))
    actual.formal->reject(
        LaunchError::Value,
        "expected an address that is a multiple of {0}, got a remainder of {1}",
        actual.type->bytes, excess);
  return true;
}
