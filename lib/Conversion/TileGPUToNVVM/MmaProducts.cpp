//===- MmaProducts.cpp - Matrix products by mma.sync ----------------------===//
//
// Both ldmatrix and mma.sync work in *quarters*: 8 rows or columns of an
// operand by 16 bytes of K, spread over a warp in one 32-bit register a lane.
// An instruction takes two quarters along M, one along N, and one or two along
// K.
//
//===----------------------------------------------------------------------===//

#include "Lowerings.h"
#include "Memory.h"
#include "tile/Dialect/TileGPU/Layout/Choices.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::tilegpu;

static constexpr int64_t kQuarterBreadth = 8;

/// The quarters along K of each 8 rows or columns, by their offset.
using Quarters = std::map<int64_t, Values>;

static Values getFields(Emitter &emitter, Value value) {
  auto type = dyn_cast<LLVM::LLVMStructType>(value.getType());
  if (!type)
    return {value};
  Values fields;
  for (int64_t index : llvm::seq(std::ssize(type.getBody())))
    fields.push_back(LLVM::ExtractValueOp::create(emitter, value, index));
  return fields;
}

static Type getFieldsType(Type field, int64_t count) {
  return count == 1 ? field
                    : LLVM::LLVMStructType::getLiteral(
                          field.getContext(), SmallVector<Type>(count, field));
}

namespace {
/// Reads a warp's part of one operand.
class OperandReader {
public:
  /// `side` is the accumulator's axis that the operand shares.
  OperandReader(Emitter &emitter, const Factor &factor, Value start,
                RankedTensorType accumulator, int64_t side)
      : emitter(emitter), factor(factor), breadthAxis(1 - factor.depthAxis),
        isDepthFirst(side == 1),
        place(BufferPlace::atStart(emitter, factor.type, start)) {
    ArrayRef<Digit> warps = getLayout(accumulator).getWarps();
    place.corner[breadthAxis] = {
        splitDigits(emitter, emitter.getWarp(), warps, /*rank=*/2)[side],
        getThreadBits(Layout(Digit::copies(kWarpSize), warps), side)};
    Registers registers = getRegisters(accumulator);
    for (int64_t offset : registers.getOffsets(side))
      if (offset % kQuarterBreadth == 0)
        offsets.push_back(offset);
  }

  int64_t getQuarterDepth() const {
    return kVectorBytes / factor.type.getLayout().getElementBytes();
  }

  /// The `count` quarters from `depth` along K.
  Quarters read(int64_t depth, int64_t count) {
    Quarters quarters;
    for (ArrayRef<int64_t> rest = offsets; !rest.empty();) {
      int64_t across =
          rest.size() > 1 && rest[1] == rest[0] + kQuarterBreadth ? 2 : 1;
      for (auto [index, word] :
           llvm::enumerate(load(rest[0], across, depth, count)))
        quarters[rest[isDepthFirst ? index / count : index % across]].push_back(
            word);
      rest = rest.drop_front(across);
    }
    return quarters;
  }

private:
  Values load(int64_t breadth, int64_t across, int64_t depth, int64_t deep) {
    auto found = addresses.find({across, deep});
    if (found == addresses.end()) {
      // Each lane gives the address of one row of one quarter.
      Digit first = {across, breadthAxis, kQuarterBreadth};
      Digit second = {deep, factor.depthAxis, getQuarterDepth()};
      if (isDepthFirst)
        std::swap(first, second);
      Layout rowStarts({{BufferLayout::kAtomRows, 0, 1},
                        first,
                        second,
                        Digit::copies(4 / (across * deep))},
                       {});
      Seat seat(emitter, rowStarts, factor.type.getShape());
      found = addresses.try_emplace({across, deep}, emitter, place, seat).first;
    }
    Coordinate offset(2, depth);
    offset[breadthAxis] = breadth;
    Value address = found->second.get(offset);
    return getFields(
        emitter,
        NVVM::LdMatrixOp::create(
            emitter, getFieldsType(emitter.getI32Type(), across * deep),
            address, across * deep,
            factor.depthAxis == 1 ? NVVM::MMALayout::row : NVVM::MMALayout::col,
            emitter.getAttr<NVVM::LdStMatrixShapeAttr>(8, 8),
            NVVM::LdStMatrixEltType::B16));
  }

  Emitter &emitter;
  Factor factor;
  int64_t breadthAxis;
  /// The order of a load's quarters. An instruction's operand has to lie in
  /// consecutive registers, and ptxas would copy it there.
  bool isDepthFirst;
  BufferPlace place;
  SmallVector<int64_t> offsets;
  std::map<std::pair<int64_t, int64_t>, BufferAddresses> addresses;
};
} // namespace

