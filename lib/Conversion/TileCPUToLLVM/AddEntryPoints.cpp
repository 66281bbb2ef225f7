//===- AddEntryPoints.cpp - Export each variant behind checks -------------===//

#include "tile/Analysis/Interface.h"
#include "tile/Conversion/TileCPUToLLVM/Passes.h"
#include "tile/Dialect/TileCPU/IR/Marks.h"
#include "tile/Dialect/TileCPU/Utils/Emitter.h"
#include "tile/Runtime/Status.h"
#include "tile/Target/CPU/Processor.h"

#include "mlir/Dialect/AMX/AMXDialect.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/Support/FormatVariadic.h"

namespace mlir::tile::cpu {
#define GEN_PASS_DEF_ADDENTRYPOINTSPASS
#include "tile/Conversion/TileCPUToLLVM/Passes.h.inc"
} // namespace mlir::tile::cpu

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::cpu;

/// Calls `visit` with each function that has an interface, and its variant.
static runtime::LaunchDescription forEachVariant(
    ModuleOp module,
    function_ref<void(Operation *, const runtime::Variant &)> visit) {
  runtime::LaunchDescription description{"cpu", {}};
  DenseMap<StringAttr, int64_t> counts;
  for (Operation &function : module.getOps()) {
    InterfaceAttr interface = getInterface(&function);
    if (auto kernel = dyn_cast<KernelOp>(function);
        !interface || (kernel && !kernel.isPublic()))
      continue;
    StringAttr kernel = interface.getKernel();
    std::string symbol =
        llvm::formatv("tilecv{0}_{1}", counts[kernel]++, escapeName(kernel));
    runtime::Variant &variant = addVariant(description, interface, symbol);
    if (auto size = function.getAttrOfType<IntegerAttr>(kClusterSizeAttrName))
      variant.clusterSize = size.getInt();
    visit(&function, variant);
  }
  return description;
}

runtime::LaunchDescription cpu::describeEntryPoints(ModuleOp module) {
  return forEachVariant(module, [](Operation *, const runtime::Variant &) {});
}

/// Runs one instruction, whose `numResults` results are 32-bit registers.
static SmallVector<Index> runInstruction(Emitter &emitter, StringRef text,
                                         StringRef constraints,
                                         int64_t numResults,
                                         ArrayRef<int64_t> inputs) {
  Type i32 = emitter.getI32Type();
  Values operands = llvm::map_to_vector(inputs, [&](int64_t input) {
    return emitter.constant(emitter.getI64Type(), input);
  });
  Type type = LLVM::LLVMStructType::getLiteral(
      emitter.getContext(), SmallVector<Type>(numResults, i32));
  Value all = LLVM::InlineAsmOp::create(
                  emitter, type, operands, text, constraints,
                  /*has_side_effects=*/true, /*is_align_stack=*/false,
                  LLVM::TailCallKind::None, nullptr, nullptr)
                  .getRes();
  return llvm::map_to_vector(llvm::seq(numResults), [&](int64_t index) {
    return emitter.toIndex(LLVM::ExtractValueOp::create(emitter, all, index));
  });
}

static Value hasBits(Emitter &emitter, Index word, uint32_t bits) {
  Value wanted = emitter.index(int64_t(bits));
  return emitter.toIndex(arith::AndIOp::create(emitter, word, wanted))
      .equals(wanted);
}

static Value getFalse(Emitter &emitter) {
  return emitter.constant(emitter.getI1Type(), 0);
}

