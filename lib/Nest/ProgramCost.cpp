//===- ProgramCost.cpp - How long supersteps take -------------------------===//

#include "ProgramCost.h"
#include "Kernel.h"
#include "KernelCost.h"
#include "Sampler.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/TypeSwitch.h"

#include <cmath>

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::nest;
using machine::Site;

static int64_t countChildren(const Site &site) {
  return std::max<int64_t>(site.getFanOut(), 1);
}

int64_t nest::answer(Query query, const Site &site, int64_t position,
                     int64_t peers) {
  switch (query) {
  case Query::Position:
    return position;
  case Query::Peers:
    return peers;
  case Query::Children:
    return countChildren(site);
  case Query::Workers:
    return site.resources.workers;
  case Query::OnGpu:
    return site.resources.isGpu;
  }
  llvm_unreachable("unknown query");
}

static Extents split(ArrayRef<double> weights, int64_t rows) {
  long double total = 0, passed = 0;
  for (double weight : weights)
    total += weight;
  Extents sizes;
  int64_t given = 0;
  for (double weight : weights) {
    passed += weight;
    int64_t end = std::llround(passed / total * static_cast<long double>(rows));
    sizes.push_back(end - std::exchange(given, end));
  }
  return sizes;
}

Extents nest::splitByWeights(const Item &weights, Type type, int64_t rows,
                             int64_t children) {
  std::vector<double> known =
      readList(weights, type).value_or(std::vector(children, 1.0));
  if (std::ssize(known) != children)
    fail("expected a weight for each of the {0} children, got {1}", children,
         known.size());
  if (!llvm::all_of(
          known,
          [](double weight) { return weight >= 0 && std::isfinite(weight); }) ||
      (llvm::sum_of(known) == 0 && rows > 0))
    fail("expected finite weights of 0 or more that are not all 0, got {0}",
         llvm::iterator_range(known));
  return rows > 0 ? split(known, rows) : Extents(children, 0);
}

namespace {
/// Runs a region at a site, on shadows. The arguments can be read until they
/// are written.
class Estimator : public Sampler {
public:
  /// `parent` gives the peers, if there are any.
  Estimator(const Program &program, const Site &site, const Site *parent,
            int64_t position)
      : program(program), site(site), parent(parent), position(position) {}

  /// Runs the body of `pardo` for a child of `site` whose parts are these.
  static std::unique_ptr<Estimator> runChild(const Program &program,
                                             PardoOp pardo, const Values &outer,
                                             const Site &site, int64_t position,
                                             ArrayRef<View> parts,
                                             ArrayRef<bool> areNew) {
    const Site &child =
        site.children.empty() ? site : site.children[site.getKind(position)];
    auto estimator = std::make_unique<Estimator>(
        program, child, site.children.empty() ? nullptr : &site, position);
    double incoming = 0;
    for (Value value : program.getCaptured(pardo)) {
      const Item &item = estimator->values[value] = outer.at(value);
      if (const View *view = std::get_if<View>(&item)) {
        incoming += static_cast<double>(view->countBytes());
        estimator->values[value] =
            View::allocate(/*device=*/nullptr, view->element, view->extents);
      }
    }
    for (auto [part, isNew] : llvm::zip(parts, areNew))
      incoming += isNew ? static_cast<double>(part.countBytes()) : 0;
    estimator->arrival = estimator->timeLink(incoming);
    estimator->yielded =
        estimator->run(pardo.getRegion(), Items(parts.begin(), parts.end()));
    return estimator;
  }

  /// With the moves of what it takes and yields, since that is mostly gathered.
  double getChildTime() const {
    double outgoing = 0;
    for (const Item &item : yielded)
      outgoing += static_cast<double>(getView(item).countBytes());
    return arrival.seconds + total.seconds + timeLink(outgoing).seconds;
  }

  Cost total;
  llvm::MapVector<Operation *, Step> steps;

private:
  static Cost makeCost(const char *resource, double seconds) {
    return {seconds, {{resource, seconds}}};
  }

  /// Rank 0 has its parent's memory, and its link serves all the others in
  /// turn.
  static Cost timeLink(double bytes, const Site &child, const Site *parent,
                       int64_t position) {
    if (!parent || child.link == 0 || bytes == 0)
      return {};
    if (parent->level == machine::Level::Network)
      return makeCost(
          "link", position == 0
                      ? 0
                      : bytes * static_cast<double>(parent->getFanOut() - 1) /
                            child.link);
    return makeCost("link", child.resources.launch + bytes / child.link);
  }
  Cost timeLink(double bytes) const {
    return timeLink(bytes, site, parent, position);
  }

