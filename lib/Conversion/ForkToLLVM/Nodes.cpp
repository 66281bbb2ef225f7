//===- Nodes.cpp - Nodes as words in the heap -----------------------------===//

#include "Lowering.h"
#include "tile/Dialect/Fork/IR/Fork.h"
#include "tile/Tasks/Heap.h"

#include "llvm/ADT/TypeSwitch.h"

#include <bit>

using namespace mlir;
using namespace mlir::tile::fork;

namespace {
/// References are pointers by now, so operands are taken by their places.
class NodeLowering {
public:
  NodeLowering(ModuleOp module, CodeBuilder &builder, bool prefetches)
      : builder(builder), prefetches(prefetches), headers(getHeaders(module)) {}

  NodeLayout run() {
    SmallVector<Operation *> ops;
    for (Operation &op : builder.getFunction().getOps())
      if (isa<ForkDialect>(op.getDialect()))
        ops.push_back(&op);
    for (Operation *op : ops) {
      builder.setLoc(op->getLoc());
      builder.setInsertionPoint(op);
      Values results =
          TypeSwitch<Operation *, Values>(op)
              .Case<FailOp, FreeOp, IsOp, MakeOp, OpenOp, ReadOp, ReleaseOp,
                    RemakeOp, RetainOp, VacateOp, WantedOp>(
                  [&](auto known) { return lower(known); });
      op->replaceAllUsesWith(results);
      op->erase();
    }
    return layout;
  }

private:
  using Values = SmallVector<Value>;

  template <typename Op>
  TileNode getHeader(Op op) {
    auto header =
        std::bit_cast<TileNode>(headers.at(op.getConstructorAttr().getAttr()));
    layout.mostFields = std::max<uint32_t>(layout.mostFields, header.fields);
    return header;
  }

  Value make(TileNode header, Value cell, ValueRange fields) {
    Type pointer = builder.getPointerType();
    Value node = builder.call(
        "tileNodeAllocate", pointer,
        {builder.getHeap(), builder.constant(header.fields), cell});
    builder.leaveIf(
        LLVM::ICmpOp::create(builder, LLVM::ICmpPredicate::eq, node,
                             LLVM::ZeroOp::create(builder, pointer)),
        [&] { builder.fail(reportFullHeap(builder.getLoc())); });
    header.count = 1;
    builder.storeWord(builder.constant(std::bit_cast<int64_t>(header), 64),
                      node, 0);
    for (auto [index, field] : llvm::enumerate(fields))
      builder.storeWord(field, node, 1 + index);
    return node;
  }

  Values lower(MakeOp op) {
    TileNode header = getHeader(op);
    if (header.fields)
      return {make(header,
                   LLVM::ZeroOp::create(builder, builder.getPointerType()),
                   op->getOperands())};
    layout.constants = std::max<uint32_t>(layout.constants, header.tag + 1);
    return {builder.call("tileNodeGetConstant", builder.getPointerType(),
                         {builder.getHeap(), builder.constant(header.tag)})};
  }

  Values lower(RemakeOp op) {
    return {
        make(getHeader(op), op->getOperand(0), op->getOperands().drop_front())};
  }

  Values lower(IsOp op) {
    return {builder.compare(
        LLVM::ICmpPredicate::eq,
        builder.call("tileNodeGetTag", builder.getI32Type(), op->getOperand(0)),
        getHeader(op).tag)};
  }

  Values lower(OpenOp op) {
    Values fields;
    for (auto [index, type] : llvm::enumerate(op.getResultTypes()))
      fields.push_back(builder.loadWord(op->getOperand(0), 1 + index, type));
    // A node that another core made last is slow to come.
    for (auto [field, result] : llvm::zip_equal(fields, op.getResults()))
      if (prefetches && isa<LLVM::LLVMPointerType>(field.getType()) &&
          !result.use_empty())
        LLVM::Prefetch::create(builder, field, /*rw=*/0, /*hint=*/3,
                               /*cache=*/1);
    return fields;
  }

  Values lower(VacateOp op) {
    return {builder.call("tileNodeVacate", builder.getPointerType(),
                         {builder.getHeap(), op->getOperand(0)})};
  }

  Values lower(FreeOp op) {
    builder.call("tileNodeFree", nullptr,
                 {builder.getHeap(), builder.constant(getHeader(op).fields),
                  op->getOperand(0)});
    return {};
  }

  Values lower(RetainOp op) {
    builder.call("tileNodeRetain", nullptr, op->getOperand(0));
    return {};
  }

  Values lower(ReleaseOp op) {
    builder.call("tileNodeRelease", nullptr,
                 {builder.getHeap(), op->getOperand(0)});
    return {};
  }

  Values lower(ReadOp op) {
    return {LLVM::LoadOp::create(
        builder, op.getType(),
        LLVM::IntToPtrOp::create(builder, builder.getPointerType(),
                                 op.getAddress()),
        /*alignment=*/1)};
  }

  Values lower(WantedOp) {
    return {LLVM::ZExtOp::create(builder, builder.getI64Type(),
                                 builder.getWanted())};
  }

  Values lower(FailOp op) {
    builder.fail(getReport(op.getLoc(), op.getKind(), op.getMessage()));
    return {};
  }

  CodeBuilder &builder;
  bool prefetches;
  DenseMap<StringAttr, uint64_t> headers;
  NodeLayout layout = {.mostFields = 0, .constants = 1};
};
} // namespace

NodeLayout tile::fork::lowerNodes(ModuleOp module, CodeBuilder &builder,
                                  bool prefetches) {
  return NodeLowering(module, builder, prefetches).run();
}
