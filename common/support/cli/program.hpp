// A stage's main(): its lesson, its experiments and its commands. A Program parses the command
// line, picks the device, runs what was asked for, and turns an error into a message and a status.
#pragma once

#include <deque>
#include <functional>
#include <string>

#include "common/support/cli/command_line.hpp"
#include "common/support/cli/lesson.hpp"

namespace pop {

struct DeviceFlags;

class Program {
 public:
  // `best` is the precision of the fast GPU path where no flag says otherwise and the GPU has it.
  Program(std::string name, std::string summary, Precision best = Precision::fp32);

  // What a command works with. It refuses the shared flags that are about anything else.
  enum class Uses { host_alone, kernels, kernels_and_pictures };

  // Each returns its flags, to add to. --device, --seed, --json and the like are already there.
  Flags& lesson(std::function<void(Lesson&)> body = nullptr);
  Flags& experiment(std::string name, std::string help, std::function<void(Lesson&)> body);
  // An experiment that times the GPU. Like the lesson, it shows predicted times, and has --gpu.
  Flags& benchmark(std::string name, std::string help, std::function<void(Lesson&)> body);
  Flags& command(std::string name, std::string help, std::function<void(Run&)> body,
                 Uses uses = Uses::kernels);

  int run(int argc, char** argv);  // returns the exit status

  // The same in three parts, for a main() that holds its lesson itself, and gives lesson() no body.
  // start() returns the lesson if that is what was asked for. It runs any other command itself.
  Lesson* start(int argc, char** argv);
  int finish();
  int fail(const std::exception& error);

  // Makes an object that lives as long as the program, for flags to be bound to.
  template <class Object, class... Arguments>
  Object& own(Arguments&&... arguments) {
    owned_.push_back(std::make_shared<Object>(std::forward<Arguments>(arguments)...));
    return *static_cast<Object*>(owned_.back().get());
  }

  char** argv() const { return argv_; }  // once it has started

  // For a program that runs as several processes. The first may change what the flags say before a
  // device is chosen. The second gives the line to print for an error, if any. The third comes
  // last.
  std::function<void(const std::string& command, const std::vector<std::string>& given,
                     DeviceFlags&, OutputSettings&)>
      after_parsing;
  std::function<std::string(const std::string& message)> on_error;
  std::function<void(int status)> on_exit;

 private:
  struct Body {  // at most one of the two is set
    std::function<void(Lesson&)> lesson;
    std::function<void(Run&)> command;
    Uses uses = Uses::kernels_and_pictures;
    bool times_the_gpu = false;
  };
  int leave(int status);

  std::string name_, summary_;
  Precision best_;
  char** argv_ = nullptr;
  std::vector<std::shared_ptr<void>> owned_;
  std::deque<Usage> usages_;
  std::deque<Body> bodies_;
  std::string command_;
  std::unique_ptr<Lesson> lesson_;
  int status_ = 0;
};

// Adds `train`, `sample` and the other commands of a stage's model. They are in llm/, which no
// stage includes: CMake links the stage's file of llm/programs/ into its program.
void add_model_commands(Program& program);

}  // namespace pop
