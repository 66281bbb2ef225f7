//===- Module.cpp - The Python module tilec._native -----------------------===//

#include "Bindings.h"
#include "Compilation.h"
#include "tile/Target/CPU/Processor.h"
#include "tile/Tools/Tools.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Config/llvm-config.h"

#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <link.h>

using namespace mlir::tile;
using namespace mlir::tile::python;
namespace nb = nanobind;
using namespace nb::literals;

/// This library's own ELF header, which the linker defines.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" [[gnu::visibility("hidden")]] const ElfW(Ehdr) __ehdr_start;

/// LLVM's version and this library's notes, which hold a hash of its content.
static std::string getBuildId() {
  const auto *start = reinterpret_cast<const char *>(&__ehdr_start);
  std::string id = LLVM_VERSION_STRING;
  for (const ElfW(Phdr) &segment : llvm::ArrayRef(
           reinterpret_cast<const ElfW(Phdr) *>(start + __ehdr_start.e_phoff),
           __ehdr_start.e_phnum))
    if (segment.p_type == PT_NOTE)
      id += llvm::toHex(
          llvm::StringRef(start + segment.p_vaddr, segment.p_memsz));
  return id;
}

static std::string describeProcessor() {
  llvm::Expected<cpu::Processor> host = cpu::Processor::get("native", "");
  if (!host)
    throw LaunchError(LaunchError::Compiler, toString(host.takeError()));
  return host->triple.str() + " " + host->name + " " + host->getFeatures();
}

static void bindCompiler(nb::module_ &module) {
  nb::class_<Compilation>(module, "Compilation")
      .def_prop_ro("artifact",
                   [](const Compilation &self) {
                     return nb::bytes(self.artifact.data(),
                                      self.artifact.size());
                   })
      .def_ro("remarks", &Compilation::remarks)
      .def_ro("stages", &Compilation::stages);
  module.def("compile", compileKernel, "text"_a, "facts"_a, "target"_a,
             "omp_runtime"_a = "", "explain"_a = false,
             nb::call_guard<nb::gil_scoped_release>());
  module.def("compile_ahead",
             [](const std::vector<std::string> &texts,
                const std::string &output, const std::string &targets,
                const std::string &name, const std::string &ompRuntime) {
               std::string artifact;
               {
                 nb::gil_scoped_release released;
                 artifact =
                     compileAhead(texts, output, targets, name, ompRuntime);
               }
               return nb::bytes(artifact.data(), artifact.size());
             });
  module.def("get_build_id", getBuildId);
  module.def("describe_processor", describeProcessor);
}

/// The tools live here too, so that a wheel holds one copy of LLVM.
static void bindTools(nb::module_ &module) {
  for (auto [name, tool] :
       {std::pair("run_iras", &irasMain),
        std::pair("run_lsp_server", &lspServerMain),
        std::pair("run_machine", &machineMain), std::pair("run_opt", &optMain),
        std::pair("run_run", &runMain),
        std::pair("run_translate", &translateMain)})
    module.def(
        name,
        [run = tool](const std::vector<nb::bytes> &words) {
          std::vector<char *> argv(words.size() + 1);
          llvm::transform(words, argv.begin(), [](const nb::bytes &word) {
            return const_cast<char *>(word.c_str());
          });
          return run(words.size(), argv.data());
        },
        "argv"_a);
}

// NOLINTNEXTLINE(readability-identifier-naming): Python fixes the name.
NB_MODULE(_native, module) {
  // Kernels are globals, and Python does not promise to free those at exit.
  nb::set_leak_warnings(false);
  translateLaunchErrors();
  bindFrontend(module);
  bindTileIR(module);
  bindCompiler(module);
  bindLaunch(module);
  bindNest(module);
  bindNodes(module);
  bindRecursion(module);
  bindTools(module);
}
