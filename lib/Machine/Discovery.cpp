//===- Discovery.cpp - Finding what this process may use ------------------===//

#include "tile/Machine/Model.h"
#include "tile/Runtime/CudaDevice.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/ScopeExit.h"

#include <dlfcn.h>
#include <optional>
#include <sched.h>
#include <unistd.h>

#if __has_include(<hwloc.h>)
#include <hwloc.h>
#endif

using namespace mlir::tile;
using namespace mlir::tile::machine;

static std::vector<int> listProcessors(Share share) {
  cpu_set_t allowed;
  std::vector<int> all;
  if (sched_getaffinity(0, sizeof(allowed), &allowed) == 0)
    for (int processor = 0; processor < CPU_SETSIZE; ++processor)
      if (CPU_ISSET(processor, &allowed))
        all.push_back(processor);
  if (all.empty())
    return {0};
  int64_t first = share.number * std::ssize(all) / share.count;
  int64_t end =
      std::max((share.number + 1) * std::ssize(all) / share.count, first + 1);
  return {all.begin() + first, all.begin() + end};
}

static double askSystem(int name) {
  return static_cast<double>(std::max(sysconf(name), 0L));
}

/// One domain and one shared cache.
static void addPlainCores(Node &rank, const std::vector<int> &processors) {
  Node core = {.level = Level::Core,
               .count = std::ssize(processors),
               .processors = processors,
               .memory = askSystem(_SC_LEVEL2_CACHE_SIZE)};
  Node cache = {.level = Level::Cache,
                .processors = processors,
                .memory = askSystem(_SC_LEVEL3_CACHE_SIZE),
                .children = {core}};
  rank.children.push_back(
      {.level = Level::Domain,
       .processors = processors,
       .memory = askSystem(_SC_PHYS_PAGES) * askSystem(_SC_PAGESIZE),
       .children = {cache.memory > 0 ? cache : core}});
}

#if __has_include(<hwloc.h>)
/// Adds what lies at or below `object` to `parent`.
static void addObject(Node &parent, hwloc_obj_t object,
                      const std::vector<int> &processors, hwloc_obj_t memory) {
  if (object->memory_first_child)
    memory = object->memory_first_child;
  bool hasDomainsBelow =
      object->total_memory >
      (object->memory_first_child ? memory->total_memory : 0);
  bool isDomain =
      parent.level == Level::Rank && (!hasDomainsBelow || !object->arity);
  bool isCache =
      object->type >= HWLOC_OBJ_L2CACHE && object->type <= HWLOC_OBJ_L5CACHE;
  if (object->type == HWLOC_OBJ_PU && !isDomain) {
    int number = static_cast<int>(object->os_index);
    if (llvm::is_contained(processors, number)) {
      parent.processors.push_back(number);
      addChild(parent, {.level = Level::Core, .processors = {number}});
    }
    return;
  }

  Node node = {.level = isDomain ? Level::Domain : Level::Cache};
  if (isDomain) {
    node.memory = memory ? static_cast<double>(memory->total_memory) : 0;
    addObject(node, object, processors, memory);
  } else {
    node.memory = isCache ? static_cast<double>(object->attr->cache.size) : 0;
    for (hwloc_obj_t child = object->first_child; child;
         child = child->next_sibling)
      addObject(isCache && parent.level != Level::Rank ? node : parent, child,
                processors, memory);
  }
  if (node.children.empty())
    return;
  llvm::append_range(parent.processors, node.processors);
  // A cache of one core is that core's memory.
  if (!isDomain && node.processors.size() == 1 &&
      node.children[0].level == Level::Core && node.children[0].memory == 0) {
    node.level = Level::Core;
    node.children.clear();
  }
  addChild(parent, std::move(node));
}

/// The library is opened here, so that no machine has to have it.
static void addHwlocCores(Node &rank, const std::vector<int> &processors) {
  static void *const library = dlopen("libhwloc.so.15", RTLD_NOW | RTLD_LOCAL);
#define HWLOC(name) reinterpret_cast<decltype(&(name))>(dlsym(library, #name))
  hwloc_topology_t topology = nullptr;
  if (!library || HWLOC(hwloc_topology_init)(&topology) != 0)
    return;
  if (HWLOC(hwloc_topology_load)(topology) == 0)
    addObject(rank, HWLOC(hwloc_get_obj_by_depth)(topology, 0, 0), processors,
              /*memory=*/nullptr);
  HWLOC(hwloc_topology_destroy)(topology);
#undef HWLOC
}
#else
static void addHwlocCores(Node &, const std::vector<int> &) {}
#endif

static Node describeGpu(const runtime::CudaProperties &device, int64_t number) {
  Node workers = {.level = Level::Block,
                  .count = device.multiprocessors,
                  .memory = static_cast<double>(device.sharedBytes)};
  // Pairs are the clusters that the compiler forms.
  if (runtime::getGpuVersion(device.architecture) >= 90 &&
      workers.count % 2 == 0) {
    workers.count = 2;
    workers = {.level = Level::Cluster,
               .count = device.multiprocessors / 2,
               .children = {workers}};
  }
  Node cache = {.level = Level::Cache,
                .memory = static_cast<double>(device.cacheBytes),
                .children = {workers}};
  return {.level = Level::Gpu,
          .target = "cuda:" + std::to_string(number),
          .memory = static_cast<double>(device.memoryBytes),
          .children = {cache}};
}

Node machine::discover(Share ofCores, Share ofGpus) {
  Node rank;
  std::vector<int> processors = listProcessors(ofCores);
  addHwlocCores(rank, processors);
  if (rank.children.empty())
    addPlainCores(rank, processors);
  // Whoever starts a rank binds it.
  rank.processors.clear();
  for (auto [number, device] : llvm::enumerate(runtime::listCudaDevices()))
    if (static_cast<int64_t>(number) % ofGpus.count == ofGpus.number)
      rank.children.push_back(describeGpu(device, number));
  return rank;
}
