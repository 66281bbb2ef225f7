//===- DistributeGrid.cpp - Spread the grid over OpenMP threads -----------===//
//
// Blocks are numbered along an inner, a middle and an outer axis, and each
// thread takes an equal run of numbers. Where panels are shared, the inner axis
// is cut into *bands*, and a band is finished before the next is begun. With 4
// by 4 blocks, bands of 2 and four threads, each thread owns a square:
//
//             middle ->
//   inner    0  2 |  4  6
//     |      1  3 |  5  7
//     v     ------+------
//            8 10 | 12 14
//            9 11 | 13 15
//
// Such a run is a *share*. Its blocks are claimed through an atomic counter, so
// a thread that has finished its own can help with another: blocks may differ
// in cost, and cores in speed.
//
//===----------------------------------------------------------------------===//

#include "Expressions.h"
#include "Launchers.h"
#include "PanelKeys.h"
#include "tile/Analysis/Interface.h"
#include "tile/Dialect/TileCPU/Transforms/Passes.h"
#include "tile/Dialect/TileCPU/Utils/Emitter.h"
#include "tile/Runtime/Status.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/OpenMP/OpenMPDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/IRMapping.h"

namespace mlir::tile::cpu {
#define GEN_PASS_DEF_DISTRIBUTEGRIDPASS
#include "tile/Dialect/TileCPU/Transforms/Passes.h.inc"
} // namespace mlir::tile::cpu

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::cpu;

/// Bounds the counters, which lie on the stack.
static constexpr int64_t kMaxShares = 1024;
/// A share is claimed in about this many pieces, so that small blocks do not
/// each pay for an atomic operation.
static constexpr int64_t kClaimsPerShare = 64;
/// A helper must pack the panels that the owner already has, and would be the
/// last to finish if it took one of the final blocks.
static constexpr int64_t kBlocksLeftToOwner = 2;
/// A grid with no more work than this is done before other threads could start.
static constexpr int64_t kMaxWorkAlone = 1 << 17;

static bool dependsOn(FindPanelOp cache, int64_t axis) {
  return llvm::is_contained(cache.getAxes(), axis);
}

namespace {
class Distributor {
public:
  explicit Distributor(KernelOp kernel)
      : kernel(kernel), module(kernel->getParentOfType<ModuleOp>()),
        emitter(kernel) {
    kernel.walk([&](FindPanelOp cache) { caches.push_back(cache); });
    kernel.walk([&](ArenaOp op) { arena = op; });
    // The panels that change from one block to the next should be the smallest.
    // With none, the last axis goes fastest, as it does in most arrays.
    GridAxes used;
    kernel.walk([&](BlockIdOp id) { used.set(id.getAxis()); });
    llvm::sort(order, [&](int64_t first, int64_t second) {
      return std::tuple(!used[first], getPanelBytes(first), -first) <
             std::tuple(!used[second], getPanelBytes(second), -second);
    });
  }

  void run() {
    func::FuncOp launch = declareLauncher(emitter, kernel);
    SmallVector<Type> types(launch.getArgumentTypes());
    types.append(4, emitter.getIndexType());
    types.push_back(getScratchType(kernel.getContext()));
    SmallVector<Type, 1> results;
    if (kernel.walk([](AssertOp) { return WalkResult::interrupt(); })
            .wasInterrupted()) {
      results.push_back(emitter.getI32Type());
      types.insert(types.begin() + kernel.getNumArguments(),
                   emitter.getType<LLVM::LLVMPointerType>());
    }
    block = declareFunction(emitter, "block.", kernel, types, results);

    emitter.setInsertionPointToStart(&launch.front());
    arguments = launch.getArguments();
    func::ReturnOp::create(emitter, buildLaunch());
    buildBlock();
    if (!results.empty())
      stopWaitsOnFailure(block, block.getArgument(kernel.getNumArguments()));
    kernel.erase();
  }

private:
  int64_t getPanelBytes(int64_t axis) {
    int64_t bytes = 0;
    for (FindPanelOp cache : caches)
      bytes += dependsOn(cache, axis) ? cache.getBytes() : 0;
    return bytes;
  }

