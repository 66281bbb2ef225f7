//===- ParserFuzzer.cpp - libFuzzer's entry to each of our parsers --------===//

#include "Arguments.h"
#include "ParserGuard.h"
#include "tile/Compiler/Registration.h"
#include "tile/Dialect/Tile/Transforms/Passes.h"
#include "tile/Frontend/TileIR.h"
#include "tile/Machine/Sites.h"
#include "tile/Runtime/Facts.h"
#include "tile/Runtime/Module.h"
#include "tile/Simulator/Simulator.h"

#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Pass/PassManager.h"

using namespace mlir;
using namespace mlir::tile;

static void require(bool holds) {
  if (!holds)
    std::abort();
}

static void readArray(StringRef bytes) {
  auto array = llvm::expectedToOptional(tools::parseNpy(bytes));
  if (!array)
    return;
  std::string saved = tools::toNpy(*array);
  require(tools::toNpy(llvm::cantFail(tools::parseNpy(saved))) == saved);
}

/// As a number, and as subscripts of an array, but never as a file's name.
static void readArgument(StringRef text) {
  for (const char *element : {"i1", "i8", "i64", "bf16", "f64"}) {
    runtime::Kernel kernel = {
        "k", {{"x", runtime::ParameterKind::Scalar, element, 0, {}}}, {}};
    (void)tools::readArguments(kernel, text.str());
  }
  runtime::Kernel kernel = {
      "k", {{"x", runtime::ParameterKind::View, "i8", 1, {-1, -1}}}, {}};
  auto arguments =
      tools::readArguments(kernel, ("zeros:5x7x3[" + text + "]").str());
  if (failed(arguments) || llvm::is_contained(arguments->front().extents, 0))
    return;
  runtime::AddressRange range =
      runtime::getAddressRange(arguments->front().getSlots(0), 1);
  require(range.begin >= 0 && range.end <= 5 * 7 * 3);
}

static void readDescription(StringRef json) {
  std::string error;
  if (auto description = runtime::parseLaunchDescription(json, error))
    require(runtime::parseLaunchDescription(toJson(*description), error)
                .has_value());
}

/// PTX or a cubin, first as the runtime reads it and then as the simulator
/// does.
static void readArtifact(StringRef image) {
  std::unique_ptr<runtime::GpuDriver> driver;
  require(!simulator::createSimulator({}, driver).failed());
  std::unique_ptr<runtime::Module> module;
  auto getDriver = [&](runtime::GpuDriver *&current) {
    current = driver.get();
    return runtime::Outcome();
  };
  runtime::GpuDriver::Module code = nullptr;
  if (runtime::loadGpuModule(image, getDriver, module).failed())
    (void)driver->loadModule(image, code);
}

static void readProgram(StringRef text) {
  auto source = llvm::MemoryBuffer::getMemBufferCopy(text);
  if (isBytecode(*source) || failed(tools::guardParser(*source)))
    return;
  DialectRegistry registry;
  registerDialects(registry);
  MLIRContext context(registry, MLIRContext::Threading::DISABLED);
  context.getDiagEngine().registerHandler([](Diagnostic &) {});
  auto module = parseSourceString<ModuleOp>(source->getBuffer(), &context);
  if (!module)
    return;
  auto pm = PassManager::on<ModuleOp>(&context);
  pm.addPass(createCheckProgramPass({"tilegpu"}));
  if (succeeded(pm.run(*module)))
    module->print(llvm::nulls());
}

static void readTileIR(StringRef bytes) {
  try {
    tileir::importKernels(bytes);
  } catch (const tileir::ImportError &error) {
    require(*error.what() != '\0');
  }
}

static void readMachine(StringRef text) {
  if (auto root = llvm::expectedToOptional(machine::parse(text, "machine"))) {
    require(
        llvm::expectedToOptional(machine::parse(machine::print(*root), "again"))
            .has_value());
    machine::makeSites(*root);
  }
}

static void (*parser)(StringRef) = nullptr;

// NOLINTBEGIN(readability-identifier-naming): libFuzzer fixes the names.
extern "C" int LLVMFuzzerInitialize(const int *argc, char ***argv) {
  for (StringRef word : ArrayRef(*argv, *argc))
    parser = llvm::StringSwitch<void (*)(StringRef)>(word)
                 .Case("--array", readArray)
                 .Case("--argument", readArgument)
                 .Case("--description", readDescription)
                 .Case("--artifact", readArtifact)
                 .Case("--program", readProgram)
                 .Case("--machine", readMachine)
                 .Case("--tileir", readTileIR)
                 .Default(parser);
  if (!parser) {
    llvm::errs() << "error: expected --array, --argument, --description, "
                    "--artifact, --machine, --program or --tileir\n";
    std::exit(1);
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const char *data, size_t size) {
  parser({data, size});
  return 0;
}
// NOLINTEND(readability-identifier-naming)