static Value hasFeatures(Emitter &emitter, ArrayRef<X86Feature> features,
                         bool usesAmx) {
  auto cpuid = [&](int64_t leaf, int64_t subleaf) {
    return runInstruction(emitter, "cpuid", "={ax},={bx},={cx},={dx},{ax},{cx}",
                          4, {leaf, subleaf});
  };
  std::map<std::pair<uint32_t, uint32_t>, std::array<uint32_t, 4>> wanted;
  uint32_t savedState = 0;
  for (const X86Feature &feature : features) {
    wanted[{feature.leaf, feature.subleaf}][feature.reg] |= 1u << feature.bit;
    savedState |= feature.savedState;
  }
  // Without OSXSAVE, reading XCR0 would itself be an illegal instruction.
  if (savedState)
    wanted[{1, 0}][X86Feature::Ecx] |= 1u << 27;

  // A leaf past the last gives another leaf's bits.
  Value has = cpuid(0, 0)[X86Feature::Eax].isAtLeast(
      int64_t(wanted.rbegin()->first.first));
  for (auto [leaf, bits] : wanted)
    for (auto [word, mask] : llvm::zip(cpuid(leaf.first, leaf.second), bits))
      if (mask)
        has = emitter.both(has, hasBits(emitter, word, mask));
  auto andThen = [&](function_ref<Value()> test) {
    has = emitter.ifElse(has, test, [&] { return getFalse(emitter); });
  };
  if (savedState)
    andThen([&] {
      Index saved =
          runInstruction(emitter, "xgetbv", "={ax},={dx},{cx}", 2, {0})[0];
      return hasBits(emitter, saved, savedState);
    });
  // arch_prctl(ARCH_REQ_XCOMP_PERM, XFEATURE_XTILEDATA), for the whole process.
  if (usesAmx)
    andThen([&] {
      return runInstruction(emitter, "syscall",
                            "={ax},={cx},{ax},{di},{si},~{r11},~{memory}", 2,
                            {158, 0x1023, 18})[0]
          .equals(0);
    });
  return has;
}

/// Defines a function that says whether this processor will do. `cpuid` takes
/// microseconds in a virtual machine, so a yes is remembered.
static void defineProcessorCheck(Emitter emitter, const Processor &processor,
                                 bool usesAmx) {
  Type i32 = emitter.getI32Type();
  auto global = LLVM::GlobalOp::create(
      emitter, i32, /*isConstant=*/false, LLVM::Linkage::Internal,
      "processor.is_good", emitter.getI32IntegerAttr(0));
  auto function =
      func::FuncOp::create(emitter, kProcessorCheck,
                           emitter.getFunctionType({}, emitter.getI1Type()));
  function.setPrivate();
  emitter.setInsertionPointToStart(function.addEntryBlock());

  Value address = LLVM::AddressOfOp::create(emitter, global);
  auto known = LLVM::LoadOp::create(emitter, i32, address, /*alignment=*/4);
  known.setOrdering(LLVM::AtomicOrdering::acquire);
  Value isKnown = emitter.toIndex(known).equals(1);
  auto examine = [&] {
    Value has = hasFeatures(emitter, processor.extensions, usesAmx);
    emitter.ifThen(has, [&] {
      LLVM::StoreOp::create(emitter, emitter.constant(i32, 1), address,
                            /*alignment=*/4)
          .setOrdering(LLVM::AtomicOrdering::release);
    });
    return has;
  };
  func::ReturnOp::create(
      emitter, emitter.ifElse(isKnown, [&] { return isKnown; }, examine));
}

namespace {
/// The bytes from a view's lowest element to the end of its highest.
struct Span {
  Index begin, end;
  Value hasElements;
};

class EntryBuilder {
public:
  EntryBuilder(func::FuncOp launcher, const runtime::Variant &variant)
      : emitter(launcher), launcher(launcher), variant(variant),
        parameters(getInterface(launcher).getParameters()) {}

  void build(bool checksProcessor) {
    Type words = PointerType::get(emitter.getI64Type());
    Type i32 = emitter.getI32Type();
    auto entry = func::FuncOp::create(
        emitter, variant.symbol, emitter.getFunctionType({words, words}, i32));
    emitter.setInsertionPointToStart(entry.addEntryBlock());
    for (int64_t slot : llvm::seq<int64_t>(launcher.getNumArguments() - 3))
      slots.push_back(emitter.loadIndex(entry.getArgument(0), slot));
    for (int64_t axis : llvm::seq(3))
      grid.push_back(emitter.loadIndex(entry.getArgument(1), axis));

    auto unless = [&](Value condition, TileStatus status,
                      function_ref<Value()> proceed) {
      return emitter.ifElse(condition, proceed,
                            [&] { return emitter.constant(i32, status); });
    };
    Value isSupported;
    if (checksProcessor)
      isSupported = func::CallOp::create(emitter, kProcessorCheck,
                                         emitter.getI1Type(), ValueRange())
                        .getResult(0);
    Value status = unless(isSupported, TILE_ERROR_UNSUPPORTED_MACHINE, [&] {
      // Capped so that no product can overflow, and a zero still wins.
      Index blocks = emitter.index(1);
      Value isValid = checkArguments();
      for (Index size : grid) {
        isValid = emitter.both(isValid, size.isAtLeast(0));
        blocks = (blocks * size.min(runtime::kMaxBlocks + 1))
                     .min(runtime::kMaxBlocks + 1);
      }
      isValid = emitter.both(isValid, blocks.isLess(runtime::kMaxBlocks + 1));
      return unless(isValid, TILE_ERROR_INVALID_ARGUMENT, [&] {
        return unless(blocks.isAtLeast(1), TILE_SUCCESS,
                      [&] { return callLauncher(); });
      });
    });
    func::ReturnOp::create(emitter, status);
  }

private:
  static int64_t getRank(ParameterAttr parameter) {
    auto view = dyn_cast<ViewType>(parameter.getType());
    return view ? view.getRank() : 0;
  }

