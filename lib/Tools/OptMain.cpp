//===- OptMain.cpp - tile-opt ---------------------------------------------===//
//
// Upstream's driver with our own handling of files: upstream's empties the
// output before it reads the input, and deletes it on any failure.
//
//===----------------------------------------------------------------------===//

#include "ParserGuard.h"
#include "Support.h"
#include "tile/Compiler/Parser.h"
#include "tile/Compiler/Registration.h"
#include "tile/Tools/Tools.h"

#include "mlir/IR/DialectRegistry.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "llvm/Support/InitLLVM.h"

using namespace mlir;
using namespace mlir::tile::tools;

static LogicalResult optimize(StringRef input, StringRef output,
                              DialectRegistry &registry) {
  auto config = MlirOptMainConfig::createFromCLOptions();
  std::unique_ptr<llvm::MemoryBuffer> buffer =
      config.shouldShowDialects() || config.shouldListPasses()
          ? llvm::MemoryBuffer::getMemBuffer("")
          : readFile(input);
  if (!buffer)
    return failure();
  buffer = tile::dropByteOrderMark(std::move(buffer));
  if (failed(guardParser(*buffer, config.shouldAllowUnregisteredDialects())))
    return failure();

  std::string result;
  llvm::raw_string_ostream stream(result);
  LogicalResult status =
      MlirOptMain(stream, std::move(buffer), registry, config);
  // With --split-input-file, the parts that succeeded are still shown.
  if (failed(status) && output != "-")
    return failure();
  OutputFiles files;
  return success(succeeded(files.stage(output, std::move(result))) &&
                 succeeded(files.commit()) && succeeded(status));
}

int tile::optMain(int argc, char **argv) {
  llvm::InitLLVM init(argc, argv);
  setUpTool(argv[0]);
  DialectRegistry registry;
  registerDialects(registry);
  registerPasses();
  auto [input, output] = registerAndParseCLIOptions(
      argc, argv, "Runs passes on tile programs\n", registry);
  return asMainReturnCode(optimize(input, output, registry));
}
