//===- Runner.h - Running a program at one site -----------------*- C++ -*-===//

#ifndef TILE_LIB_NEST_RUNNER_H
#define TILE_LIB_NEST_RUNNER_H

#include "Evaluator.h"
#include "Peers.h"
#include "Place.h"
#include "tile/Nest/Program.h"

#include <atomic>
#include <thread>

namespace mlir::tile::nest {

/// What all the sites of one process share during a run.
struct Run {
  /// Any thread may ask.
  bool shouldStop();

  const Program &program;
  const RunOptions &options;
  const std::thread::id caller = std::this_thread::get_id();
  std::atomic<bool> isStopping = false;
};

/// Runs a region at a site of this process, whose children are threads.
class Runner : public Evaluator {
public:
  Runner(Run &shared, Place &place, Peers &peers)
      : shared(shared), site(place.site), place(place), peers(peers),
        device(&place.device) {}

protected:
  Runner(Run &shared, const machine::Site &site, Place &place, Peers &peers,
         Device *device)
      : shared(shared), site(site), place(place), peers(peers), device(device) {
  }

  Items execute(Operation *op, const Items &operands) override;
  void afterOperation(Operation *op) override;

  virtual DatumRef load(LoadOp op, const Items &operands) {
    return evaluateLoad(op, operands);
  }
  /// Makes the views of `parts`, whose sizes have been chosen.
  virtual void cut(Parts &parts);
  virtual Items runChildren(PardoOp op, const Items &operands);
  virtual View join(const Parts &parts, const View *target);

  /// Runs the body of `op` at `child`, which keeps `parts`. Returns what it
  /// yields.
  std::vector<View> runChild(PardoOp op, Place &child, Peers &itsPeers,
                             ArrayRef<View *> parts, Values captured);
  int64_t countChildren() const {
    return std::max<int64_t>(site.getFanOut(), 1);
  }

  Run &shared;
  const machine::Site &site;
  Place &place;
  Peers &peers;
  /// Null where the site's arrays are shadows.
  Device *device;

private:
  Items execute(AggregateOp op, const Items &operands);
  Items execute(AssertOp op, const Items &operands);
  Items execute(CopyOp op, const Items &operands);
  Items execute(EmptyOp op, const Items &operands);
  Items execute(ExchangeOp op, const Items &operands);
  Items execute(nest::GatherOp op, const Items &operands);
  Items execute(LaunchOp op, const Items &operands);
  Items execute(LoadOp op, const Items &operands);
  Items execute(MakeViewOp op, const Items &operands);
  Items execute(PardoOp op, const Items &operands);
  Items execute(PrintOp op, const Items &operands);
  Items execute(nest::ScatterOp op, const Items &operands);
  Items execute(SiteOp op, const Items &operands);
  Items execute(StoreOp op, const Items &operands);

  Cuts cuts;
};

/// Runs a program at a network. Every rank follows the control flow, so that
/// all come to the same collectives, but only rank 0 has the arrays.
void runAsMaster(Run &shared, const machine::Site &network, Place &rank,
                 Items arguments);

} // namespace mlir::tile::nest

#endif // TILE_LIB_NEST_RUNNER_H
