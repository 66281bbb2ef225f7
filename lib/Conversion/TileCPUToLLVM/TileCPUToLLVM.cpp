//===- TileCPUToLLVM.cpp - Convert vector loops to llvm and omp -----------===//

#include "Phases.h"
#include "tile/Conversion/TileCPUToLLVM/Passes.h"
#include "tile/Dialect/TileCPU/IR/Marks.h"
#include "tile/Dialect/TileCPU/IR/TileCPU.h"
#include "tile/Runtime/Assertions.h"
#include "tile/Runtime/Status.h"
#include "tile/Target/CPU/Processor.h"
#include "tile/Tasks/Library.h"

#include "mlir/Conversion/ArithToLLVM/ArithToLLVM.h"
#include "mlir/Conversion/ControlFlowToLLVM/ControlFlowToLLVM.h"
#include "mlir/Conversion/FuncToLLVM/ConvertFuncToLLVM.h"
#include "mlir/Conversion/LLVMCommon/ConversionTarget.h"
#include "mlir/Conversion/LLVMCommon/Pattern.h"
#include "mlir/Conversion/MathToLLVM/MathToLLVM.h"
#include "mlir/Conversion/UBToLLVM/UBToLLVM.h"
#include "mlir/Conversion/VectorToLLVM/ConvertVectorToLLVM.h"
#include "mlir/Dialect/AMX/AMXDialect.h"
#include "mlir/Dialect/AMX/Transforms.h"
#include "mlir/Dialect/Arith/Transforms/Passes.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/OpenMP/OpenMPDialect.h"
#include "mlir/Dialect/Vector/Transforms/LoweringPatterns.h"
#include "mlir/Dialect/Vector/Transforms/VectorRewritePatterns.h"
#include "llvm/Target/TargetMachine.h"

namespace mlir::tile::cpu {
#define GEN_PASS_DEF_CONVERTTOLLVMPASS
#include "tile/Conversion/TileCPUToLLVM/Passes.h.inc"
} // namespace mlir::tile::cpu

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::cpu;

namespace {
/// Builds what replaces one operation, from its converted operands.
class Lowering : ImplicitLocOpBuilder {
public:
  Lowering(Location loc, OpBuilder &builder, const LLVMTypeConverter &converter)
      : ImplicitLocOpBuilder(loc, builder), converter(converter) {}

  Value lower(AssumeOp, AssumeOp::Adaptor operands) {
    return operands.getValue();
  }

  Value lower(OffsetOp op, OffsetOp::Adaptor operands) {
    int64_t bytes = getStorageBytes(getPointeeType(op.getType()));
    return advance(operands.getPointers(), getIntegerType(8 * bytes),
                   operands.getDistances());
  }

  Value lower(CastOp op, CastOp::Adaptor operands) {
    Value address = operands.getSource();
    if (op.getType().isIndex() && !isa<IntegerType>(address.getType()))
      return LLVM::PtrToIntOp::create(*this, getI64Type(), address);
    if (!op.getType().isIndex() && isa<IntegerType>(address.getType()))
      address = LLVM::IntToPtrOp::create(*this, getPointerType(), address);
    if (!isa<MemRefType>(op.getType()))
      return address;
    auto memref = MemRefDescriptor::poison(*this, getLoc(), convert(op));
    memref.setAlignedPtr(*this, getLoc(), address);
    memref.setConstantOffset(*this, getLoc(), 0);
    return memref;
  }

