//===- Program.cpp - Checking and starting a program ----------------------===//

#include "tile/Nest/Program.h"
#include "Kernel.h"
#include "Ranks.h"
#include "Runner.h"
#include "tile/Dialect/Tile/Transforms/Passes.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/RegionUtils.h"
#include "llvm/Support/xxhash.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::nest;

static bool isOnlyForKernels(Operation *op) {
  return isa<AtomicAccess, BlockIdOp, CriticalOp, tile::GatherOp, NumBlocksOp,
             tile::ScatterOp, SpawnOp, func::CallOp>(op) ||
         isBarrier(op) || isGate(op) ||
         llvm::any_of(op->getResultTypes(), [](Type type) {
           return hasTileShape(type) && refersToMemory(type);
         });
}

static void check(ProgramOp program) {
  auto pm = PassManager::on<ModuleOp>(program.getContext());
  pm.addPass(
      createCheckProgramPass({NestDialect::getDialectNamespace().str()}));
  ErrorTrap trap(program.getContext());
  trap.require(pm.run(program->getParentOp()));
  WalkResult walked = program.walk([](Operation *op) -> WalkResult {
    if (isOnlyForKernels(op))
      return op->emitOpError(
          "can be used only in a kernel; a program must launch one");
    return success();
  });
  trap.require(failure(walked.wasInterrupted()));
}

static uint64_t getDigest(ProgramOp program) {
  OwningOpRef<Operation *> copy = program->getParentOp()->clone();
  copy.get()->walk([](KernelOp kernel) {
    kernel->setDiscardableAttrs(ArrayRef<NamedAttribute>());
  });
  std::string text;
  llvm::raw_string_ostream stream(text);
  copy.get()->print(stream, OpPrintingFlags().assumeVerified());
  return llvm::xxh3_64bits(text);
}

void nest::abandonRun(const std::string &cause, const RunOptions &options) {
  RanksScope scope(options);
  getRanks().announceFailure(cause);
}

Program::Program(ProgramOp op, const Compiler &compiler) : op(op) {
  static std::atomic<int64_t> programs;
  serial = ++programs;
  check(op);
  digest = getDigest(op);
  SmallVector<LaunchOp> launches;
  op.walk([&](Block *block) { noteLastUses(*block); });
  op.walk([&](LaunchOp launch) { launches.push_back(launch); });
  op.walk([&](PardoOp pardo) {
    SetVector<Value> used;
    getUsedValuesDefinedAbove(pardo.getRegion(), used);
    captured[pardo].assign(used.begin(), used.end());
  });
  for (LaunchOp launch : launches)
    if (auto &kernel = kernels[launch.getKernelAttr().getAttr()]; !kernel)
      kernel = std::make_unique<Kernel>(
          SymbolTable::lookupNearestSymbolFrom<KernelOp>(
              op, launch.getKernelAttr()),
          compiler);
}

Program::~Program() = default;

void Program::noteLastUses(Block &block) {
  auto note = [&](Value value, Operation *last) {
    if (!isa<PartsType, PointerType, ViewType>(value.getType()))
      return;
    for (Operation *user : value.getUsers())
      if (user = block.findAncestorOpInBlock(*user);
          last->isBeforeInBlock(user))
        last = user;
    lastUsed[last].push_back(value);
  };
  for (Value argument : block.getArguments())
    note(argument, &block.front());
  for (Operation &producer : block)
    for (Value result : producer.getResults())
      note(result, &producer);
}

Kernel &Program::getKernel(LaunchOp launch) const {
  return *kernels.at(launch.getKernelAttr().getAttr());
}

ArrayRef<Value> Program::getLastUsed(Operation *user) const {
  auto found = lastUsed.find(user);
  return found == lastUsed.end() ? ArrayRef<Value>() : found->second;
}

ArrayRef<Value> Program::getCaptured(PardoOp pardo) const {
  return captured.at(pardo);
}

namespace {
/// Moves the arguments to a top site that has memory of its own, as a simulator
/// does.
class StagedArguments {
public:
  StagedArguments(Items &arguments, Device &device) {
    for (Item &argument : arguments) {
      View *view = std::get_if<View>(&argument);
      if (!view || device.isHost())
        continue;
      auto &[staged, isWritable] = buffers[view->buffer];
      if (!staged) {
        staged = std::make_shared<Buffer>(&device, view->buffer->bytes);
        if (staged->bytes)
          device.write(staged->address,
                       reinterpret_cast<void *>(view->buffer->address),
                       staged->bytes);
      }
      view->buffer = staged;
      isWritable |= !view->isReadOnly;
    }
  }

  void writeBack() const {
    for (const auto &[original, copy] : buffers)
      if (const auto &[staged, isWritable] = copy; isWritable && staged->bytes)
        staged->device->read(reinterpret_cast<void *>(original->address),
                             staged->address, staged->bytes);
  }

private:
  std::map<std::shared_ptr<Buffer>, std::pair<std::shared_ptr<Buffer>, bool>>
      buffers;
};
} // namespace

void Program::run(Session &session, ArrayRef<Argument> arguments,
                  const RunOptions &options) {
  std::scoped_lock lock(session.running);
  RanksScope scope(options);
  Peers &ranks = getRanks();
  ranks.together([&] {
    Place &place = session.start();
    Items items = toItems(op.getArgumentTypes(), arguments);
    Extents digests =
        ranks.meet(llvm::formatv("the start of '{0}'{1}", op.getSymName(),
                                 op.getPeers() ? " among peers" : "")
                       .str(),
                   {static_cast<int64_t>(digest)});
    if (!op.getPeers() && !llvm::all_equal(digests))
      fail("expected every rank to run the same program, got different ones; "
           "their arguments must have the same types, and their constants the "
           "same values");
    Run shared = {*this, options};
    StagedArguments staged(items, place.device);
    if (ranks.count > 1 && !op.getPeers())
      runAsMaster(shared, session.getTop(), place, items);
    else
      Runner(shared, place, ranks).run(op.getBody(), items);
    staged.writeBack();
  });
}
