//===- Simulation.cpp - Workers that share a bandwidth --------------------===//
//
// The workers in the memory phase of a domain all move bytes at one speed. So a
// single count of progress serves them all, and they finish in the order that
// they came.
//
//===----------------------------------------------------------------------===//

#include "tile/Machine/Simulation.h"

#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"

#include <cmath>
#include <deque>
#include <queue>
#include <random>

using namespace mlir::tile;
using namespace mlir::tile::machine;

/// Each takes about 50 ns to simulate.
static constexpr double kMostPhases = 4e9;
static constexpr int64_t kMostWorkersInDomain = 1 << 26;

namespace {
/// Alike domains, or GPUs.
struct Domains {
  const Node *node;
  int64_t copies;
};

class Trace {
public:
  Trace(llvm::raw_ostream &stream, int64_t workers)
      : workers(workers), json(stream) {
    json.objectBegin();
    json.attributeBegin("traceEvents");
    json.arrayBegin();
  }
  Trace(const Trace &) = delete;
  ~Trace() {
    json.arrayEnd();
    json.attributeEnd();
    json.objectEnd();
  }

  void addPhase(const char *name, int64_t domain, int64_t worker, double start,
                double end) {
    if (worker < workers && end > start)
      json.value(llvm::json::Object{{"name", name},
                                    {"ph", "X"},
                                    {"pid", domain + 1},
                                    {"tid", worker + 1},
                                    {"ts", 1e6 * start},
                                    {"dur", 1e6 * (end - start)}});
  }

  void addBandwidth(int64_t domain, double time, double bandwidth) {
    json.value(llvm::json::Object{
        {"name", "GB/s"},
        {"ph", "C"},
        {"pid", domain + 1},
        {"ts", 1e6 * time},
        {"args", llvm::json::Object{{"value", bandwidth / 1e9}}}});
  }

  const int64_t workers;

private:
  llvm::json::OStream json;
};

/// The workers of one domain, which affect no others between barriers.
class DomainRun {
public:
  DomainRun(const Node &node, const Workload &workload, std::mt19937_64 &random,
            Trace *trace, int64_t number, int64_t firstWorker)
      : node(node), workload(workload), random(random),
        trace(trace && firstWorker < trace->workers ? trace : nullptr),
        number(number), firstWorker(firstWorker), workers(node.countWorkers()) {
  }

  /// Each of these starts at `start`, and gives the time of its end.
  double computeTogether(double start) {
    double end = start;
    for (int64_t worker = 0; worker < workers; ++worker)
      end = std::max(end, compute(worker, start));
    return end;
  }

  double moveTogether(double start) {
    double end = start + workload.bytes / getSpeed(workers);
    for (int64_t worker = 0; trace && worker < workers; ++worker)
      record("memory", worker, start, end);
    recordBandwidth(start, workers);
    recordBandwidth(end, 0);
    return end;
  }

  double runFreely(int64_t admitted) {
    std::vector<int64_t> stepsLeft(workers, workload.steps);
    for (int64_t worker = 0; worker < workers; ++worker)
      computing.emplace(compute(worker, 0), worker);
    while (!computing.empty() || !moving.empty()) {
      double speed = getSpeed(std::ssize(moving));
      double moved = moving.empty()
                         ? INFINITY
                         : now + (moving.front().goal - progress) / speed;
      if (moving.empty() ||
          (!computing.empty() && computing.top().first < moved)) {
        progress += (computing.top().first - now) * speed;
        now = computing.top().first;
        waiting.push_back(computing.top());
        computing.pop();
      } else {
        Mover done = moving.front();
        moving.pop_front();
        now = moved;
        progress = done.goal;
        record("memory", done.worker, done.start, now);
        if (--stepsLeft[done.worker])
          computing.emplace(compute(done.worker, now), done.worker);
      }
      admit(admitted);
      recordBandwidth(now, std::ssize(moving));
    }
    return now;
  }

private:
  /// A time, and a worker.
  using Event = std::pair<double, int64_t>;
  struct Mover {
    int64_t worker;
    double start, goal;
  };

  /// The bandwidth of each, while so many move bytes.
  double getSpeed(int64_t movers) const {
    auto count = static_cast<double>(std::max<int64_t>(movers, 1));
    return node.getBandwidth(count) / count;
  }

  double compute(int64_t worker, double start) {
    double delay =
        workload.noise > 0
            ? workload.noise * std::exponential_distribution<>()(random)
            : 0;
    double end = start + workload.computeSeconds * (1 + delay);
    record("compute", worker, start, end);
    return end;
  }

