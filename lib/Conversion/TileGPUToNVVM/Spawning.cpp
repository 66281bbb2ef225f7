//===- Spawning.cpp - What a member of a family does ----------------------===//
//
// lib/Tasks/Library/Gpu defines the functions that are called here.
//
//===----------------------------------------------------------------------===//

#include "Entries.h"
#include "Lowerings.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::tilegpu;

/// Calls the library's function for the way that the family's tasks are run.
static Value callScheduler(Emitter &emitter, StringRef action, Type result,
                           Values arguments) {
  arguments.insert(arguments.begin(), emitter.frame.context);
  StringRef way =
      spawnsNatively(*emitter.frame.family) ? "Natively" : "InQueue";
  return emitter.callLibrary(("tile" + action + way).str(), result, arguments);
}

static void lowerSpawn(SpawnOp op, Operands<SpawnOp> operands,
                       Emitter &emitter) {
  const Family &family = *emitter.frame.family;
  Type pointer = emitter.getType<LLVM::LLVMPointerType>();
  emitter.when(emitter.isLeader(), [&] {
    Value isAfter = emitter.i32(op.getAfter()),
          reports = emitter.getString(family.getReports(op));
    Values request = {emitter.i32(family.getNumber(op))};
    for (ValueRange size : {operands.getX(), operands.getY(), operands.getZ()})
      request.push_back(emitter.wrap(size.front()).to(64));
    request.append({isAfter, reports});
    Value slots = callScheduler(emitter, "Spawn", pointer, request);
    emitter.when(LLVM::ICmpOp::create(emitter, LLVM::ICmpPredicate::ne, slots,
                                      emitter.zero(pointer)),
                 [&] {
                   for (auto [slot, argument] :
                        llvm::enumerate(getScalars(operands.getArguments())))
                     LLVM::StoreOp::create(
                         emitter, emitter.toStorage(argument),
                         getSlotAddress(emitter, slots, slot));
                   if (spawnsNatively(family))
                     callScheduler(emitter, "Launch", /*result=*/nullptr,
                                   {slots, isAfter, reports});
                 });
  });
}

void tilegpu::stopFamily(Emitter &emitter, const std::string &report) {
  callScheduler(emitter, "Stop", /*result=*/nullptr,
                {emitter.getString(report)});
}

void tilegpu::stopWaitsOnFailure(const Frame &frame) {
  frame.kernel->walk([&](scf::WhileOp loop) {
    if (!mayWaitForOthers(loop) || runsUnderLock(loop))
      return;
    Emitter emitter(frame, loop, OpBuilder::atBlockBegin(loop.getAfterBody()));
    callScheduler(emitter, "StopIfFailed", /*result=*/nullptr, {});
  });
}

void tilegpu::addSpawnLowerings(Lowerings &lowerings) {
  lowerings.add(lowerSpawn);
}
