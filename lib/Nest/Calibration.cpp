//===- Calibration.cpp - Measuring a machine ------------------------------===//

#include "tile/Nest/Calibration.h"
#include "Collectives.h"
#include "Kernel.h"
#include "KernelCost.h"
#include "Place.h"
#include "Probes.h"
#include "Ranks.h"
#include "tile/Runtime/Threads.h"

#include <chrono>
#include <cmath>
#include <future>

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::nest;
using frontend::DType;
using machine::Level;
using machine::Node;
using Progress = function_ref<void(StringRef)>;

/// The median of at least `runs` times, and of more until `seconds` are over.
static double timeRuns(function_ref<void()> work, size_t runs = 5,
                       double seconds = 0.1) {
  auto now = [] {
    return std::chrono::duration<double>(
               std::chrono::steady_clock::now().time_since_epoch())
        .count();
  };
  work();
  std::vector<double> times;
  for (double first = now(); times.size() < runs || now() - first < seconds;) {
    double start = now();
    work();
    times.push_back(now() - start);
  }
  llvm::sort(times);
  return times[times.size() / 2];
}

static void forEachNode(Node &node, function_ref<void(Node &)> visit) {
  visit(node);
  for (Node &child : node.children)
    forEachNode(child, visit);
}

namespace {
/// Measures one domain or GPU, along its first children, as if all its workers
/// had one target.
class Calibrator {
public:
  Calibrator(Node top, const std::string &target)
      : device(target), onGpu(top.level == Level::Gpu) {
    top.count = 1;
    rank.children = {std::move(top)};
    forEachNode(rank.children.front(),
                [&](Node &node) { node.target = target; });
    machine::complete(rank);
    for (Node *node = &rank; !node->isWorker();)
      path.push_back(node = &node->children.front());
    workers = path.front()->countWorkers();
    elements = onGpu ? 4096 : 1024;
  }

  void measureAll(bool withMemory) {
    runtime::ThreadLimit limit(workers);
    Probe idle(makeIdleProbe());
    (onGpu ? *path.front() : rank).launch =
        measureVectors(idle, workers, 1, 1).seconds;
    std::vector<std::function<void()>> fits = measureRates();
    if (withMemory)
      llvm::append_range(fits, measureMemory());
    measureProducts(fits);
    // Each probe has a little of the other resources in it too.
    for (int round = 0; round < 3; ++round)
      for (const auto &fit : fits)
        fit();
    if (withMemory)
      measureWaits();
  }

  Node rank;
  /// From the domain or GPU down to a worker.
  std::vector<Node *> path;

private:
  struct Probe {
    explicit Probe(const std::string &text)
        : parsed(text), kernel(getEntry(*parsed.module), compileAfresh) {}

    Parsed parsed;
    Kernel kernel;
  };
  struct Sample {
    Work work;
    double seconds;
  };

  /// Its bytes are those of small numbers that are not zero, in any type.
  View makeArray(Probe &probe, size_t argument, ArrayRef<int64_t> shape) {
    Type element =
        cast<ViewType>(probe.kernel.getOp().getArgumentTypes()[argument])
            .getElementType();
    View view = View::allocate(&device, element, shape);
    constexpr int64_t kChunk = 1 << 20;
    std::vector<uint8_t> pattern(std::min(kChunk, view.countBytes()));
    for (auto [index, byte] : llvm::enumerate(pattern))
      byte = index % 2 ? 0x3c : static_cast<uint8_t>(index * index / 3 % 61);
    for (int64_t start = 0; start < view.countBytes(); start += kChunk)
      device.write(view.getAddress() + start, pattern.data(),
                   std::min(kChunk, view.countBytes() - start));
    return view;
  }

  Sample measure(Probe &probe, const runtime::Grid &grid,
                 const Items &arguments) {
    return {countWork(probe.kernel.getOp(), grid, arguments),
            timeRuns([&] { probe.kernel.launch(device, grid, arguments); })};
  }

  Sample measureVectors(Probe &probe, int64_t blocks, int64_t trips,
                        int64_t length) {
    return measure(probe, {blocks, 1, 1},
                   {makeArray(probe, 0, {length}),
                    makeArray(probe, 1, {length}),
                    interpreter::makeScalar(trips)});
  }

  double predict(const Work &work) const {
    machine::Site top = machine::makeSites(rank);
    return estimate(work, machine::findGpuSite(top).resources).seconds;
  }

  /// Returns what sets `figure`, within these bounds, so that the model gives
  /// the sample's time.
  std::function<void()> planFit(const Sample &sample, double &figure,
                                double slowest, double fastest) {
    return [this, sample, &figure, slowest, fastest] {
      double low = slowest, high = fastest;
      for (int step = 0; step < 24; ++step) {
        figure = std::sqrt(low * high);
        (predict(sample.work) > sample.seconds ? low : high) = figure;
      }
    };
  }

  /// No rate is taken to be more than twice what the probe got from it.
  std::function<void()> planRate(const Sample &sample, double &rate,
                                 double amount) {
    double seen = amount / sample.seconds;
    rate = seen;
    return planFit(sample, rate, seen, 2 * seen);
  }

