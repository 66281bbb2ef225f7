//===- ForkToLLVM.cpp - Lower a recursive program -------------------------===//

#include "Lowering.h"
#include "tile/Conversion/ForkToLLVM/Passes.h"
#include "tile/Dialect/Fork/IR/Fork.h"
#include "tile/Dialect/Fork/Transforms/Passes.h"
#include "tile/Tasks/Call.h"
#include "tile/Tasks/Library.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/OpenMP/OpenMPDialect.h"

namespace mlir::tile::fork {
#define GEN_PASS_DEF_FORKTOLLVMPASS
#include "tile/Conversion/ForkToLLVM/Passes.h.inc"
} // namespace mlir::tile::fork

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::fork;

/// LLVM rewrites powers of constants in ways that lose many bits.
static void hideOperands(math::PowFOp power) {
  ImplicitLocOpBuilder builder(power.getLoc(), power);
  for (OpOperand &operand : power->getOpOperands())
    operand.set(LLVM::CallIntrinsicOp::create(
                    builder, power.getType(),
                    builder.getStringAttr("llvm.arithmetic.fence"),
                    operand.get())
                    .getResult(0));
}

/// The host keeps its references, for they may be to the results of another
/// call. So the program starts in a new function, which retains them.
static void retainArguments(ModuleOp module, func::FuncOp entry) {
  if (llvm::none_of(entry.getArguments(), isReference))
    return;
  SymbolTable symbols(module);
  auto start = func::FuncOp::create(entry.getLoc(), entry.getName(),
                                    entry.getFunctionType());
  (void)symbols.renameToUnique(entry, {});
  entry.setPrivate();
  symbols.insert(start);
  auto builder =
      ImplicitLocOpBuilder::atBlockBegin(entry.getLoc(), start.addEntryBlock());
  for (Value node : llvm::make_filter_range(start.getArguments(), isReference))
    RetainOp::create(builder, node);
  func::ReturnOp::create(
      builder,
      func::CallOp::create(builder, entry, start.getArguments()).getResults());
}

static LLVM::LLVMFuncOp addCall(CodeBuilder &builder, func::FuncOp entry,
                                FrameLayout frames, NodeLayout nodes) {
  builder.setLoc(entry.getLoc());
  builder.setInsertionPointAfter(builder.getFunction());
  StringRef text = builder.getReports();
  auto reports = LLVM::GlobalOp::create(
      builder, LLVM::LLVMArrayType::get(builder.getI8Type(), text.size()),
      /*isConstant=*/true, LLVM::Linkage::Private, "tileReports",
      builder.getStringAttr(text));
  auto function = LLVM::LLVMFuncOp::create(
      builder, (entry.getName() + kCallSuffix).str(),
      LLVM::LLVMFunctionType::get(builder.getType<LLVM::LLVMVoidType>(),
                                  builder.getPointerType()));
  builder.setInsertionPointToStart(function.addEntryBlock(builder));
  builder.call("tileRunRecursion", nullptr,
               {function.getArgument(0),
                builder.constant(static_cast<int64_t>(frames.entry), 64),
                builder.constant(entry.getNumResults()),
                builder.constant(frames.mostWords),
                builder.constant(nodes.mostFields),
                builder.constant(nodes.constants),
                LLVM::AddressOfOp::create(builder, reports)});
  LLVM::ReturnOp::create(builder, ValueRange());
  return function;
}

static gpu::GPUModuleOp addGpuModule(ModuleOp module, StringRef architecture) {
  OpBuilder builder = OpBuilder::atBlockEnd(module.getBody());
  Attribute target =
      NVVM::NVVMTargetAttr::get(module.getContext(), /*optLevel=*/3,
                                "nvptx64-nvidia-cuda", architecture, "+ptx80");
  return gpu::GPUModuleOp::create(builder, module.getLoc(), "tile.program",
                                  ArrayRef(target));
}

namespace {
struct ForkToLLVM : tile::fork::impl::ForkToLLVMPassBase<ForkToLLVM> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    if (failed(checkStage(module, Stage::Counted)))
      return signalPassFailure();
    if (llvm::none_of(module.getOps<func::FuncOp>(),
                      std::mem_fn(&func::FuncOp::isPublic))) {
      emitError(module.getLoc(), "expected a public function");
      return signalPassFailure();
    }
    bool isGpu = target != "cpu";
    retainArguments(module, getEntry(module));
    auto old = llvm::to_vector(llvm::make_pointer_range(module.getOps()));
    func::FuncOp entry = getEntry(module);

    // Apart from the program, whose names may be any.
    OwningOpRef<ModuleOp> code = ModuleOp::create(module.getLoc());
    CodeBuilder builder(*code, entry.getLoc());
    // The scheduler takes these to be the first.
    builder.addReport(reportFullStack(entry.getLoc()));
    builder.addReport(reportFullHeap(entry.getLoc()));
    FailureOr<FrameLayout> frames = lowerFrames(module, builder, isGpu);
    if (failed(frames))
      return signalPassFailure();
    LLVM::LLVMFuncOp call =
        addCall(builder, entry, *frames,
                lowerNodes(module, builder, /*prefetches=*/!isGpu));
    for (Operation *op : old)
      op->erase();

    if (isGpu) {
      builder.getFunction().setAlwaysInline(true);
      call->setAttr(NVVM::NVVMDialect::getKernelFuncAttrName(),
                    builder.getUnitAttr());
      call->setAttr(
          NVVM::NVVMDialect::getReqntidAttrName(),
          builder.getDenseI32ArrayAttr({TileCallThreadsInBlock, 1, 1}));
    } else {
      // Alone, it has all the registers.
      builder.getFunction().setNoInline(true);
      code->walk(hideOperands);
    }
    linkTaskLibrary(*code, isGpu ? TaskTarget::Gpu : TaskTarget::Cpu);
    Block *body =
        isGpu ? addGpuModule(module, target).getBody() : module.getBody();
    body->getOperations().splice(body->end(), code->getBody()->getOperations());
  }
};
} // namespace
