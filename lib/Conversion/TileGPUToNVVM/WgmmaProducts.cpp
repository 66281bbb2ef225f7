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

#include "mlir/IR/Matchers.h"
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
/// The descriptors of a warpgroup's part of an operand. They differ only in the
/// low word, and by constants. Shown just that, ptxas works them out in uniform
/// registers as it goes.
class Descriptors {
public:
  /// The warpgroup's part starts at `breadth` along M or N.
  Descriptors(Emitter &emitter, const Factor &factor, Value start, Int breadth)
      : factor(factor), firstLowWord(describe(emitter, start, breadth)) {}

  /// PTX that sets the register `name`, given the operand with `firstLowWord`.
  std::string define(StringRef name, StringRef first, int64_t breadth,
                     int64_t depth) const {
    auto [row, column] = orient(breadth, depth);
    return llvm::formatv(
        "\n\tadd.s32 low, {1}, {2};\n\tmov.b64 {0}, {{low, {3}};", name, first,
        factor.type.getLayout().getPlainOffset(row, column) / kUnitBytes,
        static_cast<int32_t>(describeArrangement(factor) >> 32));
  }

  const Factor factor;
  const Value firstLowWord;

private:
  template <typename T>
  std::pair<T, T> orient(T breadth, T depth) const {
    return factor.depthAxis == 1 ? std::pair(breadth, depth)
                                 : std::pair(depth, breadth);
  }

  Int describe(Emitter &emitter, Value start, Int breadth) const {
    auto [row, column] = orient(breadth, emitter.i32(0));
    // The high bits name a block of the cluster.
    constexpr int64_t kAddressMask = 0x3FFFF;
    Int shared = emitter.wrap(LLVM::PtrToIntOp::create(
        emitter, emitter.getI32Type(), emitter.frame.shared));
    Int address = (shared & kAddressMask) + emitter.wrap(start) +
                  getPlainOffset(factor.type.getLayout(), row, column);
    return address / kUnitBytes +
           static_cast<int32_t>(describeArrangement(factor));
  }
};
} // namespace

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

/// The instruction's name after its shape, and its operands after the scale of
/// the accumulator.
static std::pair<std::string, std::string> describeTypes(WgmmaOp op) {
  auto [lhs, rhs] = op.getFactors();
  Type element = rhs.type.getElementType();
  if (op.getFormat())
    return {llvm::formatv("f32.{0}.{0}", stringifyFormat(*op.getFormat())),
            ", 1, 1"};
  if (element.isInteger())
    return {"s32.s8.s8", ""};
  std::string transposeLhs =
      holdsOperand(op) ? "" : llvm::formatv(", {0}", 1 - lhs.depthAxis).str();
  return {llvm::formatv("f32.{0}.{0}", element),
          llvm::formatv(", 1, 1{0}, {1}", transposeLhs, 1 - rhs.depthAxis)};
}

namespace {
/// The part of the accumulator that one instruction sums in.
struct Patch {
  int64_t row, column, columns;

  /// Its registers, in the instruction's order.
  SmallVector<int64_t> getIndices(const Registers &registers) const {
    SmallVector<int64_t> indices;
    for (int64_t left = column; left < column + columns; left += 8)
      for (int64_t top : {row, row + 8})
        for (int64_t next : {0, 1})
          indices.push_back(registers.getIndex({top, left + next}));
    return indices;
  }
};

class Multiplier {
public:
  Multiplier(WgmmaOp op, Operands<WgmmaOp> operands, Emitter &emitter);

  SmallVector<Patch> getPatches(int64_t maxColumns) const;
  /// Starts to sum the terms from `begin` to `end` along K in `patches` of
  /// `sums`, or with `fromZero` in place of them.
  void start(ArrayRef<Patch> patches, int64_t begin, int64_t end, Values &sums,
             bool fromZero, bool waits);

  const Registers registers;

private:
  Values getHeldWords(int64_t row, int64_t depth);

  WgmmaOp op;
  Emitter &emitter;
  ValueRange held;
  int64_t depthStep;
  std::optional<Descriptors> lefts, rights;
};
} // namespace

Multiplier::Multiplier(WgmmaOp op, Operands<WgmmaOp> operands, Emitter &emitter)
    : registers(getRegisters(op.getType())), op(op), emitter(emitter),
      held(operands.getLhs()),
      depthStep(kDepthBytes /
                op.getRhs().getType().getLayout().getElementBytes()) {
  auto [lhs, rhs] = op.getFactors();
  SmallVector<Int, 3> corner =
      splitDigits(emitter, emitter.getWarp() & -kWarpgroupWarps,
                  getLayout(op.getType()).getWarps(), /*rank=*/2);
  if (!holdsOperand(op))
    lefts.emplace(emitter, lhs, operands.getLhs().front(), corner[0]);
  rights.emplace(emitter, rhs, operands.getRhs().front(), corner[1]);
}

SmallVector<Patch> Multiplier::getPatches(int64_t maxColumns) const {
  int64_t width = llvm::alignTo(registers.getOffsets(1).back(), 8);
  SmallVector<Patch> patches;
  forEachBlock(registers, maxColumns, [&](int64_t row, int64_t column) {
    patches.push_back({row, column, std::min(maxColumns, width - column)});
  });
  return patches;
}

Values Multiplier::getHeldWords(int64_t row, int64_t depth) {
  Registers own = getRegisters(op.getLhs().getType());
  Values words;
  for (int64_t first : {depth, depth + depthStep / 2})
    for (int64_t top : {row, row + 8})
      words.push_back(
          op.getFormat() == Format::TF32
              ? emitter.reinterpret(
                    emitter.roundToTf32(held[own.getIndex({top, first})]),
                    emitter.getI32Type())
              : getOperandWord(emitter, own, held, top, first));
  return words;
}

