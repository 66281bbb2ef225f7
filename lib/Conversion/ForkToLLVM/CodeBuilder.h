//===- CodeBuilder.h - Building the function that runs steps ----*- C++ -*-===//

#ifndef TILE_LIB_CONVERSION_FORKTOLLVM_CODEBUILDER_H
#define TILE_LIB_CONVERSION_FORKTOLLVM_CODEBUILDER_H

#include "tile/Tasks/Frames.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/Builders.h"

namespace mlir::tile::fork {

/// Makes `tileRunSteps`, as lib/Tasks/Library/Strands.h declares it.
class CodeBuilder : public ImplicitLocOpBuilder {
public:
  /// The function has a block for its variables, and no way out of that yet.
  CodeBuilder(Operation *module, Location location);

  LLVM::LLVMFuncOp getFunction() { return function; }
  Value getHeap() { return function.getArgument(0); }
  Value getWanted() { return function.getArgument(3); }
  Type getPointerType() { return getType<LLVM::LLVMPointerType>(); }

  Value constant(int64_t number, unsigned bits = 32);
  Value compare(LLVM::ICmpPredicate how, Value value, int64_t number);
  /// Calls a function of the task library. `result` may be null.
  Value call(StringRef name, Type result, ValueRange arguments);

  Value locateWord(Value base, int64_t index);
  Value loadWord(Value base, int64_t index, Type type);
  /// A narrower value is widened with zeros.
  void storeWord(Value value, Value base, int64_t index);

  /// Memory that LLVM will turn into registers.
  Value addVariable(Type type);
  Value load(Value variable);
  void store(Value value, Value variable);

  /// Leaves the insertion point where it is.
  Block *addBlock(TypeRange arguments = {});
  void jump(Block *target, ValueRange arguments = {});
  /// Has `leave` fill a block that is seldom taken, and goes on in a new one.
  void leaveIf(Value condition, function_ref<void()> leave);

  /// Puts a frame on the stack. Returns it, with only its descriptor set.
  Value push(uint64_t descriptor, uint32_t words);
  /// Ends a block by returning to the scheduler.
  void exit();
  void fail(StringRef report);
  /// The offset of `report` among all.
  uint32_t addReport(StringRef report);
  StringRef getReports() const { return reports; }

  /// The variables for the top of the stack and for the fuel.
  Value top, fuel;

private:
  Operation *module;
  LLVM::LLVMFuncOp function;
  Block *exitBlock;
  std::string reports;
  llvm::StringMap<uint32_t> offsets;
};

} // namespace mlir::tile::fork

#endif // TILE_LIB_CONVERSION_FORKTOLLVM_CODEBUILDER_H
