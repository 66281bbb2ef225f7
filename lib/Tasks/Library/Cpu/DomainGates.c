//===- DomainGates.c - A gate for each NUMA domain ------------------------===//

#include "../Turns.h"

// NOLINTNEXTLINE(readability-identifier-naming): libc fixes the name.
int sched_yield(void);
int getcpu(unsigned *processor, unsigned *domain);

enum { MostDomains = 64 };
static Gate tileGates[MostDomains];

INLINE void rest(void) { sched_yield(); }

/// The turn names the gate, as the thread may move to another domain.
uint32_t tileEnterGate(int32_t admitted) {
  unsigned domain = 0;
  getcpu(0, &domain);
  awaitTurn(&tileGates[domain % MostDomains], admitted);
  return domain;
}

void tileLeaveGate(uint32_t turn) {
  addRelaxed(&tileGates[turn % MostDomains].left, 1);
}
