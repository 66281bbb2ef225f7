//===- RunMain.cpp - tile-run ---------------------------------------------===//

#include "Machine.h"
#include "Source.h"
#include "Support.h"
#include "tile/Analysis/Interface.h"
#include "tile/Dialect/Tile/Transforms/Passes.h"
#include "tile/Tools/Tools.h"

#include "mlir/Pass/PassManager.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/StringSaver.h"

#include <chrono>

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::tools;
namespace cl = llvm::cl;

static constexpr llvm::StringLiteral kOverview = R"(Runs a tile kernel

  The program is tile IR, or an artifact of tile-translate. Each argument is a
  number, an array in a .npy file, or a new array such as zeros:3x4. An array
  can be sliced and transposed as in NumPy: 'a.npy[1:,::-1].T'. A nest.program
  takes no grid, and runs on the whole machine.

  tile-run vector_add.mlir --target=cpu --grid=1 x.npy y.npy zeros:1000 \
      --save out=sum.npy
)";

namespace {
struct RunOptions {
  cl::OptionCategory category{"tile-run options"};
  cl::opt<std::string> input{cl::Positional, cl::Required,
                             cl::desc("<program>"), cl::cat(category)};
  cl::list<std::string> arguments{cl::Positional, cl::desc("<arguments>..."),
                                  cl::cat(category)};
  cl::opt<std::string> target{
      "target", cl::Required, cl::value_desc("name"),
      cl::desc("interp, cpu, cuda, or sim:ARCH such as sim:sm_90a"),
      cl::cat(category)};
  cl::opt<std::string> grid{"grid", cl::value_desc("x[,y[,z]]"),
                            cl::desc("The number of blocks along each axis"),
                            cl::cat(category)};
  cl::opt<std::string> kernel{
      "kernel", cl::value_desc("name"),
      cl::desc("Which kernel to run, if there are several"), cl::cat(category)};
  cl::list<std::string> saves{
      "save", cl::value_desc("argument=file"),
      cl::desc("Save an argument's whole array after the run"),
      cl::cat(category)};
  cl::list<std::string> prints{
      "print", cl::value_desc("argument"),
      cl::desc("Print an argument's whole array after the run"),
      cl::cat(category)};
  cl::opt<unsigned> repeat{
      "repeat", cl::value_desc("count"),
      cl::desc("Then launch this many more times, and print the mean time"),
      cl::cat(category)};
  cl::opt<std::string> cpu{
      "cpu", cl::value_desc("name"),
      cl::desc("For cpu: the processor to compile for (default: native)"),
      cl::cat(category)};
  OmpRuntimeOption ompRuntime{category};
  cl::opt<std::string> architecture{
      "arch", cl::value_desc("name"),
      cl::desc("For cuda: what to compile for (default: the device's own)"),
      cl::cat(category)};
  cl::opt<uint64_t> seed{"seed", cl::value_desc("number"),
                         cl::desc("For sim: chooses how threads interleave"),
                         cl::cat(category)};
  TraceOptions trace{category};
};

/// An array to save, or to print if there is no path.
struct Output {
  Array *array;
  std::string path;
};

/// One run, from the command line to the results.
class Runner {
public:
  explicit Runner(const RunOptions &options)
      : options(options), source(options.trace) {}

  LogicalResult run();

private:
  LogicalResult checkFlags() const;
  LogicalResult parseGrid();
  LogicalResult readArgumentsFor(const runtime::LaunchDescription &description);
  LogicalResult loadProgram(std::unique_ptr<llvm::MemoryBuffer> buffer);
  LogicalResult loadNestedProgram();
  LogicalResult loadArtifact(const llvm::MemoryBuffer &buffer);
  const Argument *findArray(StringRef name) const;
  LogicalResult planOutputs();
  LogicalResult launch(Loaded &code);

  const RunOptions &options;
  SourceContext source;
  OwningOpRef<ModuleOp> module;
  runtime::Grid grid = {1, 1, 1};
  size_t kernelIndex = 0;
  std::vector<Argument> arguments;
  std::vector<Output> outputs;
  std::unique_ptr<Machine> machine;
  std::unique_ptr<Loaded> nested;
};
} // namespace

