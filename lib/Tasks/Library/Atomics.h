//===- Atomics.h - Accesses that workers share --------------------*- C -*-===//
//
// Updates return what the word held. Those of 64-bit words, and `addOrdered`,
// both acquire and release, unless their names say otherwise.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_TASKS_LIBRARY_ATOMICS_H
#define TILE_LIB_TASKS_LIBRARY_ATOMICS_H

#include <stdbool.h>
#include <stdint.h>

/// Once all is inlined, a worker's state lies in registers.
#define INLINE static inline __attribute__((always_inline, unused))

#ifdef __NVPTX__

// LLVM gives its own atomics on a GPU neither an order nor a scope.
#define ASSEMBLE(type, result, text, ...)                                      \
  type value;                                                                  \
  __asm__ volatile(text : result(value) : __VA_ARGS__ : "memory");             \
  return value

INLINE uint32_t loadRelaxed(uint32_t *word) {
  ASSEMBLE(uint32_t, "=r", "ld.relaxed.gpu.b32 %0, [%1];", "l"(word));
}
INLINE uint32_t loadAcquire(uint32_t *word) {
  ASSEMBLE(uint32_t, "=r", "ld.acquire.gpu.b32 %0, [%1];", "l"(word));
}
INLINE uint64_t loadWide(uint64_t *word) {
  ASSEMBLE(uint64_t, "=l", "ld.acquire.gpu.b64 %0, [%1];", "l"(word));
}
INLINE void storeRelaxed(uint32_t *word, uint32_t value) {
  __asm__ volatile("st.relaxed.gpu.b32 [%0], %1;" ::"l"(word), "r"(value)
                   : "memory");
}
INLINE uint32_t addRelaxed(uint32_t *word, uint32_t amount) {
  ASSEMBLE(uint32_t, "=r", "atom.relaxed.gpu.add.u32 %0, [%1], %2;", "l"(word),
           "r"(amount));
}
INLINE uint32_t addOrdered(uint32_t *word, uint32_t amount) {
  ASSEMBLE(uint32_t, "=r", "atom.acq_rel.gpu.add.u32 %0, [%1], %2;", "l"(word),
           "r"(amount));
}
INLINE uint64_t addWide(uint64_t *word, uint64_t amount) {
  ASSEMBLE(uint64_t, "=l", "atom.acq_rel.gpu.add.u64 %0, [%1], %2;", "l"(word),
           "l"(amount));
}
INLINE uint32_t swapAcquire(uint32_t *word, uint32_t next) {
  ASSEMBLE(uint32_t, "=r", "atom.acquire.gpu.exch.b32 %0, [%1], %2;", "l"(word),
           "r"(next));
}
INLINE void *swapPointer(void **word, void *next) {
  ASSEMBLE(void *, "=l", "atom.relaxed.gpu.exch.b64 %0, [%1], %2;", "l"(word),
           "l"(next));
}
/// Writes `next` if the word is zero. Returns what it held.
INLINE uint32_t fillRelaxed(uint32_t *word, uint32_t next) {
  ASSEMBLE(uint32_t, "=r", "atom.relaxed.gpu.cas.b32 %0, [%1], 0, %2;",
           "l"(word), "r"(next));
}
INLINE uint64_t replaceWide(uint64_t *word, uint64_t expected, uint64_t next) {
  ASSEMBLE(uint64_t, "=l", "atom.acq_rel.gpu.cas.b64 %0, [%1], %2, %3;",
           "l"(word), "l"(expected), "l"(next));
}
INLINE uint32_t replaceRelaxed(uint32_t *word, uint32_t expected,
                               uint32_t next) {
  ASSEMBLE(uint32_t, "=r", "atom.relaxed.gpu.cas.b32 %0, [%1], %2, %3;",
           "l"(word), "r"(expected), "r"(next));
}
INLINE uint32_t raiseRelaxed(uint32_t *word, uint32_t least) {
  ASSEMBLE(uint32_t, "=r", "atom.relaxed.gpu.max.u32 %0, [%1], %2;", "l"(word),
           "r"(least));
}
INLINE void storeRelease(uint32_t *word, uint32_t value) {
  __asm__ volatile("st.release.gpu.b32 [%0], %1;" ::"l"(word), "r"(value)
                   : "memory");
}
INLINE uint64_t loadWideRelaxed(uint64_t *word) {
  ASSEMBLE(uint64_t, "=l", "ld.relaxed.gpu.b64 %0, [%1];", "l"(word));
}
INLINE void storeWideRelease(uint64_t *word, uint64_t value) {
  __asm__ volatile("st.release.gpu.b64 [%0], %1;" ::"l"(word), "l"(value)
                   : "memory");
}
INLINE uint64_t addWideRelaxed(uint64_t *word, uint64_t amount) {
  ASSEMBLE(uint64_t, "=l", "atom.relaxed.gpu.add.u64 %0, [%1], %2;", "l"(word),
           "l"(amount));
}
INLINE uint64_t swapWideAcquire(uint64_t *word, uint64_t next) {
  ASSEMBLE(uint64_t, "=l", "atom.acquire.gpu.exch.b64 %0, [%1], %2;", "l"(word),
           "l"(next));
}
INLINE void fence(void) { __asm__ volatile("fence.acq_rel.gpu;" ::: "memory"); }

