//===- Blocks.cpp - Control flow ------------------------------------------===//

#include "Blocks.h"
#include "tile/Interpreter/Operations.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/TypeSwitch.h"

#include <cstdio>

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::interpreter;

namespace {
class Interpreter {
public:
  Interpreter(World &world, Task &task, Progress &progress)
      : world(world), task(task), memory(world.memory),
        block(progress.position), values(progress.values),
        waitsAt(progress.waitsAt) {}

  LogicalResult advance() {
    return success(succeeded(run(task.kernel.getBody(), task.arguments)) ||
                   isSuspending);
  }

private:
  Data getOperands(Operation *op) const {
    Data operands;
    for (Value operand : op->getOperands())
      operands.push_back(values.at(operand));
    return operands;
  }

  /// Whether control is on its way back in to the barrier that it left from.
  bool isResuming() const { return !waitsAt.empty(); }

  /// Runs a region, and returns the operands of its terminator.
  FailureOr<Data> run(Region &region, ArrayRef<DatumRef> arguments) {
    if (region.empty())
      return Data();
    if (world.shouldStop && world.shouldStop())
      return startError(region.getParentOp()) << "interrupted";
    Operation *op = &region.front().front();
    if (isResuming()) {
      op = waitsAt.pop_back_val();
      op = isBarrier(op) ? op->getNextNode() : op;
    } else {
      for (auto [value, datum] :
           llvm::zip_equal(region.getArguments(), arguments))
        values[value] = datum;
    }
    for (; op->getNextNode(); op = op->getNextNode()) {
      isSuspending = isBarrier(op);
      FailureOr<Data> results =
          isSuspending ? FailureOr<Data>() : dispatch(op, getOperands(op));
      if (failed(results)) {
        if (isSuspending)
          waitsAt.push_back(op);
        return failure();
      }
      for (auto [value, datum] : llvm::zip_equal(op->getResults(), *results))
        values[value] = std::move(datum);
    }
    return getOperands(op);
  }

  FailureOr<Data> dispatch(Operation *op, const Data &operands) {
    return TypeSwitch<Operation *, FailureOr<Data>>(op)
        .Case<AssertOp, AssumeOp, CriticalOp, MakeViewOp, PrintOp, ReduceOp,
              ScanOp, SpawnOp, func::CallOp, scf::ForOp, scf::IfOp,
              scf::WhileOp>(
            [&](auto known) { return execute(known, operands); })
        .Case(
            [&](BlockIdOp id) { return Data{makeScalar(block[id.getAxis()])}; })
        .Case([&](NumBlocksOp size) {
          return Data{makeScalar(task.grid[size.getAxis()])};
        })
        .Case<EnterGateOp, LeaveGateOp>([&](Operation *) {
          return Data(op->getNumResults(), makeScalar(0));
        })
        .Case([&](BaseOp) { return getPart(*operands[0], 0); })
        .Case([&](ExtentOp extent) {
          return getPart(*operands[0], 1 + extent.getAxis());
        })
        .Case([&](StrideOp stride) {
          int64_t rank = stride.getView().getType().getRank();
          return getPart(*operands[0], 1 + rank + stride.getAxis());
        })
        .Case<AtomicAccess, GatherOp, LoadOp, ScatterOp, StoreOp>(
            [&](Operation *) {
              return memory.access(op, operands, [&] { return report(op); });
            })
        .Default([&](Operation *) { return compute(op, operands); });
  }

  static Data getPart(const Datum &view, size_t index) {
    Datum part = {{view.bits[index]}, {}};
    if (index == 0)
      part.origins = {view.origins.front()};
    part.taint(0, view.getTaint(index));
    return {share(std::move(part))};
  }

  LogicalResult checkAllDefined(Operation *op, ArrayRef<DatumRef> data,
                                StringRef use) const {
    return success(llvm::all_of(data, [&](const DatumRef &datum) {
      return succeeded(
          checkDefined(datum->findTaint(), use, [&] { return report(op); }));
    }));
  }