  int64_t countPeers() const { return parent ? parent->getFanOut() : 1; }

  void record(Operation *op, const Cost &cost) {
    total.add(cost, weight);
    steps.try_emplace(op, Step{op, 0, {}}).first->second.cost.add(cost, weight);
  }

  bool isKnown(const Item &item) const {
    const View *view = std::get_if<View>(&item);
    return view ? !view->isShadow() && !written.contains(view->buffer.get())
                : getDatum(item) != nullptr;
  }
  void noteWrite(const Item &view) {
    written.insert(getView(view).buffer.get());
  }

  Items execute(Operation *op, const Items &operands) override {
    return TypeSwitch<Operation *, Items>(op)
        .Case<AggregateOp, CopyOp, EmptyOp, ExchangeOp, nest::GatherOp,
              LaunchOp, PardoOp, nest::ScatterOp>(
            [&](auto known) { return execute(known, operands); })
        .Case([&](SiteOp asked) {
          return Items{interpreter::makeScalar(
              answer(asked.getQuery(), site, position, countPeers()))};
        })
        .Case([&](LoadOp load) {
          bool isReadable =
              llvm::all_of(operands,
                           [&](const Item &item) { return isKnown(item); }) &&
              getView(operands[0]).isInside();
          return Items{isReadable ? evaluateLoad(load, operands) : nullptr};
        })
        .Case([&](StoreOp) {
          noteWrite(operands[1]);
          return Items();
        })
        .Case<AssertOp, PrintOp>([](Operation *) { return Items(); })
        .Default([&](Operation *) { return Sampler::execute(op, operands); });
  }

  Items execute(EmptyOp op, const Items &operands) {
    isGuess |= !llvm::all_of(operands, getDatum);
    return {
        View::allocate(/*device=*/nullptr, op.getType().getElementType(),
                       llvm::map_to_vector(operands, [](const Item &extent) {
                         return std::max<int64_t>(getIndex(extent, 1), 0);
                       }))};
  }

  Items execute(CopyOp op, const Items &operands) {
    noteWrite(operands[1]);
    record(op, estimateCopy(static_cast<double>(
                                std::min(getView(operands[0]).countBytes(),
                                         getView(operands[1]).countBytes())),
                            site.resources));
    return {};
  }

  Items execute(LaunchOp op, const Items &operands) {
    runtime::Grid grid;
    for (auto [size, given] : llvm::zip(grid, operands)) {
      isGuess |= !getDatum(given);
      size = std::max<int64_t>(getIndex(given, 1), 0);
    }
    ArrayRef<Item> arguments = ArrayRef(operands).drop_front(grid.size());
    Kernel &kernel = program.getKernel(op);
    record(op, estimate(countWork(kernel.getOp(), grid, arguments),
                        site.resources));
    for (auto [index, argument] : llvm::enumerate(arguments))
      if (kernel.writes(index))
        noteWrite(argument);
    return {};
  }

  /// A collective is three meetings, and `bytes` that come from the peers.
  void recordCollective(Operation *op, double bytes) {
    Cost cost = makeCost("barrier", countPeers() > 1 ? 3 * parent->barrier : 0);
    double remote = site.resources.isGpu
                        ? 2 * bytes
                        : bytes * (1 - 1 / static_cast<double>(countPeers()));
    cost.add(site.link > 0 && remote > 0 ? makeCost("link", remote / site.link)
                                         : estimateCopy(bytes, site.resources));
    record(op, cost);
  }

  /// The peers are taken to send as much as this site does.
  Items execute(AggregateOp op, const Items &operands) {
    const View &source = getView(operands[0]);
    recordCollective(op, static_cast<double>(source.countBytes()) *
                             static_cast<double>(countPeers()));
    return {source.allocateRows(
        /*device=*/nullptr,
        source.countRows() *
            (op.getKind() == Aggregation::Concat ? countPeers() : 1))};
  }

  Items execute(ExchangeOp op, const Items &operands) {
    const View &source = getView(operands[0]);
    recordCollective(op, static_cast<double>(source.countBytes()));
    return {source.allocateRows(/*device=*/nullptr, source.countRows()),
            View::allocate(/*device=*/nullptr,
                           op.getReceived().getType().getElementType(),
                           {countPeers()})};
  }

