//===- Session.h - A machine that runs programs -----------------*- C++ -*-===//

#ifndef TILE_NEST_SESSION_H
#define TILE_NEST_SESSION_H

#include "tile/Machine/Sites.h"

#include <memory>
#include <mutex>
#include <optional>

namespace mlir::tile::nest {

class Place;

/// The number of this process among those that `mpirun` started, and how many
/// it did; 0 and 1 without it. These start MPI, if that has not been done.
int64_t getRank();
int64_t countRanks();

/// What this rank may use, with no measurements. Every rank must call it.
machine::Node discoverRank();

/// A network of each rank's `own` node, or just that if there are no others.
/// Every rank must call it.
machine::Node joinRanks(const machine::Node &own);

/// The file that TILEC_MACHINE names, or else what all the ranks discover.
machine::Node getDefaultMachine();

/// The same file, or else what this rank could use if it were the only one.
machine::Node getLocalMachine();

/// Keeps the threads, devices and spare memory of a machine from one run to the
/// next.
class Session {
public:
  /// Under MPI, a `root` that is one rank stands for each. `hostTarget` takes
  /// the place of the target "cpu".
  explicit Session(machine::Node root, std::string hostTarget = "cpu");
  ~Session();

  const machine::Site &getTop() const { return top; }
  /// The top site of this rank.
  const machine::Site &getOwnSite() const;

private:
  friend class Program;

  /// Throws if the ranks are not those of the machine.
  Place &start();

  machine::Site top;
  std::string hostTarget;
  std::mutex running;
  std::unique_ptr<Place> place;
  int process = 0;
};

} // namespace mlir::tile::nest

#endif // TILE_NEST_SESSION_H
