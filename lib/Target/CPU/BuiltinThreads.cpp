//===- BuiltinThreads.cpp - A stand-in for libomp -------------------------===//
//
// Covers what the back end emits and no more: one parallel region, not nested,
// around one statically scheduled loop with no barrier.
//
//===----------------------------------------------------------------------===//

#include "BuiltinThreads.h"

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Threading.h"

#include <atomic>
#include <cstdarg>
#include <cstdint>
#include <cstdlib>
#include <dlfcn.h>
#include <pthread.h>
#include <system_error>
#include <thread>

using namespace mlir;

static thread_local int32_t threadNumber = 0;
static thread_local int32_t teamSize = 1;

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

namespace {
/// A parallel region, as shares that do not wait for each other.
struct ParallelWork {
  void runShare(int32_t number) const {
    threadNumber = number;
    teamSize = shares;
    body(&number, &number, captures);
  }

  RegionBody body;
  void *captures;
  int32_t shares;
};

struct GnuRuntime {
  void (*parallel)(void (*)(void *), void *, unsigned threads, unsigned flags);
  int (*getMaxThreads)();
  int (*getNumThreads)();
  int (*getThreadNumber)();
};
} // namespace

static void runOnOwnThreads(ParallelWork region) {
  region.shares = getTeamSize();
  std::vector<std::jthread> team;
  for (int32_t number = 1; number < region.shares; ++number) {
    try {
      team.emplace_back(&ParallelWork::runShare, region, number);
    } catch (const std::system_error &) {
      region.runShare(number);
    }
  }
  region.runShare(0);
}

static GnuRuntime gnu;
/// libgomp would wait for ever for the threads that a fork has left behind.
static std::atomic<bool> hasForked = false;

static int32_t getGnuTeamSize() {
  return hasForked ? getTeamSize() : gnu.getMaxThreads();
}

static void runOnGnuThreads(ParallelWork region) {
  if (hasForked)
    return runOnOwnThreads(region);
  region.shares = gnu.getMaxThreads();
  auto work = [](void *data) {
    // The runtime may give fewer threads than it was asked for.
    const auto &shared = *static_cast<const ParallelWork *>(data);
    for (int32_t number = gnu.getThreadNumber(); number < shared.shares;
         number += gnu.getNumThreads())
      shared.runShare(number);
  };
  gnu.parallel(work, &region, region.shares, /*flags=*/0);
}

/// LLVM passes a region everything that it captures in at most one argument.
template <void (*Run)(ParallelWork)>
static void forkCall(void *, int32_t numArguments, RegionBody body, ...) {
  va_list arguments;
  va_start(arguments, body);
  void *captures = numArguments > 0 ? va_arg(arguments, void *) : nullptr;
  va_end(arguments);
  Run({body, captures, /*shares=*/1});
}

/// Narrows the inclusive range [lower, upper] to this thread's share.
static void startStaticLoop(void *, int32_t, int32_t, int32_t *isLast,
                            uint64_t *lower, uint64_t *upper, int64_t *stride,
                            int64_t, int64_t) {
  uint64_t count = *upper - *lower + 1, number = threadNumber;
  uint64_t share = count / teamSize, extra = count % teamSize;
  uint64_t first = *lower + number * share + std::min(number, extra);
  uint64_t last = first + share + (number < extra) - 1;
  *isLast = first <= last && last == *upper;
  *lower = first;
  *upper = last;
  *stride = count;
}

static void finishStaticLoop(void *, int32_t) {}

template <void (*Run)(ParallelWork)>
static std::vector<tile::NamedFunction>
getFunctions(int32_t (*getMaxThreads)()) {
  return {
      {"omp_get_max_threads", reinterpret_cast<void *>(getMaxThreads)},
      {"__kmpc_global_thread_num", reinterpret_cast<void *>(getThreadNumber)},
      {"__kmpc_fork_call", reinterpret_cast<void *>(&forkCall<Run>)},
      {"__kmpc_for_static_init_8u", reinterpret_cast<void *>(startStaticLoop)},
      {"__kmpc_for_static_fini", reinterpret_cast<void *>(finishStaticLoop)},
  };
}

std::vector<tile::NamedFunction> tile::getBuiltinThreadFunctions() {
  return getFunctions<runOnOwnThreads>(getTeamSize);
}

/// Fills in `gnu` from `library`, and says whether it had everything.
static bool bindGnuRuntime(void *library) {
  auto bind = [&]<typename Function>(Function &function, const char *name) {
    function = reinterpret_cast<Function>(dlsym(library, name));
    return function != nullptr;
  };
  return bind(gnu.parallel, "GOMP_parallel") &&
         bind(gnu.getMaxThreads, "omp_get_max_threads") &&
         bind(gnu.getNumThreads, "omp_get_num_threads") &&
         bind(gnu.getThreadNumber, "omp_get_thread_num");
}

/// A fork may come before the first kernel is loaded.
[[gnu::constructor]] static void watchForForks() {
  pthread_atfork(nullptr, nullptr, [] { hasForked = true; });
}

std::vector<tile::NamedFunction> tile::findGnuThreadFunctions() {
  void *library = dlopen("libgomp.so.1", RTLD_NOW | RTLD_NOLOAD);
  // Some wheels give their copy another name.
  if (!library && !dlsym(RTLD_DEFAULT, "GOMP_parallel"))
    return {};
  static const bool isBound = bindGnuRuntime(library ? library : RTLD_DEFAULT);
  if (!isBound || hasForked)
    return {};
  return getFunctions<runOnGnuThreads>(getGnuTeamSize);
}
