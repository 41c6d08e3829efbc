// Counts a gang's steps, and tells a loop that never ends from one that is only long.
//
// A loop that will end gets somewhere: it compares new numbers, or touches new addresses. So now
// and then we learn all that the threads compare and touch for a while, and watch for three times
// as long. If nothing new comes, the loop is endless.
#include <cuda_emulator.h>

#include <algorithm>

#include "tools/emulator/checker/budget.hpp"
#include "tools/emulator/checker/counter.hpp"
#include "tools/emulator/checker/session.hpp"
#include "tools/emulator/checker/source_lines.hpp"
#include "tools/emulator/checker/watch.hpp"

namespace pop_emulator {

bool sees_floats_compared;

namespace {

constexpr int64_t steps_per_refuel = 1 << 12, first_search = 20'000'000, learning_steps = 1'000'000;
constexpr size_t deepest_stack = 512 << 10;
constexpr uint64_t filter_bits = 1 << 27;

struct {
  int64_t taken, granted;  // by the gang; and as fuel, when that was last filled
  int64_t suspect_from;
  std::vector<bool>* seen;  // a Bloom filter
  bool progress;
} steps;

// While a loop is under suspicion we follow one thread. The outermost code that it keeps coming
// back to is the loop.
struct {
  const Block* block;
  const Thread* thread;
  size_t depth;
  const void *first, *last;
} loop;

uint64_t mix(uint64_t hash, uint64_t value) {
  hash = (hash ^ value) * 0x9e3779b97f4a7c15;
  return hash ^ hash >> 29;
}

void follow_loop(const void* pc, size_t depth) {
  const Thread* const thread = &current_thread();
  const bool lost = !loop.thread || loop.thread->state == Thread::finished ||
                    loop.thread->state == Thread::waiting;
  if (lost || (loop.thread == thread && depth < loop.depth)) {
    loop = {running_block, thread, depth, pc, pc};
  } else if (loop.thread == thread && depth == loop.depth) {
    loop.first = std::min(loop.first, pc);
    loop.last = std::max(loop.last, pc);
  }
}

[[noreturn]] void report_loop(const std::string& how_we_know, const char* if_only_long) {
  const Region* const polled = region_near(loop.thread->last_polled);
  if (polled && polled->space == Space::pinned) {
    leave_unchecked(
        watch->launch().kernel +
        " seems to wait for the host, which in the emulator runs only after a kernel has ended.");
    running_block->stop(cudaErrorLaunchTimeout);
  }

  // One compiler puts a loop's test at its top, another at its bottom.
  const auto line = [](const void* at) {
    const std::vector<SourceLine> lines = source_lines({at});
    return lines.empty() ? INT_MAX : lines.back().line;
  };
  const void* head = line(loop.last) < line(loop.first) ? loop.last : loop.first;
  report({Fault::endless_loop,
          "endless loop",
          {{{head},
            thread_name(*loop.block, *loop.thread) + " is still in this loop",
            hot.now | loop.thread->number}},
          words(how_we_know,
                " Does the counter move towards the end? A loop that waits for another block may "
                "never end either, since that block need not start before this one is done.",
                if_only_long)});
  running_block->stop(cudaErrorLaunchTimeout);
}

void set_searching(bool searching) {
  hot.searching = searching;
  hot.update();
  steps.progress = false;
  loop.thread = nullptr;
  if (!searching) return;
  if (!steps.seen) steps.seen = new std::vector<bool>;
  steps.seen->assign(filter_bits, false);
}

void search(const void* pc, const char* frame, size_t depth) {
  if (!hot.searching) set_searching(true);
  if (!sees_floats_compared) {  // then only the thread's whole state can show that it stands still
    uint64_t hash = 0;
    for (size_t at = 0; at + 8 <= std::min<size_t>(depth, 1024); at += 8) {
      hash = mix(hash, *reinterpret_cast<const uint64_t*>(frame + at));
    }
    note_value(pc, hash, 0);
  }
  follow_loop(pc, depth);
  if (steps.progress) {
    set_searching(false);
    steps.suspect_from = 2 * steps.taken;
  } else if (steps.taken > steps.suspect_from + 4 * learning_steps) {
    report_loop("It goes on comparing the same numbers and touching the same addresses.", "");
  }
}

}  // namespace

void note_value(const void* pc, uint64_t a, uint64_t b) {
  const uint64_t hash =
      mix(mix(mix(mix(0, reinterpret_cast<uintptr_t>(pc)), current_thread().number), a), b);
  for (const uint64_t bit : {hash % filter_bits, (hash >> 32) % filter_bits}) {
    if ((*steps.seen)[bit]) continue;
    (*steps.seen)[bit] = true;
    steps.progress |= steps.taken > steps.suspect_from + learning_steps;
  }
}

void reset_steps() {
  hot.spent += step_cost * (steps.granted - hot.fuel);
  steps.taken = steps.granted = hot.fuel = 0;
  const int64_t budget = options().step_budget, blocks = blocks_per_gang(watch->launch().shape);
  steps.suspect_from =
      budget == 0 ? first_search : std::min(budget, INT64_MAX / 2 / blocks) * blocks;
  set_searching(false);
}

void on_step(const void* pc, const char* frame) {
  steps.taken += steps.granted - hot.fuel;
  hot.spent += step_cost * (steps.granted - hot.fuel);
  steps.granted = hot.fuel = 0;
  if (pending_signal) stop_program();
  give_up_gang_if_due();

  const size_t depth = current_thread().fiber->top() - frame;
  if (depth > deepest_stack) {
    checker::thread_fails(Fault::out_of_bounds, "stack overflow", "runs out of stack",
                          "A thread has little memory of its own. Does a recursion end?");
    running_block->stop(cudaErrorIllegalAddress);
  }
  if (hot.counting) counter::step(pc, depth);

  const int64_t budget = options().step_budget, over = steps.taken - steps.suspect_from;
  if (over < 0) {
    if (!hot.counting) steps.granted = hot.fuel = std::min(steps_per_refuel, -over);
  } else if (budget == 0) {
    search(pc, frame, depth);
  } else {
    follow_loop(pc, depth);
    if (over < std::min(budget, learning_steps)) return;
    report_loop(words("Its block has taken ", budget, " steps."),
                " If the work is just long, make it smaller, or raise the limit with --steps or "
                "POP_EMULATOR_STEPS.");
  }
}

}  // namespace pop_emulator
