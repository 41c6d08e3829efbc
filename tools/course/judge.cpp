#include "tools/course/judge.hpp"

#include <algorithm>
#include <csignal>
#include <cstring>
#include <random>

#include "01_embedding/text.hpp"
#include "01_embedding/text/utf8.hpp"
#include "common/error.hpp"
#include "common/support/process.hpp"
#include "tools/course/places.hpp"
#include "tools/emulator/rewriter/rewrite.hpp"
#include "tools/emulator/runner/scratch.hpp"

namespace pop::course {
namespace {

using Failure = std::optional<Verdict>;

constexpr const char* keep_the_functions =
    "Keep the starter's functions, with their namespace, names and arguments, and add no main().\n";

// These catch an answer that leaves the work to the course. They are no defence against cunning.
Failure includes_shipped_code(const Exercise& exercise, const std::string& source) {
  for (const std::string& line : split(source, '\n')) {
    const size_t start = line.find_first_not_of(" \t");
    if (start == std::string::npos || line[start] != '#') continue;
    for (const char* ending : {".cu\"", ".cu>", ".cpp\"", ".cpp>"}) {
      if (line.find(ending) == std::string::npos) continue;
      return Verdict{"shipped", concat(exercise.file(), " includes another source file:\n  ", line,
                                       "\nWrite that code yourself.\n")};
    }
  }
  return std::nullopt;
}

Failure leans_on_shipped_code(const Exercise& exercise, const std::string& object) {
  const auto shipped = functions_defined(stage_libraries(exercise.stage, Flavour::checked));
  if (exercise.kind == "write") {  // without its functions, the linker would take the course's
    const auto own = functions_defined({object});
    if (std::find_first_of(own.begin(), own.end(), shipped.begin(), shipped.end()) == own.end()) {
      return Verdict{"compile", concat(exercise.file(), " lacks the functions of the starter.\n",
                                       keep_the_functions)};
    }
  }
  for (const std::string& function : functions_called(object)) {
    const std::string name = function.substr(0, function.find_first_of("(["));
    const bool allowed = std::count(exercise.may_call.begin(), exercise.may_call.end(), name) > 0;
    if (allowed || std::count(shipped.begin(), shipped.end(), function) == 0) continue;
    return Verdict{"shipped", concat(exercise.file(), " calls the course's own ", name,
                                     ". Do that work yourself.\n")};
  }
  return std::nullopt;
}

std::string quote_output(const std::string& output) {
  constexpr size_t most = 20;
  const Words lines = split(output, '\n');
  if (lines.empty()) return "";
  std::string text =
      lines.size() > most ? concat("It printed (the first ", most, " lines):\n") : "It printed:\n";
  for (size_t i = 0; i < std::min(lines.size(), most); ++i) {
    text += concat("  ", lines[i].substr(0, 400), '\n');
  }
  return text;
}

// A check that has been compiled and linked with one answer.
class Examination {
 public:
  Examination(const Exercise& exercise, const std::string& source, Flavour flavour, double seconds)
      : seconds_(seconds), failure_(includes_shipped_code(exercise, source)) {
    if (failure_) return;
    build_checks(exercise.stage, flavour);
    const Compiled compiled = compile(exercise, source, flavour, folder_, seconds);
    if (compiled.timed_out) {
      failure_ = {"timeout", concat("Compiling took more than ", seconds, " s.\n")};
    } else if (!compiled.succeeded) {
      failure_ = {"compile", utf8::mended(compiled.messages)};
    } else if (flavour == Flavour::checked) {
      failure_ = leans_on_shipped_code(exercise, folder_ + "/answer.o");
      warnings_ = compiled.messages;
    }
    if (failure_) return;
    const Compiled linked = link_check(exercise, flavour, folder_);
    if (!linked.succeeded)
      failure_ = {"compile", utf8::mended(linked.messages) + keep_the_functions};
  }

  Verdict run(uint64_t seed, const std::string& mode) const {
    if (failure_) return *failure_;
    const std::string file = concat(folder_, "/verdict-", mode);
    const auto exit =
        run_process({{folder_ + "/check", file, concat(seed), mode}, {}, seconds_, true, folder_});
    if (exit.signal == SIGINT) throw std::runtime_error("interrupted");

    Verdict verdict = Verdict::unpack(path_exists(file) ? pop_emulator::read_file(file) : "crash");
    if (exit.timed_out) {
      verdict.reason = "timeout";
      verdict.text += concat("It was stopped after ", seconds_, " s. Does every loop end?\n");
    } else if (exit.status != 0 || verdict.reason == "crash") {
      verdict.reason = "crash";
      verdict.text += exit.signal ? concat("The program crashed: ", strsignal(exit.signal), ".\n")
                                  : "The program ended before the check did.\n";
    }
    verdict.text = utf8::mended(verdict.text + warnings_ + quote_output(exit.out + exit.err));
    return verdict;
  }

 private:
  pop_emulator::Scratch scratch_;
  std::string folder_ = scratch_ / "work", warnings_;
  double seconds_;
  Failure failure_;
};

}  // namespace

Verdict Verdict::unpack(const std::string& packed) {
  const size_t end = std::min(packed.find('\n'), packed.size());
  return {packed.substr(0, end), packed.substr(std::min(end + 1, packed.size()))};
}

uint64_t fresh_seed() { return std::random_device()() % 1'000'000; }

Verdict judge(const Exercise& exercise, const std::string& source, uint64_t seed, double seconds) {
  return Examination(exercise, source, Flavour::checked, seconds)
      .run(seed, exercise.on_host() ? "host" : "kernels");
}

Verdict judge_on_card(const Exercise& exercise, const std::string& source, uint64_t seed,
                      const std::optional<std::string>& peer) {
  const Examination yours(exercise, source, Flavour::native, default_seconds);
  Verdict verdict = yours.run(seed, "kernels");
  if (verdict.passed()) verdict = yours.run(seed, "time");
  const auto lines = split(verdict.text, '\n');  // the time, and the problem
  if (!verdict.passed() || lines.size() < 2) return verdict;

  verdict.text = concat("With ", lines[1], ", yours takes ", lines[0]);
  if (peer) {
    const Verdict theirs =
        Examination(exercise, *peer, Flavour::native, default_seconds).run(seed, "time");
    if (theirs.passed()) verdict.text += " and the course's " + split(theirs.text, '\n').at(0);
  }
  verdict.text += ".\n";
  return verdict;
}

}  // namespace pop::course
