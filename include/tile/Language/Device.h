//===- Device.h - Where kernels run, and its memory -------------*- C++ -*-===//

#ifndef TILE_LANGUAGE_DEVICE_H
#define TILE_LANGUAGE_DEVICE_H

#include "tile/Language/Types.h"

#include <array>
#include <memory>
#include <span>

namespace mlir::tile::runtime {
class GpuDriver;
} // namespace mlir::tile::runtime

namespace tilec {

class Device {
public:
  static Device cpu() { return {}; }
  /// The GPU of the thread's current CUDA context, or else the first.
  /// `stream` is a CUstream or a cudaStream_t.
  static Device cuda(void *stream = nullptr);
  /// "cpu", "cuda", or a simulated GPU such as "sim:sm_90a", which only one
  /// thread at a time may use.
  static Device named(std::string_view name);

  /// Waits for the launches so far, and throws if one has failed.
  void synchronize() const;

  /// Null for the CPU.
  const std::shared_ptr<mlir::tile::runtime::GpuDriver> &get_driver() const {
    return driver;
  }
  void *get_stream() const { return stream; }
  bool is_cuda() const { return has_cuda; }

private:
  std::shared_ptr<mlir::tile::runtime::GpuDriver> driver;
  void *stream = nullptr;
  bool has_cuda = false;
};

/// The argument for an `Array`: an address on the device, and strides in
/// elements.
template <typename T, int Rank>
struct View {
  operator View<const T, Rank>() const
    requires(!std::is_const_v<T>)
  {
    return {data, shape, strides};
  }

  T *data;
  std::array<int64_t, Rank> shape;
  std::array<int64_t, Rank> strides;
};

/// A dense view, in row-major order.
template <typename T, std::integral... Extents>
View<T, sizeof...(Extents)> view(T *data, Extents... extents) {
  View<T, sizeof...(Extents)> dense = {data, {int64_t(extents)...}, {}};
  uint64_t stride = 1;
  for (size_t axis = sizeof...(Extents); axis-- > 0;
       stride *= dense.shape[axis])
    dense.strides[axis] = stride;
  return dense;
}

namespace detail {
class Allocation {
public:
  Allocation(Device device, size_t count, size_t element_bytes);

  void *data() const { return memory.get(); }
  void copy_from(const void *source) const;
  void copy_to(void *target) const;
  void check_holds(std::span<const int64_t> shape) const;

  const size_t count;

private:
  Device device;
  size_t bytes;
  std::shared_ptr<void> memory;
};
} // namespace detail

/// Memory on a device, which copies of the buffer share. Memory from anywhere
/// else serves as well.
template <typename T>
class Buffer {
public:
  /// Its content is unspecified.
  Buffer(const Device &device, size_t count)
      : allocation(device, count, sizeof(T)) {}
  Buffer(const Device &device, std::span<const T> content)
      : Buffer(device, content.size()) {
    allocation.copy_from(content.data());
  }

  T *data() const { return static_cast<T *>(allocation.data()); }
  size_t size() const { return allocation.count; }

  /// A dense view, which must fit the buffer.
  template <std::integral... Extents>
  View<T, sizeof...(Extents)> view(Extents... extents) const {
    auto dense = tilec::view(data(), extents...);
    allocation.check_holds(dense.shape);
    return dense;
  }

  /// Waits for the device's launches, and copies the content to the host.
  std::vector<T> to_vector() const {
    static_assert(!std::is_same_v<T, bool>,
                  "std::vector<bool> holds no bools; use uint8_t");
    std::vector<T> content(size());
    allocation.copy_to(content.data());
    return content;
  }

private:
  detail::Allocation allocation;
};

template <typename T>
Buffer(const Device &, const std::vector<T> &) -> Buffer<T>;

} // namespace tilec

#endif // TILE_LANGUAGE_DEVICE_H