  std::vector<std::function<void()>> measureRates() {
    machine::Rates &rates = path.back()->rates;
    int64_t blocks = workers * (onGpu ? 8 : 4), tile = onGpu ? 2048 : 256;
    auto each = static_cast<double>(workers);
    Probe scalar(makeScalarProbe()), plain(makeArithmeticProbe(tile, false)),
        special(makeArithmeticProbe(tile, true));
    Sample scalars =
        measureVectors(scalar, blocks, onGpu ? 1 << 14 : 1 << 18, blocks);
    Sample additions = measureVectors(plain, blocks, 4096, blocks * tile),
           exponentials = measureVectors(special, blocks, 1024, blocks * tile);
    return {
        planRate(scalars, rates.scalar, scalars.work.scalars / each),
        planRate(additions, rates.elementwise, additions.work.elements / each),
        planRate(exponentials, rates.special,
                 exponentials.work.specials / each)};
  }

  /// Sweeps over `bytes` with a block for each worker, or on a GPU with many.
  Sample stream(Probe &probe, double bytes, int64_t blocks, int64_t tile) {
    int64_t trips =
        std::max<int64_t>(std::llround(bytes / 4) / tile / blocks, 1);
    return measureVectors(probe, blocks, trips, blocks * trips * tile);
  }

  std::vector<std::function<void()>> measureMemory() {
    constexpr int64_t kWidestTile = 32768;
    Probe reader(makeStreamProbe(elements, false)),
        copier(makeStreamProbe(elements, true));
    // A multiprocessor needs many bytes in flight.
    Probe loner(makeStreamProbe(onGpu ? kWidestTile : elements, onGpu));
    std::vector<std::function<void()>> fits;
    double cached = 0;
    for (Node *node : llvm::reverse(path)) {
      if (node->memory == 0 || node->level == Level::Block)
        continue;
      auto own = static_cast<double>(node->countWorkers());
      double copies = static_cast<double>(workers) / own;
      double bytes = node == path.front()
                         ? std::min(std::max(8 * cached, onGpu ? 1e9 : 256e6),
                                    node->memory / 4)
                         : node->memory * copies / 2;
      int64_t blocks =
          onGpu ? std::max<int64_t>(
                      std::llround(bytes / 16) / elements / workers, 1) *
                      workers
                : workers;
      Sample read = stream(reader, bytes, blocks, elements),
             copied = stream(copier, bytes / 2, blocks, elements);
      fits.push_back(planRate(read, node->bandwidth, read.work.read / copies));
      node->writeBandwidth = node->bandwidth;
      fits.push_back(planFit(copied, node->writeBandwidth, node->bandwidth / 8,
                             4 * node->bandwidth));
      node->saturation = 1;
      if (own > 1) {
        Sample alone = stream(loner, bytes / (onGpu ? 8 : 1), 1,
                              onGpu ? kWidestTile : elements);
        fits.emplace_back(
            [node, own,
             speed = (alone.work.read + alone.work.written) / alone.seconds] {
              node->saturation = std::clamp(node->bandwidth / speed, 1.0, own);
            });
        fits.back()();
      }
      cached += node->memory * copies;
    }
    return fits;
  }

  void measureProducts(std::vector<std::function<void()>> &fits) {
    struct Product {
      const char *name;
      DType operands, sum;
    };
    std::vector<Product> products = {{"f32", DType::Float32, DType::Float32},
                                     {"f64", DType::Float64, DType::Float64},
                                     {"bf16", DType::BFloat16, DType::Float32},
                                     {"f16", DType::Float16, DType::Float32}};
    // The others get their typical shares of these.
    std::map<std::string, double> &rates = path.back()->rates.products;
    rates.clear();
    for (auto [name, operands, sum] : products) {
      int64_t bits = getBitWidth(operands);
      std::array<int64_t, 3> tile = {
          128, onGpu && bits == 16 ? 256 : 128,
          std::max<int64_t>(1024 / bits, onGpu ? 16 : 32)};
      if (onGpu && bits == 64)
        tile = {64, 64, 16};
      // Whole waves of blocks, on matrices that are about square.
      auto rows = static_cast<int64_t>(std::sqrt(workers));
      while (workers % rows)
        --rows;
      int64_t waves = onGpu         ? 2
                      : workers > 8 ? 4
                                    : 6,
              depth = onGpu ? 4096 : 1024;
      runtime::Grid grid = {waves * workers / rows, waves * rows, 1};
      int64_t m = grid[0] * tile[0], n = grid[1] * tile[1];
      Probe probe(makeProductProbe(operands, sum, tile));
      Sample sample = measure(probe, grid,
                              {makeArray(probe, 0, {m, depth}),
                               makeArray(probe, 1, {depth, n}),
                               makeArray(probe, 2, {m, n})});
      fits.push_back(
          planRate(sample, rates[name],
                   sample.work.flops[name] / static_cast<double>(workers)));
    }
  }