  Items execute(nest::ScatterOp op, const Items &operands) {
    auto parts = std::make_shared<Parts>(Parts{getView(operands[0])});
    if (op.getWeights()) {
      isGuess |= !isKnown(operands[1]);
      parts->sizes =
          splitByWeights(isKnown(operands[1]) ? operands[1] : Item(),
                         op.getWeights().getType(), parts->whole->countRows(),
                         countChildren(site));
    }
    return {parts};
  }

  Items execute(PardoOp op, const Items &operands) {
    chooseCuts(program, op, operands, values, site, weights, cuts);
    SmallVector<bool> areNew;
    for (const Item &operand : operands) {
      Parts &parts = getParts(operand);
      areNew.push_back(parts.whole.has_value());
      for (size_t child = 0; parts.whole && child < parts.sizes.size(); ++child)
        parts.views.push_back(
            parts.whole->allocateRows(/*device=*/nullptr, parts.sizes[child]));
      parts.whole.reset();
    }

    Items results;
    for (size_t number = 0; number < op.getNumResults(); ++number)
      results.push_back(std::make_shared<Parts>());
    // Children of one kind whose parts have the same sizes take the same time.
    std::map<Extents, std::unique_ptr<Estimator>> known;
    const Estimator *slowest = nullptr;
    for (int64_t child : llvm::seq(countChildren(site))) {
      SmallVector<View> parts;
      Extents key = {child == 0,
                     site.children.empty()
                         ? 0
                         : static_cast<int64_t>(site.getKind(child))};
      for (const Item &operand : operands)
        key.append(parts.emplace_back(getParts(operand).views[child]).extents);
      std::unique_ptr<Estimator> &estimator = known[key];
      if (!estimator)
        estimator = runChild(program, op, values, site, child, parts, areNew);
      if (!slowest || estimator->arrival.seconds + estimator->total.seconds >
                          slowest->arrival.seconds + slowest->total.seconds)
        slowest = estimator.get();
      for (auto [result, own] : llvm::zip(results, estimator->yielded))
        getParts(result).add(getView(own));
    }

    Cost cost =
        makeCost("barrier", site.children.empty() ? 0 : 2 * site.barrier);
    cost.add(slowest->arrival);
    cost.add(slowest->total);
    cost.isGuess |= slowest->isGuess;
    record(op, cost);
    for (const Step &step : llvm::make_second_range(slowest->steps))
      steps.try_emplace(step.op, Step{step.op, step.depth + 1, {}})
          .first->second.cost.add(step.cost, weight);
    return results;
  }

  Items execute(nest::GatherOp op, const Items &operands) {
    const Parts &parts = getParts(operands[0]);
    Cost cost;
    int64_t rows = 0;
    for (auto [child, part] : llvm::enumerate(
             parts.whole ? ArrayRef(*parts.whole) : ArrayRef(parts.views))) {
      auto bytes = static_cast<double>(part.countBytes());
      double link = site.children.empty() || parts.whole
                        ? 0
                        : site.children[site.getKind(child)].link;
      bool isHere =
          link == 0 || (site.level == machine::Level::Network && child == 0);
      cost.add(isHere ? estimateCopy(bytes, site.resources)
                      : makeCost("link", site.barrier + bytes / link));
      rows += part.countRows();
    }
    record(op, cost);
    if (!op.getTarget())
      return {(parts.whole ? *parts.whole : parts.views.front())
                  .allocateRows(/*device=*/nullptr, rows)};
    noteWrite(operands[1]);
    return {operands[1]};
  }

  const Program &program;
  const Site &site;
  const Site *parent;
  int64_t position;
  DenseSet<const Buffer *> written;
  KnownWeights weights;
  Cuts cuts;
  Cost arrival;
  Items yielded;
};
} // namespace

