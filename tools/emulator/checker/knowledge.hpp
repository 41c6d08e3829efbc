// What a thread has learnt at barriers that count, such as an mbarrier: a vector clock. Its entries
// stand for the threads, warps and blocks of the gang: see Ordering. Threads that have been through
// the same barriers share one vector.
#pragma once

#include <memory>
#include <vector>

#include "tools/emulator/checker/stamp.hpp"

namespace pop_emulator {

using Knowledge = std::shared_ptr<const std::vector<Time>>;

// Carries knowledge from the threads that arrive at a barrier to those that wait there.
struct Handoff {
  std::vector<Time> gathered;  // in all phases so far
  Knowledge last_gathered;     // which need not be gathered again
  Knowledge completed;         // as of the last phase that ended
  size_t entry = 0;            // its own, for work in the background that ends here
  int phase = 0;

  void complete() {
    ++phase;
    if (!gathered.empty()) completed = std::make_shared<std::vector<Time>>(gathered);
  }
};

// A kind of work that goes on while the thread that started it does.
struct Background {
  const char* name;
  const char* not_waited;  // advice, for an access while it is in flight
  const char* not_shared;  // and for one by a thread that does not know that it is over
  bool async_proxy;        // it sees ordinary stores to shared memory only after a proxy fence
};

}  // namespace pop_emulator