  void admit(int64_t admitted) {
    for (; !waiting.empty() && std::ssize(moving) < admitted;
         waiting.pop_front()) {
      auto [since, worker] = waiting.front();
      record("gate", worker, since, now);
      moving.push_back({worker, now, progress + workload.bytes});
    }
  }

  void record(const char *phase, int64_t worker, double start, double end) {
    if (trace)
      trace->addPhase(phase, number, firstWorker + worker, start, end);
  }

  void recordBandwidth(double time, int64_t movers) {
    double bandwidth = static_cast<double>(movers) * getSpeed(movers);
    if (trace && std::abs(bandwidth - std::exchange(recorded, bandwidth)) >
                     1e-9 * node.bandwidth)
      trace->addBandwidth(number, time, bandwidth);
  }

  const Node &node;
  const Workload &workload;
  std::mt19937_64 &random;
  Trace *trace;
  int64_t number, firstWorker, workers;

  double now = 0, progress = 0, recorded = -1;
  std::priority_queue<Event, std::vector<Event>, std::greater<>> computing;
  std::deque<Event> waiting;
  std::deque<Mover> moving;
};
} // namespace

/// Returns the time of a barrier among all that it finds.
static double findDomains(const Node &node, Level level, int64_t copies,
                          std::vector<Domains> &found) {
  copies *= node.count;
  if (node.level == level) {
    found.push_back({&node, copies});
    return node.barrier;
  }
  double below = 0;
  for (const Node &child : node.children)
    below = std::max(below, findDomains(child, level, copies, found));
  return below + (node.level == Level::Network ? node.barrier : 0);
}

static llvm::Error check(const Workload &workload,
                         const std::vector<Domains> &found, int64_t workers) {
  if (found.empty())
    return llvm::createStringError(workload.onGpu
                                       ? "expected a machine with a GPU"
                                       : "expected a machine with cores");
  for (double figure :
       {workload.computeSeconds, workload.bytes, workload.noise})
    if (std::isnan(figure) || figure < 0 || figure > 1e30)
      return llvm::createStringError(llvm::formatv(
          "expected the seconds, bytes and noise to be 0 or more, got {0}",
          figure));
  if (workload.steps < 1 || workload.admitted < 0)
    return llvm::createStringError(llvm::formatv(
        "expected 1 or more steps and 0 or more admitted, got {0} and {1}",
        workload.steps, workload.admitted));
  if (static_cast<double>(workers) * static_cast<double>(workload.steps) >
          kMostPhases ||
      llvm::any_of(found, [](const Domains &each) {
        return each.node->countWorkers() > kMostWorkersInDomain;
      }))
    return llvm::createStringError(
        llvm::formatv("expected at most 4e9 steps in all and 2^26 workers in a "
                      "domain, got {0} steps of {1} workers",
                      workload.steps, workers));
  return llvm::Error::success();
}

llvm::Expected<Simulated> machine::simulate(Node root, const Workload &workload,
                                            llvm::raw_ostream *stream,
                                            int64_t tracedWorkers) {
  complete(root);
  std::vector<Domains> found;
  double barrier =
      findDomains(root, workload.onGpu ? Level::Gpu : Level::Domain, 1, found);
  Simulated result;
  for (auto [node, copies] : found)
    result.workers += copies * node->countWorkers();
  if (llvm::Error error = check(workload, found, result.workers))
    return error;

  std::optional<Trace> trace;
  if (stream)
    trace.emplace(*stream, tracedWorkers);
  std::mt19937_64 random(workload.seed);
  auto runAll = [&](llvm::function_ref<double(DomainRun &, const Node &)> run) {
    double end = 0;
    int64_t number = 0, worker = 0;
    for (auto [node, copies] : found)
      for (int64_t copy = 0; copy < copies;
           ++copy, worker += node->countWorkers()) {
        DomainRun domain(*node, workload, random, trace ? &*trace : nullptr,
                         number++, worker);
        end = std::max(end, run(domain, *node));
      }
    return end;
  };

  double &now = result.seconds;
  if (workload.schedule != Schedule::LockStep) {
    now = runAll([&](DomainRun &domain, const Node &node) {
      if (workload.schedule == Schedule::Free)
        return domain.runFreely(INT64_MAX);
      return domain.runFreely(workload.admitted ? workload.admitted
                                                : node.countSaturating());
    });
    return result;
  }
  for (int64_t step = 0; step < workload.steps; ++step)
    for (auto phase : {&DomainRun::computeTogether, &DomainRun::moveTogether})
      now = barrier + runAll([&](DomainRun &domain, const Node &) {
              return (domain.*phase)(now);
            });
  return result;
}
