//===- Model.cpp - A machine as a tree ------------------------------------===//

#include "tile/Machine/Model.h"

#include "llvm/ADT/STLExtras.h"

#include <cmath>

using namespace mlir::tile;
using namespace mlir::tile::machine;

llvm::StringRef machine::getName(Level level) {
  static constexpr const char *kNames[] = {
      "network", "rank", "domain", "cache", "core", "gpu", "cluster", "block"};
  return kNames[static_cast<size_t>(level)];
}

int64_t Node::countWorkers() const {
  int64_t workers = isWorker();
  for (const Node &child : children)
    if (child.level != Level::Gpu)
      workers += child.count * child.countWorkers();
  return workers;
}

double Node::getBandwidth(double workers) const {
  auto [less, more] = std::minmax(workers, saturation);
  double softening =
      knee > 0 ? std::pow(1 + std::pow(less / more, knee), 1 / knee) : 1;
  return bandwidth * workers / more / softening;
}

int64_t Node::countSaturating() const {
  constexpr double kNear = 0.9;
  double factor =
      knee > 0 ? kNear / std::pow(1 - std::pow(kNear, knee), 1 / knee) : 1;
  return std::llround(
      std::clamp(std::ceil(saturation * factor), 1.0,
                 static_cast<double>(std::max<int64_t>(countWorkers(), 1))));
}

static bool areAlike(const Node &first, const Node &second) {
  auto figures = [](const Node &node) {
    return std::tie(node.level, node.target, node.memory, node.bandwidth,
                    node.writeBandwidth, node.saturation, node.knee,
                    node.barrier, node.link, node.launch, node.rates);
  };
  return figures(first) == figures(second) &&
         llvm::equal(first.children, second.children,
                     [](const Node &a, const Node &b) {
                       return a.count == b.count && areAlike(a, b);
                     });
}

void machine::addChild(Node &parent, Node child) {
  if (parent.children.empty() || !areAlike(parent.children.back(), child))
    return parent.children.push_back(std::move(child));
  parent.children.back().count += child.count;
  llvm::append_range(parent.children.back().processors, child.processors);
}

static void suppose(double &figure, double typical) {
  figure = figure > 0 ? figure : typical;
}

static void completeRates(Rates &rates, bool onGpu) {
  suppose(rates.scalar, onGpu ? 2e9 : 4e9);
  suppose(rates.elementwise, onGpu ? 2e11 : 4e10);
  suppose(rates.special, rates.elementwise / 12);
  suppose(rates.rearranged, rates.elementwise / 12);
  double &single = rates.products["f32"];
  suppose(single, 1.6 * rates.elementwise);
  suppose(rates.products["f64"], single / 2);
  double &half = rates.products["bf16"];
  suppose(half, onGpu ? 12 * single : single);
  suppose(rates.products["f16"], onGpu ? half : single);
  suppose(rates.products["tf32"], onGpu ? half / 2 : single);
  for (const char *narrow : {"i8", "f8E4M3FN", "f8E5M2"})
    suppose(rates.products[narrow],
            onGpu || narrow[0] == 'i' ? 2 * half : single);
}

/// Gives a typical worker's bandwidth alone, and the most that all can have.
static std::pair<double, double> getTypicalBandwidths(Level level, bool onGpu) {
  if (onGpu)
    return {6e10, level == Level::Gpu ? 2e12 : 4e12};
  if (level == Level::Core)
    return {6e10, 6e10};
  return level == Level::Cache ? std::pair(3e10, 5e11)
                               : std::pair(1.2e10, 1e11);
}

static void completeMemory(Node &node, bool onGpu) {
  bool isMain = node.level == Level::Domain || node.level == Level::Gpu;
  if (isMain)
    suppose(node.memory, 1e12);
  if (node.memory == 0)
    return;
  auto workers = static_cast<double>(std::max<int64_t>(node.countWorkers(), 1));
  auto [alone, most] = getTypicalBandwidths(node.level, onGpu);
  suppose(node.bandwidth, std::min(alone * workers, most));
  suppose(node.writeBandwidth, node.bandwidth);
  suppose(node.saturation, std::clamp(node.bandwidth / alone, 1.0, workers));
}

void machine::addMissingNodes(Node &node, const std::string &inheritedTarget) {
  if (node.target.empty())
    node.target = node.level == Level::Gpu ? "cuda:0" : inheritedTarget;
  constexpr int64_t kTypicalMultiprocessors = 100;
  if (node.level == Level::Gpu && node.children.empty())
    node.children.push_back(
        {.level = Level::Block, .count = kTypicalMultiprocessors});
  if (!node.isWorker() && node.children.empty())
    node.children.push_back({.level = isGpuTarget(node.target) ? Level::Block
                                      : node.level == Level::Rank
                                          ? Level::Domain
                                          : Level::Core});
  for (Node &child : node.children)
    addMissingNodes(child, node.target);
}

static void addTypicalFigures(Node &node) {
  bool onGpu = isGpuTarget(node.target);
  for (Node &child : node.children)
    addTypicalFigures(child);
  completeMemory(node, onGpu);
  if (node.isWorker())
    completeRates(node.rates, onGpu);
  else
    suppose(node.barrier, node.level == Level::Network ? 5e-6 : 2e-6);
  if (node.level == Level::Rank || node.level == Level::Gpu) {
    suppose(node.launch, onGpu ? 8e-6 : 2e-6);
    suppose(node.link, onGpu ? 1e10 : 5e9);
  }
}

void machine::complete(Node &root) {
  addMissingNodes(root);
  addTypicalFigures(root);
}
