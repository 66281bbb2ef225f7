//===- SelectDots.cpp - Pick each dot's instruction -----------------------===//

#include "tile/Dialect/TileGPU/Layout/Choices.h"
#include "tile/Dialect/TileGPU/Transforms/Passes.h"
#include "tile/Dialect/TileGPU/Utils/Access.h"
#include "tile/Dialect/TileGPU/Utils/Architecture.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "llvm/ADT/SetVector.h"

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

static Value transpose(ImplicitLocOpBuilder &builder, Value matrix) {
  if (auto permute = matrix.getDefiningOp<PermuteOp>();
      permute && permute.getOrder().front() == 1)
    return permute.getSource();
  auto type = cast<RankedTensorType>(matrix.getType());
  return PermuteOp::create(builder,
                           type.clone({type.getDimSize(1), type.getDimSize(0)}),
                           matrix, ArrayRef<int64_t>{1, 0});
}

/// The f32 numbers that `tile` is rounded from, in its arrangement, or null.
static Value findUnrounded(Value tile) {
  Operation *op = tile.getDefiningOp();
  if (auto rounding = dyn_cast_if_present<arith::TruncFOp>(op))
    return getElementTypeOrSelf(rounding.getIn()).isF32() ? rounding.getIn()
                                                          : nullptr;
  Value source =
      getAxisSources(op) ? findUnrounded(op->getOperand(0)) : nullptr;
  if (!source)
    return nullptr;
  Operation *copy = OpBuilder(op).clone(*op);
  copy->setOperand(0, source);
  copy->getResult(0).setType(
      withElementType(tile.getType(), getElementTypeOrSelf(source)));
  return copy->getResult(0);
}

/// Whether a product in the same block leads to `tile`, which then has the
/// layout of an accumulator.
static bool followsProduct(Value tile) {
  llvm::SmallSetVector<Operation *, 16> seen;
  auto add = [&](Value value) {
    if (Operation *op = value.getDefiningOp();
        op && op->getBlock() == tile.getParentBlock() &&
        hasTileShape(value.getType()))
      seen.insert(op);
  };
  add(tile);
  constexpr size_t kMostSteps = 256;
  for (size_t next = 0; next < std::min(seen.size(), kMostSteps); ++next) {
    if (isa<DotOp, scf::IfOp, scf::ForOp>(seen[next]) ||
        seen[next]->hasTrait<IsProduct>())
      return true;
    llvm::for_each(seen[next]->getOperands(), add);
  }
  return false;
}

/// Turns a tile that a loop only hands to `product` into its transpose, which
/// is what that takes and gives.
static void transposeCarried(Value acc, PermuteOp result, Operation *product) {
  auto carried = dyn_cast<BlockArgument>(acc);
  auto loop = dyn_cast<scf::ForOp>(product->getParentOp());
  if (!loop || !carried || carried.getOwner() != loop.getBody() ||
      !carried.hasOneUse() || !result->hasOneUse() ||
      loop.getTiedLoopYieldedValue(carried)->get() != result)
    return;
  Type type = result.getSource().getType();
  ImplicitLocOpBuilder builder(loop.getLoc(), loop);
  OpOperand *init = loop.getTiedLoopInit(carried);
  init->set(transpose(builder, init->get()));
  Operation *turned = *carried.user_begin();
  turned->replaceAllUsesWith(ValueRange(carried));
  turned->erase();
  carried.setType(type);
  result.replaceAllUsesWith(result.getSource());
  result.erase();

  Value last = loop.getTiedLoopResult(carried);
  last.setType(type);
  builder.setInsertionPointAfter(loop);
  Value restored = transpose(builder, last);
  last.replaceAllUsesExcept(restored, restored.getDefiningOp());
}

namespace {
enum class Instruction : uint8_t { Fma, Mma, Wgmma };

/// A matrix, and whether it has yet to be rounded to tf32.
struct Operand {
  Value matrix;
  bool rounds = false;
};

class Selector {
public:
  explicit Selector(const Architecture &architecture)
      : architecture(architecture) {}

  void select(DotOp dot);

private:
  std::optional<Format> findFormat(DotOp dot, Type accumulator) const;
  Instruction choose(DotOp dot, Type element, Type accumulator) const;
  Operand convert(Value matrix, Type element, std::optional<Format> format);
  bool isCopy(Value matrix, int64_t depthAxis);
  bool canHold(Value matrix, Block *block) const;
  bool shouldTranspose(DotOp dot, Value lhs, Value rhs);
  bool chooseTransposed(Value matrix, int64_t depthAxis,
                        Instruction instruction);
  Value stage(Operand operand, bool transposed, Location loc);

  const Architecture &architecture;
  ScalarAnalysis scalars;
  DenseMap<std::pair<Value, Type>, Operand> conversions;
  /// The buffer of each matrix, by whether it is transposed and rounded.
  DenseMap<std::tuple<Value, int, int>, Value> buffers;
};
} // namespace

