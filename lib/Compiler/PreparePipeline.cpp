//===- PreparePipeline.cpp - The start of every target's pipeline ---------===//

#include "tile/Compiler/Pipelines.h"
#include "tile/Dialect/Tile/Transforms/Passes.h"

#include "mlir/Transforms/Passes.h"

using namespace mlir;

void tile::buildPreparePipeline(OpPassManager &pm, bool variants,
                                int64_t alignment, StringRef allowedDialect) {
  pm.addPass(createCheckProgramPass({allowedDialect.str()}));
  pm.addPass(createInlineHelpersPass());
  pm.addPass(createExpandCriticalPass());
  pm.addPass(createNormalizeLoopsPass());
  if (variants)
    pm.addPass(createMakeVariantsPass({alignment}));
  pm.addPass(createDesynchronizePass());
  pm.addPass(createFormFamiliesPass());
  pm.addPass(createFlattenViewsPass());
}
