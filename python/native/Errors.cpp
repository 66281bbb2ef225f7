//===- Errors.cpp - Failures that become tilec's exceptions ---------------===//

#include "Errors.h"

#include <nanobind/nanobind.h>
#include <nanobind/stl/string.h>

using namespace mlir::tile;
using python::LaunchError;
namespace nb = nanobind;

void python::require(const runtime::Outcome &outcome) {
  if (outcome.failed())
    throw LaunchError(outcome.status == TILE_ERROR_INVALID_ARGUMENT
                          ? LaunchError::Value
                          : LaunchError::Runtime,
                      outcome.message);
}

/// An error may quote a damaged file.
static nb::object decode(const std::string &text) {
  return nb::bytes(text.data(), text.size()).attr("decode")("utf-8", "replace");
}

static void setPythonError(const LaunchError &error) {
  static constexpr const char *kClasses[] = {"TileTypeError", "TileValueError",
                                             "TileCompilerExecutionError",
                                             "TileRuntimeError"};
  nb::module_ errors = nb::module_::import_("tilec._errors");
  nb::list positions;
  for (const auto &[file, line, column] : error.places)
    positions.append(errors.attr("Position")(decode(file), line, column));
  nb::object type = errors.attr(kClasses[error.kind]);
  PyErr_SetObject(type.ptr(), type(decode(error.message), positions).ptr());
}

void python::translateLaunchErrors() {
  nb::register_exception_translator(
      [](const std::exception_ptr &thrown, void *) {
        try {
          std::rethrow_exception(thrown);
        } catch (const LaunchError &error) {
          setPythonError(error);
        }
      });
}
