//===- MachineMain.cpp - tile-machine -------------------------------------===//

#include "Support.h"
#include "tile/Machine/Simulation.h"
#include "tile/Nest/Calibration.h"
#include "tile/Nest/Error.h"
#include "tile/Nest/Session.h"
#include "tile/Tools/Tools.h"

#include "llvm/Support/InitLLVM.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::tools;
using machine::Node;
using machine::Schedule;
namespace cl = llvm::cl;

static constexpr llvm::StringLiteral kOverview =
    R"(Describes and measures a machine

  Finds the cores, caches, memories and GPUs, times them, and writes them as JSON.
  Under mpirun, it does so for every rank and the network between them.

  tile-machine -o machine.json
  tile-machine --from machine.json --simulate=gated --compute=3e-3 --bytes=1e7
)";

namespace {
struct Options {
  cl::OptionCategory category{"tile-machine options"};
  cl::opt<std::string> output{"o", cl::init("-"), cl::value_desc("file"),
                              cl::desc("Where to write the machine"),
                              cl::cat(category)};
  cl::opt<std::string> from{"from", cl::value_desc("file"),
                            cl::desc("Take the tree from this file"),
                            cl::cat(category)};
  cl::opt<bool> findOnly{"no-calibrate", cl::desc("Measure nothing"),
                         cl::cat(category)};

  cl::opt<Schedule> schedule{
      "simulate",
      cl::desc("Run workers that compute and move bytes in turn, on paper"),
      cl::values(clEnumValN(Schedule::LockStep, "lock-step",
                            "with a barrier after each phase"),
                 clEnumValN(Schedule::Free, "free", "with no barriers"),
                 clEnumValN(Schedule::Gated, "gated",
                            "with a few at a time in the memory phase")),
      cl::cat(category)};
  cl::opt<double> compute{"compute", cl::value_desc("seconds"),
                          cl::desc("Of a worker's compute phase"),
                          cl::cat(category)};
  cl::opt<double> bytes{"bytes", cl::value_desc("number"),
                        cl::desc("Of a worker's memory phase"),
                        cl::cat(category)};
  cl::opt<int64_t> steps{"steps", cl::init(100), cl::value_desc("count"),
                         cl::desc("How often each phase comes (default: 100)"),
                         cl::cat(category)};
  cl::opt<double> noise{"noise", cl::value_desc("fraction"),
                        cl::desc("The mean delay of a compute phase"),
                        cl::cat(category)};
  cl::opt<int64_t> admit{
      "admit", cl::value_desc("count"),
      cl::desc("For a gate (default: as many as saturate the memory)"),
      cl::cat(category)};
  cl::opt<bool> onGpu{"gpu",
                      cl::desc("The workers are multiprocessors, not cores"),
                      cl::cat(category)};
  cl::opt<uint64_t> seed{"seed", cl::value_desc("number"),
                         cl::desc("For the noise"), cl::cat(category)};
  cl::opt<std::string> trace{"trace", cl::value_desc("file"),
                             cl::desc("Where to write a trace for Perfetto"),
                             cl::cat(category)};
};
} // namespace

static LogicalResult checkFlags(const Options &options) {
  bool simulates = options.schedule.getNumOccurrences();
  for (const cl::Option *flag : std::initializer_list<const cl::Option *>{
           &options.compute, &options.bytes, &options.steps, &options.noise,
           &options.admit, &options.onGpu, &options.seed, &options.trace})
    if (flag->getNumOccurrences() && !simulates)
      return reportError("expected --simulate beside --{0}", flag->ArgStr);
  if (simulates && !(options.compute.getNumOccurrences() &&
                     options.bytes.getNumOccurrences()))
    return reportError("expected --compute and --bytes beside --simulate");
  if (!options.trace.empty() && !options.from.empty() &&
      isSameFile(options.trace, options.from))
    return reportError("will not write a trace over the machine in '{0}'",
                       options.from.getValue());
  return success();
}

static FailureOr<Node> readMachine(StringRef path) {
  std::unique_ptr<llvm::MemoryBuffer> file = readFile(path);
  if (!file)
    return failure();
  llvm::Expected<Node> root = machine::parse(file->getBuffer(), path);
  if (!root)
    return reportError(toString(root.takeError()));
  return *root;
}

static LogicalResult simulate(const Node &root, const Options &options,
                              OutputFiles &files) {
  std::string trace;
  llvm::raw_string_ostream stream(trace);
  llvm::Expected<machine::Simulated> result = machine::simulate(
      root,
      {options.compute, options.bytes, options.steps, options.noise,
       options.schedule, options.admit, options.onGpu, options.seed},
      options.trace.empty() ? nullptr : &stream);
  if (!result)
    return reportError(toString(result.takeError()));
  if (!options.trace.empty() &&
      failed(files.stage(options.trace, std::move(trace))))
    return failure();
  return files.stage(
      options.output,
      llvm::formatv("simulated {0} workers: {1:e4} s, or {2:e4} s a step\n",
                    result->workers, result->seconds,
                    result->seconds / static_cast<double>(options.steps)));
}

static LogicalResult run(const Options &options) {
  bool simulates = options.schedule.getNumOccurrences();
  if (failed(checkFlags(options)))
    return failure();
  FailureOr<Node> root = !options.from.empty() ? readMachine(options.from)
                         : simulates ? nest::getDefaultMachine()
                                     : nest::joinRanks(nest::discoverRank());
  if (failed(root))
    return failure();
  bool isFirst = nest::getRank() == 0;
  if (!simulates && !options.findOnly)
    root = nest::calibrate(*root, [&](StringRef step) {
      if (isFirst)
        llvm::errs() << step << "\n";
    });
  if (!isFirst)
    return success();
  OutputFiles files;
  if (failed(simulates ? simulate(*root, options, files)
                       : files.stage(options.output, machine::print(*root))))
    return failure();
  return files.commit();
}

int tile::machineMain(int argc, char **argv) {
  llvm::InitLLVM init(argc, argv);
  Options options;
  parseCommandLine(ArrayRef(argv, argc), options.category, kOverview);
  try {
    return succeeded(run(options)) ? EXIT_SUCCESS : EXIT_FAILURE;
  } catch (const nest::Error &error) {
    (void)reportError(error.what());
    return EXIT_FAILURE;
  }
}