  void measureWaits() {
    constexpr int64_t kBarriers = 256, kLinkElements = 8 << 20;
    Probe probe(makeBarrierProbe());
    double barrier =
        measureVectors(probe, workers, kBarriers, 1).seconds / kBarriers;
    for (Node *node : path)
      node->barrier = node->isWorker() ? 0 : barrier;
    if (!onGpu)
      return;
    View far = makeArray(probe, 0, {kLinkElements}),
         near = far.getDense(Device::getHost());
    path.front()->link =
        2 * static_cast<double>(far.countBytes()) / timeRuns([&] {
          copy(near, far);
          copy(far, near);
        });
  }

  Device device;
  bool onGpu;
  int64_t workers = 1, elements = 1;
};
} // namespace

/// Gives `node`, and all below it, the figures of the measured node of their
/// level.
static void adoptMemory(Node &node, ArrayRef<Node *> measured) {
  const auto *found = llvm::find_if(
      measured, [&](const Node *each) { return each->level == node.level; });
  if (found != measured.end()) {
    const Node &model = **found;
    double scale = static_cast<double>(node.countWorkers()) /
                   static_cast<double>(model.countWorkers());
    if (node.memory > 0 && node.level != Level::Block) {
      node.bandwidth = scale * model.bandwidth;
      node.writeBandwidth = scale * model.writeBandwidth;
      node.saturation = std::max(scale * model.saturation, 1.0);
    }
    std::tie(node.barrier, node.link, node.launch) =
        std::tie(model.barrier, model.link, model.launch);
    measured = measured.drop_front(found + 1 - measured.begin());
  }
  for (Node &child : node.children)
    adoptMemory(child, measured);
}

static void calibrateTop(Node &rank, Node &top, Progress progress) {
  machine::addMissingNodes(top, rank.target.empty() ? "cpu" : rank.target);
  std::vector<std::string> targets;
  forEachNode(top, [&](Node &node) {
    if (node.isWorker() && !llvm::is_contained(targets, node.target))
      targets.push_back(node.target);
  });
  for (const std::string &target : targets) {
    if (target == "interp" || target.starts_with("sim:"))
      fail("expected hardware to calibrate, got the target '{0}'", target);
    if (progress)
      progress(
          llvm::formatv("measuring {0} in a {1}", target, getName(top.level))
              .str());
    bool isFirst = target == targets.front();
    Calibrator calibrator(top, target);
    // The team of a new thread starts on its cores.
    std::async(std::launch::async, [&] {
      Binding binding(ArrayRef(top.processors)
                          .take_front(top.processors.size() / top.count));
      calibrator.measureAll(isFirst);
    }).get();
    if (isFirst)
      adoptMemory(top, calibrator.path);
    if (isFirst && top.level != Level::Gpu)
      std::tie(rank.launch, rank.barrier) =
          std::tie(calibrator.rank.launch, top.barrier);
    forEachNode(top, [&](Node &node) {
      if (node.isWorker() && node.target == target)
        node.rates = calibrator.path.back()->rates;
    });
  }
}

/// Returns the time of a meeting, and the bandwidth into each rank.
static std::pair<double, double> measureNetwork() {
  constexpr int64_t kRuns = 20, kWords = 1 << 20;
  Peers &ranks = getRanks();
  MLIRContext context(MLIRContext::Threading::DISABLED);
  View words = View::allocate(&Device::getHost(),
                              IntegerType::get(&context, 64), {kWords});
  std::memset(reinterpret_cast<void *>(words.getAddress()), 1,
              words.countBytes());
  SmallVector<Peers::Piece> pieces(ranks.count, {0, 0});
  pieces[(ranks.position + 1) % ranks.count].rows = kWords;
  RunOptions options;
  RanksScope scope(options);
  std::pair<double, double> figures;
  ranks.together([&] {
    figures = {
        timeRuns([&] { ranks.meet("a measurement"); }, 10 * kRuns, 0),
        static_cast<double>(words.countBytes()) /
            timeRuns([&] { exchange(ranks, "a measurement", words, pieces); },
                     kRuns, 0)};
  });
  return figures;
}

Node nest::calibrate(Node root, Progress progress) {
  if (root.level == Level::Network) {
    std::vector<Node> ranks;
    for (const Node &kind : root.children)
      ranks.insert(ranks.end(), std::min(kind.count, countRanks() + 1), kind);
    if (std::ssize(ranks) != countRanks())
      fail("expected to run on each of the machine's ranks, got {0} of them",
           countRanks());
    root = ranks[getRank()];
    root.count = 1;
  }
  runtime::countThreads();
  double barrier = 0;
  if (countRanks() > 1)
    std::tie(barrier, root.link) = measureNetwork();
  if (root.children.empty())
    root.children.push_back({.level = Level::Domain});
  for (Node &top : root.children)
    calibrateTop(root, top, progress);
  root = joinRanks(root);
  if (countRanks() > 1)
    root.barrier = barrier;
  return root;
}