LogicalResult Runner::checkFlags() const {
  using Rule = std::pair<const cl::Option *, StringRef>;
  for (auto [flag, target] :
       {Rule(&options.cpu, "cpu"), Rule(&options.ompRuntime, "cpu"),
        Rule(&options.architecture, "cuda"), Rule(&options.seed, "sim")})
    if (flag->getNumOccurrences() &&
        !StringRef(options.target).starts_with(target))
      return reportError("expected a {0} target beside --{1}, got '{2}'",
                         target, flag->ArgStr, options.target.getValue());
  return success();
}

LogicalResult Runner::parseGrid() {
  SmallVector<StringRef> sizes;
  StringRef(options.grid).split(sizes, ',');
  bool malformed = sizes.size() > grid.size();
  for (auto [text, size] : llvm::zip(sizes, grid))
    malformed |= text.trim().getAsInteger(10, size);
  if (malformed)
    return reportError("expected a grid of one to three sizes, such as 4,2, "
                       "got '{0}'",
                       options.grid.getValue());
  int64_t blocks = 0;
  return check(runtime::countBlocks(grid, blocks));
}

LogicalResult
Runner::readArgumentsFor(const runtime::LaunchDescription &description) {
  if (failed(
          check(runtime::findKernel(description, options.kernel, kernelIndex))))
    return failure();
  FailureOr<std::vector<Argument>> read =
      readArguments(description.kernels[kernelIndex], options.arguments);
  if (failed(read))
    return failure();
  arguments = std::move(*read);
  return planOutputs();
}

/// The names and parameters of `kernels`, as if they had been compiled.
template <typename Entry>
static runtime::LaunchDescription describe(const SmallVector<Entry> &kernels) {
  runtime::LaunchDescription description;
  for (Entry kernel : kernels) {
    MLIRContext *context = kernel.getContext();
    SmallVector<ParameterAttr> parameters;
    for (auto [index, type] : llvm::enumerate(kernel.getArgumentTypes()))
      parameters.push_back(ParameterAttr::get(
          context,
          StringAttr::get(context, getArgumentName(kernel.getArgument(index))),
          type,
          /*written=*/false, FactsAttr()));
    addVariant(description,
               InterfaceAttr::get(context, kernel.getSymNameAttr(), parameters),
               kernel.getSymName());
  }
  return description;
}

LogicalResult Runner::loadNestedProgram() {
  for (const cl::Option *flag : std::initializer_list<const cl::Option *>{
           &options.grid, &options.cpu, &options.ompRuntime,
           &options.architecture, &options.seed})
    if (flag->getNumOccurrences())
      return reportError("expected no --{0} for a nest.program", flag->ArgStr);
  auto programs =
      llvm::to_vector_of<nest::ProgramOp>(module->getOps<nest::ProgramOp>());
  if (failed(readArgumentsFor(describe(programs))))
    return failure();
  nested = loadNested(programs[kernelIndex], options.target);
  return success(nested != nullptr);
}

LogicalResult Runner::loadProgram(std::unique_ptr<llvm::MemoryBuffer> buffer) {
  module = source.parse(std::move(buffer));
  if (!module)
    return failure();
  if (!module->getOps<nest::ProgramOp>().empty())
    return loadNestedProgram();
  PassManager checker(module->getContext());
  bool isForGpu = options.target != "interp" && options.target != "cpu";
  checker.addPass(createCheckProgramPass({isForGpu ? "tilegpu" : ""}));
  if (failed(checker.run(*module)))
    return failure();

  auto kernels = llvm::to_vector_of<KernelOp>(module->getOps<KernelOp>());
  for (KernelOp kernel : kernels)
    if (getInterface(kernel))
      return kernel.emitError("expected a kernel that has not been lowered");
  llvm::erase_if(kernels, std::not_fn(&KernelOp::isPublic));
  if (failed(readArgumentsFor(describe(kernels))))
    return failure();
  KernelOp chosen = kernels[std::exchange(kernelIndex, 0)];
  for (KernelOp kernel : kernels)
    if (kernel != chosen)
      kernel.setPrivate();
  return machine->load(chosen, arguments);
}

LogicalResult Runner::loadArtifact(const llvm::MemoryBuffer &buffer) {
  if (!options.ompRuntime.empty())
    return reportError("expected tile IR beside --omp-runtime, got compiled "
                       "code in '{0}'",
                       buffer.getBufferIdentifier());
  if (!options.cpu.empty() || !options.architecture.empty())
    return reportError("expected tile IR beside --cpu or --arch, got compiled "
                       "code in '{0}'",
                       buffer.getBufferIdentifier());
  FailureOr<runtime::LaunchDescription> description = machine->load(buffer);
  if (failed(description))
    return failure();
  return readArgumentsFor(*description);
}

