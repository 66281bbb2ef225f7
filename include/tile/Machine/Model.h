//===- Model.h - A machine as a tree ----------------------------*- C++ -*-===//
//
// docs/machines.md describes each figure, and the file that holds them.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_MACHINE_MODEL_H
#define TILE_MACHINE_MODEL_H

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/Support/Error.h"

#include <map>
#include <string>
#include <vector>

namespace mlir::tile::machine {

enum class Level : uint8_t {
  Network,
  Rank,
  Domain,
  Cache,
  Core,
  Gpu,
  Cluster,
  /// A multiprocessor.
  Block
};

llvm::StringRef getName(Level level);

/// What one worker does in a second, while all the others work too.
struct Rates {
  bool operator==(const Rates &) const = default;

  /// Instructions on scalars.
  double scalar = 0;
  /// Additions, exponentials and transpositions of `f32` elements of tiles.
  double elementwise = 0, special = 0, rearranged = 0;
  /// The flops of matrix products, by the IR's name for their operands' type.
  std::map<std::string, double> products;
};

/// In bytes and seconds. A figure that is zero is not known.
struct Node {
  bool isWorker() const {
    return level == Level::Core || level == Level::Block;
  }
  /// Those of one copy. Only a GPU's own count includes its blocks.
  int64_t countWorkers() const;
  /// Of its memory, for so many workers together.
  double getBandwidth(double workers) const;
  /// How many workers it takes to come near the whole bandwidth.
  int64_t countSaturating() const;

  Level level = Level::Rank;
  /// How many copies of it its parent has.
  int64_t count = 1;
  /// What its kernels run on; by default, what its parent's do.
  std::string target = {};
  /// The system's numbers for its cores, those of each copy in turn.
  std::vector<int> processors = {};

  double memory = 0;
  /// Of its memory, for all its workers together.
  double bandwidth = 0, writeBandwidth = 0;
  /// That over the bandwidth of one worker alone.
  double saturation = 0;
  /// How sharply the bandwidth levels off as workers join; zero for a corner.
  double knee = 0;
  /// Among its children.
  double barrier = 0;
  /// The bandwidth between its parent's memory and its own.
  double link = 0;
  /// The time of a launch that does nothing.
  double launch = 0;
  Rates rates = {};

  std::vector<Node> children = {};
};

/// Reads and checks a machine file's text. `name` is for errors.
llvm::Expected<Node> parse(llvm::StringRef text, llvm::StringRef name);
std::string print(const Node &root);

/// Of what `count` ranks may all use.
struct Share {
  int64_t number = 0, count = 1;
};

/// The rank that this process is, with no measurements.
Node discover(Share ofCores = {}, Share ofGpus = {});

/// Gives each node a target, and workers below it.
void addMissingNodes(Node &node, const std::string &inheritedTarget = "cpu");

/// The same, and a typical figure for each that is not known.
void complete(Node &root);

/// Adds `child` to `parent`, as one more copy of the last if they are alike.
void addChild(Node &parent, Node child);

inline bool isGpuTarget(llvm::StringRef target) {
  return target.starts_with("cuda") || target.starts_with("sim:");
}

} // namespace mlir::tile::machine

#endif // TILE_MACHINE_MODEL_H
