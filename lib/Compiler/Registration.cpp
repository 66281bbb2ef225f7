//===- Registration.cpp - Dialects and passes of the compiler -------------===//

#include "tile/Compiler/Registration.h"
#include "Backends.h"
#include "tile/Conversion/LinalgToTile/Passes.h"
#include "tile/Conversion/MathToArith/Passes.h"
#include "tile/Dialect/Fork/IR/Fork.h"
#include "tile/Dialect/Nest/IR/Nest.h"
#include "tile/Dialect/Tile/Transforms/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/Func/Extensions/InlinerExtension.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Transforms/Passes.h"

using namespace mlir;

void tile::registerDialects(DialectRegistry &registry) {
  registry.insert<TileDialect, arith::ArithDialect, cf::ControlFlowDialect,
                  fork::ForkDialect, func::FuncDialect, LLVM::LLVMDialect,
                  math::MathDialect, nest::NestDialect, scf::SCFDialect,
                  ub::UBDialect, vector::VectorDialect>();
  func::registerInlinerExtension(registry);
  registerLinalgDialects(registry);
  registerCpuDialects(registry);
  registerGpuDialects(registry);
}

void tile::registerPasses() {
  registerCanonicalizer();
  registerCSE();
  registerLoopInvariantCodeMotion();
  registerTilePasses();
  registerLinalgToTilePasses();
  registerMathToArithPasses();
  registerCpuPasses();
  registerGpuPasses();
  registerRecursionPasses();
}
