//===- Entries.cpp - The functions that CUDA launches ---------------------===//

#include "Entries.h"
#include "tile/Dialect/TileGPU/IR/Hints.h"
#include "tile/Tasks/Layout.h"

#include "mlir/Dialect/LLVMIR/NVVMDialect.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::tilegpu;

static_assert(TileReportBytes == runtime::kReportBytes);

/// A member's parameters after its scalars: three sizes, a context and a block.
static constexpr size_t kTrailingParameters = 5;
/// CUDA sets memory aside for each launch that may be pending.
static constexpr int64_t kDefaultPendingLaunches = 1 << 15;

void tilegpu::markAsEntry(LLVM::LLVMFuncOp function, int64_t threads) {
  Builder builder(function.getContext());
  function->setAttr(NVVM::NVVMDialect::getKernelFuncAttrName(),
                    builder.getUnitAttr());
  function->setAttr(NVVM::NVVMDialect::getReqntidAttrName(),
                    builder.getDenseI32ArrayAttr({int32_t(threads), 1, 1}));
}

bool tilegpu::spawnsNatively(const Family &family) {
  return family.getRoot()->hasAttr(kNativeSpawnAttrName);
}

void tilegpu::settleLimits(Family &family) {
  KernelOp root = family.getRoot();
  if (spawnsNatively(family) &&
      !TileDialect::MaxTasksAttrHelper(root.getContext()).isAttrPresent(root))
    family.limits.tasks = kDefaultPendingLaunches;
}

Value tilegpu::getSlotAddress(ImplicitLocOpBuilder &builder, Value slots,
                              size_t slot) {
  return LLVM::GEPOp::create(builder, slots.getType(), builder.getI64Type(),
                             slots, ArrayRef<LLVM::GEPArg>{int32_t(slot)});
}

namespace {
class EntryBuilder {
public:
  EntryBuilder(const Family &family, StringRef name, SymbolTable &symbols,
               runtime::GpuLaunch &launch)
      : family(family), name(name), symbols(symbols), launch(launch),
        builder(family.getRoot().getLoc(), family.getRoot().getContext()),
        i32(builder.getI32Type()),
        pointer(builder.getType<LLVM::LLVMPointerType>()) {}

  LLVM::LLVMFuncOp build(ArrayRef<LLVM::LLVMFuncOp> members) {
    defineDispatcher(members);
    LLVM::LLVMFuncOp task =
        spawnsNatively(family) ? defineTaskEntry() : nullptr;
    LLVM::LLVMFuncOp root = members.front();
    LLVM::LLVMFuncOp entry = define("", root.getArgumentTypes().drop_back());
    markAsEntry(entry, launch.threads);
    ValueRange scalars =
        entry.getArguments().drop_back(kTrailingParameters - 1);
    ValueRange grid = entry.getArguments().slice(scalars.size(), 3);
    Value workspace = entry.getArguments().back();
    Value run = getAddress(dispatcher), slots = pack(scalars);
    if (task) {
      call("tileRunFamilyNatively",
           {run, slots, grid[0], grid[1], grid[2], number(family.limits.depth),
            workspace, getAddress(task), number(launch.sharedBytes)});
      describeNative(task);
      return entry;
    }
    Value mailbox = LLVM::AddrSpaceCastOp::create(
        builder, pointer,
        LLVM::AddressOfOp::create(
            builder, getDynamicSharedMemory(symbols, builder.getLoc())));
    call("tileRunFamilyInQueue",
         {run, slots, number(scalars.size()), grid[0], grid[1], grid[2],
          number(family.countSlots()), number(family.limits.tasks),
          number(family.limits.depth), workspace, mailbox});
    describeQueue();
    return entry;
  }

private:
  void describeNative(LLVM::LLVMFuncOp task) {
    launch.cooperation = runtime::Cooperation::DeviceLaunch;
    launch.workspaceBytes = launch.zeroedBytes = sizeof(TileOutcome);
    launch.taskSymbol = task.getName();
    launch.pendingLaunches = family.limits.tasks;
  }

  void describeQueue() {
    launch.cooperation = runtime::Cooperation::Queue;
    launch.sharedBytes = std::max(launch.sharedBytes, kVectorBytes);
    launch.zeroedBytes = sizeof(TileQueue);
    launch.workspaceBytes =
        launch.zeroedBytes + int64_t(tileCountRecords(family.limits.tasks)) *
                                 tileGetRecordBytes(family.countSlots());
  }