const Argument *Runner::findArray(StringRef name) const {
  llvm::ListSeparator comma;
  std::string known;
  for (auto [number, argument] : llvm::enumerate(arguments)) {
    if (!argument.array)
      continue;
    if (name == argument.parameter.name || name == std::to_string(number))
      return &argument;
    known += llvm::formatv("{0}{1} or {2}", StringRef(comma),
                           argument.parameter.name, number);
  }
  (void)reportError("expected the name or number of an array argument ({0}), "
                    "got '{1}'",
                    known, name);
  return nullptr;
}

LogicalResult Runner::planOutputs() {
  for (StringRef save : options.saves) {
    auto [name, path] = save.split('=');
    if (path.empty())
      return reportError("expected --save ARGUMENT=FILE, got '{0}'", save);
    const Argument *saved = findArray(name);
    if (!saved)
      return failure();
    // An array may go back to its own file, but over nothing else that we use.
    bool isTaken = isSameFile(options.input, path);
    for (const Argument &other : arguments)
      isTaken |= other.array != saved->array && !other.path.empty() &&
                 isSameFile(other.path, path);
    for (const Output &other : outputs)
      isTaken |= isSameFile(other.path, path);
    if (isTaken)
      return reportError(
          "will not save '{0}' over '{1}', which holds something "
          "else in this run",
          name, path);
    outputs.push_back({saved->array.get(), path.str()});
  }
  for (StringRef name : options.prints) {
    const Argument *printed = findArray(name);
    if (!printed)
      return failure();
    outputs.push_back({printed->array.get(), ""});
  }
  return success();
}

LogicalResult Runner::launch(Loaded &code) {
  if (failed(code.bind(kernelIndex, arguments)) || failed(code.run(grid, 1)))
    return failure();
  OutputFiles files;
  if (!code.hasResults())
    return code.run(grid, options.repeat);
  for (auto &[array, path] : outputs)
    if (failed(code.fetch(*array)) ||
        failed(path.empty() ? files.stage("-", toText(*array))
                            : files.stage(path, toNpy(*array))))
      return failure();

  if (unsigned times = options.repeat) {
    auto start = std::chrono::steady_clock::now();
    if (failed(code.run(grid, times)))
      return failure();
    std::chrono::duration<double, std::milli> elapsed =
        std::chrono::steady_clock::now() - start;
    if (failed(
            files.stage("-", llvm::formatv("{0:f6} ms a launch (mean of {1})\n",
                                           elapsed.count() / times, times))))
      return failure();
  }
  return files.commit();
}

LogicalResult Runner::run() {
  if (options.grid.getNumOccurrences() && failed(parseGrid()))
    return failure();
  machine = Machine::create({options.target, options.cpu, options.architecture,
                             options.seed, options.ompRuntime});
  if (!machine || failed(checkFlags()))
    return failure();
  std::unique_ptr<llvm::MemoryBuffer> buffer = readFile(options.input);
  if (!buffer)
    return failure();
  bool isProgram = runtime::identifyArtifact(buffer->getBuffer()) ==
                   runtime::ArtifactKind::Unknown;
  if (failed(isProgram ? loadProgram(std::move(buffer))
                       : loadArtifact(*buffer)))
    return failure();
  if (!nested && !options.grid.getNumOccurrences())
    return reportError("expected a --grid for a kernel");
  return launch(nested ? *nested : *machine);
}

static bool isNegativeNumber(StringRef word) {
  return word.consume_front("-") && !word.empty() &&
         (llvm::isDigit(word.front()) || word.front() == '.' || word == "inf" ||
          word == "nan");
}

int tile::runMain(int argc, char **argv) {
  llvm::InitLLVM init(argc, argv);
  // A leading space keeps a negative number from being taken for a flag.
  llvm::BumpPtrAllocator allocator;
  SmallVector<const char *> words(argv, argv + argc);
  for (const char *&word : words)
    if (isNegativeNumber(word))
      word = llvm::StringSaver(allocator).save(Twine(" ") + word).data();

  RunOptions options;
  parseCommandLine(words, options.category, kOverview);
  return succeeded(Runner(options).run()) ? EXIT_SUCCESS : EXIT_FAILURE;
}
