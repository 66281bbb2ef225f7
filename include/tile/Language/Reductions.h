//===- Reductions.h - Reductions, scans and products ------------*- C++ -*-===//

#ifndef TILE_LANGUAGE_REDUCTIONS_H
#define TILE_LANGUAGE_REDUCTIONS_H

#include "tile/Language/Tile.h"

namespace tilec {

/// As in `sum<1, keepdims>(x)`: the axis stays, with an extent of 1.
inline constexpr bool keepdims = true;

namespace detail {

template <typename T, auto S, int Axis, bool KeepDims>
using Reduced = TileOf<T, KeepDims ? S.with(get_axis<Axis, S.rank>(), 1)
                                   : S.without(get_axis<Axis, S.rank>())>;

template <typename T>
constexpr void check_numbers() {
  check_arithmetic<T>();
  static_assert(!std::is_same_v<T, bool>,
                "expected numbers, got bools; convert with astype");
}

/// Builds a combiner's body, and returns its result.
template <typename T, typename Function>
fe::Operand build_combiner(const fe::Tile &x, Function &function,
                           const Place &place) {
  std::vector<fe::Tile> pair = at(place).beginCombiner({x});
  static_assert(
      std::is_same_v<std::invoke_result_t<Function &, Scalar<T>, Scalar<T>>,
                     Scalar<T>>,
      "expected the function to return a scalar of the tile's element type");
  return build_value(
      [&] { return function(Scalar<T>(pair[0]), Scalar<T>(pair[1])).get(); },
      "the function that combines", place);
}

template <auto X, auto Y>
constexpr Shape get_product_shape() {
  static_assert(X.rank >= 2 && Y.rank >= 2, "expected matrices");
  static_assert(X.from_end(0) == Y.from_end(1),
                "expected as many columns on the left as rows on the right");
  if constexpr (X.rank >= 2 && Y.rank >= 2)
    return broadcast<X.with(X.rank - 1, 1), Y.with(Y.rank - 2, 1)>();
  return {};
}

} // namespace detail

/// Along one axis or, with none named, over the whole tile.
#define TILEC_REDUCTION(name, kind)                                            \
  template <int Axis, bool KeepDims = false, detail::AnyTile X>                \
  auto name(const X &x, detail::Place place = detail::Place::current()) {      \
    using namespace detail;                                                    \
    check_numbers<typename X::element_type>();                                 \
    return Reduced<typename X::element_type, X::shape, Axis, KeepDims>(        \
        fe::reduce(at(place), fe::Binary::kind, x.get(), fe::Shape{Axis},      \
                   KeepDims));                                                 \
  }                                                                            \
  template <typename T, int64_t... Extents>                                    \
  Scalar<T> name(const Tile<T, Extents...> &x,                                 \
                 detail::Place place = detail::Place::current()) {             \
    using namespace detail;                                                    \
    check_numbers<T>();                                                        \
    return Scalar<T>(fe::reduce(at(place), fe::Binary::kind, x.get(),          \
                                std::nullopt, false));                         \
  }
TILEC_REDUCTION(sum, Add)
TILEC_REDUCTION(prod, Mul)
TILEC_REDUCTION(max, Maximum)
TILEC_REDUCTION(min, Minimum)
#undef TILEC_REDUCTION

/// The first position of the largest, or least, element along the axis.
#define TILEC_SEARCH(name, kind)                                               \
  template <int Axis, bool KeepDims = false, detail::AnyTile X>                \
  auto name(const X &x, detail::Place place = detail::Place::current()) {      \
    using namespace detail;                                                    \
    check_numbers<typename X::element_type>();                                 \
    return Reduced<int32_t, X::shape, Axis, KeepDims>(fe::argReduce(           \
        at(place), fe::Binary::kind, x.get(), Axis, KeepDims, false));         \
  }
TILEC_SEARCH(argmax, Maximum)
TILEC_SEARCH(argmin, Minimum)
#undef TILEC_SEARCH

#define TILEC_SCAN(name, kind)                                                 \
  template <int Axis, bool Reverse = false, detail::AnyTile X>                 \
  X name(const X &x, detail::Place place = detail::Place::current()) {         \
    using namespace detail;                                                    \
    check_numbers<typename X::element_type>();                                 \
    return X(fe::scan(at(place), fe::Binary::kind, x.get(),                    \
                      get_axis<Axis, X::shape.rank>(), Reverse));              \
  }
TILEC_SCAN(cumsum, Add)
TILEC_SCAN(cumprod, Mul)
#undef TILEC_SCAN

/// Combines the elements along an axis, in any order, by a `function` of two
/// scalars.
template <int Axis, bool KeepDims = false, detail::AnyTile X, typename Function,
          detail::Number Identity>
auto reduce(const X &x, Function function, Identity identity,
            detail::Place place = detail::Place::current()) {
  using namespace detail;
  using T = typename X::element_type;
  fe::Operand combined = build_combiner<T>(x.get(), function, place);
  return Reduced<T, X::shape, Axis, KeepDims>(fe::endReduce(
      at(place), {combined}, {unwrap(identity)}, Axis, KeepDims)[0]);
}

/// The running results of an associative `function` of two scalars.
template <int Axis, bool Reverse = false, detail::AnyTile X, typename Function,
          detail::Number Identity>
X scan(const X &x, Function function, Identity identity,
       detail::Place place = detail::Place::current()) {
  using namespace detail;
  fe::Operand combined =
      build_combiner<typename X::element_type>(x.get(), function, place);
  return X(fe::endScan(at(place), {combined}, {unwrap(identity)},
                       get_axis<Axis, X::shape.rank>(), Reverse)[0]);
}

/// The matrix product of `x` and `y`, added to `total` in its element type.
/// Axes before the last two are a batch.
template <detail::AnyTile X, detail::AnyTile Y, detail::AnyTile Total>
Total mma(const X &x, const Y &y, const Total &total,
          detail::Place place = detail::Place::current()) {
  using namespace detail;
  check_elements<typename X::element_type, Y>();
  static_assert(get_product_shape<X::shape, Y::shape>() == Total::shape,
                "expected an accumulator of the product's shape");
  return Total(fe::mma(at(place), x.get(), y.get(), total.get()));
}

template <detail::AnyTile X, detail::AnyTile Y>
auto matmul(const X &x, const Y &y,
            detail::Place place = detail::Place::current()) {
  using namespace detail;
  return TileOf<CommonElement<X, Y>, get_product_shape<X::shape, Y::shape>()>(
      fe::matmul(at(place), x.get(), y.get()));
}

} // namespace tilec

#endif // TILE_LANGUAGE_REDUCTIONS_H
