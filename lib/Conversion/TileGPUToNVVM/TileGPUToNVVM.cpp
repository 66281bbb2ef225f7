//===- TileGPUToNVVM.cpp - From tilegpu to one thread's program -----------===//

#include "Entries.h"
#include "Lowerings.h"
#include "tile/Analysis/Interface.h"
#include "tile/Conversion/TileGPUToNVVM/Passes.h"
#include "tile/Runtime/GpuDriver.h"
#include "tile/Tasks/Library.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/Transforms/Patterns.h"
#include "llvm/Support/Regex.h"

namespace mlir::tile::tilegpu {
#define GEN_PASS_DEF_CONVERTTONVVMPASS
#include "tile/Conversion/TileGPUToNVVM/Passes.h.inc"
} // namespace mlir::tile::tilegpu

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::tilegpu;

/// The first PTX that has all of Hopper's instructions, so that old drivers
/// load it.
static constexpr StringLiteral kFeatures = "+ptx80";
/// For `tensormap.replace`, with strides in bytes.
static constexpr StringLiteral kStandaloneFeatures = "+ptx85";

namespace {
/// Maps a value's type to those of what one thread holds of it.
struct ThreadTypeConverter : TypeConverter {
  ThreadTypeConverter() {
    addConversion(getRegisterType);
    addConversion([](RankedTensorType tile, SmallVectorImpl<Type> &types) {
      types.append(getRegisters(tile).size(), getRegisterType(tile));
      return success();
    });
    addConversion([](VectorType packed) { return packed; });
    addConversion([](ViewType view, SmallVectorImpl<Type> &types) {
      types.push_back(getRegisterType(view.getPointerType()));
      types.append(2 * view.getRank(), IndexType::get(view.getContext()));
      return success();
    });
    addConversion([](BufferType buffer) {
      return IntegerType::get(buffer.getContext(), 32);
    });
    addConversion([](RingType ring, SmallVectorImpl<Type> &types) {
      types.append(getRingPartTypes(ring.getContext()));
      return success();
    });
  }
};
} // namespace

/// Lets operations on tiles fuse into multiply-adds. Those on scalars may not:
/// every thread and role computes them, and must get the same bits to take the
/// same branches.
static void settleFusion(KernelOp kernel) {
  using arith::FastMathFlags;
  kernel.walk([](arith::ArithFastMathInterface op) {
    arith::FastMathFlagsAttr given = op.getFastMathFlagsAttr();
    FastMathFlags flags = given ? given.getValue() : FastMathFlags::none;
    if (!hasLayout(op->getResult(0).getType()))
      flags = flags & FastMathFlags::afn;
    else if (isa<arith::AddFOp, arith::SubFOp, arith::MulFOp>(op))
      flags = flags | FastMathFlags::contract;
    op->setAttr(op.getFastMathAttrName(),
                arith::FastMathFlagsAttr::get(op->getContext(), flags));
  });
}

static LogicalResult convertOperations(const Frame &frame) {
  MLIRContext *context = frame.kernel->getContext();
  ThreadTypeConverter converter;
  RewritePatternSet patterns(context);
  Lowerings lowerings = {converter, frame, patterns};
  addElementwiseLowerings(lowerings);
  addByteConversionLowerings(lowerings);
  addGlobalAccessLowerings(lowerings);
  addAtomicLowerings(lowerings);
  addDebuggingLowerings(lowerings);
  addSynchronizationLowerings(lowerings);
  addSpawnLowerings(lowerings);
  addRearrangementLowerings(lowerings);
  addReductionLowerings(lowerings);
  addScanLowerings(lowerings);
  addBufferLowerings(lowerings);
  addFmaLowerings(lowerings);
  addMmaLowerings(lowerings);
  addWgmmaLowerings(lowerings);
  addAsyncCopyLowerings(lowerings);

  ConversionTarget target(*context);
  target.addIllegalDialect<TileDialect, TileGPUDialect, gpu::GPUDialect>();
  // Teams are read from these, so they go last.
  target.addLegalOp<KernelOp, ReturnOp, RoleOp, GridLoopOp,
                    UnrealizedConversionCastOp>();
  target.markUnknownOpDynamicallyLegal(
      [&](Operation *op) { return converter.isLegal(op); });
  scf::populateSCFStructuralTypeConversionsAndLegality(converter, patterns,
                                                       target);
  ConversionConfig config;
  config.foldingMode = DialectConversionFoldingMode::Never;
  config.buildMaterializations = false;
  if (failed(applyFullConversion(frame.kernel, target, std::move(patterns),
                                 config)))
    return failure();

  SmallVector<UnrealizedConversionCastOp> casts;
  frame.kernel->walk(
      [&](UnrealizedConversionCastOp cast) { casts.push_back(cast); });
  reconcileUnrealizedCasts(casts);
  return success();
}

