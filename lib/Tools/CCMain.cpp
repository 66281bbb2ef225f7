//===- CCMain.cpp - tile-cc -----------------------------------------------===//

#include "Source.h"
#include "Support.h"
#include "tile/Conversion/OpenMPToRuntime/Passes.h"
#include "tile/Frontend/C.h"
#include "tile/Target/CPU/Export.h"
#include "tile/Target/LLVM/Support.h"
#include "tile/Tools/Tools.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/FileUtilities.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Support/thread.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/TargetParser/Host.h"

#include <deque>

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::tools;
namespace cl = llvm::cl;
namespace path = llvm::sys::path;

/// Clang's parser and our importer recurse as deeply as the source nests.
static constexpr unsigned kStackBytes = 1 << 30;

/// Those after -f that mean the same to us as to Clang.
static constexpr StringLiteral kFeatures[] = {"openmp",
                                              "PIC",
                                              "pic",
                                              "no-strict-aliasing",
                                              "wrapv",
                                              "fp-contract=on",
                                              "fp-contract=off"};

namespace {
enum class Stage { Program, Object, Assembly, LLVM, MLIR };

struct CCOptions {
  using Words = cl::list<std::string>;

  cl::OptionCategory category{"tile-cc options"};
  Words inputs{cl::Positional, cl::OneOrMore,
               cl::desc("<.c and .mlir files, objects and libraries>"),
               cl::cat(category)};
  cl::opt<std::string> output{"o", cl::value_desc("file"),
                              cl::desc("Where to write"), cl::cat(category)};
  cl::opt<Stage> stage{
      cl::desc("What to write, if not a program:"), cl::init(Stage::Program),
      cl::values(clEnumValN(Stage::Object, "c", "An object"),
                 clEnumValN(Stage::Assembly, "S", "Assembly text"),
                 clEnumValN(Stage::LLVM, "emit-llvm", "LLVM IR"),
                 clEnumValN(Stage::MLIR, "emit-mlir",
                            "The llvm and omp dialects, before any pass")),
      cl::cat(category)};
  OmpRuntimeOption ompRuntime{category};
  cl::opt<std::string> triple{
      "triple",
      cl::desc("For x86_64, aarch64 or riscv32 (default: the host's)"),
      cl::cat(category)};
  cl::opt<std::string> architecture{
      "march", cl::value_desc("name"),
      cl::desc("The processor's features, as Clang names them"),
      cl::cat(category)};
  cl::opt<unsigned> level{"O",
                          cl::Prefix,
                          cl::init(2),
                          cl::value_desc("level"),
                          cl::desc("Optimise, from 0 to 3 (default: 2)"),
                          cl::cat(category)};
  cl::opt<std::string> standard{"std", cl::desc("The version of C"),
                                cl::cat(category)};
  Words includes{"I", cl::Prefix, cl::desc("Search for headers"),
                 cl::cat(category)};
  Words defines{"D", cl::Prefix, cl::desc("Define a macro"), cl::cat(category)};
  Words warnings{"W", cl::AlwaysPrefix, cl::desc("Set a warning of Clang's"),
                 cl::cat(category)};
  Words features{"f", cl::AlwaysPrefix,
                 cl::desc("no-strict-aliasing, wrapv or fp-contract=off"),
                 cl::cat(category)};
  Words folders{"L", cl::Prefix, cl::desc("Search for libraries"),
                cl::cat(category)};
  Words libraries{"l", cl::Prefix, cl::desc("Link a library"),
                  cl::cat(category)};
  cl::opt<bool> shared{"shared", cl::desc("Link a shared library"),
                       cl::cat(category)};
  TraceOptions trace{category};
};
} // namespace

static bool isSource(StringRef file) {
  return file.ends_with(".c") || file.ends_with(".mlir");
}

static bool isForLinker(StringRef flag) { return flag.starts_with("-Wl,"); }

