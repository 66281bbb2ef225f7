//===- ControlFlow.cpp - Carrying the variables that a body assigns to ----===//

#include "tile/Language/ControlFlow.h"
#include "Tracer.h"

#include "llvm/ADT/STLExtras.h"

using namespace tilec;
using namespace tilec::detail;

namespace {
/// The variables that a loop or branch gives new values to.
class Carried {
public:
  /// Returns whether any is new.
  bool add(const Bindings &bindings) {
    size_t before = cells.size();
    for (const CellRef &cell : llvm::make_first_range(bindings))
      if (!llvm::is_contained(cells, cell))
        cells.push_back(cell);
    return cells.size() > before;
  }

  /// Their values after a body that left `bindings`.
  fe::Variables read(const Bindings &bindings = {}) const {
    fe::Variables values;
    for (const CellRef &cell : cells) {
      auto found = llvm::find_if(
          bindings, [&](const auto &binding) { return binding.first == cell; });
      values.emplace_back(found == bindings.end() ? cell->tile : found->second);
    }
    return values;
  }

  void write(llvm::ArrayRef<fe::Variable> values) const {
    for (auto [cell, value] : llvm::zip_equal(cells, values))
      Tracer::getCurrent().assign(cell, std::get<fe::Tile>(value));
  }

  /// Whether a loop's body has shown more variables, and so must be built
  /// again.
  bool needsAnotherPass(const Bindings &bindings, const Place &place) {
    bool isFirstPass = cells.empty();
    if (!add(bindings))
      return false;
    fe::KernelBuilder &builder = at(place);
    if (!isFirstPass)
      throw Tracer::getCurrent().makeError(
          "expected the loop's body to assign to the same variables each time "
          "that it is built");
    builder.abandon();
    return true;
  }

private:
  std::vector<CellRef> cells;
};
} // namespace

struct Loop::State {
  void beginPass() {
    fe::Variables values =
        at(place).beginFor(bounds[0], bounds[1], bounds[2], carried.read());
    counter = std::get<fe::Tile>(values.front());
    tracer.beginBody();
    carried.write(llvm::ArrayRef(values).drop_front());
  }

  Tracer &tracer;
  fe::Operands bounds;
  Place place;
  Carried carried = {};
  std::optional<fe::Tile> counter = std::nullopt;
};

Loop::Loop(fe::Operands bounds, const Place &place)
    : state(std::make_unique<State>(
          State{Tracer::getCurrent(), std::move(bounds), place})) {}

Loop::~Loop() {
  if (state->counter)
    state->tracer.deferError(state->place,
                             "break, return and exceptions cannot leave a loop "
                             "over a range; use while_");
}

void Loop::begin() {
  state->carried = {};
  state->beginPass();
}

void Loop::end_pass() {
  Bindings bindings = state->tracer.endBody();
  state->counter.reset();
  Carried &carried = state->carried;
  if (carried.needsAnotherPass(bindings, state->place))
    return state->beginPass();
  carried.write(at(state->place).endFor(carried.read(bindings), std::nullopt));
}

const fe::Tile *Loop::get_counter() const {
  return state->counter ? &*state->counter : nullptr;
}

fe::Tile detail::build_value(const std::function<fe::Tile()> &function,
                             const char *role, const Place &place) {
  Tracer &tracer = Tracer::getCurrent();
  tracer.beginBody();
  fe::Tile value = function();
  at(place);
  if (!tracer.endBody().empty())
    throw tracer.makeError(std::string("expected ") + role +
                           " to assign to no variable");
  return value;
}

void detail::build_if(const fe::Tile &condition,
                      const std::function<void()> &then,
                      const std::function<void()> &otherwise,
                      const Place &place) {
  Tracer &tracer = Tracer::getCurrent();
  Carried carried;
  auto buildArm = [&](const std::function<void()> &body) {
    at(place).beginArm();
    tracer.beginBody();
    body();
    Bindings bindings = tracer.endBody();
    carried.add(bindings);
    return std::pair(at(place).endArm(), bindings);
  };
  auto [first, firstBindings] = buildArm(then);
  auto [second, secondBindings] = buildArm(otherwise);
  carried.write(at(place).branch(condition, first, carried.read(firstBindings),
                                 second, carried.read(secondBindings)));
}

void detail::build_while(const std::function<fe::Tile()> &condition,
                         const std::function<void()> &body,
                         const Place &place) {
  Tracer &tracer = Tracer::getCurrent();
  Carried carried;
  Bindings bindings;
  do {
    fe::Variables values = at(place).beginWhile(carried.read());
    tracer.beginBody();
    carried.write(values);
    fe::Tile goesOn = build_value(condition, "the condition of while_", place);
    carried.write(at(place).continueWhile(goesOn));
    body();
    bindings = tracer.endBody();
  } while (carried.needsAnotherPass(bindings, place));
  carried.write(at(place).endWhile(carried.read(bindings)));
}

void detail::build_critical(const fe::ElementAccess &lock,
                            const std::function<void()> &body,
                            const Place &place) {
  Tracer &tracer = Tracer::getCurrent();
  fe::beginCritical(at(place), lock);
  tracer.beginBody();
  body();
  Bindings bindings = tracer.endBody();
  Carried carried;
  carried.add(bindings);
  carried.write(at(place).endCritical(carried.read(bindings)));
}
