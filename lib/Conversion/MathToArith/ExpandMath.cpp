//===- ExpandMath.cpp - Expand math into arithmetic -----------------------===//

#include "tile/Conversion/MathToArith/Passes.h"

namespace mlir::tile {
#define GEN_PASS_DEF_EXPANDMATHPASS
#include "tile/Conversion/MathToArith/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;

namespace {
struct ExpandMath : tile::impl::ExpandMathPassBase<ExpandMath> {
  using Base::Base;
  void runOnOperation() override {}
};
} // namespace
