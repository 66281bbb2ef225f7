//===- IrasMain.cpp - tile-iras, a stand-in for NVIDIA's tileiras ---------===//

#include "IrasInstall.h"
#include "Source.h"
#include "Support.h"
#include "tile/Compiler/Compiler.h"
#include "tile/Dialect/Tile/IR/Tile.h"
#include "tile/Dialect/TileGPU/IR/Hints.h"
#include "tile/Frontend/TileIR.h"
#include "tile/Tools/Tools.h"
#include "tile/Version.h"

#include "mlir/Parser/Parser.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/SHA256.h"
#include "llvm/Support/YAMLParser.h"

#include <link.h>

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::tools;
namespace cl = llvm::cl;

static constexpr unsigned kHopper = 90;

namespace {
struct IrasOptions {
  template <typename Option>
  Option ignore(StringRef name, auto... modifiers) {
    return Option(name, cl::desc("Accepted, and ignored"), cl::cat(category),
                  modifiers...);
  }

  cl::OptionCategory category{"tile-iras options"};
  cl::opt<std::string> input{cl::Positional, cl::desc("<Tile IR bytecode>"),
                             cl::cat(category)};
  cl::opt<std::string> output{"output-file", cl::value_desc("file"),
                              cl::desc("Where to write the image"),
                              cl::cat(category)};
  cl::alias shortOutput{"o", cl::aliasopt(output), cl::NotHidden,
                        cl::desc("The same as --output-file"),
                        cl::cat(category)};
  cl::opt<std::string> gpu{"gpu-name", cl::value_desc("name"),
                           cl::desc("The GPU, from sm_75 on"),
                           cl::cat(category)};
  cl::opt<std::string> remarksFile{
      "remarks-output-file", cl::value_desc("file"),
      cl::desc("Where to write, as YAML, why fast paths were declined"),
      cl::cat(category)};
  cl::list<std::string> libraries{"l", cl::Prefix, cl::Hidden,
                                  cl::cat(category)};
  cl::opt<bool> listVersions{
      "list-versions", cl::desc("Print the versions of bytecode that it reads"),
      cl::cat(category)};
  cl::opt<std::string> install{
      "install", cl::value_desc("folder"),
      cl::desc("Make a link to this tool there, called tileiras"),
      cl::cat(category)};

  cl::opt<unsigned> level = ignore<cl::opt<unsigned>>("opt-level"),
                    shortLevel = ignore<cl::opt<unsigned>>("O", cl::Prefix);
  cl::opt<bool> lineInfo = ignore<cl::opt<bool>>("lineinfo"),
                debug = ignore<cl::opt<bool>>("device-debug"),
                shortDebug = ignore<cl::opt<bool>>("g");
  cl::opt<std::string> remarks = ignore<cl::opt<std::string>>("remarks"),
                       remarkFormat =
                           ignore<cl::opt<std::string>>("remark-format"),
                       hostArch = ignore<cl::opt<std::string>>("host-arch"),
                       hostOs = ignore<cl::opt<std::string>>("host-os");
  cl::list<std::string> previews = ignore<cl::list<std::string>>("preview");
};

/// Prints the first error as front ends parse it, and keeps the remarks.
class Messages : ScopedDiagnosticHandler {
public:
  explicit Messages(MLIRContext &context) : ScopedDiagnosticHandler(&context) {
    setHandler([this](Diagnostic &message) { take(message); });
  }

  std::string remarks;

private:
  void take(Diagnostic &message);

  bool sawError = false;
};
} // namespace

void Messages::take(Diagnostic &message) {
  auto place = message.getLocation()->findInstanceOf<FileLineColLoc>();
  if (message.getSeverity() == DiagnosticSeverity::Remark) {
    remarks += "--- !Missed\nPass: tilec\nName: Declined\n";
    if (place)
      remarks += llvm::formatv(
          "DebugLoc: {{ File: \"{0}\", Line: {1}, Column: {2} }\n",
          llvm::yaml::escape(place.getFilename()), place.getLine(),
          place.getColumn());
    remarks += llvm::formatv("Args:\n  - String: \"{0}\"\n...\n",
                             llvm::yaml::escape(message.str()));
  }
  if (message.getSeverity() != DiagnosticSeverity::Error ||
      std::exchange(sawError, true))
    return;
  if (place)
    llvm::errs() << "loc(\"" << place.getFilename().getValue()
                 << "\":" << place.getLine() << ":" << place.getColumn()
                 << "): ";
  llvm::errs() << "error: " << message.str() << "\n";
}

