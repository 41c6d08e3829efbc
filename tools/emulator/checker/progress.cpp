// Threads that meet, and threads that wait in vain.
#include <cuda_emulator.h>

#include <algorithm>

#include "tools/emulator/checker/counter.hpp"
#include "tools/emulator/checker/events.hpp"
#include "tools/emulator/checker/listener.hpp"
#include "tools/emulator/checker/watch.hpp"

namespace pop_emulator {
namespace {

const char* name_of(WarpOp op) {
  if (op == WarpOp::reduce) return "reduction";
  return op == WarpOp::sync ? "__syncwarp" : op >= WarpOp::ballot ? "vote" : "shuffle";
}

std::string in_hex(unsigned mask) {
  char text[16];
  snprintf(text, sizeof text, "0x%08x", mask);
  return text;
}

Clue waiting(const Block& block, const Thread& thread) {
  const std::string where =
      thread.state == Thread::at_barrier
          ? "barrier"
          : words(name_of(thread.call.op), ", with mask ", in_hex(thread.call.mask));
  return {{thread.waits_at},
          words(thread_name(block, thread), " waits at this ", where),
          hot.now | thread.number};
}

void report_warp_call(const Thread& thread, const std::string& explanation) {
  if (!first_time(Fault::shuffle, thread.waits_at)) return;
  report({Fault::shuffle,
          words("a ", name_of(thread.call.op), " whose mask does not match its threads"),
          {waiting(*running_block, thread)},
          explanation});
}

struct Stuck {
  Clue clue;
  Awaited::Trouble trouble;
};

std::vector<Stuck>& stuck_threads() {  // one for each place
  static auto& all = *new std::vector<Stuck>;
  return all;
}

// A wait with something half done is the likeliest cause, and the others follow from it.
void report_stuck_threads() {
  std::vector<Stuck>& all = stuck_threads();
  std::stable_sort(all.begin(), all.end(), [](const Stuck& a, const Stuck& b) {
    return a.trouble.suspicion > b.trouble.suspicion;
  });
  const Awaited::Trouble& cause = all[0].trouble;
  Draft draft{cause.fault, cause.title, {}, cause.advice};
  for (size_t i = 0; i < std::min<size_t>(all.size(), 3); ++i) draft.clues.push_back(all[i].clue);
  report(std::move(draft));
}

}  // namespace

void checker::comes_to_barrier(const void* pc) {
  if (is_heard()) listener->comes_to_barrier(pc);
}

void checker::joins_collective(const char* name, const void* pc) {
  if (is_heard()) listener->joins(name, pc);
}

void checker::barrier_opens() {
  settle_write();
  const std::vector<Thread>& threads = running_block->threads;
  const Thread& first = *std::find_if(threads.begin(), threads.end(), [](const Thread& thread) {
    return thread.state == Thread::at_barrier;
  });
  for (const Thread& other : threads) {
    const bool ended = other.state == Thread::finished;
    if (ended ? other.returned_early : other.waits_at == first.waits_at) continue;
    if (!first_time(Fault::barrier, first.waits_at)) break;
    Draft draft{Fault::barrier,
                "a barrier that not all threads reach",
                {waiting(*running_block, first)},
                "All threads of a block must come to the same __syncthreads(). Move it out of the "
                "if, or give every thread the same number of turns in the loop."};
    if (ended) {
      draft.clues[0].what += words(", but thread ", other.index, " went past it");
    } else {
      draft.clues.push_back({{other.waits_at},
                             words("thread ", other.index, " waits at this one"),
                             hot.now | other.number});
      draft.culprits = 2;
    }
    report(std::move(draft));
    break;
  }
  watch->ordering.barrier(running_block->slot);
  if (hot.counting) counter::barrier(first.waits_at);
}

void checker::warp_call_begins() {
  settle_write();
  const Thread& thread = current_thread();
  const WarpCall& call = thread.call;
  if (hot.counting && call.op == WarpOp::sync) counter::fence(thread.waits_at);
  joins_collective(name_of(call.op), thread.waits_at);
  if (!(call.mask >> thread.lane() & 1)) {
    report_warp_call(thread, words("It is lane ", thread.lane(),
                                   ", which its own mask leaves out. "
                                   "The mask has a bit for each lane that makes the call."));
  }
  if (call.width < 1 || call.width > warpSize || (call.width & (call.width - 1))) {
    report_warp_call(thread,
                     words("The width is ", call.width, ". It must be 1, 2, 4, 8, 16 or 32."));
    running_block->stop(cudaErrorIllegalInstruction);
  }
}

void checker::warp_call_completes(const Thread& one, unsigned lanes) {
  const Warp& warp = running_block->warps[one.warp()];
  if (one.call.op == WarpOp::sync) {
    return watch->ordering.sync_warp(one.number / warpSize, lanes, lanes == warp.live);
  }
  watch->ordering.exchange(one.number / warpSize);

  const unsigned ended = one.call.mask & warp.existing & ~lanes;
  const auto lane = [&](int n) -> const Thread& { return running_block->lane(one.warp(), n); };
  for_each_lane(ended, [&](int n) {
    if (lane(n).returned_early) return;
    report_warp_call(lane(__builtin_ctz(lanes)),
                     words("The mask names lane ", n,
                           ", which went past the call. Let all lanes make "
                           "the call, idle ones with a harmless value, or take the mask from "
                           "__ballot_sync before the branch."));
  });
}

void forget_stuck_threads() { stuck_threads().clear(); }

void checker::thread_is_stuck() {
  const Awaited::Trouble trouble = current_thread().awaited->trouble();
  const CallStack where = call_stack();
  for (const Stuck& other : stuck_threads()) {
    if (other.clue.where == where && other.trouble.suspicion >= trouble.suspicion) return;
  }
  stuck_threads().push_back({{where, current_thread_name() + " waits at this " + trouble.state,
                              hot.now | current_thread().number},
                             trouble});
}

void checker::deadlock() {
  if (!stuck_threads().empty()) return report_stuck_threads();
  for (int slot = 0; slot < running_block->gang.size(); ++slot) {
    Block& block = running_block->gang.block(slot);
    for (const Thread& thread : block.threads) {
      if (thread.state != Thread::at_warp_call) continue;
      Draft draft{Fault::shuffle,
                  words("a ", name_of(thread.call.op), " that not all of its threads reach"),
                  {waiting(block, thread)},
                  "Every lane in the mask must make the same call with the same mask. These two "
                  "wait for each other, so a GPU may hang."};
      for_each_lane(thread.call.mask & block.warps[thread.warp()].live, [&](int n) {
        const Thread& other = block.lane(thread.warp(), n);
        const bool same = other.state == thread.state && other.call.op == thread.call.op &&
                          other.call.mask == thread.call.mask;
        if (!same && draft.clues.size() == 1) draft.clues.push_back(waiting(block, other));
      });
      return report(std::move(draft));
    }
  }
}

void checker::warps_sync(int threads) {
  const Thread& thread = current_thread();
  const int first = (thread.number - thread.id % threads) / warpSize;
  for (int i = 0; i < threads / warpSize; ++i) watch->ordering.sync_warp(first + i, ~0u, true);
}

void checker::release(Handoff& handoff, bool even_without_fence) {
  settle_write();
  const int thread = current_thread().number;
  if (is_heard()) listener->signals(handoff);
  if (even_without_fence || watch->ordering.has_fenced(thread))
    watch->ordering.release(thread, handoff);
}

void checker::acquire(const Handoff& handoff, const void* pc) {
  watch->ordering.acquire(current_thread().number, handoff);
  if (is_heard()) listener->has_waited(handoff);
  if (hot.counting) counter::fence(pc);
}

void checker::proxy_fence() { watch->ordering.proxy_fence(running_block->slot); }

Ticket checker::background_begins(const Background& kind) {
  return watch->ordering.begin_work(kind, current_thread().number);
}

void checker::background_ends(Ticket ticket, int first_thread, int threads) {
  BackgroundWork& work = *watch->ordering.find_work(ticket);
  work.ended = watch->ordering.now();
  work.first_waiter = hot.first_number + first_thread;
  work.waiters = threads;
  if (hot.counting) counter::fence(current_thread().called_at);
}

void checker::background_ends_with(Ticket ticket, Handoff& handoff) {
  watch->ordering.end_work_with(ticket, handoff);
  if (is_heard()) listener->signals(handoff);
}

void checker::fence(Scope scope, const void* pc) {
  watch->ordering.fence(current_thread().number, scope);
  if (hot.counting) counter::fence(pc);
}

void checker::assertion_fails(const char* condition) {
  report({Fault::assertion,
          "failed assertion",
          {{call_stack(), words(current_thread_name(), " stops at ", condition)}},
          "The kernel ends here, and every later CUDA call returns an error."});
}

}  // namespace pop_emulator
