//===- BuiltinThreads.cpp - A stand-in for libomp -------------------------===//
//
// Covers what the back end emits and no more: one parallel region, not nested,
// around one statically scheduled loop with no barrier.
//
//===----------------------------------------------------------------------===//

#include "BuiltinThreads.h"

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Threading.h"

#include <cstdarg>
#include <cstdint>
#include <cstdlib>
#include <system_error>
#include <thread>

using namespace mlir;

static thread_local int32_t threadNumber = 0;

/// Follows OpenMP's own variable, as the runtime that this replaces would.
static int32_t getTeamSize() {
  static const int32_t size = [] {
    int32_t asked = 0;
    if (const char *text = std::getenv("OMP_NUM_THREADS"))
      if (!llvm::StringRef(text).split(',').first.getAsInteger(10, asked) &&
          asked > 0)
        return asked;
    return int32_t(llvm::hardware_concurrency().compute_thread_count());
  }();
  return size;
}

static int32_t getThreadNumber(void *) { return threadNumber; }

using RegionBody = void (*)(int32_t *, int32_t *, void *);

/// LLVM passes a region everything that it captures in at most one argument.
static void forkCall(void *, int32_t numArguments, RegionBody region, ...) {
  va_list arguments;
  va_start(arguments, region);
  void *captures = numArguments > 0 ? va_arg(arguments, void *) : nullptr;
  va_end(arguments);

  auto runAs = [=](int32_t number) {
    threadNumber = number;
    region(&number, &number, captures);
  };
  std::vector<std::jthread> team;
  for (int32_t number = 1; number < getTeamSize(); ++number) {
    try {
      team.emplace_back(runAs, number);
    } catch (const std::system_error &) {
      // No thread waits for another, so this one can do the share itself.
      runAs(number);
    }
  }
  runAs(0);
}

/// Narrows the inclusive range [lower, upper] to this thread's share.
static void startStaticLoop(void *, int32_t, int32_t, int32_t *isLast,
                            uint64_t *lower, uint64_t *upper, int64_t *stride,
                            int64_t, int64_t) {
  uint64_t count = *upper - *lower + 1, number = threadNumber;
  uint64_t share = count / getTeamSize(), extra = count % getTeamSize();
  uint64_t first = *lower + number * share + std::min(number, extra);
  uint64_t last = first + share + (number < extra) - 1;
  *isLast = first <= last && last == *upper;
  *lower = first;
  *upper = last;
  *stride = count;
}

static void finishStaticLoop(void *, int32_t) {}

std::vector<tile::NamedFunction> tile::getBuiltinThreadFunctions() {
  return {
      {"omp_get_max_threads", reinterpret_cast<void *>(getTeamSize)},
      {"__kmpc_global_thread_num", reinterpret_cast<void *>(getThreadNumber)},
      {"__kmpc_fork_call", reinterpret_cast<void *>(forkCall)},
      {"__kmpc_for_static_init_8u", reinterpret_cast<void *>(startStaticLoop)},
      {"__kmpc_for_static_fini", reinterpret_cast<void *>(finishStaticLoop)},
  };
}