/// A name that PTX takes, and that is none of its keywords, unless a launcher
/// will look for the kernel's own.
static std::string getFunctionName(KernelOp kernel) {
  if (isStandalone(kernel))
    return kernel.getSymName().str();
  std::string name = ("tilec_" + kernel.getSymName()).str();
  std::ranges::replace_if(name, std::not_fn(llvm::isAlnum), '_');
  return name;
}

/// Moves the kernel's body into a function.
static LLVM::LLVMFuncOp makeFunction(const Frame &frame, bool movesRegisters) {
  KernelOp kernel = frame.kernel;
  ImplicitLocOpBuilder builder(kernel.getLoc(), kernel.getContext());
  Block &body = kernel.front();
  auto function = LLVM::LLVMFuncOp::create(
      builder, getFunctionName(kernel) + (frame.family ? "_block" : ""),
      LLVM::LLVMFunctionType::get(builder.getType<LLVM::LLVMVoidType>(),
                                  llvm::to_vector(body.getArgumentTypes())));
  frame.symbols->insert(function);

  using NVVM::NVVMDialect;
  if (frame.family) {
    function.setLinkage(LLVM::Linkage::Internal);
    function.setAlwaysInline(true);
    function.setConvergent(true);
  } else {
    markAsEntry(function, frame.launch.threads);
  }
  // This fixes the registers at launch, without which ptxas ignores setmaxnreg.
  if (movesRegisters)
    function->setAttr(NVVMDialect::getMinctasmAttrName(),
                      builder.getI32IntegerAttr(1));
  for (Value map : llvm::make_filter_range(frame.tensorMaps,
                                           llvm::IsaPred<BlockArgument>)) {
    unsigned number = cast<BlockArgument>(map).getArgNumber();
    function.setArgAttr(number, LLVM::LLVMDialect::getByValAttrName(),
                        TypeAttr::get(LLVM::LLVMArrayType::get(
                            builder.getI8Type(), sizeof(runtime::TensorMap))));
    function.setArgAttr(number, LLVM::LLVMDialect::getAlignAttrName(),
                        builder.getI64IntegerAttr(alignof(runtime::TensorMap)));
    function.setArgAttr(number, NVVMDialect::getGridConstantAttrName(),
                        builder.getUnitAttr());
  }

  Operation *end = body.getTerminator();
  builder.setInsertionPoint(end);
  LLVM::ReturnOp::create(builder, end->getLoc(), ValueRange());
  end->erase();
  function.getBody().takeBody(kernel.getBody());
  return function;
}

static FailureOr<LLVM::LLVMFuncOp> convertBody(const Frame &frame) {
  KernelOp kernel = frame.kernel;
  settleFusion(kernel);
  prepareTeams(frame);
  leaveBarriers(frame);
  if (frame.family)
    stopWaitsOnFailure(frame);
  if (failed(convertOperations(frame)))
    return failure();
  bool movesRegisters = llvm::any_of(
      kernel.getOps<RoleOp>(), [](RoleOp role) { return role.getRegisters(); });
  lowerTeams(frame);
  return makeFunction(frame, movesRegisters);
}

