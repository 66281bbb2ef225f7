//===- Frame.cpp - What all of a kernel's operations share ----------------===//

#include "Frame.h"
#include "Lowerings.h"
#include "tile/Analysis/Interface.h"
#include "tile/Analysis/Provenance.h"
#include "tile/Dialect/Tile/IR/Scalars.h"
#include "tile/Dialect/TileGPU/Utils/Rearrangement.h"
#include "tile/Runtime/GpuDriver.h"
#include "tile/Tasks/Layout.h"

#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::tilegpu;

LLVM::LLVMPointerType tilegpu::getPointerType(MLIRContext *context,
                                              unsigned space) {
  return LLVM::LLVMPointerType::get(context, space);
}

LLVM::GlobalOp tilegpu::addConstantGlobal(SymbolTable &symbols, Location loc,
                                          StringRef name, StringRef bytes,
                                          LLVM::Linkage linkage,
                                          uint64_t alignment) {
  OpBuilder builder(loc.getContext());
  auto global = LLVM::GlobalOp::create(
      builder, loc, LLVM::LLVMArrayType::get(builder.getI8Type(), bytes.size()),
      /*isConstant=*/true, linkage, name, builder.getStringAttr(bytes),
      alignment, kGlobalSpace);
  symbols.insert(global);
  return global;
}

Value tilegpu::callLibrary(ImplicitLocOpBuilder &builder, SymbolTable &symbols,
                           StringRef name, Type result, ValueRange arguments) {
  auto function = symbols.lookup<LLVM::LLVMFuncOp>(name);
  if (!function) {
    OpBuilder detached(builder.getContext());
    function = LLVM::LLVMFuncOp::create(
        detached, detached.getUnknownLoc(), name,
        LLVM::LLVMFunctionType::get(
            result ? result : builder.getType<LLVM::LLVMVoidType>(),
            llvm::to_vector(arguments.getTypes())));
    symbols.insert(function);
  }
  return LLVM::CallOp::create(builder, function, arguments).getResult();
}

static LLVM::GlobalOp addSharedMemory(SymbolTable &symbols, Location loc,
                                      StringRef name, int64_t bytes,
                                      LLVM::Linkage linkage) {
  OpBuilder builder(loc.getContext());
  auto global = LLVM::GlobalOp::create(
      builder, loc, LLVM::LLVMArrayType::get(builder.getI8Type(), bytes),
      /*isConstant=*/false, linkage, name, Attribute(),
      BufferLayout::kAtomRows * BufferLayout::kMaxPanelBytes, kSharedSpace);
  symbols.insert(global);
  return global;
}

LLVM::GlobalOp tilegpu::getDynamicSharedMemory(SymbolTable &symbols,
                                               Location loc) {
  constexpr StringLiteral kName = "tile_shared";
  auto global = symbols.lookup<LLVM::GlobalOp>(kName);
  return global
             ? global
             : addSharedMemory(symbols, loc, kName, 0, LLVM::Linkage::External);
}

/// A standalone kernel has its own, which is static.
static LLVM::GlobalOp getSharedMemory(const Frame &frame, Location loc) {
  if (!frame.launch.standalone)
    return getDynamicSharedMemory(*frame.symbols, loc);
  return addSharedMemory(*frame.symbols, loc, "tile_static_shared",
                         frame.launch.sharedBytes, LLVM::Linkage::Internal);
}

/// Checks that a kernel whose blocks depend on each other leaves them to us.
static LogicalResult checkCooperation(KernelOp kernel) {
  if (isStandalone(kernel))
    return emitError(kernel.getLoc(),
                     "a standalone kernel cannot spawn or have barriers");
  WalkResult walked = kernel.walk([](Operation *op) -> WalkResult {
    if (isa<RingOp, RoleOp, GridLoopOp, AsyncStoreOp>(op))
      return op->emitOpError(
          "cannot be in a kernel that spawns, is spawned or has barriers");
    return success();
  });
  return failure(walked.wasInterrupted());
}

