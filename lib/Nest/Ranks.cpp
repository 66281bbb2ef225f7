//===- Ranks.cpp - Peers that MPI joins -----------------------------------===//
//
// Open MPI is opened on demand, so that neither building nor running on one
// machine needs it.
//
//===----------------------------------------------------------------------===//

#include "Ranks.h"

#include <chrono>
#include <dlfcn.h>
#include <thread>
#include <unistd.h>

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::nest;
using Clock = std::chrono::steady_clock;

namespace {
/// In Open MPI, communicators, datatypes and requests are pointers.
using Handle = void *;
using Callback = int(Handle, int, void *, void *);

#define TILE_MPI_FUNCTIONS(X)                                                  \
  X(MPI_Initialized, int *flag)                                                \
  X(MPI_Finalized, int *flag)                                                  \
  X(MPI_Init_thread, int *argc, char ***argv, int wanted, int *given)          \
  X(MPI_Finalize, void)                                                        \
  X(MPI_Abort, Handle, int status)                                             \
  X(MPI_Comm_rank, Handle, int *rank)                                          \
  X(MPI_Comm_size, Handle, int *size)                                          \
  X(MPI_Comm_idup, Handle, Handle *copy, Handle *request)                      \
  X(MPI_Comm_create_keyval, void *copy, Callback *erase, int *key,             \
    void *state)                                                               \
  X(MPI_Comm_set_attr, Handle, int key, void *value)                           \
  X(MPI_Type_contiguous, int count, Handle element, Handle *type)              \
  X(MPI_Type_commit, Handle *type)                                             \
  X(MPI_Type_free, Handle *type)                                               \
  X(MPI_Test, Handle *request, int *isDone, void *status)                      \
  X(MPI_Ialltoall, const void *, int, Handle, void *, int, Handle, Handle,     \
    Handle *request)                                                           \
  X(MPI_Ialltoallv, const void *, const int *counts, const int *starts,        \
    Handle, void *, const int *, const int *, Handle, Handle, Handle *request)

/// Open MPI, started. Its errors end the job, as they do by default.
struct Library {
  Library() {
    // Its plugins look for its symbols.
    void *handle = dlopen("libmpi.so.40", RTLD_NOW | RTLD_GLOBAL);
    if (!handle)
      fail("mpirun started this process, but Open MPI cannot be loaded: {0}",
           dlerror());
    auto find = [&](const char *name) {
      void *symbol = dlsym(handle, name);
      return symbol ? symbol
                    : throw Error(
                          std::string("expected Open MPI's library to have ") +
                          name);
    };
#define FIND(name, ...) name = reinterpret_cast<decltype(name)>(find(#name));
    TILE_MPI_FUNCTIONS(FIND)
#undef FIND
    world = find("ompi_mpi_comm_world");
    self = find("ompi_mpi_comm_self");
    byte = find("ompi_mpi_byte");
    copyNothing = find("OMPI_C_MPI_COMM_NULL_COPY_FN");

    constexpr int kThreadSerialized = 2;
    int isStarted = 0, given = 0;
    if (hasEnded())
      fail("MPI has been finalized");
    MPI_Initialized(&isStarted);
    isOurs = !isStarted;
    if (isOurs)
      MPI_Init_thread(nullptr, nullptr, kThreadSerialized, &given);
    MPI_Comm_rank(world, &rank);
    MPI_Comm_size(world, &size);
  }

  bool hasEnded() const {
    int ended = 0;
    MPI_Finalized(&ended);
    return ended;
  }

#define DECLARE(name, ...) int (*name)(__VA_ARGS__) = nullptr;
  // NOLINTNEXTLINE(readability-identifier-naming): MPI fixes these names.
  TILE_MPI_FUNCTIONS(DECLARE)
#undef DECLARE
  Handle world = nullptr, self = nullptr, byte = nullptr;
  void *copyNothing = nullptr;
  int rank = 0, size = 1;
  bool isOurs = false;
};

/// That of the thread that has the ranks.
const RunOptions *currentOptions = nullptr;

class MpiPeers : public Peers {
public:
  explicit MpiPeers(const Library &mpi) : Peers(mpi.rank, mpi.size), mpi(mpi) {
    // The program's own messages must not mix with ours. This is waited for
    // later.
    mpi.MPI_Comm_idup(mpi.world, &communicator, &duplication);
    // MPI_Finalize, whoever calls it, starts by erasing this attribute.
    int key = 0;
    mpi.MPI_Comm_create_keyval(
        mpi.copyNothing,
        [](Handle, int, void *peers, void *) {
          static_cast<MpiPeers *>(peers)->leave();
          return 0;
        },
        &key, nullptr);
    mpi.MPI_Comm_set_attr(mpi.self, key, this);
    if (mpi.isOurs)
      on_exit(
          [](int status, void *peers) {
            static_cast<MpiPeers *>(peers)->finish(status);
          },
          this);
  }

private:
  /// A rank that fails leaves MPI unfinished, for mpirun to end the others.
  void finish(int status) const {
    if (status == 0 && getpid() == process && !mpi.hasEnded())
      mpi.MPI_Finalize();
  }