static LogicalResult convertFamily(Family &family,
                                   const Architecture &architecture,
                                   SymbolTable &symbols,
                                   runtime::LaunchDescription &description) {
  settleLimits(family);
  KernelOp root = family.getRoot();
  runtime::GpuLaunch launch;
  SmallVector<LLVM::LLVMFuncOp> members;
  for (KernelOp member : family.members) {
    FailureOr<Frame> frame =
        Frame::open(member, architecture, symbols, &family);
    if (failed(frame))
      return failure();
    if (member != root && frame->launch.threads != launch.threads)
      return member.emitOpError("needs tilegpu-share-warps to run first");
    launch.threads = frame->launch.threads;
    launch.sharedBytes =
        std::max(launch.sharedBytes, frame->launch.sharedBytes);
    FailureOr<LLVM::LLVMFuncOp> function = convertBody(*frame);
    if (failed(function))
      return failure();
    members.push_back(*function);
  }
  FailureOr<LLVM::LLVMFuncOp> entry =
      addFamilyEntry(family, members, getFunctionName(root), symbols, launch);
  if (failed(entry))
    return failure();
  addVariant(description, getInterface(root), entry->getName()).gpu = launch;
  for (KernelOp member : family.members)
    member.erase();
  return success();
}

static LogicalResult convertKernel(KernelOp kernel,
                                   const Architecture &architecture,
                                   SymbolTable &symbols,
                                   runtime::LaunchDescription &description) {
  auto cluster = dyn_cast_or_null<ClusterBarrierOp>(findBarrier(kernel));
  int64_t clusterSize = cluster ? cluster.getSize() : 1;
  FailureOr<Frame> frame = Frame::open(kernel, architecture, symbols);
  if (failed(frame))
    return failure();
  FailureOr<LLVM::LLVMFuncOp> converted = convertBody(*frame);
  if (failed(converted))
    return failure();

  LLVM::LLVMFuncOp function = *converted;
  runtime::GpuLaunch launch = frame->launch;
  if (launch.standalone) {
    if (function.getName() != kernel.getSymName() ||
        function.getName() == "WARP_SZ" ||
        !llvm::Regex("^([A-Za-z]|[_$][A-Za-z0-9_$])[A-Za-z0-9_$]*$")
             .match(function.getName()))
      return emitError(kernel.getLoc(),
                       "expected a name that PTX allows a function, got '")
             << kernel.getSymName() << "'";
    launch = {.threads = launch.threads,
              .tensorMaps = {},
              .startsEarly = launch.startsEarly,
              .standalone = true};
  }
  runtime::Variant &variant =
      addVariant(description, getInterface(kernel), function.getName());
  variant.gpu = launch;
  variant.clusterSize = clusterSize;
  kernel.erase();
  return success();
}

namespace {
struct ConvertToNVVM : tilegpu::impl::ConvertToNVVMPassBase<ConvertToNVVM> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    FailureOr<Architecture> architecture =
        Architecture::lookup(arch, module.getLoc());
    FailureOr<SmallVector<Family>> families = findFamilies(module);
    if (failed(architecture) || failed(families))
      return signalPassFailure();

    OpBuilder builder(&getContext());
    Attribute target = NVVM::NVVMTargetAttr::get(
        &getContext(), /*optLevel=*/3, "nvptx64-nvidia-cuda", arch,
        llvm::any_of(module.getOps<KernelOp>(), isStandalone)
            ? kStandaloneFeatures
            : kFeatures);
    auto code = gpu::GPUModuleOp::create(builder, module.getLoc(), "kernels",
                                         ArrayRef(target));
    module.push_back(code);
    SymbolTable symbols(code);
    runtime::LaunchDescription description = {arch, {}};
    Family *family = families->begin();
    for (KernelOp kernel : llvm::filter_to_vector(
             module.getOps<KernelOp>(), std::mem_fn(&KernelOp::isPublic)))
      if (failed(isInFamily(kernel) ? convertFamily(*family++, *architecture,
                                                    symbols, description)
                                    : convertKernel(kernel, *architecture,
                                                    symbols, description)))
        return signalPassFailure();
    linkTaskLibrary(code, TaskTarget::Gpu);
    addConstantGlobal(symbols, module.getLoc(), runtime::kDescriptionSymbol,
                      toJson(description) + '\0', LLVM::Linkage::External,
                      /*alignment=*/1);
  }
};
} // namespace
