//===- Nest.cpp - Machines, nested programs and their costs ---------------===//

#include "Bindings.h"
#include "Compilation.h"
#include "Executable.h"
#include "Interruption.h"
#include "tile/Compiler/Compiler.h"
#include "tile/Machine/Simulation.h"
#include "tile/Nest/Calibration.h"
#include "tile/Nest/Program.h"

#include <nanobind/stl/map.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/unique_ptr.h>
#include <nanobind/stl/vector.h>

using namespace mlir;
using namespace mlir::tile;
using python::LaunchError;
namespace nb = nanobind;
using namespace nb::literals;
using Unlocked = nb::call_guard<nb::gil_scoped_release>;

static std::vector<python::Place>
toPlaces(const std::vector<frontend::SourcePosition> &positions) {
  std::vector<python::Place> places;
  for (const auto &[file, line, column] : positions)
    places.emplace_back(file, line, column);
  return places;
}

static machine::Node parse(const std::string &text,
                           const std::string &name = "the machine") {
  llvm::Expected<machine::Node> root = machine::parse(text, name);
  return root ? std::move(*root)
              : throw LaunchError(LaunchError::Value,
                                  toString(root.takeError()));
}

/// Cuts the slots of a call into those of each parameter.
static SmallVector<nest::Argument> toArguments(TypeRange types,
                                               ArrayRef<int64_t> slots) {
  SmallVector<nest::Argument> arguments;
  for (Type type : types) {
    auto view = dyn_cast<ViewType>(type);
    ArrayRef<int64_t> own = slots.take_front(view ? 1 + 2 * view.getRank() : 1);
    arguments.push_back({SmallVector<int64_t>(own)});
    slots = slots.drop_front(own.size());
  }
  return arguments;
}

static nest::ProgramOp getProgram(python::Program &source) {
  return *source.getModule().getOps<nest::ProgramOp>().begin();
}

namespace {
/// What Python says of the calling thread's run, beside its arguments.
struct PendingRun {
  double timeout = nest::RunOptions().timeout;
  /// Whether the other ranks have heard from this one.
  bool hasStarted = false;
};
thread_local PendingRun pending;

class NestedProgram : public python::Executable {
public:
  NestedProgram(const std::string &text, std::shared_ptr<nest::Session> session,
                nb::callable compile)
      : source(text), session(std::move(session)), compile(std::move(compile)),
        program(getProgram(source), [this](const std::string &kernel,
                                           const std::string &architecture) {
          nb::gil_scoped_acquire locked;
          auto image = nb::cast<nb::bytes>(this->compile(kernel, architecture));
          return std::string(image.c_str(), image.size());
        }) {
    // A write to a read-only array is refused when it comes.
    written.resize(program.getOp().getNumArguments());
  }

  void launch(const python::Call &call,
              std::span<const int64_t> slots) override {
    if (call.device != python::kHost)
      throw LaunchError(LaunchError::Value,
                        "expected a program's arrays to be on the host, got "
                        "one on a GPU; a scatter takes rows there");
    SmallVector<nest::Argument> arguments = toArguments(
        program.getOp().getArgumentTypes(), {slots.data(), slots.size()});
    for (auto [argument, actual] : llvm::zip(arguments, call.actuals))
      argument.isReadOnly = actual.readOnly;
    python::Interruption interruption;
    pending.hasStarted = true;
    try {
      program.run(*session, arguments,
                  {pending.timeout, [&] { return interruption.poll(); }});
    } catch (const nest::Error &) {
      interruption.rethrow();
      throw;
    }
    interruption.rethrow();
  }

private:
  python::Program source;
  std::shared_ptr<nest::Session> session;
  nb::callable compile;
  nest::Program program;
};
} // namespace

