// Threads that wait in vain, or never end.
#include <cuda_emulator.h>

#include <algorithm>

#include "tools/emulator/checker/counter.hpp"
#include "tools/emulator/checker/events.hpp"
#include "tools/emulator/checker/source_lines.hpp"
#include "tools/emulator/checker/watch.hpp"

namespace pop_emulator {
namespace {

const char* name_of(WarpOp op) {
  return op == WarpOp::sync ? "__syncwarp" : op >= WarpOp::ballot ? "vote" : "shuffle";
}

std::string in_hex(unsigned mask) {
  char text[16];
  snprintf(text, sizeof text, "0x%08x", mask);
  return text;
}

Clue waiting(const Thread& thread) {
  const std::string where =
      thread.state == Thread::at_barrier
          ? "barrier"
          : words(name_of(thread.call.op), ", with mask ", in_hex(thread.call.mask));
  return {{thread.waits_at}, words(thread_name(watch->block, thread.id), " waits at this ", where)};
}

void report_warp_call(const Thread& thread, const std::string& explanation) {
  if (!first_time(Fault::shuffle, thread.waits_at)) return;
  report({Fault::shuffle,
          words("a ", name_of(thread.call.op), " whose mask does not match its threads"),
          {waiting(thread)},
          explanation});
}

// Past the budget, we follow one thread for a while. The outermost code that it keeps coming back
// to is the loop.
struct {
  int thread;
  size_t depth;
  const void *first, *last;
} loop;

}  // namespace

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
                {waiting(first)},
                "All threads of a block must come to the same __syncthreads(). Move it out of the "
                "if, or give every thread the same number of turns in the loop."};
    if (ended) {
      draft.clues[0].what += words(", but thread ", other.index, " went past it");
    } else {
      draft.clues.push_back(
          {{other.waits_at}, words("thread ", other.index, " waits at this one")});
      draft.culprits = 2;
    }
    report(std::move(draft));
    break;
  }
  watch->ordering.barrier();
  if (hot.counting) counter::barrier(first.waits_at);
}

void checker::warp_call_begins() {
  settle_write();
  const Thread& thread = current_thread();
  const WarpCall& call = thread.call;
  if (hot.counting && call.op == WarpOp::sync) counter::fence(thread.waits_at);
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
    return watch->ordering.sync_warp(one.warp(), lanes, lanes == warp.live);
  }
  watch->ordering.exchange(one.warp());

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

void checker::deadlock() {
  for (const Thread& thread : running_block->threads) {
    if (thread.state != Thread::at_warp_call) continue;
    const unsigned wanted = thread.call.mask & running_block->warps[thread.warp()].live;
    Draft draft{Fault::shuffle,
                words("a ", name_of(thread.call.op), " that not all of its threads reach"),
                {waiting(thread)},
                "Every lane in the mask must make the same call with the same mask. These two wait "
                "for each other, so a GPU may hang."};
    for_each_lane(wanted, [&](int n) {
      const Thread& other = running_block->lane(thread.warp(), n);
      const bool same = other.state == thread.state && other.call.op == thread.call.op &&
                        other.call.mask == thread.call.mask;
      if (!same && draft.clues.size() == 1) draft.clues.push_back(waiting(other));
    });
    return report(std::move(draft));
  }
}

void checker::fence(Scope scope, const void* pc) {
  watch->ordering.fence(current_thread().id, scope);
  if (hot.counting) counter::fence(pc);
}

void checker::assertion_fails(const char* condition) {
  report({Fault::assertion,
          "failed assertion",
          {{call_stack(), words(current_thread_name(), " stops at ", condition)}},
          "The kernel ends here, and every later CUDA call returns an error."});
}

void forget_loop() { loop.first = nullptr; }

void over_budget(const void* pc, size_t depth) {
  const bool lost = !loop.first || running_block->threads[loop.thread].state == Thread::finished;
  if (lost || (loop.thread == current_thread().id && depth < loop.depth)) {
    loop = {current_thread().id, depth, pc, pc};
  } else if (loop.thread == current_thread().id && depth == loop.depth) {
    loop.first = std::min(loop.first, pc);
    loop.last = std::max(loop.last, pc);
  }
  if (-hot.steps_left < std::min<int64_t>(options().step_budget, 1'000'000)) return;

  // One compiler puts a loop's test at its top, another at its bottom.
  const auto line = [](const void* at) {
    const std::vector<SourceLine> lines = source_lines({at});
    return lines.empty() ? INT_MAX : lines.back().line;
  };
  const void* head = line(loop.last) < line(loop.first) ? loop.last : loop.first;
  report(
      {Fault::endless_loop,
       "endless loop",
       {{{head}, thread_name(watch->block, loop.thread) + " is still in this loop"}},
       words("Its block has taken ", options().step_budget,
             " steps. Does the counter move towards "
             "the end? A loop that waits for another block may never end either, since that block "
             "need not start before this one is done. If the work is just long, make it smaller, "
             "or raise the limit with --steps or POP_EMULATOR_STEPS.")});
  running_block->stop(cudaErrorLaunchTimeout);
}

}  // namespace pop_emulator
