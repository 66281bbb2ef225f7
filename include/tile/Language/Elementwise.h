//===- Elementwise.h - Making, converting and computing ---------*- C++ -*-===//

#ifndef TILE_LANGUAGE_ELEMENTWISE_H
#define TILE_LANGUAGE_ELEMENTWISE_H

#include "tile/Language/Tile.h"

namespace tilec {

template <typename T, int64_t... Extents, detail::Operand X>
Tile<T, Extents...> full(const X &value,
                         detail::Place place = detail::Place::current()) {
  using Result = Tile<T, Extents...>;
  detail::check_elements<T, X>();
  static_assert(detail::shape_of<X>.rank == 0, "expected a scalar");
  return Result(detail::fe::full(detail::at(place), Result::shape.to_vector(),
                                 detail::unwrap(value), detail::dtype<T>));
}

template <typename T, int64_t... Extents>
Tile<T, Extents...> zeros(detail::Place place = detail::Place::current()) {
  return {false, place};
}

template <typename T, int64_t... Extents>
Tile<T, Extents...> ones(detail::Place place = detail::Place::current()) {
  return {true, place};
}

/// 0, 1, and so on.
template <typename T, int64_t Size>
Tile<T, Size> arange(detail::Place place = detail::Place::current()) {
  return Tile<T, Size>(detail::fe::arange(
      detail::at(place), Size, detail::dtype<T>, int64_t(0), int64_t(1)));
}

template <typename To, typename T, int64_t... Extents>
Tile<To, Extents...> astype(const Tile<T, Extents...> &x,
                            detail::Place place = detail::Place::current()) {
  return Tile<To, Extents...>(
      detail::fe::astype(detail::at(place), x.get(), detail::dtype<To>));
}

template <typename To, typename T, int64_t... Extents>
Tile<To, Extents...> bitcast(const Tile<T, Extents...> &x,
                             detail::Place place = detail::Place::current()) {
  static_assert(sizeof(To) == sizeof(T), "expected types of the same width");
  return Tile<To, Extents...>(
      detail::fe::bitcast(detail::at(place), x.get(), detail::dtype<To>));
}

template <detail::AnyTile Condition, detail::Operand X, detail::Operand Y>
auto where(const Condition &condition, const X &x, const Y &y,
           detail::Place place = detail::Place::current()) {
  using namespace detail;
  check_elements<bool, Condition>();
  return TileOf<CommonElement<X, Y>,
                broadcast<Condition::shape, shape_of<X>, shape_of<Y>>()>(
      fe::where(at(place), condition.get(), unwrap(x), unwrap(y)));
}

template <detail::AnyTile X>
X abs(const X &x, detail::Place place = detail::Place::current()) {
  detail::check_arithmetic<typename X::element_type>();
  return X(
      detail::fe::unary(detail::at(place), detail::fe::Unary::Abs, x.get()));
}

#define TILEC_MATH(name, kind, Result)                                         \
  template <typename T, int64_t... Extents>                                    \
  Tile<Result, Extents...> name(const Tile<T, Extents...> &x,                  \
                                detail::Place place =                          \
                                    detail::Place::current()) {                \
    using namespace detail;                                                    \
    check_arithmetic<T>();                                                     \
    static_assert(fe::isFloat(dtype<T>), #name " expected floats");            \
    return Tile<Result, Extents...>(                                           \
        fe::unary(at(place), fe::Unary::kind, x.get()));                       \
  }
TILEC_MATH(ceil, Ceil, T)
TILEC_MATH(cos, Cos, T)
TILEC_MATH(cosh, Cosh, T)
TILEC_MATH(erf, Erf, T)
TILEC_MATH(exp, Exp, T)
TILEC_MATH(exp2, Exp2, T)
TILEC_MATH(expm1, Expm1, T)
TILEC_MATH(floor, Floor, T)
TILEC_MATH(isinf, IsInf, bool)
TILEC_MATH(isnan, IsNaN, bool)
TILEC_MATH(log, Log, T)
TILEC_MATH(log1p, Log1p, T)
TILEC_MATH(log2, Log2, T)
TILEC_MATH(round, Round, T)
TILEC_MATH(rsqrt, Rsqrt, T)
TILEC_MATH(sin, Sin, T)
TILEC_MATH(sinh, Sinh, T)
TILEC_MATH(sqrt, Sqrt, T)
TILEC_MATH(tan, Tan, T)
TILEC_MATH(tanh, Tanh, T)
#undef TILEC_MATH

#define TILEC_BINARY(name, kind)                                               \
  template <detail::Operand X, detail::Operand Y>                              \
    requires(detail::AnyTile<X> || detail::AnyTile<Y>)                         \
  auto name(const X &x, const Y &y,                                            \
            detail::Place place = detail::Place::current()) {                  \
    return detail::combine<detail::fe::Binary::kind>(x, y, place);             \
  }
TILEC_BINARY(atan2, Atan2)
TILEC_BINARY(cdiv, CeilDiv)
TILEC_BINARY(maximum, Maximum)
TILEC_BINARY(minimum, Minimum)
TILEC_BINARY(pow, Pow)
// These round down, as Python does. `/` and `%` would promise otherwise.
TILEC_BINARY(floordiv, FloorDiv)
TILEC_BINARY(mod, Mod)
#undef TILEC_BINARY

/// On the host: `x / y`, rounded up.
constexpr int64_t cdiv(int64_t x, int64_t y) {
  return x / y + (x % y != 0 && (x < 0) == (y < 0));
}

/// Stops the kernel, and fails its launch, unless every element is true.
template <int64_t... Extents>
void assert_(const Tile<bool, Extents...> &condition,
             const std::string &message,
             detail::Place place = detail::Place::current()) {
  detail::fe::assertTrue(detail::at(place), condition.get(), message);
}

namespace detail {
struct Format {
  Format(const char *text, Place place = Place::current())
      : text(text), place(place) {}

  const char *text;
  Place place;
};
} // namespace detail

/// `format` is C's, and `%v` suits any type.
template <detail::Operand... Values>
void printf(detail::Format format, const Values &...values) {
  detail::fe::print(detail::at(format.place), format.text,
                    {detail::unwrap(values)...});
}

} // namespace tilec

#endif // TILE_LANGUAGE_ELEMENTWISE_H
