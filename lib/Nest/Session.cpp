//===- Session.cpp - A machine that runs programs -------------------------===//

#include "tile/Nest/Session.h"
#include "Collectives.h"
#include "Place.h"
#include "Ranks.h"
#include "tile/Runtime/Threads.h"

#include "llvm/Support/BuryPointer.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/xxhash.h"

#include <unistd.h>

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::nest;
using machine::Level;
using machine::Node;

int64_t nest::getRank() { return getRanks().position; }
int64_t nest::countRanks() { return getRanks().count; }

static std::vector<std::vector<int64_t>>
shareAmongRanks(StringRef action, ArrayRef<int64_t> numbers) {
  RunOptions options;
  RanksScope scope(options);
  std::vector<std::vector<int64_t>> all;
  getRanks().together([&] { all = share(getRanks(), action, numbers); });
  return all;
}

Node nest::discoverRank() {
  std::array<char, 256> host = {};
  cpu_set_t cores = {};
  gethostname(host.data(), host.size() - 1);
  sched_getaffinity(0, sizeof(cores), &cores);
  std::vector<int64_t> own = {
      static_cast<int64_t>(llvm::xxh3_64bits(host.data())),
      static_cast<int64_t>(llvm::xxh3_64bits(
          StringRef(reinterpret_cast<char *>(&cores), sizeof(cores))))};
  machine::Share ofCores = {0, 0}, ofGpus = {0, 0};
  for (auto [rank, other] :
       llvm::enumerate(shareAmongRanks("finding the machine", own))) {
    bool isEarlier = static_cast<int64_t>(rank) < getRank();
    for (auto [share, isShared] : {std::pair(&ofCores, other == own),
                                   std::pair(&ofGpus, other[0] == own[0])}) {
      share->count += isShared;
      share->number += isShared && isEarlier;
    }
  }
  return machine::discover(ofCores, ofGpus);
}

static Node parseOrThrow(StringRef text, StringRef name) {
  llvm::Expected<Node> node = machine::parse(text, name);
  return node ? std::move(*node) : throw Error(toString(node.takeError()));
}

Node nest::joinRanks(const Node &own) {
  if (countRanks() == 1)
    return own;
  std::string text = machine::print(own);
  Node network = {.level = Level::Network};
  // Each rank keeps a node, since its processors are its own.
  for (const std::vector<int64_t> &other :
       shareAmongRanks("describing the machine",
                       std::vector<int64_t>(text.begin(), text.end())))
    network.children.push_back(
        parseOrThrow(std::string(other.begin(), other.end()), "another rank"));
  return network;
}

static std::optional<Node> readChosenMachine() {
  const char *path = std::getenv("TILEC_MACHINE");
  if (!path || !*path)
    return std::nullopt;
  auto file = llvm::MemoryBuffer::getFile(path);
  if (!file)
    fail("cannot read '{0}', which TILEC_MACHINE names: {1}", path,
         file.getError().message());
  return parseOrThrow((*file)->getBuffer(), path);
}

Node nest::getDefaultMachine() {
  std::optional<Node> chosen = readChosenMachine();
  return chosen ? *chosen : joinRanks(discoverRank());
}

Node nest::getLocalMachine() {
  std::optional<Node> chosen = readChosenMachine();
  return chosen ? *chosen : machine::discover();
}

static Node repeatForEachRank(Node root) {
  if (root.level == Level::Network || countRanks() == 1)
    return root;
  root.count = countRanks();
  return {.level = Level::Network, .children = {std::move(root)}};
}

Session::Session(Node root, std::string hostTarget)
    : top(machine::makeSites(repeatForEachRank(std::move(root)))),
      hostTarget(std::move(hostTarget)) {}

Session::~Session() {
  // A fork leaves the threads behind, so they cannot be joined.
  if (process != getpid())
    llvm::BuryPointer(std::move(place));
}

const machine::Site &Session::getOwnSite() const {
  if (top.level != Level::Network)
    return top;
  return top.children[top.getKind(std::min(getRank(), top.getFanOut() - 1))];
}

Place &Session::start() {
  int64_t ranks = top.level == Level::Network ? top.getFanOut() : 1;
  if (ranks != countRanks())
    fail("expected the {0} ranks that the machine has, got {1}; start them "
         "with mpirun -n {0}",
         ranks, countRanks());
  if (std::exchange(process, getpid()) != getpid())
    llvm::BuryPointer(std::move(place));
  if (!place) {
    // OpenMP would otherwise count its cores on a thread that is bound to one.
    runtime::countThreads();
    place = std::make_unique<Place>(getOwnSite(), getOwnSite().processors,
                                    hostTarget);
  }
  return *place;
}
