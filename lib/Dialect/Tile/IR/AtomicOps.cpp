//===- AtomicOps.cpp - Accesses that blocks may share ---------------------===//

#include "tile/Dialect/Tile/IR/Tile.h"

using namespace mlir;
using namespace mlir::tile;

using Effects = SmallVectorImpl<MemoryEffects::EffectInstance>;

/// Other blocks' writes show through an atomic access, so it also counts as a
/// read and a write of unknown memory: nothing moves across it, and no two
/// merge.
static void addEffects(Effects &effects, OpOperand &pointers, bool reads,
                       bool writes) {
  if (reads)
    effects.emplace_back(MemoryEffects::Read::get(), &pointers);
  if (writes)
    effects.emplace_back(MemoryEffects::Write::get(), &pointers);
  effects.emplace_back(MemoryEffects::Read::get());
  effects.emplace_back(MemoryEffects::Write::get());
}

static bool isWord(Type type) {
  return type.isInteger(32) || type.isInteger(64) || type.isF32() ||
         type.isF64();
}

LogicalResult AtomicOp::verify() {
  // atomic C2
  Type element = getElementTypeOrSelf(getType());
  bool addsHalves =
      getKind() == AtomicKind::Add && (element.isF16() || element.isBF16());
  if (!isWord(element) && !addsHalves)
    return emitOpError(
               "expected i32, i64, f32 or f64, or f16 or bf16 to add, got ")
           << element;
  // atomic C3
  if (!element.isInteger() &&
      !llvm::is_contained({AtomicKind::Exchange, AtomicKind::Add,
                           AtomicKind::Min, AtomicKind::Max},
                          getKind()))
    return emitOpError("expected integers for '")
           << stringifyEnum(getKind()) << "', got " << element;
  return success();
}

void AtomicOp::getEffects(Effects &effects) {
  addEffects(effects, getPointersMutable(), /*reads=*/true, /*writes=*/true);
}

LogicalResult AtomicCasOp::verify() {
  // atomic_cas C2
  if (Type element = getElementTypeOrSelf(getType()); !isWord(element))
    return emitOpError("expected i32, i64, f32 or f64, got ") << element;
  return success();
}

void AtomicCasOp::getEffects(Effects &effects) {
  addEffects(effects, getPointersMutable(), /*reads=*/true, /*writes=*/true);
}

LogicalResult AtomicLoadOp::verify() {
  // atomic_load C2
  if (cast<AtomicAccess>(getOperation()).releases())
    return emitOpError("expected relaxed or acquire, got ")
           << stringifyEnum(getOrder());
  return success();
}

void AtomicLoadOp::getEffects(Effects &effects) {
  addEffects(effects, getPointersMutable(), /*reads=*/true, /*writes=*/false);
}

LogicalResult AtomicStoreOp::verify() {
  // atomic_store C2
  if (cast<AtomicAccess>(getOperation()).acquires())
    return emitOpError("expected relaxed or release, got ")
           << stringifyEnum(getOrder());
  return success();
}

void AtomicStoreOp::getEffects(Effects &effects) {
  addEffects(effects, getPointersMutable(), /*reads=*/false, /*writes=*/true);
}
