//===- Types.h - C's types, as LLVM's ---------------------------*- C++ -*-===//

#ifndef TILE_LIB_FRONTEND_C_TYPES_H
#define TILE_LIB_FRONTEND_C_TYPES_H

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "clang/AST/ASTContext.h"

namespace mlir::tile::c {

/// Thrown for C that is outside the subset. It never passes through Clang.
struct Unsupported {
  /// Invalid until a caller that knows the place fills it in.
  clang::SourceLocation place;
  std::string what;
};

/// Runs `work`, and gives `place` to an error of its that has none.
template <typename Work>
auto blame(clang::SourceLocation place, Work work) {
  try {
    return work();
  } catch (Unsupported &error) {
    if (error.place.isInvalid())
      error.place = place;
    throw;
  }
}

class Types {
public:
  Types(clang::ASTContext &ast, MLIRContext *context, bool isAliasingStrict);

  /// Of a value: an integer, a float or a pointer. `_Bool` is an i8.
  Type getScalar(clang::QualType type);

  /// Of an object of constant size. A structure is an array of words.
  Type getStorage(clang::QualType type);

  /// One without a prototype takes what it is given.
  LLVM::LLVMFunctionType getFunction(const clang::FunctionType *type,
                                     ArrayRef<clang::QualType> arguments = {});

  /// How a parameter or a result of `type` is widened to a register.
  NamedAttrList getExtension(clang::QualType type);

  /// For loads and stores; null if they may alias anything.
  ArrayAttr getAliasTags(clang::QualType type);

  int64_t getSize(clang::QualType type);
  unsigned getAlignment(clang::QualType type);
  int64_t getOffset(const clang::FieldDecl *field);

  IntegerType size;
  LLVM::LLVMPointerType pointer;

private:
  clang::ASTContext &ast;
  Builder builder;
  bool isAliasingStrict;
};

} // namespace mlir::tile::c

#endif // TILE_LIB_FRONTEND_C_TYPES_H
