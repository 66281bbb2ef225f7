//===- Interpreter.cpp - Control flow and the grid ------------------------===//

#include "tile/Interpreter/Interpreter.h"
#include "Memory.h"
#include "Operations.h"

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
  Interpreter(KernelOp kernel, Memory memory, std::array<int64_t, 3> grid,
              function_ref<bool()> shouldStop)
      : kernel(kernel), symbols(kernel->getParentOp()),
        memory(std::move(memory)), grid(grid), shouldStop(shouldStop) {}

  LogicalResult runGrid(const Data &arguments) {
    if (llvm::is_contained(grid, 0))
      return success();
    for (block[2] = 0; block[2] < grid[2]; ++block[2])
      for (block[1] = 0; block[1] < grid[1]; ++block[1])
        for (block[0] = 0; block[0] < grid[0]; ++block[0]) {
          memory.startBlock(block);
          if (failed(run(kernel.getBody(), arguments)))
            return failure();
        }
    return success();
  }

private:
  Data getOperands(Operation *op) const {
    Data operands;
    for (Value operand : op->getOperands())
      operands.push_back(values.at(operand));
    return operands;
  }

  /// Runs a region, and returns the operands of its terminator.
  FailureOr<Data> run(Region &region, ArrayRef<DatumRef> arguments) {
    if (region.empty())
      return Data();
    if (shouldStop && shouldStop())
      return startError(region.getParentOp()) << "interrupted";
    for (auto [value, datum] :
         llvm::zip_equal(region.getArguments(), arguments))
      values[value] = datum;
    for (Operation &op : region.front().without_terminator()) {
      FailureOr<Data> results = dispatch(&op, getOperands(&op));
      if (failed(results))
        return failure();
      for (auto [value, datum] : llvm::zip_equal(op.getResults(), *results))
        values[value] = std::move(datum);
    }
    return getOperands(region.front().getTerminator());
  }

  FailureOr<Data> dispatch(Operation *op, const Data &operands) {
    return TypeSwitch<Operation *, FailureOr<Data>>(op)
        .Case<AssertOp, AssumeOp, MakeViewOp, PrintOp, ReduceOp, ScanOp,
              func::CallOp, scf::ForOp, scf::IfOp, scf::WhileOp>(
            [&](auto known) { return execute(known, operands); })
        .Case(
            [&](BlockIdOp id) { return Data{makeScalar(block[id.getAxis()])}; })
        .Case([&](NumBlocksOp size) {
          return Data{makeScalar(grid[size.getAxis()])};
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
        run(symbols.lookup(op.getCallee())->getRegion(0), operands);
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
    auto getControl = [&](unsigned operand) -> __int128 {
      uint64_t bits = (*operands[operand])[0];
      if (op.getUnsignedCmp())
        return bits;
      return format.toSigned(bits);
    };
    __int128 end = getControl(1), step = getControl(2);
    if (step <= 0)
      return report(op) << "expected a positive step, got "
                        << static_cast<int64_t>(step);
    FailureOr<Data> carried =
        Data(ArrayRef(operands).drop_front(op.getNumControlOperands()));
    for (__int128 i = getControl(0); i < end && succeeded(carried); i += step) {
      carried->insert(carried->begin(), makeScalar(format.fromInteger(i)));
      carried = run(op.getRegion(), *carried);
    }
    return carried;
  }

  FailureOr<Data> execute(scf::WhileOp op, const Data &operands) {
    FailureOr<Data> carried = operands;
    while (succeeded(carried)) {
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
      if (succeeded(carried) && changes == memory.countChanges() &&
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
    error << "in block (" << ArrayRef(block) << "): ";
    for (Location call : llvm::reverse(calls))
      error.attachNote(call) << "called from here";
    return error;
  }

  InFlightDiagnostic report(Operation *op) const {
    return startError(op) << "'" << op->getName() << "' ";
  }

  KernelOp kernel;
  SymbolTable symbols;
  Memory memory;
  std::array<int64_t, 3> grid;
  function_ref<bool()> shouldStop;
  std::array<int64_t, 3> block = {};
  /// One table serves every call, because helpers do not recurse.
  DenseMap<Value, DatumRef> values;
  SmallVector<Location> calls;
};
} // namespace

LogicalResult interpreter::interpret(KernelOp kernel,
                                     ArrayRef<Argument> arguments,
                                     std::array<int64_t, 3> grid,
                                     function_ref<bool()> shouldStop) {
  FailureOr<Memory> memory =
      Memory::create(kernel, arguments, llvm::max_element(grid)[0] > 1);
  if (failed(memory))
    return failure();
  Data data;
  for (auto [number, type, argument] :
       llvm::enumerate(kernel.getArgumentTypes(), arguments)) {
    Datum datum;
    for (int64_t slot : argument.slots)
      datum.bits.push_back(Format(type).fromStored(slot));
    if (refersToMemory(type))
      datum.origins.push_back(number);
    data.push_back(share(std::move(datum)));
  }
  return Interpreter(kernel, std::move(*memory), grid, shouldStop)
      .runGrid(data);
}