/// Checks that the passes which come before have dealt with `op`.
static LogicalResult checkReady(Operation *op,
                                const Architecture &architecture) {
  if (isa<BlockIdOp, DotOp>(op))
    return op->emitOpError("expected to have been replaced by ")
           << (isa<DotOp>(op) ? "tilegpu-select-dots"
                              : "tilegpu-schedule-grid");
  if (failed(checkIsScalarized(op)))
    return failure();
  auto role = dyn_cast<RoleOp>(op);
  auto ring = dyn_cast<RingOp>(op);
  auto write = dyn_cast<WriteOp>(op);
  if (!architecture.hasHopperInstructions &&
      (isa<WgmmaOp, WgmmaWaitOp, AsyncFenceOp, AsyncStoreOp, AsyncStoreWaitOp>(
           op) ||
       (ring && !ring.getCpAsync()) || (write && write.getRounded()) ||
       (role && role.getRegisters()) || isa<ClusterBarrierOp>(op)))
    return op->emitOpError("expected sm_90a, got ") << architecture.name;
  if (ring && ring.getPaired() && isStandalone(op))
    return op->emitOpError("cannot be paired in a standalone kernel");
  auto mma = dyn_cast<MmaOp>(op);
  if (!architecture.hasAmpereInstructions &&
      (ring || (mma && mma.getRhs().getType().getElementType().isBF16())))
    return op->emitOpError("expected sm_80 or later, got ")
           << architecture.name;

  bool exchanges = !getExchanges(op).empty();
  if (((exchanges || isa<AllocOp, RingOp, AsyncStoreOp>(op)) &&
       !getNumber<OffsetAttr>(op)) ||
      (exchanges &&
       getNumber<ScratchBytesAttr>(op).value_or(0) < kVectorBytes) ||
      (ring && !ring.getSlots()))
    return op->emitOpError("expected its shared memory to be allocated");
  return success();
}

/// Halves a copy that is one box, so that each block of a pair can make half.
static void splitForPair(runtime::TensorMapRecipe &recipe, BufferType buffer) {
  auto rows = std::max_element(recipe.box.begin() + 1, recipe.box.end());
  int64_t boxes = buffer.getLayout().getNumPanels() * buffer.getRows() / *rows;
  if (boxes % 2 != 0 && *rows % (2 * BufferLayout::kAtomRows) == 0)
    *rows /= 2;
}

static LogicalResult addTensorMap(Frame &frame, Operation *op,
                                  const ViewMatrix &matrix, BufferType buffer,
                                  ScalarAnalysis &scalars) {
  llvm::Expected<runtime::TensorMapRecipe> recipe =
      getTensorMapRecipe(matrix, buffer, isa<AsyncStoreOp>(op), scalars);
  if (!recipe)
    return op->emitOpError("cannot use TMA: ") << toString(recipe.takeError());
  if (auto fill = dyn_cast<RingFillOp>(op)) {
    recipe->rounds = fill.getRounded() && buffer.getElementType().isF32();
    if (size_t index = frame.tensorMapUses[op].size();
        !fill.getShared().empty() &&
        !matchPattern(fill.getShared()[index], m_Zero()))
      splitForPair(*recipe, buffer);
  }
  std::vector<runtime::TensorMapRecipe> &recipes = frame.launch.tensorMaps;
  size_t number = llvm::find(recipes, *recipe) - recipes.begin();
  if (number == recipes.size())
    recipes.push_back(*recipe);
  frame.tensorMapUses[op].push_back(number);
  return success();
}

static LogicalResult addCopy(Frame &frame, Operation *op,
                             const ViewMatrix &matrix, BufferType buffer,
                             ScalarAnalysis &scalars) {
  if (getTeam(op).single)
    return op->emitOpError("cannot use cp.async in a single role");
  llvm::Expected<ViewAccess> access = analyzeCopy(matrix, buffer, scalars);
  if (!access)
    return op->emitOpError("cannot use cp.async: ")
           << toString(access.takeError());
  frame.copies[op].push_back(*access);
  return success();
}