/// Gives each kind of child rows in proportion to its speed on its last share.
static std::vector<double> balance(const Program &program, PardoOp pardo,
                                   const Items &operands, const Values &values,
                                   const Site &site) {
  constexpr int kRounds = 6;
  auto fanOut = static_cast<double>(site.getFanOut());
  std::vector<double> shares(site.children.size(), 1 / fanOut), best = shares;
  double least = INFINITY;
  for (int round = 0; round < kRounds; ++round) {
    std::vector<double> next;
    double slowest = 0, all = 0;
    int64_t last = -1;
    for (auto [kind, share] : llvm::zip(site.children, shares)) {
      last += kind.count;
      SmallVector<View> parts;
      SmallVector<bool> areNew;
      for (const Item &operand : operands) {
        const Parts &given = getParts(operand);
        areNew.push_back(given.whole.has_value());
        const View &model = given.whole ? *given.whole : given.views.front();
        int64_t rows =
            given.sizes.empty()
                ? std::llround(share * static_cast<double>(model.countRows()))
                : given.sizes[last];
        parts.push_back(model.allocateRows(/*device=*/nullptr, rows));
      }
      double time =
          Estimator::runChild(program, pardo, values, site, last, parts, areNew)
              ->getChildTime();
      slowest = std::max(slowest, time);
      constexpr double kLeastTime = 1e-7;
      all += static_cast<double>(kind.count) *
             next.emplace_back(share / std::max(time, kLeastTime));
    }
    if (slowest < least)
      std::tie(least, best) = std::pair(slowest, shares);
    llvm::transform(next, shares.begin(),
                    [&](double speed) { return speed / all; });
  }
  std::vector<double> weights;
  for (auto [kind, share] : llvm::zip(site.children, best))
    weights.insert(weights.end(), kind.count, share);
  return weights;
}

/// Balancing takes milliseconds, which a superstep may not.
static std::vector<double> findWeights(const Program &program, PardoOp pardo,
                                       const Items &operands,
                                       const Values &values, const Site &site,
                                       KnownWeights &known) {
  if (site.children.size() < 2)
    return std::vector(countChildren(site), 1.0);
  Extents key = {program.getSerial(),
                 reinterpret_cast<intptr_t>(pardo.getOperation())};
  for (const Item &operand : operands) {
    const Parts &parts = getParts(operand);
    key.append(parts.sizes);
    for (const View &view :
         parts.whole ? ArrayRef(*parts.whole) : ArrayRef(parts.views))
      key.append(view.extents);
  }
  for (Value value : program.getCaptured(pardo)) {
    const Item &item = values.at(value);
    if (const View *view = std::get_if<View>(&item))
      key.append(view->extents);
    else if (getDatum(item) && value.getType().isIntOrIndex())
      key.push_back(getIndex(item));
  }
  constexpr size_t kMostKnown = 1024;
  if (known.size() > kMostKnown)
    known.clear();
  std::vector<double> &weights = known[key];
  if (weights.empty())
    weights = balance(program, pardo, operands, values, site);
  return weights;
}

void nest::chooseCuts(const Program &program, PardoOp pardo,
                      const Items &operands, const Values &values,
                      const Site &site, KnownWeights &known, Cuts &cuts) {
  std::vector<double> weights;
  for (const Item &operand : operands) {
    Parts &parts = getParts(operand);
    if (!parts.sizes.empty())
      continue;
    int64_t rows = parts.whole->countRows();
    const Item *model = llvm::find_if(operands, [&](const Item &other) {
      return !getParts(other).sizes.empty() &&
             llvm::sum_of(getParts(other).sizes) == rows;
    });
    if (model != operands.end()) {
      parts.sizes = getParts(*model).sizes;
    } else if (cuts.contains(rows)) {
      parts.sizes = cuts[rows];
    } else {
      if (weights.empty())
        weights = findWeights(program, pardo, operands, values, site, known);
      parts.sizes = split(weights, rows);
    }
  }
  for (const Item &operand : operands)
    if (const Parts &parts = getParts(operand); parts.whole)
      cuts.try_emplace(parts.whole->countRows(), parts.sizes);
}

Prediction Program::predict(const Site &top,
                            ArrayRef<Argument> arguments) const {
  ProgramOp program = op;
  bool hasPeers = program.getPeers() && top.level == machine::Level::Network;
  Items items = toItems(program.getArgumentTypes(), arguments);
  Prediction slowest;
  int64_t position = 0;
  for (const Site &site : hasPeers ? ArrayRef(top.children) : ArrayRef(top)) {
    Estimator estimator(*this, site, hasPeers ? &top : nullptr,
                        std::exchange(position, position + site.count));
    estimator.run(program.getBody(), items);
    estimator.total.isGuess |= estimator.isGuess;
    auto steps = llvm::make_second_range(estimator.steps);
    if (estimator.total.seconds >= slowest.total.seconds)
      slowest = {estimator.total, {steps.begin(), steps.end()}};
  }
  return slowest;
}
