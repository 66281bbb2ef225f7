//===- CheckWaits.cpp - Reject waits that could deadlock ------------------===//
//
// A block waits only for a lock, whose holder waits for nothing, or at one kind
// of barrier, which each of its peers will reach unless it ends. So no waits
// can form a cycle.
//
//===----------------------------------------------------------------------===//

#include "Support.h"
#include "tile/Dialect/Tile/IR/Tile.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

using namespace mlir;
using namespace mlir::tile;

namespace {
/// One operation of each kind that something holds, or reaches through calls.
struct Reach {
  Operation *barrier = nullptr, *critical = nullptr, *spawn = nullptr;
};

class WaitChecker {
public:
  explicit WaitChecker(ModuleOp module) : symbols(module) {}

  FailureOr<Reach> checkFunction(Operation *function) {
    if (auto found = reaches.find(function); found != reaches.end())
      return found->second;
    FailureOr<Reach> reach = check(function);
    if (succeeded(reach))
      reaches[function] = *reach;
    return reach;
  }

  LogicalResult checkSpawn(SpawnOp spawn) {
    FailureOr<Reach> child = checkFunction(symbols.lookup(spawn.getKernel()));
    if (failed(child) || !child->barrier)
      return child;
    return reject(child->barrier,
                  "cannot be in a kernel that is spawned, whose blocks may "
                  "never run at once",
                  spawn, "the spawn is here");
  }

private:
  static LogicalResult reject(Operation *op, StringRef fault, Operation *other,
                              StringRef note) {
    InFlightDiagnostic error = op->emitOpError(fault);
    error.attachNote(other->getLoc()) << note;
    return error;
  }

  static LogicalResult merge(Reach &into, const Reach &more) {
    if (into.barrier && more.barrier &&
        (into.barrier->getName() != more.barrier->getName() ||
         into.barrier->getInherentAttr("size") !=
             more.barrier->getInherentAttr("size")))
      return reject(more.barrier,
                    "could deadlock with a barrier of another kind or size",
                    into.barrier, "the other is here");
    for (auto kind : {&Reach::barrier, &Reach::critical, &Reach::spawn})
      into.*kind = into.*kind ? into.*kind : more.*kind;
    if (into.barrier && into.spawn)
      return reject(into.barrier, "cannot be in a kernel that spawns",
                    into.spawn, "the spawn is here");
    return success();
  }

  FailureOr<Reach> check(Operation *op) {
    if (auto call = dyn_cast<func::CallOp>(op))
      return checkFunction(symbols.lookup(call.getCallee()));
    Reach reach = {.barrier = isBarrier(op) ? op : nullptr,
                   .spawn = dyn_cast<SpawnOp>(op)};
    for (Region &region : op->getRegions())
      for (Operation &nested : region.getOps())
        if (FailureOr<Reach> part = check(&nested);
            failed(part) || failed(merge(reach, *part)))
          return failure();
    if (!isa<CriticalOp>(op))
      return reach;
    if (Operation *wait = reach.barrier ? reach.barrier : reach.critical)
      return reject(wait, "could deadlock inside a critical section", op,
                    "the lock is taken here");
    reach.critical = op;
    return reach;
  }

  SymbolTable symbols;
  DenseMap<Operation *, Reach> reaches;
};
} // namespace

LogicalResult tile::checkWaits(ModuleOp module) {
  WaitChecker checker(module);
  for (Operation &function : module.getOps())
    if (failed(checker.checkFunction(&function)))
      return failure();
  WalkResult walked = module.walk(
      [&](SpawnOp spawn) -> WalkResult { return checker.checkSpawn(spawn); });
  return failure(walked.wasInterrupted());
}
