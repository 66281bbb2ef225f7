//===- Tracer.cpp - What building a kernel keeps track of -----------------===//

#include "Tracer.h"
#include "tile/Compiler/Compile.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace tilec;
using namespace tilec::detail;

static thread_local Tracer *currentTracer = nullptr;
static thread_local uint64_t births = 0;

static fe::SourcePosition toPosition(const Place &place) {
  return {place.file_name(), place.line(), place.column()};
}

static Error makeErrorAt(const Place &place, const std::string &text) {
  using mlir::tile::Message;
  return Error(
      Message{Message::Severity::Error, text, {toPosition(place)}}.str());
}

Tracer::Tracer(const std::string &name, const Place &place)
    : builder(name, toPosition(place)),
      outer(std::exchange(currentTracer, this)), latest(place) {}

Tracer::~Tracer() { currentTracer = outer; }

Tracer &Tracer::getCurrent() {
  if (!currentTracer)
    throw Error("tiles exist only inside a kernel's function, on the thread "
                "that builds it");
  return *currentTracer;
}

fe::KernelBuilder &Tracer::moveTo(const Place &place) {
  check();
  latest = place;
  builder.setPosition({toPosition(place)});
  return builder;
}

fe::KernelBuilder &detail::at(const Place &place) {
  if (!currentTracer)
    throw makeErrorAt(
        place, "tiles exist only inside a kernel's function; call its launch");
  return currentTracer->moveTo(place);
}

Place detail::get_latest_place() {
  return Tracer::getCurrent().getLatestPlace();
}

void Tracer::beginBody() { bodies.push_back({++births, {}}); }

Bindings Tracer::endBody() {
  check();
  Bindings bindings = std::move(bodies.back().earlier);
  bodies.pop_back();
  for (auto &[cell, tile] : bindings)
    std::swap(cell->tile, tile);
  return bindings;
}

void Tracer::assign(const CellRef &cell, fe::Tile tile) {
  // An outer body learns of it when the result of this one is assigned.
  if (!bodies.empty() && cell->birth < bodies.back().birth &&
      !llvm::is_contained(llvm::make_first_range(bodies.back().earlier), cell))
    bodies.back().earlier.emplace_back(cell, cell->tile);
  cell->tile = std::move(tile);
}

void Tracer::noteDestruction(const Variable::Cell &cell) {
  if (!bodies.empty() && cell.birth < bodies.back().birth)
    deferError(latest,
               "a tile from outside a loop or branch was destroyed in it, as "
               "by a container that grows; assign to it instead");
}

Error Tracer::makeError(const std::string &message) const {
  return makeErrorAt(latest, message);
}

void Tracer::deferError(const Place &place, const std::string &message) {
  if (!deferred)
    deferred = makeErrorAt(place, message);
}

void Tracer::check() const {
  if (deferred)
    throw *deferred;
}

Variable::Variable(fe::Tile tile, fe::DType dtype, const Shape &shape) {
  if (tile.dtype != dtype || tile.shape != shape.to_vector())
    throw Tracer::getCurrent().makeError(llvm::formatv(
        "expected a result of {0} and shape ({1}), got {2} and ({3})",
        fe::getName(dtype),
        llvm::make_range(shape.extents, shape.extents + shape.rank),
        fe::getName(tile.dtype), llvm::iterator_range(tile.shape)));
  cell = std::make_shared<Cell>(Cell{std::move(tile), ++births});
}

Variable::Variable(const Variable &other)
    : cell(std::make_shared<Cell>(Cell{other.get(), ++births})) {}

Variable &Variable::operator=(const Variable &other) {
  Tracer::getCurrent().assign(cell, other.get());
  return *this;
}

Variable::~Variable() {
  if (currentTracer)
    currentTracer->noteDestruction(*cell);
}

const fe::Tile &Variable::get() const { return cell->tile; }
