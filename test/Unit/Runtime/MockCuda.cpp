//===- MockCuda.cpp - A stand-in for NVIDIA's driver ----------------------===//
//
// Shares no declaration with the runtime, so that a wrong number there is seen.
//
//===----------------------------------------------------------------------===//

#include "MockCuda.h"

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <mutex>

using namespace mock;

Cuda::Cuda() : primary(makeContext()) {
  if (const char *text = std::getenv("MOCK_CUDA_FAIL"))
    if (const char *equals = std::strchr(text, '='))
      failures[std::string(text, equals)] = std::atoi(equals + 1);
  if (const char *text = std::getenv("MOCK_CUDA_CAPABILITY"))
    capability = std::atoi(text);
}

Cuda &mock::getCuda() {
  static Cuda cuda;
  return cuda;
}

std::vector<Context *> &mock::getContexts() {
  thread_local std::vector<Context *> contexts;
  return contexts;
}

Context mock::makeContext() {
  static unsigned long long count = 0;
  return {++count};
}

static constexpr int kInvalidValue = 1, kInvalidContext = 201,
                     kInvalidHandle = 400, kNotFound = 500;

/// Runs the body of the function `name`, unless a failure is planted there.
template <typename Body>
static int serve(const char *name, Body body) {
  static std::mutex mutex;
  std::scoped_lock lock(mutex);
  Cuda &cuda = getCuda();
  if (auto planted = cuda.failures.find(name); planted != cuda.failures.end())
    return planted->second;
  if constexpr (std::is_void_v<decltype(body(cuda))>) {
    body(cuda);
    return 0;
  } else {
    return body(cuda);
  }
}

template <typename Body>
static int serveInContext(const char *name, Body body) {
  return getContexts().empty() ? kInvalidContext : serve(name, body);
}

static bool isUsable(const Module &module) {
  return module.isLoaded && module.contextId == getContexts().back()->id;
}

