//===- DebugOps.cpp - Printing and assertions -----------------------------===//

#include "tile/Dialect/Tile/IR/Tile.h"

#include "mlir/IR/Matchers.h"
#include "mlir/IR/PatternMatch.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Regex.h"

using namespace mlir;
using namespace mlir::tile;

FailureOr<SmallVector<FormatPiece>> tile::parseFormat(StringRef format) {
  if (format.contains('\0'))
    return failure();
  llvm::Regex conversion(
      "^([-+ #0]*[0-9]{0,3}(\\.[0-9]{0,3})?)[diuoxXaAeEfFgG]");
  SmallVector<FormatPiece> pieces(1);
  while (!format.empty()) {
    char next = format.front();
    format = format.drop_front();
    if (next != '%' || format.consume_front("%")) {
      pieces.back().text += next;
      continue;
    }
    SmallVector<StringRef> groups;
    if (!conversion.match(format, &groups))
      return failure();
    pieces.back().modifiers = groups[1];
    pieces.back().letter = groups[0].back();
    pieces.emplace_back();
    format = format.drop_front(groups[0].size());
  }
  return pieces;
}

LogicalResult PrintOp::verify() {
  // print C1
  FailureOr<SmallVector<FormatPiece>> pieces = parseFormat(getFormat());
  if (failed(pieces))
    return emitOpError("expected conversions like %d, %08x or %.3f, got ")
           << getFormatAttr();
  // print C2
  if (pieces->size() - 1 != getValues().size())
    return emitOpError("expected ")
           << pieces->size() - 1 << " values, got " << getValues().size();
  // print C3
  for (auto [piece, value] : llvm::zip(*pieces, getValues())) {
    Type element = getElementTypeOrSelf(value);
    if (piece.takesFloat() ? !element.isF64() : !element.isIntOrIndex())
      return emitOpError("expected ")
             << (piece.takesFloat() ? "f64" : "integers") << " for %"
             << Twine(piece.letter) << ", got " << element;
  }
  return success();
}

void PrintOp::getEffects(
    SmallVectorImpl<MemoryEffects::EffectInstance> &effects) {
  effects.emplace_back(MemoryEffects::Write::get());
}

/// As a write of unknown memory, it stays ahead of the accesses that it guards.
void AssertOp::getEffects(
    SmallVectorImpl<MemoryEffects::EffectInstance> &effects) {
  effects.emplace_back(MemoryEffects::Write::get());
}

LogicalResult AssertOp::canonicalize(AssertOp op, PatternRewriter &rewriter) {
  if (!matchPattern(op.getCondition(), m_One()))
    return failure();
  rewriter.eraseOp(op);
  return success();
}

std::string AssertOp::getReport() {
  std::string place;
  if (auto line = getLoc()->findInstanceOf<FileLineColRange>())
    place = llvm::formatv("{0}:{1}: ", line.getFilename().getValue(),
                          line.getStartLine());
  return place + "assertion failed: " + getMessage().str();
}
