//===- Threads.cpp - The threads that CPU code runs on --------------------===//
//
// The stand-in for libomp covers what the back end emits and no more: one
// parallel region, not nested, around one statically scheduled loop with no
// barrier, and tasks that nothing but the region waits for.
//
//===----------------------------------------------------------------------===//

#include "tile/Runtime/Threads.h"
#include "tile-c/Pool.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdarg>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <dlfcn.h>
#include <pthread.h>
#include <string>
#include <tuple>

using namespace mlir::tile;
using runtime::NamedFunction;

namespace {
/// The part of libgomp's interface that kernels use.
struct TeamFunctions {
  void (*parallel)(void (*)(void *), void *, unsigned threads, unsigned flags);
  int (*getMaxThreads)();
  int (*getTeamSize)();
  int (*getThreadNumber)();
  void (*task)(void (*)(void *), void *data, void (*copy)(void *, void *),
               long bytes, long alignment, bool mayWait, unsigned flags,
               void **dependences, int priority, void *event);
};

/// The start of what libomp allocates for a task.
struct TaskHeader {
  void *captures;
  int32_t (*entry)(int32_t thread, TaskHeader *);
};
} // namespace

static constexpr TeamFunctions kPool = {
    [](void (*region)(void *), void *data, unsigned threads, unsigned) {
      tilePoolFork(region, data, threads);
    },
    tilePoolGetMaxThreads, tilePoolGetTeamSize, tilePoolGetThreadNumber,
    [](void (*task)(void *), void *data, void (*)(void *, void *), long bytes,
       long, bool mayWait, unsigned, void **, int,
       void *) { tilePoolSpawn(task, data, bytes, mayWait); }};

/// What `ThreadLimit` has set; zero for none.
static thread_local int threadLimit = 0;
/// libomp's own, once kernels use it.
static std::atomic<int (*)()> getOpenMPThreads = nullptr;
static std::atomic<void (*)(int)> setOpenMPThreads = nullptr;

static TeamFunctions gnu;
/// libgomp would wait for ever for the threads that a fork has left behind.
static std::atomic<bool> hasForked = false;

/// Whether Linux has marked this process as forked, with no `exec` since.
static bool isForkedChild() {
  constexpr unsigned kForkedFlag = 0x40;
  std::array<char, 1024> line = {};
  if (std::FILE *file = std::fopen("/proc/self/stat", "re")) {
    std::fread(line.data(), 1, line.size() - 1, file);
    std::fclose(file);
  }
  const char *fields = std::strrchr(line.data(), ')');
  unsigned flags = 0;
  return fields &&
         std::sscanf(fields, ") %*c %*d %*d %*d %*d %*d %u", &flags) == 1 &&
         (flags & kForkedFlag);
}

/// A fork may come before the first kernel is loaded, or even this library.
[[gnu::constructor]] static void watchForForks() {
  hasForked = isForkedChild();
  pthread_atfork(nullptr, nullptr, [] { hasForked = true; });
}

using Team = const TeamFunctions &();
static const TeamFunctions &getPoolTeam() { return kPool; }
static const TeamFunctions &getGnuTeam() { return hasForked ? kPool : gnu; }

template <Team GetTeam>
static int32_t getMaxThreads() {
  int most = GetTeam().getMaxThreads();
  return threadLimit ? std::min(most, threadLimit) : most;
}

template <Team GetTeam>
static int32_t getThreadNumber() {
  return GetTeam().getThreadNumber();
}

/// Arguments beyond those that a region takes are harmless, in the calling
/// conventions that we target.
template <Team GetTeam>
static void forkCall(void *, int32_t numCaptures, void *body, ...) {
  struct Call {
    void *body;
    std::array<void *, 32> captures;
  } call = {body, {}};
  if (size_t(numCaptures) > call.captures.size()) {
    std::fputs("tilec: error: a region with more than 32 arguments needs "
               "libomp itself\n",
               stderr);
    std::abort();
  }
  va_list arguments;
  va_start(arguments, body);
  for (int32_t index = 0; index < numCaptures; ++index)
    call.captures[index] = va_arg(arguments, void *);
  va_end(arguments);
  auto work = [](void *data) {
    const Call &shared = *static_cast<const Call *>(data);
    int32_t number = GetTeam().getThreadNumber();
    std::apply(
        [&](auto... captures) {
          using Body = void(int32_t *, int32_t *, decltype(captures)...);
          reinterpret_cast<Body *>(shared.body)(&number, &number, captures...);
        },
        shared.captures);
  };
  GetTeam().parallel(work, &call, threadLimit ? getMaxThreads<GetTeam>() : 0,
                     /*flags=*/0);
}

