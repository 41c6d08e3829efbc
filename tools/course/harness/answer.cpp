// The answer's program: one check without its reference, and the learner's code. It runs the trials
// that the judge asks for and tells what came out. It never learns what should have.
//
//   answer SOCKET SEED cpu|gpu GPU
//   answer architecture           prints that of the GPU, such as 86
//
// A question is a token, a word and numbers. Its reply begins with that token.
//
//   try TRIAL ORDER             -> the reason and the text of a failure; both empty if none
//   spent COST                  -> the count, and the line at which most was spent
//   value INDEX                 -> its text, and its numbers as doubles
//   writers INDEX FIRST COUNT   -> a line for each of these elements: who wrote it last
//   time                        -> as for try, with the milliseconds as the text
//   predict                     -> likewise, with the lines of prediction_of() for that GPU
//
// Unasked, it may send "lines ADDRESSES", which addr2line's output answers, and "crashed
// ADDRESSES".
#include <execinfo.h>
#include <link.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <new>

#include "common/timing.hpp"
#include "tools/course/harness/channel.hpp"
#include "tools/course/harness/observer.hpp"

namespace pop::course {

// CMake links this program once with no check, for the runner to see how that is done.
[[gnu::weak]] void specify(Check&) {}

namespace {

Channel judge(-1);  // for the two hooks below, which take no argument of ours

std::string ask_for_lines(const std::string& addresses) {
  judge.send({"lines", addresses});
  return judge.receive().at(0);
}

// The heap may be in ruins by now, so this allocates nothing.
void report_crash(int signal) {
  uintptr_t base = 0;
  const auto take_the_first = [](dl_phdr_info* image, size_t, void* result) {
    *static_cast<uintptr_t*>(result) = image->dlpi_addr;
    return 1;
  };
  dl_iterate_phdr(take_the_first, &base);

  void* frames[32];
  char addresses[std::size(frames) * 20] = "";
  for (int i = 2, depth = backtrace(frames, std::size(frames)), end = 0; i < depth; ++i) {
    // Two frames are the signal's own. Then comes the instruction at fault, then return addresses.
    const uintptr_t address = reinterpret_cast<uintptr_t>(frames[i]) - base - (i > 2);
    end += std::snprintf(addresses + end, sizeof addresses - end, " %zx", address);
  }
  try {
    judge.send({"crashed", addresses});
  } catch (const Channel::Closed&) {
  }
  std::raise(signal);
}

void report_crashes() {
  void* frame = nullptr;
  backtrace(&frame, 1);  // its first call loads a library
  static char room[1 << 17];
  const stack_t stack = {room, 0, sizeof room};  // for an endless recursion, which leaves no other
  sigaltstack(&stack, nullptr);
  struct sigaction action = {};
  action.sa_handler = report_crash;
  action.sa_flags = SA_ONSTACK | SA_RESETHAND;
  for (const int signal : {SIGABRT, SIGSEGV, SIGBUS, SIGFPE, SIGILL}) {
    sigaction(signal, &action, nullptr);
  }
}

class Examinee {
 public:
  Examinee(uint64_t seed, Device device, std::string gpu)
      : seed_(seed), device_(device), gpu_(std::move(gpu)), check_(seed) {
    specify(check_);
  }

  std::pair<std::string, std::string> reply_to(const Message& question) {
    const std::string& word = question.at(1);
    const auto number = [&](int i) { return std::stoi(question.at(2 + i)); };
    if (word == "spent") {
      const Spent& spent = seen_.spent.at(static_cast<Cost>(number(0)));
      return {concat(spent.total), spent.worst_line};
    }
    if (word == "value") {
      const Value& value = trial_->values().at(number(0));
      const char* bytes = reinterpret_cast<const char*>(value.after.data());
      return {value.text, std::string(bytes, bytes + value.after.size() * sizeof(double))};
    }
    if (word == "writers") return {"", writers(number(0), number(1), number(2))};

    try {
      seen_ = {};
      if (word == "predict") predict_for(gpu_);
      if (!context_) context_.emplace(Settings{device_});
      if (word == "time") return {"", time()};
      if (word == "predict") return {"", predict()};
      attempt(number(0), number(1));
    } catch (const NoGpu& error) {
      return {"no-gpu", concat(error.what(), '\n')};
    } catch (const std::bad_alloc&) {
      return {"error", "It ran out of memory.\n"};
    } catch (const std::exception& error) {
      if (!seen_.finding) return {"error", concat(error.what(), '\n')};
    }
    if (seen_.finding) return {seen_.finding->reason, seen_.finding->text};
    return {};
  }

 private:
  void attempt(int number, int order) {
    trial_.emplace(*context_, check_.random_of(number), [this, order](const Trial::Job& job) {
      seen_ = observe(job, order, seed_);
      context_->synchronize();
    });
    check_.trials().at(number).body(*trial_);
    if (!seen_.finding) trial_->note_after();
  }

  std::string time() {
    double milliseconds = 0;
    trial_.emplace(*context_, Random(seed_), [&](const Trial::Job& job) {
      milliseconds = measure(*context_, {}, job).milliseconds;
    });
    check_.timed().body(*trial_);
    return concat(milliseconds);
  }

  std::string predict() {
    std::string lines;
    trial_.emplace(*context_, Random(0),
                   [&](const Trial::Job& job) { lines = prediction_of(job); });
    trial_->leave_floats_unfilled();
    check_.timed().body(*trial_);
    return lines;
  }

  std::string writers(int index, int first, int count) const {
    const Tensor tensor = trial_->values().at(index).buffer;
    std::string lines;
    for (int64_t i = first; i < first + count; ++i) {
      lines += last_writer(tensor.as<char>() + i * size_of(tensor.type)) + '\n';
    }
    return lines;
  }

  uint64_t seed_;
  Device device_;
  std::string gpu_;  // to predict for
  Check check_;
  std::optional<Context> context_;
  std::optional<Trial> trial_;  // the latest, of which the judge may have questions
  Observation seen_;
};

}  // namespace
}  // namespace pop::course

// What the linker puts in place of a reference that the check names.
extern "C" void pop_withheld() { std::abort(); }

int main(int argc, char** argv) try {
  using namespace pop;
  using namespace pop::course;
  if (argc == 2 && argv[1] == std::string("architecture")) {
    std::printf("%d\n", Context(Settings{Device::gpu}).properties().architecture);
    return 0;
  }
  expect(argc == 5, "usage: answer SOCKET SEED cpu|gpu GPU");
  std::setvbuf(stdout, nullptr, _IOLBF, 0);  // the learner's printf is wanted most after a crash
  judge = Channel(std::stoi(argv[1]));
  find_lines_with(ask_for_lines);
  report_crashes();

  Examinee examinee(std::stoull(argv[2]), argv[3] == std::string("cpu") ? Device::cpu : Device::gpu,
                    argv[4]);
  for (;;) {
    const Message question = judge.receive();
    const auto [first, second] = examinee.reply_to(question);
    judge.send({question[0], first, second});
  }
} catch (const pop::course::Channel::Closed&) {
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