  /// Tells those that still come to meetings that this rank will not.
  void leave() {
    if (isBroken)
      mpi.MPI_Abort(mpi.world, EXIT_FAILURE);
    currentOptions = nullptr;
    for (std::vector<Note> notes(count, Note(Note::Exiting, "its exit"));
         llvm::any_of(swap(notes), [](const Note &note) {
           return note.state != Note::Exiting;
         });)
      continue;
    isBroken = true;
  }

  void checkUsable() {
    if (isBroken || getpid() != process)
      fail("the other ranks cannot be reached after a timeout, an "
           "interruption, a fork or MPI_Finalize");
    if (duplication)
      wait(std::exchange(duplication, nullptr), /*maySleep=*/true);
  }

  /// MPI makes progress only while it is polled.
  void wait(Handle request, bool maySleep) {
    constexpr double kSpinSeconds = 50e-6, kYieldSeconds = 0.1;
    Clock::time_point start = Clock::now();
    for (int isDone = 0;
         mpi.MPI_Test(&request, &isDone, /*status=*/nullptr), !isDone;) {
      double waited =
          std::chrono::duration<double>(Clock::now() - start).count();
      if (waited < kSpinSeconds)
        continue;
      if (maySleep && waited > kYieldSeconds)
        std::this_thread::sleep_for(std::chrono::microseconds(100));
      else
        std::this_thread::yield();
      if (!currentOptions)
        continue;
      isBroken = hasParted = true;
      if (waited > currentOptions->timeout)
        fail("a rank has not answered in {0} s; if it is only slow, raise the "
             "timeout",
             currentOptions->timeout);
      if (currentOptions->shouldStop && currentOptions->shouldStop())
        fail("interrupted");
      isBroken = false;
    }
  }

  std::vector<Note> swap(const std::vector<Note> &notes) override {
    checkUsable();
    sentNotes = notes;
    heardNotes.resize(count);
    Handle request = nullptr;
    mpi.MPI_Ialltoall(sentNotes.data(), sizeof(Note), mpi.byte,
                      heardNotes.data(), sizeof(Note), mpi.byte, communicator,
                      &request);
    wait(request, /*maySleep=*/true);
    return heardNotes;
  }

  void move(const View &source, ArrayRef<Piece> pieces, const View &target,
            ArrayRef<int64_t> incoming) override {
    if (source.countRowBytes() == 0)
      return;
    layout.resize(4 * count);
    int *sent = layout.data(), *starts = sent + count,
        *received = starts + count, *places = received + count;
    for (int64_t peer = 0, filled = 0; peer < count;
         filled += incoming[peer++]) {
      sent[peer] = static_cast<int>(pieces[peer].rows);
      starts[peer] = static_cast<int>(pieces[peer].first);
      received[peer] = static_cast<int>(incoming[peer]);
      places[peer] = static_cast<int>(filled);
    }
    Handle row = nullptr, request = nullptr;
    mpi.MPI_Type_contiguous(static_cast<int>(source.countRowBytes()), mpi.byte,
                            &row);
    mpi.MPI_Type_commit(&row);
    // MPI refuses a null buffer, even for no rows.
    auto locate = [&](const View &view, int *unused) -> void * {
      return view.isEmpty() ? unused
                            : reinterpret_cast<void *>(view.getAddress());
    };
    inFlight = {source, target};
    mpi.MPI_Ialltoallv(locate(source, sent), sent, starts, row,
                       locate(target, received), received, places, row,
                       communicator, &request);
    wait(request, /*maySleep=*/false);
    hasParted = false;
    inFlight.clear();
    mpi.MPI_Type_free(&row);
  }

  const Library mpi;
  const pid_t process = getpid();
  Handle communicator = nullptr, duplication = nullptr;
  bool isBroken = false;
  /// A collective cannot be cancelled, so what it uses outlives a timeout.
  std::vector<Note> sentNotes, heardNotes;
  std::vector<int> layout;
  std::vector<View> inFlight;
};
} // namespace

static bool hasOtherRanks() {
  const char *size = std::getenv("OMPI_COMM_WORLD_SIZE");
  return size && StringRef(size) != "1";
}

Peers &nest::getRanks() {
  if (hasOtherRanks()) {
    // Never destroyed: MPI's end needs it.
    static auto *ranks = new MpiPeers(Library());
    return *ranks;
  }
  thread_local std::unique_ptr<Peers> alone =
      std::move(makeThreadPeers(1).front());
  return *alone;
}

RanksScope::RanksScope(const RunOptions &options) {
  static std::mutex mutex;
  if (!hasOtherRanks())
    return;
  lock = std::unique_lock(mutex);
  currentOptions = &options;
}

RanksScope::~RanksScope() {
  if (lock)
    currentOptions = nullptr;
}