  Value lower(TableOp op, TableOp::Adaptor) {
    auto elements = cast<DenseElementsAttr>(op.getValue());
    Type stored =
        getIntegerType(8 * getStorageBytes(elements.getElementType()));
    if (elements.getElementType().isInteger(1))
      elements = elements.mapValues(
          stored, [](const APInt &bit) { return bit.zext(8); });
    StringRef raw(elements.getRawData().data(), elements.getRawData().size());
    // A splat holds its element only once.
    std::string bytes;
    while (std::ssize(bytes) < elements.size() * getStorageBytes(stored))
      bytes += raw;

    // Each is put first, so the first global's number is the latest.
    Block *body = op->getParentOfType<ModuleOp>().getBody();
    int64_t number = 0;
    if (auto last = dyn_cast<LLVM::GlobalOp>(body->front()))
      if (StringRef name = last.getSymName();
          name.consume_front("table.") && !name.getAsInteger(10, number))
        ++number;
    ImplicitLocOpBuilder atTop = *this;
    atTop.setInsertionPointToStart(body);
    auto global = LLVM::GlobalOp::create(
        atTop, LLVM::LLVMArrayType::get(getI8Type(), bytes.size()),
        /*isConstant=*/true, LLVM::Linkage::Private,
        "table." + std::to_string(number), getStringAttr(bytes),
        kCacheLineBytes);
    return LLVM::AddressOfOp::create(*this, global);
  }

  Value lower(LoadLanesOp op, LoadLanesOp::Adaptor operands) {
    Type type = getMovedType(convert(op));
    Value address = advance(operands.getPointer(), getElementTypeOrSelf(type),
                            operands.getOffset());
    if (!op.getMask())
      return bitcast(
          LLVM::LoadOp::create(*this, type, address, getAlignment(type)),
          convert(op));
    Value fallback = asMovedVector(operands.getFallback());
    return bitcast(LLVM::MaskedLoadOp::create(*this, fallback.getType(),
                                              address,
                                              asMovedVector(operands.getMask()),
                                              fallback, getAlignment(type)),
                   convert(op));
  }

  Value lower(StoreLanesOp op, StoreLanesOp::Adaptor operands) {
    Type type = getMovedType(operands.getValue().getType());
    Value address = advance(operands.getPointer(), getElementTypeOrSelf(type),
                            operands.getOffset());
    if (!op.getMask()) {
      LLVM::StoreOp::create(*this, bitcast(operands.getValue(), type), address,
                            getAlignment(type));
      return {};
    }
    Value lanes = asMovedVector(operands.getValue());
    LLVM::MaskedStoreOp::create(*this, lanes, address,
                                asMovedVector(operands.getMask()),
                                getAlignment(type));
    return {};
  }

  /// LLVM would merge a store marked non-temporal with an ordinary one in the
  /// other arm of a branch, and drop the mark.
  Value lower(StreamLanesOp op, StreamLanesOp::Adaptor operands) {
    Value address =
        advance(operands.getPointer(), getI32Type(), operands.getOffset());
    bool isSse = op.getValue().getType().getNumElements() == 4;
    LLVM::InlineAsmOp::create(
        *this, TypeRange(), ValueRange{address, operands.getValue()},
        isSse ? "movntps $1, ($0)" : "vmovntps $1, ($0)",
        isSse ? "r,x,~{memory}" : "r,v,~{memory}", /*has_side_effects=*/true,
        /*is_align_stack=*/false, LLVM::TailCallKind::None,
        /*asm_dialect=*/nullptr, /*operand_attrs=*/nullptr);
    return {};
  }

  Value lower(DrainOp, DrainOp::Adaptor) {
    LLVM::CallIntrinsicOp::create(*this, getStringAttr("llvm.x86.sse.sfence"),
                                  ValueRange());
    return {};
  }

  Value lower(GatherLanesOp op, GatherLanesOp::Adaptor operands) {
    Value fallback = asMovedVector(operands.getFallback());
    return bitcast(LLVM::masked_gather::create(
                       *this, fallback.getType(),
                       asPointers(operands.getAddresses()), operands.getMask(),
                       fallback, getAlignment(fallback.getType())),
                   convert(op));
  }

  Value lower(ScatterLanesOp, ScatterLanesOp::Adaptor operands) {
    Value lanes = asMovedVector(operands.getValue());
    LLVM::masked_scatter::create(
        *this, lanes, asPointers(operands.getAddresses()), operands.getMask(),
        getAlignment(lanes.getType()));
    return {};
  }

  Value lower(PrefetchOp, PrefetchOp::Adaptor operands) {
    LLVM::Prefetch::create(
        *this,
        advance(operands.getPointer(), getI8Type(), operands.getOffset()),
        /*rw=*/0, /*hint=*/2, /*cache=*/1);
    return {};
  }

