// A stage's main(): its lesson, its experiments and its commands. A Program parses the command
// line, picks the device, runs what was asked for, and turns an error into a message and a status.
#pragma once

#include <deque>
#include <functional>
#include <string>

#include "common/cli/command_line.hpp"
#include "common/cli/lesson.hpp"

namespace pop {

struct DeviceFlags;

class Program {
 public:
  // `best` is the precision of the fast GPU path where no flag says otherwise and the card has it.
  Program(std::string name, std::string summary, Precision best = Precision::fp32);

  // What a command works with. It refuses the shared flags that are about anything else.
  enum class Uses { host_alone, kernels, kernels_and_pictures };

  // Each returns its flags, to add to. --device, --seed, --json and the like are already there.
  Flags& lesson(std::function<void(Lesson&)> body);
  Flags& experiment(std::string name, std::string help, std::function<void(Lesson&)> body);
  Flags& command(std::string name, std::string help, std::function<void(Run&)> body,
                 Uses uses = Uses::kernels);

  int run(int argc, char** argv);  // returns the exit status

  // For a program that runs as several processes. The first may change what the flags say before a
  // device is chosen. The second gives the line to print for an error, if any.
  std::function<void(const std::string& command, const std::vector<std::string>& given,
                     DeviceFlags&, OutputSettings&)>
      after_parsing;
  std::function<std::string(const std::string& message)> on_error;

 private:
  struct Body {  // one of the two is set
    std::function<void(Lesson&)> lesson;
    std::function<void(Run&)> command;
    Uses uses = Uses::kernels_and_pictures;
  };
  int parse_and_run(int argc, char** argv);

  std::string name_, summary_;
  Precision best_;
  std::deque<Usage> usages_;
  std::deque<Body> bodies_;
};

}  // namespace pop