  /// The function takes the slots, the address of the status if it can fail,
  /// the grid's sizes, the block's position, its band and the arena.
  void buildBlock() {
    ValueRange extra = block.getArguments().take_back(8);
    ValueRange sizes = extra.take_front(3), position = extra.slice(3, 3);
    Value band = extra[6];
    Block &body = block.front();
    moveKernel(kernel, body, body.getArguments(), sizes, position,
               extra.back());

    emitter.setInsertionPointToStart(&body);
    for (FindPanelOp cache : caches) {
      Index scope = emitter.index(0);
      for (int64_t axis : cache.getAxes())
        scope =
            scope * sizes[axis] + (axis == order[0] ? band : position[axis]);
      cache.getScopeMutable().assign(scope);
    }
    emitter.setInsertionPointToEnd(&body);
    Values results;
    for (Type type : block.getResultTypes())
      results.push_back(emitter.constant(type, TILE_SUCCESS));
    func::ReturnOp::create(emitter, results);
  }

  Index getSize(int64_t axis) {
    return emitter.index(arguments.take_back(3)[axis]);
  }

  /// Computes a value of the kernel again in the launcher; null if it cannot.
  Value recompute(Value value) {
    std::optional<SetVector<Operation *>> slice = getRepeatableSlice(value);
    if (!slice || !isLaunchInvariant(value))
      return {};
    IRMapping mapping;
    mapping.map(kernel.getArguments(), arguments);
    for (Operation *op : *slice)
      if (auto size = dyn_cast<NumBlocksOp>(op))
        mapping.map(size.getResult(), Value(getSize(size.getAxis())));
      else
        emitter.clone(*op, mapping);
    return mapping.lookup(value);
  }

  /// A band is as tall as the caches allow, but no taller than the side of a
  /// square of one `share` of blocks, which would pack the least.
  Index chooseBandHeight(Index share) {
    Index inner = getSize(order[0]), height = inner;
    bool isWorthCutting = false;
    for (FindPanelOp cache : caches) {
      if (!dependsOn(cache, order[0]) || dependsOn(cache, order[1]))
        continue;
      Value perBlock = recompute(cache.getPerBlock());
      if (!perBlock)
        continue;
      height = height.min(emitter.index(cache.getCapacity()) /
                          emitter.index(perBlock).max(1));
      isWorthCutting = true;
    }
    if (!isWorthCutting)
      return inner;

    Values side = emitter.loopWhile(
        Value(emitter.index(1)),
        [&](Values &values) {
          Index root = emitter.index(values[0]);
          Value isShort = root.isLess(height);
          return emitter.both(isShort, (root * root).isLess(share));
        },
        [&](ValueRange values) {
          return Values{emitter.index(values[0]) + 1};
        });
    return inner.ceilDiv(inner.ceilDiv(side[0]));
  }

  void callBlock(ArrayRef<Value> position, Value band, Value memory) {
    Values operands = arguments;
    llvm::append_range(operands, position);
    operands.append({band, memory});
    if (block.getNumResults() == 0) {
      func::CallOp::create(emitter, block, operands);
      return;
    }
    // Once an assertion has failed, no more blocks start.
    operands.insert(operands.begin() + kernel.getNumArguments(), status);
    emitter.ifThen(isSuccess(emitter, status), [&] {
      Value outcome =
          func::CallOp::create(emitter, block, operands).getResult(0);
      emitter.ifThen(
          emitter.negate(emitter.toIndex(outcome).equals(TILE_SUCCESS)),
          [&] { setStatus(TILE_ERROR_DEVICE); });
    });
  }

  void callNumberedBlock(Index number, Index height, Value memory) {
    Index inner = getSize(order[0]), middle = getSize(order[1]);
    Index inPlane = number % (inner * middle);
    Index band = inPlane / (height * middle);
    Index inBand = inPlane % (height * middle);
    Index top = band * height, rows = (inner - top).min(height);
    std::array<Value, 3> position;
    position[order[0]] = top + inBand % rows;
    position[order[1]] = inBand / rows;
    position[order[2]] = number / (inner * middle);
    callBlock(position, band, memory);
  }

