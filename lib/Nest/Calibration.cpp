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
#include <deque>
#include <future>

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::nest;
using frontend::DType;
using machine::Level;
using machine::Node;
using Progress = function_ref<void(StringRef)>;

static double now() {
  return std::chrono::duration<double>(
             std::chrono::steady_clock::now().time_since_epoch())
      .count();
}

/// After a run to warm up, the mean of at least `runs`, and of more until
/// `seconds` are over.
static double timeRuns(function_ref<void()> work, int64_t runs,
                       double seconds = 0) {
  work();
  double start = now();
  int64_t done = 0;
  for (; done < runs || now() - start < seconds; ++done)
    work();
  return (now() - start) / static_cast<double>(done);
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
  }

  void measureAll(bool withMemory) {
    runtime::ThreadLimit limit(workers);
    const Sample &idle = addVectors(addProbe(makeIdleProbe()), workers, 1, 1);
    fits.emplace_back(
        [&] { (onGpu ? *path.front() : rank).launch = idle.seconds; });
    planRates();
    if (withMemory) {
      planMemory();
      planWaits();
    }
    planProducts();
    timeSamples();
    // Each probe has a little of the other resources in it too.
    for (int round = 0; round < 3; ++round)
      for (const auto &fit : fits)
        fit();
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
    std::function<void()> run;
    double seconds = 0;
  };

  Kernel &addProbe(const std::string &text) {
    return probes.emplace_back(text).kernel;
  }

  /// Its bytes are those of small numbers that are not zero, in any type.
  View makeArray(const Kernel &probe, size_t argument,
                 ArrayRef<int64_t> shape) {
    Type element = cast<ViewType>(probe.getOp().getArgumentTypes()[argument])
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

  const Sample &addSample(Kernel &probe, const runtime::Grid &grid,
                          const Items &arguments) {
    return samples.emplace_back(
        Sample{countWork(probe.getOp(), grid, arguments),
               [this, &probe, grid, arguments] {
                 probe.launch(device, grid, arguments);
               }});
  }

  const Sample &addVectors(Kernel &probe, int64_t blocks, int64_t trips,
                           int64_t length) {
    return addSample(probe, {blocks, 1, 1},
                     {makeArray(probe, 0, {length}),
                      makeArray(probe, 1, {length}),
                      interpreter::makeScalar(trips)});
  }

  /// They take turns, so that a shared machine's slow moments fall on them all.
  void timeSamples() {
    const double seconds = onGpu ? 1 : 6, turn = onGpu ? 0.003 : 0.015;
    std::vector<std::vector<double>> times(samples.size());
    for (Sample &sample : samples)
      sample.run();
    for (double start = now();
         times.front().size() < 3 || now() - start < seconds;)
      for (auto [sample, own] : llvm::zip(samples, times))
        own.push_back(timeRuns(sample.run, 1, turn));
    for (auto [sample, own] : llvm::zip(samples, times)) {
      llvm::sort(own);
      sample.seconds = own[own.size() / 2];
    }
  }

  /// Has `rate` set so that the model gives the sample's time. It stays from
  /// `least` to `most` times the `amount` that the sample does in a second.
  void planFit(const Sample &sample, double &rate, double amount,
               double least = 1, double most = 2) {
    fits.emplace_back([=, this, &sample, &rate] {
      double low = least * amount / sample.seconds,
             high = most * amount / sample.seconds;
      for (int step = 0; step < 24; ++step) {
        rate = std::sqrt(low * high);
        machine::Site top = machine::makeSites(rank);
        (estimate(sample.work, machine::findGpuSite(top).resources).seconds >
                 sample.seconds
             ? low
             : high) = rate;
      }
    });
  }

  void planRates() {
    machine::Rates &rates = path.back()->rates;
    constexpr int64_t kSide = 64;
    int64_t blocks = workers * (onGpu ? 8 : 4), tile = onGpu ? 2048 : 256;
    auto plan = [&](const std::string &text, int64_t trips, int64_t elements,
                    double &rate, double Work::*amount) {
      const Sample &sample =
          addVectors(addProbe(text), blocks, trips, blocks * elements);
      planFit(sample, rate, sample.work.*amount / static_cast<double>(workers),
              1, 4);
    };
    plan(makeScalarProbe(), onGpu ? 1 << 14 : 1 << 18, 1, rates.scalar,
         &Work::scalars);
    plan(makeArithmeticProbe(tile, /*isSpecial=*/false), 4096, tile,
         rates.elementwise, &Work::elements);
    plan(makeArithmeticProbe(tile, /*isSpecial=*/true), 1024, tile,
         rates.special, &Work::specials);
    plan(makeTransposeProbe(kSide, /*inMemory=*/!onGpu), 128, kSide * kSide,
         rates.rearranged, &Work::rearranged);
  }

  const Sample &addSweep(Kernel &probe, double bytes, int64_t blocks,
                         int64_t tile) {
    int64_t trips =
        std::max<int64_t>(std::llround(bytes / 4) / tile / blocks, 1);
    return addVectors(probe, blocks, trips, blocks * trips * tile);
  }

  /// The sample has some of the workers, which the knee slows the more the
  /// softer it is.
  void planKnee(const Sample &sample, Node &node) {
    fits.emplace_back([this, &sample, &node] {
      double seconds = sample.seconds - (onGpu ? node : rank).launch;
      double reached = (sample.work.read + sample.work.written) / seconds;
      constexpr double kSoftest = 1.5, kSharpest = 16;
      for (node.knee = kSoftest;
           node.knee < kSharpest &&
           node.getBandwidth(sample.work.blocks) < reached;)
        node.knee *= 1.05;
    });
  }

  void planMemory() {
    // A multiprocessor by itself needs many bytes in flight.
    const int64_t tile = onGpu ? 4096 : 1024, tileAlone = onGpu ? 32768 : tile;
    Kernel &reader = addProbe(makeStreamProbe(tile, /*writes=*/false)),
           &copier = addProbe(makeStreamProbe(tile, /*writes=*/true));
    Kernel &loner =
        onGpu ? addProbe(makeStreamProbe(tileAlone, /*writes=*/true)) : reader;
    double cached = 0;
    for (Node *node : llvm::reverse(path)) {
      if (node->memory == 0 || node->level == Level::Block)
        continue;
      auto own = static_cast<double>(node->countWorkers());
      double copies = static_cast<double>(workers) / own;
      double bytes = node == path.front()
                         ? std::min(std::max(8 * cached, onGpu ? 1e9 : 256e6),
                                    node->memory / 4)
                         : node->memory * copies / 3;
      int64_t blocks =
          onGpu ? std::max<int64_t>(std::llround(bytes / 16) / tile / workers,
                                    1) *
                      workers
                : workers;
      const Sample &read = addSweep(reader, bytes, blocks, tile),
                   &copied = addSweep(copier, bytes / 2, blocks, tile);
      node->saturation = 1;
      if (own > 1) {
        const Sample &alone =
            addSweep(loner, bytes / (onGpu ? 8 : 1), 1, tileAlone);
        fits.emplace_back([node, own, &alone] {
          node->saturation =
              std::clamp(node->bandwidth * alone.seconds /
                             (alone.work.read + alone.work.written),
                         1.0, own);
        });
      }
      planFit(read, node->bandwidth, read.work.read / copies, 1, 4);
      planFit(copied, node->writeBandwidth, copied.work.written / copies, 1, 8);
      if (node == path.front() && workers >= 8)
        planKnee(addSweep(loner, bytes / 2, workers / 4, tileAlone), *node);
      cached += node->memory * copies;
    }
  }

  void planProducts() {
    struct Product {
      const char *name;
      DType operands, sum;
    };
    static constexpr Product kProducts[] = {
        {"f32", DType::Float32, DType::Float32},
        {"f64", DType::Float64, DType::Float64},
        {"bf16", DType::BFloat16, DType::Float32},
        {"f16", DType::Float16, DType::Float32}};
    // The others get their typical shares of these.
    std::map<std::string, double> &rates = path.back()->rates.products;
    rates.clear();
    // Whole waves of blocks, on matrices that are about square.
    auto rows = static_cast<int64_t>(std::sqrt(workers));
    while (workers % rows)
      --rows;
    int64_t waves = onGpu         ? 2
                    : workers > 8 ? 4
                                  : 6,
            depth = onGpu ? 4096 : 1024;
    runtime::Grid grid = {waves * workers / rows, waves * rows, 1};
    for (auto [name, operands, sum] : kProducts) {
      int64_t bits = getBitWidth(operands);
      std::array<int64_t, 3> tile = {128, onGpu && bits == 16 ? 256 : 128,
                                     std::max<int64_t>(1024 / bits, 32)};
      if (onGpu && bits == 64)
        tile = {64, 64, 16};
      int64_t m = grid[0] * tile[0], n = grid[1] * tile[1];
      Kernel &probe = addProbe(makeProductProbe(operands, sum, tile));
      const Sample &sample = addSample(probe, grid,
                                       {makeArray(probe, 0, {m, depth}),
                                        makeArray(probe, 1, {depth, n}),
                                        makeArray(probe, 2, {m, n})});
      planFit(sample, rates[name],
              sample.work.flops.at(name) / static_cast<double>(workers));
    }
  }

  void planWaits() {
    constexpr int64_t kBarriers = 256, kLinkElements = 8 << 20;
    Kernel &probe = addProbe(makeBarrierProbe());
    const Sample &barriers = addVectors(probe, workers, kBarriers, 1);
    fits.emplace_back([&] {
      for (Node *node : llvm::drop_end(path))
        node->barrier = barriers.seconds / kBarriers;
    });
    if (!onGpu)
      return;
    View far = makeArray(probe, 0, {kLinkElements}),
         near = far.getDense(Device::getHost());
    const Sample &trip = samples.emplace_back(Sample{{}, [far, near] {
                                                       copy(near, far);
                                                       copy(far, near);
                                                     }});
    fits.emplace_back([this, &trip, bytes = far.countBytes()] {
      path.front()->link = 2 * static_cast<double>(bytes) / trip.seconds;
    });
  }

  Device device;
  bool onGpu;
  int64_t workers = 1;
  std::deque<Probe> probes;
  std::deque<Sample> samples;
  std::vector<std::function<void()>> fits;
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
      node.knee = model.knee;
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
        timeRuns([&] { ranks.meet("a measurement"); }, 10 * kRuns),
        static_cast<double>(words.countBytes()) /
            timeRuns([&] { exchange(ranks, "a measurement", words, pieces); },
                     kRuns)};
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
