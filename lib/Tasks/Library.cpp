//===- Library.cpp - Linking the task library -----------------------------===//

#include "tile/Tasks/Library.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Parser/Parser.h"

using namespace mlir;
using namespace mlir::tile;

namespace {
/// One C file, as text of the `llvm` dialect.
struct Part {
  TaskTarget target;
  /// A module declares a function whose name holds this, if it needs the part.
  StringRef entry;
  StringRef text;
};
} // namespace

static const Part kParts[] = {
    {
        TaskTarget::Cpu,
        "tileRunFamilyOnCpu",
#include "tile/Tasks/Spawning.inc"
    },
    {
        TaskTarget::Cpu,
        "tileRunPhases",
#include "tile/Tasks/Phases.inc"
    },
    {
        TaskTarget::Cpu,
        "tileRunRecursion",
#include "tile/Tasks/Recursion.inc"
    },
    {
        TaskTarget::Cpu,
        "tileForEach",
#include "tile/Tasks/Team.inc"
    },
    {
        TaskTarget::Gpu,
        "tileRunFamilyInQueue",
#include "tile/Tasks/Queue.inc"
    },
    {
        TaskTarget::Gpu,
        "tileRunFamilyNatively",
#include "tile/Tasks/Native.inc"
    },
    {
        TaskTarget::Gpu,
        "tileLeaveGrid",
#include "tile/Tasks/Barrier.inc"
    },
    {
        TaskTarget::Cpu,
        "Gate",
#include "tile/Tasks/DomainGates.inc"
    },
    {
        TaskTarget::Gpu,
        "tileRunRecursion",
#include "tile/Tasks/Warps.inc"
    },
    {
        TaskTarget::Gpu,
        "Gate",
#include "tile/Tasks/DeviceGate.inc"
    },
};

static bool isDeclaration(Operation *symbol) {
  auto function = dyn_cast_or_null<LLVM::LLVMFuncOp>(symbol);
  return function && function.isExternal();
}

/// Makes a function of the library one of the module's own, for its processor.
static void adopt(LLVM::LLVMFuncOp function) {
  function.removePassthroughAttr();
  function.removeTargetCpuAttr();
  function.removeTargetFeaturesAttr();
  function.removeTuneCpuAttr();
  if (function.isExternal())
    return;
  function.setLinkage(LLVM::Linkage::Internal);
  function.setPrivate();
}

static void link(SymbolTable &symbols, ModuleOp part) {
  Location loc = UnknownLoc::get(part.getContext());
  part.walk([&](Operation *op) {
    op->setLoc(loc);
    for (Region &region : op->getRegions())
      for (Block &block : region)
        for (BlockArgument argument : block.getArguments())
          argument.setLoc(loc);
  });
  SymbolTable own(part);
  SmallVector<StringAttr> needed;
  for (auto function : part.getOps<LLVM::LLVMFuncOp>())
    if (isDeclaration(symbols.lookup(function.getName())))
      needed.push_back(function.getNameAttr());

  while (!needed.empty()) {
    StringAttr name = needed.pop_back_val();
    Operation *offered = own.lookup(name), *known = symbols.lookup(name);
    if (!offered ||
        (known && (!isDeclaration(known) || isDeclaration(offered))))
      continue;
    offered->walk([&](Operation *op) {
      op->getAttrDictionary().walk(
          [&](FlatSymbolRefAttr used) { needed.push_back(used.getAttr()); });
    });
    if (auto function = dyn_cast<LLVM::LLVMFuncOp>(offered))
      adopt(function);
    if (known)
      symbols.erase(known);
    own.remove(offered);
    offered->remove();
    symbols.insert(offered);
  }
}

void tile::linkTaskLibrary(Operation *module, TaskTarget target) {
  SymbolTable symbols(module);
  auto isNeeded = [&](const Part &part) {
    return llvm::any_of(module->getRegion(0).getOps<LLVM::LLVMFuncOp>(),
                        [&](LLVM::LLVMFuncOp function) {
                          return function.isExternal() &&
                                 function.getName().contains(part.entry);
                        });
  };
  for (const Part &part : kParts)
    if (part.target == target && isNeeded(part))
      link(symbols,
           *parseSourceString<ModuleOp>(part.text, module->getContext()));
}