  FailureOr<Data> compute(Operation *op, const Data &operands) {
    if (!isa<TileDialect>(op->getDialect())) {
      if (Data results = evaluateElementwise(op, operands); !results.empty())
        return results;
    } else if (DatumRef result = evaluateTileOp(op, operands)) {
      return Data{result};
    }
    return op->emitOpError("is not known to the interpreter");
  }

  FailureOr<Data> execute(AssertOp op, const Data &operands) {
    if (failed(checkAllDefined(op, operands, "a condition")))
      return failure();
    if (llvm::is_contained(operands[0]->bits, 0))
      return startError(op) << "assertion failed: " << op.getMessage();
    return Data();
  }

  FailureOr<Data> execute(PrintOp op, const Data &operands) {
    if (failed(checkAllDefined(op, operands, "a value to print")))
      return failure();
    std::fputs(evaluatePrint(op, operands).c_str(), stdout);
    std::fflush(stdout);
    return Data();
  }

  FailureOr<Data> execute(CriticalOp op, const Data &operands) {
    auto setLock = [&](bool takes) {
      return memory.setLock(op, operands[0], takes, [&] { return report(op); });
    };
    if (failed(setLock(true)))
      return failure();
    FailureOr<Data> results = run(op.getRegion(), {});
    if (failed(setLock(false)))
      return failure();
    return results;
  }

  FailureOr<Data> execute(SpawnOp op, const Data &operands) {
    auto refuse = [&](SpawnFailure failure) {
      return startError(op) << op.getReport(failure, world.limits);
    };
    if (failed(checkAllDefined(op, ArrayRef(operands).take_front(3),
                               "the size of a grid")))
      return failure();
    Task child = {world.symbols.lookup<KernelOp>(op.getKernel()),
                  Data(ArrayRef(operands).drop_front(3)),
                  {},
                  task.depth + !op.getAfter()};
    double blocks = 1;
    for (auto [size, given] : llvm::zip(child.grid, operands)) {
      size = static_cast<int64_t>((*given)[0]);
      blocks *= static_cast<double>(size);
    }
    if (llvm::min_element(child.grid)[0] < 0 || blocks > INT32_MAX)
      return refuse(SpawnFailure::BadGrid);
    if (blocks == 0)
      return Data();
    if (child.depth > world.limits.depth)
      return refuse(SpawnFailure::TooDeep);
    if (++world.tasks > world.limits.tasks)
      return refuse(SpawnFailure::TooMany);
    if (!op.getAfter())
      child.known = memory.publish();
    (op.getAfter() ? task.continuations : task.children)
        .push_back(std::move(child));
    return Data();
  }

  FailureOr<Data> execute(scf::IfOp op, const Data &operands) {
    if (failed(checkAllDefined(op, operands, "a condition")))
      return failure();
    return run(op->getRegion((*operands[0])[0] ? 0 : 1), {});
  }

  FailureOr<Data> execute(AssumeOp op, const Data &operands) {
    if (operands[0]->findTaint())
      return operands;
    int64_t value = Format(op.getType()).toSigned((*operands[0])[0]);
    if (auto multiple = static_cast<int64_t>(op.getMultipleOf());
        value % multiple)
      return report(op) << "expected a multiple of " << multiple << ", got "
                        << value;
    if (value < op.getLowerBound())
      return report(op) << "expected at least " << op.getLowerBound()
                        << ", got " << value;
    if (value > op.getUpperBound())
      return report(op) << "expected at most " << op.getUpperBound() << ", got "
                        << value;
    return operands;
  }

  FailureOr<Data> execute(MakeViewOp op, const Data &operands) {
    Datum view;
    for (const DatumRef &part : operands)
      view.append(*part, 0);
    for (auto [axis, fixed] : llvm::enumerate(op.getType().getShape())) {
      auto extent = static_cast<int64_t>(view.bits[1 + axis]);
      if (ShapedType::isStatic(fixed) && std::max<int64_t>(extent, 0) != fixed)
        return report(op) << "expected the extent of axis " << axis << " to be "
                          << fixed << ", got " << extent;
    }
    return Data{share(std::move(view))};
  }

  FailureOr<Data> execute(ReduceOp op, const Data &operands) {
    return combineWith(evaluateReduce, op, operands);
  }

  FailureOr<Data> execute(ScanOp op, const Data &operands) {
    return combineWith(evaluateScan, op, operands);
  }

