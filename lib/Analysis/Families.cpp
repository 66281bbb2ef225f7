//===- Families.cpp - Kernels that run in one launch ----------------------===//

#include "tile/Analysis/Families.h"

#include "llvm/ADT/MapVector.h"

using namespace mlir;
using namespace mlir::tile;

static StringAttr getFamilyName(Operation *op) {
  return TileDialect::FamilyAttrHelper(op->getContext()).getAttr(op);
}

bool tile::isInFamily(Operation *op) {
  return op && (isa<KernelOp>(op) ? bool(getFamilyName(op))
                                  : isInFamily(op->getParentOp()));
}

size_t Family::getNumber(SpawnOp spawn) const {
  return llvm::find(names, spawn.getKernelAttr().getAttr()) - names.begin();
}

size_t Family::countSlots() const {
  size_t most = 0;
  for (KernelOp member : members)
    most = std::max<size_t>(most, member.getNumArguments());
  return most;
}

std::string Family::getReports(SpawnOp spawn) const {
  std::string place, reports;
  if (auto line = spawn.getLoc()->findInstanceOf<FileLineColRange>())
    place = (line.getFilename().getValue() + ":" + Twine(line.getStartLine()) +
             ": ")
                .str();
  for (SpawnFailure failure :
       {SpawnFailure::BadGrid, SpawnFailure::TooDeep, SpawnFailure::TooMany})
    reports += place + spawn.getReport(failure, limits) + '\0';
  return reports;
}

FailureOr<SmallVector<Family>> tile::findFamilies(ModuleOp module) {
  llvm::MapVector<StringAttr, Family> families;
  for (KernelOp kernel : module.getOps<KernelOp>())
    if (kernel.isPublic() && getFamilyName(kernel) == kernel.getSymNameAttr())
      families[kernel.getSymNameAttr()] = {
          {kernel}, {kernel.getSymNameAttr()}, SpawnLimits::of(kernel)};

  auto findFamily = [&](Operation *kernel) {
    auto *found = families.find(getFamilyName(kernel));
    return found == families.end() ? nullptr : &found->second;
  };
  for (KernelOp kernel : module.getOps<KernelOp>()) {
    Family *family = findFamily(kernel);
    if (kernel.isPublic()
            ? isInFamily(kernel) && (!family || family->getRoot() != kernel)
            : !family)
      return kernel.emitOpError("needs tile-form-families to run first");
    if (kernel.isPublic())
      continue;
    family->members.push_back(kernel);
    family->names.push_back(kernel.getSymNameAttr());
  }
  WalkResult walked = module.walk([&](SpawnOp spawn) -> WalkResult {
    auto kernel = spawn->getParentOfType<KernelOp>();
    Family *family = kernel ? findFamily(kernel) : nullptr;
    if (!family || !llvm::is_contained(llvm::drop_begin(family->names),
                                       spawn.getKernelAttr().getAttr()))
      return spawn.emitOpError("needs tile-form-families to run first");
    return success();
  });
  if (walked.wasInterrupted())
    return failure();
  return llvm::to_vector(llvm::make_second_range(families));
}
