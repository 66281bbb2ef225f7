//===- FormFamilies.cpp - Copy the kernels that each one spawns -----------===//

#include "tile/Analysis/Families.h"
#include "tile/Dialect/Tile/Transforms/Passes.h"

namespace mlir::tile {
#define GEN_PASS_DEF_FORMFAMILIESPASS
#include "tile/Dialect/Tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

/// `originals` holds the kernels as they were before any spawn was redirected.
static void formFamily(KernelOp root, SymbolTable &originals,
                       SymbolTable &symbols) {
  MLIRContext *context = root.getContext();
  DenseMap<StringAttr, StringAttr> copies;
  SmallVector<KernelOp> members = {root};
  Block::iterator place = std::next(root->getIterator());
  auto redirect = [&](SpawnOp spawn) {
    StringAttr name = spawn.getKernelAttr().getAttr();
    StringAttr &copied = copies[name];
    if (!copied) {
      KernelOp copy = originals.lookup<KernelOp>(name).clone();
      copy.setPrivate();
      copy.removeArgAttrsAttr();
      copy->removeDiscardableAttr(
          TileDialect::VariantOfAttrHelper(context).getName());
      copy.setSymName((root.getSymName() + "." + name.getValue()).str());
      copied = symbols.insert(copy, place);
      members.push_back(copy);
    }
    spawn.setKernel(copied);
  };
  // NOLINTNEXTLINE(modernize-loop-convert): the list grows as it is walked.
  for (size_t next = 0; next < members.size(); ++next)
    members[next]->walk(redirect);
  if (members.size() > 1)
    for (KernelOp member : members)
      TileDialect::FamilyAttrHelper(context).setAttr(member,
                                                     root.getSymNameAttr());
}

namespace {
struct FormFamilies : tile::impl::FormFamiliesPassBase<FormFamilies> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    auto kernels = llvm::to_vector(module.getOps<KernelOp>());
    llvm::erase_if(kernels, isInFamily);
    SymbolTable symbols(module);
    if (module.walk([](SpawnOp) { return WalkResult::interrupt(); })
            .wasInterrupted()) {
      OwningOpRef<ModuleOp> before = module.clone();
      SymbolTable originals(*before);
      for (KernelOp kernel : kernels)
        if (kernel.isPublic())
          formFamily(kernel, originals, symbols);
    }
    for (KernelOp kernel : kernels)
      if (!kernel.isPublic())
        symbols.erase(kernel);
  }
};
} // namespace
