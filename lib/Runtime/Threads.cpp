//===- Threads.cpp - The threads that CPU code runs on --------------------===//
//
// The stand-in for libomp covers what the back end emits and no more: one
// parallel region, not nested, around one statically scheduled loop with no
// barrier.
//
//===----------------------------------------------------------------------===//

#include "tile/Runtime/Threads.h"

#include <algorithm>
#include <atomic>
#include <charconv>
#include <cstdarg>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <dlfcn.h>
#include <pthread.h>
#include <sched.h>
#include <system_error>
#include <thread>

using namespace mlir::tile;
using runtime::NamedFunction;

static thread_local int32_t threadNumber = 0;
static thread_local int32_t teamSize = 1;

/// Follows OpenMP's own variable, as the runtime that this replaces would.
static int32_t getTeamSize() {
  static const int32_t size = [] {
    int32_t asked = 0;
    if (const char *text = std::getenv("OMP_NUM_THREADS"))
      std::from_chars(text, text + std::strlen(text), asked);
    if (asked > 0)
      return asked;
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof(allowed), &allowed) == 0)
      return CPU_COUNT(&allowed);
    return std::max<int32_t>(std::thread::hardware_concurrency(), 1);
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
static std::vector<NamedFunction> getFunctions(int32_t (*getMaxThreads)()) {
  return {
      {"omp_get_max_threads", reinterpret_cast<void *>(getMaxThreads)},
      {"__kmpc_global_thread_num", reinterpret_cast<void *>(getThreadNumber)},
      {"__kmpc_fork_call", reinterpret_cast<void *>(&forkCall<Run>)},
      {"__kmpc_for_static_init_8u", reinterpret_cast<void *>(startStaticLoop)},
      {"__kmpc_for_static_fini", reinterpret_cast<void *>(finishStaticLoop)},
  };
}

static std::vector<NamedFunction> getBuiltinThreadFunctions() {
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

/// None unless the process has loaded GNU's runtime, as PyTorch does.
static std::vector<NamedFunction> findGnuThreadFunctions() {
  void *library = dlopen("libgomp.so.1", RTLD_NOW | RTLD_NOLOAD);
  // Some wheels give their copy another name.
  if (!library && !dlsym(RTLD_DEFAULT, "GOMP_parallel"))
    return {};
  static const bool isBound = bindGnuRuntime(library ? library : RTLD_DEFAULT);
  if (!isBound || hasForked)
    return {};
  return getFunctions<runOnGnuThreads>(getGnuTeamSize);
}

/// The stand-in's functions as libomp defines them; none if there is no libomp.
static std::vector<NamedFunction> findOpenMPFunctions() {
  // A second OpenMP runtime must not join one that the process already has.
  void *library = RTLD_DEFAULT;
  if (!dlsym(library, "__kmpc_fork_call")) {
    for (int flags : {RTLD_NOW | RTLD_NOLOAD, RTLD_NOW})
      for (const char *name : {"libomp.so.5", "libomp.so", "libiomp5.so"})
        library = library ? library : dlopen(name, flags);
    if (!library)
      return {};
  }
  std::vector<NamedFunction> functions = getBuiltinThreadFunctions();
  for (NamedFunction &function : functions) {
    function.address = dlsym(library, function.name);
    if (!function.address)
      return {};
  }
  return functions;
}

std::vector<NamedFunction> runtime::chooseThreadFunctions() {
  // Idle threads spin, so two runtimes would take each other's cores.
  if (!dlsym(RTLD_DEFAULT, "__kmpc_fork_call"))
    if (std::vector<NamedFunction> gnus = findGnuThreadFunctions();
        !gnus.empty())
      return gnus;
  static const std::vector<NamedFunction> openMP = findOpenMPFunctions();
  return openMP.empty() ? getBuiltinThreadFunctions() : openMP;
}
