//===- lockstep.cpp - Threads that all run at one speed -------------------===//
//
// A test has a kernel's code call these. No thread starts a block until all
// have finished their last, as on a machine with a core for each.
//
//===----------------------------------------------------------------------===//

#include <barrier>
#include <cstdio>
#include <cstdlib>
#include <string>

static std::barrier<> turn(std::stoi(std::getenv("OMP_NUM_THREADS")));
static thread_local int blocks = 0;

extern "C" void startBlock() {
  ++blocks;
  turn.arrive_and_wait();
}

/// Takes the place of `free`, which a thread calls as it finishes.
extern "C" void finishThread(void *arena) {
  std::printf("%d\n", blocks);
  std::free(arena);
  turn.arrive_and_drop();
}
