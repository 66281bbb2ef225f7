//===- FormRings.cpp - Fill buffers asynchronously ------------------------===//

#include "ProducerSlice.h"
#include "SharedMemoryPlan.h"
#include "tile/Analysis/Provenance.h"
#include "tile/Dialect/TileGPU/IR/Hints.h"
#include "tile/Dialect/TileGPU/Transforms/Passes.h"
#include "tile/Dialect/TileGPU/Utils/Access.h"
#include "tile/Dialect/TileGPU/Utils/Architecture.h"

#include "mlir/IR/Matchers.h"
#include "llvm/ADT/MapVector.h"

namespace mlir::tile::tilegpu {
#define GEN_PASS_DEF_FORMRINGSPASS
#include "tile/Dialect/TileGPU/Transforms/Passes.h.inc"
} // namespace mlir::tile::tilegpu

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::tilegpu;

namespace {
/// A buffer that only ever holds a copy of a matrix in a view.
struct Copy {
  AllocOp buffer;
  WriteOp write;
  LoadedMatrix loaded;
};

struct FormRings : tilegpu::impl::FormRingsPassBase<FormRings> {
  using Base::Base;
  void runOnOperation() override;
};
} // namespace

static std::optional<Copy> matchCopy(WriteOp write) {
  auto buffer = write.getBuffer().getDefiningOp<AllocOp>();
  std::optional<LoadedMatrix> loaded = traceToLoad(write.getValue());
  if (!buffer || !loaded || buffer->getBlock() != write->getBlock() ||
      write.getValue().getType().getDimSize(0) != buffer.getType().getRows() ||
      llvm::count_if(buffer->getUsers(), llvm::IsaPred<WriteOp>) != 1 ||
      buffer->hasOneUse())
    return std::nullopt;
  return Copy{buffer, write, *loaded};
}

/// Why neither TMA nor cp.async can make the copy.
static std::optional<std::string> findObstacle(Copy copy) {
  LoadOp load = copy.loaded.load;
  if (Value padding = load.getPadding();
      padding && !matchPattern(padding, m_Zero()) &&
      !matchPattern(padding, m_PosZeroFloat()))
    return "the padding is not zero";
  if (mayBeWrittenIn(load->getParentOfType<KernelOp>(), load.getView()))
    return "the kernel may write to the view";
  if (copy.write->getBlock() != load->getBlock() ||
      failed(ProducerSlice().add(load)))
    return "the address, or the control flow around it, depends on a tile, a "
           "while loop or memory that the kernel writes";
  return std::nullopt;
}

namespace {
enum class Copier : uint8_t { Tma, CpAsync };
} // namespace

static std::optional<Copier> chooseCopier(Copy copy,
                                          const Architecture &architecture,
                                          ScalarAnalysis &scalars) {
  auto [load, source] = copy.loaded;
  BufferType buffer = copy.buffer.getType();
  if (std::optional<std::string> obstacle = findObstacle(copy)) {
    remarkDeclined(load, "asynchronous copies") << *obstacle;
    return std::nullopt;
  }
  if (architecture.hasHopperInstructions) {
    llvm::Error error =
        load->hasAttr(kNoTmaAttrName)
            ? llvm::createStringError("the load forbids it")
            : getTensorMapRecipe(source, buffer, /*isStore=*/false, scalars)
                  .takeError();
    if (!error)
      return Copier::Tma;
    remarkDeclined(load, "TMA") << toString(std::move(error));
  }
  // Outside a loop there is nothing to run ahead of.
  if (!load->getParentOfType<scf::ForOp>())
    return std::nullopt;
  llvm::Error error = analyzeCopy(source, buffer, scalars).takeError();
  if (!error)
    return Copier::CpAsync;
  remarkDeclined(load, "cp.async") << toString(std::move(error));
  return std::nullopt;
}

