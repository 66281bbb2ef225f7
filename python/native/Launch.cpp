//===- Launch.cpp - Finding a call's variant and running it ---------------===//
//
// A launch whose variant is known runs no Python code. It reads the arguments
// into a key, and looks that up in the kernel's `_variants`. Only a miss, or a
// guard that fails, calls the kernel's `_specialize`.
//
//===----------------------------------------------------------------------===//

#include "Bindings.h"
#include "Executable.h"
#include "Guards.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/unique_ptr.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include <cstdlib>

using namespace mlir::tile;
using namespace mlir::tile::python;
namespace nb = nanobind;
using namespace nb::literals;

namespace {
using Callback = nb::typed<nb::callable, nb::object(nb::object)>;
using Numbers = std::vector<std::optional<int64_t>>;

/// What Python needs to know of an argument that is passed at run time.
struct Description {
  std::string dtype;
  /// None for a scalar. Each holds None where it is not compiled in.
  std::optional<Numbers> shape, strides;
  bool isWide = false;
  std::string facts;
};
/// As `Call::outline`, with nothing for a constant.
using Descriptions = std::vector<std::optional<std::variant<int, Description>>>;

/// A kernel with an argument for each of its parameters.
struct Application {
  Application(nb::handle kernel, nb::handle given);

  nb::handle kernel;
  nb::object signatureOwner;
  const Signature *signature = nullptr;
  nb::object arguments;
};
} // namespace

/// Constants that are new objects on each launch would fill the memory.
static constexpr Py_ssize_t kMaxVariants = 4096;

Application::Application(nb::handle kernel, nb::handle given) : kernel(kernel) {
  static const nb::handle kSignature = intern("_signature");
  signatureOwner = nb::getattr(kernel, kSignature, nb::none());
  if (!nb::isinstance<Signature>(signatureOwner))
    reject(LaunchError::Type,
           "expected a function marked with @tilec.kernel, got {0}",
           getTypeName(kernel));
  signature = nb::inst_ptr<Signature>(signatureOwner);
  if (!PyTuple_Check(given.ptr()) && !PyList_Check(given.ptr()))
    reject(LaunchError::Type, "expected a tuple of arguments, got {0}",
           getTypeName(given));
  arguments = nb::tuple(given);
  if (nb::len(arguments) != signature->formals.size())
    arguments = kernel.attr("_add_defaults")(arguments);
}

static std::string getTarget(const Call &call) {
  const char *chosen = std::getenv("TILEC_TARGET");
  std::string_view name = chosen ? chosen : "";
  if (call.device != kHost)
    return std::string(name.starts_with("cuda:") ? name : "cuda");
  return std::string(name.empty() ? "cpu" : name);
}

static std::string spellFacts(const Actual &array) {
  const runtime::ViewFacts &facts = array.facts;
  return llvm::formatv(
      "#tile.facts<align = {0}, {1}stride_align = {2}, extent_align = {3}, "
      "bounded = {4}, noalias = {5}>",
      facts.align,
      facts.unitStride
          ? "unit_stride = " + std::to_string(*facts.unitStride) + ", "
          : "",
      facts.strideAlign, facts.extentAlign, facts.bounded, array.isAlone);
}

static Numbers keepStatic(std::span<const int64_t> numbers,
                          const std::vector<int64_t> &axes) {
  Numbers kept(numbers.size());
  for (int64_t axis : axes) {
    size_t place = (axis + numbers.size()) % numbers.size();
    kept[place] = numbers[place];
  }
  return kept;
}

static Description describe(const Actual &actual, const Call &call) {
  if (!actual.isArray)
    return {std::string(actual.type->name), std::nullopt, std::nullopt, false,
            ""};
  std::span<const int64_t> view = call.getSlots(actual);
  return {
      std::string(actual.type->name),
      keepStatic(view.subspan(1, actual.rank), actual.formal->staticExtents),
      keepStatic(view.subspan(1 + actual.rank), actual.formal->staticStrides),
      actual.isWide, spellFacts(actual)};
}

static Descriptions describe(const Call &call) {
  Descriptions all;
  const Actual *next = call.actuals.begin();
  for (int entry : call.outline) {
    if (entry == Call::kConstant)
      all.emplace_back();
    else if (entry == Call::kActual)
      all.emplace_back(describe(*next++, call));
    else
      all.emplace_back(entry);
  }
  return all;
}

/// Gives a tuple of the executable, its guards, the guards' word for a missing
/// value, and the constants whose addresses are in the key.
static nb::object findVariant(const Application &application, Call &call) {
  static const nb::handle kVariants = intern("_variants");
  std::string target = getTarget(call);
  call.specialize(target);
  nb::bytes key(call.key.data(), call.key.size_in_bytes());
  auto variants =
      nb::cast<nb::dict>(nb::getattr(application.kernel, kVariants));
  nb::object known = nb::borrow(PyDict_GetItem(variants.ptr(), key.ptr()));
  if (known && checkGuards(PyTuple_GET_ITEM(known.ptr(), 1),
                           PyTuple_GET_ITEM(known.ptr(), 2)))
    return known;

  nb::list made(application.kernel.attr("_specialize")(
      application.arguments, describe(call), target, call.device));
  for (const nb::object &constant : call.identities)
    made.append(constant);
  if (PyDict_Size(variants.ptr()) >= kMaxVariants)
    variants.clear();
  nb::tuple variant(made);
  variants[key] = variant;
  return variant;
}

