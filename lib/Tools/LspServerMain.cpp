//===- LspServerMain.cpp - tile-lsp-server --------------------------------===//

#include "Support.h"
#include "tile/Compiler/Registration.h"
#include "tile/Tools/Tools.h"

#include "mlir/IR/DialectRegistry.h"
#include "mlir/Tools/mlir-lsp-server/MlirLspServerMain.h"

using namespace mlir;

int tile::lspServerMain(int argc, char **argv) {
  tools::setUpTool(argv[0]);
  DialectRegistry registry;
  registerDialects(registry);
  return succeeded(MlirLspServerMain(argc, argv, registry)) ? EXIT_SUCCESS
                                                            : EXIT_FAILURE;
}
