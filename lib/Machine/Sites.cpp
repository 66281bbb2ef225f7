//===- Sites.cpp - Where supersteps run -----------------------------------===//

#include "tile/Machine/Sites.h"

#include "llvm/ADT/STLExtras.h"

using namespace mlir::tile;
using namespace mlir::tile::machine;

int64_t Site::getFanOut() const {
  int64_t fanOut = 0;
  for (const Site &child : children)
    fanOut += child.count;
  return fanOut;
}

size_t Site::getKind(int64_t position) const {
  size_t kind = 0;
  while ((position -= children[kind].count) >= 0)
    ++kind;
  return kind;
}

int64_t Site::getHeight() const {
  int64_t height = 0;
  for (const Site &child : children)
    height = std::max(height, child.getHeight() + 1);
  return height;
}

/// Takes in what `node` itself offers to the workers below it.
static void enter(Resources &resources, const Node &node) {
  if (node.level == Level::Gpu)
    resources = {.isGpu = true};
  if (node.launch > 0)
    resources.launch = node.launch;
  if (node.isWorker())
    resources.rates = node.rates;
  // Only the program puts data in a multiprocessor's memory.
  if (node.memory == 0 || node.level == Level::Block ||
      node.level == Level::Rank || node.level == Level::Network)
    return;
  auto workers = static_cast<double>(node.countWorkers());
  if (resources.stores.empty())
    resources.saturating = node.countSaturating();
  resources.stores.insert(resources.stores.begin(),
                          {node.memory / workers, node.bandwidth / workers,
                           node.bandwidth / node.saturation,
                           node.bandwidth / node.writeBandwidth});
}

/// The first child with cores. A rank that lists only GPUs has a typical one.
static const Node &getFirstPart(const Node &node) {
  static const Node typical = [] {
    Node rank;
    complete(rank);
    return rank.children.front();
  }();
  auto found = llvm::find_if(node.children, [](const Node &child) {
    return child.level != Level::Gpu;
  });
  return found == node.children.end() ? typical : *found;
}

/// A launch is taken to find all its workers like the first.
static Resources descend(Resources resources, const Node &top) {
  const Node &host = top.level == Level::Network ? top.children.front() : top;
  resources.workers = std::max<int64_t>(host.countWorkers(), 1);
  resources.barrier = resources.workers > 1 ? host.barrier : 0;
  for (const Node *node = &top; !node->isWorker();)
    enter(resources, *(node = &getFirstPart(*node)));
  return resources;
}

static Site makeSite(const Node &top, Resources above) {
  enter(above, top);
  Site site = {.level = top.level,
               .count = top.count,
               .target = top.target,
               .processors = top.processors,
               .resources = descend(above, top),
               .link = top.link};
  if (top.level == Level::Gpu)
    return site;
  const Node *node = &top;
  while (node->children.size() == 1 && node->children[0].count == 1 &&
         node->children[0].level != Level::Gpu) {
    node = &node->children.front();
    enter(above, *node);
    site.target = node->target;
  }
  site.barrier = node->barrier;
  for (const Node &child : node->children)
    site.children.push_back(makeSite(child, above));
  return site;
}

Site machine::makeSites(Node root) {
  complete(root);
  bool isOneRank = root.level == Level::Network && root.children.size() == 1 &&
                   root.children[0].count == 1;
  return makeSite(isOneRank ? root.children.front() : root, {});
}

const Site &machine::findGpuSite(const Site &top) {
  for (const Site &child : top.children)
    if (const Site &found = findGpuSite(child); found.resources.isGpu)
      return found;
  return top;
}