  void setStatus(TileStatus value) {
    // Atomic, since several threads may fail at once.
    LLVM::StoreOp::create(emitter,
                          emitter.constant(emitter.getI32Type(), value), status,
                          /*alignment=*/4)
        .setOrdering(LLVM::AtomicOrdering::monotonic);
  }

  /// Runs `body` with a new arena, or sets the status if there is no memory.
  void withArena(function_ref<void(Value memory)> body) {
    if (!arena)
      return body(emitter.getPointer(0));
    // Unlike aligned_alloc, malloc hands the last launch's pages back intact.
    Value raw = callLibrary(emitter, module, "malloc", arena.getType(),
                            emitter.index(arena.getBytes() + kCacheLineBytes));
    Index address = emitter.getAddress(raw);
    Value hasFailed = address.equals(0);
    emitter.ifThen(hasFailed, [&] { setStatus(TILE_ERROR_OUT_OF_MEMORY); });
    emitter.ifThen(emitter.negate(hasFailed), [&] {
      Value memory =
          emitter.advance(raw, address.roundUp(kCacheLineBytes) - address);
      emitter.loop(0, arena.getZeroed() / 8, 1, [&](Index word) {
        emitter.store(emitter.index(0), memory, word);
      });
      body(memory);
      callLibrary(emitter, module, "free", {}, raw);
    });
  }

  /// Runs one thread's part of the launch, and lets the others see its stores.
  void runThread(function_ref<void(Value memory)> body) {
    withArena(body);
    if (kernel.walk([](StreamLanesOp) { return WalkResult::interrupt(); })
            .wasInterrupted())
      DrainOp::create(emitter);
  }

  Value allocateOnStack(Type element, Value count) {
    return LLVM::AllocaOp::create(
        emitter, emitter.getType<LLVM::LLVMPointerType>(), element,
        emitter.resize(count, emitter.getI64Type()));
  }

  void runInParallel(Index count, function_ref<void(Index)> body) {
    OpBuilder::InsertionGuard guard(emitter);
    Type i64 = emitter.getI64Type();
    emitter.createBlock(&omp::ParallelOp::create(emitter).getRegion());
    omp::LoopNestOperands bounds;
    bounds.loopLowerBounds = {emitter.constant(i64, 0)};
    bounds.loopUpperBounds = {emitter.resize(count, i64)};
    bounds.loopSteps = {emitter.constant(i64, 1)};
    omp::WsloopOperands clauses;
    clauses.nowait = emitter.getUnitAttr();
    clauses.scheduleKind = omp::ClauseScheduleKindAttr::get(
        emitter.getContext(), omp::ClauseScheduleKind::Static);
    auto loop = omp::WsloopOp::create(emitter, clauses);
    omp::TerminatorOp::create(emitter);

    emitter.createBlock(&loop.getRegion());
    auto nest = omp::LoopNestOp::create(emitter, bounds);
    Block *entry =
        emitter.createBlock(&nest.getRegion(), {}, i64, emitter.getLoc());
    body(emitter.toIndex(entry->getArgument(0)));
    omp::YieldOp::create(emitter, ValueRange());
  }

  /// Runs the blocks before `end` that can be claimed from `counter`, `step` at
  /// a time, until no more than `spared` are left.
  void claimBlocks(Value counter, Index end, Index step, Index spared,
                   function_ref<void(Index)> runBlock) {
    Type i64 = emitter.getI64Type();
    auto hasMore = [&](Values &) {
      auto next = LLVM::LoadOp::create(emitter, i64, counter, /*alignment=*/8);
      next.setOrdering(LLVM::AtomicOrdering::monotonic);
      return (emitter.toIndex(next) + spared).isLess(end);
    };
    emitter.loopWhile({}, hasMore, [&](ValueRange) {
      Index first = emitter.toIndex(LLVM::AtomicRMWOp::create(
          emitter, LLVM::AtomicBinOp::add, counter, emitter.resize(step, i64),
          LLVM::AtomicOrdering::monotonic));
      emitter.loop(first, (first + step).min(end), 1, runBlock);
      return Values();
    });
  }