  Span getSpan(int64_t index) {
    int64_t first = 0;
    for (ParameterAttr parameter : parameters.take_front(index))
      first += 1 + 2 * getRank(parameter);
    auto view = cast<ViewType>(parameters[index].getType());
    int64_t bytes = getStorageBytes(view.getElementType());
    Span span{slots[first], slots[first] + bytes, {}};
    for (int64_t axis : llvm::seq(view.getRank())) {
      Index extent = slots[first + 1 + axis];
      Index reach =
          (extent - 1) * slots[first + 1 + view.getRank() + axis] * bytes;
      span.begin = span.begin + reach.min(0);
      span.end = span.end + reach.max(0);
      span.hasElements = emitter.both(span.hasElements, extent.isAtLeast(1));
    }
    return span;
  }

  Value checkArguments() {
    Value holds;
    auto require = [&](Value condition) {
      holds = emitter.both(holds, condition);
    };
    for (const runtime::SlotCondition &condition : variant.conditions) {
      Index slot = slots[condition.slot];
      require((slot % condition.multipleOf).equals(0));
      require(slot.isAtLeast(condition.min));
      require(emitter.index(condition.max).isAtLeast(slot));
    }
    for (auto [first, second] : variant.disjoint) {
      Span one = getSpan(first), other = getSpan(second);
      Value overlap = emitter.both(one.hasElements, other.hasElements);
      overlap = emitter.both(overlap, one.begin.isLess(other.end));
      overlap = emitter.both(overlap, other.begin.isLess(one.end));
      require(emitter.negate(overlap));
    }
    return holds;
  }

  Value callLauncher() {
    Values arguments;
    for (auto [slot, type] : llvm::zip(slots, launcher.getArgumentTypes()))
      arguments.push_back(emitter.fromSlot(slot, type));
    llvm::append_range(arguments, grid);
    return func::CallOp::create(emitter, launcher, arguments).getResult(0);
  }

  Emitter emitter;
  func::FuncOp launcher;
  const runtime::Variant &variant;
  ArrayRef<ParameterAttr> parameters;
  SmallVector<Index> slots, grid;
};

struct AddEntryPoints : cpu::impl::AddEntryPointsPassBase<AddEntryPoints> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    llvm::Expected<Processor> processor = Processor::get(cpu, triple);
    if (!processor) {
      emitError(module.getLoc(), toString(processor.takeError()));
      return signalPassFailure();
    }
    if (auto kernels = module.getOps<KernelOp>(); !kernels.empty()) {
      (*kernels.begin())
          .emitOpError("needs tilecpu-distribute-grid to run first");
      return signalPassFailure();
    }

    auto emitter = Emitter(module.getLoc(), &getContext());
    emitter.setInsertionPointToStart(module.getBody());
    bool checksProcessor = !processor->extensions.empty();
    if (checksProcessor)
      defineProcessorCheck(
          emitter, *processor,
          module.walk([](amx::TileLoadOp) { return WalkResult::interrupt(); })
              .wasInterrupted());

    std::string json = runtime::toJson(forEachVariant(
        module, [&](Operation *launcher, const runtime::Variant &variant) {
          EntryBuilder(cast<func::FuncOp>(launcher), variant)
              .build(checksProcessor);
          launcher->removeDiscardableAttr(
              TileDialect::InterfaceAttrHelper(&getContext()).getName());
          launcher->removeDiscardableAttr(kClusterSizeAttrName);
        }));
    json.push_back('\0');
    LLVM::GlobalOp::create(
        emitter, LLVM::LLVMArrayType::get(emitter.getI8Type(), json.size()),
        /*isConstant=*/true, LLVM::Linkage::Weak, runtime::kDescriptionSymbol,
        emitter.getStringAttr(json));
  }
};
} // namespace
