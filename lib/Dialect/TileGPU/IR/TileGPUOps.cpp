//===- TileGPUOps.cpp - Generated definitions and custom syntax -----------===//

#include "tile/Dialect/TileGPU/IR/TileGPU.h"

#include "mlir/IR/Builders.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::tilegpu;

/// A list of `%view[%i, %j] axes [0, 1] : type`.
static ParseResult
parseSources(OpAsmParser &parser,
             SmallVectorImpl<OpAsmParser::UnresolvedOperand> &views,
             SmallVectorImpl<Type> &types,
             SmallVectorImpl<OpAsmParser::UnresolvedOperand> &offsets,
             DenseI64ArrayAttr &axesAttr) {
  SmallVector<int64_t> axes;
  ParseResult parsed = parser.parseCommaSeparatedList([&]() -> ParseResult {
    SMLoc loc = parser.getCurrentLocation();
    SmallVector<OpAsmParser::UnresolvedOperand> own;
    ViewType type;
    if (parser.parseOperand(views.emplace_back()) ||
        parser.parseOperandList(own, OpAsmParser::Delimiter::Square) ||
        parser.parseKeyword("axes") || parser.parseLSquare() ||
        parser.parseInteger(axes.emplace_back()) || parser.parseComma() ||
        parser.parseInteger(axes.emplace_back()) || parser.parseRSquare() ||
        parser.parseColonType(type))
      return failure();
    if (std::ssize(own) != type.getRank())
      return parser.emitError(loc, "expected ")
             << type.getRank() << " offsets, got " << own.size();
    offsets.append(own);
    types.push_back(type);
    return success();
  });
  axesAttr = parser.getBuilder().getDenseI64ArrayAttr(axes);
  return parsed;
}

static void printSources(OpAsmPrinter &printer, RingFillOp op, OperandRange,
                         TypeRange, OperandRange, DenseI64ArrayAttr) {
  llvm::interleaveComma(
      op.getSources(), printer, [&](const ViewMatrix &source) {
        printer << source.view << '[' << source.offsets << "] axes ["
                << source.rowAxis << ", " << source.columnAxis
                << "] : " << Type(source.view.getType());
      });
}

#define GET_OP_CLASSES
#include "tile/Dialect/TileGPU/IR/TileGPUOps.cpp.inc"
