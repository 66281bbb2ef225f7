//===- Tile.h - Tiles and their operators -----------------------*- C++ -*-===//

#ifndef TILE_LANGUAGE_TILE_H
#define TILE_LANGUAGE_TILE_H

#include "tile/Language/Trace.h"

#include <utility>

namespace tilec {

template <typename T, int64_t... Extents>
class Tile;

template <typename T>
using Scalar = Tile<T>;

namespace detail {

template <typename X>
inline constexpr bool is_tile = false;
template <typename T, int64_t... Extents>
inline constexpr bool is_tile<Tile<T, Extents...>> = true;

template <typename X>
concept AnyTile = is_tile<X>;
/// A number takes the element type of the tile that it meets.
template <typename X>
concept Number = std::is_arithmetic_v<X>;
template <typename X>
concept Operand = AnyTile<X> || Number<X>;

template <typename X>
inline constexpr Shape shape_of = {};
template <AnyTile X>
inline constexpr Shape shape_of<X> = X::shape;

template <typename T, auto S, typename = std::make_index_sequence<S.rank>>
struct NameTile;
template <typename T, auto S, size_t... Axes>
struct NameTile<T, S, std::index_sequence<Axes...>> {
  using Type = Tile<T, S.extents[Axes]...>;
};
template <typename T, auto S>
using TileOf = typename NameTile<T, S>::Type;

template <Operand X>
fe::Operand unwrap(const X &x) {
  if constexpr (AnyTile<X>)
    return x.get();
  else if constexpr (std::is_same_v<X, bool>)
    return x;
  else if constexpr (std::is_floating_point_v<X>)
    return double(x);
  else if (x > 0 && uint64_t(x) > INT64_MAX)
    return uint64_t(x);
  else
    return int64_t(x);
}

/// Checks that `X` can stand where elements of `T` are wanted.
template <typename T, Operand X>
constexpr void check_elements() {
  if constexpr (AnyTile<X>)
    static_assert(dtype<typename X::element_type> == dtype<T>,
                  "expected the same element type; convert with astype");
  else
    static_assert(fe::isFloat(dtype<T>) || !std::is_floating_point_v<X>,
                  "expected an integer beside integer elements, got a float");
}

template <Operand X>
constexpr void check_integers() {
  if constexpr (AnyTile<X>)
    static_assert(fe::isInteger(dtype<typename X::element_type>),
                  "expected a position to be an integer");
  else
    static_assert(std::is_integral_v<X>,
                  "expected a position to be an integer");
}

template <Operand X>
fe::Operand unwrap_position(const X &x) {
  check_integers<X>();
  static_assert(shape_of<X>.rank == 0, "expected a position to be a scalar");
  return unwrap(x);
}

template <Operand X, Operand Y>
constexpr auto find_common_element() {
  if constexpr (AnyTile<X>) {
    check_elements<typename X::element_type, Y>();
    static_assert(!std::is_same_v<typename X::element_type, bool> ||
                      AnyTile<Y> || std::is_same_v<Y, bool>,
                  "expected a bool beside bools; convert with astype");
    return typename X::element_type{};
  } else if constexpr (AnyTile<Y>) {
    return find_common_element<Y, X>();
  } else if constexpr (std::is_same_v<X, bool> && std::is_same_v<Y, bool>) {
    return bool{};
  } else if constexpr (std::is_floating_point_v<decltype(X() + Y())>) {
    return float{};
  } else {
    return int32_t{};
  }
}
template <typename X, typename Y>
using CommonElement = decltype(find_common_element<X, Y>());

template <typename T>
constexpr void check_arithmetic() {
  static_assert(
      !fe::isRestricted(dtype<T>),
      "tfloat32 and 8-bit floats have no arithmetic; convert with astype");
}

template <fe::Binary Kind, typename T>
constexpr void check_binary() {
  using enum fe::Binary;
  check_arithmetic<T>();
  static_assert(fe::isFloat(dtype<T>) || (Kind != TrueDiv && Kind != Atan2),
                "expected floats; integers have floordiv and cdiv");
  static_assert(!fe::isFloat(dtype<T>) || Kind < And,
                "expected integers or bools for an operation on bits");
}

template <fe::Binary Kind, Operand X, Operand Y>
auto combine(const X &x, const Y &y, const Place &place) {
  using T = CommonElement<X, Y>;
  check_binary<Kind, T>();
  return TileOf<T, broadcast<shape_of<X>, shape_of<Y>>()>(
      fe::binary(at(place), Kind, unwrap(x), unwrap(y)));
}

template <fe::Comparison Kind, Operand X, Operand Y>
auto combine(const X &x, const Y &y, const Place &place) {
  check_arithmetic<CommonElement<X, Y>>();
  return TileOf<bool, broadcast<shape_of<X>, shape_of<Y>>()>(
      fe::compare(at(place), Kind, unwrap(x), unwrap(y)));
}

/// An operator has no default arguments, but the conversion of its operand may.
template <typename X>
struct Placed {
  Placed(const X &value, Place place = Place::current())
      : value(value), place(place) {}

