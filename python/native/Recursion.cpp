//===- Recursion.cpp - Running recursive programs from Python -------------===//

#include "Bindings.h"
#include "RecursiveCode.h"

#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/unique_ptr.h>
#include <nanobind/stl/vector.h>

using namespace mlir::tile;
using namespace mlir::tile::python;
namespace nb = nanobind;
using namespace nb::literals;

/// `words` has room for the results too, which it returns.
static std::pair<TileCall, std::vector<uint64_t>>
runCall(CallMemory &memory, std::vector<uint64_t> words, const nb::bytes &image,
        size_t heapBytes, size_t stackBytes, uint32_t threads,
        TileCallMeasure measure) {
  std::string_view nodes(image.c_str(), image.size());
  nb::gil_scoped_release released;
  TileCall call = {};
  call.heap = reinterpret_cast<char *>(memory.getAddress() + nodes.size());
  call.heapBytes = heapBytes - nodes.size();
  call.stackBytes = stackBytes;
  call.threads = threads;
  call.measure = measure;
  memory.run(call, words, nodes);
  if (call.status == TileCallRefused)
    throw std::bad_alloc();
  call.heapBytesUsed = std::min(call.heapBytesUsed, call.heapBytes);
  return {call, words};
}

void python::bindRecursion(nb::module_ &module) {
  using Unlocked = nb::call_guard<nb::gil_scoped_release>;
  nb::enum_<TileCallMeasure>(module, "Measure")
      .value("NOTHING", TileMeasureNothing)
      .value("TASKS", TileMeasureTasks)
      .value("PATH", TileMeasurePath);
  nb::class_<TileCall>(module, "CallOutcome")
      .def_ro("heap_bytes_used", &TileCall::heapBytesUsed)
      .def_ro("work", &TileCall::work)
      .def_ro("critical_path", &TileCall::criticalPath)
      .def_ro("tasks", &TileCall::tasks)
      .def_ro("most_at_once", &TileCall::mostAtOnce)
      .def_prop_ro("report",
                   [](const TileCall &call) { return nb::bytes(call.report); });
  nb::class_<CallMemory>(module, "CallMemory")
      .def_prop_ro("address", &CallMemory::getAddress)
      .def("run", runCall, "words"_a, "image"_a, "heap_bytes"_a,
           "stack_bytes"_a, "threads"_a, "measure"_a)
      .def("fetch", &CallMemory::fetch, Unlocked());
  nb::class_<RecursiveCode>(module, "RecursiveCode")
      .def_static("load",
                  [](const nb::bytes &image, const std::string &target) {
                    std::string bytes(image.c_str(), image.size());
                    nb::gil_scoped_release released;
                    return RecursiveCode::load(bytes, target);
                  })
      .def("reserve", &RecursiveCode::reserve, nb::keep_alive<0, 1>(),
           Unlocked());
}