void Multiplier::start(ArrayRef<Patch> patches, int64_t begin, int64_t end,
                       Values &sums, bool fromZero, bool waits) {
  SmallVector<int64_t> indices;
  SmallVector<std::string> accumulators;
  for (const Patch &patch : patches) {
    SmallVector<std::string> names;
    for (int64_t index : patch.getIndices(registers)) {
      names.push_back("$" + std::to_string(indices.size()));
      indices.push_back(index);
    }
    accumulators.push_back(llvm::join(names, ", "));
  }

  Values inputs;
  auto addInput = [&](Value value) {
    inputs.push_back(value);
    return "$" + std::to_string((fromZero ? 1 : 2) * indices.size() +
                                inputs.size() - 1);
  };
  // LLVM may reuse an input's register at once, so the products read copies.
  int64_t copied = 0;
  std::string copies, products;
  std::string firstLeft = lefts ? addInput(lefts->firstLowWord) : "",
              firstRight = addInput(rights->firstLowWord);
  auto nameLeft = [&](int64_t row, int64_t depth) -> std::string {
    if (lefts) {
      products += lefts->define("left", firstLeft, row, depth);
      return "left";
    }
    SmallVector<std::string> names;
    for (Value word : getHeldWords(row, depth)) {
      names.push_back(llvm::formatv("held{0}", copied++));
      copies +=
          llvm::formatv("\n\tmov.b32 {0}, {1};", names.back(), addInput(word));
    }
    return "{" + llvm::join(names, ", ") + "}";
  };
  auto [types, modifiers] = describeTypes(op);
  for (int64_t depth = begin; depth < end; depth += depthStep) {
    std::string left;
    for (auto [index, patch] : llvm::enumerate(patches)) {
      if (index == 0 || patch.row != patches[index - 1].row)
        left = nameLeft(patch.row, depth);
      products += rights->define("right", firstRight, patch.column, depth);
      products +=
          llvm::formatv("\n\twgmma.mma_async.sync.aligned.m64n{0}k{1}.{2} "
                        "{{{3}}, {4}, right, {5}{6};",
                        patch.columns, depthStep, types, accumulators[index],
                        left, int(!fromZero || depth != begin), modifiers);
    }
  }
  std::string text = "wgmma.fence.sync.aligned;" + products +
                     "\n\twgmma.commit_group.sync.aligned;";
  if (waits)
    text += "\n\twgmma.wait_group.sync.aligned 0;";
  if (copied > 0)
    text =
        llvm::formatv(".reg .b32 held<{0}>;{1}\n\t{2}", copied, copies, text);
  text = "{\n\t.reg .b32 low;\n\t.reg .b64 left, right;\n\t" + text + "\n\t}";

  Values before = llvm::map_to_vector<6>(
      indices, [&](int64_t index) { return sums[index]; });
  Values after =
      fromZero
          ? emitter.assembleFresh(text, ValueRange(before).getTypes(), inputs)
          : emitter.assemble(text, before, inputs);
  for (auto [index, sum] : llvm::zip_equal(indices, after))
    sums[index] = sum;
}

static Values lowerWgmma(WgmmaOp op, Operands<WgmmaOp> operands,
                         Emitter &emitter) {
  Multiplier multiplier(op, operands, emitter);
  int64_t depth = op.getFactors()[1].getDepth();
  int64_t maxColumns = getMaxColumns(op, emitter.frame);
  Values sums = operands.getAcc();
  if (!op.getInParts()) {
    bool fromZero = matchPattern(op.getAcc(), m_AnyZeroFloat()) ||
                    matchPattern(op.getAcc(), m_Zero());
    multiplier.start(multiplier.getPatches(maxColumns), 0, depth, sums,
                     fromZero,
                     /*waits=*/emitter.frame.awaitedAtOnce.contains(op));
    return sums;
  }

  // A part needs registers of its own.
  constexpr int64_t kPartColumns = 128, kPartBytes = 128;
  int64_t step =
      kPartBytes / op.getRhs().getType().getLayout().getElementBytes();
  for (int64_t begin = 0; begin < depth; begin += step)
    for (const Patch &patch :
         multiplier.getPatches(std::min(maxColumns, kPartColumns))) {
      Values part = sums;
      multiplier.start(patch, begin, std::min(begin + step, depth), part,
                       /*fromZero=*/true, /*waits=*/true);
      for (int64_t index : patch.getIndices(multiplier.registers))
        sums[index] = arith::AddFOp::create(emitter, sums[index], part[index]);
    }
  return sums;
}

static Values lowerWgmmaWait(WgmmaWaitOp op, Operands<WgmmaWaitOp> operands,
                             Emitter &emitter) {
  if (emitter.frame.awaitedAtOnce.contains(op))
    return operands.getAcc();
  // ptxas moves a wait to the top of its basic block. A loop that never goes
  // round starts a new one.
  std::string text;
  if (emitter.frame.lateWaits.contains(op))
    text =
        "{\n\t.reg .pred never;\n\t.reg .b32 blocks;\n\t"
        "mov.u32 blocks, %nctaid.x;\n\tsetp.eq.u32 never, blocks, 0;\n"
        "again:\n\t@never nanosleep.u32 0;\n\t@never bra.uni again;\n\t}\n\t";
  text += llvm::formatv("wgmma.wait_group.sync.aligned {0};", op.getPending());
  return emitter.assemble(text, operands.getAcc());
}

void tilegpu::addWgmmaLowerings(Lowerings &lowerings) {
  lowerings.add(lowerWgmma);
  lowerings.add(lowerWgmmaWait);
}