static void spellFlags(const CCOptions::Words &words,
                       std::vector<std::string> &flags) {
  for (const std::string &word : words)
    flags.push_back(("-" + words.ArgStr + word).str());
}

static FailureOr<llvm::Triple> checkTriple(StringRef name) {
  llvm::Triple triple(llvm::Triple::normalize(
      name.empty() ? llvm::sys::getProcessTriple() : name));
  bool isHosted = triple.isOSLinux() && !triple.isX32() &&
                  triple.getEnvironment() != llvm::Triple::GNUILP32 &&
                  (triple.getArch() == llvm::Triple::x86_64 ||
                   triple.getArch() == llvm::Triple::aarch64);
  if (triple.isOSBinFormatELF() &&
      (isHosted || triple.getArch() == llvm::Triple::riscv32))
    return triple;
  return reportError("expected a triple for riscv32, or for 64-bit Linux on "
                     "x86_64 or aarch64, got '{0}'",
                     name);
}

static std::vector<std::string> getClangFlags(const CCOptions &options,
                                              const llvm::Triple &triple) {
  std::vector<std::string> flags = {"--target=" + triple.str()};
  // The cores of a PULP cluster have no atomic instructions.
  if (triple.isRISCV32())
    llvm::append_values(flags, "-march=rv32imc", "-mabi=ilp32");
  if (!options.architecture.empty())
    flags.push_back("-march=" + options.architecture);
  if (!options.standard.empty())
    flags.push_back("-std=" + options.standard);
  for (const CCOptions::Words &words :
       {std::cref(options.includes), std::cref(options.defines),
        std::cref(options.warnings), std::cref(options.features)})
    spellFlags(words, flags);
  std::erase_if(flags, isForLinker);
  return flags;
}

static OwningOpRef<ModuleOp> readModule(StringRef file, SourceContext &source) {
  std::unique_ptr<llvm::MemoryBuffer> buffer = readFile(file);
  // Flang leaves attributes of its own, which mean nothing by now.
  source.getContext().allowUnregisteredDialects();
  OwningOpRef<ModuleOp> module =
      buffer ? source.parse(std::move(buffer)) : nullptr;
  auto checkDialect = [&](Operation *op) -> WalkResult {
    StringRef dialect = op->getName().getDialectNamespace();
    if (op == *module ||
        (op->isRegistered() && (dialect == "llvm" || dialect == "omp")))
      return WalkResult::advance();
    return emitError(op->getLoc(),
                     "expected only llvm and omp operations, got '")
           << op->getName() << "'";
  };
  if (module && module->walk(checkDialect).wasInterrupted())
    return nullptr;
  return module;
}

/// Functions name their own features; those of the last label the object.
static std::unique_ptr<llvm::TargetMachine>
createMachine(ModuleOp module, const llvm::Triple &triple, unsigned level) {
  initializeLLVMTargets();
  LLVMInitializeRISCVTargetInfo();
  LLVMInitializeRISCVTarget();
  LLVMInitializeRISCVTargetMC();
  LLVMInitializeRISCVAsmPrinter();
  std::string features = triple.isRISCV32() ? "+m,+c" : "", error;
  for (auto function : module.getOps<LLVM::LLVMFuncOp>())
    if (function.getTargetFeatures())
      features = function.getTargetFeatures()->getFeaturesString();
  llvm::TargetOptions options;
  options.UseInitArray = true;
  options.MCOptions.ABIName = triple.isRISCV32() ? "ilp32" : "";
  return std::unique_ptr<llvm::TargetMachine>(
      llvm::TargetRegistry::lookupTarget(triple, error)
          ->createTargetMachine(
              triple, "", features, options,
              triple.isOSLinux() ? llvm::Reloc::PIC_ : llvm::Reloc::Static,
              std::nullopt, *llvm::CodeGenOpt::getLevel(level)));
}

