//===- FormRings.cpp - Fill buffers asynchronously ------------------------===//

#include "ProducerSlice.h"
#include "SharedMemoryPlan.h"
#include "tile/Analysis/Families.h"
#include "tile/Analysis/Provenance.h"
#include "tile/Dialect/TileGPU/IR/Hints.h"
#include "tile/Dialect/TileGPU/Transforms/Passes.h"
#include "tile/Dialect/TileGPU/Utils/Access.h"
#include "tile/Dialect/TileGPU/Utils/Architecture.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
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
static std::optional<std::string> findObstacle(LoadOp load, Block *block) {
  if (Value padding = load.getPadding();
      padding && !matchPattern(padding, m_Zero()) &&
      !matchPattern(padding, m_PosZeroFloat()))
    return "the padding is not zero";
  // Rings are set up once for a CUDA block, and may make it persistent.
  auto kernel = load->getParentOfType<KernelOp>();
  if (isInFamily(kernel) || findBarrier(kernel) || hasGate(kernel))
    return "the kernel spawns, is spawned or has barriers";
  if (mayBeWrittenIn(kernel, load.getView()))
    return "the kernel may write to the view";
  if (block != load->getBlock() || failed(ProducerSlice().add(load)))
    return "the address, or the control flow around it, depends on a tile, a "
           "while loop or memory that the kernel writes";
  return std::nullopt;
}

namespace {
enum class Copier : uint8_t { Tma, RoundingTma, CpAsync };
} // namespace

