//===- Shapes.h - Rearranging tiles -----------------------------*- C++ -*-===//

#ifndef TILE_LANGUAGE_SHAPES_H
#define TILE_LANGUAGE_SHAPES_H

#include "tile/Language/Tile.h"

namespace tilec {

template <int64_t... Extents, detail::AnyTile X>
auto reshape(const X &x, detail::Place place = detail::Place::current()) {
  using Result = Tile<typename X::element_type, Extents...>;
  static_assert(Result::shape.size() == X::shape.size(),
                "expected a shape with the same number of elements");
  return Result(detail::fe::reshape(detail::at(place), x.get(), {Extents...}));
}

template <int Axis, detail::AnyTile X>
auto expand_dims(const X &x, detail::Place place = detail::Place::current()) {
  using namespace detail;
  constexpr Shape shape = [] {
    Shape wider = {X::shape.rank + 1};
    for (int to = 0, from = 0; to < wider.rank; ++to)
      wider.extents[to] = to == get_axis<Axis, X::shape.rank + 1>()
                              ? 1
                              : X::shape.extents[from++];
    return wider;
  }();
  return TileOf<typename X::element_type, shape>(
      fe::expandDims(at(place), x.get(), Axis));
}

template <int64_t... Extents, detail::AnyTile X>
auto broadcast_to(const X &x, detail::Place place = detail::Place::current()) {
  using Result = Tile<typename X::element_type, Extents...>;
  static_assert(X::shape.join(Result::shape) == Result::shape,
                "expected a shape that the tile broadcasts to");
  return Result(
      detail::fe::broadcastTo(detail::at(place), x.get(), {Extents...}));
}

/// Axis `i` of the result is axis `Axes[i]` of `x`.
template <int... Axes, detail::AnyTile X>
auto permute(const X &x, detail::Place place = detail::Place::current()) {
  using namespace detail;
  constexpr int rank = X::shape.rank;
  static_assert(sizeof...(Axes) == rank &&
                    (0 | ... | (1 << get_axis<Axes, rank>())) ==
                        (1 << rank) - 1,
                "expected each axis once");
  return Tile<typename X::element_type,
              X::shape.extents[get_axis<Axes, rank>()]...>(
      fe::permute(at(place), x.get(), {Axes...}));
}

template <detail::AnyTile X>
auto transpose(const X &x, detail::Place place = detail::Place::current()) {
  return permute<1, 0>(x, place);
}

template <int Axis, detail::AnyTile X, detail::AnyTile Y>
auto cat(const X &x, const Y &y,
         detail::Place place = detail::Place::current()) {
  using namespace detail;
  constexpr int axis = get_axis<Axis, X::shape.rank>();
  static_assert(X::shape.with(axis, 0) == Y::shape.with(axis, 0),
                "expected the same extents along every other axis");
  return TileOf<CommonElement<X, Y>,
                X::shape.with(axis,
                              X::shape.extents[axis] + Y::shape.extents[axis])>(
      fe::concatenate(at(place), {x.get(), y.get()}, axis));
}

/// The elements from `Start` up to `Stop` along `Axis`.
template <int Axis, int64_t Start, int64_t Stop, detail::AnyTile X>
auto slice(const X &x, detail::Place place = detail::Place::current()) {
  using namespace detail;
  constexpr int axis = get_axis<Axis, X::shape.rank>();
  static_assert(0 <= Start && Start < Stop && Stop <= X::shape.extents[axis],
                "expected a slice inside the tile");
  fe::Subscripts subscripts(axis, fe::Interval{});
  subscripts.emplace_back(fe::Span{Start, Stop - Start});
  return TileOf<typename X::element_type, X::shape.with(axis, Stop - Start)>(
      fe::subscript(at(place), x.get(), subscripts));
}

/// Part number `index` of `x`, cut into parts of this shape.
template <int64_t... Extents, detail::AnyTile X>
auto extract(const X &x, const Index<X::shape.rank> &index,
             detail::Place place = detail::Place::current()) {
  static_assert(sizeof...(Extents) == X::shape.rank,
                "expected one extent for each axis");
  return Tile<typename X::element_type, Extents...>(detail::fe::extract(
      detail::at(place), x.get(), index.positions, {Extents...}));
}

/// A copy of `x` with `part` where `extract` would find it.
template <detail::AnyTile X, detail::AnyTile Part>
X insert(const X &x, const Index<X::shape.rank> &index, const Part &part,
         detail::Place place = detail::Place::current()) {
  detail::check_elements<typename X::element_type, Part>();
  return X(detail::fe::insert(detail::at(place), x.get(), index.positions,
                              part.get()));
}

/// Moves elements `distance` towards the end. Those that leave come round
/// again.
template <int Axis, detail::AnyTile X, detail::Operand Distance>
X roll(const X &x, const Distance &distance,
       detail::Place place = detail::Place::current()) {
  using namespace detail;
  return X(fe::roll(at(place), x.get(), unwrap_position(distance),
                    get_axis<Axis, X::shape.rank>(), std::nullopt));
}

/// As `roll`, but `fill` comes in.
template <int Axis, detail::AnyTile X, detail::Operand Distance,
          detail::Operand Fill>
X shift(const X &x, const Distance &distance, const Fill &fill,
        detail::Place place = detail::Place::current()) {
  using namespace detail;
  check_elements<typename X::element_type, Fill>();
  return X(fe::roll(at(place), x.get(), unwrap_position(distance),
                    get_axis<Axis, X::shape.rank>(), unwrap(fill)));
}

} // namespace tilec

#endif // TILE_LANGUAGE_SHAPES_H