  Value lower(StreamTileOp op, StreamTileOp::Adaptor operands) {
    auto tile = cast<amx::TileType>(op.getType());
    auto number = [&](unsigned bits, int64_t value) -> Value {
      return LLVM::ConstantOp::create(*this, getIntegerType(bits), value);
    };
    int64_t rowBytes =
        tile.getShape()[1] * getStorageBytes(tile.getElementType());
    return LLVM::CallIntrinsicOp::create(
               *this, convert(op),
               getStringAttr("llvm.x86.tileloaddt164.internal"),
               ValueRange{number(16, tile.getShape()[0]), number(16, rowBytes),
                          operands.getBuffer(), number(64, op.getPitch())})
        .getResult(0);
  }

  Value lower(PairDotOp op, PairDotOp::Adaptor operands) {
    VectorType type = op.getType();
    bool isFloat = type.getElementType().isF32();
    auto halves = VectorType::get(2 * type.getNumElements(),
                                  isFloat ? Type(getBF16Type()) : getI16Type());
    Value lhs = bitcast(operands.getLhs(), halves);
    Value rhs = bitcast(operands.getRhs(), halves);
    int64_t bits = 32 * type.getNumElements();
    if (isFloat)
      return callX86(type, "avx512bf16.dpbf16ps." + Twine(bits),
                     {operands.getAcc(), lhs, rhs});
    // LLVM fuses the two into vpdpwssd where the processor has it.
    return LLVM::AddOp::create(*this, operands.getAcc(),
                               callX86(type,
                                       bits == 512   ? "avx512.pmaddw.d.512"
                                       : bits == 256 ? "avx2.pmadd.wd"
                                                     : "sse2.pmadd.wd",
                                       {lhs, rhs}));
  }

  Value lower(QuadDotOp op, QuadDotOp::Adaptor operands) {
    int64_t lanes = op.getType().getNumElements();
    auto bytes = VectorType::get(4 * lanes, getI8Type());
    Value lhs = bitcast(operands.getLhs(), bytes);
    Value rhs = bitcast(operands.getRhs(), bytes);
    return callX86(op.getType(), "avx512.vpdpbusd." + Twine(32 * lanes),
                   {operands.getAcc(), rhs, lhs});
  }

private:
  Value callX86(Type type, const Twine &name, ValueRange arguments) {
    return LLVM::CallIntrinsicOp::create(
               *this, type, getStringAttr("llvm.x86." + name), arguments)
        .getResult(0);
  }

  Type convert(Operation *op) {
    return converter.convertType(op->getResult(0).getType());
  }

  Type getPointerType() { return getType<LLVM::LLVMPointerType>(); }

  static uint32_t getAlignment(Type type) {
    return getStorageBytes(getElementTypeOrSelf(type));
  }

  /// 16-bit floats are moved as integers, for which LLVM has masked accesses.
  Type getMovedType(Type type) {
    return getAlignment(type) == 2 ? withLaneType(type, getI16Type()) : type;
  }

  Value bitcast(Value value, Type type) {
    return createOrFold<LLVM::BitcastOp>(type, value);
  }

  /// LLVM's masked accesses take only vectors.
  Value asMovedVector(Value value) {
    Type type = getMovedType(value.getType());
    return bitcast(value,
                   isa<VectorType>(type) ? type : VectorType::get(1, type));
  }

  Value asPointers(Value addresses) {
    return LLVM::IntToPtrOp::create(
        *this, withLaneType(addresses.getType(), getPointerType()), addresses);
  }

  Value advance(Value pointer, Type element, Value count) {
    return LLVM::GEPOp::create(*this, getPointerType(), element, pointer,
                               ValueRange(count));
  }

  const LLVMTypeConverter &converter;
};

template <typename Op>
struct LowerOp : ConvertOpToLLVMPattern<Op> {
  using ConvertOpToLLVMPattern<Op>::ConvertOpToLLVMPattern;

