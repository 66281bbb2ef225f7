//===- Globals.h - The functions and variables of a C file ------*- C++ -*-===//

#ifndef TILE_LIB_FRONTEND_C_GLOBALS_H
#define TILE_LIB_FRONTEND_C_GLOBALS_H

#include "Types.h"

#include "mlir/IR/BuiltinOps.h"
#include "clang/AST/Expr.h"

namespace mlir::tile::c {

/// Builds the module. What is static is built only once it is used, so a header
/// may hold anything.
class Globals {
public:
  Globals(clang::ASTContext &ast, ModuleOp module, bool isAliasingStrict);

  void importAll();

  LLVM::LLVMFuncOp getFunction(const clang::FunctionDecl *function);
  /// Of a function, or of a variable that is not on the stack.
  Value getAddress(ImplicitLocOpBuilder &at, const clang::ValueDecl *global);
  Value getAddress(ImplicitLocOpBuilder &at, const clang::StringLiteral *text);

  /// The symbol `name`, which `build` makes if the module lacks it.
  FlatSymbolRefAttr declareOnce(const Twine &name,
                                function_ref<Operation *(StringRef)> build);

  /// Visits the parts of `initializer` that are not lists, with their offsets.
  /// What is not visited is zero.
  void forEachPart(const clang::Expr *initializer, int64_t offset,
                   function_ref<void(const clang::Expr *, int64_t)> visit);

  /// Refuses the attributes that would change what `declaration` does.
  void checkAttributes(const clang::Decl *declaration);

  Location locate(clang::SourceLocation place);

  clang::ASTContext &ast;
  Types types;

private:
  LLVM::GlobalOp getVariable(const clang::VarDecl *variable);
  void defineVariable(LLVM::GlobalOp global, const clang::VarDecl *variable);
  Value getConstantPointer(ImplicitLocOpBuilder &at,
                           const clang::APValue &value);
  void setTarget(LLVM::LLVMFuncOp function);

  ModuleOp module;
  OpBuilder builder;
  SymbolTable symbols;
  DenseMap<const clang::Decl *, Operation *> declared;
  DenseMap<Attribute, LLVM::GlobalOp> strings;
  SmallVector<const clang::FunctionDecl *> unbuilt;
};

} // namespace mlir::tile::c

#endif // TILE_LIB_FRONTEND_C_GLOBALS_H
