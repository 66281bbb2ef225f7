//===- Standalone.cpp - Kernels that need nothing of their launcher -------===//
//
// Such a kernel is started with one CUDA block for each point of the grid. If
// it is persistent, the blocks that the device has no room for end at once.
//
// Tensor maps have to lie in global memory. Launches may overlap, so each CUDA
// block leases a place for its own from a pool in the module.
//
//===----------------------------------------------------------------------===//

#include "Lowerings.h"
#include "Memory.h"
#include "tile/Runtime/GpuDriver.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/IR/NVVMIntrinsicUtils.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::tilegpu;

static constexpr int64_t kMapBytes = sizeof(runtime::TensorMap);
static constexpr int64_t kWordBytes = sizeof(int32_t);

int64_t tilegpu::getMapStagingBytes(const Frame &frame) {
  size_t maps = frame.launch.tensorMaps.size();
  return maps ? maps * kMapBytes + kWordBytes : 0;
}

/// How many CUDA blocks run on an SM. A wrong guess costs only time, unless
/// they wait for each other.
static int64_t guessBlocksPerSm(const Frame &frame) {
  if (mayWaitForOthers(frame.kernel))
    return 1;
  constexpr int64_t kMostBlocks = 4, kMostThreads = 512;
  return std::clamp<int64_t>(
      std::min(frame.architecture.sharedBytes /
                   std::max<int64_t>(frame.launch.sharedBytes, 1),
               kMostThreads / frame.launch.threads),
      1, kMostBlocks);
}

template <typename... Registers>
static SmallVector<Value, 3> readEach(Emitter &emitter) {
  return {Registers::create(emitter, emitter.getI32Type())...};
}

static void findPlaceInGrid(Frame &frame, Emitter &emitter) {
  using namespace NVVM;
  frame.grid = readEach<GridDimXOp, GridDimYOp, GridDimZOp>(emitter);
  Int block = emitter.i32(0), points = emitter.i32(1).to(64);
  for (auto [id, size] : llvm::reverse(llvm::zip_equal(
           readEach<BlockIdXOp, BlockIdYOp, BlockIdZOp>(emitter),
           frame.grid))) {
    block = block * emitter.wrap(size) + emitter.wrap(id);
    points = points * emitter.wrap(size).to(64);
  }
  // To report this would take a call, beside which ptxas ignores setmaxnreg.
  emitter.assemble("@$0 trap;", /*tied=*/{}, points > runtime::kMaxBlocks);
  frame.block = block;
  frame.blocks = points.to(32);
  if (!frame.launch.persistent)
    return;
  Int resident = emitter.wrap(SmDimOp::create(emitter, emitter.getI32Type())) *
                 guessBlocksPerSm(frame);
  frame.blocks = arith::MinUIOp::create(emitter, frame.blocks, resident);
  emitter.assemble("@$0 exit;", /*tied=*/{}, block >= resident);
}

static Value addZeroedGlobal(Emitter &emitter, StringRef name, int64_t bytes) {
  OpBuilder builder(emitter.getContext());
  auto global = LLVM::GlobalOp::create(
      builder, emitter.getLoc(),
      LLVM::LLVMArrayType::get(builder.getI8Type(), bytes),
      /*isConstant=*/false, LLVM::Linkage::Internal, name,
      builder.getAttr<LLVM::ZeroAttr>(), kMapBytes, kGlobalSpace);
  emitter.frame.symbols->insert(global);
  return LLVM::AddressOfOp::create(emitter, global);
}

static SmallVector<Operation *> getTeams(KernelOp kernel) {
  SmallVector<Operation *> teams(kernel.getOps<RoleOp>());
  if (teams.empty())
    teams.push_back(kernel);
  return teams;
}

/// Returns the number of a free place, whose entry in `holders` now counts the
/// block's teams. The search starts where only this SM's blocks look.
static Int lease(Emitter &emitter, Value holders, int64_t places) {
  Int first =
      emitter.wrap(NVVM::SmIdOp::create(emitter, emitter.getI32Type())) *
      guessBlocksPerSm(emitter.frame);
  Type word = emitter.getI32Type();
  auto loop = scf::WhileOp::create(emitter, word, ValueRange(Value(first)),
                                   nullptr, nullptr);
  OpBuilder::InsertionGuard guard(emitter);
  emitter.setInsertionPointToStart(loop.getBeforeBody());
  Int place = emitter.wrap(loop.getBeforeArguments().front()) % places;
  Value before =
      emitter
          .assembleFresh("atom.acquire.gpu.global.cas.b32 $0, [$1], 0, $2;",
                         word,
                         {emitter.advance(holders, place * kWordBytes),
                          emitter.i32(getTeams(emitter.frame.kernel).size())})
          .front();
  scf::ConditionOp::create(emitter, emitter.wrap(before) > 0, Value(place));
  emitter.setInsertionPointToStart(loop.getAfterBody());
  scf::YieldOp::create(
      emitter, Value(emitter.wrap(loop.getAfterArguments().front()) + 1));
  return emitter.wrap(loop.getResult(0));
}

static Int read(Emitter &emitter, runtime::SlotValue value) {
  if (value.slot < 0)
    return emitter.wrap(
        arith::ConstantIntOp::create(emitter, value.constant, 64));
  return emitter.wrap(KernelOp(emitter.frame.kernel).getArgument(value.slot))
      .to(64);
}

static llvm::nvvm::TensormapElemType
getElementType(const runtime::TensorMapRecipe &recipe) {
  using enum llvm::nvvm::TensormapElemType;
  constexpr std::array kByLogOfBytes = {U8, U16, U32, U64};
  return recipe.rounds ? TF32
                       : kByLogOfBytes[llvm::Log2_64(recipe.elementBytes)];
}

