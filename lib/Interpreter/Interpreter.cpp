//===- Interpreter.cpp - Control flow and the grid ------------------------===//

#include "tile/Interpreter/Interpreter.h"
#include "Memory.h"
#include "Operations.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::interpreter;

namespace {
class Interpreter {
public:
  Interpreter(KernelOp kernel, Memory memory, std::array<int64_t, 3> grid)
      : kernel(kernel), symbols(kernel->getParentOp()),
        memory(std::move(memory)), grid(grid) {}

  LogicalResult runGrid(const Data &arguments) {
    if (llvm::is_contained(grid, 0))
      return success();
    for (block[2] = 0; block[2] < grid[2]; ++block[2])
      for (block[1] = 0; block[1] < grid[1]; ++block[1])
        for (block[0] = 0; block[0] < grid[0]; ++block[0])
          if (failed(run(kernel.getBody(), arguments)))
            return failure();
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
        .Case<AssumeOp, MakeViewOp, ReduceOp, func::CallOp, scf::ForOp,
              scf::WhileOp>(
            [&](auto known) { return execute(known, operands); })
        .Case([&](scf::IfOp) {
          return run(op->getRegion((*operands[0])[0] ? 0 : 1), {});
        })
        .Case(
            [&](BlockIdOp id) { return Data{makeScalar(block[id.getAxis()])}; })
        .Case([&](NumBlocksOp size) {
          return Data{makeScalar(grid[size.getAxis()])};
        })
        .Case([&](BaseOp) {
          return Data{share({{operands[0]->bits[0]}, operands[0]->origins})};
        })
        .Case([&](ExtentOp extent) {
          return Data{makeScalar(operands[0]->bits[1 + extent.getAxis()])};
        })
        .Case([&](StrideOp stride) {
          int64_t rank = stride.getView().getType().getRank();
          return Data{
              makeScalar(operands[0]->bits[1 + rank + stride.getAxis()])};
        })
        .Case<GatherOp, LoadOp, ScatterOp, StoreOp>(
            [&](Operation *) { return access(op, operands); })
        .Default([&](Operation *) { return compute(op, operands); });
  }

  FailureOr<Data> access(Operation *op, const Data &operands) {
    llvm::Expected<Data> results = memory.access(op, operands);
    if (!results)
      return report(op) << llvm::toString(results.takeError());
    return std::move(*results);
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

  FailureOr<Data> execute(AssumeOp op, const Data &operands) {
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
    bool stopped = false;
    Data results = evaluateReduce(op, operands, [&](const Data &halves) {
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
      FailureOr<Data> tested = run(op.getBefore(), *carried);
      if (failed(tested))
        break;
      ArrayRef<DatumRef> forwarded = ArrayRef(*tested).drop_front();
      if (!(*tested->front())[0])
        return Data(forwarded);
      carried = run(op.getAfter(), forwarded);
    }
    return failure();
  }

  /// Starts an error that says where the program was.
  InFlightDiagnostic report(Operation *op) const {
    InFlightDiagnostic error = emitError(op->getLoc());
    error << "in block (" << ArrayRef(block) << "): '" << op->getName() << "' ";
    for (Location call : llvm::reverse(calls))
      error.attachNote(call) << "called from here";
    return error;
  }

  KernelOp kernel;
  SymbolTable symbols;
  Memory memory;
  std::array<int64_t, 3> grid;
  std::array<int64_t, 3> block = {};
  /// One table serves every call, because helpers do not recurse.
  DenseMap<Value, DatumRef> values;
  SmallVector<Location> calls;
};
} // namespace

LogicalResult interpreter::interpret(KernelOp kernel,
                                     ArrayRef<Argument> arguments,
                                     std::array<int64_t, 3> grid) {
  FailureOr<Memory> memory = Memory::create(kernel, arguments);
  if (failed(memory))
    return failure();
  Data data;
  for (auto [number, type, argument] :
       llvm::enumerate(kernel.getArgumentTypes(), arguments)) {
    Datum datum;
    for (int64_t slot : argument.slots)
      datum.bits.push_back(Format(type).fromInteger(slot));
    if (refersToMemory(type))
      datum.origins.push_back(number);
    data.push_back(share(std::move(datum)));
  }
  return Interpreter(kernel, std::move(*memory), grid).runGrid(data);
}