static void noteUse(Frame &frame, RingOp ring) {
  RingUse use = {getTeam(ring), getTeam(ring), ring.getCpAsync(),
                 ring.getPaired()};
  frame.launch.paired |= ring.getPaired();
  for (Operation *user : ring->getUsers()) {
    (isa<RingFillOp>(user) ? use.writers : use.readers) = getTeam(user);
    for (Operation *reader : user->getUsers())
      (isa<WgmmaOp, WgmmaWaitOp>(reader) ? use.usesWgmma : use.usesLoads) =
          true;
  }
  frame.ringUses[ring] = use;
  for (Operation *user : ring->getUsers())
    frame.ringUses[user] = use;
}

static bool followsSlowWork(WgmmaWaitOp wait) {
  for (Operation *op = wait->getPrevNode();
       op && !isa<WgmmaOp, WgmmaWaitOp>(op); op = op->getPrevNode())
    if (isa<ReduceOp>(op) || isSlowFunction(op))
      return true;
  return false;
}

static LogicalResult survey(Frame &frame, Operation *op,
                            ScalarAnalysis &scalars) {
  if (isa<LoadOp, StoreOp>(op))
    frame.accesses[op] = analyzeAccess(op, scalars);
  if (isa<GatherOp, ScatterOp>(op))
    frame.accesses[op] = analyzePointers(op, scalars);
  if (auto wait = dyn_cast<WgmmaWaitOp>(op); wait && wait.getPending() == 0)
    if (auto product = wait.getAcc().getDefiningOp<WgmmaOp>();
        product && product == wait->getPrevNode())
      frame.awaitedAtOnce.insert_range(
          std::array<Operation *, 2>{product, wait});
  if (auto wait = dyn_cast<WgmmaWaitOp>(op); wait && followsSlowWork(wait))
    frame.lateWaits.insert(wait);
  if (isa<LoadOp, GatherOp>(op) &&
      !mayBeWrittenIn(frame.kernel, op->getOperand(0)))
    frame.invariantReads.insert(op);
  frame.launch.persistent |= isa<GridLoopOp>(op);
  if (auto ring = dyn_cast<RingOp>(op))
    noteUse(frame, ring);
  if (auto store = dyn_cast<AsyncStoreOp>(op))
    return addTensorMap(frame, op, store.getTarget(),
                        AsyncStoreOp::getPieceType(store.getValue().getType()),
                        scalars);
  if (auto fill = dyn_cast<RingFillOp>(op)) {
    auto add = frame.ringUses.at(op).usesCpAsync ? addCopy : addTensorMap;
    for (auto [source, buffer] : llvm::zip_equal(
             fill.getSources(), fill.getRing().getType().getBuffers()))
      if (failed(add(frame, op, source, cast<BufferType>(buffer), scalars)))
        return failure();
  }
  return success();
}

static LogicalResult checkParameterBytes(const Frame &frame) {
  KernelOp kernel = frame.kernel;
  int64_t bytes = 0;
  auto add = [&](int64_t size, int64_t alignment) {
    bytes = llvm::alignTo(bytes, alignment) + size;
  };
  for (Type type : kernel.getArgumentTypes())
    add(getStorageBytes(type), getStorageBytes(type));
  if (!frame.launch.standalone) {
    add(3 * sizeof(int32_t), sizeof(int32_t));
    if (size_t maps = frame.launch.tensorMaps.size())
      add(maps * sizeof(runtime::TensorMap), alignof(runtime::TensorMap));
  }
  if (frame.family || frame.launch.workspaceBytes)
    add(sizeof(uint64_t), sizeof(uint64_t));
  if (bytes <= kMaxParameterBytes)
    return success();
  return emitError(kernel.getLoc(), "expected at most ")
         << kMaxParameterBytes << " bytes of parameters on a GPU, got "
         << bytes;
}

/// Gives `argument` a type that LLVM passes as the runtime does.
static void retype(BlockArgument argument, Emitter &emitter) {
  Type type = argument.getType();
  if (!isa<PointerType, IndexType>(type) && !type.isInteger(1))
    return;
  auto uses = llvm::to_vector(llvm::make_pointer_range(argument.getUses()));
  Value original;
  if (isa<PointerType>(type)) {
    argument.setType(getPointerType(type.getContext(), kGlobalSpace));
    original = UnrealizedConversionCastOp::create(emitter, type, argument)
                   .getResult(0);
  } else {
    argument.setType(getStorageType(type));
    original = emitter.fromStorage(argument, type);
  }
  for (OpOperand *use : uses)
    use->set(original);
}

