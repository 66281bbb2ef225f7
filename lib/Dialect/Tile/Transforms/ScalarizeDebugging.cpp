//===- ScalarizeDebugging.cpp - Prints and assertions of scalars ----------===//

#include "Support.h"
#include "tile/Dialect/Tile/IR/Scalars.h"
#include "tile/Dialect/Tile/Transforms/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::tile {
#define GEN_PASS_DEF_SCALARIZEDEBUGGINGPASS
#include "tile/Dialect/Tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

namespace {
/// Replaces one print by many.
class Printer {
public:
  explicit Printer(PrintOp op) : builder(op.getLoc(), op), op(op) {}

  void run() {
    SmallVector<FormatPiece> pieces = *parseFormat(op.getFormat());
    for (auto [piece, value] : llvm::zip(pieces, op.getValues())) {
      print(escape(piece.text));
      printLists(piece, value, {});
    }
    print(escape(pieces.back().text));
    if (!op->hasAttr(kContinuesAttrName))
      prints.front()->removeAttr(kContinuesAttrName);
    if (!op->hasAttr(kContinuedAttrName))
      prints.back()->removeAttr(kContinuedAttrName);
  }

private:
  static std::string escape(StringRef text) {
    return llvm::join(llvm::split(text, '%'), "%%");
  }

  void print(StringRef format, ValueRange values = {}) {
    prints.push_back(PrintOp::create(builder, format, values));
    for (StringRef name : {kContinuesAttrName, kContinuedAttrName})
      prints.back()->setAttr(name, builder.getUnitAttr());
  }

  Value widen(Value scalar, bool isSigned) {
    Type type = scalar.getType(), wide = builder.getI64Type();
    if (type.isF64() || type == wide)
      return scalar;
    if (type.isIndex())
      return arith::IndexCastOp::create(builder, wide, scalar);
    if (isSigned && !type.isInteger(1))
      return arith::ExtSIOp::create(builder, wide, scalar);
    return arith::ExtUIOp::create(builder, wide, scalar);
  }

  /// Prints the part of `tile` whose first indices are `indices`.
  void printLists(const FormatPiece &piece, Value tile,
                  SmallVector<Value> indices) {
    ArrayRef<int64_t> rest =
        getTileShape(tile.getType()).drop_front(indices.size());
    if (rest.empty())
      return print(
          "%" + piece.modifiers + piece.letter,
          widen(extractElement(builder, tile, indices), piece.takesSigned()));

    print("[");
    Value zero = arith::ConstantIndexOp::create(builder, 0);
    Value one = arith::ConstantIndexOp::create(builder, 1);
    auto loop = scf::ForOp::create(
        builder, zero, arith::ConstantIndexOp::create(builder, rest.front()),
        one);
    builder.setInsertionPointToStart(loop.getBody());
    indices.push_back(loop.getInductionVar());
    auto branch = scf::IfOp::create(
        builder,
        arith::CmpIOp::create(builder, arith::CmpIPredicate::ne, indices.back(),
                              zero),
        /*withElseRegion=*/false);
    builder.setInsertionPointToStart(branch.thenBlock());
    print(", ");
    builder.setInsertionPointAfter(branch);
    printLists(piece, tile, indices);
    builder.setInsertionPointAfter(loop);
    print("]");
  }

  ImplicitLocOpBuilder builder;
  PrintOp op;
  SmallVector<Operation *> prints;
};
} // namespace

Value tile::reduceAll(ImplicitLocOpBuilder &builder, Value mask) {
  Type i1 = builder.getI1Type();
  while (auto tile = dyn_cast<RankedTensorType>(mask.getType())) {
    auto all = ReduceOp::create(
        builder, getTileOrScalarType(tile.getShape().drop_front(), i1), mask,
        /*axis=*/0, builder.getBoolArrayAttr({true}));
    OpBuilder::InsertionGuard guard(builder);
    Block *body = builder.createBlock(&all.getCombiner(), {}, {i1, i1},
                                      {builder.getLoc(), builder.getLoc()});
    YieldOp::create(builder,
                    Value(arith::AndIOp::create(builder, body->getArgument(0),
                                                body->getArgument(1))));
    mask = all.getResult(0);
  }
  return mask;
}

static void scalarize(AssertOp op) {
  ImplicitLocOpBuilder builder(op.getLoc(), op);
  op.getConditionMutable().set(reduceAll(builder, op.getCondition()));
}

namespace {
struct ScalarizeDebugging
    : tile::impl::ScalarizeDebuggingPassBase<ScalarizeDebugging> {
  void runOnOperation() override {
    getOperation().walk(scalarize);
    getOperation().walk([](PrintOp op) {
      if (op.getValues().empty())
        return;
      Printer(op).run();
      op.erase();
    });
  }
};
} // namespace