static std::optional<std::string> findWgmmaObstacle(DotOp dot, Type element,
                                                    Type accumulator) {
  if (int64_t warps = getTeam(dot).warps; warps % kWarpgroupWarps != 0)
    return "expected whole warpgroups, got " + std::to_string(warps) + " warps";
  return findWgmmaObstacle(dot.getM(), dot.getN(), dot.getK(), element,
                           accumulator);
}

/// The storage float that `dot` takes, if the tensor cores can too.
std::optional<Format> Selector::findFormat(DotOp dot, Type accumulator) const {
  Type element = dot.getLhs().getType().getElementType();
  if (!isStorageFloat(element) || !architecture.hasHopperInstructions)
    return std::nullopt;
  if (auto obstacle = findWgmmaObstacle(dot, element, accumulator)) {
    remarkDeclined(dot, "the tensor cores' own format") << *obstacle;
    return std::nullopt;
  }
  return element.isTF32()               ? Format::TF32
         : isa<Float8E5M2Type>(element) ? Format::E5M2
                                        : Format::E4M3;
}

Instruction Selector::choose(DotOp dot, Type element, Type accumulator) const {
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

/// `matrix` as the product takes it: as `element`s that hold `format`, if any.
Operand Selector::convert(Value matrix, Type element,
                          std::optional<Format> format) {
  Type type = withElementType(matrix.getType(), element);
  if (type == matrix.getType())
    return {matrix};
  Operand &converted = conversions[{matrix, format ? type : element}];
  if (converted.matrix)
    return converted;
  if (Value wide = format == Format::TF32 ? findUnrounded(matrix) : nullptr)
    return converted = {wide, /*rounds=*/true};
  ImplicitLocOpBuilder builder(matrix.getLoc(), matrix.getContext());
  builder.setInsertionPointAfterValue(matrix);
  if (element.isInteger())
    return converted = {arith::BitcastOp::create(builder, type, matrix)};
  return converted = {arith::ExtFOp::create(builder, type, matrix)};
}

/// Whether the tensor cores can take `matrix` as it lies in memory.
bool Selector::isCopy(Value matrix, int64_t depthAxis) {
  if (auto bits = matrix.getDefiningOp<arith::BitcastOp>();
      bits && isStorageFloat(getElementTypeOrSelf(bits.getIn())))
    matrix = bits.getIn();
  return traceToLoad(matrix) &&
         (getStorageBytes(getElementTypeOrSelf(matrix)) == 2 ||
          findMinorAxis(matrix, scalars) == depthAxis);
}

/// Whether a left operand is worth its registers, and the warps can share out
/// its rows.
bool Selector::canHold(Value matrix, Block *block) const {
  constexpr int64_t kMostRows = 256, kMostRowBytes = 512;
  ArrayRef<int64_t> shape = getTileShape(matrix.getType());
  return matrix.getParentBlock() == block && shape[0] % kWgmmaRows == 0 &&
         shape[0] <= kMostRows &&
         shape[1] * getStorageBytes(getElementTypeOrSelf(matrix)) <=
             kMostRowBytes;
}

/// Only the left operand can come from registers.
bool Selector::shouldTranspose(DotOp dot, Value lhs, Value rhs) {
  constexpr int64_t kMostColumns = 256;
  Block *block = dot->getBlock();
  return isa<scf::ForOp>(dot->getParentOp()) && rhs.getParentBlock() == block &&
         dot.getN() % kWgmmaRows == 0 && dot.getN() <= kMostColumns &&
         dot.getM() % kFragmentRows == 0 && !isCopy(rhs, /*depthAxis=*/0) &&
         (lhs.getParentBlock() != block || isCopy(lhs, /*depthAxis=*/1)) &&
         !followsProduct(rhs);
}

/// Whether the buffer of `matrix` should hold its transpose.
bool Selector::chooseTransposed(Value matrix, int64_t depthAxis,
                                Instruction instruction) {
  if (instruction != Instruction::Fma &&
      getStorageBytes(getElementTypeOrSelf(matrix)) != 2)
    return depthAxis == 0;
  if (std::optional<int64_t> minorAxis = findMinorAxis(matrix, scalars))
    return minorAxis == 0;
  return matrix.getDefiningOp<PermuteOp>();
}

/// Writes an operand, or its transpose, to a buffer as soon as it is made.
Value Selector::stage(Operand operand, bool transposed, Location loc) {
  auto [matrix, rounds] = operand;
  if (auto permute = matrix.getDefiningOp<PermuteOp>();
      permute && permute.getOrder().front() == 1) {
    matrix = permute.getSource();
    transposed = !transposed;
  }
  Value &buffer = buffers[{matrix, transposed, rounds}];
  if (buffer)
    return buffer;
  ImplicitLocOpBuilder builder(loc, matrix.getContext());
  builder.setInsertionPointAfterValue(matrix);
  if (transposed)
    matrix = transpose(builder, matrix);
  buffer = AllocOp::create(builder, Factor::of(matrix, 0).type);
  WriteOp::create(builder, matrix, buffer, /*row=*/nullptr, rounds);
  return buffer;
}

/// The type in which `dot` is multiplied, or that holds its `format`.
static Type getWorkingType(DotOp dot, std::optional<Format> format) {
  Builder builder(dot);
  Type element = dot.getLhs().getType().getElementType();
  if (!isStorageFloat(element))
    return element;
  if (element.isTF32())
    return builder.getF32Type();
  if (format)
    return builder.getI8Type();
  return dot.getType().getElementType().isBF16() ? builder.getBF16Type()
                                                 : builder.getF16Type();
}

void Selector::select(DotOp dot) {
  ImplicitLocOpBuilder builder(dot.getLoc(), dot);
  Value sum = dot.getAcc();
  bool widened = isa<Float16Type, BFloat16Type>(dot.getType().getElementType());
  if (widened)
    sum = arith::ExtFOp::create(builder,
                                dot.getType().clone(builder.getF32Type()), sum);
  Type accumulator = getElementTypeOrSelf(sum);
  std::optional<Format> format = findFormat(dot, accumulator);
  Type element = getWorkingType(dot, format);
  Instruction instruction =
      format ? Instruction::Wgmma : choose(dot, element, accumulator);
  Operand lhs = convert(dot.getLhs(), element, format),
          rhs = convert(dot.getRhs(), element, format);

  bool isTurned = instruction != Instruction::Fma && !widened &&
                  shouldTranspose(dot, lhs.matrix, rhs.matrix);
  bool isHeld = isTurned;
  if (isTurned) {
    std::swap(lhs, rhs);
    for (Value *matrix : {&lhs.matrix, &rhs.matrix}) {
      ImplicitLocOpBuilder early(dot.getLoc(), dot);
      early.setInsertionPointAfterValue(*matrix);
      *matrix = transpose(early, *matrix);
    }
    sum = transpose(builder, sum);
  } else if (instruction != Instruction::Fma) {
    // A product's result is cheaper to transpose on its way into a buffer.
    isHeld =
        !isCopy(lhs.matrix, /*depthAxis=*/1) &&
        canHold(lhs.matrix, dot->getBlock()) &&
        !(lhs.matrix.getDefiningOp<PermuteOp>() && followsProduct(lhs.matrix));
  }

  bool lhsTransposed =
      !isHeld && chooseTransposed(lhs.matrix, /*depthAxis=*/1, instruction);
  bool rhsTransposed =
      chooseTransposed(rhs.matrix, /*depthAxis=*/0, instruction);
  Value left = isHeld ? lhs.matrix : stage(lhs, lhsTransposed, dot.getLoc());
  Value right = stage(rhs, rhsTransposed, dot.getLoc());
  switch (instruction) {
  case Instruction::Fma:
    sum =
        FmaOp::create(builder, left, lhsTransposed, right, rhsTransposed, sum);
    break;
  case Instruction::Mma:
    sum =
        MmaOp::create(builder, left, lhsTransposed, right, rhsTransposed, sum);
    break;
  case Instruction::Wgmma:
    sum = WgmmaOp::create(
        builder, left, lhsTransposed, right, rhsTransposed, sum,
        format ? builder.getAttr<FormatAttr>(*format) : nullptr,
        /*in_parts=*/format && format != Format::TF32 && !dot.getFastSum());
    sum =
        WgmmaWaitOp::create(builder, sum, /*pending=*/0,
                            ArrayRef<Value>({left, right}).drop_front(isHeld));
    break;
  }
  Operation *last = sum.getDefiningOp();
  if (isTurned)
    sum = transpose(builder, sum);
  if (widened)
    sum = arith::TruncFOp::create(builder, dot.getType(), sum);
  Value acc = dot.getAcc();
  dot.replaceAllUsesWith(sum);
  dot.erase();
  if (isTurned)
    transposeCarried(acc, sum.getDefiningOp<PermuteOp>(), last);
}

namespace {
struct SelectDots : tilegpu::impl::SelectDotsPassBase<SelectDots> {
  using Base::Base;

  void runOnOperation() override {
    FailureOr<Architecture> architecture =
        Architecture::lookup(arch, getOperation().getLoc());
    if (failed(architecture))
      return signalPassFailure();
    Selector selector(*architecture);
    SmallVector<DotOp> dots;
    getOperation().walk([&](DotOp dot) { dots.push_back(dot); });
    for (DotOp dot : dots)
      selector.select(dot);
  }
};
} // namespace
