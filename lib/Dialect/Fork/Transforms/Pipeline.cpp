//===- Pipeline.cpp - From a program to a parallel one --------------------===//

#include "tile/Dialect/Fork/Transforms/Passes.h"

#include "mlir/Pass/PassManager.h"

using namespace mlir;

void tile::fork::buildParallelPipeline(OpPassManager &pm) {
  pm.addPass(createCheckRecursionPass());
  pm.addNestedPass<func::FuncOp>(createSimplifyPass());
  pm.addPass(createInlineShortCallsPass());
  pm.addNestedPass<func::FuncOp>(createLoopTailCallsPass());
  pm.addNestedPass<func::FuncOp>(createSimplifyPass());
  pm.addPass(createLookAheadPass());
  pm.addNestedPass<func::FuncOp>(createSimplifyPass());
  pm.addPass(createSplitBranchesPass());
  pm.addNestedPass<func::FuncOp>(createSimplifyPass());
  pm.addPass(createSpawnCallsPass());
  pm.addPass(createCountReferencesPass());
  pm.addNestedPass<func::FuncOp>(createReuseNodesPass());
}