/// One instruction, on as many rows as `sums` has.
static Values multiply(Emitter &emitter, Type element, Values lefts,
                       Values rights, const Values &sums) {
  using NVVM::MMATypes;
  MMATypes type = element.isF16()    ? MMATypes::f16
                  : element.isBF16() ? MMATypes::bf16
                                     : MMATypes::s8;
  if (element.isF16())
    for (Value &word : llvm::concat<Value>(lefts, rights))
      word = emitter.reinterpret(word, VectorType::get(2, element));
  int64_t shape[] = {std::ssize(sums) / 2 * kQuarterBreadth, kFragmentColumns,
                     std::ssize(rights) * kVectorBytes /
                         getStorageBytes(element)};
  std::optional<NVVM::MMAIntOverflow> overflow;
  if (element.isInteger())
    overflow = NVVM::MMAIntOverflow::wrapped;
  return getFields(
      emitter, NVVM::MmaOp::create(
                   emitter, getFieldsType(sums.front().getType(), sums.size()),
                   lefts, rights, sums, shape, /*b1Op=*/std::nullopt, overflow,
                   std::array{type, type},
                   std::array{NVVM::MMALayout::row, NVVM::MMALayout::col}));
}

/// Adds to the block of `sums` at `corner` the terms from quarter `first` along
/// K. Parts of it may lie past the tile's edge, and have no registers.
static void accumulate(Emitter &emitter, MmaOp op, const Registers &registers,
                       std::array<int64_t, 2> corner, int64_t rows,
                       const Quarters &lefts, int64_t first,
                       ArrayRef<Value> right, Values &sums) {
  Values left, block;
  SmallVector<std::optional<int64_t>, 4> indices;
  for (int64_t depth : llvm::seq(first, first + std::ssize(right)))
    for (int64_t row = corner[0]; row < corner[0] + rows;
         row += kQuarterBreadth)
      left.push_back(lefts.contains(row) ? lefts.at(row)[depth]
                                         : emitter.i32(0));
  for (int64_t row = corner[0]; row < corner[0] + rows; row += kQuarterBreadth)
    for (int64_t column : {corner[1], corner[1] + 1}) {
      std::optional<int64_t> &index = indices.emplace_back();
      if (row < op.getType().getDimSize(0) &&
          column < op.getType().getDimSize(1))
        index = registers.getIndex({row, column});
      block.push_back(index ? sums[*index]
                            : emitter.zero(op.getType().getElementType()));
    }
  block = multiply(emitter, op.getRhs().getType().getElementType(), left,
                   Values(right), block);
  for (auto [index, sum] : llvm::zip_equal(indices, block))
    if (index)
      sums[*index] = sum;
}

/// As `OperandReader::read`, for a left operand in registers.
static Quarters getHeld(Emitter &emitter, Type tile, ValueRange operand,
                        int64_t depth, int64_t count, int64_t quarter) {
  Registers registers = getRegisters(tile);
  Quarters quarters;
  for (int64_t row : registers.getOffsets(0))
    for (int64_t index : llvm::seq(count))
      quarters[row].push_back(getOperandWord(emitter, registers, operand, row,
                                             depth + index * quarter));
  return quarters;
}

static Values lowerMma(MmaOp op, Operands<MmaOp> operands, Emitter &emitter) {
  auto [lhs, rhs] = op.getFactors();
  std::optional<OperandReader> leftReader;
  if (!holdsOperand(op))
    leftReader.emplace(emitter, lhs, operands.getLhs().front(), op.getType(),
                       /*side=*/0);
  OperandReader rightReader(emitter, rhs, operands.getRhs().front(),
                            op.getType(), /*side=*/1);
  // Turing's instructions take one quarter along K, and for integers along M.
  bool isTuring = !emitter.frame.architecture.hasAmpereInstructions;
  int64_t rows = isTuring && lhs.type.getElementType().isInteger()
                     ? kQuarterBreadth
                     : kFragmentRows;

  Registers registers = getRegisters(op.getType());
  Values sums = operands.getAcc();
  int64_t quarter = rightReader.getQuarterDepth();
  for (int64_t depth = 0; depth < lhs.getDepth(); depth += 2 * quarter) {
    int64_t count = std::min<int64_t>(2, (lhs.getDepth() - depth) / quarter);
    Quarters lefts = leftReader
                         ? leftReader->read(depth, count)
                         : getHeld(emitter, op.getLhs().getType(),
                                   operands.getLhs(), depth, count, quarter);
    Quarters rights = rightReader.read(depth, count);
    int64_t together = isTuring ? 1 : count;
    for (int64_t first = 0; first < count; first += together)
      for (int64_t row : llvm::make_first_range(lefts))
        for (auto &[column, right] : rights)
          if (row % rows == 0)
            accumulate(emitter, op, registers, {row, column}, rows, lefts,
                       first, ArrayRef(right).slice(first, together), sums);
  }
  return sums;
}

void tilegpu::addMmaLowerings(Lowerings &lowerings) { lowerings.add(lowerMma); }
