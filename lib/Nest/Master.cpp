//===- Master.cpp - Running a program at a network ------------------------===//

#include "Collectives.h"
#include "Ranks.h"
#include "Runner.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::nest;

namespace {
class Master : public Runner {
public:
  Master(Run &shared, const machine::Site &network, Place &rank, Peers &alone)
      : Runner(shared, network, rank, alone,
               getRank() == 0 ? &rank.device : nullptr) {}

  /// Gives every rank the shapes and numbers of rank 0.
  void receive(Items &arguments) {
    for (Item &argument : arguments) {
      View *view = std::get_if<View>(&argument);
      if (!view) {
        argument = broadcast(getDatum(argument));
        continue;
      }
      std::vector<int64_t> slots =
          share(ranks, "an argument", view->getSlots()).front();
      size_t rank = view->extents.size();
      if (slots.size() != 1 + 2 * rank)
        fail("expected an array of {0} axes, as on rank 0, got {1}",
             slots.size() / 2, rank);
      if (device)
        continue;
      *view =
          View::allocate(device, view->element, ArrayRef(slots).slice(1, rank));
      view->strides = Extents(ArrayRef(slots).take_back(rank));
    }
  }

private:
  DatumRef broadcast(const DatumRef &datum) {
    std::vector<int64_t> bits;
    if (device)
      bits.assign(datum->bits.begin(), datum->bits.end());
    bits = share(ranks, "a value", bits).front();
    return interpreter::share({{bits.begin(), bits.end()}, {}});
  }

  DatumRef load(LoadOp op, const Items &operands) override {
    return broadcast(device ? evaluateLoad(op, operands) : nullptr);
  }

  /// Sends a piece of an array of rank 0's to each rank.
  View send(StringRef action, const View &source,
            SmallVector<Peers::Piece> pieces) {
    // Rank 0 keeps its own where it is.
    Peers::Piece own = std::exchange(pieces.front(), {0, 0});
    if (!device)
      pieces.assign(ranks.count, {0, 0});
    View received = exchange(ranks, action, source, pieces).rows;
    return device ? source.getRows(own.first, own.rows).copyTo(*device)
                  : received;
  }

  void cut(Parts &parts) override {
    parts.views = {send("a scatter", *parts.whole, layOut(parts.sizes))};
  }

  View broadcast(View view) {
    bool isScalar = view.extents.empty();
    if (isScalar)
      view.extents = view.strides = {1};
    view = send("a broadcast", view,
                SmallVector<Peers::Piece>(ranks.count, {0, view.countRows()}));
    if (isScalar)
      view.extents = view.strides = {};
    return view;
  }

  Items runChildren(PardoOp op, const Items &operands) override {
    Values captured;
    for (Value value : shared.program.getCaptured(op)) {
      const Item &item = values.at(value);
      captured[value] =
          std::holds_alternative<View>(item) ? broadcast(getView(item)) : item;
    }
    auto parts = llvm::map_to_vector(operands, [](const Item &each) {
      return &getParts(each).views.front();
    });
    Items results;
    for (const View &view :
         runChild(op, place, ranks, parts, std::move(captured)))
      results.push_back(std::make_shared<Parts>(
          Parts{.sizes = ranks.meet("the end of a pardo", {view.countRows()}),
                .views = {view}}));
    if (results.empty())
      ranks.meet("the end of a pardo");
    return results;
  }

  View join(const Parts &parts, const View *target) override {
    const View &own = parts.views.front();
    int64_t rows = llvm::sum_of(ranks.meet("a gather", {own.countRows()}));
    SmallVector<Peers::Piece> pieces(ranks.count, {0, 0});
    pieces.front().rows = own.countRows();
    // The part may be borrowed from the target, and then moves.
    if (target && device)
      target->prepareToWrite();
    View whole = exchange(ranks, "a gather", own, pieces, target).rows;
    whole = device ? whole : own.allocateRows(device, rows);
    if (!target)
      return device ? whole.getDense(*device) : whole;
    if (whole.buffer != target->buffer)
      copy(whole, *target);
    return *target;
  }

  Peers &ranks = getRanks();
};
} // namespace

void nest::runAsMaster(Run &shared, const machine::Site &network, Place &rank,
                       Items arguments) {
  std::unique_ptr<Peers> alone = std::move(makeThreadPeers(1).front());
  Master master(shared, network, rank, *alone);
  master.receive(arguments);
  master.run(shared.program.getOp().getBody(), arguments);
}
