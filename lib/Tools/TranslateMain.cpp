//===- TranslateMain.cpp - tile-translate ---------------------------------===//

#include "Source.h"
#include "Support.h"
#include "tile/Compiler/Compiler.h"
#include "tile/Compiler/Parser.h"
#include "tile/Frontend/TileIR.h"
#include "tile/Tools/Tools.h"

#include "llvm/Support/InitLLVM.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::tools;
namespace cl = llvm::cl;

namespace {
struct TranslateOptions {
  cl::OptionCategory category{"tile-translate options"};
  cl::list<std::string> inputs{cl::Positional, cl::OneOrMore,
                               cl::desc("<tile programs>"), cl::cat(category)};
  cl::opt<std::string> output{"o", cl::init("-"), cl::value_desc("file"),
                              cl::desc("Where to write (default: stdout)"),
                              cl::cat(category)};
  cl::opt<std::string> target{
      "target", cl::value_desc("name"),
      cl::desc("cpu, or a GPU architecture such as sm_80 or sm_90a; for a "
               "bundle, several, with commas"),
      cl::cat(category)};
  cl::opt<std::string> cpu{
      "cpu", cl::init("native"), cl::value_desc("name"),
      cl::desc("The processor, as LLVM names it (default: native)"),
      cl::cat(category)};
  cl::opt<std::string> triple{
      "triple", cl::desc("The CPU's target triple (default: the host's)"),
      cl::cat(category)};
  OmpRuntimeOption ompRuntime{category};
  cl::opt<OutputKind> emit{
      "emit", cl::desc("What to write (default: obj for cpu, otherwise ptx)"),
      cl::values(
          clEnumValN(OutputKind::Ptx, "ptx", "PTX text"),
          clEnumValN(OutputKind::Cubin, "cubin", "GPU machine code, by ptxas"),
          clEnumValN(OutputKind::Object, "obj", "A CPU object file"),
          clEnumValN(OutputKind::Assembly, "asm", "Assembly text"),
          clEnumValN(OutputKind::LLVM, "llvm", "LLVM IR"),
          clEnumValN(OutputKind::Header, "header", "A C header"),
          clEnumValN(
              OutputKind::Bundle, "bundle",
              "An object for several targets, which the runtime chooses from"),
          clEnumValN(OutputKind::BundleHeader, "bundle-header",
                     "The C header of a bundle")),
      cl::cat(category)};
  cl::opt<std::string> name{
      "name", cl::init("kernels"),
      cl::desc("The name of a bundle, in C (default: kernels)"),
      cl::cat(category)};
  cl::opt<bool> importTileIR{
      "import-tileir",
      cl::desc(
          "Write NVIDIA's Tile IR bytecode as a tile program, and not as code"),
      cl::cat(category)};
  TraceOptions trace{category};
};
} // namespace

static std::string spell(ModuleOp module) {
  std::string text;
  llvm::raw_string_ostream stream(text);
  module.print(stream);
  return text;
}

/// All the inputs as one module. Null once an error is reported.
static OwningOpRef<ModuleOp> readInputs(const TranslateOptions &options,
                                        SourceContext &source) {
  OwningOpRef<ModuleOp> module;
  for (const std::string &input : options.inputs) {
    std::unique_ptr<llvm::MemoryBuffer> buffer = readFile(input);
    if (!buffer)
      return nullptr;
    if (options.importTileIR && !tileir::isTileIR(buffer->getBuffer())) {
      (void)reportError("expected '{0}' to be Tile IR bytecode", input);
      return nullptr;
    }
    OwningOpRef<ModuleOp> parsed = source.parse(std::move(buffer));
    if (!parsed || (module && failed(joinPrograms(*module, *parsed))))
      return nullptr;
    if (!module)
      module = std::move(parsed);
  }
  return module;
}

static LogicalResult translate(const TranslateOptions &options) {
  if (options.importTileIR ? options.target.getNumOccurrences() ||
                                 options.emit.getNumOccurrences()
                           : !options.target.getNumOccurrences())
    return reportError("expected --target, or else --import-tileir alone");
  bool isCpu = options.target == "cpu";
  bool isBundle = options.emit == OutputKind::Bundle ||
                  options.emit == OutputKind::BundleHeader;
  if (!isBundle && (options.name.getNumOccurrences() ||
                    StringRef(options.target).contains(',')))
    return reportError("expected --emit=bundle or --emit=bundle-header beside "
                       "--name or several targets");
  if (!isCpu && !isBundle &&
      (options.cpu.getNumOccurrences() || options.triple.getNumOccurrences()))
    return reportError("expected --target=cpu beside --cpu or --triple, got "
                       "'{0}'",
                       options.target.getValue());
  if (!isCpu && !isBundle && options.ompRuntime.getNumOccurrences())
    return reportError("expected --target=cpu beside --omp-runtime, got '{0}'",
                       options.target.getValue());
  for (const std::string &input : options.inputs)
    if (isSameFile(input, options.output))
      return reportError("'{0}' is the input; choose another output",
                         options.output.getValue());

  OutputKind kind = isCpu ? OutputKind::Object : OutputKind::Ptx;
  if (options.emit.getNumOccurrences())
    kind = options.emit;
  if ((kind == OutputKind::Object || kind == OutputKind::Cubin ||
       kind == OutputKind::Bundle) &&
      options.output == "-" && llvm::outs().is_displayed())
    return reportError("the output is binary; name a file with -o");

  SourceContext source(options.trace);
  OwningOpRef<ModuleOp> module = readInputs(options, source);
  if (!module)
    return failure();
  FailureOr<std::string> artifact =
      options.importTileIR
          ? spell(*module)
          : compile(*module, {.target = options.target,
                              .cpu = options.cpu,
                              .triple = options.triple,
                              .output = kind,
                              .name = options.name,
                              .ompRuntime = options.ompRuntime});
  OutputFiles files;
  if (failed(artifact) ||
      failed(files.stage(options.output, std::move(*artifact))))
    return failure();
  return files.commit();
}

int tile::translateMain(int argc, char **argv) {
  llvm::InitLLVM init(argc, argv);
  TranslateOptions options;
  parseCommandLine({argv, argv + argc}, options.category,
                   "Compiles a tile program for a GPU or a CPU\n");
  return succeeded(translate(options)) ? EXIT_SUCCESS : EXIT_FAILURE;
}