// NOLINTBEGIN(readability-identifier-naming): CUDA fixes these names.
extern "C" {

int cuInit(unsigned flags) {
  return serve(__func__, [&](Cuda &) { return flags ? kInvalidValue : 0; });
}

int cuGetErrorName(int error, const char **name) {
  thread_local std::string text;
  text = "MOCK_" + std::to_string(error);
  return serve(__func__, [&](Cuda &) { *name = text.c_str(); });
}

int cuGetErrorString(int, const char **text) {
  return serve(__func__, [&](Cuda &) { *text = "mock failure"; });
}

int cuDeviceGet(int *device, int ordinal) {
  return serve(__func__, [&](Cuda &) { *device = ordinal; });
}

int cuDeviceGetCount(int *count) {
  return serve(__func__, [&](Cuda &) { *count = 1; });
}

int cuDeviceTotalMem_v2(size_t *bytes, int) {
  return serve(__func__, [&](Cuda &) { *bytes = 80'000'000'000; });
}

int cuMemcpyDtoD_v2(void *target, const void *source, size_t bytes) {
  return serveInContext(__func__,
                        [&](Cuda &) { std::memcpy(target, source, bytes); });
}

int cuDeviceGetAttribute(int *value, int attribute, int) {
  return serve(__func__, [&](Cuda &cuda) {
    std::map<int, int> values = {{16, cuda.multiprocessors},
                                 {38, 50'000'000},
                                 {75, cuda.capability / 10},
                                 {76, cuda.capability % 10},
                                 {81, 200'000}};
    if (!values.contains(attribute))
      return kInvalidValue;
    *value = values[attribute];
    return 0;
  });
}

int cuDevicePrimaryCtxRetain(Context **context, int) {
  return serve(__func__, [&](Cuda &cuda) { *context = &cuda.primary; });
}

int cuCtxGetCurrent(Context **context) {
  return serve(__func__, [&](Cuda &) {
    *context = getContexts().empty() ? nullptr : getContexts().back();
  });
}

int cuCtxSetCurrent(Context *context) {
  return serve(__func__, [&](Cuda &) {
    if (!getContexts().empty())
      getContexts().pop_back();
    getContexts().push_back(context);
  });
}

int cuCtxPushCurrent_v2(Context *context) {
  return serve(__func__, [&](Cuda &) { getContexts().push_back(context); });
}

int cuCtxPopCurrent_v2(Context **context) {
  return serveInContext(__func__, [&](Cuda &) {
    *context = getContexts().back();
    getContexts().pop_back();
  });
}

int cuCtxGetDevice(int *device) {
  return serveInContext(__func__, [&](Cuda &) { *device = 0; });
}

int cuCtxGetId(Context *context, unsigned long long *id) {
  return serve(__func__, [&](Cuda &) { *id = context->id; });
}

int cuModuleLoadDataEx(Module **module, const char *image, unsigned count,
                       int *options, void **values) {
  int result = serveInContext(__func__, [&](Cuda &cuda) {
    cuda.modules.push_back({image, getContexts().back()->id});
    *module = &cuda.modules.back();
  });
  std::map<int, void *> given;
  for (unsigned i = 0; i < count; ++i)
    given[options[i]] = values[i];
  // The buffer for errors, and its size.
  if (result && given[5])
    std::snprintf(static_cast<char *>(given[5]),
                  reinterpret_cast<size_t>(given[6]), "the assembler's log");
  return result;
}

int cuModuleUnload(Module *module) {
  return serveInContext(__func__, [&](Cuda &) {
    // The real driver would follow a dangling pointer.
    if (!isUsable(*module))
      std::abort();
    module->isLoaded = false;
  });
}

int cuModuleGetFunction(Function **function, Module *module, const char *name) {
  return serveInContext(__func__, [&](Cuda &cuda) {
    // A cubin is not read; it is taken to have every function.
    if (!module->image.starts_with("\177ELF") &&
        module->image.find(std::string(".entry ") + name + "(") ==
            std::string::npos)
      return kNotFound;
    cuda.functions.push_back({name, module});
    *function = &cuda.functions.back();
    return 0;
  });
}

int cuFuncSetAttribute(Function *function, int attribute, int value) {
  return serveInContext(__func__, [&](Cuda &) {
    if (attribute != 8 || value > 227 * 1024)
      return kInvalidValue;
    function->maxSharedBytes = value;
    return 0;
  });
}

int cuOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, Function *function,
                                                int, size_t sharedBytes) {
  return serveInContext(__func__, [&](Cuda &cuda) {
    bool fits = sharedBytes <= size_t(function->maxSharedBytes);
    *blocks = fits ? cuda.blocksPerMultiprocessor : 0;
  });
}

int cuTensorMapEncodeTiled(uint64_t *map, int type, uint32_t rank, void *base,
                           const uint64_t *extents, const uint64_t *strideBytes,
                           const uint32_t *box, const uint32_t *steps,
                           int interleave, int swizzle, int, int fill) {
  return serveInContext(__func__, [&](Cuda &cuda) {
    auto address = reinterpret_cast<uintptr_t>(base);
    if (reinterpret_cast<uintptr_t>(map) % 64 || address % 16 || !strideBytes)
      return kInvalidValue;
    *map = cuda.tensorMaps.size();
    cuda.tensorMaps.push_back(
        {type, address, std::vector(extents, extents + rank),
         std::vector(strideBytes, strideBytes + rank - 1),
         std::vector(box, box + rank), std::vector(steps, steps + rank),
         interleave, swizzle, fill});
    return 0;
  });
}

struct Config {
  unsigned gridX, gridY, gridZ, blockX, blockY, blockZ, sharedBytes;
  void *stream;
  const unsigned (*attributes)[18];
  unsigned count;

  /// The first number of the attribute `id`.
  unsigned find(unsigned id, unsigned otherwise) const {
    for (unsigned i = 0; i < count; ++i)
      if (attributes[i][0] == id)
        return attributes[i][2];
    return otherwise;
  }
};

int cuOccupancyMaxActiveClusters(int *clusters, Function *,
                                 const Config *config) {
  return serveInContext(__func__, [&](Cuda &cuda) {
    *clusters = cuda.clusters;
    return config->find(4, 0) ? 0 : kInvalidValue;
  });
}

int cuLaunchKernelEx(const Config *config, Function *function, void **arguments,
                     void **extra) {
  return serveInContext(__func__, [&](Cuda &cuda) {
    if (!isUsable(*function->module))
      return kInvalidHandle;
    unsigned clusterSize = config->find(4, 1);
    if (!config->gridX || config->gridX % clusterSize || extra ||
        config->sharedBytes > unsigned(function->maxSharedBytes))
      return kInvalidValue;
    std::vector<uint64_t> values;
    for (size_t bytes : cuda.parameterBytes)
      std::memcpy(&values.emplace_back(), *arguments++,
                  std::min(bytes, sizeof(uint64_t)));
    cuda.launches.push_back({function,
                             {config->gridX, config->gridY, config->gridZ},
                             {config->blockX, config->blockY, config->blockZ},
                             config->sharedBytes,
                             config->stream,
                             values,
                             clusterSize,
                             config->find(6, 0) == 1});
    return 0;
  });
}

int cuStreamSynchronize(void *stream) {
  return serveInContext(
      __func__, [&](Cuda &cuda) { cuda.synchronized.push_back(stream); });
}

int cuMemAlloc_v2(void **address, size_t bytes) {
  return serveInContext(__func__, [&](Cuda &) {
    return bytes ? posix_memalign(address, 256, bytes) : kInvalidValue;
  });
}

int cuMemFree_v2(void *address) {
  return serveInContext(__func__, [&](Cuda &) { std::free(address); });
}

int cuMemPoolCreate(void **pool, const void *) {
  return serveInContext(__func__, [&](Cuda &cuda) { *pool = &cuda; });
}

int cuMemPoolSetAttribute(void *, int, void *) {
  return serveInContext(__func__, [](Cuda &) {});
}

int cuMemAllocFromPoolAsync(void **address, size_t bytes, void *, void *) {
  return serveInContext(
      __func__, [&](Cuda &) { return posix_memalign(address, 256, bytes); });
}

int cuMemFreeAsync(void *address, void *) {
  return serveInContext(__func__, [&](Cuda &) { std::free(address); });
}

int cuMemsetD8Async(void *address, unsigned char byte, size_t bytes, void *) {
  return serveInContext(__func__,
                        [&](Cuda &) { std::memset(address, byte, bytes); });
}

int cuStreamIsCapturing(void *, int *status) {
  return serveInContext(__func__, [&](Cuda &) {
    *status = !!std::getenv("MOCK_CUDA_CAPTURING");
  });
}

static size_t pendingLaunches = 2048;

int cuCtxGetLimit(size_t *value, int) {
  return serveInContext(__func__, [&](Cuda &) { *value = pendingLaunches; });
}

int cuCtxSetLimit(int, size_t value) {
  return serveInContext(__func__, [&](Cuda &) { pendingLaunches = value; });
}

/// A linker is the image that it was given.
int cuLinkCreate_v2(unsigned, int *, void **, std::string **linker) {
  return serveInContext(__func__, [&](Cuda &) { *linker = new std::string; });
}

int cuLinkAddData_v2(std::string *linker, int, char *data, size_t bytes,
                     const char *, unsigned, int *, void **) {
  return serveInContext(__func__, [&](Cuda &) { linker->assign(data, bytes); });
}

int cuLinkAddFile_v2(void *, int, const char *, unsigned, int *, void **) {
  return serveInContext(__func__, [](Cuda &) {});
}

int cuLinkComplete(std::string *linker, void **image, size_t *bytes) {
  return serveInContext(__func__, [&](Cuda &) {
    *image = linker->data();
    *bytes = linker->size();
  });
}

int cuLinkDestroy(std::string *linker) {
  return serveInContext(__func__, [&](Cuda &) { delete linker; });
}

int cuMemcpyHtoD_v2(void *target, const void *source, size_t bytes) {
  return serveInContext(__func__,
                        [&](Cuda &) { std::memcpy(target, source, bytes); });
}

int cuMemcpyDtoH_v2(void *target, const void *source, size_t bytes) {
  return serveInContext(__func__,
                        [&](Cuda &) { std::memcpy(target, source, bytes); });
}

/// For tests that are not in C++.
void *mockGetLastStream() { return getCuda().launches.back().stream; }

} // extern "C"
// NOLINTEND(readability-identifier-naming)
