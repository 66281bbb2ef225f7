//===- Printing.cpp - The meaning of tile.print ---------------------------===//

#include "tile/Interpreter/Operations.h"

#include "llvm/Support/Format.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::interpreter;

static void printElement(raw_ostream &os, const FormatPiece &piece,
                         const Format &format, uint64_t bits) {
  std::string conversion =
      "%" + piece.modifiers + (piece.takesFloat() ? "" : "ll") + piece.letter;
  if (piece.takesFloat())
    os << llvm::format(conversion.c_str(), format.toDouble(bits));
  else if (piece.takesSigned() && format.getWidth() > 1)
    os << llvm::format(conversion.c_str(),
                       static_cast<long long>(format.toSigned(bits)));
  else
    os << llvm::format(conversion.c_str(),
                       static_cast<unsigned long long>(bits));
}

static void printLists(raw_ostream &os, ArrayRef<int64_t> shape,
                       function_ref<void()> printNext) {
  if (shape.empty())
    return printNext();
  os << '[';
  llvm::interleaveComma(llvm::seq(shape.front()), os, [&](int64_t) {
    printLists(os, shape.drop_front(), printNext);
  });
  os << ']';
}

std::string interpreter::evaluatePrint(PrintOp op, const Data &values) {
  std::string text;
  llvm::raw_string_ostream os(text);
  SmallVector<FormatPiece> pieces = *parseFormat(op.getFormat());
  for (auto [piece, type, value] :
       llvm::zip(pieces, op.getValues().getTypes(), values)) {
    os << piece.text;
    Format format(type);
    const uint64_t *next = value->bits.begin();
    printLists(os, getTileShape(type),
               [&] { printElement(os, piece, format, *next++); });
  }
  return text + pieces.back().text;
}