/// The first and the last operation in the buffers' block that reads one.
static std::pair<Operation *, Operation *> findReaders(ArrayRef<Copy> copies) {
  SmallVector<Operation *> readers;
  for (const Copy &copy : copies)
    for (Operation *user : copy.buffer->getUsers())
      if (user != copy.write)
        readers.push_back(
            copy.buffer->getBlock()->findAncestorOpInBlock(*user));
  auto [first, last] =
      std::ranges::minmax(readers, [](Operation *a, Operation *b) {
        return a->isBeforeInBlock(b);
      });
  return {first, last};
}

static RingType getRingType(ArrayRef<Copy> copies) {
  SmallVector<Type> buffers;
  for (Copy copy : copies)
    buffers.push_back(copy.buffer.getType());
  return RingType::get(buffers.front().getContext(), buffers);
}

static void formRing(ArrayRef<Copy> copies, Copier copier,
                     std::optional<int64_t> slots, OpBuilder &ringBuilder) {
  Location loc = copies.front().loaded.load->getLoc();
  auto ring = RingOp::create(ringBuilder, loc, getRingType(copies), nullptr,
                             copier == Copier::CpAsync);
  ring.setSlots(slots);
  ringBuilder.setInsertionPointAfter(ring);

  // Once a producer runs ahead, only the order of the fills matters.
  auto [firstReader, lastReader] = findReaders(copies);
  ImplicitLocOpBuilder builder(loc, firstReader);
  RingFillOp::create(builder, ring,
                     llvm::map_to_vector(copies, [](const Copy &copy) {
                       return copy.loaded.source;
                     }));
  auto wait = RingWaitOp::create(builder, ring.getType().getBuffers(), ring);
  builder.setInsertionPointAfter(lastReader);
  RingReleaseOp::create(builder, ring);

  for (auto [slot, original] : llvm::zip_equal(wait.getBuffers(), copies)) {
    Copy copy = original;
    copy.write.erase();
    copy.buffer.replaceAllUsesWith(slot);
    copy.buffer.erase();
  }
}

void FormRings::runOnOperation() {
  KernelOp kernel = getOperation();
  FailureOr<Architecture> architecture =
      Architecture::lookup(arch, kernel.getLoc());
  if (failed(architecture))
    return signalPassFailure();
  if (slots < 0 || slots > 64) {
    emitError(kernel.getLoc(), "expected 0 to 64 slots, got ")
        << int64_t(slots);
    return signalPassFailure();
  }
  if (!architecture->hasAmpereInstructions || !kernel.getOps<RoleOp>().empty())
    return;

  ScalarAnalysis scalars;
  llvm::MapVector<std::pair<Operation *, Copier>, SmallVector<Copy, 2>> groups;
  kernel.walk([&](WriteOp write) {
    std::optional<Copy> copy = matchCopy(write);
    std::optional<Copier> copier =
        copy ? chooseCopier(*copy, *architecture, scalars) : std::nullopt;
    if (!copier)
      return;
    if (Operation *reader = findReaders(*copy).first;
        write->isBeforeInBlock(reader))
      groups[{reader, *copier}].push_back(*copy);
  });

  auto ringBuilder = OpBuilder::atBlockBegin(&kernel.front());
  for (auto &[key, copies] : groups) {
    auto [reader, copier] = key;
    bool inLoop = reader->getParentOfType<scf::ForOp>();
    std::optional<int64_t> fixedSlots;
    if (inLoop && slots != 0)
      fixedSlots = slots;
    SharedMemoryPlan plan(kernel);
    for (const Copy &copy : copies)
      plan.drop(copy.buffer);
    int64_t ringBytes =
        getRingType(copies).getBytes(fixedSlots.value_or(inLoop ? 2 : 1));
    if (plan.getBytes() + ringBytes + SharedMemoryPlan::kReserveBytes >
        architecture->sharedBytes)
      remarkDeclined(copies.front().loaded.load, "asynchronous copies")
          << "their ring does not fit in shared memory";
    else
      formRing(copies, copier, fixedSlots, ringBuilder);
  }
}
