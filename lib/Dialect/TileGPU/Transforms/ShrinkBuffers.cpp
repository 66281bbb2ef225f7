//===- ShrinkBuffers.cpp - Fit products in a smaller shared memory --------===//

#include "SharedMemoryPlan.h"
#include "tile/Analysis/Provenance.h"
#include "tile/Dialect/TileGPU/Transforms/Passes.h"
#include "tile/Dialect/TileGPU/Utils/Access.h"
#include "tile/Dialect/TileGPU/Utils/Architecture.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::tile::tilegpu {
#define GEN_PASS_DEF_SHRINKBUFFERSPASS
#include "tile/Dialect/TileGPU/Transforms/Passes.h.inc"
} // namespace mlir::tile::tilegpu

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::tilegpu;

/// Every instruction takes a multiple of this much of K.
static constexpr int64_t kDepthBytes = 32;

/// The write that fills `buffer` as soon as it is made, if there is no other.
static WriteOp getOnlyWrite(Value buffer) {
  auto alloc = buffer.getDefiningOp<AllocOp>();
  auto write = alloc ? dyn_cast<WriteOp>(alloc->getNextNode()) : nullptr;
  if (!write || write.getBuffer() != buffer ||
      llvm::count_if(buffer.getUsers(), llvm::IsaPred<WriteOp>) != 1 ||
      write.getValue().getType().getEncoding() ||
      write.getValue().getType().getDimSize(0) != alloc.getType().getRows())
    return nullptr;
  return write;
}

static BufferType withDepth(const Factor &factor, int64_t depth) {
  Coordinate shape = factor.type.getShape();
  shape[factor.depthAxis] = depth;
  return BufferType::get(factor.type.getContext(), shape[0], shape[1],
                         factor.type.getElementType());
}

/// Halves K until both operands fit in `bytes`.
static int64_t chooseDepth(ArrayRef<Factor> factors, int64_t bytes) {
  int64_t least = kDepthBytes / factors[0].type.getLayout().getElementBytes();
  int64_t depth = factors[0].getDepth();
  while (depth > least &&
         withDepth(factors[0], depth).getLayout().getBytes() +
                 withDepth(factors[1], depth).getLayout().getBytes() >
             bytes)
    depth = llvm::bit_floor<uint64_t>(depth - 1);
  return depth;
}

/// The terms of an operand from `start` along K, in a buffer if it is in one.
static Value stagePart(ImplicitLocOpBuilder &builder, Value operand,
                       const Factor &factor, int64_t start, int64_t depth) {
  WriteOp write = getOnlyWrite(operand);
  auto matrix =
      write ? write.getValue() : cast<TypedValue<RankedTensorType>>(operand);
  BufferType type = withDepth(factor, depth);
  auto kernel = matrix.getParentRegion()->getParentOfType<KernelOp>();
  std::optional<LoadedMatrix> loaded = traceToLoad(matrix);
  Value part;
  if (loaded && !mayBeWrittenIn(kernel, loaded->source.view)) {
    part = loadPart(builder, *loaded, factor.depthAxis,
                    arith::ConstantIndexOp::create(builder, start),
                    type.getShape());
  } else {
    Coordinate offsets(2);
    offsets[factor.depthAxis] = start;
    part = builder.createOrFold<SliceOp>(
        matrix.getType().clone(type.getShape()), matrix, ValueRange(), offsets,
        DenseI64ArrayAttr());
  }
  if (!write)
    return part;
  Value buffer = AllocOp::create(builder, type);
  WriteOp::create(builder, part, buffer, /*row=*/nullptr, write.getRounded());
  return buffer;
}

template <typename ProductOp>
static void restage(ProductOp product, int64_t bytes, StringRef chip) {
  Value lhs = product.getLhs(), rhs = product.getRhs();
  bool isHeld = holdsOperand(product);
  constexpr bool kIsAsync = std::is_same_v<ProductOp, WgmmaOp>;
  auto wait = dyn_cast<WgmmaWaitOp>(product->getNextNode());
  if (!(isHeld ? !hasLayout(lhs.getType()) : bool(getOnlyWrite(lhs))) ||
      !getOnlyWrite(rhs) ||
      (kIsAsync && !(wait && wait.getAcc() == product &&
                     wait.getPending() == 0 && product->hasOneUse())))
    return;

  remarkDeclined(product, "whole operands")
      << "they do not fit in the shared memory of " << chip;
  std::array<Factor, 2> factors = product.getFactors();
  int64_t whole = factors[0].getDepth(), step = chooseDepth(factors, bytes);
  ImplicitLocOpBuilder builder(product.getLoc(), product);
  Value sum = product.getAcc();
  for (int64_t start = 0; start < whole; start += step) {
    int64_t depth = std::min(step, whole - start);
    Value left = stagePart(builder, lhs, factors[0], start, depth);
    Value right = stagePart(builder, rhs, factors[1], start, depth);
    Operation *part = builder.clone(*product);
    part->setOperands({left, right, sum});
    sum = part->getResult(0);
    if (kIsAsync)
      sum = WgmmaWaitOp::create(
          builder, sum, /*pending=*/0,
          part->getOperands().drop_back().drop_front(isHeld));
  }
  if (kIsAsync) {
    wait.replaceAllUsesWith(sum);
    wait.erase();
  }
  product.replaceAllUsesWith(sum);
  product.erase();
}

namespace {
struct ShrinkBuffers : tilegpu::impl::ShrinkBuffersPassBase<ShrinkBuffers> {
  using Base::Base;

  void runOnOperation() override {
    KernelOp kernel = getOperation();
    FailureOr<Architecture> architecture = Architecture::lookup(arch, kernel);
    if (failed(architecture))
      return signalPassFailure();
    int64_t room = architecture->sharedBytes - SharedMemoryPlan::kReserveBytes;
    if (SharedMemoryPlan(kernel).getBytes() <= room)
      return;

    SmallVector<Operation *> products;
    SmallVector<AllocOp> buffers;
    kernel.walk([&](Operation *op) {
      if (op->hasTrait<IsProduct>())
        products.push_back(op);
      if (auto alloc = dyn_cast<AllocOp>(op); alloc && getOnlyWrite(alloc))
        buffers.push_back(alloc);
    });
    for (Operation *product : products)
      TypeSwitch<Operation *>(product).Case<FmaOp, MmaOp, WgmmaOp>(
          [&](auto op) { restage(op, room, architecture->name); });
    for (AllocOp buffer : buffers)
      if (buffer->hasOneUse()) {
        buffer->user_begin()->erase();
        buffer.erase();
      }
  }
};
} // namespace
