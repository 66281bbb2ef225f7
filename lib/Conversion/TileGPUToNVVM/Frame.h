//===- Frame.h - What all of a kernel's operations share --------*- C++ -*-===//
//
// Conversion takes the kernel apart, so whatever needs to see it whole is
// worked out first.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_CONVERSION_TILEGPUTONVVM_FRAME_H
#define TILE_LIB_CONVERSION_TILEGPUTONVVM_FRAME_H

#include "tile/Analysis/Families.h"
#include "tile/Dialect/TileGPU/Utils/Access.h"
#include "tile/Dialect/TileGPU/Utils/Architecture.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/SymbolTable.h"

namespace mlir::tile::tilegpu {

/// Who puts slots into a ring and takes them out, and how.
struct RingUse {
  Team writers, readers;
  bool usesCpAsync = false, isPaired = false;
  /// Whether threads read it, and whether wgmma does.
  bool usesLoads = false, usesWgmma = false;
};

struct Frame {
  /// Checks that `kernel` is ready for conversion, and gives it the parameters
  /// of a GPU function. `symbols` belong to the module that will hold it.
  static FailureOr<Frame> open(KernelOp kernel,
                               const Architecture &architecture,
                               SymbolTable &symbols,
                               const Family *family = nullptr);

  KernelOp kernel;
  Architecture architecture;
  SymbolTable *symbols;
  runtime::GpuLaunch launch;
  /// Null unless the kernel is a member of one.
  const Family *family = nullptr;

  /// The first operation that the kernel had of its own.
  Operation *start = nullptr;
  /// This thread's number in its CUDA block, as an `i32`.
  Value thread;
  /// Its warp's number, in a form that ptxas knows to be uniform.
  Value warp;
  /// The start of shared memory.
  Value shared;
  /// The sizes of the grid, as `i32`.
  SmallVector<Value, 3> grid;
  /// The address of each of `launch.tensorMaps`.
  SmallVector<Value> tensorMaps;

  /// The task library's state: a family's worker, or a grid barrier's counters.
  Value context;

  /// In a standalone kernel, this CUDA block's number among those that work,
  /// and their count. In a family, the block's number in its task.
  Value block, blocks;
  /// In a standalone kernel, whether each tensor map's view has any elements.
  SmallVector<Value> haveElements;

  DenseMap<Operation *, ViewAccess> accesses;
  /// The loads and gathers of memory that the kernel does not write.
  DenseSet<Operation *> invariantReads;
  /// For each copy by TMA, the number of the tensor map of each of its views.
  DenseMap<Operation *, SmallVector<size_t, 2>> tensorMapUses;
  /// For each fill by cp.async, how it reads each of its views.
  DenseMap<Operation *, SmallVector<ViewAccess, 2>> copies;
  /// The wgmmas that are waited for as soon as they start, and those waits.
  DenseSet<Operation *> awaitedAtOnce;
  /// The waits that come after slow work, which is to overlap their products.
  DenseSet<Operation *> lateWaits;
  /// For a ring, and for each of its users.
  DenseMap<Operation *, RingUse> ringUses;

private:
  Frame(KernelOp kernel, const Architecture &architecture, SymbolTable &symbols)
      : kernel(kernel), architecture(architecture), symbols(&symbols) {}
};

/// The type of a pointer into `space`.
LLVM::LLVMPointerType getPointerType(MLIRContext *context, unsigned space);

/// What every architecture and driver accepts.
inline constexpr int64_t kMaxParameterBytes = 4096;

inline constexpr unsigned kGlobalSpace = 1;
inline constexpr unsigned kSharedSpace = 3;
inline constexpr unsigned kClusterSpace = 7;

/// Calls a function of the driver's or of the task library, declaring it on
/// first use. `result` is null if it has none.
Value callLibrary(ImplicitLocOpBuilder &builder, SymbolTable &symbols,
                  StringRef name, Type result, ValueRange arguments);

/// The dynamic shared memory of every kernel in the module of `symbols`.
LLVM::GlobalOp getDynamicSharedMemory(SymbolTable &symbols, Location loc);

/// Adds a global that holds `bytes` to the module of `symbols`.
LLVM::GlobalOp addConstantGlobal(SymbolTable &symbols, Location loc,
                                 StringRef name, StringRef bytes,
                                 LLVM::Linkage linkage, uint64_t alignment);

} // namespace mlir::tile::tilegpu

#endif // TILE_LIB_CONVERSION_TILEGPUTONVVM_FRAME_H
