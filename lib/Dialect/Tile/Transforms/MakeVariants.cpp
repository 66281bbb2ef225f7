//===- MakeVariants.cpp - Copy each kernel for dense arguments ------------===//

#include "tile/Analysis/Families.h"
#include "tile/Analysis/Interface.h"
#include "tile/Dialect/Tile/IR/Tile.h"
#include "tile/Dialect/Tile/Transforms/Passes.h"

#include "mlir/IR/Builders.h"

#include <numeric>

namespace mlir::tile {
#define GEN_PASS_DEF_MAKEVARIANTSPASS
#include "tile/Dialect/Tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

/// `stated`, with what a fresh row-major array of `type` usually adds.
static FactsAttr addDenseFacts(FactsAttr stated, Type type, int64_t alignment,
                               bool canCheckOverlap) {
  auto view = dyn_cast<ViewType>(type);
  int64_t rank = view ? view.getRank() : 0;
  std::optional<int64_t> unitStride = stated.getUnitStride();
  if (rank > 0 && !unitStride)
    unitStride = rank - 1;

  // Rows that the type fixes at an odd length could never meet the alignment.
  int64_t rowAlignment = rank > 0 ? alignment : 1;
  if (rank > 0 && ShapedType::isStatic(view.getShape()[*unitStride]))
    rowAlignment =
        std::gcd(alignment, view.getShape()[*unitStride] % alignment *
                                getStorageBytes(view.getElementType()));
  // A vector's length is arbitrary, and only its last tile depends on it.
  int64_t matrixAlignment = rank > 1 ? rowAlignment : 1;

  return FactsAttr::get(
      stated.getContext(),
      std::max(stated.getAlign(), view && rank == 0 ? 1 : alignment),
      unitStride, std::max(stated.getStrideAlign(), matrixAlignment),
      std::max(stated.getExtentAlign(), matrixAlignment),
      stated.getBounded() || matrixAlignment > 1,
      stated.getNoalias() || canCheckOverlap, stated.getNarrow());
}

namespace {
struct MakeVariants : tile::impl::MakeVariantsPassBase<MakeVariants> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    if (failed(FactsAttr::verify([&] { return emitError(module.getLoc()); },
                                 alignment, std::nullopt, 1, 1, false, false,
                                 false)))
      return signalPassFailure();

    SymbolTable symbols(module);
    TileDialect::VariantOfAttrHelper variantOf(&getContext());
    DenseSet<StringAttr> varied;
    for (KernelOp kernel : module.getOps<KernelOp>())
      if (StringAttr original = variantOf.getAttr(kernel))
        varied.insert_range(std::array{original, kernel.getSymNameAttr()});

    for (KernelOp kernel : llvm::to_vector(module.getOps<KernelOp>())) {
      if (varied.contains(kernel.getSymNameAttr()) || getInterface(kernel) ||
          !kernel.isPublic() || isInFamily(kernel))
        continue;
      OwningOpRef<KernelOp> dense = kernel.clone();
      bool canCheckOverlap =
          llvm::none_of(kernel.getArgumentTypes(), llvm::IsaPred<PointerType>);
      for (auto [index, type] : llvm::enumerate(kernel.getArgumentTypes()))
        if (refersToMemory(type))
          dense->setFacts(index, addDenseFacts(kernel.getFacts(index), type,
                                               alignment, canCheckOverlap));
      if (dense->getArgAttrsAttr() == kernel.getArgAttrsAttr())
        continue;
      variantOf.setAttr(*dense, kernel.getSymNameAttr());
      dense->setSymName((kernel.getSymName() + "_dense").str());
      symbols.insert(dense.release(), kernel->getIterator());
    }
  }
};
} // namespace
