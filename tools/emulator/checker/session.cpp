#include "tools/emulator/checker/session.hpp"

#include <sys/time.h>
#include <unistd.h>

#include <algorithm>
#include <set>
#include <utility>

#include "tools/emulator/checker/budget.hpp"
#include "tools/emulator/checker/counter.hpp"
#include "tools/emulator/checker/events.hpp"
#include "tools/emulator/checker/listener.hpp"
#include "tools/emulator/checker/source_lines.hpp"
#include "tools/emulator/checker/watch.hpp"

namespace pop_emulator {
namespace {

FILE* results;
bool counts_wanted;

std::string fields(const SourceLine& at) {
  return words("\"file\":", in_quotes(at.file), ",\"line\":", at.line);
}

std::string fields(const Counts& c) {
  return words("\"loads\":", c.loads, ",\"stores\":", c.stores, ",\"sectors\":", c.sectors,
               ",\"fewest_sectors\":", c.fewest_sectors, ",\"bank_conflicts\":", c.bank_conflicts,
               ",\"atomics\":", c.atomics, ",\"barriers\":", c.barriers);
}

void write_line(const std::string& json) {
  fprintf(results, "%s\n", json.c_str());
  fflush(results);  // the program may yet crash
}

void record_counts() {
  for (const KernelCounts& kernel : counter::finish()) {
    std::string lines;
    for (const LineCounts& line : kernel.lines) {
      lines += words(lines.empty() ? "{" : ",{", fields(static_cast<const SourceLine&>(line)), ",",
                     fields(static_cast<const Counts&>(line)), "}");
    }
    write_line(words("{\"kernel\":", in_quotes(kernel.kernel), ",\"launches\":", kernel.launches,
                     ",", fields(kernel), ",\"lines\":[", lines,
                     "],\"picture\":", in_quotes(kernel.picture), "}"));
  }
}

[[noreturn]] void refuse_variable(const char* name, const char* wanted) {
  fprintf(stderr, "%s must be %s, not \"%s\"\n", name, wanted, getenv(name));
  exit(2);
}

int64_t number_in(const char* name, int64_t least, int64_t otherwise) {
  const char* text = getenv(name);
  if (!text) return otherwise;
  char* end;
  const int64_t number = strtoll(text, &end, 10);
  if (end == text || *end || number < least)
    refuse_variable(name, words("a whole number from ", least).c_str());
  return number;
}

void ring_after(double seconds) {
  const auto microseconds = static_cast<int64_t>(seconds * 1e6) + 1;
  const itimerval timer{{}, {microseconds / 1'000'000, microseconds % 1'000'000}};
  setitimer(ITIMER_REAL, &timer, nullptr);
}

// A program that takes no step for a moment is waiting, or busy in a library. We stop it there.
void on_signal(int number) {
  const bool crashed = number != SIGALRM && number != SIGINT && number != SIGTERM;
  const bool repeated = pending_signal != 0;
  if (!repeated) pending_signal = number;
  if (crashed || repeated) stop_program();
  ring_after(0.1);
}

void catch_signals() {
  static char stack[256 << 10];  // the program's own may have overflowed
  const stack_t alternative{stack, 0, sizeof stack};
  sigaltstack(&alternative, nullptr);
  call_stack();  // the first loads a library, which is no job for a signal's handler

  struct sigaction action {};
  action.sa_handler = on_signal;
  action.sa_flags = SA_ONSTACK | SA_RESTART;
  for (const int number : {SIGALRM, SIGINT, SIGTERM, SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT}) {
    sigaction(number, &action, nullptr);
  }
}

}  // namespace

volatile std::sig_atomic_t pending_signal;
void (*before_stopping)();

Options& options() {
  static Options only;
  return only;
}

void begin_session() {
  if (const char* text = getenv("POP_EMULATOR_ORDER")) {
    const auto name = std::find(order_names, std::end(order_names), std::string(text));
    if (name == std::end(order_names)) {
      refuse_variable("POP_EMULATOR_ORDER", "forward, reverse or shuffled");
    }
    options().order = static_cast<Order>(name - order_names);
  }
  options().seed = number_in("POP_EMULATOR_SEED", 0, options().seed);
  options().step_budget = number_in("POP_EMULATOR_STEPS", 0, options().step_budget);

  const char* path = getenv("POP_EMULATOR_RESULTS");
  if (!path) return;
  if (!(results = fopen(path, "a")))
    refuse_variable("POP_EMULATOR_RESULTS", "a file that can be written");
  setvbuf(stdout, nullptr, _IOLBF, BUFSIZ);  // also in a pipe
  catch_signals();
  if (const char* seconds = getenv("POP_EMULATOR_SECONDS"); seconds && atof(seconds) > 0) {
    ring_after(atof(seconds));
  }
  options().check_budget = static_cast<double>(number_in("POP_EMULATOR_BUDGET", 0, 0)) / 1e3;
  atexit(tell_of_sampling);
  if ((counts_wanted = number_in("POP_EMULATOR_COUNT", 0, 0))) {
    counter::start();
    atexit(record_counts);
  }
}

// Written by hand, since a JSON library would add seconds to every learner's first build.
std::string in_quotes(const std::string& text) {
  std::string json = "\"";
  for (const unsigned char c : text) {
    char escape[8];
    snprintf(escape, sizeof escape, c < ' ' || c == '"' || c == '\\' ? "\\u%04x" : "%c", c);
    json += escape;
  }
  return json + '"';
}

bool is_stand_alone() { return results != nullptr; }

void leave_unchecked(const std::string& what) {
  static auto& told = *new std::set<std::string>;
  if (!told.insert(what).second) return;
  if (results) {
    write_line(words("{\"unchecked\":", in_quotes(what), "}"));
  } else {
    fprintf(stderr, "note: %s\n", what.c_str());
  }
}

void give_warning(const SourceLine& at, const std::string& what) {
  static auto& told = *new std::set<std::string>;
  const std::string place = words(at.file, ":", at.line);
  if (!told.insert(place).second) return;
  fprintf(stderr, "warning: %s: %s\n", place.c_str(), what.c_str());
  if (results) write_line(words("{\"warning\":", in_quotes(what), ",", fields(at), "}"));
}

void stop_program() {
  const int number = pending_signal;
  pending_signal = 0;
  watched = nullptr;
  hot.rehearsing = false;
  for (const int each : {number, SIGALRM}) signal(each, SIG_DFL);
  ring_after(20);  // in case the program has left a lock taken
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  fflush(nullptr);

  std::string where;
  if (watch->launching) {
    const PastLaunch& launch = watch->launch();
    publish_reports(launch.kernel);
    if (listener) listener->launch_ends();
    where = words(" in ", launch.kernel, ", in block ", gangs_begun * blocks_per_gang(launch.shape),
                  " of ", volume(launch.shape.grid));
  }
  if (const SourceLine at = source_line(call_stack()); at.line > 0) {
    where += words(where.empty() ? "" : ",", " at ", at.file, ":", at.line);
  }
  write_line(words("{\"stopped\":", in_quotes(where), "}"));
  tell_of_sampling();
  if (counts_wanted) record_counts();
  if (before_stopping) before_stopping();
  raise(number);
  _exit(128 + number);
}

void record_finding(const Finding& finding) {
  if (!results) return;
  std::string evidence;
  for (const Evidence& item : finding.evidence) {
    evidence +=
        words(evidence.empty() ? "{" : ",{", fields(item), ",\"what\":", in_quotes(item.what), "}");
  }
  write_line(words("{\"kind\":", in_quotes(finding.kind), ",\"title\":", in_quotes(finding.title),
                   ",\"kernel\":", in_quotes(finding.kernel), ",\"evidence\":[", evidence,
                   "],\"explanation\":", in_quotes(finding.explanation),
                   ",\"text\":", in_quotes(finding.text), "}"));
}

void checker::time_was_read(bool events_are_over) {
  if (present && !events_are_over) {
    report({Fault::missing_synchronize,
            "the host does not wait for the event",
            {{call_stack(), "the host asks for the time between two events"}},
            "cudaEventRecord only puts the event in a stream. Until the GPU gets there, this call "
            "returns cudaErrorNotReady and no time. Call cudaEventSynchronize() on the later event "
            "first."});
  }
  static bool noted = false;
  if (!results || std::exchange(noted, true)) return;  // the course's own programs know this
  fputs("note: the times that this program measures are the emulator's, and say nothing of a GPU\n",
        stderr);
}

}  // namespace pop_emulator
