// An answer is compiled and linked with its check, less the reference. That program then runs
// beside the stage's judge, which alone has the reference: see harness/answer.cpp and
// harness/judge.cpp.
#include "tools/course/judge.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <random>

#include "common/error.hpp"
#include "common/support/cli/printable.hpp"
#include "common/support/utf8.hpp"
#include "tools/course/confine.hpp"
#include "tools/course/parallel.hpp"
#include "tools/course/places.hpp"
#include "tools/course/shortcuts.hpp"
#include "tools/course/speed.hpp"
#include "tools/course/steps.hpp"
#include "tools/emulator/predict/gpu_spec.hpp"
#include "tools/emulator/runner/scratch.hpp"

namespace pop::course {
namespace {

constexpr const char* keep_the_functions =
    "Keep the starter's functions, with their namespace, names and arguments, and add no main().\n";

std::string quote_output(const std::string& output) {
  constexpr size_t most = 20;
  const Words lines = split(std::string_view(output).substr(0, 1 << 16), '\n');
  if (lines.empty()) return "";
  std::string text =
      lines.size() > most ? concat("It printed (the first ", most, " lines):\n") : "It printed:\n";
  for (size_t i = 0; i < std::min(lines.size(), most); ++i) {
    text += concat("  ", lines[i].substr(0, 400), '\n');
  }
  return text;
}

// Feedback is passed on to students, so it names the course's files by their place in the course.
std::string without_checkout(std::string text) {
  const std::string checkout = in_checkout("");
  for (size_t at = 0; (at = text.find(checkout, at)) != text.npos; ++at) {
    const bool begins_a_word = at == 0 || text[at - 1] == ' ' || text[at - 1] == '\n';
    if (begins_a_word) text.erase(at, checkout.size());
  }
  return text;
}

// Why the answer's program did not see its check through.
Verdict cause_of(const Exit& exit, double seconds) {
  if (exit.timed_out || exit.signal == SIGXCPU) {
    return {"timeout", concat("It was stopped after ", seconds, " s. Does every loop end?\n")};
  }
  if (exit.signal == SIGSYS) {
    return {"forbidden",
            "It was stopped. In grading, an answer may not write a file, start a process or a\n"
            "thread, send a signal or use the network.\n"};
  }
  if (exit.err.find("__n < this->size()") != std::string::npos) {  // the standard library's words
    return {"crash", "The program crashed: an index lies past the end of a vector.\n"};
  }
  return {"crash", exit.signal ? concat("The program crashed: ", strsignal(exit.signal), ".\n")
                               : "The program ended before the check did.\n"};
}

// Answers may be tried on the GPU side by side, but one whose time counts has it to itself.
class TurnOnTheGpu {
 public:
  explicit TurnOnTheGpu(bool alone)
      : lock_(open(in_build("course").c_str(), O_RDONLY | O_CLOEXEC)) {
    flock(lock_, alone ? LOCK_EX : LOCK_SH);
  }
  TurnOnTheGpu(const TurnOnTheGpu&) = delete;
  ~TurnOnTheGpu() { close(lock_); }

 private:
  int lock_;
};

// One answer, compiled and linked.
class Examination {
 public:
  Examination(const Exercise& exercise, const std::string& source, Flavour flavour,
              const Terms& terms)
      : exercise_(exercise), flavour_(flavour), terms_(terms) {
    build_checks(exercise.stage, flavour);
    const ReservedNames& reserved = ReservedNames::of(exercise.stage);
    std::filesystem::create_directory(folder_);
    if (terms.unprivileged) hand_over(folder_);
    if (terms.confined) {  // our own rewriter follows each #include too, so all of it moves out
      build_whole_emulator();
      const auto confined = [&] {
        confine_tool(headers_for_answers() + link_inputs(exercise), {folder_}, terms);
        return build(source, reserved);
      };
      built_ = Task(confined, terms.seconds).verdict();
    } else {
      built_ = build(source, reserved);
    }
    if (built_.reason == "timeout") {
      built_.text = concat("Compiling took more than ", terms.seconds, " s.\n");
    }
  }

  Verdict run(const std::string& mode, const std::string& gpu = pop_emulator::default_gpu) const {
    std::optional<TurnOnTheGpu> turn;
    if (flavour_ == Flavour::native) turn.emplace(mode == "time" && exercise_.time_budget > 0);
    Verdict verdict = built_.passed() ? run_beside_the_judge(mode, gpu) : built_;
    verdict.text = printable(utf8::mended(without_checkout(verdict.text)));
    return verdict;
  }

  // The judge gives the problem on one line, and passes on the lines of answer.cpp's reply.
  Time time(const std::string& mode, const std::string& gpu = pop_emulator::default_gpu) const {
    Time time{run(mode, gpu)};
    Words lines = split(time.verdict.text, '\n');
    if (!time.verdict.passed()) return time;
    lines.resize(5);
    time.problem = lines[0];
    time.ms = std::strtod(lines[1].c_str(), nullptr);
    time.share_of_sms = std::strtod(lines[2].c_str(), nullptr);
    time.bound = lines[3];
    time.advice = lines[4];
    return time;
  }

