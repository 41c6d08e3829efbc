// A shuffle from a lane that takes no part gives an undefined value. That alone is no fault: the
// upper lanes of the usual reduction fetch such values, and nothing comes of them. To tell whether
// one is used, we undo the block, run it again with absurd values in their place, and compare.
#include <algorithm>
#include <cstdarg>

#include "tools/emulator/checker/events.hpp"
#include "tools/emulator/checker/repeats.hpp"
#include "tools/emulator/checker/session.hpp"
#include "tools/emulator/checker/watch.hpp"
#include "tools/emulator/checker/write_log.hpp"

namespace pop_emulator {

WriteLog write_log;

namespace {

using Write = LoggedWrite;

constexpr size_t most_printed_bytes = 1 << 20;

// Far above and far below all ordinary values, whether read as floats, doubles or integers.
constexpr uint64_t absurd_values[] = {0x7f6f7f6f7f6f7f6f, 0xfe8ffe90fe8ffe90};

struct Fetch {
  const void* pc;
  int thread, source;  // the thread by its number in the gang
  std::string name;
  const char* reason;
  CallStack stack = {};  // the shuffle may be in a helper
};

struct Outcome {
  bool finished;
  std::vector<Write> writes;  // with the bytes that the block left there
  std::string printed;
};

struct Lanes {
  std::vector<Fetch> fetches;  // the first of each shuffle in the code
  std::string printed;
  uint64_t value = 0;             // that a fetch gets,
  const void* only_at = nullptr;  // at one shuffle or at all
};

Lanes& lanes() {
  static Lanes& only = *new Lanes;
  return only;
}

void restore(const Write& write) { memcpy(write.address, &write.bytes, write.size); }

Outcome undo_block(bool finished) {
  Outcome outcome{
      finished, {write_log.writes, write_log.writes + write_log.count}, lanes().printed};
  for (Write& write : outcome.writes) memcpy(&write.bytes, write.address, write.size);
  for (size_t i = write_log.count; i-- > 0;) restore(write_log.writes[i]);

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
  const Outcome other = undo_block(Gang::of_this_core().run(number) == cudaSuccess);
  lanes().value = 0;

  if (!other.finished || other.printed != real.printed) return Clue{};
  const auto [ours, theirs] = std::mismatch(
      real.writes.begin(), real.writes.end(), other.writes.begin(), other.writes.end(),
      [](const Write& a, const Write& b) {
        return a.address == b.address && a.size == b.size && !memcmp(&a.bytes, &b.bytes, a.size);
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
  Draft draft{
      Fault::shuffle,
      "a shuffle from a lane that takes no part",
      {{fetch.stack.empty() ? CallStack{fetch.pc} : fetch.stack,
        words(fetch.name, " asks for the value of lane ", fetch.source, ", ", fetch.reason)}},
      "What it gets is undefined, and the kernel uses it. Launch whole warps, and let idle "
      "lanes join in with a harmless value, such as 0 for a sum. Or use the value only if "
      "its lane has one."};
  if (!effect.where.empty()) draft.clues.push_back(effect);
  return draft;
}

int print_formatted(const char* format, va_list arguments) {
  if (running_block) ++effects_outside_memory;
  if (!watched) return vprintf(format, arguments);
  const Unwatched unwatched;
  char* text;
  const int length = vasprintf(&text, format, arguments);
  if (length < 0) return length;
  if (lanes().printed.size() < most_printed_bytes) lanes().printed.append(text, length);
  if (!hot.rehearsing) fwrite(text, 1, length, stdout);
  free(text);
  return length;
}

}  // namespace

void forget_undefined_lanes() {
  lanes().fetches.clear();
  write_log.count = 0;
  lanes().printed.clear();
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
  state.fetches.push_back(
      {thread.waits_at, thread.number, source, thread_name(*running_block, thread), reason});
  return 0;
}

void checker::warp_call_returns(const Thread& thread) {
  for (Fetch& fetch : lanes().fetches) {
    if (fetch.thread == thread.number && fetch.stack.empty()) fetch.stack = call_stack();
  }
}

// A rehearsal that comes here has taken another way than the real run.
void checker::cannot_be_undone() {
  ++effects_outside_memory;
  if (hot.rehearsing) running_block->stop(cudaErrorUnknown);
  write_log.count = WriteLog::most;
}

void checker::gang_ends(uint64_t number) {
  const std::vector<Fetch> fetches = std::exchange(lanes().fetches, {});
  if (fetches.empty() || was_seen(Fault::shuffle, fetches[0].pc)) return;
  const auto cannot_tell = [&](const char* why) {
    leave_unchecked(words(watch->launch().kernel,
                          " shuffles from a lane that takes no part, "
                          "and ",
                          why, " to tell whether it uses the value."));
  };
  if (write_log.count == WriteLog::most) return cannot_tell("changes too much");

  const Outcome real = undo_block(true);
  const bool counting = std::exchange(hot.counting, false);
  hot.rehearsing = hot.detour = true;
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
  hot.update();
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