static void addEntry(Frame &frame) {
  Block &body = frame.kernel.front();
  Location loc = frame.kernel.getLoc();
  frame.start = &body.front();
  Emitter emitter(frame, frame.kernel, OpBuilder::atBlockBegin(&body));
  for (BlockArgument argument : body.getArguments())
    retype(argument, emitter);

  Int thread =
      emitter.wrap(NVVM::ThreadIdXOp::create(emitter, emitter.getI32Type()));
  frame.thread = thread;
  bool needsUniformWarp = frame.kernel
                              .walk([](Operation *op) {
                                return isa<RoleOp, WgmmaOp, AsyncStoreOp>(op)
                                           ? WalkResult::interrupt()
                                           : WalkResult::advance();
                              })
                              .wasInterrupted();
  frame.warp = thread / kWarpSize;
  if (needsUniformWarp)
    frame.warp =
        emitter.shuffle(frame.warp, NVVM::ShflKind::idx, emitter.i32(0));
  if (frame.launch.sharedBytes > 0)
    frame.shared =
        LLVM::AddressOfOp::create(emitter, getSharedMemory(frame, loc));

  if (frame.launch.standalone)
    return enterStandalone(frame, emitter);
  while (frame.grid.size() < 3)
    frame.grid.push_back(body.addArgument(emitter.getI32Type(), loc));
  while (frame.tensorMaps.size() < frame.launch.tensorMaps.size())
    frame.tensorMaps.push_back(
        body.addArgument(emitter.getType<LLVM::LLVMPointerType>(), loc));
  if (frame.family || frame.launch.workspaceBytes)
    frame.context =
        body.addArgument(emitter.getType<LLVM::LLVMPointerType>(), loc);
  if (frame.family)
    frame.block = body.addArgument(emitter.getI32Type(), loc);
}

FailureOr<Frame> Frame::open(KernelOp kernel, const Architecture &architecture,
                             SymbolTable &symbols, const Family *family) {
  if (!getInterface(kernel))
    return kernel.emitOpError("expected its views to be flattened");
  std::optional<int64_t> sharedBytes = getNumber<SharedBytesAttr>(kernel);
  if (!sharedBytes)
    return kernel.emitOpError("expected its shared memory to be allocated");
  Operation *barrier = findBarrier(kernel);
  bool cooperates = family || barrier;
  if (failed(verifyLayouts(kernel)) ||
      (cooperates && failed(checkCooperation(kernel))))
    return failure();

  Frame frame(kernel, architecture, symbols);
  frame.family = family;
  if (isa_and_present<GridBarrierOp>(barrier)) {
    frame.launch.cooperation = runtime::Cooperation::GridBarrier;
    frame.launch.workspaceBytes = frame.launch.zeroedBytes =
        sizeof(TileGridBarrier);
  }
  frame.launch.threads = getTeam(kernel).warps * kWarpSize;
  frame.launch.sharedBytes = *sharedBytes;
  frame.launch.wantsPairs = getNumber<ClusterAttr>(kernel) > 1;
  frame.launch.standalone = isStandalone(kernel);
  ScalarAnalysis scalars;
  WalkResult walked = kernel.walk([&](Operation *op) -> WalkResult {
    if (getNumber<OffsetAttr>(op) && *sharedBytes == 0)
      return op->emitOpError("expected its kernel to have shared memory");
    return success(succeeded(checkReady(op, architecture)) &&
                   succeeded(survey(frame, op, scalars)));
  });
  if (walked.wasInterrupted() || failed(checkParameterBytes(frame)))
    return failure();
  if (frame.launch.standalone)
    frame.launch.sharedBytes =
        std::max(*sharedBytes, getMapStagingBytes(frame));
  frame.launch.startsEarly = architecture.hasHopperInstructions && !cooperates;
  // Such loads could be moved ahead of the wait for the kernel before.
  if (frame.launch.startsEarly)
    frame.invariantReads.clear();
  addEntry(frame);
  return frame;
}