/// Writes a map at `address` in shared memory. It cannot be empty.
static void follow(Emitter &emitter, const runtime::TensorMapRecipe &recipe,
                   Value address) {
  Values zeros(kVectorBytes / kWordBytes, emitter.i32(0));
  for (int64_t byte = 0; byte < kMapBytes; byte += kVectorBytes)
    storeVector(emitter, emitter.advance(address, emitter.i32(byte)),
                /*predicate=*/nullptr, zeros, {0, 1, 2, 3});
  auto replace = [&](StringRef field, int bits, const Twine &operands,
                     Value value = nullptr) {
    Values inputs = {address};
    if (value)
      inputs.push_back(value);
    emitter.assemble(
        llvm::formatv(
            "tensormap.replace.tile.{0}.shared::cta.b1024.b{1} [$0], {2};",
            field, bits, operands)
            .str(),
        /*tied=*/{}, inputs);
  };
  replace("global_address", 64, "$1",
          KernelOp(emitter.frame.kernel).getArgument(recipe.baseSlot));
  replace("rank", 32, Twine(recipe.box.size() - 1));
  for (auto [axis, box] : llvm::enumerate(recipe.box)) {
    replace("box_dim", 32, Twine(axis) + ", " + Twine(box));
    replace("element_stride", 32, Twine(axis) + ", 1");
    replace("global_dim", 32, Twine(axis) + ", $1",
            read(emitter, recipe.extents[axis]).clamp(1, INT32_MAX).to(32));
    if (axis > 0)
      replace("global_stride", 64, Twine(axis - 1) + ", $1",
              read(emitter, recipe.strides[axis]) * recipe.elementBytes);
  }
  replace("elemtype", 32, Twine(int(getElementType(recipe))));
  replace("interleave_layout", 32, "0");
  replace("swizzle_mode", 32,
          Twine(recipe.swizzleBytes
                    ? llvm::Log2_64(recipe.swizzleBytes / kVectorBytes)
                    : 0));
  replace("fill_mode", 32, "0");
}

/// A team's copies have read their maps by the time that it ends.
static void endLease(const Frame &frame, Value holders) {
  for (Operation *team : getTeams(frame.kernel)) {
    Emitter emitter = Emitter::atEndOf(frame, team);
    emitter.syncTeam();
    emitter.when(emitter.isLeader(), [&] {
      emitter.assemble("red.release.gpu.global.add.s32 [$0], -1;", /*tied=*/{},
                       holders);
    });
  }
}

/// Works at the start of shared memory, which nothing has yet used.
static void buildTensorMaps(Frame &frame, Emitter &emitter) {
  constexpr int64_t kMostSms = 144;
  ArrayRef<runtime::TensorMapRecipe> recipes = frame.launch.tensorMaps;
  int64_t places = kMostSms * guessBlocksPerSm(frame);
  int64_t placeBytes = recipes.size() * kMapBytes;
  Value pool = addZeroedGlobal(emitter, "tile_maps", places * placeBytes);
  Value holders =
      addZeroedGlobal(emitter, "tile_map_holders", places * kWordBytes);
  auto getStaging = [&](size_t number) {
    return emitter.getSharedAddress(emitter.i32(number * kMapBytes));
  };

  emitter.when(emitter.isLeader(), [&] {
    for (auto [number, recipe] : llvm::enumerate(recipes))
      follow(emitter, recipe, getStaging(number));
    Int place = lease(emitter, holders, places);
    LLVM::StoreOp::create(emitter, place, getStaging(recipes.size()));
  });
  emitter.syncTeam();
  Int place = emitter.wrap(
      emitter.shuffle(LLVM::LoadOp::create(emitter, emitter.getI32Type(),
                                           getStaging(recipes.size())),
                      NVVM::ShflKind::idx, emitter.i32(0)));
  Values maps;
  for (auto [number, recipe] : llvm::enumerate(recipes)) {
    maps.push_back(
        emitter.advance(pool, place * placeBytes + number * kMapBytes));
    frame.tensorMaps.push_back(LLVM::AddrSpaceCastOp::create(
        emitter, emitter.getType<LLVM::LLVMPointerType>(), maps.back()));
    Value hasElements;
    for (runtime::SlotValue extent : recipe.extents)
      hasElements = emitter.both(hasElements, read(emitter, extent) > 0);
    frame.haveElements.push_back(hasElements);
  }
  emitter.when(emitter.getWarp().equals(0), [&] {
    for (auto [number, map] : llvm::enumerate(maps))
      emitter.assemble("tensormap.cp_fenceproxy.global.shared::cta.tensormap::"
                       "generic.release.gpu.sync.aligned [$0], [$1], 128;",
                       /*tied=*/{}, {map, getStaging(number)});
    for (Value map : frame.tensorMaps)
      emitter.assemble("fence.proxy.tensormap::generic.acquire.gpu [$0], 128;",
                       /*tied=*/{}, map);
    // ptxas is known to leave out the wait that should follow those fences.
    NVVM::CpAsyncBulkCommitGroupOp::create(emitter);
    NVVM::CpAsyncBulkWaitGroupOp::create(emitter, 0, emitter.getUnitAttr());
  });
  emitter.fenceAsync();
  emitter.syncTeam();
  endLease(frame, emitter.advance(holders, place * kWordBytes));
}

void tilegpu::enterStandalone(Frame &frame, Emitter &emitter) {
  findPlaceInGrid(frame, emitter);
  if (!frame.launch.tensorMaps.empty())
    buildTensorMaps(frame, emitter);
}
