//===- CudaDriver.cpp - NVIDIA's driver, opened on demand -----------------===//

#include "CudaApi.h"
#include "Support.h"
#include "tile/Runtime/CudaDevice.h"

#include <charconv>
#include <dlfcn.h>
#include <map>
#include <mutex>
#include <unistd.h>

using namespace mlir::tile;
using namespace mlir::tile::runtime;

namespace {
/// libcuda, open and initialised, or the reason that it is not.
struct Library {
  Library() { status = open(); }

  /// Turns a result into an outcome, saying what was being done if it failed.
  Outcome check(cuda::Result result, std::string_view action) const {
    if (result == cuda::Success)
      return {};
    const char *name = nullptr, *text = nullptr;
    cuGetErrorName(result, &name);
    cuGetErrorString(result, &text);
    return fail(classify(result), "cannot ", action, ": ",
                name && text ? concat(text, " (", name, ")")
                             : concat("CUDA error ", result));
  }

#define DECLARE(name, ...) cuda::Result (*name)(__VA_ARGS__) = nullptr;
  // NOLINTNEXTLINE(readability-identifier-naming): CUDA fixes these names.
  TILE_CUDA_FUNCTIONS(DECLARE)
#undef DECLARE
  Outcome status;

private:
  Outcome open() {
    void *handle = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
    if (!handle)
      return fail(TILE_ERROR_UNSUPPORTED_MACHINE,
                  "found no NVIDIA driver: ", dlerror());
#define FIND(name, ...)                                                        \
  if (!(name = reinterpret_cast<decltype(name)>(dlsym(handle, #name))))        \
    return fail(TILE_ERROR_UNSUPPORTED_MACHINE,                                \
                "expected an NVIDIA driver for CUDA 12 or later, got one "     \
                "that lacks " #name);
    TILE_CUDA_FUNCTIONS(FIND)
#undef FIND
    Outcome started = check(cuInit(0), "start the NVIDIA driver");
    if (started.failed())
      started.status = TILE_ERROR_UNSUPPORTED_MACHINE;
    return started;
  }

  static TileStatus classify(cuda::Result result) {
    switch (result) {
    case cuda::OutOfMemory:
      return TILE_ERROR_OUT_OF_MEMORY;
    case cuda::InvalidImage:
    case cuda::InvalidPtx:
    case cuda::NotFound:
      return TILE_ERROR_INVALID_ARTIFACT;
    case cuda::JitCompilerNotFound:
    case cuda::NoBinaryForGpu:
    case cuda::UnsupportedPtxVersion:
      return TILE_ERROR_UNSUPPORTED_MACHINE;
    default:
      return TILE_ERROR_DEVICE;
    }
  }
};

/// A launch's shape, as the driver takes it.
struct Configuration : cuda::LaunchConfig {
  Configuration(const LaunchShape &shape, void *stream)
      : LaunchConfig{{unsigned(shape.blocks), unsigned(shape.outerBlocks[0]),
                      unsigned(shape.outerBlocks[1])},
                     {unsigned(shape.threads), 1, 1},
                     unsigned(shape.sharedBytes),
                     stream,
                     storage,
                     0} {
    if (shape.clusterSize > 1)
      storage[numAttributes++] = {cuda::ClusterDimension,
                                  {unsigned(shape.clusterSize), 1, 1}};
    if (shape.startsEarly)
      storage[numAttributes++] = {cuda::ProgrammaticStreamSerialization, {1}};
    if (shape.isCooperative)
      storage[numAttributes++] = {cuda::Cooperative, {1}};
  }
  Configuration(const Configuration &) = delete;

private:
  cuda::LaunchAttribute storage[3];
};

/// From Hopper on, the suffix admits the instructions of this chip alone.
std::string nameArchitecture(int major, int minor) {
  return concat("sm_", major, minor, major >= 9 ? "a" : "");
}

/// The path of libcudadevrt.a.
Outcome findDeviceRuntime(std::string &path) {
  const char *chosen = std::getenv("TILEC_CUDADEVRT"),
             *toolkit = std::getenv("CUDA_HOME");
  path = chosen ? chosen
                : concat(toolkit ? toolkit : "/usr/local/cuda",
                         "/lib64/libcudadevrt.a");
  if (access(path.c_str(), R_OK) == 0)
    return {};
  return fail(TILE_ERROR_UNSUPPORTED_MACHINE,
              "native_spawn needs CUDA's device runtime, but '", path,
              "' cannot be read; set CUDA_HOME or TILEC_CUDADEVRT");
}

/// Serves one context, which must be current for all but `unloadModule`.
class CudaDriver : public GpuDriver {
public:
  CudaDriver(const Library &api, void *context, unsigned long long contextId)
      : api(api), context(context), contextId(contextId) {}

  Outcome getArchitecture(std::string &architecture) override {
    int major = 0, minor = 0;
    Outcome got = getAttribute(cuda::ComputeCapabilityMajor, major);
    if (!got.failed())
      got = getAttribute(cuda::ComputeCapabilityMinor, minor);
    architecture = nameArchitecture(major, minor);
    return got;
  }

  Outcome loadModule(std::string_view image, Module &module) override {
    std::string terminated(image), log(4096, '\0');
    int options[] = {cuda::ErrorLogBuffer, cuda::ErrorLogBufferSize};
    void *values[] = {log.data(), reinterpret_cast<void *>(log.size() - 1)};
    Outcome loaded =
        api.check(api.cuModuleLoadDataEx(&module, terminated.c_str(),
                                         std::size(options), options, values),
                  "load the module");
    if (loaded.failed() && log.front())
      loaded.message += concat("\n", log.c_str());
    return loaded;
  }

  Outcome linkModule(std::string_view image, int64_t pendingLaunches,
                     Module &module) override {
    std::string library, terminated(image), log(4096, '\0');
    Outcome outcome = findDeviceRuntime(library);
    if (!outcome.failed())
      outcome = allowPendingLaunches(pendingLaunches);
    if (outcome.failed())
      return outcome;
    int options[] = {cuda::ErrorLogBuffer, cuda::ErrorLogBufferSize};
    void *values[] = {log.data(), reinterpret_cast<void *>(log.size() - 1)};
    void *linker = nullptr, *cubin = nullptr;
    size_t bytes = 0;
    bool isPtx = identifyArtifact(image) != ArtifactKind::Cubin;
    cuda::Result result =
        api.cuLinkCreate_v2(std::size(options), options, values, &linker);
    if (result == cuda::Success)
      result = api.cuLinkAddData_v2(
          linker, isPtx ? cuda::Ptx : cuda::Cubin, terminated.data(),
          terminated.size() + isPtx, "kernels", 0, nullptr, nullptr);
    if (result == cuda::Success)
      result = api.cuLinkAddFile_v2(linker, cuda::Archive, library.c_str(), 0,
                                    nullptr, nullptr);
    if (result == cuda::Success)
      result = api.cuLinkComplete(linker, &cubin, &bytes);
    outcome = api.check(result, concat("link the module with ", library));
    if (!outcome.failed())
      outcome = loadModule({static_cast<char *>(cubin), bytes}, module);
    else if (log.front())
      outcome.message += concat("\n", log.c_str());
    if (linker)
      api.cuLinkDestroy(linker);
    return outcome;
  }

  void unloadModule(Module module) override {
    if (api.cuCtxPushCurrent_v2(context) != cuda::Success)
      return;
    // A context that was reset has a new id, and has dropped its modules.
    unsigned long long id = 0;
    if (api.cuCtxGetId(context, &id) == cuda::Success && id == contextId)
      api.cuModuleUnload(module);
    void *popped = nullptr;
    api.cuCtxPopCurrent_v2(&popped);
  }

  Outcome getFunction(Module module, const std::string &symbol,
                      int64_t sharedBytes, Function &function) override {
    Outcome found =
        api.check(api.cuModuleGetFunction(&function, module, symbol.c_str()),
                  concat("find function '", symbol, "'"));
    if (found.failed() || sharedBytes == 0)
      return found;
    cuda::Result allowed = api.cuFuncSetAttribute(
        function, cuda::MaxDynamicSharedBytes, sharedBytes);
    if (allowed == cuda::InvalidValue)
      return fail(TILE_ERROR_UNSUPPORTED_MACHINE, "'", symbol, "' needs ",
                  sharedBytes,
                  " bytes of shared memory, more than this device has");
    return api.check(allowed, "reserve shared memory");
  }

  Outcome countResidentBlocks(Function function, const LaunchShape &shape,
                              int64_t &blocks) override {
    if (shape.clusterSize > 1) {
      int clusters = 0;
      Configuration configuration(shape, nullptr);
      cuda::Result result =
          api.cuOccupancyMaxActiveClusters(&clusters, function, &configuration);
      blocks = clusters * shape.clusterSize;
      return api.check(result, "count resident clusters");
    }
    int multiprocessors = 0, each = 0;
    Outcome got = getAttribute(cuda::MultiprocessorCount, multiprocessors);
    if (!got.failed())
      got = api.check(api.cuOccupancyMaxActiveBlocksPerMultiprocessor(
                          &each, function, shape.threads, shape.sharedBytes),
                      "count resident blocks");
    blocks = int64_t(multiprocessors) * each;
    return got;
  }

  Outcome encodeTensorMap(const TensorMapShape &shape,
                          TensorMap &map) override {
    static constexpr uint32_t kSteps[] = {1, 1, 1, 1, 1};
    // A map of rank 1 has no strides, but the driver wants an array.
    static constexpr uint64_t kNoStrides[] = {0};
    cuda::Result result = api.cuTensorMapEncodeTiled(
        &map, shape.rounds ? cuda::TFloat32 : getMapType(shape.elementBytes),
        shape.extents.size(), reinterpret_cast<void *>(shape.base),
        shape.extents.data(),
        shape.strideBytes.empty() ? kNoStrides : shape.strideBytes.data(),
        shape.box.data(), kSteps, cuda::NoInterleave,
        getSwizzle(shape.swizzleBytes), cuda::Promote128, cuda::FillWithZero);
    if (result == cuda::Success)
      return {};
    return api.check(result,
                     concat("build a tensor map (base % 16 = ", shape.base % 16,
                            ", element bytes ", shape.elementBytes, ", extents",
                            list(shape.extents), ", stride bytes",
                            list(shape.strideBytes), ", box", list(shape.box),
                            ", swizzle ", shape.swizzleBytes, ")"));
  }

  Outcome launch(Function function, const LaunchShape &shape,
                 std::span<void *> arguments, Stream stream) override {
    Configuration configuration(shape, stream);
    return api.check(api.cuLaunchKernelEx(&configuration, function,
                                          arguments.data(), nullptr),
                     "launch the kernel");
  }

  Outcome synchronize(Stream stream) override {
    return api.check(api.cuStreamSynchronize(stream), "finish the GPU's work");
  }

  Outcome allocate(size_t bytes, uint64_t &address) override {
    unsigned long long allocated = 0;
    cuda::Result result = api.cuMemAlloc_v2(&allocated, bytes);
    address = allocated;
    return api.check(result, concat("allocate ", bytes, " bytes on the GPU"));
  }

  void release(uint64_t address) override { api.cuMemFree_v2(address); }

  Outcome copyToDevice(uint64_t target, const void *source,
                       size_t bytes) override {
    return api.check(api.cuMemcpyHtoD_v2(target, source, bytes),
                     "copy to the GPU");
  }

  Outcome copyToHost(void *target, uint64_t source, size_t bytes) override {
    return api.check(api.cuMemcpyDtoH_v2(target, source, bytes),
                     "copy from the GPU");
  }

  Outcome copyOnDevice(uint64_t target, uint64_t source,
                       size_t bytes) override {
    return api.check(api.cuMemcpyDtoD_v2(target, source, bytes),
                     "copy within the GPU");
  }

  Outcome allocateWorkspace(size_t bytes, size_t zeroedBytes, Stream stream,
                            uint64_t &address) override {
    if (Outcome made = makePool(); made.failed())
      return made;
    unsigned long long allocated = 0;
    cuda::Result result =
        api.cuMemAllocFromPoolAsync(&allocated, bytes, pool, stream);
    if (result == cuda::Success) {
      result = api.cuMemsetD8Async(allocated, 0, zeroedBytes, stream);
      if (result != cuda::Success)
        releaseWorkspace(allocated, stream);
    }
    address = allocated;
    return result == cuda::Success
               ? Outcome()
               : api.check(result, concat("allocate a workspace of ", bytes,
                                          " bytes on the GPU"));
  }

  void releaseWorkspace(uint64_t address, Stream stream) override {
    api.cuMemFreeAsync(address, stream);
  }

  bool isCapturing(Stream stream) override {
    int status = 0;
    return api.cuStreamIsCapturing(stream, &status) == cuda::Success && status;
  }

private:
  /// The device's own pool would give its memory back at each synchronisation.
  Outcome makePool() {
    std::scoped_lock lock(mutex);
    if (pool)
      return {};
    cuda::PoolProperties properties;
    uint64_t keptBytes = uint64_t(1) << 30;
    cuda::Result result = api.cuCtxGetDevice(&properties.device);
    if (result == cuda::Success)
      result = api.cuMemPoolCreate(&pool, &properties);
    if (result == cuda::Success)
      result =
          api.cuMemPoolSetAttribute(pool, cuda::ReleaseThreshold, &keptBytes);
    return api.check(result, "make a pool of memory");
  }

  /// The limit is the context's, so it is only ever raised.
  Outcome allowPendingLaunches(size_t count) {
    std::scoped_lock lock(mutex);
    size_t allowed = 0;
    cuda::Result result = api.cuCtxGetLimit(&allowed, cuda::PendingLaunches);
    if (result == cuda::Success && allowed < count)
      result = api.cuCtxSetLimit(cuda::PendingLaunches, count);
    // The driver may grant less, and not say so.
    if (result == cuda::Success)
      result = api.cuCtxGetLimit(&allowed, cuda::PendingLaunches);
    if (result == cuda::Success && allowed < count)
      return fail(TILE_ERROR_UNSUPPORTED_MACHINE,
                  "expected a max_tasks of at most ", allowed,
                  ", which is all that CUDA allows, got ", count,
                  "; lower it, or leave out native_spawn");
    return api.check(result, concat("make room for a max_tasks of ", count));
  }

  Outcome getAttribute(cuda::DeviceAttribute attribute, int &value) {
    int device = 0;
    cuda::Result result = api.cuCtxGetDevice(&device);
    if (result == cuda::Success)
      result = api.cuDeviceGetAttribute(&value, attribute, device);
    return api.check(result, "query the GPU");
  }

  /// A copy moves bits, so only the width matters. The driver rejects -1.
  static int getMapType(int64_t elementBytes) {
    switch (elementBytes) {
    case 1:
      return cuda::UInt8;
    case 2:
      return cuda::UInt16;
    case 4:
      return cuda::UInt32;
    case 8:
      return cuda::UInt64;
    default:
      return -1;
    }
  }

  static int getSwizzle(int64_t bytes) {
    switch (bytes) {
    case 0:
      return cuda::NoSwizzle;
    case 32:
      return cuda::Swizzle32;
    case 64:
      return cuda::Swizzle64;
    case 128:
      return cuda::Swizzle128;
    default:
      return -1;
    }
  }

  template <typename Number>
  static std::string list(const std::vector<Number> &numbers) {
    std::string text;
    for (Number number : numbers)
      text += concat(" ", number);
    return text;
  }

  const Library &api;
  void *context;
  unsigned long long contextId;
  std::mutex mutex;
  void *pool = nullptr;
};

/// One driver for each context that has been seen.
class Drivers {
public:
  Outcome getCurrent(GpuDriver *&driver) {
    if (api.status.failed())
      return api.status;
    void *context = nullptr;
    unsigned long long id = 0;
    cuda::Result result = api.cuCtxGetCurrent(&context);
    if (result == cuda::Success && !context)
      result = enterPrimaryContext(context);
    if (result == cuda::Success)
      result = api.cuCtxGetId(context, &id);
    if (result != cuda::Success)
      return api.check(result, "get a CUDA context");
    // Addresses of contexts are reused; their ids are not.
    std::scoped_lock lock(mutex);
    driver = &byContextId.try_emplace(id, api, context, id).first->second;
    return {};
  }

  Outcome enterDevice(int ordinal, bool &pushed) {
    if (api.status.failed())
      return api.status;
    int device = 0, current = 0;
    void *context = nullptr;
    cuda::Result result = api.cuDeviceGet(&device, ordinal);
    // With no context, asking for its device is an error that sanitizers
    // report.
    if (result == cuda::Success &&
        api.cuCtxGetCurrent(&context) == cuda::Success && context &&
        api.cuCtxGetDevice(&current) == cuda::Success && current == device)
      return {};
    if (result == cuda::Success)
      result = getPrimaryContext(device, context);
    if (result == cuda::Success)
      result = api.cuCtxPushCurrent_v2(context);
    pushed = result == cuda::Success;
    return pushed ? Outcome() : api.check(result, concat("use GPU ", ordinal));
  }

  std::vector<CudaProperties> listDevices() const {
    int count = 0;
    if (api.status.failed() || api.cuDeviceGetCount(&count) != cuda::Success)
      return {};
    std::vector<CudaProperties> devices;
    for (int ordinal = 0, device = 0;
         ordinal < count && api.cuDeviceGet(&device, ordinal) == cuda::Success;
         ++ordinal) {
      auto ask = [&](cuda::DeviceAttribute attribute) {
        int value = 0;
        api.cuDeviceGetAttribute(&value, attribute, device);
        return value;
      };
      size_t bytes = 0;
      api.cuDeviceTotalMem_v2(&bytes, device);
      devices.push_back({nameArchitecture(ask(cuda::ComputeCapabilityMajor),
                                          ask(cuda::ComputeCapabilityMinor)),
                         std::max(ask(cuda::MultiprocessorCount), 1),
                         static_cast<int64_t>(bytes), ask(cuda::CacheBytes),
                         ask(cuda::SharedBytesOfMultiprocessor)});
    }
    return devices;
  }

  void leaveDevice() const {
    void *popped = nullptr;
    api.cuCtxPopCurrent_v2(&popped);
  }

private:
  /// The context is never released, as with CUDA's own runtime.
  cuda::Result getPrimaryContext(int device, void *&context) const {
    return api.cuDevicePrimaryCtxRetain(&context, device);
  }

  cuda::Result enterPrimaryContext(void *&context) {
    int device = 0;
    cuda::Result result = api.cuDeviceGet(&device, 0);
    if (result == cuda::Success)
      result = getPrimaryContext(device, context);
    return result == cuda::Success ? api.cuCtxSetCurrent(context) : result;
  }

  Library api;
  std::mutex mutex;
  std::map<unsigned long long, CudaDriver> byContextId;
};
} // namespace

static Drivers &getDrivers() {
  // Never destroyed: modules may be unloaded while the process exits.
  static auto *drivers = new Drivers;
  return *drivers;
}

Outcome runtime::getCudaDriver(GpuDriver *&driver) {
  return getDrivers().getCurrent(driver);
}

std::vector<CudaProperties> runtime::listCudaDevices() {
  return getDrivers().listDevices();
}

Outcome CudaDeviceScope::enter(int ordinal) {
  return getDrivers().enterDevice(ordinal, pushed);
}

CudaDeviceScope::~CudaDeviceScope() {
  if (pushed)
    getDrivers().leaveDevice();
}

unsigned runtime::getGpuVersion(std::string_view architecture) {
  constexpr std::string_view kPrefix = "sm_";
  unsigned version = 0;
  if (architecture.starts_with(kPrefix))
    std::from_chars(architecture.data() + kPrefix.size(),
                    architecture.data() + architecture.size(), version);
  return version;
}

bool runtime::runsOn(std::string_view target, std::string_view device) {
  return target.ends_with('a') ? target == device
                               : getGpuVersion(target) <= getGpuVersion(device);
}

std::string runtime::chooseArchitecture(const std::string &device) {
  for (const char *known : {"sm_90a", "sm_89", "sm_86", "sm_80", "sm_75"})
    if (runsOn(known, device))
      return known;
  return device;
}
