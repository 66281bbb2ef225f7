//===- Peers.cpp - Sites that meet ----------------------------------------===//
//
// Every collective starts with a meeting, and all meetings are the same
// exchange of notes. So peers that disagree still meet, and all find out at
// once.
//
//===----------------------------------------------------------------------===//

#include "Peers.h"
#include "Signal.h"

#include "llvm/Support/xxhash.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::nest;

Peers::Note::Note(State state, StringRef what, int64_t number)
    : state(state), hash(llvm::xxh3_64bits(what)), number(number) {
  llvm::copy(what.take_front(sizeof(this->what) - 1), this->what);
}

void Peers::Note::checkAgainst(const Note &other, int64_t sender) const {
  if (other.state == Exiting)
    fail("expected every peer at {0}, but peer {1} has exited", StringRef(what),
         sender);
  if (other.state == Meeting && other.hash != hash)
    fail("expected every peer at {0}, but peer {1} is at {2}", StringRef(what),
         sender, StringRef(other.what));
}

Extents Peers::meet(StringRef what, ArrayRef<int64_t> numbers) {
  std::vector<Note> notes(count, Note(Note::Meeting, what));
  for (auto [peer, note] : llvm::enumerate(notes))
    note.number = numbers[numbers.size() == 1 ? 0 : peer];
  hasParted = true;
  std::vector<Note> heard = swap(notes);
  for (auto [sender, note] : llvm::enumerate(heard))
    if (note.state == Note::Failed) {
      Error echo(llvm::formatv("peer {0} has failed: {1}", sender,
                               StringRef(note.what)));
      echo.isEcho = true;
      throw Error(echo);
    }
  Extents told;
  for (auto [sender, note] : llvm::enumerate(heard)) {
    notes.front().checkAgainst(note, sender);
    told.push_back(note.number);
  }
  hasParted = false;
  return told;
}

void Peers::announceFailure(StringRef cause) {
  hasParted = true;
  swap(std::vector<Note>(count, Note(Note::Failed, cause)));
}

void Peers::together(function_ref<void()> work) {
  hasParted = false;
  try {
    work();
    meet("the end");
  } catch (const std::exception &error) {
    // Only our own errors can be read on any thread.
    StringRef cause = dynamic_cast<const Error *>(&error)
                          ? error.what()
                          : "it could not compile or allocate";
    if (!hasParted)
      announceFailure(cause);
    throw;
  }
}

void Peers::transfer(const View &source, ArrayRef<Piece> pieces,
                     const View &target, ArrayRef<int64_t> incoming) {
  if (count > 1 && std::max({source.countRows(), target.countRows(),
                             source.countRowBytes()}) > INT32_MAX)
    fail("expected to move fewer than 2^31 rows, of fewer than 2^31 bytes, got "
         "the shapes {0} and {1}",
         spell(source.extents), spell(target.extents));
  // A peer that has failed since the sizes were told says so here.
  meet("a transfer");
  move(source, pieces, target, incoming);
}

namespace {
class ThreadPeers : public Peers {
public:
  struct Table {
    Table(int64_t count, function_ref<void()> whileWaiting)
        : whileWaiting(whileWaiting), notes(count), offers(count) {}

    function_ref<void()> whileWaiting;
    Signal arrivals;
    std::vector<const std::vector<Note> *> notes;
    std::vector<std::pair<const View *, ArrayRef<Piece>>> offers;
  };

  ThreadPeers(int64_t position, int64_t count, std::shared_ptr<Table> table)
      : Peers(position, count), table(std::move(table)) {}

private:
  void awaitAll() {
    table->arrivals.raise();
    table->arrivals.await(++barriers * count, table->whileWaiting);
  }

  std::vector<Note> swap(const std::vector<Note> &notes) override {
    std::vector<Note> heard(count);
    table->notes[position] = &notes;
    awaitAll();
    for (auto [note, sent] : llvm::zip(heard, table->notes))
      note = (*sent)[position];
    awaitAll();
    return heard;
  }

  void move(const View &source, ArrayRef<Piece> pieces, const View &target,
            ArrayRef<int64_t>) override {
    table->offers[position] = {&source, pieces};
    awaitAll();
    int64_t filled = 0;
    for (auto [offered, cut] : table->offers) {
      auto [first, rows] = cut[position];
      copy(offered->getRows(first, rows), target.getRows(filled, rows));
      filled += rows;
    }
    awaitAll();
  }

  std::shared_ptr<Table> table;
  uint64_t barriers = 0;
};
} // namespace

std::vector<std::unique_ptr<Peers>>
nest::makeThreadPeers(int64_t count, function_ref<void()> whileWaiting) {
  auto table = std::make_shared<ThreadPeers::Table>(count, whileWaiting);
  std::vector<std::unique_ptr<Peers>> peers;
  for (int64_t position : llvm::seq(count))
    peers.push_back(std::make_unique<ThreadPeers>(position, count, table));
  return peers;
}
