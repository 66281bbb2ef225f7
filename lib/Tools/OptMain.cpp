//===- OptMain.cpp - tile-opt ---------------------------------------------===//

#include "Support.h"
#include "tile/Compiler/Registration.h"
#include "tile/Tools/Tools.h"

#include "mlir/IR/DialectRegistry.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"

using namespace mlir;

int tile::optMain(int argc, char **argv) {
  tools::brandTool();
  DialectRegistry registry;
  registerDialects(registry);
  registerPasses();
  return asMainReturnCode(
      MlirOptMain(argc, argv, "Runs passes on tile programs\n", registry));
}
