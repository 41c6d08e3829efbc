// A shuffle from a lane that takes no part gives an undefined value. That alone is no fault: the
// upper lanes of the usual reduction fetch such values, and nothing comes of them. To tell whether
// one is used, we undo the block, run it again with absurd values in their place, and compare.
#include <algorithm>
#include <cstdarg>

#include "tools/emulator/checker/events.hpp"
#include "tools/emulator/checker/session.hpp"
#include "tools/emulator/checker/watch.hpp"

namespace pop_emulator {
namespace {

constexpr size_t most_logged_writes = 1 << 20;

// Far above and far below all ordinary values, whether read as floats, doubles or integers.
constexpr uint64_t absurd_values[] = {0x7f6f7f6f7f6f7f6f, 0xfe8ffe90fe8ffe90};

struct Fetch {
  const void* pc;
  int thread, source;
  const char* reason;
  CallStack stack = {};  // the shuffle may be in a helper
};

struct Write {
  char* address;
  const void* pc;
  uint8_t size;
  char bytes[15];
};

struct Outcome {
  bool finished;
  std::vector<Write> writes;  // with the bytes that the block left there
  std::string printed;
};

struct Lanes {
  std::vector<Fetch> fetches;  // the first of each shuffle in the code
  std::vector<Write> log;      // with the bytes that were there before
  std::string printed;
  uint64_t value = 0;             // that a fetch gets,
  const void* only_at = nullptr;  // at one shuffle or at all
};

Lanes& lanes() {
  static Lanes& only = *new Lanes;
  return only;
}

void restore(const Write& write) { memcpy(write.address, write.bytes, write.size); }

Outcome undo_block(bool finished) {
  Outcome outcome{finished, lanes().log, lanes().printed};
  for (Write& write : outcome.writes) memcpy(write.bytes, write.address, write.size);
  std::for_each(lanes().log.rbegin(), lanes().log.rend(), restore);

  const auto earlier = [](const Write& a, const Write& b) { return a.address < b.address; };
  const auto same = [](const Write& a, const Write& b) {
    return a.address == b.address && a.size == b.size;
  };
  std::vector<Write>& writes = outcome.writes;
  std::stable_sort(writes.begin(), writes.end(), earlier);
  writes.erase(std::unique(writes.begin(), writes.end(), same), writes.end());
  return outcome;
}

// Runs the block again. If it does something else, returns a clue of what.
std::optional<Clue> rehearse(uint64_t number, const Outcome& real, uint64_t value,
                             const void* only_at) {
  lanes().value = value;
  lanes().only_at = only_at;
  const Outcome other = undo_block(Block::of_this_core().run(number) == cudaSuccess);
  lanes().value = 0;

  if (!other.finished || other.printed != real.printed) return Clue{};
  const auto [ours, theirs] = std::mismatch(
      real.writes.begin(), real.writes.end(), other.writes.begin(), other.writes.end(),
      [](const Write& a, const Write& b) {
        return a.address == b.address && a.size == b.size && !memcmp(a.bytes, b.bytes, a.size);
      });
  if (ours == real.writes.end() && theirs == other.writes.end()) return {};
  return Clue{{(ours == real.writes.end() ? theirs : ours)->pc},
              "what is stored here depends on it"};
}

std::optional<Clue> effect_of(uint64_t number, const Outcome& real, const void* only_at) {
  for (const uint64_t value : absurd_values) {
    if (std::optional<Clue> clue = rehearse(number, real, value, only_at)) return clue;
  }
  return {};
}

Draft undefined_use(const Fetch& fetch, const Clue& effect) {
  Draft draft{Fault::shuffle,
              "a shuffle from a lane that takes no part",
              {{fetch.stack.empty() ? CallStack{fetch.pc} : fetch.stack,
                words(thread_name(watch->block, fetch.thread), " asks for the value of lane ",
                      fetch.source, ", ", fetch.reason)}},
              "What it gets is undefined, and the kernel uses it. Launch whole warps, and let idle "
              "lanes join in with a harmless value, such as 0 for a sum. Or use the value only if "
              "its lane has one."};
  if (!effect.where.empty()) draft.clues.push_back(effect);
  return draft;
}

int print_formatted(const char* format, va_list arguments) {
  if (!watched) return vprintf(format, arguments);
  const Unwatched unwatched;
  char* text;
  const int length = vasprintf(&text, format, arguments);
  if (length < 0) return length;
  if (lanes().printed.size() < most_logged_writes) lanes().printed.append(text, length);
  if (!hot.rehearsing) fwrite(text, 1, length, stdout);
  free(text);
  return length;
}

}  // namespace

void forget_undefined_lanes() {
  lanes().fetches.clear();
  lanes().log.clear();
  lanes().printed.clear();
}

void log_write(const char* address, size_t size, const void* pc) {
  std::vector<Write>& log = lanes().log;
  for (size_t at = 0; at < size && log.size() < most_logged_writes; at += 8) {
    Write& write = log.emplace_back();
    write = {const_cast<char*>(address) + at, pc,
             static_cast<uint8_t>(std::min<size_t>(8, size - at))};
    memcpy(write.bytes, write.address, write.size);
  }
  if (hot.rehearsing && log.size() == most_logged_writes) running_block->stop(cudaErrorUnknown);
}

uint64_t checker::undefined_value(const Thread& thread, int source) {
  Lanes& state = lanes();
  if (hot.rehearsing) return !state.only_at || state.only_at == thread.waits_at ? state.value : 0;
  const auto here = [&](const Fetch& fetch) { return fetch.pc == thread.waits_at; };
  if (std::any_of(state.fetches.begin(), state.fetches.end(), here)) return 0;
  const char* reason = !(running_block->warps[thread.warp()].existing >> source & 1)
                           ? "which this block does not have"
                       : thread.call.mask >> source & 1 ? "which has ended"
                                                        : "which the mask leaves out";
  state.fetches.push_back({thread.waits_at, thread.id, source, reason});
  return 0;
}

void checker::warp_call_returns(const Thread& thread) {
  for (Fetch& fetch : lanes().fetches) {
    if (fetch.thread == thread.id && fetch.stack.empty()) fetch.stack = call_stack();
  }
}

void checker::block_ends(uint64_t number) {
  const std::vector<Fetch> fetches = std::exchange(lanes().fetches, {});
  if (fetches.empty() || was_seen(Fault::shuffle, fetches[0].pc)) return;
  const auto cannot_tell = [&](const char* why) {
    leave_unchecked(words(watch->launches.back().kernel,
                          " shuffles from a lane that takes no part, "
                          "and ",
                          why, " to tell whether it uses the value."));
  };
  if (lanes().log.size() == most_logged_writes) return cannot_tell("writes too much");

  const Outcome real = undo_block(true);
  const bool counting = std::exchange(hot.counting, false);
  hot.rehearsing = true;
  std::optional<Clue> effect = effect_of(number, real, nullptr);
  const bool repeats = !effect || !rehearse(number, real, 0, nullptr);  // not if it reads a clock
  const Fetch* culprit = &fetches[0];
  for (size_t i = 0; effect && repeats && i < fetches.size(); ++i) {
    if (!effect_of(number, real, fetches[i].pc)) continue;
    culprit = &fetches[i];
    break;
  }
  hot.rehearsing = false;
  hot.counting = counting;
  std::for_each(real.writes.begin(), real.writes.end(), restore);

  if (!repeats) return cannot_tell("varies too much from run to run");
  if (!effect) return;
  first_time(Fault::shuffle, fetches[0].pc);
  report(undefined_use(*culprit, *effect));
}

}  // namespace pop_emulator

// A checked file's calls of the C library come here. The compiler makes puts and putchar of printf.
extern "C" {

int pop_emulator_printf(const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const int length = pop_emulator::print_formatted(format, arguments);
  va_end(arguments);
  return length;
}

int pop_emulator_puts(const char* text) { return pop_emulator_printf("%s\n", text); }
int pop_emulator_putchar(int c) { return pop_emulator_printf("%c", c) < 0 ? EOF : c; }

}  // extern "C"
