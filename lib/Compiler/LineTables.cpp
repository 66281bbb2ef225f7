//===- LineTables.cpp - Source lines for debuggers and profilers ----------===//

#include "LineTables.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/LLVMIR/Transforms/Passes.h"
#include "mlir/Pass/PassManager.h"

using namespace mlir;

/// Appends the source positions in `location`, from the innermost call.
static void collectFrames(Location location, bool forPtx,
                          SmallVector<Location> &frames) {
  if (auto call = dyn_cast<CallSiteLoc>(location)) {
    collectFrames(call.getCallee(), forPtx, frames);
    collectFrames(call.getCaller(), forPtx, frames);
  } else if (auto file = location->findInstanceOf<FileLineColRange>()) {
    std::string name = file.getFilename().str();
    // ptxas knows no way to escape a quote.
    if (forPtx)
      std::ranges::replace(name, '"', '\'');
    frames.push_back(FileLineColLoc::get(location.getContext(), name,
                                         file.getStartLine(),
                                         file.getStartColumn()));
  }
}

/// Upstream's pass crashes on a call with an end that has no position, and on
/// any call outside a function; and LLVM wants each call to have a position.
static void simplifyLocation(Operation *op, bool forPtx) {
  SmallVector<Location> frames;
  collectFrames(op->getLoc(), forPtx, frames);
  auto function = op->getParentOfType<LLVM::LLVMFuncOp>();
  if (frames.empty())
    return op->setLoc(
        function ? function.getLoc()
                 : FileLineColLoc::get(op->getContext(), "<unknown>", 1, 1));
  if (!function)
    return op->setLoc(frames.back());
  Location location = frames.front();
  for (Location caller : llvm::drop_begin(frames))
    location = CallSiteLoc::get(location, caller);
  op->setLoc(location);
}

LogicalResult tile::addLineTables(ModuleOp module, LLVM::DIEmissionKind kind) {
  module.walk<WalkOrder::PreOrder>([&](Operation *op) {
    simplifyLocation(op, kind == LLVM::DIEmissionKind::DebugDirectivesOnly);
  });
  auto pm = PassManager::on<ModuleOp>(module.getContext());
  pm.addPass(LLVM::createDIScopeForLLVMFuncOpPass({kind}));
  return pm.run(module);
}