  /// Leaves the builder ahead of the function's return.
  LLVM::LLVMFuncOp define(StringRef suffix, ArrayRef<Type> parameters) {
    builder.clearInsertionPoint();
    auto function = LLVM::LLVMFuncOp::create(
        builder, (name + suffix).str(),
        LLVM::LLVMFunctionType::get(builder.getType<LLVM::LLVMVoidType>(),
                                    parameters));
    symbols.insert(function);
    function.setConvergent(true);
    builder.setInsertionPointToStart(function.addEntryBlock(builder));
    builder.setInsertionPoint(LLVM::ReturnOp::create(builder, ValueRange()));
    return function;
  }

  /// The library's `RunBlock`.
  void defineDispatcher(ArrayRef<LLVM::LLVMFuncOp> members) {
    dispatcher =
        define("_dispatch", {pointer, i32, pointer, i32, i32, i32, i32});
    dispatcher.setLinkage(LLVM::Linkage::Internal);
    dispatcher.setAlwaysInline(true);
    ValueRange parameters = dispatcher.getArguments();
    Value context = parameters[0], kernel = parameters[1],
          slots = parameters[2], block = parameters[3];
    Block *start = &dispatcher.front(),
          *end = start->splitBlock(start->begin());
    SmallVector<Block *> cases;
    for (LLVM::LLVMFuncOp member : members) {
      cases.push_back(builder.createBlock(end));
      SmallVector<Value> arguments;
      for (auto [slot, type] : llvm::enumerate(
               member.getArgumentTypes().drop_back(kTrailingParameters)))
        arguments.push_back(LLVM::LoadOp::create(
            builder, type, getSlotAddress(builder, slots, slot)));
      llvm::append_range(arguments, parameters.take_back(3));
      arguments.append({context, block});
      LLVM::CallOp::create(builder, member, arguments);
      LLVM::BrOp::create(builder, end);
    }
    builder.setInsertionPointToEnd(start);
    LLVM::SwitchOp::create(builder, kernel, cases.front(), ValueRange(),
                           llvm::to_vector(llvm::seq<int32_t>(1, cases.size())),
                           ArrayRef(cases).drop_front(),
                           SmallVector<ValueRange>(cases.size() - 1));
  }

  LLVM::LLVMFuncOp defineTaskEntry() {
    LLVM::LLVMFuncOp task = define(
        "_task", SmallVector<Type>(TileNativeHeaderWords + family.countSlots(),
                                   builder.getI64Type()));
    markAsEntry(task, launch.threads);
    call("tileRunTaskNatively",
         {getAddress(dispatcher), pack(task.getArguments()),
          number(family.limits.depth), getAddress(task),
          number(launch.sharedBytes)});
    return task;
  }

  Value pack(ValueRange scalars) {
    Value slots = LLVM::AllocaOp::create(builder, pointer, builder.getI64Type(),
                                         number(scalars.size()));
    for (auto [slot, scalar] : llvm::enumerate(scalars))
      LLVM::StoreOp::create(builder, scalar,
                            getSlotAddress(builder, slots, slot));
    return slots;
  }

  Value number(int64_t value) {
    return LLVM::ConstantOp::create(builder, i32, value);
  }

  Value getAddress(LLVM::LLVMFuncOp function) {
    return LLVM::AddressOfOp::create(builder, function);
  }

  void call(StringRef function, ValueRange arguments) {
    callLibrary(builder, symbols, function, /*result=*/nullptr, arguments);
  }

  const Family &family;
  StringRef name;
  SymbolTable &symbols;
  runtime::GpuLaunch &launch;
  ImplicitLocOpBuilder builder;
  Type i32, pointer;
  LLVM::LLVMFuncOp dispatcher;
};
} // namespace

FailureOr<LLVM::LLVMFuncOp>
tilegpu::addFamilyEntry(const Family &family,
                        ArrayRef<LLVM::LLVMFuncOp> members, StringRef name,
                        SymbolTable &symbols, runtime::GpuLaunch &launch) {
  constexpr size_t kMostNativeSlots =
      kMaxParameterBytes / sizeof(int64_t) - TileNativeHeaderWords;
  if (spawnsNatively(family) && family.countSlots() > kMostNativeSlots)
    return emitError(family.getRoot().getLoc(), "expected tasks of at most ")
           << kMostNativeSlots << " slots for CUDA to launch, got "
           << family.countSlots();
  return EntryBuilder(family, name, symbols, launch).build(members);
}
