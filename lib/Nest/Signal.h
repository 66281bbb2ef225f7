//===- Signal.h - A count that threads wait on ------------------*- C++ -*-===//

#ifndef TILE_LIB_NEST_SIGNAL_H
#define TILE_LIB_NEST_SIGNAL_H

#include "llvm/ADT/STLFunctionalExtras.h"

#include <atomic>
#include <condition_variable>
#include <thread>

namespace mlir::tile::nest {

class Signal {
public:
  void raise() {
    std::scoped_lock lock(mutex);
    ++count;
    raised.notify_all();
  }

  /// Waits until it has been raised so many `times`. Calls `meanwhile` now and
  /// then.
  void await(uint64_t times, llvm::function_ref<void()> meanwhile = nullptr) {
    using namespace std::chrono_literals;
    auto isReached = [&] { return count >= times; };
    // Supersteps follow one another sooner than a sleeper wakes.
    for (auto end = std::chrono::steady_clock::now() + 200us;
         !isReached() && std::chrono::steady_clock::now() < end;)
      std::this_thread::yield();
    while (!isReached()) {
      if (meanwhile)
        meanwhile();
      std::unique_lock lock(mutex);
      raised.wait_for(lock, meanwhile ? 50ms : 1h, isReached);
    }
  }

private:
  std::atomic<uint64_t> count = 0;
  std::mutex mutex;
  std::condition_variable raised;
};

} // namespace mlir::tile::nest

#endif // TILE_LIB_NEST_SIGNAL_H
