//===- Recursion.cpp - Runs recursive programs as written -----------------===//

#include "tile/Interpreter/Recursion.h"
#include "tile/Dialect/Fork/IR/Fork.h"
#include "tile/Interpreter/Operations.h"
#include "tile/Tasks/Heap.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"

#include <deque>

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::interpreter;

namespace {
using Words = SmallVector<uint64_t>;

/// Has a stack of its own, so depth costs none of the thread's.
class Machine {
public:
  Machine(ModuleOp module, TileCall &call)
      : symbols(module), headers(tile::fork::getHeaders(module)), call(call) {}

  void run(func::FuncOp entry) {
    frames.emplace_back();
    enter(&entry.front(), {call.words, entry.getNumArguments()});
    while (failure.empty() && call.status == TileCallReturned) {
      Operation *op = frames.back().next;
      Words operands = llvm::map_to_vector(op->getOperands(), [&](Value value) {
        return frames.back().values.at(value);
      });
      if (isa<func::ReturnOp>(op) && frames.size() == 1) {
        llvm::copy(operands, call.words);
        break;
      }
      step(op, operands);
    }
    if (failure.empty())
      return;
    call.status = TileCallFailed;
    failure.copy(call.report, sizeof(call.report) - 1);
  }

private:
  static constexpr size_t kBytesPerCall = 512, kBlocksBetweenStops = 256,
                          kTasksWanted = 1024;

  struct Frame {
    Operation *next = nullptr;
    DenseMap<Value, uint64_t> values;
  };

  void enter(Block *block, ArrayRef<uint64_t> arguments) {
    for (auto [value, word] : llvm::zip_equal(block->getArguments(), arguments))
      frames.back().values[value] = word;
    frames.back().next = &block->front();
    if (++blocks % kBlocksBetweenStops == 0 && call.shouldStop &&
        call.shouldStop(call.stopData))
      call.status = TileCallStopped;
    if (frames.size() > call.stackBytes / kBytesPerCall)
      failure = tile::fork::reportFullStack(block->getParentOp()->getLoc());
  }

  void finish(ArrayRef<uint64_t> results) {
    auto &[next, values] = frames.back();
    for (auto [value, word] : llvm::zip(next->getResults(), results))
      values[value] = word;
    next = next->getNextNode();
  }

  void step(Operation *op, ArrayRef<uint64_t> operands) {
    if (auto called = dyn_cast<func::CallOp>(op)) {
      auto after = dyn_cast<func::ReturnOp>(op->getNextNode());
      if (after && llvm::equal(after.getOperands(), op->getResults()))
        frames.pop_back();
      frames.emplace_back();
      enter(&symbols.lookup<func::FuncOp>(called.getCalleeAttr().getAttr())
                 .front(),
            operands);
    } else if (isa<func::ReturnOp>(op)) {
      frames.pop_back();
      finish(operands);
    } else if (isa<cf::BranchOp>(op)) {
      enter(op->getSuccessor(0), operands);
    } else if (isa<cf::CondBranchOp>(op)) {
      Block *next = op->getSuccessor(operands.front() ? 0 : 1);
      size_t count = next->getNumArguments();
      enter(next, operands.front() ? operands.slice(1, count)
                                   : operands.take_back(count));
    } else if (auto fail = dyn_cast<tile::fork::FailOp>(op)) {
      failure = tile::fork::getReport(op->getLoc(), fail.getKind(),
                                      fail.getMessage());
    } else {
      finish(evaluate(op, operands));
    }
  }

  Words evaluate(Operation *op, ArrayRef<uint64_t> operands) {
    auto isOf = [&](FlatSymbolRefAttr constructor) {
      return reinterpret_cast<const TileNode *>(operands.front())->tag ==
             std::bit_cast<TileNode>(headers.at(constructor.getAttr())).tag;
    };
    if (isa<tile::fork::WantedOp>(op))
      return {kTasksWanted};
    if (auto make = dyn_cast<tile::fork::MakeOp>(op))
      return {allocate(make, operands)};
    if (auto test = dyn_cast<tile::fork::IsOp>(op))
      return {isOf(test.getConstructorAttr())};
    if (auto open = dyn_cast<tile::fork::OpenOp>(op)) {
      if (isOf(open.getConstructorAttr()))
        return Words(
            ArrayRef(reinterpret_cast<const uint64_t *>(operands.front()) + 1,
                     op->getNumResults()));
      failure = tile::fork::getReport(op->getLoc(), "TypeError",
                                      "the node is of another constructor");
      return {};
    }
    if (auto read = dyn_cast<tile::fork::ReadOp>(op)) {
      uint64_t bits = 0;
      std::memcpy(&bits, reinterpret_cast<const void *>(operands.front()),
                  getStorageBytes(read.getType()));
      return {bits};
    }
    Data results =
        evaluateElementwise(op, llvm::map_to_vector<3>(operands, makeScalar));
    if (results.empty())
      failure =
          tile::fork::getReport(op->getLoc(), "NotImplementedError",
                                "the interpreter does not know this operation");
    return llvm::to_vector_of<uint64_t>(llvm::map_range(
        results, [](const DatumRef &result) { return (*result)[0]; }));
  }

  uint64_t allocate(tile::fork::MakeOp op, ArrayRef<uint64_t> fields) {
    auto *node = reinterpret_cast<uint64_t *>(call.heap + call.heapBytesUsed);
    call.heapBytesUsed += sizeof(*node) * (1 + fields.size());
    if (call.heapBytesUsed > call.heapBytes) {
      failure = tile::fork::reportFullHeap(op.getLoc());
      return 0;
    }
    *node = headers.at(op.getConstructorAttr().getAttr());
    llvm::copy(fields, node + 1);
    return reinterpret_cast<uintptr_t>(node);
  }

  SymbolTable symbols;
  DenseMap<StringAttr, uint64_t> headers;
  TileCall &call;
  size_t blocks = 0;
  std::deque<Frame> frames;
  std::string failure;
};
} // namespace

void interpreter::interpretRecursion(func::FuncOp entry, TileCall &call) {
  Machine(entry->getParentOfType<ModuleOp>(), call).run(entry);
}
