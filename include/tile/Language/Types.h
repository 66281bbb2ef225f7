//===- Types.h - Element types, shapes and errors ---------------*- C++ -*-===//

#ifndef TILE_LANGUAGE_TYPES_H
#define TILE_LANGUAGE_TYPES_H

#include "tile/Frontend/Types.h"

#include <type_traits>

namespace tilec {

/// A mistake that only building or launching a kernel shows.
struct Error : std::runtime_error {
  using runtime_error::runtime_error;
};

// The host sees only the bits of these.
struct float16 {
  uint16_t bits;
};
struct bfloat16 {
  uint16_t bits;
};
struct tfloat32 {
  uint32_t bits;
};
struct float8_e4m3fn {
  uint8_t bits;
};
struct float8_e5m2 {
  uint8_t bits;
};

namespace detail {
namespace fe = mlir::tile::frontend;

template <typename T>
constexpr fe::DType get_dtype() {
  using enum fe::DType;
  if constexpr (std::is_same_v<T, bool>)
    return Bool;
  else if constexpr (std::is_integral_v<T> && sizeof(T) <= 8)
    return fe::DType(int(std::is_signed_v<T> ? Int8 : UInt8) +
                     __builtin_ctz(sizeof(T)));
  else if constexpr (std::is_same_v<T, float>)
    return Float32;
  else if constexpr (std::is_same_v<T, double>)
    return Float64;
  else if constexpr (std::is_same_v<T, float16>)
    return Float16;
  else if constexpr (std::is_same_v<T, bfloat16>)
    return BFloat16;
  else if constexpr (std::is_same_v<T, tfloat32>)
    return TFloat32;
  else if constexpr (std::is_same_v<T, float8_e4m3fn>)
    return Float8E4M3FN;
  else {
    static_assert(std::is_same_v<T, float8_e5m2>,
                  "expected elements of bool, an integer type, float, double "
                  "or one of tilec's narrow floats");
    return Float8E5M2;
  }
}

template <typename T>
inline constexpr fe::DType dtype = get_dtype<std::remove_const_t<T>>();

/// A shape that can be a template's argument. Templates take it as `auto`,
/// since g++ 12 crashes on `Shape`. Extents past the rank are zero.
struct Shape {
  static constexpr int max_rank = 8;

  int rank = 0;
  int64_t extents[max_rank] = {};

  constexpr bool operator==(const Shape &) const = default;

  constexpr int64_t size() const {
    int64_t product = 1;
    for (int axis = 0; axis < rank; ++axis)
      product *= extents[axis];
    return product;
  }

  constexpr Shape with(int axis, int64_t extent) const {
    Shape shape = *this;
    shape.extents[axis] = extent;
    return shape;
  }

  constexpr Shape without(int axis) const {
    Shape shape;
    for (int from = 0; from < rank; ++from)
      if (from != axis)
        shape.extents[shape.rank++] = extents[from];
    return shape;
  }

  /// The extent `distance` axes before the last; 1 if there is none.
  constexpr int64_t from_end(int distance) const {
    return distance < rank ? extents[rank - 1 - distance] : 1;
  }

  /// The shape that this and `other` broadcast to, if they do.
  constexpr Shape join(const Shape &other) const {
    Shape shape = {rank > other.rank ? rank : other.rank};
    for (int i = 0; i < shape.rank; ++i)
      shape.extents[shape.rank - 1 - i] =
          from_end(i) == 1 ? other.from_end(i) : from_end(i);
    return shape;
  }

  fe::Shape to_vector() const { return fe::Shape(extents, extents + rank); }
};

template <auto First, auto... Others>
constexpr Shape broadcast() {
  if constexpr (sizeof...(Others) == 0) {
    return First;
  } else {
    constexpr Shape rest = broadcast<Others...>();
    static_assert(First.join(rest) == rest.join(First),
                  "expected shapes that broadcast: from the last axis on, "
                  "extents must be equal or 1");
    return First.join(rest);
  }
}

/// An axis may count from the end.
template <int Axis, int Rank>
constexpr int get_axis() {
  static_assert(-Rank <= Axis && Axis < Rank, "expected an axis that exists");
  return Axis < -Rank || Axis >= Rank ? 0 : Axis < 0 ? Axis + Rank : Axis;
}

} // namespace detail
} // namespace tilec

#endif // TILE_LANGUAGE_TYPES_H