 private:
  // If it passes, its text is the compiler's warnings.
  Verdict build(const std::string& source, const ReservedNames& reserved) const {
    if (const auto shortcut = shortcut_in_source(exercise_, source)) return *shortcut;
    if (exercise_.is_step() && part_of(exercise_, source).empty()) {
      return {"compile", concat(exercise_.file(), " lacks the line that begins this step:\n  // ",
                                exercise_.id, ": ", exercise_.title,
                                "\nPut it back, or add the step's starter: ./course reset ",
                                exercise_.id, '\n')};
    }
    const Compiled compiled = compile(exercise_, source, flavour_, folder_, terms_.seconds);
    if (compiled.timed_out) return {"timeout", ""};
    if (!compiled.succeeded) return {"compile", compiled.messages};
    const bool checked = flavour_ == Flavour::checked;
    if (checked) {
      if (const auto shortcut = reserved.shortcut_in_object(exercise_, folder_ + "/answer.o")) {
        return *shortcut;
      }
    }
    const Linked linked = link_answer(exercise_, flavour_, folder_);
    if (!linked.succeeded) return {"compile", linked.messages + keep_the_functions};
    if (linked.with_extras) {
      const ReservedNames more = reserved.with_the_emulators_extras();
      if (const auto shortcut = more.shortcut_in_object(exercise_, folder_ + "/answer.o")) {
        return *shortcut;
      }
    }
    return {"passed", checked ? compiled.messages : ""};
  }

  Verdict run_beside_the_judge(const std::string& mode, const std::string& gpu) const {
    int sockets[2];
    expect(socketpair(AF_UNIX, SOCK_STREAM, 0, sockets) == 0, "cannot make a socket");
    Task judge([&] {
      close(sockets[1]);
      return run_judge(sockets[0], mode);
    });
    close(sockets[0]);
    const Exit exit = run_answer(sockets[1], gpu);
    close(sockets[1]);
    if (exit.signal == SIGINT) throw std::runtime_error("interrupted");

    Verdict verdict = judge.verdict();
    if (verdict.reason == "crash" || (verdict.passed() && exit.status != 0)) {
      const Verdict cause = cause_of(exit, terms_.seconds);
      verdict = {cause.reason, verdict.text + cause.text};
    }
    if (verdict.passed() && (mode == "time" || mode == "predict")) return verdict;
    verdict.text += built_.text + quote_output(exit.out + exit.err);
    return verdict;
  }

  Verdict run_judge(int socket, const std::string& mode) const {
    const std::string judge = judge_of(exercise_.stage);
    if (terms_.confined) {
      Paths writable = {folder_};
#ifdef __clang__
      writable.push_back("/dev/shm");  // LLVM's OpenMP does not start without a file there
#endif
      confine_tool(shared_libraries(exercise_.stage) + Words{judge}, writable, terms_);
    }
    const Exit exit =
        run_process({{judge, concat(socket), concat(terms_.seed), mode, exercise_.check, program_},
                     {"OMP_NUM_THREADS=1", "OPENBLAS_NUM_THREADS=1", "KMP_AFFINITY=disabled"}});
    expect(exit.status == 0, "The judge failed with status ", exit.status, ". ", exit.err);
    return Verdict::unpack(exit.out);
  }

  Exit run_answer(int socket, const std::string& gpu) const {
    const char* device = exercise_.on_host() ? "cpu" : "gpu";
    Command command{{program_, concat(socket), concat(terms_.seed), device, gpu}};
    command.seconds = terms_.seconds;
    command.folder = folder_;
    if (terms_.confined) {
      const Paths readable = shared_libraries(exercise_.stage) + Words{program_};
      command.prepare = [=] { confine_answer(readable, socket, terms_); };
    }
    return run_process(command);
  }

  const Exercise& exercise_;
  Flavour flavour_;
  Terms terms_;
  pop_emulator::Scratch scratch_;
  std::string folder_ = scratch_ / "work", program_ = folder_ + "/answer";
  Verdict built_;
};

}  // namespace

Verdict Verdict::unpack(const std::string& packed) {
  const size_t end = std::min(packed.find('\n'), packed.size());
  return {packed.substr(0, end), packed.substr(std::min(end + 1, packed.size()))};
}

uint64_t fresh_seed() { return std::random_device()() % 1'000'000; }

void get_ready_for(const Exercise& exercise) {
  build_checks(exercise.stage, Flavour::checked);
  ReservedNames::of(exercise.stage);
}

Verdict judge(const Exercise& exercise, const std::string& source, const Terms& terms) {
  const Examination examination(exercise, source, Flavour::checked, terms);
  Verdict verdict = examination.run(exercise.on_host() ? "host" : "emulator");
  if (exercise.time_budget > 0 && (verdict.passed() || verdict.reason == "budget")) {
    verdict = with_the_time(verdict, exercise, examination.time("predict"));
  }
  return verdict;
}

Time predicted_time(const Exercise& exercise, const std::string& source, const std::string& gpu) {
  return Examination(exercise, source, Flavour::checked, {}).time("predict", gpu);
}

Time measured_time(const Exercise& exercise, const std::string& source) {
  return Examination(exercise, source, Flavour::native, {}).time("time");
}

Verdict judge_on_gpu(const Exercise& exercise, const std::string& source, uint64_t seed,
                     Time& time) {
  if (const std::string lack = what_the_gpu_lacks(exercise); !lack.empty()) {
    return {"no-gpu", lack + ". The emulator's verdict stands.\n"};
  }
  const Examination examination(exercise, source, Flavour::native, {seed});
  const Verdict verdict = examination.run("gpu");
  if (!verdict.passed()) return verdict;
  time = examination.time("time");
  return time.verdict.passed() ? verdict : time.verdict;
}

}  // namespace pop::course
