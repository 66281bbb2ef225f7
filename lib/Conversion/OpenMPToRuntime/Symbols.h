//===- Symbols.h - The globals that rules add to a module -------*- C++ -*-===//

#ifndef TILE_LIB_CONVERSION_OPENMPTORUNTIME_SYMBOLS_H
#define TILE_LIB_CONVERSION_OPENMPTORUNTIME_SYMBOLS_H

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Target/LLVMIR/TypeToLLVM.h"
#include "llvm/IR/DataLayout.h"
#include "llvm/IR/LLVMContext.h"

namespace mlir::tile::openmp {

/// Adds functions and data to a module, and knows its target's sizes.
class Symbols {
public:
  explicit Symbols(ModuleOp module);

  int64_t getSize(Type type) {
    return layout.getTypeAllocSize(translator.translateType(type));
  }
  IntegerType getSizeType() {
    return builder.getIntegerType(layout.getPointerSizeInBits());
  }

  /// Null if the module has something else by that name.
  LLVM::LLVMFuncOp declare(StringRef name, LLVM::LLVMFunctionType type,
                           bool isPure);

  /// An internal function with an empty block, for the processor of `parent`.
  LLVM::LLVMFuncOp addFunction(LLVM::LLVMFuncOp parent, StringRef suffix,
                               LLVM::LLVMFunctionType type, Location location);

  FlatSymbolRefAttr getString(StringRef text);

  /// A constant structure of integers, symbols, and units for null pointers.
  FlatSymbolRefAttr getRecord(ArrayRef<Attribute> fields);

  /// Zeroed bytes, which all the objects of a program share by their name. Null
  /// if the module has something else by that name.
  FlatSymbolRefAttr getShared(StringRef name, int64_t bytes);

private:
  auto add(Operation *op) { return FlatSymbolRefAttr::get(table.insert(op)); }

  ModuleOp module;
  OpBuilder builder;
  SymbolTable table;
  DenseMap<Attribute, FlatSymbolRefAttr> constants;
  llvm::DataLayout layout;
  llvm::LLVMContext context;
  LLVM::TypeToLLVMIRTranslator translator{context};
};

} // namespace mlir::tile::openmp

#endif // TILE_LIB_CONVERSION_OPENMPTORUNTIME_SYMBOLS_H