  template <typename Evaluate, typename Op>
  FailureOr<Data> combineWith(Evaluate evaluate, Op op, const Data &operands) {
    bool stopped = false;
    Data results = evaluate(op, operands, [&](const Data &halves) {
      FailureOr<Data> combined = run(op.getCombiner(), halves);
      stopped |= failed(combined);
      return combined.value_or(operands);
    });
    if (stopped)
      return failure();
    return results;
  }

  FailureOr<Data> execute(func::CallOp op, const Data &operands) {
    calls.push_back(op.getLoc());
    FailureOr<Data> results =
        run(world.symbols.lookup(op.getCallee())->getRegion(0), operands);
    calls.pop_back();
    return results;
  }

  FailureOr<Data> execute(scf::ForOp op, const Data &operands) {
    if (failed(checkAllDefined(
            op, ArrayRef(operands).take_front(op.getNumControlOperands()),
            "a bound or a step")))
      return failure();
    Format format(op.getStep().getType());
    // Wide enough that stepping past the bound cannot wrap.
    auto widen = [&](const DatumRef &control) -> __int128 {
      uint64_t bits = (*control)[0];
      if (op.getUnsignedCmp())
        return bits;
      return format.toSigned(bits);
    };
    __int128 end = widen(operands[1]), step = widen(operands[2]);
    if (step <= 0)
      return report(op) << "expected a positive step, got "
                        << static_cast<int64_t>(step);
    FailureOr<Data> carried =
        Data(ArrayRef(operands).drop_front(op.getNumControlOperands()));
    __int128 first =
        widen(isResuming() ? values.at(op.getInductionVar()) : operands[0]);
    for (__int128 i = first; i < end && succeeded(carried); i += step) {
      carried->insert(carried->begin(), makeScalar(format.fromInteger(i)));
      carried = run(op.getRegion(), *carried);
    }
    return carried;
  }

  FailureOr<Data> execute(scf::WhileOp op, const Data &operands) {
    FailureOr<Data> carried = operands;
    if (isResuming() && waitsAt.back()->getParentRegion() == &op.getAfter())
      carried = run(op.getAfter(), {});
    while (succeeded(carried)) {
      // Other blocks ran in the middle of a trip that is resumed.
      bool isWhole = !isResuming();
      Data before = *carried;
      uint64_t changes = memory.countChanges();
      FailureOr<Data> tested = run(op.getBefore(), before);
      if (failed(tested) ||
          failed(checkAllDefined(op, tested->front(), "a condition")))
        break;
      ArrayRef<DatumRef> forwarded = ArrayRef(*tested).drop_front();
      if (!(*tested->front())[0])
        return Data(forwarded);
      carried = run(op.getAfter(), forwarded);
      if (succeeded(carried) && isWhole && changes == memory.countChanges() &&
          llvm::equal(before, *carried,
                      [](const DatumRef &a, const DatumRef &b) {
                        return a->bits == b->bits;
                      }))
        return report(op) << "never ends: a trip changes nothing, and a block "
                             "that has not started cannot be waited for";
    }
    return failure();
  }

  /// Starts an error that says where the program was.
  InFlightDiagnostic startError(Operation *op) const {
    InFlightDiagnostic error = emitError(op->getLoc());
    error << "in block (" << ArrayRef(block) << ")";
    if (task.depth > 0 || task.kernel != world.root)
      error << " of a task at depth " << task.depth;
    error << ": ";
    for (Location call : llvm::reverse(calls))
      error.attachNote(call) << "called from here";
    return error;
  }

  InFlightDiagnostic report(Operation *op) const {
    return startError(op) << "'" << op->getName() << "' ";
  }

  World &world;
  Task &task;
  Memory &memory;
  BlockPosition block;
  DenseMap<Value, DatumRef> &values;
  SmallVector<Operation *> &waitsAt;
  /// A barrier unwinds the regions around it as a failure does.
  bool isSuspending = false;
  SmallVector<Location> calls;
};
} // namespace

LogicalResult interpreter::advance(World &world, Task &task,
                                   Progress &progress) {
  return Interpreter(world, task, progress).advance();
}