  LogicalResult
  matchAndRewrite(Op op, typename Op::Adaptor operands,
                  ConversionPatternRewriter &rewriter) const override {
    if (llvm::any_of(op->getResultTypes(), llvm::IsaPred<TensorType>))
      return rewriter.notifyMatchFailure(op, "is not vectorized");
    if (Value result =
            Lowering(op.getLoc(), rewriter, *this->getTypeConverter())
                .lower(op, operands))
      rewriter.replaceOp(op, result);
    else
      rewriter.eraseOp(op);
    return success();
  }
};
} // namespace

/// Expanded math only moves a bf16. LLVM would move it as an f32, and narrow
/// that again with a library call or an instruction that drops subnormals.
static void carryBf16AsBits(ModuleOp module) {
  Type bits = IntegerType::get(module.getContext(), 16);
  AttrTypeReplacer replacer;
  replacer.addReplacement([&](BFloat16Type) { return bits; });
  replacer.addReplacement([](amx::TileType tile) {
    return std::pair<Type, WalkResult>(tile, WalkResult::skip());
  });
  replacer.addReplacement([&](FloatAttr number) -> Attribute {
    if (!number.getType().isBF16())
      return number;
    return IntegerAttr::get(bits, number.getValue().bitcastToAPInt());
  });
  replacer.addReplacement([&](DenseElementsAttr numbers) -> Attribute {
    return numbers.getElementType().isBF16() ? numbers.bitcast(bits) : numbers;
  });
  replacer.recursivelyReplaceElementsIn(module, /*replaceAttrs=*/true,
                                        /*replaceLocs=*/false,
                                        /*replaceTypes=*/true);
}

static void publishReport(ImplicitLocOpBuilder &builder, AssertOp op,
                          SymbolTable &symbols) {
  ImplicitLocOpBuilder detached(op.getLoc(), op.getContext());
  Type i64 = builder.getI64Type();
  auto latest = symbols.lookup<LLVM::GlobalOp>(runtime::kFailedAssertionSymbol);
  if (!latest) {
    latest = LLVM::GlobalOp::create(
        detached, i64, /*isConstant=*/false, LLVM::Linkage::Weak,
        runtime::kFailedAssertionSymbol, builder.getI64IntegerAttr(0));
    symbols.insert(latest);
  }
  std::string text = op.getReport() + '\0';
  auto report = LLVM::GlobalOp::create(
      detached, LLVM::LLVMArrayType::get(builder.getI8Type(), text.size()),
      /*isConstant=*/true, LLVM::Linkage::Private, "assertion",
      builder.getStringAttr(text));
  symbols.insert(report);

  Value address = LLVM::PtrToIntOp::create(
      builder, i64, LLVM::AddressOfOp::create(builder, report));
  LLVM::StoreOp::create(builder, address,
                        LLVM::AddressOfOp::create(builder, latest),
                        /*alignment=*/8)
      .setOrdering(LLVM::AtomicOrdering::monotonic);
}

/// Makes a false assertion publish its report, and return a status.
static LogicalResult lowerAssertion(AssertOp op, SymbolTable &symbols) {
  auto function = dyn_cast<FunctionOpInterface>(op->getParentOp());
  ImplicitLocOpBuilder builder(op.getLoc(), op.getContext());
  Type i32 = builder.getI32Type();
  if (!function || function.getResultTypes() != ArrayRef(i32) ||
      !op.getCondition().getType().isInteger(1))
    return op.emitOpError(
        "expected a scalar, directly in a function that returns a status");

  Block *before = op->getBlock(), *after = before->splitBlock(op);
  Block *stop = builder.createBlock(after);
  if (!op->hasAttr(kSilentAttrName))
    publishReport(builder, op, symbols);
  LLVM::ReturnOp::create(
      builder, Value(LLVM::ConstantOp::create(builder, i32,
                                              int64_t(TILE_ERROR_DEVICE))));
  builder.setInsertionPointToEnd(before);
  LLVM::CondBrOp::create(builder, op.getCondition(), after, stop);
  op.erase();
  return success();
}

