//===- Recursion.cpp - Running recursive programs -------------------------===//

#include "tile/Interpreter/Recursion.h"
#include "Bindings.h"
#include "Compilation.h"
#include "Interruption.h"
#include "tile/Dialect/Fork/Transforms/Passes.h"
#include "tile/Target/CPU/Export.h"
#include "tile/Target/CPU/ObjectLoader.h"

#include "mlir/Pass/PassManager.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/Target/TargetMachine.h"

#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <future>
#include <pthread.h>

using namespace mlir;
using namespace mlir::tile;
using python::LaunchError;
namespace nb = nanobind;

template <typename Result>
static Result orThrow(llvm::Expected<Result> result) {
  return result ? std::move(*result)
                : throw LaunchError(LaunchError::Compiler,
                                    toString(result.takeError()));
}

/// Runs `work` on a thread with a stack of `bytes`. Calls `poll` until it has
/// ended.
static void runWithStack(size_t bytes, std::packaged_task<void()> work,
                         function_ref<void()> poll) {
  std::future<void> done = work.get_future();
  pthread_attr_t attributes;
  pthread_t thread = {};
  pthread_attr_init(&attributes);
  llvm::scope_exit destroy([&] { pthread_attr_destroy(&attributes); });
  auto start = [](void *task) -> void * {
    (*static_cast<decltype(&work)>(task))();
    return nullptr;
  };
  if (pthread_attr_setstacksize(&attributes, bytes) != 0 ||
      pthread_create(&thread, &attributes, start, &work) != 0)
    throw std::bad_alloc();
  while (done.wait_for(std::chrono::milliseconds(50)) !=
         std::future_status::ready)
    poll();
  pthread_join(thread, nullptr);
  done.get();
}

namespace {
class Recursion {
public:
  Recursion(const std::string &text, bool interprets) : program(text) {
    auto pm = PassManager::on<ModuleOp>(program.getModule().getContext());
    if (interprets)
      pm.addPass(tile::fork::createCheckRecursionPass());
    else
      tile::fork::buildCpuPipeline(pm);
    program.require(pm.run(program.getModule()), LaunchError::Compiler);
    if (interprets)
      return;
    std::unique_ptr<llvm::TargetMachine> machine =
        orThrow(cpu::Processor::get("native", "")).createTargetMachine();
    program.getModule()->setAttr(
        "llvm.target_triple",
        Builder(program.getModule())
            .getStringAttr(machine->getTargetTriple().str()));
    program.getModule()->setAttr(
        "llvm.data_layout",
        Builder(program.getModule())
            .getStringAttr(
                machine->createDataLayout().getStringRepresentation()));
    FailureOr<std::string> object = cpu::exportProgram(
        program.getModule(), *machine, /*level=*/2, cpu::CodeForm::Object);
    program.require(object, LaunchError::Compiler);
    loader = orThrow(ObjectLoader::load(*object, "tilec_run"));
    function =
        reinterpret_cast<decltype(function)>(loader->lookup("tilec_run"));
  }

  /// `words` has room for the results too. Returns them, the report of a
  /// failure if there is one, and how much of the heap was used.
  std::tuple<std::vector<uint64_t>, std::string, size_t>
  call(std::vector<uint64_t> words, uintptr_t heap, size_t heapBytes,
       size_t stackBytes) {
    // For one frame past the limit, and for libm.
    constexpr size_t kStackReserve = 1 << 20, kBytesPerInterpretedCall = 512;
    auto *start = reinterpret_cast<char *>(heap);
    TileRecursion run = {nullptr, 0, start, start + heapBytes, {}};
    std::atomic_ref limit(run.stackLimit);
    std::string failure;
    python::Interruption interruption;
    auto work = [&] {
      if (!function) {
        failure = interpreter::interpretRecursion(
            tile::fork::getEntry(program.getModule()), words, run,
            stackBytes / kBytesPerInterpretedCall);
        return;
      }
      limit =
          reinterpret_cast<uintptr_t>(__builtin_frame_address(0)) - stackBytes;
      function(&run, words.data());
      failure = run.failure ? run.failure : "";
    };
    runWithStack(stackBytes + kStackReserve, std::packaged_task<void()>(work),
                 [&] {
                   if (interruption.poll())
                     limit = UINTPTR_MAX;
                 });
    interruption.rethrow();
    return {words, failure, run.unused - start};
  }

private:
  python::Program program;
  std::unique_ptr<ObjectLoader> loader;
  void (*function)(TileRecursion *, uint64_t *) = nullptr;
};
} // namespace

void python::bindRecursion(nb::module_ &module) {
  using Unlocked = nb::call_guard<nb::gil_scoped_release>;
  nb::class_<Recursion>(module, "Recursion")
      .def(nb::init<const std::string &, bool>(), Unlocked())
      .def("call", &Recursion::call, Unlocked());
}