static FailureOr<std::string> compile(StringRef file, const CCOptions &options,
                                      SourceContext &source) {
  FailureOr<llvm::Triple> triple = checkTriple(options.triple);
  if (failed(triple) || (file.ends_with(".c") && !readFile(file)))
    return failure();
  MLIRContext *context = &source.getContext();
  OwningOpRef<ModuleOp> module =
      file.ends_with(".c")
          ? c::importFile(file, getClangFlags(options, *triple), context)
          : readModule(file, source);
  if (!module)
    return failure();
  if (options.stage == Stage::MLIR) {
    std::string text;
    llvm::raw_string_ostream(text) << *module << "\n";
    return text;
  }

  StringRef tripleName = LLVM::LLVMDialect::getTargetTripleAttrName();
  if (auto own = (*module)->getAttrOfType<StringAttr>(tripleName)) {
    FailureOr<llvm::Triple> stated = checkTriple(own);
    if (failed(stated))
      return failure();
    if (!options.triple.empty() && stated->getArch() != triple->getArch())
      return reportError("'{0}' is for {1}", file, own.getValue());
    triple = stated;
  }
  std::unique_ptr<llvm::TargetMachine> machine =
      createMachine(*module, *triple, options.level);
  (*module)->setAttr(tripleName, StringAttr::get(context, triple->str()));
  (*module)->setAttr(
      LLVM::LLVMDialect::getDataLayoutAttrName(),
      StringAttr::get(context,
                      machine->createDataLayout().getStringRepresentation()));

  auto pm = PassManager::on<ModuleOp>(context);
  openmp::buildLoweringPipeline(pm, options.ompRuntime);
  if (failed(pm.run(*module)))
    return failure();
  return cpu::exportProgram(*module, *machine, options.level,
                            options.stage == Stage::LLVM ? cpu::CodeForm::LLVM
                            : options.stage == Stage::Assembly
                                ? cpu::CodeForm::Assembly
                                : cpu::CodeForm::Object);
}

static LogicalResult runLinker(std::vector<std::string> command,
                               const char *self) {
  llvm::ErrorOr<std::string> linker = std::errc::no_such_file_or_directory;
  for (StringRef name : {"cc", "clang-22", "clang"})
    linker = linker ? linker : llvm::sys::findProgramByName(name);
  if (!linker)
    return reportError("cannot link: found neither cc nor clang on the PATH");
  // The pool lies beside the tools.
  std::string tool = llvm::sys::fs::getMainExecutable(self, nullptr);
  command.push_back(("-L" + path::parent_path(tool) + "/../lib").str());
  command.insert(command.begin(), *linker);
  if (llvm::sys::ExecuteAndWait(
          *linker, SmallVector<StringRef>(command.begin(), command.end())))
    return reportError("linking failed");
  return success();
}

static LogicalResult buildProgram(const CCOptions &options, StringRef output,
                                  SourceContext &source, const char *self) {
  FailureOr<llvm::Triple> triple = checkTriple(options.triple);
  if (failed(triple))
    return failure();
  if (triple->getArch() !=
      llvm::Triple(llvm::sys::getProcessTriple()).getArch())
    return reportError("cannot link for another processor; use -c");
  FailureOr<SmallVector<std::string>> runtime =
      openmp::getLinkerFlags(options.ompRuntime, &source.getContext());
  if (failed(runtime))
    return failure();

  std::deque<llvm::FileRemover> temporaries;
  auto makeTemporary = [&](StringRef suffix) -> FailureOr<std::string> {
    SmallString<128> file;
    if (std::error_code error =
            llvm::sys::fs::createTemporaryFile("tile-cc", suffix, file))
      return reportError("cannot make a temporary file: {0}", error.message());
    temporaries.emplace_back(file);
    return file.str().str();
  };
  std::vector<std::string> command;
  OutputFiles objects;
  for (const std::string &input : options.inputs) {
    FailureOr<std::string> file = input;
    if (isSource(input)) {
      FailureOr<std::string> code = compile(input, options, source);
      if (failed(code) || failed(file = makeTemporary("o")) ||
          failed(objects.stage(*file, std::move(*code))))
        return failure();
    }
    command.push_back(*file);
  }
  spellFlags(options.warnings, command);
  std::erase_if(command, [](StringRef word) {
    return word.starts_with("-W") && !isForLinker(word);
  });
  spellFlags(options.folders, command);
  spellFlags(options.libraries, command);
  llvm::append_range(command, *runtime);
  if (options.shared)
    command.push_back("-shared");

  // A linker that fails would delete the earlier program.
  FailureOr<std::string> draft = makeTemporary("out");
  if (failed(draft) || failed(objects.commit()))
    return failure();
  llvm::append_values(command, "-o", *draft);
  if (failed(runLinker(command, self)))
    return failure();
  std::unique_ptr<llvm::MemoryBuffer> program = readFile(*draft);
  OutputFiles files;
  if (!program || failed(files.stage(output, program->getBuffer().str())) ||
      failed(files.commit()))
    return failure();
  if (llvm::sys::fs::is_regular_file(output))
    (void)llvm::sys::fs::setPermissions(
        output, llvm::sys::fs::perms(0777 & ~llvm::sys::fs::getUmask()));
  return success();
}