/// Narrows the inclusive range [lower, upper] to this thread's share.
template <Team GetTeam>
static void startStaticLoop(void *, int32_t, int32_t, int32_t *isLast,
                            uint64_t *lower, uint64_t *upper, int64_t *stride,
                            int64_t, int64_t) {
  uint64_t count = *upper - *lower + 1, number = GetTeam().getThreadNumber();
  uint64_t teamSize = GetTeam().getTeamSize();
  uint64_t share = count / teamSize, extra = count % teamSize;
  uint64_t first = *lower + number * share + std::min(number, extra);
  uint64_t last = first + share + (number < extra) - 1;
  *isLast = first <= last && last == *upper;
  *lower = first;
  *upper = last;
  *stride = count;
}

static void finishStaticLoop(void *, int32_t) {}

static TaskHeader *allocateTask(void *, int32_t, int32_t, size_t headerBytes,
                                size_t captureBytes,
                                decltype(TaskHeader::entry) entry) {
  auto *memory = new std::byte[headerBytes + captureBytes];
  return new (memory) TaskHeader{memory + headerBytes, entry};
}

template <Team GetTeam>
static int32_t startTask(void *, int32_t, TaskHeader *header) {
  auto run = [](void *data) {
    TaskHeader *own = *static_cast<TaskHeader **>(data);
    own->entry(GetTeam().getThreadNumber(), own);
    delete[] reinterpret_cast<std::byte *>(own);
  };
  GetTeam().task(
      run, &header, /*copy=*/nullptr, sizeof(void *), alignof(void *),
      /*mayWait=*/true, /*flags=*/0, /*dependences=*/nullptr, /*priority=*/0,
      /*event=*/nullptr);
  return 0;
}

template <typename Function>
static NamedFunction name(const char *symbol, Function *function) {
  return {symbol, reinterpret_cast<void *>(function)};
}

template <Team GetTeam>
static std::vector<NamedFunction> getStandIn() {
  return {name("omp_get_max_threads", getMaxThreads<GetTeam>),
          name("__kmpc_global_thread_num", getThreadNumber<GetTeam>),
          name("__kmpc_fork_call", forkCall<GetTeam>),
          name("__kmpc_for_static_init_8u", startStaticLoop<GetTeam>),
          name("__kmpc_for_static_fini", finishStaticLoop),
          name("__kmpc_omp_task_alloc", allocateTask),
          name("__kmpc_omp_task", startTask<GetTeam>)};
}

/// Fills in `gnu` from the first library that is given, unless that is libomp,
/// which goes by libgomp's name too. Says whether `gnu` can be used.
static bool bindGnuRuntime(void *library) {
  if (!dlsym(library, "GOMP_parallel") || dlsym(library, "__kmpc_fork_call"))
    return false;
  auto bind = [&]<typename Function>(Function &function, const char *symbol) {
    function = reinterpret_cast<Function>(dlsym(library, symbol));
    return function != nullptr;
  };
  static const bool isBound = bind(gnu.parallel, "GOMP_parallel") &&
                              bind(gnu.task, "GOMP_task") &&
                              bind(gnu.getMaxThreads, "omp_get_max_threads") &&
                              bind(gnu.getTeamSize, "omp_get_num_threads") &&
                              bind(gnu.getThreadNumber, "omp_get_thread_num");
  return isBound;
}

static bool openGnuRuntime(const std::string &file, int flags = 0) {
  void *library = dlopen(file.c_str(), RTLD_NOW | flags);
  return library && bindGnuRuntime(library);
}

/// Whether the process has loaded GNU's runtime, as PyTorch does. Some wheels
/// give their copy another name.
static bool findGnuRuntime() {
  return openGnuRuntime("libgomp.so.1", RTLD_NOLOAD) ||
         bindGnuRuntime(RTLD_DEFAULT);
}