/// Front ends key their caches on this, so it changes with any file that holds
/// our code.
static void printVersion(raw_ostream &os) {
  llvm::SHA256 digest;
  dl_iterate_phdr(
      [](dl_phdr_info *object, size_t, void *digest) {
        llvm::sys::fs::file_status file;
        if (!llvm::sys::fs::status(*object->dlpi_name ? object->dlpi_name
                                                      : "/proc/self/exe",
                                   file))
          static_cast<llvm::SHA256 *>(digest)->update(
              llvm::formatv(
                  "{0} {1};", file.getSize(),
                  file.getLastModificationTime().time_since_epoch().count())
                  .str());
        return 0;
      },
      &digest);
  os << "tilec " TILE_VERSION " as tileiras, build "
     << llvm::toHex(ArrayRef(digest.final()).take_front(8), /*LowerCase=*/true)
     << "\n";
}

/// Such as 90 for "sm_90a", or 0.
static unsigned readCapability(StringRef gpu) {
  unsigned number = 0;
  bool isName = gpu.consume_front("sm_") && !gpu.consumeInteger(10, number) &&
                llvm::is_contained({"", "a", "f"}, gpu);
  return isName ? number : 0;
}

/// The newest target whose code the GPU runs, or nothing.
static StringRef findTarget(unsigned capability) {
  if (capability == kHopper)
    return "sm_90a";
  for (auto [least, target] :
       {std::pair(89u, "sm_89"), {86, "sm_86"}, {80, "sm_80"}, {75, "sm_75"}})
    if (capability >= least)
      return target;
  return "";
}

static FailureOr<std::string> compileStandalone(ModuleOp module,
                                                StringRef target) {
  // Front ends find the newest version that we read with an empty module.
  if (module.getOps<KernelOp>().empty())
    return (".version 8.0\n.target " + target + "\n.address_size 64\n").str();
  for (KernelOp kernel : module.getOps<KernelOp>())
    kernel->setAttr(tilegpu::kStandaloneAttrName,
                    UnitAttr::get(module.getContext()));
  return compile(module, {.target = target.str(),
                          .triple = "",
                          .output = OutputKind::Ptx,
                          .variants = false});
}

static LogicalResult assemble(const IrasOptions &options) {
  if (options.input.empty() || options.output.empty())
    return reportError("expected a file of Tile IR bytecode, and -o");
  unsigned capability = readCapability(options.gpu);
  StringRef target = findTarget(capability);
  if (target.empty())
    return reportError("expected --gpu-name to be sm_75 or later, got '{0}'",
                       options.gpu.getValue());
  if (unsigned level = std::max(options.level, options.shortLevel); level > 3)
    return reportError("expected an optimisation level from 0 to 3, got {0}",
                       level);
  if (!options.libraries.empty())
    return reportError("cannot link '{0}': libraries are not supported",
                       options.libraries.front());
  for (StringRef output :
       {StringRef(options.output), StringRef(options.remarksFile)})
    if (!output.empty() && isSameFile(options.input, output))
      return reportError("'{0}' is the input; choose another output", output);
  std::unique_ptr<llvm::MemoryBuffer> buffer = readFile(options.input);
  if (!buffer)
    return failure();

  MLIRContext context(MLIRContext::Threading::DISABLED);
  prepareContext(context);
  context.getOrLoadDialect("tilegpu");
  Messages messages(context);
  OwningOpRef<ModuleOp> module =
      importTileIR(*buffer, &context,
                   tileir::ForeignLaunch{.cannotWait = capability > kHopper});
  if (!module)
    return failure();
  FailureOr<std::string> ptx = compileStandalone(*module, target);
  OutputFiles files;
  // A launcher gives the driver these bytes with no length.
  if (failed(ptx) || failed(files.stage(options.output, *ptx + '\0')) ||
      (!options.remarksFile.empty() &&
       failed(files.stage(options.remarksFile, messages.remarks))))
    return failure();
  return files.commit();
}

int tile::irasMain(int argc, char **argv) {
  llvm::InitLLVM init(argc, argv);
  IrasOptions options;
  // Front ends look for errors at the start of a line.
  setUpTool("");
  cl::SetVersionPrinter(printVersion);
  cl::HideUnrelatedOptions(options.category);
  cl::ParseCommandLineOptions(
      argc, argv, "Compiles NVIDIA's Tile IR for NVIDIA's own launcher\n",
      /*Errs=*/nullptr, /*VFS=*/nullptr, /*EnvVar=*/nullptr,
      /*LongOptionsUseDoubleDash=*/true);
  if (options.listVersions) {
    for (unsigned minor : llvm::seq_inclusive(1u, tileir::kNewestVersion))
      llvm::outs() << tileir::kMajorVersion << "." << minor << "\n";
    return EXIT_SUCCESS;
  }
  LogicalResult result =
      !options.install.getNumOccurrences() ? assemble(options)
      : options.input.empty() ? installIras(argv[0], options.install)
                              : reportError("expected --install alone");
  return succeeded(result) ? EXIT_SUCCESS : EXIT_FAILURE;
}
