//===- Peers.h - Sites that meet --------------------------------*- C++ -*-===//

#ifndef TILE_LIB_NEST_PEERS_H
#define TILE_LIB_NEST_PEERS_H

#include "View.h"

namespace mlir::tile::nest {

/// One site's way to the others of its level, be they threads or ranks.
class Peers {
public:
  Peers(int64_t position, int64_t count) : position(position), count(count) {}
  virtual ~Peers() = default;

  /// Runs `work`, and sees to it that no peer waits for this one afterwards.
  /// Throws unless all succeed.
  void together(function_ref<void()> work);

  /// Fails the next meeting of the others.
  void announceFailure(StringRef cause);

  /// Waits until every peer is at a meeting, and throws unless all are at
  /// `what`. Tells each its entry in `numbers`, or the only one, and returns
  /// what they tell.
  Extents meet(StringRef what, ArrayRef<int64_t> numbers = {0});

  /// Rows of a dense array on the host.
  struct Piece {
    int64_t first, rows;
  };
  /// Sends a piece of `source` to each peer, and fills `target` with the rows
  /// that each sends, in their order. A meeting must have told everyone those
  /// sizes.
  void transfer(const View &source, ArrayRef<Piece> pieces, const View &target,
                ArrayRef<int64_t> incoming);

  const int64_t position, count;

protected:
  /// What one peer tells another at a meeting.
  struct Note {
    enum State : int64_t { Meeting, Failed, Exiting };

    Note() = default;
    Note(State state, StringRef what, int64_t number = 0);
    /// Throws if the peer that sent `other` is somewhere else.
    void checkAgainst(const Note &other, int64_t sender) const;

    State state = Meeting;
    uint64_t hash = 0;
    int64_t number = 0;
    /// For errors, and perhaps cut short.
    char what[168] = {};
  };

  /// Gives each peer its note, and returns theirs.
  virtual std::vector<Note> swap(const std::vector<Note> &notes) = 0;
  virtual void move(const View &source, ArrayRef<Piece> pieces,
                    const View &target, ArrayRef<int64_t> incoming) = 0;

  /// Whether all know that they will not meet again.
  bool hasParted = false;
};

/// A `Peers` for each of `count` threads of this process, which call
/// `whileWaiting` now and then.
std::vector<std::unique_ptr<Peers>>
makeThreadPeers(int64_t count, function_ref<void()> whileWaiting = nullptr);

} // namespace mlir::tile::nest

#endif // TILE_LIB_NEST_PEERS_H
