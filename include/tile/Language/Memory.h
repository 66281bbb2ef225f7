//===- Memory.h - The grid, arrays and their accesses -----------*- C++ -*-===//

#ifndef TILE_LANGUAGE_MEMORY_H
#define TILE_LANGUAGE_MEMORY_H

#include "tile/Language/Tile.h"

#include <tuple>

namespace tilec {

/// This block's position along axis 0, 1 or 2 of the grid.
inline Scalar<int32_t> bid(int axis,
                           detail::Place place = detail::Place::current()) {
  return Scalar<int32_t>(detail::fe::blockId(detail::at(place), axis));
}

inline Scalar<int32_t>
num_blocks(int axis, detail::Place place = detail::Place::current()) {
  return Scalar<int32_t>(detail::fe::numBlocks(detail::at(place), axis));
}

/// Returns `x`, which the kernel promises to be a multiple of `divisor`.
template <typename T>
Scalar<T> assume_divisible_by(const Scalar<T> &x, int64_t divisor,
                              detail::Place place = detail::Place::current()) {
  return Scalar<T>(detail::fe::assumeDivisible(
      detail::at(place), detail::unwrap_position(x), divisor));
}

/// A kernel's view of strided memory, which it may write to unless `T` is
/// const. Its extents and strides are of type `Size`.
template <typename T, int Rank, typename Size = int32_t>
class Array {
  static_assert(std::is_same_v<Size, int32_t> || std::is_same_v<Size, int64_t>,
                "expected sizes of int32_t or int64_t");

public:
  using element_type = std::remove_const_t<T>;
  using size_type = Size;
  static constexpr int rank = Rank;
  static constexpr bool is_writable = !std::is_const_v<T>;

  explicit Array(detail::fe::Array array) : array(std::move(array)) {}
  Array(const Array &) = default;
  /// Loops and branches carry only tiles.
  Array &operator=(const Array &) = delete;

  operator Array<const T, Rank, Size>() const
    requires is_writable
  {
    return Array<const T, Rank, Size>(array);
  }

  Scalar<Size> shape(int axis,
                     detail::Place place = detail::Place::current()) const {
    return to_size(detail::fe::getExtent(detail::at(place), array, axis),
                   place);
  }

  /// In elements.
  Scalar<Size> stride(int axis,
                      detail::Place place = detail::Place::current()) const {
    return to_size(detail::fe::getStride(detail::at(place), array, axis),
                   place);
  }

  /// The part from `start` up to `stop` along `axis`, clamped to the array.
  template <detail::Operand Start, detail::Operand Stop>
  Array slice(int axis, const Start &start, const Stop &stop,
              detail::Place place = detail::Place::current()) const {
    using namespace detail;
    return Array(fe::sliceArray(at(place), array, axis, unwrap_position(start),
                                unwrap_position(stop)));
  }

  const detail::fe::Array &get() const { return array; }

private:
  static Scalar<Size> to_size(const detail::fe::Operand &size,
                              const detail::Place &place) {
    return Scalar<Size>(
        detail::fe::astype(detail::at(place), size, detail::dtype<Size>));
  }

  detail::fe::Array array;
};

/// Which tile of an array: `{i, j}` counts tiles, and `offset(i, j)` elements.
template <int Rank>
struct Position : Index<Rank> {
  using Index<Rank>::Index;

  bool counts_elements = false;
};

template <detail::Operand... Positions>
Position<sizeof...(Positions)> offset(const Positions &...positions) {
  Position<sizeof...(Positions)> position(positions...);
  position.counts_elements = true;
  return position;
}

namespace detail {

template <typename A>
concept AnyArray = requires { A::is_writable; };

template <AnyArray A, auto S>
fe::TileAccess locate(const A &array, const Position<A::rank> &position) {
  static_assert(S.rank == A::rank || S.rank == 0,
                "expected a scalar, or a tile with as many axes as the array");
  return {array.get(),
          position.positions,
          {},
          fe::Shape(position.counts_elements ? A::rank : 0, 1)};
}

template <AnyArray A, Operand Value>
constexpr void check_write() {
  static_assert(A::is_writable, "expected an array that is not const");
  check_elements<typename A::element_type, Value>();
}

/// The elements that a tile of indices, or a tuple of one for each axis, picks.
template <typename Indices>
struct Picks : Picks<std::tuple<Indices>> {};

template <typename... Indices>
struct Picks<std::tuple<Indices...>> {
  static constexpr Shape shape = broadcast<shape_of<Indices>...>();

  template <AnyArray A, Operand Mask>
  static fe::ElementAccess locate(const A &array,
                                  const std::tuple<Indices...> &indices,
                                  const Mask &mask) {
    static_assert(sizeof...(Indices) == A::rank,
                  "expected indices for each axis of the array");
    (check_integers<Indices>(), ...);
    check_elements<bool, Mask>();
    check_fits<Mask>();
    fe::ElementAccess access = {
        array.get(),
        std::apply(
            [](const auto &...each) { return fe::Operands{unwrap(each)...}; },
            indices),
        unwrap(mask)};
    if constexpr (Number<Mask>)
      if (mask)
        access.mask.reset();
    return access;
  }