#else

INLINE uint32_t loadRelaxed(uint32_t *word) {
  return __atomic_load_n(word, __ATOMIC_RELAXED);
}
INLINE uint64_t loadWide(uint64_t *word) {
  return __atomic_load_n(word, __ATOMIC_ACQUIRE);
}
INLINE void storeRelaxed(uint32_t *word, uint32_t value) {
  __atomic_store_n(word, value, __ATOMIC_RELAXED);
}
INLINE uint32_t addRelaxed(uint32_t *word, uint32_t amount) {
  return __atomic_fetch_add(word, amount, __ATOMIC_RELAXED);
}
INLINE uint32_t addOrdered(uint32_t *word, uint32_t amount) {
  return __atomic_fetch_add(word, amount, __ATOMIC_ACQ_REL);
}
INLINE void *swapPointer(void **word, void *next) {
  return __atomic_exchange_n(word, next, __ATOMIC_RELAXED);
}
INLINE uint64_t replaceWide(uint64_t *word, uint64_t expected, uint64_t next) {
  __atomic_compare_exchange_n(word, &expected, next, /*weak=*/false,
                              __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE);
  return expected;
}
INLINE uint32_t loadAcquire(uint32_t *word) {
  return __atomic_load_n(word, __ATOMIC_ACQUIRE);
}
INLINE uint32_t swapAcquire(uint32_t *word, uint32_t next) {
  return __atomic_exchange_n(word, next, __ATOMIC_ACQUIRE);
}
INLINE uint32_t replaceRelaxed(uint32_t *word, uint32_t expected,
                               uint32_t next) {
  __atomic_compare_exchange_n(word, &expected, next, /*weak=*/false,
                              __ATOMIC_RELAXED, __ATOMIC_RELAXED);
  return expected;
}
INLINE uint32_t raiseRelaxed(uint32_t *word, uint32_t least) {
  return __atomic_fetch_max(word, least, __ATOMIC_RELAXED);
}
INLINE void storeRelease(uint32_t *word, uint32_t value) {
  __atomic_store_n(word, value, __ATOMIC_RELEASE);
}
INLINE uint64_t loadWideRelaxed(uint64_t *word) {
  return __atomic_load_n(word, __ATOMIC_RELAXED);
}
INLINE void storeWideRelease(uint64_t *word, uint64_t value) {
  __atomic_store_n(word, value, __ATOMIC_RELEASE);
}
INLINE uint64_t addWideRelaxed(uint64_t *word, uint64_t amount) {
  return __atomic_fetch_add(word, amount, __ATOMIC_RELAXED);
}
INLINE uint64_t swapWideAcquire(uint64_t *word, uint64_t next) {
  return __atomic_exchange_n(word, next, __ATOMIC_ACQUIRE);
}

#endif

#endif // TILE_LIB_TASKS_LIBRARY_ATOMICS_H