/// For a copy that is written in `block`.
static std::optional<Copier> chooseCopier(const LoadedMatrix &loaded,
                                          BufferType buffer, Block *block,
                                          bool rounds,
                                          const Architecture &architecture,
                                          ScalarAnalysis &scalars) {
  auto [load, source] = loaded;
  if (std::optional<std::string> obstacle = findObstacle(load, block)) {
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
      return rounds ? Copier::RoundingTma : Copier::Tma;
    remarkDeclined(load, "TMA") << toString(std::move(error));
  }
  // Outside a loop there is nothing to run ahead of.
  if (rounds || !load->getParentOfType<scf::ForOp>())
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
  RingFillOp::create(
      builder, ring,
      llvm::map_to_vector(copies,
                          [](const Copy &copy) { return copy.loaded.source; }))
      .setRounded(copier == Copier::RoundingTma);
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

/// The matrix that `load` gives, if it has two long axes and is large enough
/// for its latency to be worth a ring.
static std::optional<ViewMatrix> asMatrix(LoadOp load,
                                          ScalarAnalysis &scalars) {
  constexpr int64_t kLeastBytes = 2 << 10;
  ArrayRef<int64_t> shape = getTileShape(load.getType());
  auto axes =
      llvm::filter_to_vector(llvm::seq(std::ssize(shape)),
                             [&](int64_t axis) { return shape[axis] > 1; });
  Type element = getElementTypeOrSelf(load.getType());
  if (axes.size() != 2 || hasLayout(load.getType()) || !isNumberType(element) ||
      element.isInteger(1) || element.isIndex() ||
      shape[axes[0]] * shape[axes[1]] * getStorageBytes(element) < kLeastBytes)
    return std::nullopt;
  if (analyzeAccess(load, scalars).minorAxis == axes[0])
    std::swap(axes[0], axes[1]);
  return {{load.getView(), load.getOffsets(), axes[0], axes[1]}};
}

/// Makes the users of `load` read a buffer, into which it is copied.
static Copy passThroughBuffer(const LoadedMatrix &loaded, BufferType type) {
  auto [load, source] = loaded;
  ImplicitLocOpBuilder builder(load.getLoc(), load);
  Value matrix =
      loadPart(builder, loaded, /*axis=*/0,
               arith::ConstantIndexOp::create(builder, 0), type.getShape());
  auto buffer = AllocOp::create(builder, type);
  auto write = WriteOp::create(builder, matrix, buffer, /*row=*/nullptr);
  auto tile = cast<RankedTensorType>(matrix.getType());
  matrix = ReadOp::create(builder, tile, buffer);
  if (source.rowAxis > source.columnAxis)
    matrix = PermuteOp::create(builder,
                               tile.clone({type.getColumns(), type.getRows()}),
                               matrix, ArrayRef<int64_t>{1, 0});
  load.replaceAllUsesWith(
      builder.createOrFold<ReshapeOp>(load.getType(), matrix));
  return {buffer, write, loaded};
}

static bool fits(const SharedMemoryPlan &plan, int64_t ringBytes,
                 const Architecture &architecture) {
  return plan.getBytes() + ringBytes + SharedMemoryPlan::kReserveBytes <=
         architecture.sharedBytes;
}

/// Whether anything but a rearrangement that nothing uses takes `tile`.
static bool isNeeded(Value tile) {
  return llvm::any_of(tile.getUsers(), [](Operation *user) {
    return !getAxisSources(user) || isNeeded(user->getResult(0));
  });
}

/// Few warps run beside a product, so they cannot hide a load's latency.
static void prefetchLoads(KernelOp kernel,
                          const DenseSet<Operation *> &declined,
                          std::optional<int64_t> slots,
                          const Architecture &architecture,
                          ScalarAnalysis &scalars, OpBuilder &ringBuilder) {
  SmallVector<LoadOp> loads;
  kernel.walk([&](scf::ForOp loop) {
    if (llvm::any_of(*loop.getBody(),
                     [](Operation &op) { return isa<MmaOp, WgmmaOp>(op); }))
      llvm::append_range(loads, loop.getOps<LoadOp>());
  });
  for (LoadOp load : loads) {
    std::optional<ViewMatrix> source = asMatrix(load, scalars);
    if (!source || declined.contains(load) || !isNeeded(load))
      continue;
    ArrayRef<int64_t> shape = getTileShape(load.getType());
    auto type = BufferType::get(load.getContext(), shape[source->rowAxis],
                                shape[source->columnAxis],
                                getElementTypeOrSelf(load.getType()));
    std::optional<Copier> copier =
        chooseCopier({load, *source}, type, load->getBlock(), /*rounds=*/false,
                     architecture, scalars);
    if (copier && fits(SharedMemoryPlan(kernel),
                       RingType::get(load.getContext(), {type})
                           .getBytes(slots.value_or(2)),
                       architecture))
      formRing(passThroughBuffer({load, *source}, type), *copier, slots,
               ringBuilder);
  }
}

void FormRings::runOnOperation() {
  KernelOp kernel = getOperation();
  FailureOr<Architecture> architecture = Architecture::lookup(arch, kernel);
  if (failed(architecture))
    return signalPassFailure();
  if (slots < 0 || slots > RingType::kMaxSlots) {
    emitError(kernel.getLoc(), "expected 0 to 64 slots, got ")
        << int64_t(slots);
    return signalPassFailure();
  }
  if (!architecture->hasAmpereInstructions || !kernel.getOps<RoleOp>().empty())
    return;

  ScalarAnalysis scalars;
  llvm::MapVector<std::pair<Operation *, Copier>, SmallVector<Copy, 2>> groups;
  DenseSet<Operation *> declined;
  kernel.walk([&](WriteOp write) {
    std::optional<Copy> copy = matchCopy(write);
    if (!copy)
      return;
    std::optional<Copier> copier =
        chooseCopier(copy->loaded, copy->buffer.getType(), write->getBlock(),
                     write.getRounded(), *architecture, scalars);
    if (!copier) {
      if (analyzeAccess(copy->loaded.load, scalars).minorAxis ==
          copy->loaded.source.columnAxis)
        declined.insert(copy->loaded.load);
      return;
    }
    if (Operation *reader = findReaders(*copy).first;
        write->isBeforeInBlock(reader))
      groups[{reader, *copier}].push_back(*copy);
  });

  std::optional<int64_t> loopSlots =
      slots != 0 ? int64_t(slots) : getNumber<SlotsAttr>(kernel);
  auto ringBuilder = OpBuilder::atBlockBegin(&kernel.front());
  for (auto &[key, copies] : groups) {
    auto [reader, copier] = key;
    bool inLoop = reader->getParentOfType<scf::ForOp>();
    std::optional<int64_t> fixedSlots = inLoop ? loopSlots : std::nullopt;
    SharedMemoryPlan plan(kernel);
    for (const Copy &copy : copies)
      plan.drop(copy.buffer);
    int64_t ringBytes =
        getRingType(copies).getBytes(fixedSlots.value_or(inLoop ? 2 : 1));
    if (fits(plan, ringBytes, *architecture)) {
      formRing(copies, copier, fixedSlots, ringBuilder);
      continue;
    }
    remarkDeclined(copies.front().loaded.load, "asynchronous copies")
        << "their ring does not fit in shared memory";
    for (const Copy &copy : copies)
      declined.insert(copy.loaded.load);
  }
  prefetchLoads(kernel, declined, loopSlots, *architecture, scalars,
                ringBuilder);
}
