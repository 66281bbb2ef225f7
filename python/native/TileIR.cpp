//===- TileIR.cpp - Importing NVIDIA's Tile IR, for Python ----------------===//

#include "tile/Frontend/TileIR.h"
#include "Bindings.h"
#include "Errors.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

using namespace mlir::tile;
using namespace mlir::tile::python;
namespace nb = nanobind;
using namespace nb::literals;
using tileir::PointerParameter;

static std::vector<std::string>
importKernels(const nb::bytes &bytecode,
              const std::optional<std::vector<PointerParameter>> &pointers) {
  std::string_view bytes(bytecode.c_str(), bytecode.size());
  nb::gil_scoped_release unlocked;
  try {
    return pointers ? tileir::importKernels(bytes, *pointers)
                    : tileir::importKernels(bytes);
  } catch (const tileir::ImportError &error) {
    std::vector<Place> places;
    for (const frontend::SourcePosition &position : error.positions)
      places.emplace_back(position.file, position.line, position.column);
    throw LaunchError(LaunchError::Compiler, error.what(), places);
  }
}

void python::bindTileIR(nb::module_ &module) {
  nb::class_<PointerParameter>(module, "PointerParameter")
      .def(nb::init<unsigned>(), "rank"_a)
      .def(nb::init<unsigned, unsigned, frontend::DType>(), "rank"_a,
           "list_length"_a, "list_element"_a);
  module.def("import_tileir", importKernels, "bytecode"_a,
             "pointers"_a = nb::none());
}
