//===- Elements.h - Tile IR's kinds of number -------------------*- C++ -*-===//
//
// Integers have no sign there, and are held as signed here. A kind that the
// `tile` dialect lacks is held as its bits, in the low end of a byte.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_FRONTEND_TILEIR_ELEMENTS_H
#define TILE_LIB_FRONTEND_TILEIR_ELEMENTS_H

#include "../State.h"
#include "Bytecode.h"

namespace mlir::tile::tileir {

struct Element {
  /// Throws unless `type` is a number.
  static const Element &get(const TypeInfo &type);

  /// Whether `dtype` is a byte that holds its bits.
  bool isEmulated() const {
    return isFloat != frontend::isFloat(dtype) || bits == 4;
  }
  /// The bytes of one in a constant.
  unsigned getConstantBytes() const { return (bits + 7) / 8; }

  TypeKind kind;
  StringLiteral name;
  frontend::DType dtype;
  unsigned bits;
  bool isFloat;
};

/// The same bits as a signed or an unsigned integer. Other tiles are unchanged.
frontend::Tile withSign(frontend::KernelBuilder &b, const frontend::Tile &x,
                        bool isSigned);

/// `x`, which holds floats of the kind `from`, as a dtype that has arithmetic.
/// This is exact.
frontend::Tile decodeFloat(frontend::KernelBuilder &b, const frontend::Tile &x,
                           const Element &from);

/// `x`, whose dtype has arithmetic, rounded to the kind `to`. Those of 8 bits
/// or fewer saturate.
frontend::Tile encodeFloat(frontend::KernelBuilder &b, const frontend::Tile &x,
                           const Element &to, frontend::Rounding rounding);

} // namespace mlir::tile::tileir

#endif // TILE_LIB_FRONTEND_TILEIR_ELEMENTS_H
