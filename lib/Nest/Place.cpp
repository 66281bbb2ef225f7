//===- Place.cpp - A site of this process, and its thread -----------------===//

#include "Place.h"
#include "Signal.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::nest;

static constexpr int64_t kMostChildren = 1024;

Binding::Binding(ArrayRef<int> processors) {
  cpu_set_t allowed, chosen;
  if (processors.empty() ||
      sched_getaffinity(0, sizeof(allowed), &allowed) != 0)
    return;
  CPU_ZERO(&chosen);
  for (int processor : processors)
    if (CPU_ISSET(processor, &allowed))
      CPU_SET(processor, &chosen);
  if (sched_setaffinity(0, sizeof(chosen), &chosen) == 0)
    before = allowed;
}

Binding::~Binding() {
  if (before)
    sched_setaffinity(0, sizeof(*before), &*before);
}

class Place::Worker {
public:
  explicit Worker(ArrayRef<int> processors)
      : thread([this, processors] { serve(processors); }) {}
  ~Worker() {
    start(nullptr);
    thread.join();
  }

  void start(std::function<void()> next) {
    work = std::move(next);
    ++jobs;
    started.raise();
  }

  void await(function_ref<void()> meanwhile) {
    finished.await(jobs, meanwhile);
  }

private:
  void serve(ArrayRef<int> processors) {
    Binding binding(processors);
    for (uint64_t job = 1; started.await(job), work; ++job) {
      work();
      finished.raise();
    }
  }

  std::function<void()> work;
  uint64_t jobs = 0;
  Signal started, finished;
  std::thread thread;
};

Place::Place(const machine::Site &site, std::vector<int> processors,
             std::string hostTarget)
    : site(site), device(site.target == "cpu" ? hostTarget : site.target),
      processors(std::move(processors)), hostTarget(std::move(hostTarget)) {}

Place::~Place() = default;

Place &Place::getChild(int64_t position) {
  if (site.children.empty())
    return *this;
  if (children.empty())
    makeChildren();
  return *children[position];
}

/// Alike sites share one description, which lists the processors of each in
/// turn. Those of a later copy of the parent are in the same order as those of
/// the first.
static std::vector<int> findProcessors(const machine::Site &parent,
                                       ArrayRef<int> ofParent,
                                       const machine::Site &child,
                                       int64_t copy) {
  size_t each = child.processors.size() / child.count;
  std::vector<int> found =
      ArrayRef(child.processors).slice(copy * each, each).vec();
  for (int &processor : found)
    if (size_t place = llvm::find(parent.processors, processor) -
                       parent.processors.begin();
        place < ofParent.size())
      processor = ofParent[place];
  return found;
}

void Place::makeChildren() {
  if (site.getFanOut() > kMostChildren)
    fail("expected a site of at most {0} children to run on, got {1}",
         kMostChildren, site.getFanOut());
  std::vector<std::unique_ptr<Place>> made;
  for (const machine::Site &kind : site.children)
    for (int64_t copy : llvm::seq(kind.count)) {
      auto child = std::make_unique<Place>(
          kind, findProcessors(site, processors, kind, copy), hostTarget);
      // The caller does the work of a first child that needs no team.
      if (!made.empty() || !kind.children.empty())
        child->worker = std::make_unique<Worker>(child->processors);
      made.push_back(std::move(child));
    }
  children = std::move(made);
}

void Place::runChildren(function_ref<void(int64_t)> work,
                        function_ref<void()> whileWaiting) {
  Place &first = getChild(0);
  if (&first == this)
    return work(0);
  for (auto [position, child] : llvm::enumerate(children))
    if (child->worker)
      child->worker->start(
          [work, number = position] { work(static_cast<int64_t>(number)); });
  if (!first.worker) {
    Binding binding(first.processors);
    work(0);
  }
  for (const std::unique_ptr<Place> &child : children)
    if (child->worker)
      child->worker->await(whileWaiting);
}