std::vector<NamedFunction> runtime::loadGnuThreadFunctions() {
  // LLVM's folder, which may be searched first, has libomp under this name.
  Dl_info libc = {};
  dladdr(dlsym(RTLD_DEFAULT, "gnu_get_libc_version"), &libc);
  std::string folder = libc.dli_fname ? libc.dli_fname : "";
  folder.resize(folder.rfind('/') + 1);
  if (!findGnuRuntime() && !openGnuRuntime(folder + "libgomp.so.1") &&
      !openGnuRuntime("libgomp.so.1"))
    return {};
  auto parallel = [](void (*region)(void *), void *data, unsigned threads,
                     unsigned flags) {
    getGnuTeam().parallel(
        region, data,
        threads || !threadLimit ? threads : getMaxThreads<getGnuTeam>(), flags);
  };
  decltype(TeamFunctions::task) task = [](auto... arguments) {
    getGnuTeam().task(arguments...);
  };
  return {
      name("GOMP_parallel", +parallel), name("GOMP_task", task),
      name("omp_get_max_threads", getMaxThreads<getGnuTeam>),
      name("omp_get_thread_num", getThreadNumber<getGnuTeam>),
      name("omp_get_num_threads", +[] { return getGnuTeam().getTeamSize(); })};
}

std::vector<NamedFunction> runtime::getPoolFunctions() {
  return {name("tilePoolFork", tilePoolFork),
          name("tilePoolSpawn", tilePoolSpawn),
          name("tilePoolGetMaxThreads", tilePoolGetMaxThreads),
          name("tilePoolGetTeamSize", tilePoolGetTeamSize),
          name("tilePoolGetThreadNumber", tilePoolGetThreadNumber)};
}

/// The stand-in's functions as libomp defines them; none if there is no libomp.
static std::vector<NamedFunction> findOpenMPFunctions() {
  // A second OpenMP runtime must not join one that the process already has.
  void *library = RTLD_DEFAULT;
  if (!dlsym(library, "__kmpc_fork_call")) {
    for (int flags : {RTLD_NOW | RTLD_NOLOAD, RTLD_NOW})
      for (const char *file : {"libomp.so.5", "libomp.so", "libiomp5.so"})
        library = library ? library : dlopen(file, flags);
    if (!library)
      return {};
  }
  std::vector<NamedFunction> functions = getStandIn<getPoolTeam>();
  for (NamedFunction &function : functions) {
    function.address = dlsym(library, function.name);
    if (!function.address)
      return {};
  }
  getOpenMPThreads =
      reinterpret_cast<int (*)()>(dlsym(library, "omp_get_max_threads"));
  setOpenMPThreads =
      reinterpret_cast<void (*)(int)>(dlsym(library, "omp_set_num_threads"));
  return functions;
}

std::vector<NamedFunction> runtime::chooseThreadFunctions() {
  const char *asked = std::getenv("TILEC_OMP_RUNTIME");
  bool insists = asked && std::string_view(asked) == "libomp";
  // Idle threads spin, so two runtimes would take each other's cores.
  if (!insists && !hasForked && !dlsym(RTLD_DEFAULT, "__kmpc_fork_call") &&
      findGnuRuntime())
    return getStandIn<getGnuTeam>();
  static const std::vector<NamedFunction> openMP = findOpenMPFunctions();
  return openMP.empty() && !insists ? getStandIn<getPoolTeam>() : openMP;
}

int runtime::countThreads() {
  std::vector<NamedFunction> functions = chooseThreadFunctions();
  return functions.empty()
             ? 1
             : reinterpret_cast<int (*)()>(functions.front().address)();
}

runtime::ThreadLimit::ThreadLimit(int64_t threads) : before(threadLimit) {
  threadLimit = static_cast<int>(std::clamp<int64_t>(threads, 1, INT32_MAX));
  if (!setOpenMPThreads)
    return;
  beforeInOpenMP = getOpenMPThreads.load()();
  setOpenMPThreads.load()(std::min(threadLimit, beforeInOpenMP));
}

runtime::ThreadLimit::~ThreadLimit() {
  threadLimit = before;
  if (beforeInOpenMP)
    setOpenMPThreads.load()(beforeInOpenMP);
}