  void runShares(Index count) {
    Type i64 = emitter.getI64Type();
    Index threads = emitter.toIndex(callLibrary(
        emitter, module, "omp_get_max_threads", emitter.getI32Type(), {}));
    Index shares = threads.min(count).min(kMaxShares);
    Index height = chooseBandHeight(count.ceilDiv(shares));
    Index step = count.ceilDiv(shares * kClaimsPerShare);
    auto getStart = [&](Index share) { return share * count / shares; };

    Type line = LLVM::LLVMArrayType::get(i64, kCacheLineBytes / 8);
    Value counters = allocateOnStack(line, shares);
    auto getCounter = [&](Index share) -> Value {
      return LLVM::GEPOp::create(emitter, counters.getType(), line, counters,
                                 ValueRange(emitter.resize(share, i64)));
    };
    emitter.loop(0, shares, 1, [&](Index share) {
      Value start = emitter.resize(getStart(share), i64);
      LLVM::StoreOp::create(emitter, start, getCounter(share));
    });

    runInParallel(shares, [&](Index own) {
      runThread([&](Value memory) {
        emitter.loop(0, shares, 1, [&](Index distance) {
          Index share = (own + distance) % shares;
          Value counter = getCounter(share);
          Index end = getStart(share + 1);
          Index spared = emitter.select(
              distance.equals(0), 0, caches.empty() ? 0 : kBlocksLeftToOwner);
          claimBlocks(counter, end, step, spared, [&](Index number) {
            callNumberedBlock(number, height, memory);
          });
        });
      });
    });
  }

  /// The most blocks that are not worth other threads.
  Index countBlocksAlone() {
    Index most = emitter.index(1);
    kernel.walk([&](WorkOp work) {
      if (Value amount = recompute(work.getAmount()))
        most = (emitter.index(kMaxWorkAlone) / emitter.index(amount).max(1))
                   .max(1);
      work.erase();
    });
    return most;
  }

  Value buildLaunch() {
    status = allocateOnStack(emitter.getI32Type(), emitter.index(1));
    setStatus(TILE_SUCCESS);
    Index count = getSize(0) * getSize(1) * getSize(2);
    Value isAlone = count.isLess(countBlocksAlone() + 1);
    emitter.ifThen(isAlone, [&] {
      runThread([&](Value memory) {
        emitter.loop(0, count, 1, [&](Index number) {
          callNumberedBlock(number, getSize(order[0]), memory);
        });
      });
    });
    emitter.ifThen(emitter.negate(isAlone), [&] { runShares(count); });
    return LLVM::LoadOp::create(emitter, emitter.getI32Type(), status);
  }

  KernelOp kernel;
  ModuleOp module;
  Emitter emitter;
  SmallVector<FindPanelOp> caches;
  ArenaOp arena;
  /// The inner, the middle and the outer axis.
  std::array<int64_t, 3> order = {2, 1, 0};
  func::FuncOp block;
  /// The launcher's: the slots, then the grid's sizes.
  ValueRange arguments;
  /// The address of the `TileStatus` that the launcher will return.
  Value status;
};

struct DistributeGrid : cpu::impl::DistributeGridPassBase<DistributeGrid> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    for (KernelOp kernel : module.getOps<KernelOp>())
      if (!getInterface(kernel)) {
        kernel.emitOpError("needs tile-flatten-views to run first");
        return signalPassFailure();
      }
    FailureOr<SmallVector<Family>> families = findFamilies(module);
    if (failed(families))
      return signalPassFailure();
    llvm::for_each(*families, launchFamily);
    for (KernelOp kernel : llvm::to_vector(module.getOps<KernelOp>()))
      if (findBarrier(kernel))
        launchInPhases(kernel);
      else
        Distributor(kernel).run();
  }
};
} // namespace