static LogicalResult convert(ModuleOp module) {
  SymbolTable symbols(module);
  SmallVector<AssertOp> assertions;
  module.walk([&](AssertOp op) { assertions.push_back(op); });
  for (AssertOp op : assertions)
    if (failed(lowerAssertion(op, symbols)))
      return failure();
  carryBf16AsBits(module);
  MLIRContext *context = module.getContext();
  LLVMTypeConverter converter(context);
  converter.addConversion([](PointerType pointer) {
    return LLVM::LLVMPointerType::get(pointer.getContext());
  });

  RewritePatternSet patterns(context);
  patterns.add<LowerOp<AssumeOp>, LowerOp<OffsetOp>, LowerOp<CastOp>,
               LowerOp<TableOp>, LowerOp<LoadLanesOp>, LowerOp<StoreLanesOp>,
               LowerOp<GatherLanesOp>, LowerOp<ScatterLanesOp>,
               LowerOp<PrefetchOp>, LowerOp<StreamTileOp>, LowerOp<PairDotOp>,
               LowerOp<QuadDotOp>, LowerOp<StreamLanesOp>, LowerOp<DrainOp>>(
      converter);
  arith::populateCeilFloorDivExpandOpsPatterns(patterns);
  arith::populateArithToLLVMConversionPatterns(converter, patterns);
  cf::populateControlFlowToLLVMConversionPatterns(converter, patterns);
  populateAMXLegalizeForLLVMExportPatterns(converter, patterns);
  populateFuncToLLVMConversionPatterns(converter, patterns);
  populateMathToLLVMConversionPatterns(converter, patterns);
  populateVectorToLLVMConversionPatterns(converter, patterns);
  ub::populateUBToLLVMConversionPatterns(converter, patterns);
  vector::populateVectorBroadcastLoweringPatterns(patterns);
  vector::populateVectorInsertExtractStridedSliceTransforms(patterns);

  // The omp operations already work on LLVM's types.
  LLVMConversionTarget target(*context);
  target.addLegalDialect<omp::OpenMPDialect>();
  target.addLegalOp<ModuleOp, GridBarrierOp, ClusterBarrierOp>();
  if (failed(applyFullConversion(module, target, std::move(patterns))))
    return failure();
  SmallVector<UnrealizedConversionCastOp> casts;
  module.walk([&](UnrealizedConversionCastOp cast) { casts.push_back(cast); });
  reconcileUnrealizedCasts(casts);
  return success();
}

static void setTarget(ModuleOp module, const Processor &processor) {
  Builder builder(module);
  module->setAttr(LLVM::LLVMDialect::getTargetTripleAttrName(),
                  builder.getStringAttr(processor.triple.str()));
  module->setAttr(LLVM::LLVMDialect::getDataLayoutAttrName(),
                  builder.getStringAttr(processor.createTargetMachine()
                                            ->createDataLayout()
                                            .getStringRepresentation()));
  for (auto function : module.getOps<LLVM::LLVMFuncOp>()) {
    if (function.isExternal())
      continue;
    if (function.isPrivate())
      function.setLinkage(LLVM::Linkage::Internal);
    function.setNoUnwind(true);
    function.setTargetCpu(processor.getBaseline());
    if (function.isPublic() || function.getSymName() == kProcessorCheck)
      continue;
    function.setTuneCpu(processor.name);
    function.setTargetFeaturesAttr(LLVM::TargetFeaturesAttr::get(
        module.getContext(), processor.getFeatures()));
    // Tuning for Intel's processors would otherwise halve the widest vectors.
    function.setPassthroughAttr(builder.getArrayAttr(
        builder.getStrArrayAttr({"prefer-vector-width", "512"})));
  }
}

namespace {
struct ConvertToLLVM : cpu::impl::ConvertToLLVMPassBase<ConvertToLLVM> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    llvm::Expected<Processor> processor = Processor::get(cpu, triple);
    if (!processor) {
      emitError(module.getLoc(), toString(processor.takeError()));
      return signalPassFailure();
    }
    if (failed(convert(module)) || failed(cutPhases(module)))
      return signalPassFailure();
    linkTaskLibrary(module, TaskTarget::Cpu);
    setTarget(module, *processor);
  }
};
} // namespace
