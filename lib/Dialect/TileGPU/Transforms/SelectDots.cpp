//===- SelectDots.cpp - Pick each dot's instruction -----------------------===//

#include "tile/Dialect/TileGPU/Transforms/Passes.h"
#include "tile/Dialect/TileGPU/Utils/Access.h"
#include "tile/Dialect/TileGPU/Utils/Architecture.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

namespace mlir::tile::tilegpu {
#define GEN_PASS_DEF_SELECTDOTSPASS
#include "tile/Dialect/TileGPU/Transforms/Passes.h.inc"
} // namespace mlir::tile::tilegpu

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::tilegpu;

/// The axis of `matrix` along which its elements were side by side in memory,
/// if they came from there.
static std::optional<int64_t> findMinorAxis(Value matrix,
                                            ScalarAnalysis &scalars) {
  for (Operation *op = matrix.getDefiningOp();
       op && op->hasTrait<OpTrait::Elementwise>() &&
       hasTileShape(op->getOperand(0).getType());
       op = matrix.getDefiningOp())
    matrix = op->getOperand(0);
  std::optional<LoadedMatrix> loaded = traceToLoad(matrix);
  if (!loaded)
    return std::nullopt;
  return analyzeAccess(loaded->load, scalars).minorAxis !=
         loaded->source.rowAxis;
}

/// The buffer of each matrix, as it is and transposed.
using Buffers = DenseMap<Value, std::array<Value, 2>>;

/// Writes `matrix`, or its transpose, to a buffer as soon as it is made.
static Value stage(Value matrix, bool transposed, DotOp dot, Buffers &buffers) {
  Value &buffer = buffers[matrix][transposed];
  if (buffer)
    return buffer;
  ImplicitLocOpBuilder builder(dot.getLoc(), dot);
  builder.setInsertionPointAfterValue(matrix);
  auto type = cast<RankedTensorType>(matrix.getType());
  if (transposed) {
    type = type.clone({type.getDimSize(1), type.getDimSize(0)});
    matrix = PermuteOp::create(builder, type, matrix, ArrayRef<int64_t>{1, 0});
  }
  buffer = AllocOp::create(builder, builder.getType<BufferType>(
                                        type.getDimSize(0), type.getDimSize(1),
                                        type.getElementType()));
  WriteOp::create(builder, matrix, buffer, /*row=*/nullptr);
  return buffer;
}

static std::optional<std::string> findWgmmaObstacle(DotOp dot, Type element,
                                                    Type accumulator) {
  if (int64_t warps = getTeam(dot).warps; warps % kWarpgroupWarps != 0)
    return "expected whole warpgroups, got " + std::to_string(warps) + " warps";
  return findWgmmaObstacle(dot.getM(), dot.getN(), dot.getK(), element,
                           accumulator);
}

namespace {
enum class Instruction : uint8_t { Fma, Mma, Wgmma };
} // namespace

static Instruction choose(DotOp dot, Type accumulator,
                          const Architecture &architecture) {
  Type element = dot.getLhs().getType().getElementType();
  // Tensor cores have no exact product of wider types, so nothing is lost.
  if (getStorageBytes(element) > 2)
    return Instruction::Fma;
  std::optional<std::string> obstacle =
      findMmaObstacle(dot.getK(), element, accumulator);
  if (element.isBF16() && !architecture.hasAmpereInstructions)
    obstacle = "those of " + architecture.name.str() + " have no bf16";
  if (obstacle) {
    remarkDeclined(dot, "tensor cores") << *obstacle;
    return Instruction::Fma;
  }
  if (!architecture.hasHopperInstructions)
    return Instruction::Mma;
  obstacle = findWgmmaObstacle(dot, element, accumulator);
  if (!obstacle)
    return Instruction::Wgmma;
  remarkDeclined(dot, "wgmma") << *obstacle;
  return Instruction::Mma;
}

static void select(DotOp dot, const Architecture &architecture,
                   ScalarAnalysis &scalars, Buffers &buffers) {
  ImplicitLocOpBuilder builder(dot.getLoc(), dot);
  Value sum = dot.getAcc();
  bool widened = isa<Float16Type, BFloat16Type>(dot.getType().getElementType());
  if (widened)
    sum = arith::ExtFOp::create(builder,
                                dot.getType().clone(builder.getF32Type()), sum);
  Type accumulator = getElementTypeOrSelf(sum);
  Instruction instruction = choose(dot, accumulator, architecture);

  bool lhsTransposed = false, rhsTransposed = true;
  if (instruction == Instruction::Fma || isa<FloatType>(accumulator)) {
    lhsTransposed = findMinorAxis(dot.getLhs(), scalars) == 0;
    rhsTransposed = findMinorAxis(dot.getRhs(), scalars) == 0;
  }
  Value lhs = stage(dot.getLhs(), lhsTransposed, dot, buffers);
  Value rhs = stage(dot.getRhs(), rhsTransposed, dot, buffers);
  switch (instruction) {
  case Instruction::Fma:
    sum = FmaOp::create(builder, lhs, lhsTransposed, rhs, rhsTransposed, sum);
    break;
  case Instruction::Mma:
    sum = MmaOp::create(builder, lhs, lhsTransposed, rhs, rhsTransposed, sum);
    break;
  case Instruction::Wgmma:
    sum = WgmmaOp::create(builder, lhs, lhsTransposed, rhs, rhsTransposed, sum);
    sum = WgmmaWaitOp::create(builder, sum, /*pending=*/0, {lhs, rhs});
    break;
  }
  if (widened)
    sum = arith::TruncFOp::create(builder, dot.getType(), sum);
  dot.replaceAllUsesWith(sum);
  dot.erase();
}

namespace {
struct SelectDots : tilegpu::impl::SelectDotsPassBase<SelectDots> {
  using Base::Base;

  void runOnOperation() override {
    FailureOr<Architecture> architecture =
        Architecture::lookup(arch, getOperation().getLoc());
    if (failed(architecture))
      return signalPassFailure();
    ScalarAnalysis scalars;
    Buffers buffers;
    getOperation().walk(
        [&](DotOp dot) { select(dot, *architecture, scalars, buffers); });
  }
};
} // namespace
