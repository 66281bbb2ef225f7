//===- DLPack.h - The part of DLPack's ABI that we read ---------*- C++ -*-===//
//
// Version 1.3, which is newer than the header that distributions carry.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_PYTHON_NATIVE_DLPACK_H
#define TILE_PYTHON_NATIVE_DLPACK_H

#include <cstdint>

namespace mlir::tile::python::dlpack {

inline constexpr uint32_t kMajorVersion = 1;

enum DeviceType : int32_t { Cpu = 1, Cuda = 2, CudaHost = 3, CudaManaged = 13 };

enum TypeCode : uint8_t {
  Int = 0,
  UInt = 1,
  Float = 2,
  BFloat = 4,
  Bool = 6,
  Float8E4M3FN = 10,
  Float8E5M2 = 12,
  Float8E8M0FNU = 14,
};

enum Flag : uint64_t { ReadOnly = 1, IsCopy = 2 };

/// Also the start of what a capsule named "dltensor" holds.
struct Tensor {
  void *data;
  DeviceType deviceType;
  int32_t deviceId;
  int32_t rank;
  TypeCode code;
  uint8_t bits;
  uint16_t lanes;
  const int64_t *extents;
  /// In elements; null for a row-major array.
  const int64_t *strides;
  uint64_t byteOffset;
};

/// What a capsule named "dltensor_versioned" holds.
struct VersionedTensor {
  uint32_t majorVersion, minorVersion;
  void *owner;
  void *deleter;
  uint64_t flags;
  Tensor tensor;
};

/// What a type's `__dlpack_c_exchange_api__` holds.
struct ExchangeApi {
  uint32_t majorVersion, minorVersion;
  const ExchangeApi *older;
  void *allocate, *exportOwned, *importOwned;
  /// May be null. Returns 0, or else sets a Python error.
  int (*borrow)(void *object, Tensor *tensor);
};

} // namespace mlir::tile::python::dlpack

#endif // TILE_PYTHON_NATIVE_DLPACK_H
