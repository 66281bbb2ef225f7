//===- Turns.h - A gate that admits a few workers -----------------*- C -*-===//

#ifndef TILE_LIB_TASKS_LIBRARY_TURNS_H
#define TILE_LIB_TASKS_LIBRARY_TURNS_H

#include "Atomics.h"

/// The counts wrap, and are never reset, so launches that overlap share a gate.
typedef struct Gate {
  _Alignas(128) uint32_t came;
  _Alignas(128) uint32_t left;
} Gate;

/// Each worker waits a moment between looks.
INLINE void rest(void);

/// The wait is bounded, since a worker that has failed never leaves.
INLINE void awaitTurn(Gate *gate, int32_t admitted) {
  enum { MostLooks = 1 << 17 };
  uint32_t ticket = addRelaxed(&gate->came, 1);
  for (int look = 0; look < MostLooks &&
                     (int32_t)(ticket - loadRelaxed(&gate->left)) >= admitted;
       ++look)
    rest();
}

#endif // TILE_LIB_TASKS_LIBRARY_TURNS_H
