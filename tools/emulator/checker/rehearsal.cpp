#include "tools/emulator/checker/rehearsal.hpp"

#include <algorithm>
#include <cstdarg>

#include "tools/emulator/checker/events.hpp"
#include "tools/emulator/checker/repeats.hpp"
#include "tools/emulator/checker/watch.hpp"

namespace pop_emulator {

WriteLog write_log;

namespace {

using Write = LoggedWrite;

constexpr size_t most_printed_bytes = 1 << 20;

std::string& printed_by_gang() {
  static auto& only = *new std::string;
  return only;
}

void restore(const Write& write) { memcpy(write.address, &write.bytes, write.size); }

Outcome undo_gang(bool finished) {
  Outcome outcome{
      finished, {write_log.writes, write_log.writes + write_log.count}, printed_by_gang()};
  for (Write& write : outcome.writes) memcpy(&write.bytes, write.address, write.size);
  undo_writes_of_gang();

  const auto earlier = [](const Write& a, const Write& b) { return a.address < b.address; };
  const auto same = [](const Write& a, const Write& b) {
    return a.address == b.address && a.size == b.size;
  };
  std::vector<Write>& writes = outcome.writes;
  std::stable_sort(writes.begin(), writes.end(), earlier);
  writes.erase(std::unique(writes.begin(), writes.end(), same), writes.end());
  return outcome;
}

int print_formatted(const char* format, va_list arguments) {
  if (running_block) ++effects_outside_memory;
  if (!watched) return vprintf(format, arguments);
  const Unwatched unwatched;
  char* text;
  const int length = vasprintf(&text, format, arguments);
  if (length < 0) return length;
  if (printed_by_gang().size() < most_printed_bytes) printed_by_gang().append(text, length);
  if (!hot.rehearsing) fwrite(text, 1, length, stdout);
  free(text);
  return length;
}

}  // namespace

Rehearsal::Rehearsal(uint64_t gang)
    : gang_(gang), real_(undo_gang(true)), counting_(std::exchange(hot.counting, false)) {
  hot.rehearsing = hot.detour = true;
}

Rehearsal::~Rehearsal() {
  hot.rehearsing = false;
  hot.counting = counting_;
  hot.update();
  std::for_each(real_.writes.begin(), real_.writes.end(), restore);
}

std::optional<Clue> Rehearsal::differs() const {
  const Outcome other = undo_gang(Gang::of_this_core().run(gang_) == cudaSuccess);
  if (!other.finished || other.printed != real_.printed) return Clue{};
  const auto [ours, theirs] = std::mismatch(
      real_.writes.begin(), real_.writes.end(), other.writes.begin(), other.writes.end(),
      [](const Write& a, const Write& b) {
        return a.address == b.address && a.size == b.size && !memcmp(&a.bytes, &b.bytes, a.size);
      });
  if (ours == real_.writes.end() && theirs == other.writes.end()) return {};
  return Clue{{(ours == real_.writes.end() ? theirs : ours)->pc},
              "what is stored here depends on it"};
}

void undo_writes_of_gang() {
  for (size_t i = write_log.count; i-- > 0;) restore(write_log.writes[i]);
}

void forget_outcome() {
  write_log.count = 0;
  printed_by_gang().clear();
}

// A rehearsal that comes here has taken another way than the real run.
void checker::cannot_be_undone() {
  ++effects_outside_memory;
  if (hot.rehearsing) running_block->stop(cudaErrorUnknown);
  write_log.count = WriteLog::most;
}

void checker::gang_ends(uint64_t number) {
  std::vector<Draft> drafts;
  {
    std::optional<Rehearsal> rehearsal;
    judge_undefined_lanes(number, rehearsal, drafts);
    judge_unwritten_shared(number, rehearsal, drafts);
  }
  for (Draft& draft : drafts) report(std::move(draft));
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
