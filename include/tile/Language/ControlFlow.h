//===- ControlFlow.h - Loops and branches at run time -----------*- C++ -*-===//

#ifndef TILE_LANGUAGE_CONTROLFLOW_H
#define TILE_LANGUAGE_CONTROLFLOW_H

#include "tile/Language/Tile.h"

#include <functional>

namespace tilec {
namespace detail {

/// A counted loop. Its body is built once to find the variables that it assigns
/// to and, if there are any, again to carry them.
class Loop {
public:
  Loop(fe::Operands bounds, const Place &place);
  Loop(const Loop &) = delete;
  ~Loop();

  void begin();
  void end_pass();
  /// Null once the loop is built.
  const fe::Tile *get_counter() const;

private:
  struct State;
  std::unique_ptr<State> state;
};

template <typename Counter>
class Range {
public:
  struct End {};
  struct Iterator {
    Scalar<Counter> operator*() const {
      return Scalar<Counter>(fe::astype(
          at(range->place), *range->loop.get_counter(), dtype<Counter>));
    }
    void operator++() { range->loop.end_pass(); }
    bool operator==(End) const { return !range->loop.get_counter(); }

    Range *range;
  };

  Range(fe::Operands bounds, const Place &place)
      : loop(std::move(bounds), place), place(place) {}

  Iterator begin() {
    loop.begin();
    return {this};
  }
  End end() { return {}; }

private:
  Loop loop;
  Place place;
};

template <typename X>
inline constexpr bool fits_int32 = sizeof(X) < 4 || std::is_same_v<X, int32_t>;
template <typename T>
inline constexpr bool fits_int32<Scalar<T>> = fits_int32<T>;

void build_if(const fe::Tile &condition, const std::function<void()> &then,
              const std::function<void()> &otherwise, const Place &place);
void build_while(const std::function<fe::Tile()> &condition,
                 const std::function<void()> &body, const Place &place);
void build_critical(const fe::ElementAccess &lock,
                    const std::function<void()> &body, const Place &place);

template <typename Condition>
constexpr void check_condition() {
  static_assert(std::is_same_v<Condition, Scalar<bool>>,
                "expected a condition to be a bool scalar");
}

template <typename Body>
constexpr void check_body() {
  static_assert(std::is_void_v<std::invoke_result_t<Body>>,
                "expected a body that returns nothing; assign to a variable");
}

} // namespace detail

/// `for (auto i : range(...))` is a loop in the kernel, over Python's range.
/// Its counter is `int32_t` if that holds the types of all three.
template <detail::Operand Start, detail::Operand Stop,
          detail::Operand Step = int32_t>
auto range(const Start &start, const Stop &stop, const Step &step = 1,
           detail::Place place = detail::Place::current()) {
  using namespace detail;
  using Counter = std::conditional_t<fits_int32<Start> && fits_int32<Stop> &&
                                         fits_int32<Step>,
                                     int32_t, int64_t>;
  return Range<Counter>(
      {unwrap_position(start), unwrap_position(stop), unwrap_position(step)},
      place);
}

template <detail::Operand Stop>
auto range(const Stop &stop, detail::Place place = detail::Place::current()) {
  return range(0, stop, 1, place);
}

/// A branch in the kernel. Its bodies give their results by assigning.
template <detail::AnyTile Condition, std::invocable Then,
          std::invocable Otherwise>
void if_(const Condition &condition, Then then, Otherwise otherwise,
         detail::Place place = detail::Place::current()) {
  detail::check_condition<Condition>();
  detail::check_body<Then>();
  detail::check_body<Otherwise>();
  detail::build_if(condition.get(), std::ref(then), std::ref(otherwise), place);
}

template <detail::AnyTile Condition, std::invocable Then>
void if_(const Condition &condition, Then then,
         detail::Place place = detail::Place::current()) {
  if_(condition, std::move(then), [] {}, place);
}

/// A loop in the kernel, for as long as `condition()`, which assigns to
/// nothing, is true.
template <std::invocable Condition, std::invocable Body>
void while_(Condition condition, Body body,
            detail::Place place = detail::Place::current()) {
  detail::check_condition<std::invoke_result_t<Condition>>();
  detail::check_body<Body>();
  detail::build_while([&] { return condition().get(); }, std::ref(body), place);
}

} // namespace tilec

#endif // TILE_LANGUAGE_CONTROLFLOW_H
