//===- Launchers.cpp - From kernels to functions --------------------------===//

#include "Launchers.h"
#include "tile/Analysis/Interface.h"
#include "tile/Dialect/TileCPU/IR/Marks.h"
#include "tile/Runtime/Status.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::cpu;

Value cpu::callLibrary(Emitter &emitter, ModuleOp module, StringRef name,
                       TypeRange results, ValueRange arguments) {
  if (!module.lookupSymbol<func::FuncOp>(name)) {
    auto builder = OpBuilder::atBlockBegin(module.getBody());
    func::FuncOp::create(builder, module.getLoc(), name,
                         builder.getFunctionType(arguments.getTypes(), results))
        .setPrivate();
  }
  auto call = func::CallOp::create(emitter, name, results, arguments);
  return results.empty() ? Value() : call.getResult(0);
}

func::FuncOp cpu::declareFunction(Emitter &emitter, StringRef prefix,
                                  KernelOp kernel, TypeRange inputs,
                                  TypeRange results) {
  auto function = func::FuncOp::create(
      emitter, (prefix + escapeName(kernel.getSymName())).str(),
      emitter.getFunctionType(inputs, results));
  function.setPrivate();
  function.addEntryBlock();
  return function;
}

func::FuncOp cpu::declareLauncher(Emitter &emitter, KernelOp kernel) {
  SmallVector<Type> types(kernel.getArgumentTypes());
  types.append(3, emitter.getIndexType());
  func::FuncOp launcher =
      declareFunction(emitter, "launch.", kernel, types, emitter.getI32Type());
  TileDialect::InterfaceAttrHelper(kernel.getContext())
      .setAttr(launcher, getInterface(kernel));
  return launcher;
}

void cpu::moveKernel(KernelOp kernel, Block &body, ValueRange slots,
                     ValueRange sizes, ValueRange position, Value arena) {
  kernel.front().getTerminator()->erase();
  body.getOperations().splice(body.end(), kernel.front().getOperations());
  for (auto [from, to] : llvm::zip(kernel.getArguments(), slots))
    from.replaceAllUsesWith(to);
  body.walk([&](Operation *op) {
    if (auto id = dyn_cast<BlockIdOp>(op))
      id.replaceAllUsesWith(position[id.getAxis()]);
    else if (auto size = dyn_cast<NumBlocksOp>(op))
      size.replaceAllUsesWith(sizes[size.getAxis()]);
    else if (isa<ArenaOp>(op))
      op->getResult(0).replaceAllUsesWith(arena);
    else
      return;
    op->erase();
  });
}

Value cpu::isSuccess(Emitter &emitter, Value address) {
  auto known = LLVM::LoadOp::create(emitter, emitter.getI32Type(), address,
                                    /*alignment=*/4);
  known.setOrdering(LLVM::AtomicOrdering::monotonic);
  return emitter.toIndex(known).equals(TILE_SUCCESS);
}

void cpu::stopWaitsOnFailure(func::FuncOp block, Value status) {
  Emitter emitter(block);
  block.walk([&](scf::WhileOp loop) {
    if (!loop.walk([](AtomicAccess) { return WalkResult::interrupt(); })
             .wasInterrupted() ||
        runsUnderLock(loop))
      return;
    emitter.setInsertionPointToStart(loop.getAfterBody());
    AssertOp::create(emitter, isSuccess(emitter, status),
                     "another block has failed")
        ->setAttr(kSilentAttrName, emitter.getUnitAttr());
  });
}
