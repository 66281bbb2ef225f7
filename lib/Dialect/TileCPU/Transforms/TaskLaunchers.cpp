//===- TaskLaunchers.cpp - Kernels that the task library runs -------------===//
//
// lib/Tasks/Library/Cpu defines the functions that are called here.
//
//===----------------------------------------------------------------------===//

#include "Launchers.h"
#include "tile/Dialect/TileCPU/IR/Marks.h"
#include "tile/Runtime/Status.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::cpu;

namespace {
/// The parameters of the library's `RunBlock`.
enum Parameter : uint8_t {
  Context,
  Kernel,
  Slots,
  Number,
  SizeX,
  Status = SizeX + 3,
  Arena
};

class TaskLauncher {
public:
  explicit TaskLauncher(KernelOp root)
      : root(root), module(root->getParentOfType<ModuleOp>()), emitter(root),
        i32(emitter.getI32Type()),
        address(emitter.getType<LLVM::LLVMPointerType>()),
        words(PointerType::get(emitter.getI64Type())) {}

  void launch(const Family &family) {
    SmallVector<func::FuncOp> blocks = llvm::map_to_vector(
        family.members, [&](KernelOp member) { return makeBlock(member); });
    for (func::FuncOp block : blocks)
      block.walk([&](SpawnOp spawn) {
        lower(spawn, family, block.getArgument(Context));
      });
    func::FuncOp dispatcher = makeDispatcher(blocks);

    func::FuncOp launcher = beginLauncher();
    Values arguments = {getAddress(dispatcher), packSlots(launcher),
                        emitter.constant(i32, root.getNumArguments())};
    arguments.append(getGrid(launcher));
    for (int64_t number : {int64_t(family.countSlots()), family.limits.tasks,
                           family.limits.depth})
      arguments.push_back(emitter.constant(i32, number));
    arguments.push_back(emitter.index(arenaBytes));
    func::ReturnOp::create(
        emitter,
        callLibrary(emitter, module, "tileRunFamilyOnCpu", i32, arguments));
    for (KernelOp member : family.members)
      member.erase();
  }

  void launchInPhases() {
    auto cluster = dyn_cast<ClusterBarrierOp>(findBarrier(root));
    func::FuncOp block = makeBlock(root);
    func::FuncOp launcher = beginLauncher();
    if (cluster)
      launcher->setDiscardableAttr(kClusterSizeAttrName, cluster.getSizeAttr());
    Values arguments = {getAddress(block), packSlots(launcher)};
    arguments.append(getGrid(launcher));
    arguments.append({emitter.constant(i32, cluster ? cluster.getSize() : 0),
                      callLibrary(emitter, module,
                                  (block.getName() + kFrameBytesSuffix).str(),
                                  emitter.getIndexType(), {}),
                      emitter.index(arenaBytes)});
    func::ReturnOp::create(
        emitter, callLibrary(emitter, module, "tileRunPhases", i32, arguments));
    root.erase();
  }

private:
  func::FuncOp declareBlock(StringRef prefix, KernelOp kernel) {
    emitter.setLoc(kernel.getLoc());
    emitter.setInsertionPoint(kernel);
    func::FuncOp block =
        declareFunction(emitter, prefix, kernel,
                        {address, i32, words, i32, i32, i32, i32, address,
                         getScratchType(emitter.getContext())},
                        i32);
    emitter.setInsertionPointToStart(&block.front());
    return block;
  }

  func::FuncOp makeBlock(KernelOp kernel) {
    func::FuncOp block = declareBlock("block.", kernel);
    kernel.walk([&](ArenaOp arena) {
      arenaBytes = std::max<int64_t>(arenaBytes, arena.getBytes());
      emitter.loop(0, arena.getZeroed() / 8, 1, [&](Index word) {
        emitter.store(emitter.index(0), block.getArgument(Arena), word);
      });
    });
    Values slots, sizes, position;
    for (auto [slot, type] : llvm::enumerate(kernel.getArgumentTypes()))
      slots.push_back(emitter.fromSlot(
          emitter.loadIndex(block.getArgument(Slots), int64_t(slot)), type));
    Index rest = emitter.toIndex(block.getArgument(Number));
    for (Value size : block.getArguments().slice(SizeX, 3)) {
      sizes.push_back(emitter.toIndex(size));
      position.push_back(rest % sizes.back());
      rest = rest / sizes.back();
    }
    moveKernel(kernel, block.front(), slots, sizes, position,
               block.getArgument(Arena));
    func::ReturnOp::create(emitter, emitter.constant(i32, TILE_SUCCESS));
    stopWaitsOnFailure(block, block.getArgument(Status));
    return block;
  }

