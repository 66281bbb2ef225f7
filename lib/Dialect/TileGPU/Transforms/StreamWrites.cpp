//===- StreamWrites.cpp - Copy loads into buffers in pieces ---------------===//

#include "tile/Dialect/TileGPU/Transforms/Passes.h"
#include "tile/Dialect/TileGPU/Utils/Access.h"
#include "tile/Dialect/TileGPU/Utils/Loops.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

namespace mlir::tile::tilegpu {
#define GEN_PASS_DEF_STREAMWRITESPASS
#include "tile/Dialect/TileGPU/Transforms/Passes.h.inc"
} // namespace mlir::tile::tilegpu

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::tilegpu;

/// Enough loads in flight to hide most of their latency.
static constexpr int64_t kLoadsPerThread = 16;

/// Whether `write` is all that uses the load, and no effect lies between them.
static bool onlyCopies(WriteOp write, LoadOp load) {
  for (Value link = write.getValue(); link != load;
       link = link.getDefiningOp()->getOperand(0))
    if (!link.hasOneUse())
      return false;
  return load->hasOneUse() && load->getBlock() == write->getBlock() &&
         std::none_of(load->getIterator(), write->getIterator(),
                      [](Operation &op) {
                        return !isa<LoadOp, AllocOp, WriteOp>(op) &&
                               !isMemoryEffectFree(&op);
                      });
}

static void stream(WriteOp write, ScalarAnalysis &scalars) {
  RankedTensorType matrix = write.getValue().getType();
  int64_t rows = matrix.getDimSize(0), columns = matrix.getDimSize(1);
  std::optional<LoadedMatrix> loaded = traceToLoad(write.getValue());
  if (!loaded || write.getRow() || matrix.getEncoding() ||
      rows != write.getBuffer().getType().getRows() ||
      !onlyCopies(write, loaded->load))
    return;
  LoadOp load = loaded->load;
  int64_t limit = getTeam(write).warps * kWarpSize * kLoadsPerThread *
                  analyzeAccess(load, scalars).width / columns;
  int64_t pieceRows =
      write.getBuffer().getType().getLayout().getPieceRows(limit);
  if (pieceRows == rows)
    return;

  ImplicitLocOpBuilder builder(load.getLoc(), write);
  auto index = [&](int64_t value) -> Value {
    return arith::ConstantIndexOp::create(builder, value);
  };
  Value first = index(0), end = index(rows);
  auto loop = scf::ForOp::create(builder, first, end, index(pieceRows));
  keepRolled(loop);
  builder.setInsertionPointToStart(loop.getBody());
  Value piece = loadPart(builder, *loaded, /*axis=*/0, loop.getInductionVar(),
                         {pieceRows, columns});
  write->moveBefore(loop.getBody()->getTerminator());
  write.getValueMutable().set(piece);
  write.getRowMutable().assign(loop.getInductionVar());
}

namespace {
struct StreamWrites : tilegpu::impl::StreamWritesPassBase<StreamWrites> {
  void runOnOperation() override {
    ScalarAnalysis scalars;
    getOperation().walk([&](WriteOp write) { stream(write, scalars); });
  }
};
} // namespace
