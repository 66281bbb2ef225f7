//===- WgmmaProducts.cpp - Matrix products on Hopper's tensor cores -------===//
//
// A running wgmma writes its registers long after it was issued, which LLVM
// cannot be told. So starting and waiting are both inline PTX that reads and
// writes all the accumulators, and nothing that uses them can move in between.
//
//===----------------------------------------------------------------------===//

#include "Lowerings.h"
#include "Memory.h"
#include "tile/Dialect/TileGPU/Layout/Choices.h"

#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::tilegpu;

/// How much of K one instruction takes.
static constexpr int64_t kDepthBytes = 32;
/// A descriptor counts in units of this many bytes.
static constexpr int64_t kUnitBytes = 16;

/// A descriptor's fields but for the address. The PTX ISA gives them under
/// "Matrix Descriptor Format".
static uint64_t describeArrangement(const Factor &factor) {
  BufferLayout buffer = factor.type.getLayout();
  uint64_t leading = buffer.getPanelStride(), stride = buffer.getAtomBytes();
  uint64_t mode = 0;
  if (buffer.getSwizzleMask() == 0)
    std::swap(leading, stride);
  else
    mode = 1 +
           llvm::Log2_64(BufferLayout::kMaxPanelBytes / buffer.getPanelBytes());
  // An instruction's part of K lies in one panel.
  if (factor.depthAxis == 1)
    leading = kUnitBytes;
  return mode << 62 | stride / kUnitBytes << 32 | leading / kUnitBytes << 16;
}

namespace {
/// The descriptors of a warpgroup's part of an operand.
class Descriptors {
public:
  /// The warpgroup's part starts at `breadth` along M or N.
  Descriptors(Emitter &emitter, const Factor &factor, Value start, Int breadth)
      : factor(factor), first(describe(emitter, start, breadth)) {}

  Int get(int64_t breadth, int64_t depth) const {
    auto [row, column] = orient(breadth, depth);
    return first +
           factor.type.getLayout().getPlainOffset(row, column) / kUnitBytes;
  }

private:
  template <typename T>
  std::pair<T, T> orient(T breadth, T depth) const {
    return factor.depthAxis == 1 ? std::pair(breadth, depth)
                                 : std::pair(depth, breadth);
  }

  Int describe(Emitter &emitter, Value start, Int breadth) const {
    constexpr int64_t kAddressMask = 0x3FFFF;
    auto [row, column] = orient(breadth, emitter.i32(0));
    Int address = emitter.wrap(LLVM::PtrToIntOp::create(
                      emitter, emitter.getI32Type(), emitter.frame.shared)) +
                  emitter.wrap(start) +
                  getPlainOffset(factor.type.getLayout(), row, column);
    return ((address & kAddressMask) / kUnitBytes).to(64) |
           static_cast<int64_t>(describeArrangement(factor));
  }

  Factor factor;
  Int first;
};
} // namespace

/// The accumulators of the instruction for `columns` from `row` and `column`.
static std::string listAccumulators(const Registers &registers, int64_t row,
                                    int64_t column, int64_t columns) {
  SmallVector<std::string> names;
  for (int64_t left = column; left < column + columns; left += 8)
    for (int64_t top : {row, row + 8})
      for (int64_t next : {0, 1})
        names.push_back("$" +
                        std::to_string(registers.getIndex({top, left + next})));
  return llvm::join(names, ", ");
}

/// ptxas refuses an instruction that would not fit in the registers that a
/// thread starts with, even if its role takes more.
static int64_t getMaxColumns(WgmmaOp op, const Frame &frame) {
  constexpr int64_t kOtherRegisters = 32, kPanelColumns = 64;
  int64_t registers = getRegistersAtLaunch(frame.launch.threads / kWarpSize);
  if (auto role = op->getParentOfType<RoleOp>())
    registers = std::min(registers, role.getRegisters().value_or(registers));
  int64_t columns = 2 * (registers - kOtherRegisters);
  return std::clamp(columns - columns % kPanelColumns, kPanelColumns,
                    kMaxWgmmaColumns);
}

static Values lowerWgmma(WgmmaOp op, Operands<WgmmaOp> operands,
                         Emitter &emitter) {
  auto [lhs, rhs] = op.getFactors();
  Type element = lhs.type.getElementType();
  int64_t depthStep = kDepthBytes / getStorageBytes(element);
  std::string types = "s32.s8.s8", modifiers = "1";
  if (isa<FloatType>(element)) {
    types = llvm::formatv("f32.{0}.{0}", element);
    modifiers = llvm::formatv("1, 1, 1, {0}, {1}", 1 - lhs.depthAxis,
                              1 - rhs.depthAxis);
  }

  SmallVector<Int, 3> corner =
      splitDigits(emitter, emitter.getWarp() & -kWarpgroupWarps,
                  getLayout(op.getType()).getWarps(), /*rank=*/2);
  Descriptors lefts(emitter, lhs, operands.getLhs().front(), corner[0]);
  Descriptors rights(emitter, rhs, operands.getRhs().front(), corner[1]);

  Registers registers = getRegisters(op.getType());
  int64_t width = llvm::alignTo(registers.getOffsets(1).back(), 8);
  int64_t maxColumns = getMaxColumns(op, emitter.frame);
  Values descriptors;
  std::string text = "wgmma.fence.sync.aligned;";
  for (int64_t depth = 0; depth < lhs.getDepth(); depth += depthStep)
    forEachBlock(registers, maxColumns, [&](int64_t row, int64_t column) {
      int64_t columns = std::min(maxColumns, width - column);
      size_t next = 2 * registers.size() + descriptors.size();
      descriptors.append({lefts.get(row, depth), rights.get(column, depth)});
      text += llvm::formatv("\n\twgmma.mma_async.sync.aligned.m64n{0}k{1}.{2} "
                            "{{{3}}, ${4}, ${5}, {6};",
                            columns, depthStep, types,
                            listAccumulators(registers, row, column, columns),
                            next, next + 1, modifiers);
    });
  text += "\n\twgmma.commit_group.sync.aligned;";
  return emitter.assemble(text, operands.getAcc(), descriptors);
}

static Values lowerWgmmaWait(WgmmaWaitOp op, Operands<WgmmaWaitOp> operands,
                             Emitter &emitter) {
  return emitter.assemble(
      llvm::formatv("wgmma.wait_group.sync.aligned {0};", op.getPending())
          .str(),
      operands.getAcc());
}

void tilegpu::addWgmmaLowerings(Lowerings &lowerings) {
  lowerings.add(lowerWgmma);
  lowerings.add(lowerWgmmaWait);
}
