// The judge of a stage's exercises. It has their checks with the references, and none of the
// learner's code. It asks the answer's program what came out of each trial (see answer.cpp), and
// trusts nothing of the replies but that they were sent.
//
//   judge SOCKET SEED host|emulator|gpu|time|predict CHECK PROGRAM
//
// It prints the verdict: "passed" or the reason for failing, and then lines for the learner.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <random>

#include "common/support/process.hpp"
#include "tools/course/harness/channel.hpp"
#include "tools/course/harness/diagnosis.hpp"

namespace pop::course {

void specify_by_name(const std::string& name, Check& check);  // CMake writes it

namespace {

const char* name_of(Cost cost) {
  const char* names[] = {"launches",
                         "loads",
                         "stores",
                         "sectors",
                         "bank conflicts",
                         "atomics",
                         "barriers",
                         "loads from shared memory",
                         "multiply-adds on tensor cores",
                         "multiply-adds by wgmma",
                         "multiply-adds while a cp.async is under way",
                         "bytes loaded by cp.async",
                         "bytes loaded by TMA",
                         "bytes loaded by ldmatrix"};
  return names[static_cast<int>(cost)];
}

// The answer's program, seen from here.
class Answer {
 public:
  Answer(int socket, std::string program) : channel_(socket), program_(std::move(program)) {}

  // With a fresh token, a reply cannot be written before its question has been read.
  std::pair<std::string, std::string> ask(const char* word, int64_t a = 0, int64_t b = 0,
                                          int64_t c = 0) {
    const std::string token = concat(tokens_(), tokens_());
    channel_.send({token, word, concat(a), concat(b), concat(c)});
    for (;;) {
      Message reply = channel_.receive();
      if (reply.size() == 3 && reply[0] == token) return {std::move(reply[1]), std::move(reply[2])};
      if (reply.size() == 2 && reply[0] == "lines") {
        channel_.send({source_lines(reply[1])});
      } else if (reply.size() == 2 && reply[0] == "crashed") {
        crashed_in_ = source_lines(reply[1]);
      } else {
        throw Channel::Garbled();
      }
    }
  }

  void dismiss() const {
    channel_.hang_up();
    try {
      channel_.receive();
    } catch (const Channel::Closed&) {
      return;
    }
    throw Channel::Garbled();
  }

  // The innermost line of the learner's file that was running: "STAGE/exercises/FILE:12".
  std::string place_of_crash() const {
    for (const std::string& line : split(crashed_in_, '\n')) {
      const size_t folder = line.rfind("/exercises/");
      if (folder == std::string::npos || line.find(":?") != std::string::npos) continue;
      const size_t start = line.rfind('/', folder - 1) + 1;
      return line.substr(start, line.find(' ', folder) - start);
    }
    return "";
  }

 private:
  std::string source_lines(const std::string& addresses) const {
    if (addresses.find_first_not_of(" 0123456789abcdef") != std::string::npos) {
      throw Channel::Garbled();
    }
    return run_process({Words{"addr2line", "-a", "-i", "-e", program_} + split(addresses, ' ')})
        .out;
  }

  Channel channel_;
  std::string program_, crashed_in_;
  std::random_device tokens_;
};

// An answer may accuse itself of anything, but cannot give itself a pass.
Failure confession(const std::string& reason, const std::string& text) {
  const bool one_word = reason.find_first_not_of("abcdefghijklmnopqrstuvwxyz-") == reason.npos;
  if (!one_word || reason.size() > 40 || reason == "passed") throw Channel::Garbled();
  return {reason, text};
}

class Judge {
 public:
  Judge(Answer& answer, const Check& check, std::string mode)
      : answer_(answer), check_(check), mode_(std::move(mode)) {}

  std::string verdict() {
    Outcome failure;
    try {
      failure = mode_ == "time" || mode_ == "predict" ? time() : examine();
      if (!failure) answer_.dismiss();
    } catch (const Channel::Closed&) {
      const std::string place = answer_.place_of_crash();
      failure = {"crash", place.empty() ? "" : place + ": it went wrong in this line.\n"};
    } catch (const Channel::Garbled&) {
      failure = {"forbidden", "It wrote to the socket that leads to the judge.\n"};
    }
    if (!failure) return "passed\n" + remarks_;
    if (failure->reason == "no-gpu") with_ = "";
    return concat(failure->reason, '\n', with_, failure->text);
  }

 private:
  bool watched() const { return mode_ == "emulator"; }

  Outcome examine() {
    expect(!check_.trials().empty(), "this check has no trials");
    for (int order = 0; order < (watched() ? thread_orders : 1); ++order) {
      for (size_t number = 0; number < check_.trials().size(); ++number) {
        with_ = concat("With ", check_.trials()[number].name,
                       order ? ", and the threads in another order" : "", ":\n");
        Outcome failure = attempt(static_cast<int>(number), order);
        if (!failure) continue;
        const std::string& advice = reference(static_cast<int>(number)).advice();
        const bool is_a_mistake = failure->reason != "no-gpu" && failure->reason != "untouched";
        if (!advice.empty() && is_a_mistake) failure->text += advice + '\n';
        return failure;
      }
    }
    return std::nullopt;
  }