static std::string chooseOutput(const CCOptions &options, StringRef input) {
  if (!options.output.empty())
    return options.output;
  switch (options.stage) {
  case Stage::Program:
    return "a.out";
  case Stage::Object:
    return (path::stem(input) + ".o").str();
  case Stage::Assembly:
    return (path::stem(input) + ".s").str();
  default:
    return "-";
  }
}

static LogicalResult checkOptions(const CCOptions &options) {
  if (options.level > 3)
    return reportError("expected -O0 to -O3, got -O{0}",
                       options.level.getValue());
  for (const std::string &feature : options.features)
    if (!llvm::is_contained(kFeatures, feature))
      return reportError("'-f{0}' is not supported", feature);
  bool links = options.stage == Stage::Program;
  if (!links && options.inputs.size() > 1 && !options.output.empty())
    return reportError("expected one input beside -o, unless linking");
  for (StringRef input : options.inputs) {
    bool isLinkable = input.ends_with(".o") || input.ends_with(".a") ||
                      input.ends_with(".so") || input.contains(".so.");
    if (!isSource(input) && !(links && isLinkable))
      return reportError("expected a .c or .mlir file{0}, got '{1}'",
                         links ? ", an object or a library" : "", input);
    if (isSameFile(input, chooseOutput(options, input)))
      return reportError("'{0}' is the input; choose another output", input);
  }
  return success();
}

static LogicalResult run(const CCOptions &options, const char *self) {
  if (failed(checkOptions(options)))
    return failure();
  SourceContext source(options.trace);
  if (options.stage == Stage::Program)
    return buildProgram(options, chooseOutput(options, ""), source, self);
  OutputFiles files;
  for (const std::string &input : options.inputs) {
    FailureOr<std::string> code = compile(input, options, source);
    if (failed(code) ||
        failed(files.stage(chooseOutput(options, input), std::move(*code))))
      return failure();
  }
  return files.commit();
}

/// LLVM has its own -W, and others that would be taken for a -l or an -f.
static void dropLLVMOptions() {
  SmallPtrSet<cl::Option *, 32> options;
  for (const auto &[name, option] : cl::getRegisteredOptions())
    if (!llvm::is_contained({"h", "help", "version"}, name))
      options.insert(option);
  for (cl::Option *option : options)
    option->removeArgument();
}

int tile::ccMain(int argc, char **argv) {
  llvm::InitLLVM init(argc, argv);
  dropLLVMOptions();
  CCOptions options;
  parseCommandLine({argv, argv + argc}, options.category,
                   "Compiles C with OpenMP for any threading runtime\n");
  LogicalResult result = failure();
  llvm::thread(std::optional(kStackBytes), [&] {
    result = run(options, argv[0]);
  }).join();
  return succeeded(result) ? EXIT_SUCCESS : EXIT_FAILURE;
}