  template <Operand X>
  static constexpr void check_fits() {
    static_assert(shape_of<X>.join(shape) == shape,
                  "expected a shape that broadcasts to that of the indices");
  }
};

} // namespace detail

/// How many tiles of this shape cover the array along `axis`.
template <int64_t... Extents, detail::AnyArray A>
auto num_tiles(const A &array, int axis,
               detail::Place place = detail::Place::current()) {
  static_assert(sizeof...(Extents) == A::rank,
                "expected one extent for each axis");
  return Scalar<typename A::size_type>(detail::fe::countTiles(
      detail::at(place), array.get(), axis, {Extents...}, {}));
}

/// Elements outside the array are unspecified. With no extents, reads one
/// element.
template <int64_t... Extents, detail::AnyArray A>
auto load(const A &array, const Position<A::rank> &position,
          detail::Place place = detail::Place::current()) {
  using namespace detail;
  using Result = Tile<typename A::element_type, Extents...>;
  return Result(fe::load(at(place), locate<A, Result::shape>(array, position),
                         {Extents...}, std::nullopt));
}

/// Elements outside the array are `padding`.
template <int64_t... Extents, detail::AnyArray A, detail::Operand Padding>
auto load(const A &array, const Position<A::rank> &position,
          const Padding &padding,
          detail::Place place = detail::Place::current()) {
  using namespace detail;
  using Result = Tile<typename A::element_type, Extents...>;
  check_elements<typename A::element_type, Padding>();
  return Result(fe::load(at(place), locate<A, Result::shape>(array, position),
                         {Extents...}, unwrap(padding)));
}

/// Writes `tile` where `load` would read it. Elements outside the array are
/// dropped.
template <detail::AnyArray A, detail::Operand X>
void store(const A &array, const Position<A::rank> &position, const X &tile,
           detail::Place place = detail::Place::current()) {
  using namespace detail;
  check_write<A, X>();
  fe::store(at(place), locate<A, shape_of<X>>(array, position), unwrap(tile));
}

// `indices` is a tile or, for an array of several axes, a `std::tuple` of them,
// which broadcast. Elements that are masked or outside the array are left out.

template <detail::AnyArray A, typename Indices, detail::Operand Padding = bool,
          detail::Operand Mask = bool>
auto gather(const A &array, const Indices &indices,
            const Padding &padding = false, const Mask &mask = true,
            detail::Place place = detail::Place::current()) {
  using namespace detail;
  check_elements<typename A::element_type, Padding>();
  return TileOf<typename A::element_type, Picks<Indices>::shape>(
      fe::gather(at(place), Picks<Indices>::locate(array, indices, mask),
                 unwrap(padding)));
}

template <detail::AnyArray A, typename Indices, detail::Operand X,
          detail::Operand Mask = bool>
void scatter(const A &array, const Indices &indices, const X &value,
             const Mask &mask = true,
             detail::Place place = detail::Place::current()) {
  using namespace detail;
  check_write<A, X>();
  Picks<Indices>::template check_fits<X>();
  fe::scatter(at(place), Picks<Indices>::locate(array, indices, mask),
              unwrap(value));
}

namespace detail {
/// As in Python, atomics acquire and release, across the device.
template <AnyArray A, typename Indices, Operand X>
fe::ElementAccess locate_atomic(const A &array, const Indices &indices) {
  check_write<A, X>();
  Picks<Indices>::template check_fits<X>();
  fe::ElementAccess access = Picks<Indices>::locate(array, indices, true);
  access.ordering = {fe::Order::AcquireRelease, fe::Scope::Device};
  return access;
}
} // namespace detail

/// These return the old values.
#define TILEC_ATOMIC(name, kind)                                               \
  template <detail::AnyArray A, typename Indices, detail::Operand X>           \
  auto name(const A &array, const Indices &indices, const X &value,            \
            detail::Place place = detail::Place::current()) {                  \
    using namespace detail;                                                    \
    return TileOf<typename A::element_type, Picks<Indices>::shape>(fe::atomic( \
        at(place), fe::Atomic::kind,                                           \
        locate_atomic<A, Indices, X>(array, indices), unwrap(value)));         \
  }
// NOLINTBEGIN(readability-identifier-naming)
TILEC_ATOMIC(atomic_add, Add)
TILEC_ATOMIC(atomic_and, And)
TILEC_ATOMIC(atomic_max, Max)
TILEC_ATOMIC(atomic_min, Min)
TILEC_ATOMIC(atomic_or, Or)
TILEC_ATOMIC(atomic_xchg, Exchange)
TILEC_ATOMIC(atomic_xor, Xor)
// NOLINTEND(readability-identifier-naming)
#undef TILEC_ATOMIC

template <detail::AnyArray A, typename Indices, detail::Operand Expected,
          detail::Operand Desired>
auto atomic_cas(const A &array, const Indices &indices,
                const Expected &expected, const Desired &desired,
                detail::Place place = detail::Place::current()) {
  using namespace detail;
  check_elements<typename A::element_type, Expected>();
  return TileOf<typename A::element_type, Picks<Indices>::shape>(
      fe::compareAndSwap(at(place),
                         locate_atomic<A, Indices, Desired>(array, indices),
                         unwrap(expected), unwrap(desired)));
}

} // namespace tilec

#endif // TILE_LANGUAGE_MEMORY_H
