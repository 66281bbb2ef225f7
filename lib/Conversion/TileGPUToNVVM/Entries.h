//===- Entries.h - The functions that CUDA launches -------------*- C++ -*-===//

#ifndef TILE_LIB_CONVERSION_TILEGPUTONVVM_ENTRIES_H
#define TILE_LIB_CONVERSION_TILEGPUTONVVM_ENTRIES_H

#include "Frame.h"

namespace mlir::tile::tilegpu {

/// Lets CUDA launch `function`, with blocks of exactly `threads`.
void markAsEntry(LLVM::LLVMFuncOp function, int64_t threads);

/// Whether CUDA launches the family's tasks.
bool spawnsNatively(const Family &family);

/// Lowers the default of `tile.max_tasks` where CUDA launches them.
void settleLimits(Family &family);

/// A scalar lies at the start of its slot.
Value getSlotAddress(ImplicitLocOpBuilder &builder, Value slots, size_t slot);

/// Defines the function that the host launches for `family`, and completes
/// `launch`, which has its threads and shared memory. Each of `members` takes
/// the scalars of its kernel, the grid's sizes, a context and its block's
/// number.
FailureOr<LLVM::LLVMFuncOp> addFamilyEntry(const Family &family,
                                           ArrayRef<LLVM::LLVMFuncOp> members,
                                           StringRef name, SymbolTable &symbols,
                                           runtime::GpuLaunch &launch);

} // namespace mlir::tile::tilegpu

#endif // TILE_LIB_CONVERSION_TILEGPUTONVVM_ENTRIES_H