  func::FuncOp makeDispatcher(ArrayRef<func::FuncOp> blocks) {
    func::FuncOp dispatcher = declareBlock("dispatch.", root);
    auto choice = scf::IndexSwitchOp::create(
        emitter, i32, emitter.toIndex(dispatcher.getArgument(Kernel)),
        llvm::to_vector(llvm::seq<int64_t>(1, blocks.size())),
        blocks.size() - 1);
    func::ReturnOp::create(emitter, choice.getResults());
    for (auto [region, block] : llvm::zip_equal(choice->getRegions(), blocks)) {
      emitter.createBlock(&region);
      scf::YieldOp::create(
          emitter,
          func::CallOp::create(emitter, block, dispatcher.getArguments())
              .getResults());
    }
    return dispatcher;
  }

  Value addText(StringRef text) {
    OpBuilder detached(emitter.getContext());
    auto global = LLVM::GlobalOp::create(
        detached, emitter.getLoc(),
        LLVM::LLVMArrayType::get(emitter.getI8Type(), text.size()),
        /*isConstant=*/true, LLVM::Linkage::Private, "spawn.reports",
        emitter.getStringAttr(text));
    SymbolTable(module).insert(global, module.getBody()->begin());
    return LLVM::AddressOfOp::create(emitter, global);
  }

  void lower(SpawnOp spawn, const Family &family, Value worker) {
    emitter.setLoc(spawn.getLoc());
    emitter.setInsertionPoint(spawn);
    Value slots = callLibrary(
        emitter, module, "tileSpawnOnCpu", words,
        {worker, emitter.constant(i32, family.getNumber(spawn)), spawn.getX(),
         spawn.getY(), spawn.getZ(), emitter.constant(i32, spawn.getAfter()),
         addText(family.getReports(spawn))});
    emitter.ifThen(emitter.negate(emitter.getAddress(slots).equals(0)),
                   [&] { storeSlots(spawn.getArguments(), slots); });
    spawn.erase();
  }

  void storeSlots(ValueRange scalars, Value slots) {
    for (auto [slot, scalar] : llvm::enumerate(scalars))
      emitter.store(emitter.toSlot(scalar), slots, int64_t(slot));
  }

  func::FuncOp beginLauncher() {
    emitter.setLoc(root.getLoc());
    emitter.setInsertionPoint(root);
    func::FuncOp launcher = declareLauncher(emitter, root);
    emitter.setInsertionPointToStart(&launcher.front());
    return launcher;
  }

  Value getAddress(func::FuncOp function) {
    return func::ConstantOp::create(emitter, function.getFunctionType(),
                                    SymbolRefAttr::get(function));
  }

  Value packSlots(func::FuncOp launcher) {
    Type i64 = emitter.getI64Type();
    ValueRange scalars = launcher.getArguments().drop_back(3);
    Value memory = LLVM::AllocaOp::create(
        emitter, address, i64, emitter.constant(i64, scalars.size()));
    Value slots = emitter.fromSlot(
        emitter.toIndex(LLVM::PtrToIntOp::create(emitter, i64, memory)), words);
    storeSlots(scalars, slots);
    return slots;
  }

  Values getGrid(func::FuncOp launcher) {
    return llvm::map_to_vector<6>(
        launcher.getArguments().take_back(3),
        [&](Value size) { return emitter.resize(size, i32); });
  }

  KernelOp root;
  ModuleOp module;
  Emitter emitter;
  Type i32, address, words;
  /// The most that a block needs.
  int64_t arenaBytes = 0;
};
} // namespace

void cpu::launchFamily(const Family &family) {
  TaskLauncher(family.getRoot()).launch(family);
}

void cpu::launchInPhases(KernelOp kernel) {
  TaskLauncher(kernel).launchInPhases();
}
