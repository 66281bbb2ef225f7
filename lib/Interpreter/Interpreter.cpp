//===- Interpreter.cpp - The order of tasks and blocks --------------------===//

#include "tile/Interpreter/Interpreter.h"
#include "Blocks.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::interpreter;

/// The first `Op` in `function`, or in a helper that it calls.
template <typename Op>
static Op findReached(Operation *function, SymbolTable &symbols) {
  SetVector<Operation *> functions;
  functions.insert(function);
  Op found;
  for (size_t next = 0; next < functions.size() && !found; ++next)
    functions[next]->walk([&](Operation *op) {
      found = found ? found : dyn_cast<Op>(op);
      if (auto call = dyn_cast<func::CallOp>(op))
        functions.insert(symbols.lookup(call.getCallee()));
    });
  return found;
}

static int64_t countBlocks(const Task &task) {
  return task.grid[0] * task.grid[1] * task.grid[2];
}

/// Runs blocks that meet at barriers, in turn, until all have ended. Returns
/// what they have done.
static FailureOr<Clock> runGroup(World &world, Task &task, int64_t first,
                                 int64_t count) {
  auto [columns, rows, planes] = task.grid;
  Clock known = task.known, done = known;
  std::vector<Progress> waiting;
  auto run = [&](Progress progress) {
    world.memory.startBlock(progress.position, known);
    if (failed(advance(world, task, progress)))
      return failure();
    done.join(world.memory.endBlock());
    if (!progress.waitsAt.empty())
      waiting.push_back(std::move(progress));
    return success();
  };
  for (int64_t number : llvm::seq(first, first + count))
    if (failed(run({{number % columns, number / columns % rows,
                     number / columns / rows}})))
      return failure();
  while (!waiting.empty()) {
    known = done;
    for (Progress &progress : std::exchange(waiting, {}))
      if (failed(run(std::move(progress))))
        return failure();
  }
  return done;
}

namespace {
struct StartedTask {
  Task task;
  int64_t nextBlock = 0;
  size_t nextContinuation = 0;
  /// What its blocks and its complete descendants have done.
  Clock done = {};
};
} // namespace

/// Goes depth first, with a stack of its own. `groupSize` blocks run together.
static LogicalResult runTasks(World &world, Task root, int64_t groupSize) {
  std::vector<StartedTask> stack = {{std::move(root)}};
  while (!stack.empty()) {
    auto &[task, nextBlock, nextContinuation, done] = stack.back();
    std::optional<Task> next;
    if (!task.children.empty()) {
      next = std::move(task.children.back());
      task.children.pop_back();
    } else if (nextBlock < countBlocks(task)) {
      FailureOr<Clock> ran = runGroup(world, task, nextBlock, groupSize);
      if (failed(ran))
        return failure();
      done.join(*ran);
      nextBlock += groupSize;
      continue;
    } else if (nextContinuation < task.continuations.size()) {
      next = std::move(task.continuations[nextContinuation++]);
      next->known = done;
    }
    // The last thing that a task starts takes its place.
    if (task.children.empty() && nextBlock == countBlocks(task) &&
        nextContinuation == task.continuations.size()) {
      Clock all = std::move(done);
      stack.pop_back();
      --world.tasks;
      if (!stack.empty())
        stack.back().done.join(all);
    }
    if (next)
      stack.push_back({std::move(*next)});
  }
  return success();
}

LogicalResult interpreter::interpret(KernelOp kernel,
                                     ArrayRef<Argument> arguments,
                                     std::array<int64_t, 3> grid,
                                     function_ref<bool()> shouldStop) {
  SymbolTable symbols(kernel->getParentOp());
  FailureOr<Memory> memory = Memory::create(
      kernel, arguments,
      llvm::max_element(grid)[0] > 1 || findReached<SpawnOp>(kernel, symbols));
  if (failed(memory))
    return failure();
  if (llvm::is_contained(grid, 0))
    return success();
  Task root = {kernel, {}, grid};
  for (auto [number, type, argument] :
       llvm::enumerate(kernel.getArgumentTypes(), arguments)) {
    Datum datum;
    for (int64_t slot : argument.slots)
      datum.bits.push_back(Format(type).fromStored(slot));
    if (refersToMemory(type))
      datum.origins.push_back(number);
    root.arguments.push_back(share(std::move(datum)));
  }

  int64_t groupSize =
      findReached<GridBarrierOp>(kernel, symbols) ? countBlocks(root) : 1;
  if (auto cluster = findReached<ClusterBarrierOp>(kernel, symbols)) {
    groupSize = cluster.getSize();
    if (grid[0] % groupSize)
      return emitError(cluster.getLoc(),
                       "expected a grid of whole clusters of ")
             << groupSize << " blocks along axis 0, got " << grid[0]
             << " blocks";
  }
  World world = {kernel, std::move(symbols), std::move(*memory), shouldStop,
                 SpawnLimits::of(kernel)};
  return runTasks(world, std::move(root), groupSize);
}