  Outcome time() {
    expect(check_.timed().body || mode_ == "time", "this check has no timed problem");
    if (!check_.timed().body) return std::nullopt;
    with_ = concat("With ", check_.timed().name, ":\n");
    const auto [reason, text] = answer_.ask(mode_.c_str());
    if (!reason.empty()) return confession(reason, text);
    remarks_ = concat(check_.timed().name, '\n', text);
    return std::nullopt;
  }

  Outcome attempt(int number, int order) {
    const auto [reason, text] = answer_.ask("try", number, order);
    if (!reason.empty()) return confession(reason, text);

    const Trial& expected = reference(number);
    for (size_t i = 0; i < expected.values().size(); ++i) {
      const Value& value = expected.values()[i];
      Outcome failure =
          diagnose(result(static_cast<int>(i), value), value, expected.tolerance_of(value));
      if (failure) return failure;
    }
    if (!watched() || order != 0) return std::nullopt;
    if (Outcome failure = hold_to_demands(expected.demands())) return failure;
    return hold_to_budget(expected.budget());
  }

  const Trial& reference(int number) {
    if (number < static_cast<int>(references_.size())) return references_[number];
    Trial& trial = references_.emplace_back(cpu_, check_.random_of(number), [&](const auto& job) {
      references_.back().note_before();
      job();
    });
    check_.trials()[number].body(trial);
    trial.note_after();
    expect(!trial.values().empty(), "a trial has nothing to compare");
    return trial;
  }

  Result result(int index, const Value& expected) {
    const auto [text, bytes] = answer_.ask("value", index);
    Result yours{std::vector<double>(bytes.size() / sizeof(double)), text, {}};
    std::copy_n(bytes.data(), yours.numbers.size() * sizeof(double),
                reinterpret_cast<char*>(yours.numbers.data()));
    if (!watched() || !expected.buffer) return yours;

    // A right result needs the writer of one element, and a wrong one may need them all. So each
    // question doubles what is known.
    writers_.clear();
    yours.writer = [this, index, count = yours.numbers.size()](size_t element) {
      while (writers_.size() <= element) {
        const size_t known = writers_.size(), more = std::min(known + 1, count - known);
        const std::string lines = answer_.ask("writers", index, known, more).second;
        for (size_t from = 0, to; (to = lines.find('\n', from)) != lines.npos; from = to + 1) {
          writers_.push_back(lines.substr(from, to - from));
        }
        if (writers_.size() != known + more) throw Channel::Garbled();
      }
      return writers_[element];
    };
    return yours;
  }

  Outcome hold_to_demands(const Trial::Budget& demands) {
    for (const auto& [cost, amount] : demands) {
      const std::string count = answer_.ask("spent", static_cast<int>(cost)).first;
      const int64_t spent = std::strtoll(count.c_str(), nullptr, 10);
      if (spent >= amount) continue;
      return Failure{"unused", concat("The result is right, but not made in the way asked for.\n",
                                      name_of(cost), ": ", with_commas(spent),
                                      ", where the task takes ", with_commas(amount), '\n')};
    }
    return std::nullopt;
  }

  Outcome hold_to_budget(const Trial::Budget& budget) {
    std::string over, within;
    for (const auto& [cost, limit] : budget) {
      const auto [count, worst_line] = answer_.ask("spent", static_cast<int>(cost));
      const int64_t spent = std::strtoll(count.c_str(), nullptr, 10);
      const std::string line =
          concat(name_of(cost), ": ", with_commas(spent), ", of a budget of ", with_commas(limit));
      within += line + '\n';
      if (spent <= limit) continue;
      over += concat(line, worst_line.empty() ? "" : "; most at ", worst_line, '\n');
    }
    if (!over.empty()) {
      return Failure{"budget", "The result is right, but costs too much.\n" + over};
    }
    if (!within.empty()) remarks_ = within;
    return std::nullopt;
  }

  static constexpr int thread_orders = 3;  // the emulator's. A kernel must be right in all of them

  Answer& answer_;
  const Check& check_;
  std::string mode_;
  Context cpu_;
  std::deque<Trial> references_;      // of the trials so far
  std::vector<std::string> writers_;  // of the first elements of the value at hand
  std::string with_, remarks_;        // the trial at hand, and what is said with a pass
};

}  // namespace
}  // namespace pop::course

// What the linker puts in place of the learner's functions, which the checks name.
extern "C" void pop_withheld() { std::abort(); }

int main(int argc, char** argv) try {
  using namespace pop::course;
  pop::expect(argc == 6, "usage: judge SOCKET SEED host|emulator|gpu|time|predict CHECK PROGRAM");
  Check check(std::stoull(argv[2]));
  specify_by_name(argv[4], check);
  Answer answer(std::stoi(argv[1]), argv[5]);
  std::fputs(Judge(answer, check, argv[3]).verdict().substr(0, 1 << 14).c_str(), stdout);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