static void bindMachines(nb::module_ &module) {
  module.def("check_machine",
             [](const std::string &text, const std::string &name) {
               parse(text, name);
             });
  module.def(
      "discover_machine",
      [] { return machine::print(nest::joinRanks(nest::discoverRank())); },
      Unlocked());
  module.def(
      "get_default_machine",
      [] { return machine::print(nest::getDefaultMachine()); }, Unlocked());
  module.def(
      "get_local_machine",
      [] { return machine::print(nest::getLocalMachine()); }, Unlocked());
  module.def(
      "calibrate",
      [](const std::string &text) {
        return machine::print(nest::calibrate(parse(text)));
      },
      Unlocked());
  module.def("get_rank", nest::getRank, Unlocked());
  module.def("count_ranks", nest::countRanks, Unlocked());
  module.def(
      "simulate",
      [](const std::string &text, double compute, double bytes, int64_t steps,
         double noise, uint8_t schedule, int64_t admitted, bool onGpu,
         uint64_t seed, bool traces) {
        std::string trace;
        llvm::raw_string_ostream stream(trace);
        llvm::Expected<machine::Simulated> result = machine::simulate(
            parse(text),
            {compute, bytes, steps, noise,
             static_cast<machine::Schedule>(schedule), admitted, onGpu, seed},
            traces ? &stream : nullptr);
        if (!result)
          throw LaunchError(LaunchError::Value, toString(result.takeError()));
        return std::tuple(result->seconds, result->workers, trace);
      },
      Unlocked());

  nb::class_<nest::Session>(module, "Session")
      .def("__init__",
           [](nest::Session *self, const std::string &text,
              const std::string &hostTarget) {
             new (self) nest::Session(parse(text), hostTarget);
           })
      .def("count_levels",
           [](const nest::Session &self, bool amongPeers) {
             const machine::Site &top = self.getTop();
             return top.getHeight() -
                    (amongPeers && top.level == machine::Level::Network);
           })
      .def("get_gpu_target", [](const nest::Session &self) {
        const machine::Site &site = machine::findGpuSite(self.getOwnSite());
        return site.resources.isGpu ? site.target : "";
      });
}

/// Those of the cores, or of the first GPU; of a typical one, if there is none.
static machine::Resources getResources(const std::string &text, bool onGpu) {
  machine::Site top = machine::makeSites(parse(text));
  if (onGpu && !machine::findGpuSite(top).resources.isGpu)
    top = machine::makeSites({.children = {{.level = machine::Level::Gpu}}});
  return (onGpu ? machine::findGpuSite(top) : top).resources;
}

static void bindCosts(nb::module_ &module) {
  nb::class_<nest::Cost>(module, "Cost")
      .def_ro("seconds", &nest::Cost::seconds)
      .def_ro("resources", &nest::Cost::resources)
      .def_ro("is_guess", &nest::Cost::isGuess)
      .def("get_bound", &nest::Cost::getBound);
  module.def("count_saturating", [](const std::string &machine, bool onGpu) {
    return getResources(machine, onGpu).saturating;
  });
  module.def(
      "predict_kernel",
      [](const std::string &text, nb::handle grid,
         const std::vector<int64_t> &slots, const std::string &machine,
         bool onGpu) {
        python::Program source(text);
        KernelOp kernel = source.getKernel();
        return nest::predict(kernel, python::readGrid(grid),
                             toArguments(kernel.getArgumentTypes(), slots),
                             getResources(machine, onGpu));
      },
      "text"_a, "grid"_a.none(), "slots"_a, "machine"_a, "on_gpu"_a);
  module.def("predict_program", [](const std::string &text,
                                   const std::vector<int64_t> &slots,
                                   const nest::Session &session) {
    python::Program source(text);
    nest::ProgramOp op = getProgram(source);
    nest::Program program(op);
    nest::Prediction prediction = program.predict(
        session.getTop(), toArguments(op.getArgumentTypes(), slots));
    std::vector<std::tuple<std::string, int64_t, std::vector<python::Place>,
                           nest::Cost>>
        steps;
    for (const nest::Step &step : prediction.steps) {
      std::string name = step.op->getName().stripDialect().str();
      if (auto launch = dyn_cast<nest::LaunchOp>(step.op))
        name += " " + launch.getKernel().rsplit('.').first.str();
      Message where =
          toMessage(Diagnostic(step.op->getLoc(), DiagnosticSeverity::Remark));
      steps.emplace_back(name, step.depth, toPlaces(where.positions),
                         step.cost);
    }
    return std::pair(prediction.total, steps);
  });
}

void python::bindNest(nb::module_ &module) {
  nb::register_exception_translator(
      [](const std::exception_ptr &thrown, void *) {
        try {
          std::rethrow_exception(thrown);
        } catch (const nest::Error &error) {
          // The next translator takes it.
          throw LaunchError(LaunchError::Runtime, error.what(),
                            toPlaces(error.positions));
        }
      });
  bindMachines(module);
  bindCosts(module);
  module.def(
      "load_program",
      [](const std::string &text, std::shared_ptr<nest::Session> session,
         nb::typed<nb::callable, nb::bytes(std::string, std::string)> compile)
          -> std::unique_ptr<Executable> {
        return std::make_unique<NestedProgram>(text, std::move(session),
                                               std::move(compile));
      });
  module.def("prepare_run", [](double timeout) { pending = {timeout}; });
  module.def(
      "abandon_run",
      [](const std::string &cause) {
        if (!pending.hasStarted)
          nest::abandonRun(cause, {pending.timeout});
      },
      Unlocked());
}
