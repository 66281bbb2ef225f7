//===- CudaApi.h - The part of CUDA's driver API that we call ---*- C++ -*-===//
//
// Declared here so that building needs no CUDA Toolkit. Handles are pointers,
// and enumerations are ints.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_RUNTIME_CUDAAPI_H
#define TILE_LIB_RUNTIME_CUDAAPI_H

#include <cstddef>
#include <cstdint>

/// Applies `X` to each function's exported name and its parameters. All return
/// a `Result`, and all are in CUDA 12.0.
#define TILE_CUDA_FUNCTIONS(X)                                                 \
  X(cuInit, unsigned flags)                                                    \
  X(cuGetErrorName, int error, const char **name)                              \
  X(cuGetErrorString, int error, const char **text)                            \
  X(cuDeviceGet, int *device, int ordinal)                                     \
  X(cuDeviceGetCount, int *count)                                              \
  X(cuDeviceTotalMem_v2, size_t *bytes, int device)                            \
  X(cuDeviceGetAttribute, int *value, int attribute, int device)               \
  X(cuDevicePrimaryCtxRetain, void **context, int device)                      \
  X(cuCtxGetCurrent, void **context)                                           \
  X(cuCtxSetCurrent, void *context)                                            \
  X(cuCtxPushCurrent_v2, void *context)                                        \
  X(cuCtxPopCurrent_v2, void **context)                                        \
  X(cuCtxGetDevice, int *device)                                               \
  X(cuCtxGetId, void *context, unsigned long long *id)                         \
  X(cuModuleLoadDataEx, void **module, const void *image, unsigned numOptions, \
    int *options, void **values)                                               \
  X(cuModuleUnload, void *module)                                              \
  X(cuModuleGetFunction, void **function, void *module, const char *name)      \
  X(cuFuncSetAttribute, void *function, int attribute, int value)              \
  X(cuOccupancyMaxActiveBlocksPerMultiprocessor, int *blocks, void *function,  \
    int threads, size_t sharedBytes)                                           \
  X(cuTensorMapEncodeTiled, void *map, int type, uint32_t rank, void *base,    \
    const uint64_t *extents, const uint64_t *strideBytes, const uint32_t *box, \
    const uint32_t *steps, int interleave, int swizzle, int promotion,         \
    int fill)                                                                  \
  X(cuOccupancyMaxActiveClusters, int *clusters, void *function,               \
    const cuda::LaunchConfig *config)                                          \
  X(cuLaunchKernelEx, const cuda::LaunchConfig *config, void *function,        \
    void **arguments, void **extra)                                            \
  X(cuStreamSynchronize, void *stream)                                         \
  X(cuMemAlloc_v2, unsigned long long *address, size_t bytes)                  \
  X(cuMemFree_v2, unsigned long long address)                                  \
  X(cuMemPoolCreate, void **pool, const cuda::PoolProperties *properties)      \
  X(cuMemPoolSetAttribute, void *pool, int attribute, void *value)             \
  X(cuMemAllocFromPoolAsync, unsigned long long *address, size_t bytes,        \
    void *pool, void *stream)                                                  \
  X(cuMemFreeAsync, unsigned long long address, void *stream)                  \
  X(cuMemsetD8Async, unsigned long long address, unsigned char byte,           \
    size_t bytes, void *stream)                                                \
  X(cuStreamIsCapturing, void *stream, int *status)                            \
  X(cuCtxGetLimit, size_t *value, int limit)                                   \
  X(cuCtxSetLimit, int limit, size_t value)                                    \
  X(cuLinkCreate_v2, unsigned numOptions, int *options, void **values,         \
    void **linker)                                                             \
  X(cuLinkAddData_v2, void *linker, int type, void *data, size_t bytes,        \
    const char *name, unsigned numOptions, int *options, void **values)        \
  X(cuLinkAddFile_v2, void *linker, int type, const char *path,                \
    unsigned numOptions, int *options, void **values)                          \
  X(cuLinkComplete, void *linker, void **cubin, size_t *bytes)                 \
  X(cuLinkDestroy, void *linker)                                               \
  X(cuMemcpyHtoD_v2, unsigned long long target, const void *source,            \
    size_t bytes)                                                              \
  X(cuMemcpyDtoD_v2, unsigned long long target, unsigned long long source,     \
    size_t bytes)                                                              \
  X(cuMemcpyDtoH_v2, void *target, unsigned long long source, size_t bytes)

namespace mlir::tile::runtime::cuda {

enum Result : int {
  Success = 0,
  InvalidValue = 1,
  OutOfMemory = 2,
  InvalidImage = 200,
  NoBinaryForGpu = 209,
  InvalidPtx = 218,
  JitCompilerNotFound = 221,
  UnsupportedPtxVersion = 222,
  NotFound = 500,
};

enum DeviceAttribute : int {
  MultiprocessorCount = 16,
  CacheBytes = 38,
  ComputeCapabilityMajor = 75,
  ComputeCapabilityMinor = 76,
  SharedBytesOfMultiprocessor = 81,
};

enum FunctionAttribute : int { MaxDynamicSharedBytes = 8 };

enum JitOption : int { ErrorLogBuffer = 5, ErrorLogBufferSize = 6 };

enum JitInput : int { Cubin = 0, Ptx = 1, Archive = 4 };

enum Limit : int { PendingLaunches = 4 };

enum PoolAttribute : int { ReleaseThreshold = 4 };

struct PoolProperties {
  /// Pinned memory, with no handle for other processes, on a device.
  int allocationType = 1, handleTypes = 0, locationType = 1;
  int device = 0;
  void *securityAttributes = nullptr;
  unsigned char reserved[64] = {};
};

enum TensorMapType : int {
  UInt8 = 0,
  UInt16 = 1,
  UInt32 = 2,
  UInt64 = 4,
  TFloat32 = 11
};
enum TensorMapInterleave : int { NoInterleave = 0 };
enum TensorMapSwizzle : int { NoSwizzle, Swizzle32, Swizzle64, Swizzle128 };
enum TensorMapPromotion : int { Promote128 = 2 };
enum TensorMapFill : int { FillWithZero = 0 };

enum LaunchAttributeId : int {
  Cooperative = 2,
  ClusterDimension = 4,
  ProgrammaticStreamSerialization = 6
};

struct LaunchAttribute {
  LaunchAttributeId id;
  alignas(8) unsigned value[16];
};

struct LaunchConfig {
  unsigned grid[3], block[3];
  unsigned sharedBytes;
  void *stream;
  const LaunchAttribute *attributes;
  unsigned numAttributes;
};

} // namespace mlir::tile::runtime::cuda

#endif // TILE_LIB_RUNTIME_CUDAAPI_H