/// Calls `action` with the executable and the call, and without the GIL.
template <typename Action>
static auto dispatch(nb::handle stream, nb::handle grid, nb::handle kernel,
                     nb::handle arguments, Action action) {
  Application application(kernel, arguments);
  Call call(*application.signature, stream, application.arguments);
  call.grid = readGrid(grid);
  nb::object variant = findVariant(application, call);
  auto &executable =
      nb::cast<Executable &>(nb::handle(PyTuple_GET_ITEM(variant.ptr(), 0)));
  executable.checkWrites(call);
  nb::gil_scoped_release unlocked;
  return action(executable, call);
}

static void bindSignature(nb::module_ &module) {
  nb::class_<Formal>(module, "Formal")
      .def(nb::init<>())
      .def_rw("name", &Formal::name)
      .def_rw("is_constant", &Formal::isConstant)
      .def_rw("is_wide", &Formal::isWide)
      .def_rw("static_extents", &Formal::staticExtents)
      .def_rw("static_strides", &Formal::staticStrides)
      .def_rw("items", &Formal::items)
      .def_rw("repeats", &Formal::repeats)
      .def("get_scalar_dtype",
           [](const Formal &self) {
             return std::string(self.scalarType ? self.scalarType->name : "");
           })
      .def(
          "set_scalar_dtype",
          [](Formal &self, const std::string &dtype) {
            self.scalarType = ElementType::find(dtype);
            if (!self.scalarType)
              self.reject(LaunchError::Type, "cannot be passed as {0}", dtype);
          },
          "dtype"_a);

  nb::class_<Signature>(module, "Signature")
      .def(
          "__init__",
          [](Signature *self, std::vector<Formal> formals,
             const nb::type_object &dtypeClass, Callback isDType,
             Callback getFields) {
            // The class lives as long as its module.
            new (self)
                Signature{std::move(formals),
                          reinterpret_cast<PyTypeObject *>(dtypeClass.ptr()),
                          std::move(isDType), std::move(getFields)};
          },
          "formals"_a, "dtype_class"_a, "is_dtype"_a, "get_fields"_a);

  nb::class_<Description>(module, "Description")
      .def_ro("dtype", &Description::dtype)
      .def_ro("shape", &Description::shape)
      .def_ro("strides", &Description::strides)
      .def_ro("is_wide", &Description::isWide)
      .def_ro("facts", &Description::facts);
}

void python::bindLaunch(nb::module_ &module) {
  bindSignature(module);
  nb::class_<Executable>(module, "Executable")
      .def_static(
          "load",
          [](const nb::bytes &image, const std::string &target, int device) {
            std::string bytes(image.c_str(), image.size());
            nb::gil_scoped_release unlocked;
            return Executable::load(bytes, target, device);
          },
          "image"_a, "target"_a, "device"_a);
  module.def("get_cuda_architecture", getCudaArchitecture, "device"_a);

  module.def(
      "launch",
      [](nb::handle stream, nb::handle grid, nb::handle kernel,
         nb::handle arguments) {
        dispatch(stream, grid, kernel, arguments,
                 [](Executable &executable, const Call &call) {
                   executable.launch(call, call.slots);
                 });
      },
      "stream"_a.none(), "grid"_a.none(), "kernel"_a.none(),
      "kernel_args"_a.none(),
      "Runs a kernel once for each point of a grid of one to three axes.\n\n"
      "Arrays on a GPU are worked on there, in the order of `stream`, where\n"
      "None is the default stream. With arrays on the host, it returns once\n"
      "the work is done.");

  module.def(
      "time_launches",
      [](nb::handle stream, nb::handle grid, nb::handle kernel,
         nb::handle arguments, size_t maxRuns, double seconds) {
        return dispatch(stream, grid, kernel, arguments,
                        [&](Executable &executable, const Call &call) {
                          return executable.time(call, maxRuns, seconds);
                        });
      },
      "stream"_a.none(), "grid"_a.none(), "kernel"_a.none(),
      "kernel_args"_a.none(), "max_runs"_a, "seconds"_a,
      "Gives the seconds of launches on copies of the written arrays.");

  module.def(
      "describe",
      [](nb::handle stream, nb::handle kernel, nb::handle arguments,
         const std::optional<std::string> &chosen) {
        Application application(kernel, arguments);
        Call call(*application.signature, stream, application.arguments);
        std::string target = chosen.value_or(getTarget(call));
        call.specialize(target);
        return std::tuple(describe(call), target, call.device,
                          std::vector(call.slots.begin(), call.slots.end()));
      },
      "stream"_a.none(), "kernel"_a.none(), "kernel_args"_a.none(),
      "target"_a.none(),
      "Gives what `_specialize` would be told of a launch, and its slots.");
}
