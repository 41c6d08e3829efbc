// Reads a command line, given the flags of each command.
#pragma once

#include <deque>
#include <string>

#include "common/support/cli/flags.hpp"

namespace pop {

struct Usage {
  std::string name;  // empty for what runs when no command is named
  std::string help;
  Flags flags;
  std::vector<std::string> without = {};  // shared flags that it has no use for, and refuses
};

struct CommandLine {
  int command = -1;                // its index; -1 if the help was asked for and printed
  std::vector<std::string> given;  // the names of the flags that it held
};

// Sets the variables behind the flags. The `shared` ones may stand before or after any command.
// Of a flag that is given twice the last counts, except for --data. Throws InputError.
CommandLine parse_command_line(int argc, char** argv, const std::string& program,
                               const std::string& summary, const std::deque<Usage>& commands,
                               const Flags& shared);

}  // namespace pop