  const X &value;
  Place place;
};

} // namespace detail

#define TILEC_OPERATOR(op, kind)                                               \
  template <detail::Operand Y>                                                 \
  friend auto operator op(Placed x, const Y &y) {                              \
    return detail::combine<detail::fe::kind>(x.value, y, x.place);             \
  }                                                                            \
  template <detail::Number X>                                                  \
  friend auto operator op(X x, Placed y) {                                     \
    return detail::combine<detail::fe::kind>(x, y.value, y.place);             \
  }

#define TILEC_UPDATING_OPERATOR(op, kind)                                      \
  TILEC_OPERATOR(op, kind)                                                     \
  Tile &operator op## = (const Update &y) {                                    \
    detail::check_binary<detail::fe::kind, T>();                               \
    return *this = Tile(detail::fe::binary(                                    \
               detail::at(y.place), detail::fe::kind, get(), y.operand));      \
  }

/// A value of the running kernel. Operands broadcast as in NumPy.
template <typename T, int64_t... Extents>
class Tile {
  static_assert(((Extents > 0) && ...), "expected positive extents");
  static_assert(sizeof...(Extents) <= detail::Shape::max_rank,
                "expected at most 8 axes");

  using Placed = detail::Placed<Tile>;

  /// The right side of `+=` and its kin.
  struct Update {
    template <detail::Operand Y>
    Update(const Y &y, detail::Place place = detail::Place::current())
        : operand(detail::unwrap(y)), place(place) {
      detail::find_common_element<Tile, Y>();
      static_assert(shape.join(detail::shape_of<Y>) == shape &&
                        detail::shape_of<Y>.join(shape) == shape,
                    "expected an update that keeps the tile's shape");
    }

    detail::fe::Operand operand;
    detail::Place place;
  };

public:
  using element_type = T;
  static constexpr detail::Shape shape = {sizeof...(Extents), {Extents...}};

  /// Each element is `number`.
  template <detail::Number X>
  Tile(X number, detail::Place place = detail::Place::current())
      : Tile(detail::fe::full(detail::at(place), shape.to_vector(),
                              detail::unwrap(number), detail::dtype<T>)) {
    detail::check_elements<T, X>();
  }

  explicit Tile(detail::fe::Tile tile)
      : variable(std::move(tile), detail::dtype<T>, shape) {}
  const detail::fe::Tile &get() const { return variable.get(); }

  template <detail::AnyTile X>
  Tile &operator=(const X &other) {
    static_assert(X::shape == shape &&
                      detail::dtype<typename X::element_type> ==
                          detail::dtype<T>,
                  "expected a variable to keep its element type and shape");
    return *this = Tile(other.get());
  }

  explicit operator bool() const {
    static_assert(sizeof(T) == 0, "a tile has no value until the kernel runs; "
                                  "use if_, while_ or where, and & or |");
    return false;
  }

  TILEC_UPDATING_OPERATOR(+, Binary::Add)
  TILEC_UPDATING_OPERATOR(-, Binary::Sub)
  TILEC_UPDATING_OPERATOR(*, Binary::Mul)
  TILEC_UPDATING_OPERATOR(/, Binary::TrueDiv)
  TILEC_UPDATING_OPERATOR(&, Binary::And)
  TILEC_UPDATING_OPERATOR(|, Binary::Or)
  TILEC_UPDATING_OPERATOR(^, Binary::Xor)
  TILEC_UPDATING_OPERATOR(<<, Binary::ShiftLeft)
  TILEC_UPDATING_OPERATOR(>>, Binary::ShiftRight)
  TILEC_OPERATOR(<, Comparison::Less)
  TILEC_OPERATOR(<=, Comparison::LessEqual)
  TILEC_OPERATOR(>, Comparison::Greater)
  TILEC_OPERATOR(>=, Comparison::GreaterEqual)
  TILEC_OPERATOR(==, Comparison::Equal)
  TILEC_OPERATOR(!=, Comparison::NotEqual)

  friend Tile operator-(Placed x) {
    detail::check_arithmetic<T>();
    return apply(detail::fe::Unary::Negative, x);
  }
  friend Tile operator~(Placed x) {
    static_assert(!detail::fe::isFloat(detail::dtype<T>),
                  "expected integers or bools for an operation on bits");
    return apply(detail::fe::Unary::Invert, x);
  }
  /// A conversion of the operand would be no better than that to bool.
  Tile operator!() const {
    static_assert(std::is_same_v<T, bool>, "expected bools");
    return apply(detail::fe::Unary::Invert,
                 {*this, detail::get_latest_place()});
  }

private:
  static Tile apply(detail::fe::Unary kind, Placed x) {
    return Tile(detail::fe::unary(detail::at(x.place), kind, x.value.get()));
  }

  detail::Variable variable;
};

#undef TILEC_OPERATOR
#undef TILEC_UPDATING_OPERATOR

/// One integer or integer scalar for each axis, as in `{i, 0}`.
template <int Rank>
struct Index {
  template <detail::Operand... Positions>
  Index(const Positions &...positions)
      : positions{detail::unwrap_position(positions)...} {
    static_assert(sizeof...(Positions) == Rank,
                  "expected one position for each axis");
  }
  Index(const Index &) = default;
  /// Loops and branches carry only tiles.
  Index &operator=(const Index &) = delete;

  detail::fe::Operands positions;
};

} // namespace tilec

#endif // TILE_LANGUAGE_TILE_H
